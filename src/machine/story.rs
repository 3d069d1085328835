//! Moves and faults, in the model's own words.

use itertools::Itertools;

use super::explore::{Fault, FaultKind};
use super::local::{Doubt, Happening, Local, Phase, Stimulus};
use super::space::{Mishap, Space};
use super::table::Message;
use crate::english::list;
use crate::finding::{self, Finding, Remark, Severity};
use crate::model::machine::VertexKind;
use crate::model::{Element, Model};
use crate::trace::{Sequence, Trace, Turn};

pub struct Teller<'a, 'b> {
    pub model: &'b Model,
    pub space: &'b mut Space<'a>,
}

impl Teller<'_, '_> {
    fn vertex(&self, member: usize, vertex: usize) -> Element {
        self.space.system.members[member].table.machine.vertices[vertex].element
    }

    pub fn message(&self, member: usize, Message { port, signal }: Message) -> String {
        let port = port.map_or(String::new(), |port| {
            format!("{}.", self.space.system.members[member].table.ports[port].0)
        });
        port + &self.space.signals.names[signal]
    }

    fn place(&self, member: usize, local: &Local) -> String {
        match local.phase {
            Phase::Unstarted => "not started".into(),
            Phase::Finished => "finished".into(),
            Phase::Stuck(vertex) => self.model.name(self.vertex(member, vertex)).into(),
            Phase::Running => local
                .leaves(self.space.system.members[member].table)
                .map(|leaf| self.model.name(self.vertex(member, leaf)))
                .join(" | "),
        }
    }

    pub fn event(&self, step: u32) -> String {
        let member = self.space.moves[step as usize].member as usize;
        match self.space.steps[step as usize].stimulus {
            Stimulus::Start => "start".into(),
            Stimulus::Queued(message) => self.message(member, message),
            Stimulus::Native(pattern) => self.message(member, pattern.message),
            Stimulus::Completion(..) => "done".into(),
            Stimulus::Reply => "reply".into(),
        }
    }

    /// A run from a configuration. Also returns the last configuration, and the last doubt.
    pub fn sequence(
        &mut self,
        mut state: Vec<u32>,
        run: &[u32],
    ) -> (Sequence, Vec<u32>, Option<Doubt>) {
        let members = &self.space.system.members;
        let lifelines = members.iter().enumerate().map(|(number, member)| {
            (member.name.clone(), self.place(number, self.space.local(number, state[number])))
        });
        let (mut sequence, mut doubt) =
            (Sequence { lifelines: lifelines.collect(), turns: Vec::new() }, None);
        for &id in run {
            let menus = (0..state.len())
                .filter_map(|member| self.space.menu(member, state[member]).ok())
                .collect_vec();
            let is_early = menus.iter().any(|menu| menu.has_own)
                || menus.iter().map(|menu| menu.timers).sum::<u32>() > 1;
            let (made, step) = (&self.space.moves[id as usize], &self.space.steps[id as usize]);
            let member = made.member as usize;
            doubt =
                (made.is_timer && is_early).then_some(Doubt::EarlyTimer).or(step.doubt).or(doubt);
            let change = |happening: &Happening| match *happening {
                Happening::Entered(state) => {
                    Some((true, self.model.name(self.vertex(member, state)).into()))
                }
                Happening::Left(state) => {
                    Some((false, self.model.name(self.vertex(member, state)).into()))
                }
                Happening::Took(_) => None,
            };
            let outward = step.sends.iter().filter(|send| {
                send.port.is_some_and(|port| members[member].routes[port].is_empty())
            });
            let inward = self
                .space
                .letters_of(id)
                .map(|letter| (Some(letter.member), letter.message.signal));
            let sends = inward.chain(outward.map(|send| (None, send.signal)));
            sequence.turns.push(Turn {
                lifeline: member,
                event: self.event(id),
                is_native: step.stimulus.is_native(),
                is_unhandled: step.is_unhandled,
                from: self.place(member, self.space.local(member, state[member])),
                to: self.place(member, self.space.local(member, made.next)),
                changes: step.log.iter().filter_map(change).collect(),
                sends: sends
                    .map(|(receiver, signal)| (receiver, self.space.signals.names[signal].clone()))
                    .collect(),
            });
            _ = self.space.apply(&mut state, id);
        }
        (sequence, state, doubt)
    }

