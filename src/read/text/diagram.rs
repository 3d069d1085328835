//! One class diagram, in any notation. Every `&str` is a slice of its text.

use foldhash::HashMap;
use itertools::Itertools;

use super::names::{NameTree, ROOT};
use super::statements::Name;
use crate::read::bounds::Bounds;
use crate::read::error::{MAX_DEPTH, Problem};
use crate::read::grammar::{keyword, parse_prefix};
use crate::read::label::EndLabel;
use crate::read::ocl::{Declaration, parse_document};
use crate::read::vocabulary::Kind;

/// A problem, and the text at which it was met.
pub type Fault<'a> = (&'a str, Problem);

/// A substring, and what takes its place in a repair.
pub type Swap<'a> = (&'a str, &'static str);

#[derive(Default)]
pub struct Diagram<'a> {
    /// The empty text at its start.
    pub start: &'a str,
    pub title: &'a str,
    /// Each object has one most specific class.
    pub is_single: bool,
    /// An enumeration without literals may just not list them.
    pub is_sketch: bool,
    pub names: NameTree<'a>,
    pub packages: Vec<Package<'a>>,
    /// The nodes of the open packages, innermost last.
    pub scope: Vec<usize>,
    pub classes: Vec<Class<'a>>,
    pub associations: Vec<Association<'a>>,
    pub generalizations: Vec<Generalization<'a>>,
    /// The client and the supplier, the label, and the whole line.
    pub dependencies: Vec<([usize; 2], &'a str, &'a str)>,
    pub notes: Vec<Note<'a>>,
    /// Association classes, each with the pair that it is tied to.
    pub bodies: Vec<(usize, Thing)>,
    /// Each with the class that it is written in.
    pub invariants: Vec<(Declaration<'a>, Option<usize>)>,
    /// Text that may be prose or OCL, each with the class that it is about.
    pub constraints: Vec<(&'a str, Option<usize>)>,
    /// The files that USE imports.
    pub imports: Vec<&'a str>,
    /// The names of USE's protocol state machines.
    pub machines: Vec<&'a str>,
    pub diagnostics: Vec<Diagnostic<'a>>,
    /// What each link drew, for the notes on it.
    pub drawn_links: Vec<Option<Thing>>,
    pub note_names: HashMap<&'a str, usize>,
}

/// Formal text that takes no part in the diagram.
pub struct Diagnostic<'a> {
    pub text: &'a str,
    /// It continues a sentence that starts with the text.
    pub problem: &'static str,
}

pub struct Package<'a> {
    pub name: Name<'a>,
    pub parent: Option<usize>,
}

pub struct Class<'a> {
    /// What other lines call it.
    pub key: &'a str,
    pub shown: &'a str,
    pub kind: Kind,
    pub package: Option<usize>,
    pub is_declared: bool,
    pub is_removed: bool,
    /// The word that makes it abstract.
    pub abstraction: Option<Swap<'a>>,
    pub stereotypes: Vec<&'a str>,
    pub tags: Vec<&'a str>,
    pub literals: Vec<&'a str>,
    pub attributes: Vec<(End<'a>, AttributeType<'a>)>,
    /// For a diamond: its association class.
    pub body: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum AttributeType<'a> {
    /// A class of that name if there is one, and else a type of values.
    Named(&'a str),
    Class(usize),
}

/// An end of an association, or an attribute.
pub struct End<'a> {
    pub label: EndLabel<'a>,
    /// The bounds that its arrowhead or its type stands for, with that text.
    pub implied: Option<(&'a str, Bounds)>,
    /// Where bounds would go, and how they would be written.
    pub gap: Swap<'a>,
    /// What makes the objects at this end parts.
    pub composite: Option<Swap<'a>>,
    pub is_qualified: bool,
    pub is_static: bool,
}

