//! Visits every configuration of a system, nearest first, so that each fault comes with a shortest run.

use std::hash::BuildHasher;

use foldhash::HashSet;
use itertools::Itertools;

use super::local::{Phase, Stimulus, TooLong};
use super::space::{Menu, Mishap, Space};
use super::store::Store;
use super::table::Message;
use crate::deadline::Deadline;
use crate::graph::reachable;
use crate::model::machine::VertexKind;

/// Once an error is known, so many more configurations are searched for others.
const AFTER_AN_ERROR: usize = 100_000;
/// The most bytes that the stored configurations may take. Growing a table briefly needs twice as much.
const MAX_STORED_BYTES: usize = 768 << 20;
/// What each configuration takes besides its own numbers: its entries in the tables.
const BYTES_PER_STATE: usize = 32;
const MAX_DEADLOCK_COUNT: usize = 100;
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Bounds<'a> {
    pub max_states: usize,
    /// Whether to skip moves that lead only where others do too, and to stop soon after an error.
    pub reduces: bool,
    /// Whether to make moves that may not be possible in the real system.
    pub takes_risks: bool,
    pub overflows: Overflows,
    pub deadline: Deadline<'a>,
}

/// What a send to a full queue does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overflows {
    /// It ends the search.
    Abort,
    /// It is a fault, and the environment acts only when the system is at rest.
    Report,
    /// The step is not taken. `is_faulty` says that an error is known already.
    Block { is_faulty: bool },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// With a hash of the states that the members wait in.
    Deadlock(u64),
    /// With the first member that stands in a state with no way out, and that state.
    DeadEnd(usize, usize),
    Livelock,
    Unhandled(usize, Message),
    Mishap(Mishap),
}

pub struct Fault {
    pub kind: FaultKind,
    /// The moves from the start.
    pub run: Vec<u32>,
    /// For a deadlock while others can move: the members that never step again.
    pub starved: Vec<usize>,
}

#[derive(Default)]
pub struct Exploration {
    pub faults: Vec<Fault>,
    pub states: usize,
    /// Why it is not complete.
    pub cut: Option<&'static str>,
    pub has_skipped_risks: bool,
    /// It met a full queue under [`Overflows::Abort`].
    pub is_aborted: bool,
}

pub(super) struct Explorer<'a, 'b> {
    pub space: &'b mut Space<'a>,
    bounds: Bounds<'b>,
    store: Store,
    /// By configuration: the one before it, and the move from there.
    pub origins: Vec<(u32, u32)>,
    /// By configuration: the successor with the lowest number, or else itself.
    pub lowest_successors: Vec<u32>,
    /// The number of configurations at which the search stops, once an error is known.
    error_limit: usize,
    /// By configuration: where one of the system's own moves leads.
    onward: Vec<u32>,
    menus: Vec<Menu>,
    known: HashSet<FaultKind>,
    found: Exploration,
}

pub fn explore(space: &mut Space, bounds: Bounds) -> Exploration {
    space.moves.iter_mut().for_each(|made| made.is_new = true);
    let store = Store::new(space.system.members.len());
    let mut explorer = Explorer {
        space,
        bounds,
        store,
        origins: vec![(NONE, NONE)],
        lowest_successors: Vec::new(),
        error_limit: usize::MAX,
        onward: Vec::new(),
        menus: Vec::new(),
        known: HashSet::default(),
        found: Exploration::default(),
    };
    if bounds.overflows == (Overflows::Block { is_faulty: true }) {
        explorer.limit_after_error();
    }
    let mut outcome = explorer.search();
    if outcome.is_ok() && !explorer.found.has_skipped_risks && bounds.overflows != Overflows::Report
    {
        explorer.livelock();
        outcome = explorer.find_partial_deadlocks();
    }
    let cut = outcome.err().map(|TooLong(reason)| reason);
    Exploration { cut, states: explorer.store.len(), ..explorer.found }
}

impl Explorer<'_, '_> {
    fn search(&mut self) -> Result<(), TooLong> {
        let (mut state, made) = self.space.start()?;
        made.into_iter().for_each(|step| self.space.moves[step as usize].is_new = false);
        self.store.add(&state);
        let mut next = state.clone();
        while let number = self.onward.len()
            && number < self.store.len()
        {
            self.check_time(number)?;
            let count = self.store.len();
            if count > self.bounds.max_states {
                return Err(TooLong("the search was cut short; `--max-states` allows more"));
            } else if count > self.error_limit {
                return Err(TooLong(
                    "the search stopped soon after its first error; `--no-reduction` goes on",
                ));
            } else if self.store.get_byte_count() + count * BYTES_PER_STATE > MAX_STORED_BYTES {
                return Err(TooLong("its configurations are past the limit on memory"));
            } else if self.found.is_aborted {
                break;
            }
            self.store.read(number as u32, &mut state);
            self.expand(number as u32, &state, &mut next)?;
        }
        if self.found.is_aborted { Err(TooLong("a queue is full")) } else { Ok(()) }
    }

