//! What reading activities and reading state machines have in common.

use foldhash::HashSet;
use itertools::Itertools;

use super::{Item, Linker};
use crate::lists::Lists;
use crate::model::{Element, Text};
use crate::read::document::{NodeId, Value};
use crate::read::vocabulary::{Feature, Kind};

/// What is inside what, and what diagrams show.
pub struct Outline {
    /// By file and node.
    children: Vec<Lists<NodeId>>,
    drawn: HashSet<Item>,
}

impl Outline {
    pub fn children(&self, item: Item) -> impl DoubleEndedIterator<Item = Item> + Clone {
        self.children[item.file as usize][item.node.index()]
            .iter()
            .map(move |&node| Item { node, ..item })
    }

    /// The elements inside one, in the order of the file. It looks inside those that `enters` allows.
    pub fn within(&self, item: Item, enters: impl Fn(Item) -> bool) -> Vec<Item> {
        let (mut found, mut pending) = (Vec::new(), self.children(item).rev().collect_vec());
        while let Some(inner) = pending.pop() {
            found.push(inner);
            if enters(inner) {
                pending.extend(self.children(inner).rev());
            }
        }
        found
    }

    pub fn is_drawn(&self, item: Item) -> bool {
        self.drawn.contains(&item)
    }
}

impl Linker<'_> {
    pub(super) fn behaviours(&mut self) {
        let roots = self.items(&[Kind::Activity, Kind::StateMachine]).collect_vec();
        let Some(&first) = roots.first() else { return };
        if self.document(first).clues.iter().any(|clue| clue == "xmi.version") {
            for item in roots {
                self.model.counts.activities += usize::from(self.kind(item) == Kind::Activity);
                self.leave_out(item, "behaviour", "it is a behaviour in UML 1's form");
            }
            return;
        }
        let children = self.sources.iter().map(|source| {
            let document = &source.document;
            let parents =
                document.nodes().filter_map(|node| Some((document[node].parent?.index(), node)));
            Lists::grouped(document.nodes().len(), parents)
        });
        let diagrams = self.items_with(&[Kind::Other], &[Feature::Shown]);
        let outline = Outline {
            children: children.collect(),
            drawn: diagrams.flat_map(|diagram| self.referents(diagram, Feature::Shown)).collect(),
        };
        let (activities, machines): (Vec<_>, Vec<_>) =
            roots.into_iter().partition(|&item| self.kind(item) == Kind::Activity);
        activities
            .into_iter()
            .filter(|item| item.file == 0)
            .for_each(|item| self.activity(item, &outline));
        self.machines(&machines, &outline);
    }

    pub(super) fn referents(&self, item: Item, feature: Feature) -> impl Iterator<Item = Item> {
        self.values(item, feature).filter_map(move |value| self.find(item, value))
    }

    pub(super) fn referent(&self, item: Item, feature: Feature) -> Option<Item> {
        self.referents(item, feature).next()
    }

    /// The elements around one, the innermost first.
    pub(super) fn around(&self, item: Item) -> impl Iterator<Item = Item> {
        std::iter::successors(self.parent(item), |&inner| self.parent(inner))
    }

    pub(super) fn name(&self, item: Item) -> String {
        self.decoded(item, self.document(item)[item.node].name).trim().into()
    }

    /// The element for a part of a behaviour. `kind` is what messages call it.
    pub(super) fn part(&mut self, item: Item, kind: &'static str) -> Element {
        if let Some(known @ Element::Behaviour(_)) = self.element(item) {
            return known;
        }
        let (element, label) =
            (Element::Behaviour(self.model.behaviour_labels.len() as u32), self.label(item));
        self.model.behaviour_labels.push((label, kind));
        if self.element(item).is_none() {
            self.define(item, element);
        }
        element
    }

    pub(super) fn leave_out(&mut self, item: Item, kind: &'static str, reason: &'static str) {
        let element = self.part(item, kind);
        self.model.unmodelled.push((element, reason));
    }

    /// Sets aside what no diagram shows, if any of the items is shown.
    pub(super) fn retain_drawn(&mut self, items: &mut Vec<Item>, outline: &Outline) {
        if items.iter().any(|&item| outline.is_drawn(item)) {
            for item in items.extract_if(.., |item| !outline.is_drawn(*item)) {
                let element = self.part(item, "element");
                self.model.undrawn.push(element);
            }
        }
    }

    /// The text of a guard, a behaviour or a value. Where it has none, authors use its name.
    pub(super) fn written(&self, item: Item, feature: Feature) -> String {
        let text_of = |value| match (value, self.find(item, value)) {
            (Value::Text(text), _) => Some(self.decoded(item, text).into_owned()),
            (_, found) => {
                let (found, document) = (found?, self.document(found?));
                let mut stated = [Feature::Body, Feature::Value]
                    .into_iter()
                    .flat_map(|feature| document.all_texts(found.node, feature));
                let text = stated
                    .find(|text| !text.is_empty())
                    .map(|text| self.decoded(found, text).into_owned());
                let blank = match self.kind(found) {
                    Kind::Boolean => Some("false".into()),
                    Kind::Integer => Some("0".into()),
                    _ => None,
                };
                text.or(blank).or_else(|| self.format_actions(found)).or_else(|| {
                    Some(self.name(found))
                        .filter(|name| !is_made_up(name) && !name.ends_with("_guard"))
                })
            }
        };
        let texts =
            self.values(item, feature).filter_map(text_of).filter(|text| !text.trim().is_empty());
        texts.dedup().join(";\n").trim().into()
    }

    /// An activity that stands for code, as one statement that names what its actions send or call.
    fn format_actions(&self, activity: Item) -> Option<String> {
        if self.kind(activity) != Kind::Activity {
            return None;
        }
        let inner = self
            .document(activity)
            .descendants(activity.node)
            .map(|node| Item { node, ..activity });
        let referents = inner.flat_map(|item| self.referents(item, Feature::Referent));
        let names = referents.map(|referent| self.name(referent)).unique().join(", ");
        (!names.is_empty()).then(|| format!("activity(send: {names})"))
    }

    pub(super) fn store(&mut self, text: &str) -> Text {
        self.model.texts.add(text)
    }
}

/// Whether a tool made a name up, as in `ControlFlow3`.
pub fn is_made_up(name: &str) -> bool {
    const STEMS: [&str; 15] = [
        "",
        "controlflow",
        "objectflow",
        "cf",
        "of",
        "transition",
        "t",
        "trigger",
        "effect",
        "entry",
        "exit",
        "guard",
        "constraint",
        "opaquebehavior",
        "activity",
    ];
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    // A number alone is an author's guard.
    STEMS.iter().any(|known| stem.eq_ignore_ascii_case(known))
        && (!stem.is_empty() || name.is_empty())
}