pub struct Association<'a> {
    pub at: &'a str,
    pub label: &'a str,
    /// Each with its class.
    pub ends: Vec<(usize, End<'a>)>,
    pub class: Option<usize>,
    /// Where it can be marked as an alternative.
    pub tail: Option<Swap<'a>>,
}

pub struct Generalization<'a> {
    pub specific: usize,
    pub general: usize,
    pub is_realization: bool,
    pub label: &'a str,
    pub at: &'a str,
    /// The line, if it says nothing else.
    pub whole: Option<&'a str>,
}

pub struct Note<'a> {
    pub text: &'a str,
    pub about: Vec<Thing>,
}

/// Whatever a line or a note can be attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thing {
    Class(usize),
    Note(usize),
    Association(usize),
    Generalization(usize),
    /// The association between two classes, when so many had been drawn.
    Pair([usize; 2], usize),
}

impl<'a> Diagnostic<'a> {
    pub fn not_understood(text: &'a str) -> Self {
        Self { text, problem: "was not understood" }
    }
}

impl<'a> End<'a> {
    /// `gap` is the empty text at the place for its label.
    pub fn new(gap: &'a str) -> Self {
        let label = EndLabel::default();
        Self {
            label,
            implied: None,
            gap: (gap, " \"%\""),
            composite: None,
            is_qualified: false,
            is_static: false,
        }
    }

    pub fn is_counted(&self) -> bool {
        self.label.bounds.is_some() || self.implied.is_some()
    }
}

