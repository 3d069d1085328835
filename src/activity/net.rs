//! An activity as a token game, under one reading of its authors' shortcuts.

use itertools::Itertools;

use crate::graph::depth_first;
use crate::lists::Lists;
use crate::model::activity::{Activity, FlowKind, NodeKind};

/// How a node treats its edges on one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    All,
    One,
}

#[derive(Clone, Copy, Debug)]
pub struct Gate {
    pub takes: Mode,
    pub gives: Mode,
    /// It gives its tokens at the start.
    pub starts: bool,
    /// It ends the whole run.
    pub ends: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub source: u32,
    pub target: u32,
    /// Its place among the activity's flows.
    pub flow: u32,
}

/// The gates are the activity's nodes, in their order, and then one that drops what it gets.
#[derive(Clone)]
pub struct Graph {
    pub gates: Vec<Gate>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Reading {
    /// Several flows into an action are a merge, and labelled flows out of one a choice.
    pub is_lenient: bool,
    /// An action with no way in starts with the activity, even beside an initial node.
    pub starts_loose_actions: bool,
}

/// The flows of each node.
pub struct Degrees {
    pub incoming: Lists<u32>,
    pub outgoing: Lists<u32>,
}

impl Degrees {
    pub fn of(activity: &Activity) -> Self {
        let flows = || activity.flows.iter().zip(0..);
        Self {
            incoming: Lists::grouped(
                activity.nodes.len(),
                flows().map(|(flow, id)| (flow.target as usize, id)),
            ),
            outgoing: Lists::grouped(
                activity.nodes.len(),
                flows().map(|(flow, id)| (flow.source as usize, id)),
            ),
        }
    }

    pub fn is_implicit_merge(&self, activity: &Activity, node: usize) -> bool {
        let is_control = |flow: &&u32| activity.flows[**flow as usize].kind == FlowKind::Control;
        let (kind, splits) = (activity.nodes[node].kind, self.outgoing[node].len() > 1);
        (kind.is_action() || (kind == NodeKind::Fork && splits))
            && self.incoming[node].iter().filter(is_control).count() > 1
    }

    pub fn is_implicit_decision(&self, activity: &Activity, node: usize) -> bool {
        let flows = || self.outgoing[node].iter().map(|&flow| &activity.flows[flow as usize]);
        activity.nodes[node].kind.is_action()
            && self.outgoing[node].len() > 1
            && flows().all(|flow| flow.kind != FlowKind::Object)
            && flows().any(|flow| !flow.guard.is_empty())
    }

    /// It waits for an event from the start, and may take any number of them.
    pub fn is_listener(&self, activity: &Activity, node: usize) -> bool {
        activity.nodes[node].kind == NodeKind::Accept && self.incoming[node].is_empty()
    }
}

impl Graph {
    pub fn new(activity: &Activity, degrees: &Degrees, reading: Reading) -> Self {
        use NodeKind::*;
        let has_initial = activity.nodes.iter().any(|node| node.kind == Initial);
        let kind = |node: u32| activity.nodes[node as usize].kind;
        // Data that is always there holds nothing up.
        let is_given = |node: u32| {
            kind(node) == Store
                || (kind(node) == Object && degrees.incoming[node as usize].is_empty())
        };
        let gate = |(node, id): (&crate::model::activity::Node, usize)| {
            let merges = reading.is_lenient && degrees.is_implicit_merge(activity, id);
            let chooses = reading.is_lenient && degrees.is_implicit_decision(activity, id);
            let is_loose = degrees.incoming[id]
                .iter()
                .all(|&flow| is_given(activity.flows[flow as usize].source));
            let gives_data = || {
                degrees.outgoing[id]
                    .iter()
                    .any(|&flow| activity.flows[flow as usize].kind == FlowKind::Object)
            };
            let starts = match node.kind {
                Initial => true,
                Parameter => is_loose,
                Action => {
                    is_loose && (!has_initial || reading.starts_loose_actions || gives_data())
                }
                Accept => is_loose && !has_initial,
                _ => false,
            };
            Gate {
                takes: if matches!(node.kind, Action | Accept | Fork | Join) && !merges {
                    Mode::All
                } else {
                    Mode::One
                },
                gives: if matches!(node.kind, Decision | Merge | Object) || chooses {
                    Mode::One
                } else {
                    Mode::All
                },
                starts,
                ends: node.kind == Final,
            }
        };
        let mut gates = activity.nodes.iter().zip(0..).map(gate).collect_vec();
        let sink = gates.len() as u32;
        gates.push(Gate { takes: Mode::One, gives: Mode::All, starts: false, ends: false });
        let flows = activity.flows.iter().zip(0..).filter(|(flow, _)| {
            // A data store takes any number of tokens at once.
            let is_stored = kind(flow.target) == Store
                && kind(flow.source).is_action()
                && flow.guard.is_empty();
            !is_stored && !is_given(flow.source) && !matches!(kind(flow.source), Final | FlowFinal)
        });
        let edges = flows.map(|(flow, id)| {
            let is_aside = flow.kind == FlowKind::Object
                && kind(flow.target).is_action()
                && gates[flow.target as usize].takes == Mode::One;
            let target =
                if is_aside || flow.kind == FlowKind::Optional { sink } else { flow.target };
            Edge { source: flow.source, target, flow: id }
        });
        Self { edges: edges.collect(), gates }
    }

