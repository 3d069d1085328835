//! Shrinks a graph by the productions of structured flow, none of which changes its soundness.

use foldhash::HashSet;
use itertools::Itertools;

use super::net::{Edge, Graph, Mode};

/// The edges on one side of a gate. Where there is only one, `sum` is its number.
#[derive(Clone, Copy, Default)]
struct Side {
    count: u32,
    sum: u32,
}

struct Reducer {
    graph: Graph,
    is_gone: Vec<bool>,
    incoming: Vec<Side>,
    outgoing: Vec<Side>,
    /// By its two ends: an edge that leaves a split and enters a merge or a join of the same mode.
    branches: foldhash::HashMap<(u32, u32), u32>,
    pending: Vec<u32>,
}

/// Takes out sequences, parallel and alternative branches, and loops, in linear time.
pub fn reduce(mut graph: Graph) -> Graph {
    // All the final nodes of one kind do the same.
    let mut has_exit = vec![false; graph.gates.len()];
    graph.edges.iter().for_each(|edge| has_exit[edge.source as usize] = true);
    let mut finals = [None; 2];
    for edge in &mut graph.edges {
        let gate = graph.gates[edge.target as usize];
        if !has_exit[edge.target as usize] && gate.takes == Mode::One {
            edge.target = *finals[usize::from(gate.ends)].get_or_insert(edge.target);
        }
    }
    let (sides, count) = (vec![Side::default(); graph.gates.len()], graph.edges.len() as u32);
    let mut reducer = Reducer {
        is_gone: vec![false; graph.edges.len()],
        incoming: sides.clone(),
        outgoing: sides,
        branches: Default::default(),
        pending: Vec::new(),
        graph,
    };
    (0..count).for_each(|edge| reducer.count(edge, 1));
    (0..count).for_each(|edge| reducer.fold_branch(edge));
    reducer.pending.extend(0..reducer.graph.gates.len() as u32);
    while let Some(gate) = reducer.pending.pop() {
        reducer.simplify(gate);
    }
    let Reducer { mut graph, is_gone, .. } = reducer;
    graph.edges = graph
        .edges
        .into_iter()
        .zip(is_gone)
        .filter(|(_, is_gone)| !is_gone)
        .map(|(edge, _)| edge)
        .collect();
    graph
}

impl Graph {
    /// For a reduced graph: whether nothing is left but a start, and at most a choice between the two kinds of end.
    pub fn is_trivial(&self) -> bool {
        let sources: HashSet<u32> = self.edges.iter().map(|edge| edge.source).collect();
        let inner = self.edges.iter().filter(|edge| sources.contains(&edge.target));
        // A parameter that only feeds a decision does not count.
        let leads_on =
            |edge: &&Edge| sources.contains(&edge.target) || self.gates[edge.target as usize].ends;
        let starts = self
            .edges
            .iter()
            .filter(|edge| self.gates[edge.source as usize].starts)
            .filter(leads_on);
        starts.count() <= 1
            && inner.at_most_one().is_ok_and(|edge| {
                edge.is_none_or(|edge| self.gates[edge.target as usize].gives == Mode::One)
            })
    }
}

impl Reducer {
    fn count(&mut self, id: u32, change: i32) {
        let Edge { source, target, .. } = self.graph.edges[id as usize];
        for side in [&mut self.outgoing[source as usize], &mut self.incoming[target as usize]] {
            *side = Side { count: side.count.wrapping_add_signed(change), sum: side.sum ^ id };
        }
    }

    fn remove(&mut self, id: u32) {
        self.count(id, -1);
        self.is_gone[id as usize] = true;
        let Edge { source, target, .. } = self.graph.edges[id as usize];
        self.pending.extend([source, target]);
    }

    fn branch(&self, ends: (u32, u32)) -> Option<u32> {
        let is_current = |&id: &u32| {
            !self.is_gone[id as usize] && self.graph.edges[id as usize].target == ends.1
        };
        self.branches.get(&ends).copied().filter(is_current)
    }

    /// Of two edges from a fork to a join, or from a decision to a merge, one is enough.
    fn fold_branch(&mut self, id: u32) {
        let Edge { source, target, .. } = self.graph.edges[id as usize];
        let is_branch =
            self.outgoing[source as usize].count > 1 && self.incoming[target as usize].count > 1;
        if is_branch
            && self.graph.gates[source as usize].gives == self.graph.gates[target as usize].takes
        {
            match self.branch((source, target)) {
                Some(_) => self.remove(id),
                None => _ = self.branches.insert((source, target), id),
            }
        }
    }

    fn simplify(&mut self, gate: u32) {
        let (way_in, way_out) = (self.incoming[gate as usize], self.outgoing[gate as usize]);
        if self.graph.gates[gate as usize].starts {
            return;
        }
        if way_in.count == 1 && way_out.count == 1 && way_in.sum != way_out.sum {
            self.remove(way_out.sum);
            self.count(way_in.sum, -1);
            self.graph.edges[way_in.sum as usize].target =
                self.graph.edges[way_out.sum as usize].target;
            self.count(way_in.sum, 1);
            self.pending.push(self.graph.edges[way_in.sum as usize].source);
            return self.fold_branch(way_in.sum);
        }
        // A loop is a way back from a decision to itself, or to the merge that leads only to it.
        let before = (way_in.count == 1).then(|| self.graph.edges[way_in.sum as usize].source);
        let head = before.filter(|&head| self.outgoing[head as usize].count == 1).unwrap_or(gate);
        let is_loop = self.graph.gates[gate as usize].gives == Mode::One
            && way_out.count > 1
            && self.incoming[head as usize].count > 1;
        if is_loop && let Some(back) = self.branch((gate, head)) {
            self.remove(back);
        } else if way_out.count == 1 && way_in.count > 1 {
            let next = self.graph.edges[way_out.sum as usize].target;
            self.pending.extend((self.incoming[next as usize].count == 1).then_some(next));
        }
    }
}
