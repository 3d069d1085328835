//! Follows references within a file and between files, and lists those that lead nowhere.

use super::fragments::FragmentIndex;
use super::{Item, Linker};
use crate::model::{Classifier, ClassifierId, ClassifierKind, Element, Label, OmissionKind, Text};
use crate::read::document::Value;
use crate::read::error::MAX_DEPTH;
use crate::read::files::Address;
use crate::read::vocabulary::{Feature, Kind};

impl Linker<'_> {
    /// The element that a value of `from` stands for.
    pub(super) fn find(&self, from: Item, value: Value) -> Option<Item> {
        let found = match self.document(from).node(value) {
            Some(node) => Item { node, ..from },
            None => self.find_by_address(from, value)?,
        };
        Some(if self.has_placeholders { self.follow_placeholder(found) } else { found })
    }

    fn find_by_address(&self, from: Item, value: Value) -> Option<Item> {
        let Value::Id(_) = value else { return None };
        let spelling = self.spelling(from, value);
        let Some((address, fragment)) = spelling.split_once('#') else {
            return self
                .find_fragment(from.file as usize, spelling)
                .or_else(|| self.find_global(from, spelling));
        };
        match self.address(from, address) {
            Some(Address::File(file)) => self.find_fragment(*file, fragment),
            // MagicDraw's ids are unique across projects, which it names by number.
            Some(_) if address.contains("PROJECT-") => {
                (0..self.sources.len()).find_map(|file| self.find_fragment(file, fragment))
            }
            None if self.is_own_uri(from, address) => {
                self.find_fragment(from.file as usize, fragment)
            }
            _ => None,
        }
    }

    fn is_own_uri(&self, from: Item, address: &str) -> bool {
        let root = self.around(from).last();
        root.is_some_and(|root| self.text(root, Feature::Uri) == address)
    }

    /// An element by its id or its path. EMF ignores a trailing `?…?`.
    fn find_fragment(&self, file: usize, fragment: &str) -> Option<Item> {
        let (document, texts) = (&self.sources[file].document, &self.model.texts);
        let fragment = fragment
            .strip_suffix('?')
            .and_then(|rest| Some(rest.rsplit_once('?')?.0))
            .unwrap_or(fragment);
        let node = document.ids.find(fragment, texts).or_else(|| {
            fragment.starts_with('/').then(|| {
                self.fragments[file]
                    .get_or_init(|| FragmentIndex::new(document, texts))
                    .find(fragment)
            })?
        })?;
        Some(Item { file: file as u32, node })
    }

    /// The first definition of an id in any file, in a dialect whose ids are global.
    pub(super) fn find_global(&self, from: Item, id: &str) -> Option<Item> {
        let file_count = if self.dialect(from).has_global_ids { self.sources.len() } else { 0 };
        (0..file_count)
            .filter_map(|file| self.find_fragment(file, id))
            .find(|&item| self.kind(item) != Kind::Stub)
    }

    /// The element that a stub or a proxy stands for, or else the item itself.
    pub(super) fn follow_placeholder(&self, item: Item) -> Item {
        let target = match self.kind(item) {
            Kind::Stub => self.get_id(item).and_then(|id| self.find_global(item, &self.model[id])),
            Kind::Proxy => {
                let node = self
                    .values(item, Feature::Referent)
                    .find_map(|value| self.document(item).node(value));
                node.map(|node| Item { node, ..item })
            }
            _ => None,
        };
        target.unwrap_or(item)
    }

    pub(super) fn get_id(&self, item: Item) -> Option<Text> {
        let document = self.document(item);
        Some(document.ids.spelling(document[item.node].id?))
    }

    /// As [`Self::find`], and lists the reference if it leads nowhere.
    pub(super) fn resolve(&mut self, from: Item, value: Value) -> Option<Item> {
        self.find(from, value).or_else(|| {
            self.report(from, value);
            None
        })
    }

    pub(super) fn resolve_all(&mut self, from: Item, feature: Feature) -> Vec<Item> {
        self.values(from, feature).filter_map(|value| self.resolve(from, value)).collect()
    }

    /// The type of a property. One that is not defined gets a stand-in, to be shown by name.
    pub(super) fn type_of(&mut self, item: Item) -> Option<ClassifierId> {
        let (mut item, mut value) = (item, self.values(item, Feature::Type).next()?);
        if let Some(class) = self.find_named_type(item, value) {
            return Some(class);
        }
        for _ in 0..MAX_DEPTH {
            let Some(found) = self.resolve(item, value) else { break };
            // EMF takes a type parameter for its bound.
            if self.kind(found) == Kind::TypeParameter
                && let Some(bound) = self.values(found, Feature::Type).next()
            {
                (item, value) = (found, bound);
                continue;
            }
            let classifier = self.element(found).and_then(Element::classifier);
            return Some(classifier.unwrap_or_else(|| self.foreign_classifier(found)));
        }
        let spelling = self.spelling(item, value).to_owned();
        let name = built_in(&spelling).or(spelling.rsplit(['#', '/']).next()).unwrap_or_default();
        if name.is_empty() {
            return None;
        }
        if let Some(&known) = self.stand_ins.get(&spelling) {
            return Some(known);
        }
        let is_value = matches!(value, Value::Text(_)) || self.is_library(item, value);
        let kind = if is_value { ClassifierKind::Primitive } else { ClassifierKind::Other };
        let (place, name) = (self.label(item).place, self.model.texts.add(name));
        let stand_in = self
            .model
            .classifiers
            .alloc(Classifier::new(Label { name, place, ..Label::default() }, kind));
        self.stand_ins.insert(spelling, stand_in);
        Some(stand_in)
    }

    /// The class that a type means if the tool stores only its name.
    fn find_named_type(&self, item: Item, value: Value) -> Option<ClassifierId> {
        let spelling = self.dialect(item).has_named_types.then(|| self.spelling(item, value))?;
        let name = if matches!(value, Value::Text(_)) { spelling } else { built_in(spelling)? };
        let by_name = self.by_name.get_or_init(|| {
            self.model.index_by_name(|class| {
                class.kind.has_objects() || class.kind == ClassifierKind::Enumeration
            })
        });
        self.model.nearest_called(
            by_name,
            name,
            self.parent(item).and_then(|owner| self.element(owner)),
        )
    }

    pub(super) fn spelling(&self, from: Item, value: Value) -> &str {
        match value {
            Value::Text(text) => &self.model[text],
            Value::Id(id) => &self.model[self.document(from).ids.spelling(id)],
            Value::Node(_) | Value::Boolean(_) | Value::Bounds(_) => "",
        }
    }

    fn address(&self, from: Item, address: &str) -> Option<&Address> {
        self.sources[from.file as usize].addresses.get(address)
    }

    fn is_library(&self, from: Item, value: Value) -> bool {
        let address = self.spelling(from, value).split_once('#').map(|(address, _)| address);
        matches!(address.and_then(|address| self.address(from, address)), Some(Address::Library))
            || built_in(self.spelling(from, value)).is_some()
    }

    fn report(&mut self, from: Item, value: Value) {
        if !matches!(value, Value::Id(_)) || self.is_library(from, value) {
            return;
        }
        let spelling = self.spelling(from, value);
        let (kind, text) =
            match spelling.split_once('#').and_then(|(address, _)| self.address(from, address)) {
                Some(Address::Missing(file, unread)) => (unread.kind, unread.format_message(file)),
                _ => (OmissionKind::Id, spelling.into()),
            };
        if self.reported.insert(text.clone()) {
            self.omit(from, kind, text);
        }
    }
}

/// Enterprise Architect refers to a language's own types as `EAJava_int`, often without defining them.
fn built_in(id: &str) -> Option<&str> {
    let (language, name) = id.strip_prefix("EA")?.split_once('_')?;
    (!matches!(language, "ID" | "PK")).then_some(name.trim_start_matches('_'))
}
