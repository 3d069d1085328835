//! Generalizations, their sets, and dependencies.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Item, Linker};
use crate::model::{
    AssociationId, ClassifierKind, Dependency, DependencyKind, Element, Generalization,
    GeneralizationId, GeneralizationSet, Label, OmissionKind,
};
use crate::read::vocabulary::{Feature, Kind};

impl Linker<'_> {
    pub(super) fn relationships(&mut self) {
        let mut members: HashMap<Item, Vec<Item>> = HashMap::default();
        for item in self.items(&[Kind::Generalization]) {
            self.model.counts.generalizations += usize::from(item.file == 0);
            let specific = self.source(item);
            let general = self
                .values(item, Feature::Target)
                .next()
                .and_then(|value| self.resolve(item, value));
            if self.original(item).is_none_or(|first| self.source(first) != specific) {
                let label = self.label(item);
                if let Some(id) = self.generalize(label, specific, general, false) {
                    self.define(item, Element::Generalization(id));
                }
            }
            for set in self.resolve_all(item, Feature::GeneralizationSet) {
                members.entry(set).or_default().push(item);
            }
        }
        for item in
            self.items_with(&[Kind::Class, Kind::Interface, Kind::DataType], &[Feature::Superclass])
        {
            for value in self.values(item, Feature::Superclass) {
                self.model.counts.generalizations += usize::from(item.file == 0);
                let Label { place, namespace, .. } = self.label(item);
                let general = self.resolve(item, value);
                self.generalize(
                    Label { place, namespace, ..Label::default() },
                    Some(item),
                    general,
                    false,
                );
            }
        }
        // A set may list realizations, which are found among the dependencies.
        self.dependencies();
        for item in self.items(&[Kind::GeneralizationSet]) {
            self.set(item, members.remove(&item).unwrap_or_default());
        }
        if self.has_lost_superclass {
            self.model.classifiers.values_mut().for_each(|class| class.is_open = true);
        }
    }

    /// The stated source of a relationship, or else the element that it is written in.
    fn source(&mut self, item: Item) -> Option<Item> {
        match self.values(item, Feature::Source).next() {
            Some(value) => self.resolve(item, value),
            None => self.parent(item),
        }
    }

    fn generalize(
        &mut self,
        label: Label,
        specific: Option<Item>,
        general: Option<Item>,
        is_realization: bool,
    ) -> Option<GeneralizationId> {
        // The superclass that could not be found may be any of them.
        self.has_lost_superclass |= general.is_none()
            && self.model.omissions.iter().any(|omitted| omitted.kind == OmissionKind::Id);
        let (specific, general) =
            (specific.and_then(|item| self.element(item)), self.element(general?)?);
        if let (Some(narrow), Some(wide)) =
            (specific.and_then(|e| self.as_association(e)), self.as_association(general))
        {
            self.model.specializations.push((narrow, wide));
        }
        let general = general.classifier()?;
        let specific = specific.and_then(Element::classifier);
        // Its objects may all belong to a subclass of which we know nothing.
        if specific.is_none_or(|specific| !self.model[specific].kind.has_objects()) {
            self.model.classifiers[general].is_open = true;
        }
        Some(self.model.generalizations.alloc(Generalization {
            label,
            specific: specific?,
            general,
            is_realization,
        }))
    }

    pub(super) fn as_association(&self, element: Element) -> Option<AssociationId> {
        match element {
            Element::Association(association) => Some(association),
            Element::Classifier(class) => self.associations_of_classes.get(&class).copied(),
            _ => None,
        }
    }

    fn set(&mut self, item: Item, claimed: Vec<Item>) {
        let listed = self
            .values(item, Feature::Generalization)
            .map(|value| self.resolve(item, value))
            .collect_vec();
        let member = |member: Option<Item>| match self.element(member?)? {
            Element::Generalization(id) => Some(id),
            _ => None,
        };
        let mut members =
            listed.into_iter().chain(claimed.into_iter().map(Some)).map(member).collect_vec();
        members.sort_unstable();
        members.dedup();
        let set = GeneralizationSet {
            is_covering: self.flag(item, Feature::IsCovering) && !members.contains(&None),
            is_disjoint: self.flag(item, Feature::IsDisjoint),
            members: members.into_iter().flatten().collect(),
            label: self.label(item),
        };
        let id = self.model.sets.alloc(set);
        self.define(item, Element::Set(id));
    }

    fn dependencies(&mut self) {
        for item in
            self.items(&[Kind::Dependency, Kind::Abstraction, Kind::Usage, Kind::Realization])
        {
            if self.original(item).is_some() {
                continue;
            }
            let label = self.label(item);
            let mut stereotypes = self.stereotypes(item);
            // Where a tool has no stereotypes, authors type one as the name.
            let name = &self.model[label.name];
            if name.starts_with(['«', '<']) {
                stereotypes.push(name.trim_matches(['«', '»', '<', '>', ' ']).to_lowercase());
            }
            let kind = stereotypes.iter().find_map(|name| dependency_kind(name));
            if kind.is_none() && self.realization(item, label, &stereotypes) {
                continue;
            }
            let plain = if self.kind(item) == Kind::Usage {
                DependencyKind::Use
            } else {
                DependencyKind::Plain
            };
            let mut side = |feature| {
                let mut elements = smallvec::SmallVec::new();
                for value in self.values(item, feature) {
                    elements.extend(self.resolve(item, value).and_then(|end| self.element(end)));
                }
                elements
            };
            let (clients, suppliers) = (side(Feature::Source), side(Feature::Target));
            let id = self.model.dependencies.alloc(Dependency {
                label,
                kind: kind.unwrap_or(plain),
                clients,
                suppliers,
            });
            self.define(item, Element::Dependency(id));
        }
    }

    /// Adds the generalization that a dependency is, if it realizes an interface.
    fn realization(&mut self, item: Item, label: Label, stereotypes: &[String]) -> bool {
        let realizes = match self.kind(item) {
            Kind::Realization => true,
            // ArgoUML names «realize» only by an address in its built-in profile.
            Kind::Abstraction if stereotypes.iter().all(|name| name.contains('#')) => {
                self.dialect(item).abstraction_realizes
            }
            _ => stereotypes.iter().any(|name| name == "realize"),
        };
        let is_interface = |&supplier: &Item| {
            let classifier = self.element(supplier).and_then(Element::classifier);
            classifier.is_some_and(|id| self.model[id].kind == ClassifierKind::Interface)
        };
        let supplier = self.values(item, Feature::Target).find_map(|value| self.find(item, value));
        let Some(interface) = supplier.filter(|supplier| realizes && is_interface(supplier)) else {
            return false;
        };
        let client = self.source(item);
        if let Some(id) = self.generalize(label, client, Some(interface), true) {
            self.define(item, Element::Generalization(id));
        }
        true
    }
}

fn dependency_kind(stereotype: &str) -> Option<DependencyKind> {
    Some(match stereotype {
        "create" | "creates" => DependencyKind::Create,
        "instantiate" | "instantiates" => DependencyKind::Instantiate,
        "derive" | "derives" => DependencyKind::Derive,
        "call" | "calls" => DependencyKind::Call,
        "use" | "uses" => DependencyKind::Use,
        _ => return None,
    })
}
