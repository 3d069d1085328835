//! The single constraints that a drawing states, and edits to them.

use std::borrow::Cow;

use super::{
    ClassifierId, ConstraintId, DependencyId, Element, GeneralizationId, Model, Multiplicity,
    PropertyId, SetId, Upper, number,
};

/// One constraint, as its author drew it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Lower(PropertyId),
    Upper(PropertyId),
    /// Names the part's end.
    Composition(PropertyId),
    /// Names the narrower end.
    Subsets(PropertyId),
    /// Names the narrower end.
    Redefines(PropertyId),
    Disjoint(SetId),
    Covering(SetId),
    Abstract(ClassifierId),
    Xor(ConstraintId),
    Invariant(ConstraintId),
    Dependency(DependencyId),
    Generalization(GeneralizationId),
}

impl Cause {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Lower(_) => "lower",
            Self::Upper(_) => "upper",
            Self::Composition(_) => "composition",
            Self::Subsets(_) => "subsets",
            Self::Redefines(_) => "redefines",
            Self::Disjoint(_) => "disjoint",
            Self::Covering(_) => "covering",
            Self::Abstract(_) => "abstract",
            Self::Xor(_) => "xor",
            Self::Invariant(_) => "invariant",
            Self::Dependency(_) => "dependency",
            Self::Generalization(_) => "generalization",
        }
    }

    pub fn element(self) -> Element {
        match self {
            Self::Lower(end)
            | Self::Upper(end)
            | Self::Composition(end)
            | Self::Subsets(end)
            | Self::Redefines(end) => Element::Property(end),
            Self::Disjoint(set) | Self::Covering(set) => Element::Set(set),
            Self::Abstract(class) => Element::Classifier(class),
            Self::Xor(constraint) | Self::Invariant(constraint) => Element::Constraint(constraint),
            Self::Dependency(dependency) => Element::Dependency(dependency),
            Self::Generalization(generalization) => Element::Generalization(generalization),
        }
    }

    /// Distinct for distinct causes, and small.
    pub fn number(self) -> u32 {
        let (element, kind) = match self {
            Self::Lower(end) => (number(end), 0),
            Self::Upper(end) => (number(end), 1),
            Self::Composition(end) => (number(end), 2),
            Self::Subsets(end) => (number(end), 3),
            Self::Redefines(end) => (number(end), 4),
            Self::Disjoint(set) => (number(set), 5),
            Self::Covering(set) => (number(set), 6),
            Self::Abstract(class) => (number(class), 7),
            Self::Xor(constraint) | Self::Invariant(constraint) => (number(constraint), 8),
            Self::Dependency(dependency) => (number(dependency), 9),
            Self::Generalization(generalization) => (number(generalization), 10),
        };
        element as u32 * 11 + kind
    }

    /// The end whose bound this is.
    pub fn bounded_end(self) -> Option<PropertyId> {
        match self {
            Self::Lower(end) | Self::Upper(end) => Some(end),
            _ => None,
        }
    }

    /// Whether it is a bound that the file does not state.
    pub fn is_assumed(self, model: &Model) -> bool {
        self.bounded_end().is_some_and(|end| model[end].multiplicity.is_assumed)
    }
}

/// An edit that an author could make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Lower(PropertyId, u64),
    Upper(PropertyId, Upper),
    /// Takes away a constraint that is not a bound.
    Remove(Cause),
    /// Draws an xor across the compositions that have these ends for their parts.
    AddXor(Vec<PropertyId>),
}

impl Model {
    /// A property's multiplicity, as it would be after some edits. An edit closes a list's gaps.
    pub(crate) fn multiplicity_after(
        &self,
        property: PropertyId,
        changes: &[Change],
    ) -> Cow<'_, Multiplicity> {
        changes.iter().fold(Cow::Borrowed(&self[property].multiplicity), |bounds, change| {
            match *change {
                Change::Lower(end, lower) if end == property => {
                    Cow::Owned(Multiplicity::new(lower, bounds.upper))
                }
                Change::Upper(end, upper) if end == property => {
                    Cow::Owned(Multiplicity::new(bounds.lower, upper))
                }
                _ => bounds,
            }
        })
    }
}
