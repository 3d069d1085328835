//! The configuration of one machine, and the steps that it can take from there.

use super::code::Send;
use super::run::Runner;
use super::table::{Message, Pattern, Signals, Table};
use super::value::Value;
use crate::model::Element;
use crate::model::machine::{EventKind, VertexKind};
use crate::oracle::Oracle;

/// The most ways in which one step may turn out.
const MAX_OUTCOMES: usize = 4096;
/// A timer that goes off again and again, or that has been set more often than is counted.
pub const RESTLESS: u8 = 3;

pub type Sent = Send<Option<usize>, usize>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Local {
    pub phase: Phase,
    /// By region.
    pub active: Vec<Option<usize>>,
    pub history: Vec<Option<usize>>,
    pub values: Vec<Option<Value>>,
    /// By timer: how often it is due.
    pub timers: Vec<u8>,
    /// The states whose completion has not been handled yet.
    pub completed: Vec<usize>,
    pub deferred: Vec<Message>,
    /// How many of those have been put off since the last transition. They are the last ones.
    pub refused: usize,
    pub queue: Vec<Message>,
    pub call: Option<Call>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    Unstarted,
    Running,
    /// No branch of this pseudostate could be taken.
    Stuck(usize),
    Finished,
}

/// A synchronous call that is under way.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub port: Option<usize>,
    pub is_answered: bool,
    /// What the caller sends once it has its reply.
    pub held: Vec<Sent>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stimulus {
    Start,
    Queued(Message),
    Native(Pattern),
    /// With whether the environment chose the moment.
    Completion(usize, bool),
    Reply,
}

/// Why a step might not be possible in the real system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    Guard(Element),
    Code(Element),
    EarlyTimer,
    Approximated(Element),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Happening {
    Entered(usize),
    Left(usize),
    Took(usize),
}

#[derive(Clone)]
pub struct Step {
    pub stimulus: Stimulus,
    pub sends: Vec<Sent>,
    pub log: Vec<Happening>,
    pub doubt: Option<Doubt>,
    /// The elements whose code it could not run.
    pub skipped_code: Vec<Element>,
    /// The event was neither taken nor deferred.
    pub is_unhandled: bool,
}

/// Why a step or a search was given up.
pub struct TooLong(pub &'static str);

impl Stimulus {
    pub fn is_native(self) -> bool {
        matches!(self, Self::Native(_) | Self::Completion(_, true))
    }

    pub fn is_timer(self) -> bool {
        matches!(self, Self::Native(Pattern { kind: EventKind::Time, .. }))
    }
}

impl Local {
    pub fn new(table: &Table) -> Self {
        let regions = vec![None; table.initials.len()];
        Self {
            phase: Phase::Unstarted,
            active: regions.clone(),
            history: regions,
            values: table.variables.iter().map(|variable| variable.1).collect(),
            timers: vec![0; table.timers.len()],
            completed: Vec::new(),
            deferred: Vec::new(),
            refused: 0,
            queue: Vec::new(),
            call: None,
        }
    }

    pub fn states(&self) -> impl Iterator<Item = usize> + Clone {
        self.active.iter().flatten().copied()
    }

    /// The active states that have none inside them.
    pub fn leaves(&self, table: &Table) -> impl Iterator<Item = usize> {
        self.states().filter(|&state| {
            table.states[state].regions.iter().all(|&region| self.active[region].is_none())
        })
    }

    pub fn is_complete(&self, table: &Table, regions: &[usize]) -> bool {
        regions.iter().all(|&region| {
            self.active[region]
                .is_none_or(|state| table.machine.vertices[state].kind == VertexKind::Final)
        })
    }

    /// The place of the first deferred event that may now be handled.
    pub fn recalled(&self, table: &Table) -> Option<usize> {
        let defers = |message| {
            self.states().any(|state| {
                table.states[state].deferred.iter().any(|pattern| pattern.matches(message))
            })
        };
        let takes = |message| {
            self.states().flat_map(|state| &table.states[state].outgoing).any(|&id| {
                table.transitions[id].patterns.iter().any(|pattern| pattern.matches(message))
            })
        };
        self.deferred[..self.deferred.len() - self.refused]
            .iter()
            .position(|&message| !defers(message) || takes(message))
    }

    /// What can happen next. `natives` are the events that the environment may offer.
    fn stimuli(&self, table: &Table, natives: &[Pattern], offers_deferred: bool) -> Vec<Stimulus> {
        let queued = self
            .recalled(table)
            .map(|place| self.deferred[place])
            .or(self.queue.first().copied())
            .map(Stimulus::Queued);
        match (self.phase, &self.call, self.completed.first()) {
            (Phase::Unstarted, ..) => vec![Stimulus::Start],
            (_, Some(call), _) => call.is_answered.then_some(Stimulus::Reply).into_iter().collect(),
            (Phase::Stuck(_), ..) => Vec::new(),
            (Phase::Finished, ..) => queued.into_iter().collect(),
            (_, _, Some(&state)) => vec![Stimulus::Completion(state, false)],
            _ => {
                let is_due = |pattern: &&Pattern| {
                    table
                        .timers
                        .iter()
                        .zip(&self.timers)
                        .all(|(&port, &due)| pattern.message.port != Some(port) || due > 0)
                };
                let slow = self.states().filter(|&state| {
                    table.states[state].completes
                        && table.states[state].is_slow
                        && self.is_complete(table, &table.states[state].regions)
                });
                let wanted: Vec<_> = self
                    .states()
                    .flat_map(|state| &table.states[state].outgoing)
                    .flat_map(|&id| &table.transitions[id].patterns)
                    .collect();
                let is_deferred = |native: &Pattern| {
                    offers_deferred
                        && self
                            .states()
                            .flat_map(|state| &table.states[state].deferred)
                            .any(|pattern| pattern.matches(native.message))
                };
                let offered = natives
                    .iter()
                    .filter(|native| wanted.contains(native) || is_deferred(native))
                    .filter(is_due);
                queued
                    .into_iter()
                    .chain(offered.map(|&pattern| Stimulus::Native(pattern)))
                    .chain(slow.map(|state| Stimulus::Completion(state, true)))
                    .collect()
            }
        }
    }

    /// Every step, each with the configuration after it.
    pub fn steps(
        &self,
        table: &Table,
        signals: &Signals,
        natives: &[Pattern],
        offers_deferred: bool,
    ) -> Result<Vec<(Step, Self)>, TooLong> {
        let mut steps = Vec::new();
        for stimulus in self.stimuli(table, natives, offers_deferred) {
            let mut oracle = Oracle::default();
            for tried in 1.. {
                let (step, next) =
                    Runner::run(table, signals, self.clone(), stimulus, &mut oracle)?;
                let is_deferral = next.deferred.len() > self.deferred.len();
                let is_idle = stimulus.is_native()
                    && (step.is_unhandled || (is_deferral && !offers_deferred));
                steps.extend((!is_idle).then_some((step, next)));
                if !oracle.advance() {
                    break;
                } else if tried == MAX_OUTCOMES {
                    return Err(TooLong("a step can turn out in too many ways"));
                }
            }
        }
        Ok(steps)
    }
}
