//! UML as plain typed data. Knows nothing of files' formats, ontologies or verdicts.

pub mod activity;
mod cause;
mod counting;
mod element;
mod hierarchy;
pub mod machine;
mod multiplicity;
mod omission;
mod script;
mod source;

use std::ops::Index;

use la_arena::{Arena, Idx};
use serde::Serialize;
use smallvec::SmallVec;

use crate::expression::Expression;

pub use cause::{Cause, Change};
pub use counting::LinkCounting;
pub use element::{ByName, Element};
pub use hierarchy::Hierarchy;
pub use multiplicity::{Multiplicity, Upper};
pub use omission::{Omission, OmissionKind, Unchecked};
pub use script::{Aspect, Edit, Mark, Script};
pub use source::{File, Lines, Place, Position, Text, Texts};

pub type PackageId = Idx<Package>;
pub type ClassifierId = Idx<Classifier>;
pub type PropertyId = Idx<Property>;
pub type AssociationId = Idx<Association>;
pub type GeneralizationId = Idx<Generalization>;
pub type SetId = Idx<GeneralizationSet>;
pub type DependencyId = Idx<Dependency>;
pub type ConstraintId = Idx<Constraint>;

/// A model: the file that was named, and the files that it refers to.
#[derive(Debug, Default)]
pub struct Model {
    /// The named file comes first.
    pub(crate) files: Vec<File>,
    pub(crate) texts: Texts,
    pub(crate) counts: Counts,
    pub(crate) classification: Classification,
    pub(crate) xor: XorSemantics,
    /// Referenced files that exist but could not be read.
    pub(crate) unreadable_paths: Vec<std::path::PathBuf>,
    /// Enterprise Architect's ids of elements that the files use but do not define.
    pub(crate) external_ids: Vec<Text>,
    /// Diagrams in the named file that are not class diagrams.
    pub(crate) other_diagram_count: usize,
    /// Whether any end is non-unique or qualified. Most models have none, and skip the tests for them.
    pub(crate) has_repeating_ends: bool,
    pub(crate) packages: Arena<Package>,
    pub(crate) classifiers: Arena<Classifier>,
    /// By classifier. It is asked so often, and so at random, that it is kept apart.
    pub(crate) has_objects: Vec<bool>,
    pub(crate) properties: Arena<Property>,
    pub(crate) associations: Arena<Association>,
    pub(crate) generalizations: Arena<Generalization>,
    pub(crate) sets: Arena<GeneralizationSet>,
    pub(crate) refinements: Vec<Refinement>,
    /// Generalizations between associations, the specific one first.
    pub(crate) specializations: Vec<(AssociationId, AssociationId)>,
    pub(crate) dependencies: Arena<Dependency>,
    pub(crate) constraints: Arena<Constraint>,
    pub(crate) omissions: Vec<Omission>,
    pub(crate) activities: Vec<activity::Activity>,
    pub(crate) machines: Vec<machine::StateMachine>,
    pub(crate) connectors: Vec<machine::Connector>,
    /// The values that attributes start with, as they were written.
    pub(crate) defaults: Vec<(PropertyId, String)>,
    /// The labels of the elements of behaviours, each with a word for its kind.
    pub(crate) behaviour_labels: Vec<(Label, &'static str)>,
    /// Parts of behaviours that could not be carried into the model, and why.
    pub(crate) unmodelled: Vec<(Element, &'static str)>,
    /// Parts of behaviours that the file keeps, although none of its diagrams shows them.
    pub(crate) undrawn: Vec<Element>,
}

/// What the named file itself defines, whether or not it takes part in the verdict.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    /// Classes and association classes; not interfaces, components or data types.
    pub classes: usize,
    /// Associations and association classes.
    pub associations: usize,
    /// Generalizations; not realizations.
    pub generalizations: usize,
    /// `{xor}` constraints.
    pub xor: usize,
    /// Activities.
    pub activities: usize,
    /// State machines.
    pub state_machines: usize,
}

/// How many most specific classes an object may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Classification {
    /// Any classes that no disjoint set separates, as UML allows.
    #[default]
    Multiple,
    /// One, as in Java.
    Single,
}

/// How many alternatives of an `{xor}` an object uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum XorSemantics {
    /// One.
    #[default]
    ExactlyOne,
    /// One or none.
    AtMostOne,
}

/// What every element has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Label {
    /// The file's own id. Empty where it has none.
    pub id: Text,
    pub name: Text,
    pub comment: Text,
    pub place: Place,
    /// The package or classifier that qualifies the name.
    pub namespace: Option<Element>,
}