    /// Looks at the clock once in 1,024 values of `counter`.
    pub(super) fn check_time(&self, counter: usize) -> Result<(), TooLong> {
        let is_late = counter.is_multiple_of(1024) && self.bounds.deadline.spend(0).is_err();
        if is_late { Err(TooLong("the time ran out; `--timeout` allows more")) } else { Ok(()) }
    }

    fn limit_after_error(&mut self) {
        if self.bounds.reduces && !self.bounds.takes_risks {
            self.error_limit = self.error_limit.min(self.store.len() + AFTER_AN_ERROR);
        }
    }

    /// Notes the moves that can be made. Returns whether a timer would be early.
    fn read_menus(&mut self, state: &[u32]) -> Result<bool, TooLong> {
        self.menus.clear();
        let (mut starts, mut has_own, mut timers) = (false, false, 0);
        for (member, &local) in state.iter().enumerate().rev() {
            let menu = self.space.menu(member, local)?;
            (starts, has_own, timers) =
                (starts | menu.starts, has_own | menu.has_own, timers + menu.timers);
            self.menus.extend((!menu.moves.is_empty()).then_some(menu));
        }
        // Every machine starts before any handles an event.
        self.menus.retain(|menu| menu.starts || !starts);
        Ok(has_own || timers > 1)
    }

    fn expand(&mut self, number: u32, state: &[u32], next: &mut [u32]) -> Result<(), TooLong> {
        let is_early = self.read_menus(state)?;
        if self.menus.is_empty() {
            self.standstill(number, state);
        }
        let is_paced = self.bounds.overflows == Overflows::Report;
        let holds_environment = is_paced && self.menus.iter().any(|menu| menu.has_own);
        let last = self
            .space
            .moves
            .get(self.origins[number as usize].1 as usize)
            .filter(|_| self.bounds.reduces && !is_paced);
        let (last_member, last_footprint) =
            last.map_or((0, 0), |last| (last.member, last.footprint));
        let (mut onward, mut lowest) = (NONE, NONE);
        for place in 0..self.menus.len() {
            for step in self.menus[place].moves.clone() {
                let made = &self.space.moves[step as usize];
                let leads_on = made.is_own && onward == NONE;
                if holds_environment && !made.is_own {
                    continue;
                }
                if !self.bounds.takes_risks && (made.is_doubtful || (made.is_timer && is_early)) {
                    self.found.has_skipped_risks = true;
                    continue;
                }
                // Of two independent moves, the lower member's comes first. That misses no configuration.
                if made.member < last_member && made.footprint & last_footprint == 0 && !leads_on {
                    continue;
                }
                next.copy_from_slice(state);
                match self.space.apply(next, step) {
                    Ok(()) => {
                        let later = self.store.add(next);
                        self.origins.extend(
                            (later as usize == self.origins.len()).then_some((number, step)),
                        );
                        onward = if leads_on { later } else { onward };
                        lowest = if later == number { lowest } else { lowest.min(later) };
                    }
                    Err(Mishap::Overflow(_)) if !is_paced => {
                        self.found.is_aborted |= self.bounds.overflows == Overflows::Abort;
                    }
                    Err(mishap) => self.note(FaultKind::Mishap(mishap), number, Some(step)),
                }
                if std::mem::take(&mut self.space.moves[step as usize].is_new) {
                    self.note_unhandled(number, step);
                }
            }
        }
        self.onward.push(onward);
        self.lowest_successors.push(if lowest == NONE { number } else { lowest });
        Ok(())
    }

    fn note_unhandled(&mut self, number: u32, step: u32) {
        let (member, made) =
            (self.space.moves[step as usize].member, &self.space.steps[step as usize]);
        if let (true, Stimulus::Queued(message)) = (made.is_unhandled, made.stimulus) {
            self.note(FaultKind::Unhandled(member as usize, message), number, Some(step));
        }
    }

    fn read_state(&self, number: u32) -> Vec<u32> {
        let mut state = vec![0; self.space.system.members.len()];
        self.store.read(number, &mut state);
        state
    }

    /// The members that wait for a reply or a branch, or in a state with a way out.
    pub(super) fn list_waiting_members(&self, number: u32) -> Vec<usize> {
        let is_waiting = |(member, local): (usize, u32)| {
            let (local, table) =
                (self.space.local(member, local), self.space.system.members[member].table);
            local.call.is_some()
                || matches!(local.phase, Phase::Stuck(_))
                || local.leaves(table).any(|leaf| table.has_way_out(leaf))
        };
        self.read_state(number).into_iter().enumerate().positions(is_waiting).collect()
    }

