//! What the bounds of a property count: links, distinct objects, or values of a finite type.

use itertools::Itertools;

use super::{AssociationId, ClassifierKind, Hierarchy, Model, PropertyId, PropertyRole};
use crate::graph::reachable;

/// A unique end counts distinct objects, and a non-unique end counts links (UML 2.5, 11.5.3.1).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkCounting {
    /// All ends count the same.
    Uniform,
    /// Only this end is non-unique, and a repeated link changes nothing but that end's count.
    /// Each set of linked objects is therefore taken once, and can be repeated up to the lower bound.
    DistinctTuples(PropertyId),
    /// Each repeated link counts, so the upper bounds of the unique ends do not limit the links.
    RepeatedLinks,
}

impl Model {
    /// Whether the same objects can be linked twice at this end. With a qualifier, an association
    /// class has one object for each key.
    pub(crate) fn allows_repeats(&self, end: PropertyId) -> bool {
        let has_class =
            || matches!(self[end].role, PropertyRole::End(id) if self[id].class.is_some());
        !self[end].is_unique || (self[end].is_qualified && has_class())
    }

    pub(crate) fn get_link_counting(&self, association: AssociationId) -> LinkCounting {
        let ends = &self[association].ends;
        let repeating = ends.iter().copied().filter(|&end| self.allows_repeats(end));
        match repeating.at_most_one() {
            Ok(None) => LinkCounting::Uniform,
            Ok(Some(end)) if self[association].class.is_none() => LinkCounting::DistinctTuples(end),
            _ if ends.iter().all(|&end| self.allows_repeats(end)) => LinkCounting::Uniform,
            _ => LinkCounting::RepeatedLinks,
        }
    }

    /// As [`Self::get_link_counting`], for the association of an end.
    pub(crate) fn get_link_counting_at(&self, property: PropertyId) -> LinkCounting {
        match self[property].role {
            PropertyRole::End(association) if self.has_repeating_ends => {
                self.get_link_counting(association)
            }
            _ => LinkCounting::Uniform,
        }
    }
}

impl Hierarchy<'_> {
    /// How many distinct values the type of an attribute has, if it is Boolean or a closed enumeration.
    pub fn count_values(&self, attribute: PropertyId) -> Option<u64> {
        let (model, value_type) = (self.model, self.model[attribute].classifier?);
        match model[value_type].kind {
            ClassifierKind::Enumeration => {
                // Tools disagree on whether literals are inherited upwards or downwards.
                let related = reachable([value_type], |enumeration| {
                    let above = self.above(enumeration).iter().map(|&id| model[id].general);
                    above.chain(self.below(enumeration).iter().map(|&id| model[id].specific))
                });
                let count_literals = |&id: &super::ClassifierId| {
                    let is_closed =
                        model[id].kind == ClassifierKind::Enumeration && !model[id].is_open;
                    is_closed.then_some(model[id].literals.len() as u64)
                };
                related.iter().map(count_literals).sum()
            }
            kind if kind.is_value() => {
                let name = &model[model[value_type].label.name];
                let names = ["bool", "boolean", "EBoolean", "EBooleanObject"];
                names.iter().any(|known| name.eq_ignore_ascii_case(known)).then_some(2)
            }
            _ => None,
        }
    }
}
