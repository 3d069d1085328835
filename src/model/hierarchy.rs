//! Who specialises whom, and what is a part where.

use std::sync::OnceLock;

use super::{ByName, ClassifierId, Element, GeneralizationId, Model, PropertyId, number};
use crate::graph::reachable;
use crate::lists::Lists;

pub struct Hierarchy<'a> {
    pub model: &'a Model,
    above: Lists<GeneralizationId>,
    below: Lists<GeneralizationId>,
    part_ends: OnceLock<Lists<PropertyId>>,
    held: OnceLock<Lists<PropertyId>>,
    named: OnceLock<ByName>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(model: &'a Model) -> Self {
        let ids = || (0..model.generalizations.len()).map(super::numbered::<super::Generalization>);
        let count = model.classifiers.len();
        Self {
            model,
            above: Lists::grouped(count, ids().map(|id| (number(model[id].specific), id))),
            below: Lists::grouped(count, ids().map(|id| (number(model[id].general), id))),
            part_ends: OnceLock::new(),
            held: OnceLock::new(),
            named: OnceLock::new(),
        }
    }

    /// The generalizations that lead up from a classifier.
    pub fn above(&self, classifier: ClassifierId) -> &[GeneralizationId] {
        &self.above[number(classifier)]
    }

    /// The generalizations that lead down from a classifier.
    pub fn below(&self, classifier: ClassifierId) -> &[GeneralizationId] {
        &self.below[number(classifier)]
    }

    /// The classifier itself, then all above it.
    pub fn ancestors(&self, classifier: ClassifierId) -> Vec<ClassifierId> {
        reachable([classifier], |class| self.above(class).iter().map(|&id| self.model[id].general))
    }

    /// The ends at which a classifier is the part of a composition.
    pub fn part_ends(&self, classifier: ClassifierId) -> &[PropertyId] {
        let index = self.part_ends.get_or_init(|| {
            let composite = self.model.properties.iter().filter(|(_, end)| end.is_composite);
            let parts: Vec<_> =
                composite.filter_map(|(id, end)| Some((number(end.classifier?), id))).collect();
            Lists::grouped(self.above.len(), parts.iter().copied())
        });
        &index[number(classifier)]
    }

    /// The attributes and the binary ends to which a classifier's own objects can navigate.
    pub fn held_by(&self, classifier: ClassifierId) -> &[PropertyId] {
        let index = self.held.get_or_init(|| {
            let properties = self.model.properties.iter();
            let held: Vec<_> = properties
                .filter_map(|(id, _)| Some((number(self.model.holder(id)?), id)))
                .collect();
            Lists::grouped(self.above.len(), held.iter().copied())
        });
        &index[number(classifier)]
    }

    /// The classifier that a name, which may be qualified, means inside an element.
    pub fn classifier_called(&self, name: &str, inside: Option<Element>) -> Option<ClassifierId> {
        self.model.nearest_called(
            self.named.get_or_init(|| self.model.classifiers_by_name()),
            name,
            inside,
        )
    }

    pub fn conforms(&self, specific: ClassifierId, general: ClassifierId) -> bool {
        specific == general || self.ancestors(specific).contains(&general)
    }
}
