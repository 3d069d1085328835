//! Whether no edge ever holds two tokens, and every run can still end.

use std::cell::Cell;

use itertools::Itertools;

use super::net::{Graph, Mode, Move, Net};
use super::reduce::reduce;
use super::search::{End, Quest, find};
use crate::deadline::{Deadline, Timeout};

/// A run that goes wrong.
pub struct Fault {
    pub net: Net,
    pub run: Vec<Move>,
    pub end: End,
}

/// Whether a graph is well structured, and whether it is sound.
pub fn judge(graph: Graph, deadline: Deadline) -> (bool, Result<bool, Timeout>) {
    let reduced = reduce(graph).compact();
    (reduced.is_trivial(), fault(Net::new(reduced), deadline).map(|fault| fault.is_none()))
}

/// The joins that get a token in some run, but fire in none.
pub fn find_dead_joins(graph: Graph, deadline: Deadline) -> Result<Vec<u32>, Timeout> {
    let net = Net::new(reduce(graph));
    let firing = Firing {
        has_fired: vec![Cell::new(false); net.gates.len()],
        has_token: vec![Cell::new(false); net.gates.len()],
        net: &net,
    };
    find(&net, &firing, deadline)?;
    let is_dead = |&gate: &usize| {
        net.gates[gate].takes == Mode::All
            && firing.has_token[gate].get()
            && !firing.has_fired[gate].get()
    };
    Ok((0..net.gates.len()).filter(is_dead).map(|gate| gate as u32).collect())
}

/// Notes, by gate, what happens in any run. A final node can always be slow.
struct Firing<'a> {
    net: &'a Net,
    has_fired: Vec<Cell<bool>>,
    has_token: Vec<Cell<bool>>,
}

impl Quest for Firing<'_> {
    fn remember(&self, step: &Move, memory: u64) -> u64 {
        self.has_fired[step.gate as usize].set(true);
        self.net.given(step).iter().for_each(|&edge| {
            self.has_token[self.net.edges[edge as usize].target as usize].set(true)
        });
        memory
    }

    fn stops_at(&self, _: &Move) -> bool {
        false
    }

    fn is_found(&self, _: &End) -> bool {
        false
    }
}

/// A fault of the reduced graph, which has the same gates but leaves steps out.
pub fn outline(graph: Graph, deadline: Deadline) -> Result<Option<Fault>, Timeout> {
    fault(Net::new(reduce(graph)), deadline)
}

/// The fault again, with all its steps.
pub fn in_full(
    graph: Graph,
    outline: &Fault,
    deadline: Deadline,
) -> Result<Option<Fault>, Timeout> {
    let net = Net::new(graph);
    let found = match outline.end {
        End::Collision(edge) => {
            let held =
                net.edges.iter().positions(|own| own.flow == outline.net.edges[edge as usize].flow);
            find(&net, &Overtaking::new(&net, held.map(|edge| edge as u32)), deadline)?
        }
        _ => None,
    };
    match found {
        Some((run, end)) => Ok(Some(Fault { net, run, end })),
        None if matches!(outline.end, End::Collision(_)) => fault(net, deadline),
        None => Ok(find(&net, &Ending(&net), deadline)?.map(|(run, end)| Fault { net, run, end })),
    }
}

/// A spare token can also get stuck, so collisions are sought first.
fn fault(net: Net, deadline: Deadline) -> Result<Option<Fault>, Timeout> {
    let overtaking = Overtaking::new(&net, meeting_places(&net));
    let collision = if overtaking.is_holdable.contains(&true) {
        find(&net, &overtaking, deadline)?
    } else {
        None
    };
    let found = if collision.is_some() { collision } else { find(&net, &Ending(&net), deadline)? };
    Ok(found.map(|(run, end)| Fault { net, run, end }))
}

/// Two tokens first meet after a merge, or where a fork in a loop leaves one behind.
fn meeting_places(net: &Net) -> impl Iterator<Item = u32> {
    let is_before = |&id: &usize| {
        let (gate, outputs) = (net.gates[id], &net.outgoing[id]);
        let loops =
            |&edge: &u32| net.tangles[net.edges[edge as usize].target as usize] == net.tangles[id];
        let is_merge =
            gate.takes == Mode::One && net.incoming[id].len() + usize::from(gate.starts) > 1;
        is_merge || (gate.gives == Mode::All && outputs.len() > 1 && outputs.iter().any(loops))
    };
    (0..net.gates.len()).filter(is_before).flat_map(|id| net.outgoing[id].iter().copied())
}

impl Graph {
    /// Drops the gates that have no edge.
    fn compact(mut self) -> Self {
        let (mut numbers, mut gates) = (vec![None; self.gates.len()], Vec::new());
        for end in self.edges.iter_mut().flat_map(|edge| [&mut edge.source, &mut edge.target]) {
            *end = *numbers[*end as usize].get_or_insert_with(|| {
                gates.push(self.gates[*end as usize]);
                gates.len() as u32 - 1
            });
        }
        Self { gates, ..self }
    }
}

/// Seeks a run that cannot end.
struct Ending<'a>(&'a Net);

impl Quest for Ending<'_> {
    fn stops_at(&self, step: &Move) -> bool {
        self.0.gates[step.gate as usize].ends
    }

    fn is_found(&self, end: &End) -> bool {
        !matches!(end, End::Stopped | End::Empty(_))
    }
}

/// Holds up one token, and seeks another that catches up with it. A final node can always be slow.
struct Overtaking {
    /// By edge. To hold any token of a join is to hold its first.
    is_holdable: Vec<bool>,
}

impl Overtaking {
    fn new(net: &Net, edges: impl Iterator<Item = u32>) -> Self {
        let mut is_holdable = vec![false; net.edges.len()];
        for edge in edges {
            let target = net.edges[edge as usize].target as usize;
            is_holdable[if net.gates[target].takes == Mode::All {
                net.incoming[target][0]
            } else {
                edge
            } as usize] = true;
        }
        Self { is_holdable }
    }
}

impl Quest for Overtaking {
    fn may_hold(&self, token: u32) -> bool {
        self.is_holdable[token as usize]
    }

    fn stops_at(&self, _: &Move) -> bool {
        false
    }

    fn is_found(&self, end: &End) -> bool {
        matches!(end, End::Collision(_))
    }
}
