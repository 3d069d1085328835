//! Packages, classifiers and their stereotypes.

use foldhash::HashMap;

use super::{Item, Linker};
use crate::model::{Classifier, ClassifierId, ClassifierKind, Element, Package, Text};
use crate::read::vocabulary::{Feature, Kind};

impl Linker<'_> {
    pub(super) fn namespaces(&mut self) {
        use Kind::*;
        let is_open = self.is_incomplete();
        for item in self.items(&[
            Package,
            Class,
            AssociationClass,
            Interface,
            Component,
            Entity,
            DataType,
            Primitive,
            Enumeration,
        ]) {
            let element = match self.original(item).and_then(|first| self.element(first)) {
                Some(first) => first,
                None if self.kind(item) == Package => self.package(item),
                None => {
                    let classifier = self.classifier(item, is_open);
                    Element::Classifier(self.model.classifiers.alloc(classifier))
                }
            };
            self.define(item, element);
        }
        self.literals();
    }

    fn package(&mut self, item: Item) -> Element {
        self.resolve_all(item, Feature::Content);
        let (label, uri) = (
            self.label(item),
            self.document(item).text(item.node, Feature::Uri).unwrap_or_default(),
        );
        Element::Package(self.model.packages.alloc(Package { label, uri }))
    }

    fn classifier(&mut self, item: Item, is_open: bool) -> Classifier {
        let stereotypes = self.stereotypes(item);
        let has = |name: &str| stereotypes.iter().any(|applied| applied.eq_ignore_ascii_case(name));
        let is_interface = self.flag(item, Feature::IsInterface);
        let kind = self.classifier_kind(item, is_interface, has);
        Classifier {
            is_abstract: self.flag(item, Feature::IsAbstract),
            is_leaf: self.flag(item, Feature::IsLeaf),
            // A code list has its values elsewhere.
            is_open: is_open || self.flag(item, Feature::IsOpen) || has("CodeList"),
            is_singleton: kind.has_objects() && has("singleton"),
            is_choice: kind.has_objects() && has("union"),
            ..Classifier::new(self.label(item), kind)
        }
    }

    fn classifier_kind(
        &self,
        item: Item,
        is_interface: bool,
        has: impl Fn(&str) -> bool,
    ) -> ClassifierKind {
        match self.kind(item) {
            Kind::DataType => ClassifierKind::DataType,
            Kind::Primitive => ClassifierKind::Primitive,
            Kind::Enumeration => ClassifierKind::Enumeration,
            _ if self.options.value_stereotypes.iter().any(|name| has(name)) => {
                if has("enumeration") || has("enum") {
                    ClassifierKind::Enumeration
                } else {
                    ClassifierKind::DataType
                }
            }
            Kind::Interface => ClassifierKind::Interface,
            Kind::Component => ClassifierKind::Component,
            _ if is_interface || has("interface") => ClassifierKind::Interface,
            _ => ClassifierKind::Class,
        }
    }

    fn literals(&mut self) {
        if self
            .model
            .classifiers
            .values()
            .all(|classifier| classifier.kind != ClassifierKind::Enumeration)
        {
            return;
        }
        let mut literals: HashMap<ClassifierId, Vec<Text>> = HashMap::default();
        // A class that is stereotyped as an enumeration has attributes for literals.
        for item in self.items(&[Kind::Literal, Kind::Property]) {
            if let Some(owner) = self.owner(item)
                && self.model[owner].kind == ClassifierKind::Enumeration
                && !self.has(item, Feature::Association)
            {
                let name = self.plain(item, self.document(item)[item.node].name);
                literals.entry(owner).or_default().push(name);
            }
        }
        for (enumeration, names) in literals {
            self.model.classifiers[enumeration].literals = names.into();
        }
    }

    /// The classifier that an element is written in.
    pub(super) fn owner(&self, item: Item) -> Option<ClassifierId> {
        self.element(self.parent(item)?)?.classifier()
    }

    /// A classifier for an actor, a use case or anything else that types a property.
    pub(super) fn foreign_classifier(&mut self, item: Item) -> ClassifierId {
        let classifier = Classifier::new(self.label(item), ClassifierKind::Other);
        let id = self.model.classifiers.alloc(classifier);
        if self.element(item).is_none()
            && (self.kind(item).is_placeholder()
                || matches!(self.kind(item), Kind::Stub | Kind::Stereotype | Kind::TypeParameter))
        {
            self.define(item, Element::Classifier(id));
        }
        id
    }

    /// The names of the stereotypes on an element, in lower case.
    pub(super) fn stereotypes(&self, item: Item) -> Vec<String> {
        let name = |value| match self.find(item, value) {
            Some(stereotype) => &self.model[self.document(stereotype)[stereotype.node].name],
            None => {
                // Visual Paradigm's built-in ones are only ids, such as `Usage_use_id`.
                let spelling = self.spelling(item, value);
                spelling
                    .strip_suffix("_id")
                    .and_then(|id| id.rsplit('_').next())
                    .unwrap_or(spelling)
            }
        };
        let bare = |name: &str| name.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        self.values(item, Feature::Stereotype).map(name).map(bare).collect()
    }
}
