//! Complete runs of a net that meet a user's constraints.

use itertools::Itertools;

use super::guards::GuardMemory;
use super::net::{Move, Net};
use super::search::{End, Quest, find};
use crate::deadline::{Deadline, Timeout};
use crate::oracle::Oracle;

/// One bit of the search's memory is kept for the edge that a run aims at.
pub const MAX_REQUIRED: usize = 63;
const AIM: u64 = 1 << MAX_REQUIRED;

pub type Run = Vec<Move>;

#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub net: &'a Net,
    pub wishes: &'a Wishes,
    /// An edge that the run must give a token to, and whether the token must also be taken.
    aim: Option<(u32, bool)>,
}

/// Each list is by gate, and each bit is one thing that is required.
pub struct Wishes {
    /// What it fulfils.
    pub fulfils: Vec<u64>,
    /// What must come before it.
    pub awaits: Vec<u64>,
    pub is_forbidden: Vec<bool>,
    pub all: u64,
    /// It uses the bits that the others leave.
    pub guards: GuardMemory,
}

impl Quest for Runs<'_> {
    fn allows(&self, gate: u32, memory: u64) -> bool {
        let gate = gate as usize;
        let own = self.wishes.fulfils[gate]
            | if self.aim.is_some_and(|(edge, is_taken)| {
                is_taken && self.net.edges[edge as usize].target as usize == gate
            }) {
                AIM
            } else {
                0
            };
        let awaited = self.wishes.awaits[gate]
            | if self.net.gates[gate].ends { self.needed() & !own } else { 0 };
        !self.wishes.is_forbidden[gate] && memory & awaited == awaited
    }

    fn permits(&self, step: &Move, memory: u64) -> bool {
        self.wishes.guards.permits(self.net, step, memory)
    }

    fn remember(&self, step: &Move, memory: u64) -> u64 {
        let hits = |(edge, is_taken)| {
            if is_taken {
                self.net.edges[edge as usize].target == step.gate
            } else {
                self.net.given(step).contains(&edge)
            }
        };
        self.wishes.guards.update(self.net, step, memory)
            | self.wishes.fulfils[step.gate as usize]
            | if self.aim.is_some_and(hits) { AIM } else { 0 }
    }

    fn stops_at(&self, step: &Move) -> bool {
        self.net.gates[step.gate as usize].ends
    }

    fn is_found(&self, end: &End) -> bool {
        *end == End::Stopped || matches!(*end, End::Empty(memory) if self.is_fulfilled(memory))
    }
}

impl<'a> Runs<'a> {
    pub fn new(net: &'a Net, wishes: &'a Wishes) -> Self {
        Self { net, wishes, aim: None }
    }

    fn needed(&self) -> u64 {
        self.wishes.all | if self.aim.is_some() { AIM } else { 0 }
    }

    fn is_fulfilled(&self, memory: u64) -> bool {
        memory & !self.wishes.guards.mask == self.needed()
    }

    /// A short run, if there is any.
    pub fn any(
        &self,
        aim: Option<(u32, bool)>,
        deadline: Deadline,
    ) -> Result<Option<Run>, Timeout> {
        if self.net.starts().any(|start| self.wishes.is_forbidden[start.gate as usize]) {
            return Ok(None);
        }
        Ok(find(self.net, &Self { aim, ..*self }, deadline)?.map(|(run, _)| run))
    }

    /// Plays without taking anything back. `pick` gets the tokens that may move, the final nodes' last.
    pub fn play(
        &self,
        mut pick: impl FnMut(&mut dyn Iterator<Item = u32>) -> Option<Move>,
    ) -> Option<Run> {
        let net = self.net;
        let (mut marking, mut run) = (net.start(), net.starts().collect_vec());
        let mut memory = run.iter().fold(0, |memory, step| self.remember(step, memory));
        while !marking.is_empty() {
            let gate = |token: u32| net.edges[token as usize].target;
            let ready = |ends| {
                net.ready(&marking).filter(move |&token| {
                    net.gates[gate(token) as usize].ends == ends && self.allows(gate(token), memory)
                })
            };
            let step = pick(&mut ready(false).chain(ready(true))).filter(|step| {
                run.len() < 20 * net.edges.len() + 1000 && self.permits(step, memory)
            })?;
            run.push(step);
            memory = self.remember(&step, memory);
            if self.stops_at(&step) {
                break;
            }
            net.apply(&mut marking, &step).ok()?;
        }
        self.is_fulfilled(memory).then_some(run)
    }