    fn standstill(&mut self, number: u32, state: &[u32]) {
        if !self.list_waiting_members(number).is_empty() {
            return self.note_deadlock(number, Vec::new());
        }
        let find_dead_end = |(member, &local): (usize, &u32)| {
            let table = self.space.system.members[member].table;
            let mut leaves = self.space.local(member, local).leaves(table);
            Some(FaultKind::DeadEnd(
                member,
                leaves.find(|&leaf| table.machine.vertices[leaf].kind == VertexKind::State)?,
            ))
        };
        if let Some(kind) = state.iter().enumerate().find_map(find_dead_end) {
            self.note(kind, number, None);
        }
    }

    /// `starved` is empty if no member can move.
    pub(super) fn note_deadlock(&mut self, number: u32, starved: Vec<usize>) {
        let state = self.read_state(number);
        let members =
            if starved.is_empty() { self.list_waiting_members(number) } else { starved.clone() };
        let waits = members.iter().map(|&member| {
            let local = self.space.local(member, state[member]);
            (member, &local.active, local.phase, local.call.is_some())
        });
        let kind = FaultKind::Deadlock(
            foldhash::fast::FixedState::default().hash_one(waits.collect_vec()),
        );
        let count = self
            .found
            .faults
            .iter()
            .filter(|fault| matches!(fault.kind, FaultKind::Deadlock(_)))
            .count();
        if count < MAX_DEADLOCK_COUNT && !self.known.contains(&kind) {
            self.note(kind, number, None);
            self.found
                .faults
                .last_mut()
                .into_iter()
                .for_each(|fault| fault.starved.clone_from(&starved));
        }
    }

    fn note(&mut self, kind: FaultKind, number: u32, last: Option<u32>) {
        if self.known.insert(kind) {
            let origins = std::iter::successors(Some(self.origins[number as usize]), |origin| {
                self.origins.get(origin.0 as usize).copied()
            });
            let mut run = last
                .into_iter()
                .chain(origins.map(|origin| origin.1).filter(|&step| step != NONE))
                .collect_vec();
            run.reverse();
            self.found.faults.push(Fault { kind, run, starved: Vec::new() });
            if !matches!(kind, FaultKind::DeadEnd(..)) {
                self.limit_after_error();
            }
        }
    }

    /// Each move from a configuration, and where it leads if nothing goes wrong.
    pub(super) fn successors(&mut self, number: u32) -> Vec<(u32, Option<u32>)> {
        let state = self.read_state(number);
        _ = self.read_menus(&state);
        let steps = self.menus.iter().flat_map(|menu| menu.moves.clone()).collect_vec();
        let successor = |step| {
            let mut next = state.clone();
            (step, self.space.apply(&mut next, step).ok().map(|()| self.store.add(&next)))
        };
        steps.into_iter().map(successor).collect()
    }

    /// The configurations from which following `onward` never comes to rest.
    fn restless(&self) -> Vec<u32> {
        let (mut rests, mut chain) = (vec![None; self.onward.len()], Vec::new());
        for first in (0..self.onward.len()).rev() {
            let mut number = first;
            while let Some(unknown @ None) = rests.get_mut(number) {
                *unknown = Some(false);
                chain.push(number);
                number = self.onward[number] as usize;
            }
            let verdict = rests.get(number).copied().unwrap_or(Some(true));
            chain.drain(..).for_each(|number| rests[number] = verdict);
        }
        rests
            .into_iter()
            .positions(|rests| rests == Some(false))
            .map(|number| number as u32)
            .collect()
    }

    fn livelock(&mut self) {
        let (suspects, mut escaping, mut arrivals) = (self.restless(), Vec::new(), Vec::new());
        for (place, &number) in suspects.iter().enumerate() {
            for (_, later) in self.successors(number) {
                match later.and_then(|later| suspects.binary_search(&later).ok()) {
                    Some(later) => arrivals.push((later, place as u32)),
                    None => escaping.push(place as u32),
                }
            }
        }
        let earlier = crate::lists::Lists::grouped(suspects.len(), arrivals.into_iter());
        let free: HashSet<u32> =
            reachable(escaping, |place| earlier[place as usize].iter().copied())
                .into_iter()
                .collect();
        let Some((&first, _)) = suspects.iter().zip(0..).find(|(_, place)| !free.contains(place))
        else {
            return;
        };
        self.note(FaultKind::Livelock, first, None);
        // The run goes on until it has been once round.
        let (mut seen, mut number, mut round) = (HashSet::default(), first, Vec::new());
        while seen.insert(number) {
            let later = self.onward[number as usize];
            round.extend(
                self.successors(number)
                    .into_iter()
                    .find(|&(step, to)| to == Some(later) && self.space.moves[step as usize].is_own)
                    .map(|found| found.0),
            );
            number = later;
        }
        self.found.faults.last_mut().into_iter().for_each(|fault| fault.run.append(&mut round));
    }
}
