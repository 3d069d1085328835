//! What a line between two things means, as PlantUML and Mermaid draw it: `A "1" *-- "many" B : label`.

use super::diagram::{Association, Diagram, End, Generalization, Note, Thing};
use crate::model::Upper;
use crate::read::bounds::Bounds;
use crate::read::label::{EndLabel, holds_bounds, parse_modifiers};
use crate::read::markup::find_stereotypes;
use crate::read::vocabulary::Kind;

pub struct Link<'a> {
    pub sides: [Side<'a>; 2],
    pub arrow: &'a str,
    pub stroke: Stroke,
    pub label: &'a str,
    /// The stereotypes after the second operand.
    pub stereotypes: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stroke {
    Solid,
    Dashed,
    /// A style in brackets makes it look dashed.
    StyledDashed,
    Hidden,
}

pub struct Side<'a> {
    pub operand: Operand<'a>,
    pub head: (Head, &'a str),
    pub end: End<'a>,
    pub has_qualifier: bool,
}

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Name(&'a str),
    /// The association between two classes.
    Pair(&'a str, &'a str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Head {
    None,
    Arrow,
    Triangle,
    Composite,
    Shared,
    /// One class is declared inside the other.
    Nesting,
    /// An entity diagram's multiplicity.
    CrowsFoot(u64, Upper),
    /// A cross, a square or a socket.
    Decoration,
}

impl Head {
    pub const ONE: Self = Self::CrowsFoot(1, Upper::Limited(1));
    pub const OPTIONAL: Self = Self::CrowsFoot(0, Upper::Limited(1));
    pub const SOME: Self = Self::CrowsFoot(1, Upper::Unlimited);
    pub const ANY: Self = Self::CrowsFoot(0, Upper::Unlimited);

    /// The head that a symbol draws, at either end.
    pub fn of_symbol(symbol: &str) -> Self {
        match symbol {
            "" => Self::None,
            "<" | ">" | "<<" | ">>" | "<_" | "_>" | "<|:" | ":|>" | "//" | "\\\\" => Self::Arrow,
            "<|" | "|>" | "<||" | "||>" | "^" => Self::Triangle,
            "*" => Self::Composite,
            "o" => Self::Shared,
            "+" => Self::Nesting,
            "||" => Self::ONE,
            "|o" | "o|" => Self::OPTIONAL,
            "}|" | "|{" => Self::SOME,
            "}o" | "o{" | "}" | "{" => Self::ANY,
            _ => Self::Decoration,
        }
    }
}

impl<'a> Side<'a> {
    /// `label` is the text in quotes at this end. Without one, `gap` is the empty text where it would go.
    pub fn new(
        operand: Operand<'a>,
        head: (Head, &'a str),
        label: Option<&'a str>,
        gap: &'a str,
    ) -> Self {
        let mut side = Self { operand, head, end: End::new(gap), has_qualifier: false };
        if let Head::CrowsFoot(lower, upper) = head.0 {
            side.end.implied = Some((head.1, Bounds::range(lower, upper)));
        }
        label.inspect(|label| side.set_label(label));
        side
    }

    pub fn set_label(&mut self, label: &'a str) {
        (self.end.gap, self.end.label) = ((&label[..0], "% "), EndLabel::parse(label));
    }
}

impl<'a> Link<'a> {
    fn find_head(&self, head: Head) -> Option<usize> {
        self.sides.iter().position(|side| side.head.0 == head)
    }

    fn is_counted(&self) -> bool {
        self.sides.iter().any(|side| side.end.is_counted())
    }

    /// Whether only a class diagram would have it.
    pub fn is_class_specific(&self) -> bool {
        self.is_counted()
            || self.find_head(Head::Triangle).or(self.find_head(Head::Composite)).is_some()
    }

    /// Whether it is also a message of a sequence diagram, which PlantUML prefers.
    pub fn is_message(&self) -> bool {
        self.stroke != Stroke::Dashed
            && !self.is_class_specific()
            && self.find_head(Head::Arrow).is_some()
    }

    /// Returns the association or the generalization that it draws. `source` is the whole statement.
    pub fn add_to(self, diagram: &mut Diagram<'a>, source: &'a str) -> Option<Thing> {
        let things =
            self.sides.each_ref().map(|side| resolve_operand(side.operand, diagram, source));
        let is_nesting = self.find_head(Head::Nesting).is_some();
        if self.stroke == Stroke::Hidden {
            return None;
        }
        let has_package = self
            .sides
            .iter()
            .zip(things)
            .any(|(side, thing)| thing.is_none() && matches!(side.operand, Operand::Name(_)));
        if self.is_counted() && (is_nesting || has_package) {
            diagram.report(source, "has multiplicities, but shows nesting or ends at a package");
        }
        let things = [things[0]?, things[1]?];
        if is_nesting {
            return None;
        }
        let [Thing::Class(first), Thing::Class(second)] = things else {
            self.attach(things, diagram, source);
            return None;
        };
        let (classes, heads) = ([first, second], self.sides.each_ref().map(|side| side.head.0));
        let is_dashed = self.stroke != Stroke::Solid;
        if heads == [Head::Triangle; 2] {
            diagram.report(source, "makes each class a subclass of the other");
            return None;
        }
        if let Some(general) = self.find_head(Head::Triangle) {
            return Some(diagram.generalize(Generalization {
                specific: classes[1 - general],
                general: classes[general],
                is_realization: is_dashed,
                label: self.label,
                at: self.arrow,
                whole: Some(source),
            }));
        }
        let stereotypes = [self.label, self.stereotypes]
            .into_iter()
            .find(|text| find_stereotypes(text).next().is_some());
        let has_diamond =
            self.find_head(Head::Composite).or(self.find_head(Head::Shared)).is_some();
        let diamond_node =
            classes.iter().position(|&class| diagram.classes[class].kind == Kind::Diamond);
        if let Some(index) = diamond_node.filter(|_| is_dashed && !self.is_counted()) {
            diagram.classes[classes[index]].body = Some(classes[1 - index]);
        } else if (is_dashed || stereotypes.is_some()) && !self.is_counted() && !has_diamond {
            let client = usize::from(heads == [Head::Arrow, Head::None]);
            // A line without a head has no direction, and so cannot say who creates whom.
            let is_directed = (heads[0] == Head::None) != (heads[1] == Head::None);
            let label = stereotypes.filter(|_| is_directed).unwrap_or_default();
            diagram.dependencies.push(([classes[client], classes[1 - client]], label, source));
        } else if self.stroke == Stroke::Dashed
            && !has_diamond
            && self.sides.iter().all(|side| side.end.implied.is_none())
        {
            diagram.report(
                source,
                "is dashed like a dependency, but has the multiplicities of an association",
            );
        } else {
            return Some(self.associate(classes, diagram, source));
        }
        None
    }

    /// A line with a note or an association at one end at least.
    fn attach(&self, things: [Thing; 2], diagram: &mut Diagram<'a>, source: &'a str) {
        match things {
            [Thing::Note(note), other] | [other, Thing::Note(note)] => {
                diagram.notes[note].about.push(other)
            }
            [Thing::Class(class), pair] | [pair, Thing::Class(class)] if !self.is_counted() => {
                diagram.bodies.push((class, pair))
            }
            [Thing::Pair(..), Thing::Pair(..)] if !self.label.is_empty() => {
                diagram.notes.push(Note { text: self.label, about: things.into() })
            }
            _ => diagram.report(source, "was not understood"),
        }
    }

    fn associate(self, classes: [usize; 2], diagram: &mut Diagram<'a>, source: &'a str) -> Thing {
        let marks = self.sides.each_ref().map(|side| (side.head, side.has_qualifier));
        let mut ends = self.sides.map(|side| side.end);
        for (end, ((head, symbol), has_qualifier)) in ends.iter_mut().rev().zip(marks) {
            end.composite = (head == Head::Composite).then_some((symbol, ""));
            end.is_qualified = has_qualifier || end.label.has_modifier("qualified");
            end.is_static = end.label.has_modifier("static");
        }
        if holds_bounds(self.label) {
            diagram.report(source, "has bounds in its label, which does not say whose they are");
        } else if parse_modifiers(self.label)
            .any(|modifier| matches!(modifier.word, "subsets" | "redefines"))
        {
            diagram.report(source, "has a modifier in its label, which belongs at an end");
        }
        let needs_colon = self.label.is_empty() && !source.ends_with(':');
        diagram.associate(Association {
            at: self.arrow,
            label: self.label,
            ends: classes.into_iter().zip(ends).collect(),
            class: None,
            tail: Some((
                &source[source.len()..],
                if needs_colon { " : {xor %}" } else { " {xor %}" },
            )),
        })
    }
}

/// None for a package, which takes no part.
fn resolve_operand<'a>(
    operand: Operand<'a>,
    diagram: &mut Diagram<'a>,
    source: &'a str,
) -> Option<Thing> {
    match operand {
        Operand::Name(name) if let Some(&note) = diagram.note_names.get(name) => {
            Some(Thing::Note(note))
        }
        Operand::Name(name)
            if diagram.find_package(name).is_some() && diagram.find_class(name).is_none() =>
        {
            None
        }
        Operand::Name(name) => Some(Thing::Class(diagram.mention(name))),
        Operand::Pair(first, second) => {
            let classes = diagram.find_class(first).zip(diagram.find_class(second));
            if classes.is_none() {
                diagram.report(source, "names no class that is declared before it");
            }
            Some(Thing::Pair(classes?.into(), diagram.associations.len()))
        }
    }
}