    /// By gate: whether a path leads to it from a start.
    pub fn reached(&self, is_start: impl Fn(usize) -> bool) -> Vec<bool> {
        let leaving = Lists::grouped(
            self.gates.len(),
            self.edges.iter().map(|edge| (edge.source as usize, edge.target)),
        );
        let mut reached = (0..self.gates.len()).map(is_start).collect_vec();
        let mut pending = reached.iter().positions(|&is| is).collect_vec();
        while let Some(gate) = pending.pop() {
            let next = leaving[gate].iter().map(|&next| next as usize);
            pending.extend(next.filter(|&next| !std::mem::replace(&mut reached[next], true)));
        }
        reached
    }
}

/// One gate fires. Where it has a choice of edges, the move names the one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub gate: u32,
    pub from: Option<u32>,
    pub to: Option<u32>,
}

/// The edges that hold a token, in order.
pub type Marking = Vec<u32>;

/// A graph that is ready to play on.
///
/// Its edges are numbered so that the lowest token finishes one parallel branch before another starts.
pub struct Net {
    pub gates: Vec<Gate>,
    pub edges: Vec<Edge>,
    pub incoming: Lists<u32>,
    pub outgoing: Lists<u32>,
    /// By gate: its strongly connected component.
    pub tangles: Vec<u32>,
    /// By gate. Only an edge that closes a cycle leads to a rank that is not higher.
    ranks: Vec<u32>,
}

impl Net {
    pub fn new(Graph { gates, mut edges }: Graph) -> Self {
        // The search starts from an extra first node, which leads to the starts.
        let starts = gates.iter().zip(1..).filter(|(gate, _)| gate.starts).map(|(_, id)| (0, id));
        let mut order = depth_first(
            gates.len() + 1,
            starts.chain(edges.iter().map(|edge| (edge.source + 1, edge.target + 1))),
        );
        let ranks = order.departures[1..]
            .iter()
            .map(|departure| gates.len() as u32 - departure)
            .collect_vec();
        edges.sort_by_key(|edge| ranks[edge.target as usize]);
        let ends = |end: fn(&Edge) -> u32| {
            Lists::grouped(
                gates.len(),
                edges.iter().zip(0..).map(move |(edge, id)| (end(edge) as usize, id)),
            )
        };
        let (incoming, outgoing) = (ends(|edge| edge.target), ends(|edge| edge.source));
        Self { gates, edges, incoming, outgoing, tangles: order.components.split_off(1), ranks }
    }

    pub fn starts(&self) -> impl Iterator<Item = Move> {
        self.gates.iter().positions(|gate| gate.starts).map(|gate| Move {
            gate: gate as u32,
            from: None,
            to: None,
        })
    }

    /// Whether an edge closes a cycle.
    pub fn turns_back(&self, edge: u32) -> bool {
        let Edge { source, target, .. } = self.edges[edge as usize];
        self.ranks[target as usize] <= self.ranks[source as usize]
    }

    pub fn start(&self) -> Marking {
        self.starts()
            .flat_map(|start| self.outgoing[start.gate as usize].iter().copied())
            .sorted_unstable()
            .collect()
    }

    pub fn taken<'a>(&'a self, step: &'a Move) -> &'a [u32] {
        match (&step.from, self.gates[step.gate as usize]) {
            (None, Gate { takes: Mode::All, .. }) => &self.incoming[step.gate as usize],
            (from, _) => from.as_slice(),
        }
    }

    pub fn given<'a>(&'a self, step: &'a Move) -> &'a [u32] {
        step.to.as_ref().map_or(&self.outgoing[step.gate as usize], std::slice::from_ref)
    }

    /// The first token of each set that a gate can take now.
    pub fn ready(&self, marking: &[u32]) -> impl Iterator<Item = u32> {
        let is_ready = move |&(place, &token): &(usize, &u32)| {
            let gate = self.edges[token as usize].target as usize;
            // The edges into one gate are numbered in a row.
            let inputs = &self.incoming[gate];
            self.gates[gate].takes == Mode::One
                || (token == inputs[0] && marking.get(place + inputs.len() - 1) == inputs.last())
        };
        marking.iter().enumerate().filter(is_ready).map(|(_, &token)| token)
    }

    /// The ways in which a ready token can move.
    pub fn moves(&self, token: u32) -> impl Iterator<Item = Move> + Clone {
        let gate = self.edges[token as usize].target;
        let (Gate { takes, gives, .. }, outputs) =
            (self.gates[gate as usize], &self.outgoing[gate as usize]);
        let choices = if gives == Mode::One { outputs } else { &[] };
        let choices = choices.iter().copied().map(Some).chain(choices.is_empty().then_some(None));
        choices.map(move |to| Move { gate, from: (takes == Mode::One).then_some(token), to })
    }

    /// Fails with the edge that would hold two tokens.
    pub fn apply(&self, marking: &mut Marking, step: &Move) -> Result<(), u32> {
        let (taken, given) = (self.taken(step), self.given(step));
        let first = marking.partition_point(|token| Some(token) < taken.first());
        marking.drain(first..first + taken.len());
        given.iter().try_for_each(|&edge| match marking.binary_search(&edge) {
            Ok(_) => Err(edge),
            Err(place) => {
                marking.insert(place, edge);
                Ok(())
            }
        })
    }
}
