//! Templates whose names have been resolved against a metamodel, and which are known to be well defined.

use crate::model::{ClassifierId, PropertyId};

pub struct Plan {
    /// The first is the root.
    pub templates: Vec<Template>,
}

pub struct Template {
    pub name: String,
    /// Where its name stands in the file.
    pub offset: usize,
    pub is_abstract: bool,
    pub weight: u32,
    pub fault: Option<String>,
    /// Itself, and those that it extends.
    pub ancestry: Vec<usize>,
    /// The concrete templates that can stand for it.
    pub kinds: Vec<usize>,
    /// An inherited node keeps its place, so a path means the same in every subtemplate.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// How much its own objects add to the size.
    pub cost: u64,
}

pub struct Node {
    pub name: String,
    pub kind: NodeKind,
    pub lower: u32,
    pub upper: Option<u32>,
}

pub enum NodeKind {
    /// One object.
    Simple(ClassifierId, Vec<(PropertyId, Vec<Value>)>),
    /// New instances of a template.
    Nested(usize),
    /// The nearest instance of a template around this one.
    Outer(usize),
    /// The instance after this one in its nested node, or else the first.
    Next,
    /// Some instances of a template: any, or those at the end of a path.
    Pick { template: usize, among: Option<Path>, is_unique: bool, is_earlier: bool },
    /// Another name for objects.
    Binding(Path),
    /// A binding that subtemplates must define.
    Endpoint,
}

/// Each step is a place among a template's nodes.
pub type Path = Vec<(usize, Part)>;

#[derive(Clone, Copy)]
pub enum Part {
    All,
    First,
    Last,
}

pub struct Edge {
    pub source: Path,
    pub reference: PropertyId,
    pub target: Path,
}

pub enum Value {
    /// Its pieces, between which the object's number goes.
    Text(Vec<String>),
    Range(i64, i64),
}

impl Template {
    /// Each nested node's place and template.
    pub fn nested(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.nodes.iter().enumerate().filter_map(|(place, node)| match node.kind {
            NodeKind::Nested(template) => Some((place, template)),
            _ => None,
        })
    }
}
