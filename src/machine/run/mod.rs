//! One step of one machine, run to completion.

mod actions;
mod select;

use itertools::Itertools;

use super::code::Mode;
use super::local::{Call, Doubt, Happening, Local, Phase, RESTLESS, Step, Stimulus, TooLong};
use super::table::{Message, Signals, Table};
use crate::model::machine::{EventKind, TransitionKind, VertexKind};
use crate::oracle::Oracle;

/// The most transitions that one step may take or look at.
const MAX_SEGMENTS: usize = 100_000;

pub struct Runner<'a> {
    table: &'a Table<'a>,
    signals: &'a Signals,
    oracle: &'a mut Oracle,
    local: Local,
    step: Step,
    /// The branches that were chosen before any effect ran, each with its junction.
    plan: Vec<(usize, usize)>,
    fuel: usize,
}

impl<'a> Runner<'a> {
    pub fn run(
        table: &'a Table,
        signals: &'a Signals,
        local: Local,
        stimulus: Stimulus,
        oracle: &'a mut Oracle,
    ) -> Result<(Step, Local), TooLong> {
        let step = Step {
            stimulus,
            sends: Vec::new(),
            log: Vec::new(),
            doubt: None,
            skipped_code: Vec::new(),
            is_unhandled: false,
        };
        let mut runner =
            Self { table, signals, oracle, local, step, plan: Vec::new(), fuel: MAX_SEGMENTS };
        runner.react(stimulus);
        runner.settle();
        if runner.fuel == 0 {
            Err(TooLong("a step goes round its pseudostates for ever"))
        } else {
            Ok((runner.step, runner.local))
        }
    }

    fn react(&mut self, stimulus: Stimulus) {
        let table = self.table;
        match stimulus {
            Stimulus::Start => self.local.phase = Phase::Running,
            Stimulus::Reply => {
                self.step.sends = self.local.call.take().map(|call| call.held).unwrap_or_default()
            }
            Stimulus::Queued(message) => {
                match self.local.recalled(table) {
                    Some(place) => self.local.deferred.remove(place),
                    None => self.local.queue.remove(0),
                };
                self.dispatch(message);
            }
            Stimulus::Native(pattern) => {
                for (_, due) in table
                    .timers
                    .iter()
                    .zip(&mut self.local.timers)
                    .filter(|timer| Some(*timer.0) == pattern.message.port)
                {
                    *due -= u8::from(*due < RESTLESS);
                }
                self.step.doubt = (pattern.kind == EventKind::Change)
                    .then_some(Doubt::Guard(table.machine.element));
                self.dispatch(pattern.message);
            }
            Stimulus::Completion(state, is_slow) => {
                self.local.completed.retain(|&other| other != state);
                let triggerless = table.states[state]
                    .outgoing
                    .iter()
                    .copied()
                    .filter(|&id| table.transitions[id].patterns.is_empty());
                match self.pick(triggerless.collect(), false) {
                    Some(transition) => self.travel(transition),
                    None => self.step.is_unhandled = is_slow,
                }
            }
        }
    }

    fn dispatch(&mut self, message: Message) {
        let (table, mut chosen) = (self.table, Vec::new());
        let is_wanted = self.select(&table.top_regions, message, &mut chosen);
        self.step.is_unhandled = chosen.is_empty() && !is_wanted;
        if chosen.is_empty() && is_wanted {
            self.local.deferred.push(message);
            self.local.refused += 1;
        }
        for (state, transition) in self.resolve_conflicts(chosen) {
            // Where a choice leads is known only once it has been made.
            if !self.step.log.contains(&Happening::Left(state)) {
                self.travel(transition);
            }
        }
    }

    /// Of transitions in orthogonal regions that leave each other's states, any one fires, and only that.
    fn resolve_conflicts(&mut self, chosen: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
        let (table, machine) = (self.table, self.table.machine);
        let leaves_state = |first: usize, state: usize| {
            let get_next = |&id: &usize| {
                self.plan
                    .iter()
                    .find(|planned| planned.0 == machine.transitions[id].target)
                    .map(|planned| planned.1)
            };
            let segments = std::iter::successors(Some(first), get_next).take(self.plan.len() + 1);
            segments
                .flat_map(|id| &table.transitions[id].leaves)
                .any(|region| machine.regions_around(state).contains(region))
        };
        let is_conflict = |one: &(usize, usize), other: &(usize, usize)| {
            leaves_state(one.1, other.0) || leaves_state(other.1, one.0)
        };
        let reaches_out = |&(state, id): &(usize, usize)| {
            machine.regions[machine.vertices[state].region]
                .is_some_and(|outer| leaves_state(id, outer))
                || table.transitions[id].leaves.len() > 1
        };
        if chosen.len() < 2 || !chosen.iter().any(reaches_out) {
            return chosen;
        }
        let mut kept = vec![chosen[self.oracle.choose(chosen.len())]];
        for candidate in &chosen {
            if kept.iter().all(|fired| fired != candidate && !is_conflict(fired, candidate)) {
                kept.push(*candidate);
            }
        }
        chosen.into_iter().filter(|candidate| kept.contains(candidate)).collect()
    }

