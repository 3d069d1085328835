//! Finds machines that wait for ever while others can still move.
//!
//! Such machines never step in some bottom component of the state graph. The search stores no edges, only one
//! successor of each configuration. Following those ends in a cycle, and every bottom component holds one, so
//! only the cycles need a look ahead.

use std::collections::VecDeque;

use foldhash::HashSet;
use itertools::Itertools;

use super::explore::{Explorer, NONE};
use super::local::TooLong;

/// How many configurations are tried for a shorter trace. Each try is a search of its own.
const MAX_EARLIER_CANDIDATES: u32 = 256;

/// What lies ahead of a configuration.
enum Future {
    /// Every member that was asked about can step.
    Free,
    /// These members cannot, in any of these configurations.
    Starved { members: Vec<usize>, visited: HashSet<u32>, has_standstill: bool },
}

impl Explorer<'_, '_> {
    pub(super) fn find_partial_deadlocks(&mut self) -> Result<(), TooLong> {
        if self.space.system.members.len() < 2 {
            return Ok(());
        }
        let (cycle_of, cycle_starts) = label_cycles(&self.lowest_successors);
        let mut is_settled = vec![false; cycle_starts.len()];
        for (cycle, &start) in cycle_starts.iter().enumerate() {
            if is_settled[cycle] {
                continue;
            }
            let waiting = self.list_waiting_members(start);
            let is_free = |state: u32| is_settled[cycle_of[state as usize] as usize];
            if let Future::Starved { members, visited, has_standstill } =
                self.look_ahead(start, waiting, is_free)?
            {
                // The search has already reported the standstill that this leads to.
                if !has_standstill {
                    let earliest = self.find_earliest_starvation(start, &members)?;
                    self.note_deadlock(earliest, members);
                    visited
                        .into_iter()
                        .for_each(|state| is_settled[cycle_of[state as usize] as usize] = true);
                }
            }
            is_settled[cycle] = true;
        }
        Ok(())
    }

    fn look_ahead(
        &mut self,
        start: u32,
        mut members: Vec<usize>,
        is_free: impl Fn(u32) -> bool,
    ) -> Result<Future, TooLong> {
        let (mut visited, mut pending) = (HashSet::from_iter([start]), VecDeque::from([start]));
        let mut has_standstill = false;
        while let Some(state) = pending.pop_front() {
            self.check_time(visited.len())?;
            let successors = self.successors(state);
            has_standstill |= successors.is_empty();
            for (step, later) in successors {
                members.retain(|&member| member != self.space.moves[step as usize].member as usize);
                // Nothing is known of what follows a full queue.
                let Some(later) = later.filter(|&later| !members.is_empty() && !is_free(later))
                else {
                    return Ok(Future::Free);
                };
                pending.extend(visited.insert(later).then_some(later));
            }
        }
        Ok(Future::Starved { members, visited, has_standstill })
    }

    /// An early configuration, no further than `end`, from which none of `members` can step.
    fn find_earliest_starvation(&mut self, end: u32, members: &[usize]) -> Result<u32, TooLong> {
        let run = std::iter::successors(Some(end), |&state| {
            Some(self.origins[state as usize].0).filter(|&before| before != NONE)
        })
        .collect_vec();
        let (mut starved, mut free) = (0, run.len());
        while starved + 1 < free {
            let middle = starved.midpoint(free);
            if self.is_starved(run[middle], members)? { starved = middle } else { free = middle }
        }
        // Another run may starve them sooner. Configurations are numbered breadth first.
        for state in 0..run[starved].min(MAX_EARLIER_CANDIDATES) {
            if self.is_starved(state, members)? {
                return Ok(state);
            }
        }
        Ok(run[starved])
    }

    fn is_starved(&mut self, state: u32, members: &[usize]) -> Result<bool, TooLong> {
        let future = self.look_ahead(state, members.to_vec(), |_| false)?;
        Ok(matches!(future, Future::Starved { members: starved, .. } if starved == members))
    }
}

/// For each node of a graph with one successor each: the cycle that it leads to. Also one node of each cycle.
fn label_cycles(successors: &[u32]) -> (Vec<u32>, Vec<u32>) {
    const ON_PATH: u32 = NONE - 1;
    let (mut cycle_of, mut cycle_starts, mut path) =
        (vec![NONE; successors.len()], Vec::new(), Vec::new());
    for mut node in 0..successors.len() {
        while cycle_of[node] == NONE {
            cycle_of[node] = ON_PATH;
            path.push(node);
            node = successors[node] as usize;
        }
        if cycle_of[node] == ON_PATH {
            cycle_of[node] = cycle_starts.len() as u32;
            cycle_starts.push(node as u32);
        }
        let cycle = cycle_of[node];
        path.drain(..).for_each(|node| cycle_of[node] = cycle);
    }
    (cycle_of, cycle_starts)
}
