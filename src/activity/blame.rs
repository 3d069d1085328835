//! Finds the two nodes at fault in a run that goes wrong, and cuts the run down to what matters.

use itertools::Itertools;

use super::net::{Marking, Mode, Move};
use super::search::End;
use super::soundness::Fault;
use crate::graph::reachable;

/// Gates.
#[derive(Clone, Copy)]
pub enum Blame {
    /// The join waits for a branch that the decision did not take, or for a gate that cannot fire before it.
    Starved { join: u32, decision: Option<u32>, missing: u32 },
    /// The fork's branches both pass the merge. Without one, the fork is in a loop.
    Doubled { merge: Option<u32>, fork: u32, flow: u32 },
    /// No way leads out of a loop through this gate.
    Trapped(u32),
}

impl Fault {
    pub fn blame(&mut self) -> Blame {
        match self.end {
            End::Collision(edge) => self.doubled(edge),
            End::Stuck => self.starved(),
            _ => Blame::Trapped(self.run[self.run.len() - 1].gate),
        }
    }

    /// The marking after the run, or the place of the move that collides, and its edge.
    fn replay(&self, run: &[Move]) -> Result<Marking, (usize, u32)> {
        let mut marking = Vec::new();
        for (place, step) in run.iter().enumerate() {
            self.net.apply(&mut marking, step).map_err(|edge| (place, edge))?;
        }
        Ok(marking)
    }

    fn starved(&self) -> Blame {
        let (net, marking) = (&self.net, self.replay(&self.run).unwrap_or_default());
        let (mut choices, mut is_waiting) =
            (vec![None; net.gates.len()], vec![false; net.gates.len()]);
        self.run.iter().for_each(|step| choices[step.gate as usize] = Some(step.to));
        let joins =
            marking.iter().map(|&token| net.edges[token as usize].target).dedup().collect_vec();
        joins.iter().for_each(|&join| is_waiting[join as usize] = true);
        let source = |edge: u32| net.edges[edge as usize].source as usize;
        let lacking = |gate: usize| {
            net.incoming[gate].iter().copied().filter(|edge| marking.binary_search(edge).is_err())
        };
        let is_passed_over =
            |edge: u32| choices[source(edge)].flatten().is_some_and(|chosen| chosen != edge);
        let blame = |&join: &u32| {
            let upstream = reachable(lacking(join as usize), |edge| {
                let is_cause = is_passed_over(edge) || is_waiting[source(edge)];
                lacking(source(edge)).filter(move |_| !is_cause)
            });
            let decision = upstream
                .iter()
                .copied()
                .find(|&edge| is_passed_over(edge))
                .map(|edge| source(edge) as u32);
            Blame::Starved {
                join,
                decision,
                missing: upstream.first().map_or(join, |&edge| source(edge) as u32),
            }
        };
        // Joins further on may only be waiting for an earlier one.
        let blames = joins.iter().take(8).map(blame);
        blames
            .find_or_first(|blame| matches!(blame, Blame::Starved { decision: Some(_), .. }))
            .unwrap_or(Blame::Trapped(0))
    }

    fn doubled(&mut self, mut edge: u32) -> Blame {
        loop {
            let net = &self.net;
            // For each move, those that gave it its tokens.
            let (mut givers, mut causes, last) =
                (vec![0; net.edges.len()], Vec::new(), self.run.len() - 1);
            for (place, step) in self.run.iter().enumerate() {
                causes.push(
                    net.taken(step)
                        .iter()
                        .map(|&edge| givers[edge as usize])
                        .collect::<smallvec::SmallVec<[usize; 2]>>(),
                );
                net.given(step)
                    .iter()
                    .filter(|_| place < last)
                    .for_each(|&edge| givers[edge as usize] = place);
            }
            let [first, second] = [givers[edge as usize], last].map(|end| {
                let mut is_cause = vec![false; self.run.len()];
                reachable([end], |place| causes[place].iter().copied())
                    .into_iter()
                    .for_each(|place| is_cause[place] = true);
                is_cause
            });
            let is_needed =
                |place: usize| first[place] || second[place] || causes[place].is_empty();
            let needed = (0..=last)
                .filter(|&place| is_needed(place))
                .map(|place| self.run[place])
                .collect_vec();
            // With fewer moves, two tokens may meet sooner.
            if let Some((place, sooner)) =
                self.replay(&needed).err().filter(|&(place, _)| place + 1 < needed.len())
            {
                (self.run, edge) = (needed[..=place].into(), sooner);
                continue;
            }
            let gate = |place: usize| self.run[place].gate;
            let fork =
                (0..=last).rfind(|&place| first[place] && second[place]).map_or(gate(0), gate);
            let mut entered = vec![None; net.gates.len()];
            (0..=last)
                .filter(|&place| first[place] && !second[place])
                .for_each(|place| entered[gate(place) as usize] = self.run[place].from);
            let is_meeting = |&place: &usize| {
                second[place]
                    && !first[place]
                    && entered[gate(place) as usize]
                        .is_some_and(|other| Some(other) != self.run[place].from)
            };
            let merge = (0..=last)
                .find(is_meeting)
                .map(gate)
                .filter(|&merge| net.gates[merge as usize].takes == Mode::One);
            self.run = needed;
            return Blame::Doubled { merge, fork, flow: self.net.edges[edge as usize].flow };
        }
    }
}
