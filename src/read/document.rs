//! One file as elements and facts about them, whatever syntax it was written in.

use std::iter::successors;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::path::PathBuf;

use super::bounds::Bounds;
use super::ids::{Ids, Symbol};
use super::vocabulary::{Feature, Kind, Syntax};
use crate::model::{Classification, Lines, OmissionKind, Script, Text, Texts};

#[derive(Default)]
pub struct Document {
    pub texts: Texts,
    pub lines: Lines,
    pub included: Vec<(u32, PathBuf)>,
    pub script: Script,
    /// What the parser left out.
    pub omissions: Vec<SkippedInput>,
    /// The first use, on an element of a class model, of each feature that is not in the vocabulary.
    pub unknown_features: foldhash::HashMap<String, u32>,
    /// The files whose elements it may name without qualification, each with the offset of the import.
    pub imports: Vec<(u32, String)>,
    /// The multiplicities that [`Value::Bounds`] indexes.
    pub bounds: Vec<Bounds>,
    /// It comes from an archive or a database.
    pub is_binary: bool,
    pub other_diagram_count: usize,

    /// What the file itself asks for.
    pub classification: Option<Classification>,
    /// Whatever names the tool that wrote the file, the most reliable first.
    pub clues: Vec<String>,
    nodes: Vec<Node>,
    facts: Vec<Fact>,
    /// One bit for each feature that any node has.
    features: u64,
    pub ids: Ids,
}

pub struct SkippedInput {
    pub offset: u32,
    pub kind: OmissionKind,
    pub name: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    pub fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub struct Node {
    pub kind: Kind,
    pub parent: Option<NodeId>,
    pub id: Option<Symbol>,
    pub name: Text,
    pub offset: u32,
    /// One bit for each feature that it has, to answer most questions without a search.
    features: u64,
    first: u32,
    last: u32,
}

struct Fact {
    feature: Feature,
    value: Value,
    next: u32,
}

const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Text(Text),
    Id(Symbol),
    Node(NodeId),
    /// A flag that a reader has already parsed.
    Boolean(bool),
    Bounds(u32),
}

impl Document {
    /// Stores its strings after those that other files have put in `texts`.
    pub fn new(texts: Texts) -> Self {
        Self { texts, ..Self::default() }
    }

    pub fn add_node(&mut self, kind: Kind, parent: Option<NodeId>, offset: u32) -> NodeId {
        let name = Text::default();
        let node =
            Node { kind, parent, id: None, name, offset, features: 0, first: END, last: END };
        self.nodes.push(node);
        NodeId::at(self.nodes.len() - 1)
    }

    /// Gives a node its id.
    pub fn identify(&mut self, node: NodeId, id: &str) {
        self[node].id = Some(self.alias(node, id));
    }

    /// Lets references reach a node by a name that is not its id.
    pub fn alias(&mut self, node: NodeId, id: &str) -> Symbol {
        let symbol = self.ids.mention(id, &mut self.texts);
        self.ids.define(symbol, node);
        symbol
    }

    /// Makes the ids and references so far lead to their elements.
    pub fn resolve(&mut self) {
        self.ids.resolve(&self.texts, |node| self.nodes[node.index()].kind.is_placeholder());
    }

    /// Records a feature from the way that it is spelled in the file.
    pub fn state(&mut self, node: NodeId, feature: Feature, text: &str) {
        match feature.syntax() {
            Syntax::Text if feature == Feature::Name => {
                if self[node].name.is_empty() {
                    self[node].name = self.texts.add(text.trim());
                }
            }
            Syntax::Text => self.add_text(node, feature, text),
            Syntax::Id if !text.contains('#') => self.refer(node, feature, text.trim()),
            Syntax::Id | Syntax::Ids => {
                // Eclipse puts the metaclass before a reference into another file.
                let is_metaclass = |word: &str| word.starts_with("ecore:");
                for id in text.split_ascii_whitespace().filter(|word| !is_metaclass(word)) {
                    self.refer(node, feature, id);
                }
            }
        }
    }

