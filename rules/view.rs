//! What the rules see: a part of the model, as it would be after some edits.

use std::borrow::Cow;

use itertools::Itertools;

use super::ids::association_relation;
use super::refinement::{Tie, ties};
use super::xor::Xors;
use super::{Scope, role_towards};
use crate::model::{
    AssociationId, Cause, Change, ClassifierId, Hierarchy, LinkCounting, Model, Multiplicity,
    PropertyId, Upper,
};
use crate::ontology::{Relation, Role};

pub struct View<'a> {
    pub(super) model: &'a Model,
    pub(super) hierarchy: &'a Hierarchy<'a>,
    pub(super) scope: &'a Scope,
    pub(super) changes: &'a [Change],
    associations: Vec<AssociationId>,
    pub(super) xors: Xors,
    pub(super) ties: Vec<Tie>,
}

impl<'a> View<'a> {
    pub fn new(hierarchy: &'a Hierarchy<'a>, scope: &'a Scope, changes: &'a [Change]) -> Self {
        let associations = scope
            .associations
            .iter()
            .copied()
            .filter(|&id| hierarchy.model.joins_classes(id))
            .collect();
        let mut view = Self {
            associations,
            model: hierarchy.model,
            hierarchy,
            scope,
            changes,
            xors: Xors::default(),
            ties: Vec::new(),
        };
        view.xors = Xors::read(&view);
        view.ties = ties(&view);
        view
    }

    pub(super) fn keeps(&self, cause: Cause) -> bool {
        self.changes.is_empty() || !self.changes.contains(&Change::Remove(cause))
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = ClassifierId> {
        self.scope.classifiers.iter().copied().filter(|&class| self.model.has_objects(class))
    }

    pub(super) fn subclasses(&self, class: ClassifierId) -> Vec<ClassifierId> {
        let below =
            self.hierarchy.below(class).iter().filter(|&&id| self.keeps(Cause::Generalization(id)));
        let subs =
            below.map(|&id| self.model[id].specific).filter(|&sub| self.model.has_objects(sub));
        subs.sorted_unstable().dedup().collect()
    }

    /// The associations that take part in the verdict.
    pub(super) fn associations(&self) -> impl Iterator<Item = AssociationId> {
        self.associations.iter().copied()
    }

    /// The binary ends and the attributes that take part, each with the role that it bounds.
    pub(super) fn far_ends(&self) -> impl Iterator<Item = (PropertyId, Role)> {
        let binary = self.associations.iter().filter(|&&id| self.model[id].ends.len() == 2);
        let ends = binary.flat_map(|&id| {
            self.model[id]
                .ends
                .iter()
                .zip([1, 0])
                .map(move |(&far, end)| (far, Role { relation: association_relation(id), end }))
        });
        ends.chain(
            self.scope
                .attributes
                .iter()
                .filter_map(|&end| Some((end, role_towards(self.model, end)?))),
        )
    }

    pub(super) fn multiplicity(&self, end: PropertyId) -> Cow<'a, Multiplicity> {
        if self.model[end].is_qualified {
            return Cow::Owned(Multiplicity::any());
        }
        let bounds = self.model.multiplicity_after(end, self.changes);
        if bounds.is_inverted() {
            return bounds;
        }
        match self.model.get_link_counting_at(end) {
            LinkCounting::DistinctTuples(repeating) if repeating == end => {
                Cow::Owned(Multiplicity::new(bounds.lower.min(1), bounds.upper))
            }
            LinkCounting::RepeatedLinks
                if !self.model.allows_repeats(end) && bounds.upper > Upper::Limited(0) =>
            {
                Cow::Owned(Multiplicity::new(bounds.lower, Upper::Unlimited))
            }
            _ => bounds,
        }
    }

    /// Whether a relation subsets or redefines another, or the other way round.
    pub(super) fn is_refined(&self, relation: Relation) -> bool {
        self.ties.iter().filter_map(|tie| tie.roles).flatten().any(|role| role.relation == relation)
    }
}
