//! Bellman-Ford with Tarjan's subtree disassembly, which stays near linear on long rings.
//!
//! When a node's distance falls, those below it leave the tree to wait for the news. A node that
//! finds itself among them has closed a negative cycle.

use std::collections::VecDeque;
use std::iter::successors;

use foldhash::HashMap;
use itertools::Itertools;

use super::{Edge, Graph, Node};
use crate::deadline::{Deadline, Timeout};

/// The most walks that are tried in search of a shorter cycle.
const SHORTCUT_WALKS: usize = 4000;

pub struct Forest<'a> {
    graph: &'a Graph,
    /// By node, and then the root.
    twigs: Vec<Twig>,
    queue: VecDeque<Node>,
}

#[derive(Clone, Copy)]
struct Twig {
    distance: i128,
    /// The parent, and the place of the edge among those that leave it.
    arrival: (Node, u32),
    /// The neighbours in a preorder walk, which is a ring through the root.
    previous: Node,
    next: Node,
    /// 0 for the root, and for a node that is out of the tree.
    depth: u32,
    is_queued: bool,
    /// It is on a cycle that has been found.
    is_gone: bool,
}

impl<'a> Forest<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let root = Node::from(graph.leaving.len());
        let twig = Twig {
            distance: 0,
            arrival: (root, 0),
            previous: root,
            next: root,
            depth: 0,
            is_queued: false,
            is_gone: false,
        };
        Self { graph, twigs: vec![twig; graph.leaving.len() + 1], queue: VecDeque::new() }
    }

    /// Cycles that share no node, and without whose nodes no negative cycle is left.
    pub fn negative_cycles(&mut self, deadline: Deadline) -> Result<Vec<Vec<Edge>>, Timeout> {
        let root = Node::from(self.graph.leaving.len());
        let (mut cycles, mut scans) = (Vec::new(), 0u64);
        loop {
            // At first every node, and later those whose news went with a cycle.
            for node in (0..root.0).map(Node) {
                if self.twigs[node].depth == 0
                    && !self.twigs[node].is_gone
                    && !self.graph.leaving[node].is_empty()
                {
                    self.attach(node, (root, 0));
                }
            }
            if self.queue.is_empty() {
                return Ok(cycles);
            }
            while let Some(from) = self.queue.pop_front() {
                self.twigs[from].is_queued = false;
                if self.twigs[from].depth > 0 {
                    cycles.extend(self.scan(from));
                }
                scans += 1;
                if scans.is_multiple_of(1 << 16) {
                    deadline.spend(1 << 16)?;
                }
            }
        }
    }

    /// How far an edge is from shortening a path. None, if it touches a cycle that was found.
    pub fn slack(&self, edge: &Edge) -> Option<i128> {
        let (from, to) = (&self.twigs[edge.from], &self.twigs[edge.to]);
        (!from.is_gone && !to.is_gone)
            .then(|| from.distance + self.graph.weight(edge) - to.distance)
    }

    fn scan(&mut self, from: Node) -> Option<Vec<Edge>> {
        let leaving = &self.graph.leaving;
        for (edge, place) in leaving[from].iter().zip(0..) {
            let Some(gain) = self.slack(edge).filter(|&slack| slack < 0) else { continue };
            self.detach(edge.to);
            if self.twigs[from].depth == 0 {
                let arrival = |(parent, place): (Node, u32)| leaving[parent][place as usize];
                let mut cycle = successors(Some(*edge), |last| {
                    (last.from != edge.to).then(|| arrival(self.twigs[last.from].arrival))
                })
                .collect_vec();
                cycle.reverse();
                let cycle = self.shortcut(&cycle).unwrap_or(cycle);
                for edge in &cycle {
                    self.detach(edge.from);
                    self.twigs[edge.from].is_gone = true;
                }
                return Some(cycle);
            }
            self.twigs[edge.to].distance += gain;
            self.attach(edge.to, (from, place));
        }
        None
    }

    fn attach(&mut self, node: Node, arrival: (Node, u32)) {
        let Twig { next, depth, .. } = self.twigs[arrival.0];
        if !self.twigs[node].is_queued {
            self.queue.push_back(node);
        }
        self.twigs[node] = Twig {
            arrival,
            previous: arrival.0,
            next,
            depth: depth + 1,
            is_queued: true,
            ..self.twigs[node]
        };
        self.twigs[arrival.0].next = node;
        self.twigs[next].previous = node;
    }

    /// Takes a node and all below it out of the tree.
    fn detach(&mut self, node: Node) {
        let Twig { previous, mut next, depth, .. } = self.twigs[node];
        if depth == 0 {
            return;
        }
        self.twigs[node].depth = 0;
        while self.twigs[next].depth > depth {
            self.twigs[next].depth = 0;
            next = self.twigs[next].next;
        }
        self.twigs[previous].next = next;
        self.twigs[next].previous = previous;
    }

    /// A shorter negative cycle through the node where this one falls most, if one is found quickly.
    fn shortcut(&self, cycle: &[Edge]) -> Option<Vec<Edge>> {
        let graph = self.graph;
        let start = cycle.iter().min_by_key(|edge| graph.weight(edge))?.from;
        // Walks from the start, shortest first: the last edge, the walk before it, weight and length.
        let mut walks = graph.leaving[start]
            .iter()
            .take(SHORTCUT_WALKS)
            .map(|edge| (*edge, None, graph.weight(edge), 1))
            .collect_vec();
        let mut lightest: HashMap<Node, i128> = HashMap::default();
        for next in 0.. {
            let &(last, _, weight, length) = walks.get(next).filter(|walk| walk.3 < cycle.len())?;
            if last.to == start && weight < 0 {
                let mut edges = successors(Some(next), |&walk| walks[walk].1)
                    .map(|walk| walks[walk].0)
                    .collect_vec();
                edges.reverse();
                return edges.iter().map(|edge| edge.from).all_unique().then_some(edges);
            }
            if last.to != start
                && !self.twigs[last.to].is_gone
                && lightest.get(&last.to).is_none_or(|&known| weight < known)
            {
                lightest.insert(last.to, weight);
                let longer = graph.leaving[last.to]
                    .iter()
                    .map(|edge| (*edge, Some(next), weight + graph.weight(edge), length + 1));
                walks.extend(longer.take(SHORTCUT_WALKS - walks.len()));
            }
        }
        None
    }
}