    pub fn finding(&mut self, fault: &Fault) -> Finding {
        let start = self.space.start().map(|start| start.0).unwrap_or_default();
        let (sequence, state, doubt) = self.sequence(start, &fault.run);
        let (model, system) = (self.model, self.space.system);
        let (name, local) = (
            |member: usize| &system.members[member].name,
            |member: usize| self.space.local(member, state[member]),
        );
        let whereabouts = |member: usize| {
            let (table, phase) = (system.members[member].table, local(member).phase);
            let stuck = if let Phase::Stuck(vertex) = phase { Some(vertex) } else { None };
            stuck
                .or(local(member).leaves(table).next())
                .map_or(table.machine.element, |vertex| self.vertex(member, vertex))
        };
        let last = sequence.turns.last().map_or(0, |turn| turn.lifeline);
        let (rule, elements, message) = match fault.kind {
            FaultKind::Deadlock(_) => {
                let is_waiting = |member: &usize| match fault.starved.is_empty() {
                    true => {
                        local(*member).phase != Phase::Finished || local(*member).call.is_some()
                    }
                    false => fault.starved.contains(member),
                };
                let waiting = (0..state.len()).filter(is_waiting).collect_vec();
                let told = waiting.iter().map(|&member| match local(member) {
                    Local { call: Some(_), .. } => format!("{} waits for a reply", name(member)),
                    Local { phase: Phase::Stuck(_), .. } => format!(
                        "{} can take no branch of {}",
                        name(member),
                        model.the(whereabouts(member))
                    ),
                    local => format!("{} waits in {}", name(member), self.place(member, local)),
                });
                let problem = if fault.starved.is_empty() {
                    "no step is possible"
                } else {
                    "part of the system can never step again"
                };
                let message = format!("{problem}: {}", list(told, "and"));
                (
                    &finding::DEADLOCK,
                    waiting.into_iter().map(whereabouts).unique().collect(),
                    message,
                )
            }
            FaultKind::DeadEnd(member, leaf) => {
                let element = self.vertex(member, leaf);
                (
                    &finding::DEAD_END,
                    vec![element],
                    format!(
                        "{} stops in {}, which has no way out and is not final",
                        name(member),
                        model.name(element)
                    ),
                )
            }
            FaultKind::Livelock => (
                &finding::LIVELOCK,
                vec![system.element],
                format!(
                    "{} can go on with steps of its own for ever, and never come to rest",
                    model.name(system.element)
                ),
            ),
            FaultKind::Unhandled(member, message) => {
                let place = if local(member).phase == Phase::Finished {
                    "after it has finished".into()
                } else {
                    format!("in {}", self.place(member, local(member)))
                };
                (
                    &finding::UNHANDLED_EVENT,
                    vec![whereabouts(member)],
                    format!(
                        "{} gets {} {place}, and neither takes nor defers it",
                        name(member),
                        self.message(member, message)
                    ),
                )
            }
            FaultKind::Mishap(mishap @ (Mishap::Overflow(letter) | Mishap::BadReply(letter))) => {
                let letter = self.space.letter(letter);
                let (signal, receiver) =
                    (&self.space.signals.names[letter.message.signal], name(letter.member));
                let (rule, message) = match mishap {
                    Mishap::Overflow(_) => (
                        &finding::QUEUE_OVERFLOW,
                        format!("{} sends {signal} to {receiver}, whose queue is full", name(last)),
                    ),
                    Mishap::BadReply(_) => (
                        &finding::BAD_REPLY,
                        format!(
                            "{} replies to {receiver}, which is not waiting for that",
                            name(last)
                        ),
                    ),
                };
                let took = fault
                    .run
                    .last()
                    .into_iter()
                    .flat_map(|&step| &self.space.steps[step as usize].log)
                    .find_map(|happening| match *happening {
                        Happening::Took(transition) => {
                            Some(system.members[last].table.machine.transitions[transition].element)
                        }
                        _ => None,
                    });
                (rule, vec![took.unwrap_or(whereabouts(last))], message)
            }
        };
        let remark = doubt.map(|doubt| match doubt {
            Doubt::Guard(element) => Remark::new(
                format!(
                    "This depends on a condition of {} that could not be worked out",
                    model.the(element)
                ),
                [element],
            ),
            Doubt::Code(element) => Remark::new(
                format!("This depends on code of {} that was not understood", model.the(element)),
                [element],
            ),
            Doubt::EarlyTimer => Remark::new("This depends on a timer firing early".into(), []),
            Doubt::Approximated(element) => Remark::new(
                format!(
                    "This depends on {}, which is replicated or could not be read",
                    model.title(element)
                ),
                [element],
            ),
        });
        Finding {
            severity: if doubt.is_some() { Severity::Warning } else { rule.severity },
            explains_undecided: doubt.is_some() && rule.severity == Severity::Error,
            argument: remark.into_iter().collect(),
            trace: Some(Trace::Messages(sequence)),
            ..Finding::new(rule, elements, message)
        }
    }

    /// The states and transitions that no move that was made has touched, apart from `excused` ones and their transitions.
    pub fn unvisited(&self, excused: &[Element]) -> Option<Finding> {
        let members = &self.space.system.members;
        let made = self.space.moves.iter().zip(&self.space.steps).filter(|(made, _)| !made.is_new);
        let touched = made.flat_map(|(made, step)| {
            let machine = members[made.member as usize].table.machine;
            step.log.iter().map(|happening| match *happening {
                Happening::Entered(state) | Happening::Left(state) => {
                    machine.vertices[state].element
                }
                Happening::Took(transition) => machine.transitions[transition].element,
            })
        });
        let touched: foldhash::HashSet<Element> = touched.collect();
        let machines = || {
            members.iter().map(|member| member.table.machine).unique_by(|machine| machine.element)
        };
        let states = machines()
            .flat_map(|machine| &machine.vertices)
            .filter(|vertex| matches!(vertex.kind, VertexKind::State | VertexKind::Final));
        // A transition out of what is never reached goes without saying.
        let transitions = machines().flat_map(|machine| {
            let arrivals: foldhash::HashSet<usize> = machine
                .transitions
                .iter()
                .filter(|transition| touched.contains(&transition.element))
                .map(|transition| transition.target)
                .collect();
            let is_reached = |vertex: usize| {
                arrivals.contains(&vertex) || touched.contains(&machine.vertices[vertex].element)
            };
            machine
                .transitions
                .iter()
                .filter(|transition| is_reached(transition.source))
                .map(|transition| transition.element)
                .collect_vec()
        });
        let missed = states
            .map(|vertex| vertex.element)
            .chain(transitions)
            .filter(|element| !touched.contains(element) && !excused.contains(element))
            .unique()
            .collect_vec();
        let message = format!(
            "no run reaches {}",
            list(missed.iter().map(|&element| self.model.the(element)), "or")
        );
        (!missed.is_empty()).then(|| Finding::new(&finding::UNVISITED, missed, message))
    }
}