    pub fn set_flag(&mut self, node: NodeId, feature: Feature, value: bool) {
        self.add(node, feature, Value::Boolean(value));
    }

    pub fn set_bounds(&mut self, node: NodeId, bounds: Bounds) {
        self.add(node, Feature::Multiplicity, Value::Bounds(self.bounds.len() as u32));
        self.bounds.push(bounds);
    }

    /// Records a feature whose text is a name, although XMI would spell it as an id.
    pub fn add_text(&mut self, node: NodeId, feature: Feature, text: &str) {
        let text = self.texts.add(text.trim());
        self.add(node, feature, Value::Text(text));
    }

    pub fn omit(&mut self, offset: u32, kind: OmissionKind, name: &str, reason: String) {
        self.omissions.push(SkippedInput { offset, kind, name: name.into(), reason });
    }

    pub fn refer(&mut self, node: NodeId, feature: Feature, id: &str) {
        if !id.is_empty() {
            let symbol = self.ids.mention(id.strip_prefix('#').unwrap_or(id), &mut self.texts);
            self.add(node, feature, Value::Id(symbol));
        }
    }

    pub fn add(&mut self, node: NodeId, feature: Feature, value: Value) {
        let fact = self.facts.len() as u32;
        self.facts.push(Fact { feature, value, next: END });
        self.features |= 1 << feature as u8;
        let node = &mut self.nodes[node.index()];
        node.features |= 1 << feature as u8;
        match std::mem::replace(&mut node.last, fact) {
            END => node.first = fact,
            last => self.facts[last as usize].next = fact,
        }
    }

    /// Drops what has been said of a feature so far.
    pub fn forget(&mut self, node: NodeId, feature: Feature) {
        let kept: Vec<_> =
            self.facts_from(self[node].first).map(|f| (f.feature, f.value)).collect();
        (self[node].features, self[node].first, self[node].last) = (0, END, END);
        for (other, value) in kept.into_iter().filter(|fact| fact.0 != feature) {
            self.add(node, other, value);
        }
    }

    /// The element of this file that a value stands for.
    pub fn node(&self, value: Value) -> Option<NodeId> {
        match value {
            Value::Node(node) => Some(node),
            Value::Id(symbol) => self.ids.named(symbol),
            Value::Text(_) | Value::Boolean(_) | Value::Bounds(_) => None,
        }
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len()).map(NodeId::at)
    }

    /// The nodes that the file nests in `node`.
    pub fn descendants(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let later = (node.index() + 1..self.nodes.len()).map(NodeId::at);
        later.take_while(move |&inner| {
            self[inner].parent.is_some_and(|parent| parent.index() >= node.index())
        })
    }

    /// Whether any node has a feature.
    pub fn mentions(&self, feature: Feature) -> bool {
        self.features & 1 << feature as u8 != 0
    }

    pub fn has(&self, node: NodeId, feature: Feature) -> bool {
        self[node].features & 1 << feature as u8 != 0
    }

    pub fn values(&self, node: NodeId, feature: Feature) -> impl Iterator<Item = Value> {
        let first = if self.has(node, feature) { self[node].first } else { END };
        self.facts_from(first).filter(move |fact| fact.feature == feature).map(|fact| fact.value)
    }

    pub fn value(&self, node: NodeId, feature: Feature) -> Option<Value> {
        self.values(node, feature).next()
    }

    pub fn all_texts(&self, node: NodeId, feature: Feature) -> impl Iterator<Item = Text> {
        self.values(node, feature).filter_map(|value| match value {
            Value::Text(text) => Some(text),
            _ => None,
        })
    }

    pub fn text(&self, node: NodeId, feature: Feature) -> Option<Text> {
        self.all_texts(node, feature).next()
    }

    fn facts_from(&self, first: u32) -> impl Iterator<Item = &Fact> {
        successors(self.facts.get(first as usize), |fact| self.facts.get(fact.next as usize))
    }
}

impl Index<NodeId> for Document {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}

impl IndexMut<NodeId> for Document {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.index()]
    }
}