#[derive(Debug)]
pub struct Package {
    pub label: Label,
    /// The XML namespace of its instances, if it states one.
    pub uri: Text,
}

#[derive(Debug)]
pub struct Classifier {
    pub label: Label,
    pub kind: ClassifierKind,
    pub is_abstract: bool,
    pub is_leaf: bool,
    /// It may have subclasses or literals that the files do not list.
    pub is_open: bool,
    /// It is stereotyped «singleton».
    pub is_singleton: bool,
    /// It is an ISO 19103 «Union»: each object has exactly one of its members.
    pub is_choice: bool,
    pub literals: Box<[Text]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassifierKind {
    Class,
    Interface,
    Component,
    DataType,
    Primitive,
    Enumeration,
    /// An actor, a use case, a class that was left out of the export, and the like.
    Other,
}

impl Classifier {
    pub fn new(label: Label, kind: ClassifierKind) -> Self {
        Self {
            label,
            kind,
            is_abstract: false,
            is_leaf: false,
            is_open: false,
            is_singleton: false,
            is_choice: false,
            literals: Box::default(),
        }
    }

    /// Whether each of its objects belongs to a subclass.
    pub fn needs_subclass(&self) -> bool {
        self.is_abstract || self.kind == ClassifierKind::Interface
    }
}

impl ClassifierKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Class => "class",
            Self::Interface => "interface",
            Self::Component => "component",
            Self::DataType => "dataType",
            Self::Primitive => "primitive",
            Self::Enumeration => "enumeration",
            Self::Other => "external",
        }
    }

    /// Whether its instances are objects, which are counted.
    pub fn has_objects(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Component)
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::DataType | Self::Primitive | Self::Enumeration)
    }
}

/// An attribute, or an end of an association.
#[derive(Debug)]
pub struct Property {
    pub label: Label,
    pub role: PropertyRole,
    pub classifier: Option<ClassifierId>,
    pub multiplicity: Multiplicity,
    /// The objects at this end are parts.
    pub is_composite: bool,
    pub is_unique: bool,
    pub is_qualified: bool,
    pub is_union: bool,
    pub is_static: bool,
    pub is_port: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyRole {
    Attribute(ClassifierId),
    End(AssociationId),
}

#[derive(Debug)]
pub struct Association {
    pub label: Label,
    pub ends: SmallVec<[PropertyId; 4]>,
    /// The class whose objects are its links.
    pub class: Option<ClassifierId>,
}

/// A generalization between classifiers, or the realization of an interface.
#[derive(Debug)]
pub struct Generalization {
    pub label: Label,
    pub specific: ClassifierId,
    pub general: ClassifierId,
    pub is_realization: bool,
}

#[derive(Debug)]
pub struct GeneralizationSet {
    pub label: Label,
    pub members: Vec<GeneralizationId>,
    pub is_disjoint: bool,
    pub is_covering: bool,
}

impl GeneralizationSet {
    /// Its two flags, as UML writes them.
    pub fn constraint(&self) -> String {
        format!(
            "{{{}, {}}}",
            if self.is_disjoint { "disjoint" } else { "overlapping" },
            if self.is_covering { "complete" } else { "incomplete" }
        )
    }
}

/// `narrow` subsets or redefines `wide`.
#[derive(Clone, Copy, Debug)]
pub struct Refinement {
    pub narrow: PropertyId,
    pub wide: PropertyId,
    pub redefines: bool,
}

#[derive(Debug)]
pub struct Dependency {
    pub label: Label,
    pub kind: DependencyKind,
    pub clients: SmallVec<[Element; 2]>,
    pub suppliers: SmallVec<[Element; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependencyKind {
    Create,
    Instantiate,
    Derive,
    Call,
    Use,
    Plain,
}

impl DependencyKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Instantiate => "instantiate",
            Self::Derive => "derive",
            Self::Call => "call",
            Self::Use => "use",
            Self::Plain => "plain",
        }
    }
}

#[derive(Debug)]
pub struct Constraint {
    pub label: Label,
    pub is_xor: bool,
    /// Some of what it constrains could not be resolved.
    pub is_partial: bool,
    /// It is prose, or is written in a language other than OCL.
    pub is_informal: bool,
    /// For the xor that a «Union» stands for: that class.
    pub choice: Option<ClassifierId>,
    pub body: Text,
    pub constrained: Vec<Element>,
    /// What its body says, if that is OCL, or else why its meaning is not known.
    pub invariants: Result<Vec<Invariant>, &'static str>,
}

/// An OCL expression that holds of every object of a classifier.
#[derive(Debug)]
pub struct Invariant {
    pub context: ClassifierId,
    /// Another name for `self`.
    pub variable: Option<String>,
    pub expression: Expression,
    /// The expression as it was written.
    pub text: String,
}