    /// Takes a transition, and those that follow it through pseudostates.
    fn travel(&mut self, first: usize) {
        let (table, machine, mut pending) = (self.table, self.table.machine, vec![first]);
        while let Some(id) =
            pending.pop().filter(|_| self.fuel > 0 && self.local.phase == Phase::Running)
        {
            self.fuel -= 1;
            let (transition, target) =
                (&machine.transitions[id], &machine.vertices[machine.transitions[id].target]);
            if !table.states[transition.source].forks {
                self.leave(&table.transitions[id].leaves);
            }
            let mut joined = vec![id];
            if target.kind == VertexKind::Join {
                joined = table.joined_at(transition.target);
                joined.retain(|&id| !self.step.log.contains(&Happening::Took(id)));
                joined.iter().for_each(|&id| self.leave(&table.transitions[id].leaves));
            }
            for id in joined {
                self.step.log.push(Happening::Took(id));
                self.execute(
                    &table.transitions[id].effect,
                    machine.transitions[id].element,
                    &mut Vec::new(),
                );
            }
            if transition.kind != TransitionKind::Internal {
                let states = machine
                    .ancestry(target.border.unwrap_or(transition.target))
                    .collect::<Vec<_>>();
                states.into_iter().rev().for_each(|state| self.enter(state));
                self.arrive(transition.target, &mut pending);
            }
        }
    }

    fn arrive(&mut self, vertex: usize, pending: &mut Vec<usize>) {
        let table = self.table;
        let (row, stated) = (&table.states[vertex], &table.machine.vertices[vertex]);
        let planned = self
            .plan
            .iter()
            .position(|planned| planned.0 == vertex)
            .map(|place| self.plan.remove(place).1);
        match stated.kind {
            VertexKind::State | VertexKind::Final => {}
            VertexKind::Terminate => self.local.phase = Phase::Finished,
            VertexKind::ExitPoint if stated.border.is_none() && row.outgoing.is_empty() => {
                self.local.phase = Phase::Finished
            }
            kind @ (VertexKind::ShallowHistory | VertexKind::DeepHistory)
                if self.local.history[stated.region].is_some() =>
            {
                self.restore(stated.region, kind == VertexKind::DeepHistory)
            }
            VertexKind::ShallowHistory | VertexKind::DeepHistory | VertexKind::EntryPoint
                if row.outgoing.is_empty() => {}
            _ if row.forks => {
                row.outgoing.iter().for_each(|&id| self.leave(&table.transitions[id].leaves));
                pending.extend(row.outgoing.iter().rev());
            }
            _ => match planned.or_else(|| self.pick(row.outgoing.clone(), true)) {
                Some(branch) => pending.push(branch),
                None => self.local.phase = Phase::Stuck(vertex),
            },
        }
    }

    fn restore(&mut self, region: usize, is_deep: bool) {
        if let Some(state) = self.local.history[region] {
            self.enter(state);
            self.table.states[state]
                .regions
                .iter()
                .filter(|_| is_deep)
                .for_each(|&inner| self.restore(inner, true));
        }
    }

    fn enter(&mut self, state: usize) {
        let (table, vertex) = (self.table, &self.table.machine.vertices[state]);
        if matches!(vertex.kind, VertexKind::State | VertexKind::Final)
            && self.local.active[vertex.region] != Some(state)
        {
            self.leave(&[vertex.region]);
            self.local.active[vertex.region] = Some(state);
            self.step.log.push(Happening::Entered(state));
            self.execute(&table.states[state].entry, vertex.element, &mut Vec::new());
        }
    }

    fn leave(&mut self, regions: &[usize]) {
        let table = self.table;
        for &region in regions {
            let Some(state) = self.local.active[region].take() else { continue };
            let vertex = &table.machine.vertices[state];
            self.leave(&table.states[state].regions);
            self.local.history[region] =
                (table.remembers[region] && vertex.kind == VertexKind::State).then_some(state);
            self.local.completed.retain(|&other| other != state);
            self.step.log.push(Happening::Left(state));
            self.execute(&table.states[state].exit, vertex.element, &mut Vec::new());
        }
    }

    /// Enters each empty region by its initial transition, outside in.
    fn fill(&mut self, regions: &[usize], is_open: impl Fn(&Local) -> bool) {
        let table = self.table;
        for &region in regions {
            if let Some(initial) = table.initials[region]
                .filter(|_| self.local.active[region].is_none() && is_open(&self.local))
            {
                self.travel(initial);
            }
            if let Some(state) = self.local.active[region] {
                self.fill_state(state);
            }
        }
    }

    fn fill_state(&mut self, state: usize) {
        let region = self.table.machine.vertices[state].region;
        self.fill(&self.table.states[state].regions, |local| local.active[region] == Some(state));
    }

    fn settle(&mut self) {
        let (table, mut seen) = (self.table, None);
        // An initial transition may lead out of its region, into states that need filling too.
        while self.fuel > 0 && seen.replace(self.step.log.len()) != Some(self.step.log.len()) {
            self.fill(&table.top_regions, |_| true);
        }
        let local = &mut self.local;
        for happening in &self.step.log {
            local.refused = 0;
            let Happening::Entered(state) = *happening else { continue };
            let vertex = &table.machine.vertices[state];
            let Some(state) = (if vertex.kind == VertexKind::Final {
                table.machine.regions[vertex.region]
            } else {
                Some(state)
            }) else {
                continue;
            };
            let row = &table.states[state];
            if row.completes
                && !row.is_slow
                && local.states().any(|active| active == state)
                && local.is_complete(table, &row.regions)
                && !local.completed.contains(&state)
            {
                local.completed.push(state);
            }
        }
        if local.phase == Phase::Finished
            || (local.phase == Phase::Running && local.is_complete(table, &table.top_regions))
        {
            let queue = std::mem::take(&mut local.queue);
            *local = Local { phase: Phase::Finished, queue, ..Local::new(table) };
        }
        if let Some(place) = self.step.sends.iter().position(|send| send.mode == Mode::Call) {
            local.call = Some(Call {
                port: self.step.sends[place].port,
                is_answered: false,
                held: self.step.sends.split_off(place + 1),
            });
        }
    }
}