impl<'a> Diagram<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { start: &text[..0], ..Self::default() }
    }

    pub fn report(&mut self, text: &'a str, problem: &'static str) {
        self.diagnostics.push(Diagnostic { text, problem });
    }

    fn get_scope(&self) -> usize {
        self.scope.last().copied().unwrap_or(ROOT)
    }

    /// Opens a package, or with no name a group inside the open one.
    pub fn open_package(
        &mut self,
        name: Option<Name<'a>>,
        statement: &'a str,
    ) -> Result<(), Fault<'a>> {
        if self.scope.len() >= MAX_DEPTH {
            return Err((statement, Problem::TooDeep(MAX_DEPTH)));
        }
        let node = name.map_or(self.get_scope(), |name| {
            let path = self.names.split(self.get_scope(), name.key);
            let node = self.names.insert(&path).1;
            self.define_package(node, name, path.start);
            node
        });
        self.scope.push(node);
        Ok(())
    }

    /// A package keeps the whole name by which it is first written, which the ids of its classes contain.
    fn define_package(&mut self, node: usize, name: Name<'a>, parent_node: usize) {
        if self.names.nodes[node].package.is_none() {
            self.names.nodes[node].package = Some(self.packages.len());
            self.packages.push(Package { name, parent: self.names.nodes[parent_node].package });
            // A link may name a package before it is opened.
            if let Some(class) =
                self.names.nodes[node].class.filter(|&class| !self.classes[class].is_declared)
            {
                self.classes[class].is_removed = true;
            }
        }
    }

    /// The class that a name means here. `Order::lines` is a member, and means its class.
    pub fn find_class(&self, name: &'a str) -> Option<usize> {
        self.names.nodes[self.names.find(self.get_scope(), self.strip_member(name), true)?].class
    }

    pub fn find_package(&self, name: &'a str) -> Option<usize> {
        self.names.nodes[self.names.find(self.get_scope(), name, true)?].package
    }

    fn strip_member(&self, name: &'a str) -> &'a str {
        let has_members = self.names.separator != Some("::") && !self.names.ignores_spaces;
        let is_whole = || self.names.find(self.get_scope(), name, true).is_some();
        name.rsplit_once("::")
            .filter(|_| has_members && !is_whole())
            .map_or(name, |halves| halves.0)
    }

    /// Finds or adds a class. A use, unlike a declaration, may mean one in another package.
    pub fn resolve_class(&mut self, name: &'a str, is_use: bool) -> usize {
        let (scope, name) = (self.get_scope(), if is_use { self.strip_member(name) } else { name });
        let found = self.names.find(scope, name, is_use);
        if let Some(class) = found.and_then(|node| self.names.nodes[node].class) {
            return class;
        }
        let path = self.names.split(scope, name);
        let (parent, node) = self.names.insert(&path);
        if parent != path.start {
            self.define_package(parent, Name::new(path.qualifier), path.start);
        }
        let class = self.add_class(path.last, self.names.nodes[parent].package);
        self.names.nodes[node].class = Some(class);
        self.names.nodes[found.unwrap_or(node)].class = Some(class);
        class
    }

    /// Adds a class that no name refers to.
    pub fn add_class(&mut self, key: &'a str, package: Option<usize>) -> usize {
        let (stereotypes, tags, literals, attributes) = Default::default();
        self.classes.push(Class {
            key,
            shown: key,
            kind: Kind::Class,
            package,
            is_declared: false,
            is_removed: false,
            abstraction: None,
            stereotypes,
            tags,
            literals,
            attributes,
            body: None,
        });
        self.classes.len() - 1
    }

    /// A class exists as soon as a line names it.
    pub fn mention(&mut self, name: &'a str) -> usize {
        self.resolve_class(name, true)
    }

    pub fn declare(&mut self, name: &'a str, kind: Kind) -> usize {
        let (index, scope) = (self.resolve_class(name, false), self.get_scope());
        let class = &mut self.classes[index];
        if kind != Kind::Class {
            class.kind = kind;
        }
        if !std::mem::replace(&mut class.is_declared, true) {
            let key = self.names.split(scope, name).last;
            (class.key, class.shown, class.is_removed) = (key, key, false);
            if self.names.separator.is_none() {
                class.package = self.names.nodes[scope].package.or(class.package);
            }
        }
        index
    }

    pub fn stereotype(&mut self, class: usize, name: &'a str) {
        let class = &mut self.classes[class];
        match &*name.to_lowercase() {
            "abstract" | "abstract class" => class.abstraction = Some((name, "concrete")),
            "interface" => class.kind = Kind::Interface,
            "enumeration" | "enum" => class.kind = Kind::Enumeration,
            "primitive" => class.kind = Kind::Primitive,
            "component" => class.kind = Kind::Component,
            "not read" => class.kind = Kind::Other,
            _ => {}
        }
        class.stereotypes.push(name);
    }

    pub fn associate(&mut self, association: Association<'a>) -> Thing {
        self.associations.push(association);
        Thing::Association(self.associations.len() - 1)
    }

    pub fn generalize(&mut self, generalization: Generalization<'a>) -> Thing {
        self.generalizations.push(generalization);
        Thing::Generalization(self.generalizations.len() - 1)
    }

    /// Adds the invariants of a note or a member, from the first line that starts one. Returns whether it has any.
    pub fn add_invariants(&mut self, text: &'a str, class: Option<usize>) -> bool {
        let text = text.trim();
        let starts_clause = |line: &&str| {
            parse_prefix(keyword(&["inv", "context"]), line.trim_start_matches('{')).is_some()
        };
        let Some(first) = text.lines().map(str::trim).find(starts_clause) else { return false };
        let clauses = &text[crate::expression::offset_in(text, first)..];
        let document = parse_document(clauses.strip_circumfix('{', '}').unwrap_or(clauses));
        if document.has_clause {
            self.invariants
                .extend(document.declarations.into_iter().map(|declaration| (declaration, class)));
            self.diagnostics.extend(document.strays.into_iter().map(Diagnostic::not_understood));
        }
        document.has_clause
    }

    /// The lines at each class.
    pub fn lines_by_class(&self) -> std::collections::HashMap<usize, Vec<usize>> {
        let ends = self.associations.iter().enumerate().flat_map(|(line, association)| {
            association.ends.iter().map(|end| end.0).dedup().map(move |class| (class, line))
        });
        ends.into_group_map()
    }
}
