//! Documents to one [`Model`]: gives each element its type, and resolves the references.

mod activities;
mod behaviours;
mod classifiers;
mod constraints;
mod fragments;
mod invariants;
mod machines;
mod omissions;
mod properties;
mod references;
mod relationships;
mod triggers;

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use la_arena::Arena;
use percent_encoding::percent_decode_str;

use super::ReadOptions;
use super::dialect::Dialect;
use super::document::{Document, NodeId, Value};
use super::files::{Files, Source};
use super::vocabulary::{Feature, Kind};
use crate::model::{
    ByName, ClassifierId, Element, File, Hierarchy, Label, Model, OmissionKind, Place, PropertyId,
    Text,
};
use fragments::FragmentIndex;

/// An element of one of the files.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Item {
    file: u32,
    node: NodeId,
}

struct Linker<'a> {
    sources: &'a [Source],
    /// By file and node: a compact copy, since each step of linking passes over it.
    kinds: &'a [Vec<Kind>],
    options: &'a ReadOptions,
    model: Model,
    /// By file and node. An association class is its class here.
    elements: Vec<Vec<Option<Element>>>,
    /// The association that an association class also is.
    associations_of_classes: HashMap<ClassifierId, crate::model::AssociationId>,
    /// Classifiers for types that are named but not defined.
    stand_ins: HashMap<String, ClassifierId>,
    /// The missing files and ids that have been listed.
    reported: HashSet<String>,
    has_lost_superclass: bool,
    /// Whether any element is a stub or a proxy.
    has_placeholders: bool,
    /// By file.
    fragments: Vec<OnceCell<FragmentIndex>>,
    by_name: OnceCell<ByName>,
    /// The unreadable bounds, each with its index among the omissions.
    unreadable_bounds: Vec<(PropertyId, usize)>,
}

pub fn link(files: Files, options: &ReadOptions) -> Model {
    let Files { sources, texts, unreadable_paths, .. } = files;
    let classification = options
        .classification
        .or(sources[0].document.classification)
        .unwrap_or(sources[0].dialect.classification);
    let kinds = |Source { document, .. }: &Source| {
        document.nodes().map(|node| document[node].kind).collect()
    };
    let kinds: Vec<Vec<Kind>> = sources.iter().map(kinds).collect();
    let mut linker = Linker {
        kinds: &kinds,
        sources: &sources,
        options,
        model: Model {
            texts,
            classification,
            xor: options.xor,
            unreadable_paths,
            other_diagram_count: sources[0].document.other_diagram_count,
            ..Model::default()
        },
        elements: sources.iter().map(|source| vec![None; source.document.nodes().len()]).collect(),
        associations_of_classes: HashMap::default(),
        stand_ins: HashMap::default(),
        reported: HashSet::default(),
        has_lost_superclass: false,
        has_placeholders: kinds
            .iter()
            .any(|kinds| kinds.contains(&Kind::Stub) || kinds.contains(&Kind::Proxy)),
        fragments: sources.iter().map(|_| OnceCell::new()).collect(),
        by_name: OnceCell::new(),
        unreadable_bounds: Vec::new(),
    };
    let room = |kinds| linker.items(kinds).count();
    (linker.model.classifiers, linker.model.associations, linker.model.properties) = (
        Arena::with_capacity(room(&[Kind::Class])),
        Arena::with_capacity(room(&[Kind::Association])),
        Arena::with_capacity(room(&[Kind::Property, Kind::AssociationEnd])),
    );
    linker.namespaces();
    linker.associations();
    linker.attributes();
    linker.refinements();
    linker.relationships();
    linker.constraints();
    linker.add_choices();
    linker.behaviours();
    linker.list_omissions();
    linker.count();
    let Linker { mut model, unreadable_bounds, .. } = linker;
    model.has_objects = model.classifiers.values().map(|class| class.kind.has_objects()).collect();
    let hierarchy = std::cell::LazyCell::new(|| Hierarchy::new(&model));
    let is_harmless = |&(id, _): &(PropertyId, usize)| {
        let links = model.relationship(id);
        !model.classifiers_of(links).all(|class| model.has_objects(class))
            && hierarchy.count_values(id).is_none()
            || model[id].classifier.is_none()
    };
    for (_, index) in unreadable_bounds.into_iter().filter(is_harmless).collect_vec() {
        model.omissions[index].kind = OmissionKind::ValueBound;
    }
    let file = |Source { path, document, dialect, .. }| File {
        path,
        dialect: (dialect.name, dialect.title),
        lines: document.lines,
        is_binary: document.is_binary,
        included: document.included,
        script: document.script,
    };
    model.files = sources.into_iter().map(file).collect();
    model
}

