//! What a class model means, as axioms. Knows nothing of XMI or of solvers.
//!
//! The reasoner and the export read the same axioms. Any selection of them is an ontology too,
//! as long as each relation that it mentions comes with its [`Axiom::Relates`].

mod owl;
mod turtle;

use smallvec::{SmallVec, smallvec};

pub use owl::{Names, Term, write_turtle};

use crate::lists::{Lists, index_type};
use crate::model::{Cause, Unchecked, Upper};

index_type!(
    /// A class, or a type of values.
    Concept
);
index_type!(
    /// An association, or an attribute.
    Relation
);
index_type!(AxiomId);

/// Whatever can be live or dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Entity {
    Concept(Concept),
    Relation(Relation),
}

/// A relation, as seen by an object that stands at one of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Role {
    pub relation: Relation,
    pub end: u32,
}

impl Role {
    /// The other role of a binary relation.
    pub fn inverse(self) -> Self {
        Self { end: 1 - self.end, ..self }
    }
}

#[derive(Clone, Debug)]
pub enum Axiom {
    Class(Concept),
    Relates(Box<Signature>),
    SubClass {
        sub: Concept,
        sup: Concept,
    },
    Disjoint(Box<[Concept]>),
    /// An object of the class that is in none of these subclasses is such an object for no other.
    MostSpecific(Concept, Box<[Concept]>),
    /// Each object that could play the role has at least so many links in it.
    AtLeast(Role, u64),
    AtMost(Role, u64),
    /// Each combination of objects at the other ends of an n-ary relation has so many links.
    TupleAtLeast(Role, u64),
    TupleAtMost(Role, u64),
    /// Each object of the class meets one of the conditions at least.
    AnyOf(Concept, Box<[Condition]>),
    /// No object of the class plays two of the roles.
    Exclusive(Concept, Box<[Role]>),
    /// No two of the roles lead from one object to the same other.
    DisjointRoles(Box<[Role]>),
    /// The role leads from a part to its only owner. Roles of one family count as the same.
    Owner {
        role: Role,
        family: Relation,
    },
    SubRole {
        narrow: Role,
        wide: Role,
    },
    /// As `SubRole`, and whatever could play `narrow` has no other links in `wide`.
    Redefines {
        narrow: Role,
        wide: Role,
    },
    Depends {
        order: Order,
        client: Concept,
        supplier: Concept,
    },
    Datatype(Concept, Box<Values>),
    HasValues(Box<Attribute>),
}

/// An attribute whose values are not objects, and so are never counted.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub relation: Relation,
    pub owner: Concept,
    pub range: Option<Concept>,
    pub lower: u64,
    pub upper: Upper,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub relation: Relation,
    pub ends: SmallVec<[Concept; 4]>,
    /// The class whose objects match the links one to one.
    pub class: Option<Concept>,
    /// The same objects are linked once at most.
    pub is_unique: bool,
}

impl Signature {
    pub fn roles(&self) -> impl Iterator<Item = Role> + use<> {
        let relation = self.relation;
        (0..self.ends.len() as u32).map(move |end| Role { relation, end })
    }
}

/// Something that holds of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Condition {
    Is(Concept),
    IsNot(Concept),
    AtLeast(Role, u64),
    AtMost(Role, u64),
}

/// A transitive relation between objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Order {
    Ownership,
    Creation,
    Derivation,
    Call,
    Use,
    Dependency,
}

impl Order {
    /// The orders in which every chain must end. The others constrain nothing.
    pub const STRICT: [Self; 3] = [Self::Ownership, Self::Creation, Self::Derivation];
}

#[derive(Clone, Debug)]
pub enum Values {
    /// The local name of an XML Schema type, if one fits.
    Primitive(Option<&'static str>),
    OneOf(Box<[String]>),
    /// Values with attributes of their own.
    Structured,
}

impl Axiom {
    /// The classes and relations that it names.
    pub fn entities(&self) -> SmallVec<[Entity; 4]> {
        let class = |concept: &Concept| Entity::Concept(*concept);
        let link = |role: &Role| Entity::Relation(role.relation);
        match self {
            Self::Class(concept) => smallvec![class(concept)],
            Self::Relates(signature) => {
                let classes = signature.ends.iter().chain(&signature.class).map(class);
                classes.chain([Entity::Relation(signature.relation)]).collect()
            }
            Self::SubClass { sub: first, sup: second }
            | Self::Depends { client: first, supplier: second, .. } => {
                smallvec![class(first), class(second)]
            }
            Self::Disjoint(classes) => classes.iter().map(class).collect(),
            Self::MostSpecific(concept, subs) => subs.iter().chain([concept]).map(class).collect(),
            Self::AtLeast(role, _)
            | Self::AtMost(role, _)
            | Self::TupleAtLeast(role, _)
            | Self::TupleAtMost(role, _)
            | Self::Owner { role, .. } => smallvec![link(role)],
            Self::AnyOf(concept, conditions) => {
                let named = conditions.iter().map(|condition| match condition {
                    Condition::Is(concept) | Condition::IsNot(concept) => class(concept),
                    Condition::AtLeast(role, _) | Condition::AtMost(role, _) => link(role),
                });
                named.chain([class(concept)]).collect()
            }
            Self::Exclusive(concept, roles) => {
                roles.iter().map(link).chain([class(concept)]).collect()
            }
            Self::DisjointRoles(roles) => roles.iter().map(link).collect(),
            Self::SubRole { narrow, wide } | Self::Redefines { narrow, wide } => {
                smallvec![link(narrow), link(wide)]
            }
            Self::Datatype(..) | Self::HasValues(_) => SmallVec::new(),
        }
    }
}

/// The axioms of a model, each with the drawn constraints that it needs.
#[derive(Debug, Default)]
pub struct Ontology {
    pub axioms: Vec<Axiom>,
    /// By axiom. One without causes is always in force.
    pub causes: Lists<Cause>,
    /// The constraints that no axiom stands for, and why.
    pub unchecked: Vec<Unchecked>,
    /// Constraints that can confirm that a class is live, but never make one dead. Each counts as
    /// checked if its axiom, which implies it, leaves every live class live.
    pub provisional: Vec<(Unchecked, Axiom)>,
}

impl Ontology {
    /// The axioms whose causes pass a test.
    pub fn retaining(&self, keeps: impl Fn(&[Cause]) -> bool) -> Self {
        let mut kept = Self::default();
        for (axiom, causes) in
            self.axioms.iter().zip(self.causes.iter()).filter(|(_, causes)| keeps(causes))
        {
            kept.add(axiom.clone(), causes.iter().copied());
        }
        kept
    }

    pub fn add(&mut self, axiom: Axiom, causes: impl IntoIterator<Item = Cause>) {
        self.axioms.push(axiom);
        self.causes.push(causes);
    }
}