    /// By edge: the fewest steps to one of some edges.
    pub fn distances(&self, is_goal: impl Fn(usize) -> bool) -> Vec<u32> {
        let net = self.net;
        let mut distances =
            (0..net.edges.len()).map(|edge| if is_goal(edge) { 0 } else { u32::MAX }).collect_vec();
        let mut queue: std::collections::VecDeque<_> =
            distances.iter().positions(|&distance| distance == 0).collect();
        let mut is_passed = self.wishes.is_forbidden.clone();
        while let Some(edge) = queue.pop_front() {
            let gate = net.edges[edge].source as usize;
            if !std::mem::replace(&mut is_passed[gate], true) {
                for &earlier in &net.incoming[gate] {
                    distances[earlier as usize] =
                        distances[earlier as usize].min(distances[edge] + 1);
                    queue.push_back(earlier as usize);
                }
            }
        }
        distances
    }

    pub fn distances_to_an_end(&self) -> Vec<u32> {
        self.distances(|edge| self.net.outgoing[self.net.edges[edge].target as usize].is_empty())
    }

    /// A run that takes every turn towards an edge that is still wanted.
    pub fn greedy(&self, is_wanted: &[bool], to_end: &[u32]) -> Option<Run> {
        let (ahead, mut is_wanted, mut uses) = (
            self.distances(|edge| is_wanted[edge]),
            is_wanted.to_vec(),
            vec![0u32; is_wanted.len()],
        );
        self.play(|tokens| {
            let rank = |step: &Move| {
                step.to.map(|edge| edge as usize).map(|edge| {
                    // A way back comes first, since the way on will still be there afterwards.
                    let is_return = self.net.tangles[self.net.edges[edge].target as usize]
                        == self.net.tangles[step.gate as usize];
                    let is_fresh = uses[edge] == 0 && ahead[edge] < u32::MAX;
                    (
                        !(is_fresh && is_return),
                        !is_wanted[edge],
                        if is_fresh { ahead[edge] } else { u32::MAX },
                        uses[edge] / 2,
                        to_end[edge],
                    )
                })
            };
            let step = self.net.moves(tokens.next()?).min_by_key(rank)?;
            self.net.given(&step).iter().for_each(|&edge| {
                (is_wanted[edge as usize], uses[edge as usize]) = (false, uses[edge as usize] + 1)
            });
            Some(step)
        })
    }

    /// The run that the oracle's choices lead to.
    pub fn path(&self, oracle: &mut Oracle, loops: u32) -> Option<Run> {
        let mut uses = vec![0; self.net.edges.len()];
        self.play(|tokens| {
            let is_open = |step: &Move| {
                self.net
                    .given(step)
                    .iter()
                    .all(|&edge| uses[edge as usize] < loops || !self.net.turns_back(edge))
            };
            let open = self.net.moves(tokens.next()?).filter(is_open).collect_vec();
            let step = *open.get(oracle.choose(open.len()))?;
            self.net.given(&step).iter().for_each(|&edge| uses[edge as usize] += 1);
            Some(step)
        })
    }

    /// A random interleaving, which leaves a loop once it has been round a few times.
    pub fn random(&self, rng: &mut fastrand::Rng, to_end: &[u32]) -> Option<Run> {
        let mut visits = vec![0; self.net.gates.len()];
        self.play(|tokens| {
            let mut one_of = |count: usize| rng.u32(..count.max(1) as u32) as usize;
            let tokens = tokens.collect_vec();
            let moves = self.net.moves(*tokens.get(one_of(tokens.len()))?).collect_vec();
            visits[moves[0].gate as usize] += 1;
            let shortest =
                moves.iter().min_by_key(|step| step.to.map(|edge| to_end[edge as usize]));
            shortest
                .filter(|_| visits[moves[0].gate as usize] > 4)
                .or(moves.get(one_of(moves.len())))
                .copied()
        })
    }
}