impl<'a> Linker<'a> {
    /// The elements of some kinds, in the order of the files.
    fn items(&self, kinds: &'static [Kind]) -> impl Iterator<Item = Item> + use<'a> {
        let wanted = kinds.iter().fold(0u128, |set, &kind| set | 1 << kind as u8);
        self.kinds.iter().zip(0..).flat_map(move |(kinds, file)| {
            let places = kinds.iter().positions(move |&kind| wanted >> kind as u8 & 1 == 1);
            places.map(move |place| Item { file, node: NodeId::at(place) })
        })
    }

    /// As [`Self::items`], for those that have one of some features.
    fn items_with(
        &self,
        kinds: &'static [Kind],
        features: &'static [Feature],
    ) -> impl Iterator<Item = Item> + use<'a> {
        let sources = self.sources;
        let is_used = sources
            .iter()
            .any(|source| features.iter().any(|&feature| source.document.mentions(feature)));
        let has = move |item: &Item| {
            features
                .iter()
                .any(|&feature| sources[item.file as usize].document.has(item.node, feature))
        };
        is_used.then(|| self.items(kinds).filter(has)).into_iter().flatten()
    }

    fn document(&self, item: Item) -> &'a Document {
        &self.sources[item.file as usize].document
    }

    fn dialect(&self, item: Item) -> &'a Dialect {
        &self.sources[item.file as usize].dialect
    }

    fn kind(&self, item: Item) -> Kind {
        self.kinds[item.file as usize][item.node.index()]
    }

    fn parent(&self, item: Item) -> Option<Item> {
        self.document(item)[item.node].parent.map(|node| Item { node, ..item })
    }

    fn values(&self, item: Item, feature: Feature) -> impl Iterator<Item = Value> + use<'a> {
        self.document(item).values(item.node, feature)
    }

    fn has(&self, item: Item, feature: Feature) -> bool {
        self.document(item).has(item.node, feature)
    }

    fn text(&self, item: Item, feature: Feature) -> &str {
        &self.model[self.document(item).text(item.node, feature).unwrap_or_default()]
    }

    /// None, if the flag is not stated. One that is neither true nor false is listed as not understood.
    fn read_flag(&mut self, item: Item, feature: Feature) -> Option<bool> {
        let text = match self.values(item, feature).next()? {
            Value::Boolean(value) => return Some(value),
            value => self.spelling(item, value),
        };
        match text {
            "true" | "True" | "TRUE" | "1" | "classifier" | "classifier_level" => Some(true),
            "false" | "False" | "FALSE" | "0" | "instance" | "instance_level" => Some(false),
            "" => None,
            _ => {
                self.omit(
                    item,
                    OmissionKind::Unknown,
                    format!("`{text}` is neither `true` nor `false`"),
                );
                None
            }
        }
    }

    fn flag(&mut self, item: Item, feature: Feature) -> bool {
        self.has(item, feature) && self.read_flag(item, feature) == Some(true)
    }

    fn decoded(&self, item: Item, text: Text) -> Cow<'_, str> {
        if self.dialect(item).is_percent_encoded {
            percent_decode_str(&self.model[text]).decode_utf8_lossy()
        } else {
            self.model[text].into()
        }
    }

    /// The text as its author typed it.
    fn plain(&mut self, item: Item, text: Text) -> Text {
        match self.decoded(item, text) {
            Cow::Owned(decoded) => self.model.texts.add(decoded.trim()),
            Cow::Borrowed(_) => text,
        }
    }

    fn element(&self, item: Item) -> Option<Element> {
        self.elements[item.file as usize][item.node.index()]
    }

    fn define(&mut self, item: Item, element: Element) {
        self.elements[item.file as usize][item.node.index()] = Some(element);
    }

    fn label(&mut self, item: Item) -> Label {
        let document = self.document(item);
        let node = &document[item.node];
        let mut comments = document.all_texts(item.node, Feature::Documentation);
        let outer = std::iter::successors(self.parent(item), |&inner| self.parent(inner));
        let namespace = outer.filter_map(|outer| self.element(outer)).next();
        Label {
            id: node.id.map(|id| document.ids.spelling(id)).unwrap_or_default(),
            name: self.plain(item, node.name),
            comment: self.plain(item, comments.find(|text| !text.is_empty()).unwrap_or_default()),
            place: Place { file: item.file, offset: node.offset },
            namespace,
        }
    }

    /// The earlier element that this one repeats: some tools write an element more than once.
    fn original(&self, item: Item) -> Option<Item> {
        let document = self.document(item);
        let node = &document[item.node];
        // Exports of one project overlap.
        if item.file > 0
            && let Some(first) = self.find_global(item, &self.model[self.get_id(item)?])
            && first.file < item.file
            && document.script.text.is_empty()
        {
            return Some(first);
        }
        let first = document.ids.named(node.id?).filter(|&first| first != item.node)?;
        let is_same = document[first].kind == node.kind
            && self.model[document[first].name] == self.model[node.name];
        is_same.then_some(Item { node: first, ..item })
    }

    fn count(&mut self) {
        let count = |kinds| {
            self.items(kinds)
                .take_while(|item| item.file == 0)
                .filter(|&item| self.original(item).is_none())
                .count()
        };
        let (classes, state_machines) =
            (count(&[Kind::Class, Kind::AssociationClass]), count(&[Kind::StateMachine]));

        let model = &mut self.model;
        let is_own = |label: &Label| label.place.file == 0;
        model.counts.associations =
            model.associations.values().filter(|a| is_own(&a.label)).count();
        model.counts.xor = model
            .constraints
            .values()
            .filter(|c| c.is_xor && c.choice.is_none() && is_own(&c.label))
            .count();
        model.counts = crate::model::Counts { classes, state_machines, ..model.counts };
    }
}