impl Model {
    /// The files that were read, the named one first.
    pub fn paths(&self) -> impl Iterator<Item = &std::path::Path> {
        self.files
            .iter()
            .flat_map(|file| {
                [&file.path].into_iter().chain(file.included.iter().map(|included| &included.1))
            })
            .map(|path| path.as_path())
    }

    /// [`Self::paths`], and the referenced files that could not be read.
    pub fn input_paths(&self) -> impl Iterator<Item = &std::path::Path> {
        self.paths().chain(self.unreadable_paths.iter().map(|path| path.as_path()))
    }

    pub(crate) fn has_objects(&self, classifier: ClassifierId) -> bool {
        self.has_objects[number(classifier)]
    }

    /// The class at an end, if its instances are objects.
    pub(crate) fn class_at(&self, end: PropertyId) -> Option<ClassifierId> {
        self[end].classifier.filter(|&class| self.has_objects(class))
    }

    /// Whether an association joins classes only, and so takes part in the verdict.
    pub(crate) fn joins_classes(&self, association: AssociationId) -> bool {
        let ends = &self[association].ends;
        ends.len() >= 2
            && ends.iter().all(|&end| self.class_at(end).is_some() && !self[end].is_static)
    }

    /// Why an association takes no part in the verdict, if it takes none.
    pub(crate) fn get_exclusion_reason(&self, association: AssociationId) -> Option<&'static str> {
        let ends = &self[association].ends;
        if ends.len() < 2 {
            return Some("it has fewer than two ends");
        }
        ends.iter().find_map(|&end| match self[end].classifier.map(|id| self[id].kind) {
            None => Some("one of its ends has no type"),
            Some(kind) if kind.is_value() => {
                Some("it ends at a data type, whose values are not counted")
            }
            Some(ClassifierKind::Other) => {
                Some("it ends at an element that is not a class of the model")
            }
            Some(_) => self[end].is_static.then_some("one of its ends is static"),
        })
    }

    /// The other end of a binary association.
    pub(crate) fn opposite(&self, end: PropertyId) -> Option<PropertyId> {
        let PropertyRole::End(association) = self[end].role else { return None };
        match self[association].ends[..] {
            [first, second] => Some(if first == end { second } else { first }),
            _ => None,
        }
    }

    /// The classifier whose instances the multiplicity of a binary end or an attribute binds.
    pub(crate) fn holder(&self, property: PropertyId) -> Option<ClassifierId> {
        match self[property].role {
            PropertyRole::Attribute(owner) => Some(owner),
            PropertyRole::End(_) => self[self.opposite(property)?].classifier,
        }
    }

    /// The association of an end, or an attribute itself: whatever has the links.
    pub(crate) fn relationship(&self, property: PropertyId) -> Element {
        match self[property].role {
            PropertyRole::Attribute(_) => Element::Property(property),
            PropertyRole::End(association) => Element::Association(association),
        }
    }

    /// The association or attribute that a constraint means when it lists an element.
    pub(crate) fn links_of(&self, element: Element) -> Option<Element> {
        match element {
            Element::Association(_) => Some(element),
            Element::Property(property) => Some(self.relationship(property)),
            _ => None,
        }
    }

    /// The classifiers that an association or an attribute joins.
    pub(crate) fn classifiers_of(&self, links: Element) -> impl Iterator<Item = ClassifierId> {
        let classifiers: SmallVec<[_; 4]> = match links {
            Element::Association(id) => {
                self[id].ends.iter().map(|&end| self[end].classifier).collect()
            }
            Element::Property(id) => [self.holder(id), self[id].classifier].into_iter().collect(),
            _ => SmallVec::new(),
        };
        classifiers.into_iter().flatten()
    }
}

macro_rules! index_by_id {
    ($($item:ty => $arena:ident),*) => {$(
        impl Index<Idx<$item>> for Model {
            type Output = $item;

            fn index(&self, id: Idx<$item>) -> &$item {
                &self.$arena[id]
            }
        }
    )*};
}

index_by_id!(
    Package => packages, Classifier => classifiers, Property => properties,
    Association => associations, Generalization => generalizations, GeneralizationSet => sets,
    Dependency => dependencies, Constraint => constraints
);

impl Index<Text> for Model {
    type Output = str;

    fn index(&self, text: Text) -> &str {
        &self.texts[text]
    }
}

/// The position of an element in its arena.
pub fn number<T>(id: Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

/// The element at a position in its arena.
pub fn numbered<T>(number: usize) -> Idx<T> {
    Idx::from_raw((number as u32).into())
}
