//! Drawings: boxes and lines, where they go, and their SVG.

pub mod activity_diagram;
pub mod class_diagram;
mod layers;
mod layout;
pub mod sequence_diagram;
mod svg;

use std::io::{self, Write};

pub use svg::STYLE;

#[derive(Default)]
pub struct Diagram {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Default)]
pub struct Node {
    pub shape: Shape,
    pub title: String,
    pub keyword: Option<String>,
    pub lines: Vec<String>,
    pub is_abstract: bool,
    pub is_object: bool,
    /// It is dead, or a cause of a conflict.
    pub is_marked: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Box,
    /// Where the ends of an n-ary association meet.
    Diamond,
    /// A point on a line that something else is attached to.
    Joint,
    Note,
    Rounded,
    Bar,
    Start,
    Stop {
        is_final: bool,
    },
}

impl Shape {
    /// Whether its title goes inside it.
    pub fn has_text(self) -> bool {
        matches!(self, Self::Box | Self::Note | Self::Rounded)
    }
}

/// The first node is drawn above the second, as far as cycles allow.
pub struct Edge {
    pub kind: EdgeKind,
    pub nodes: [usize; 2],
    pub ends: [End; 2],
    pub label: String,
    pub is_marked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EdgeKind {
    Association,
    /// The general classifier comes first.
    Generalization,
    Realization,
    /// The client comes first.
    Dependency,
    Anchor,
    Flow,
}

#[derive(Clone, Default)]
pub struct End {
    pub role: String,
    pub bounds: String,
    pub has_diamond: bool,
    pub is_marked: bool,
}

impl Node {
    pub fn titled(title: String) -> Self {
        Self { title, ..Self::default() }
    }
}

impl Edge {
    pub fn new(kind: EdgeKind, from: usize, to: usize) -> Self {
        Self {
            kind,
            nodes: [from, to],
            ends: Default::default(),
            label: String::new(),
            is_marked: false,
        }
    }
}

impl Diagram {
    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Draws an association or a link. Returns the node at its middle, if it has or needs one.
    pub fn join(
        &mut self,
        label: String,
        ends: Vec<(usize, End)>,
        needs_joint: bool,
    ) -> Option<usize> {
        if let ([(from, first), (to, second)], false) = (&ends[..], needs_joint) {
            self.edges.push(Edge {
                ends: [first.clone(), second.clone()],
                label,
                ..Edge::new(EdgeKind::Association, *from, *to)
            });
            return None;
        }
        let shape = if ends.len() == 2 { Shape::Joint } else { Shape::Diamond };
        let joint = self.add(Node { shape, ..Node::titled(label) });
        for (place, (node, end)) in ends.into_iter().enumerate() {
            let mut edge = Edge {
                ends: [End::default(), end],
                ..Edge::new(EdgeKind::Association, joint, node)
            };
            if place == 0 {
                edge.nodes.reverse();
                edge.ends.reverse();
            }
            self.edges.push(edge);
        }
        Some(joint)
    }

    /// The `svg` element alone, for a page that has [`STYLE`].
    pub fn markup(&self) -> maud::Markup {
        svg::render(self, None)
    }

    pub fn write_svg(&self, output: &mut dyn Write) -> io::Result<()> {
        writeln!(output, "{}", svg::render(self, Some(STYLE)).into_string())
    }
}
