//! A machine in flat form: everything that running it needs, worked out once.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::code::{self, Statement, operands, own_name, walk};
use super::value::{Value, evaluate};
use crate::expression::{Expression, Tokens};
use crate::lists::Lists;
use crate::model::machine::{
    Code, EventKind, StateMachine, Transition, TransitionKind, Trigger, VertexKind,
};
use crate::model::{Element, Hierarchy, Model, PropertyId};

/// An integer is followed up to the greatest number in its machine's code, and a little beyond.
const INTEGER_MARGIN: i64 = 8;
const MAX_INTEGER: i64 = 10_000;

/// An event, as a machine receives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Message {
    /// A place among the machine's ports.
    pub port: Option<usize>,
    pub signal: usize,
}

/// The names of all a model's signals.
#[derive(Default)]
pub struct Signals {
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Signals {
    fn add(&mut self, name: &str) -> usize {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.names.len());
            self.add_distinct(name)
        })
    }

    fn add_distinct(&mut self, name: &str) -> usize {
        self.names.push(name.into());
        self.names.len() - 1
    }

    pub fn number(&self, name: &str) -> usize {
        self.numbers[name]
    }
}

/// A trigger on one port, or on any.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub kind: EventKind,
    pub message: Message,
}

impl Pattern {
    pub fn matches(self, message: Message) -> bool {
        (self.kind == EventKind::AnyMessage || self.message.signal == message.signal)
            && self.message.port.is_none_or(|port| message.port == Some(port))
    }
}

/// By vertex.
#[derive(Default)]
pub struct StateRow {
    pub entry: Vec<Statement>,
    pub exit: Vec<Statement>,
    pub deferred: Vec<Pattern>,
    pub regions: Vec<usize>,
    /// The transitions that it can start by itself.
    pub outgoing: Vec<usize>,
    /// It has a transition without a trigger.
    pub completes: bool,
    /// The environment says when it completes.
    pub is_slow: bool,
    /// A pseudostate that takes all its transitions at once.
    pub forks: bool,
}

/// By transition.
pub struct TransitionRow {
    pub patterns: Vec<Pattern>,
    pub guard: Guard,
    pub effect: Vec<Statement>,
    /// The regions that it leaves.
    pub leaves: Vec<usize>,
}

#[derive(PartialEq, Eq)]
pub enum Guard {
    None,
    Else,
    Code(Vec<Statement>),
}

pub struct Table<'a> {
    pub machine: &'a StateMachine,
    pub states: Vec<StateRow>,
    pub transitions: Vec<TransitionRow>,
    /// By vertex.
    pub incoming: Lists<usize>,
    pub top_regions: Vec<usize>,
    /// By region: its initial transition.
    pub initials: Vec<Option<usize>>,
    /// By region: whether some history needs its last state.
    pub remembers: Vec<bool>,
    /// What it can send to, and take from.
    pub ports: Vec<(&'a str, PropertyId)>,
    /// The ports that its code sets as timers.
    pub timers: Vec<usize>,
    /// The attributes on which a condition depends, each with its first value.
    pub variables: Vec<(String, Option<Value>)>,
    pub literals: Vec<&'a str>,
    pub greatest: i64,
    /// It has no trigger at all.
    pub is_sketch: bool,
}

impl<'a> Table<'a> {
    pub fn new(
        hierarchy: &Hierarchy<'a>,
        machine: &'a StateMachine,
        signals: &mut Signals,
    ) -> Self {
        let (model, count) = (hierarchy.model, machine.vertices.len());
        let classes = machine.owner.map(|owner| hierarchy.ancestors(owner)).unwrap_or_default();
        let held = classes
            .iter()
            .flat_map(|&class| hierarchy.held_by(class))
            .map(|&id| (&model[model[id].label.name], id));
        let (ports, attributes): (Vec<_>, Vec<_>) =
            held.partition(|&(_, id)| model[id].is_port || model.class_at(id).is_some());
        let parse = |code: &Option<Code>| {
            code.as_ref().map_or(Vec::new(), |code| {
                code::statements(&code.text, &|name| ports.iter().any(|port| port.0 == name))
            })
        };
        let states = machine.vertices.iter().map(|vertex| {
            // A do-activity is not run, so whatever it touches is in doubt.
            let touches = |words: &Vec<String>| {
                words.iter().any(|word| ports.iter().chain(&attributes).any(|held| held.0 == word))
            };
            let activity = vertex.activity.as_ref().and_then(|code| {
                Some(code::words(&code.text))
                    .filter(|words| touches(words) || code.text.contains(['=', '+']))
            });
            let entry =
                parse(&vertex.entry).into_iter().chain(activity.map(Statement::Skipped)).collect();
            StateRow { entry, exit: parse(&vertex.exit), ..StateRow::default() }
        });
        let transitions = machine.transitions.iter().map(|transition| {
            let guard = match transition
                .guard
                .as_ref()
                .map(|guard| guard.text.trim_matches(['[', ']', ' ', ';']))
            {
                None => Guard::None,
                Some(text) if text.eq_ignore_ascii_case("else") => Guard::Else,
                Some(_) => Guard::Code(
                    transition.guard.iter().flat_map(|guard| code::guard(&guard.text)).collect(),
                ),
            };
            TransitionRow {
                patterns: Vec::new(),
                guard,
                effect: parse(&transition.effect),
                leaves: Vec::new(),
            }
        });
        let mut table = Self {
            machine,
            states: states.collect(),
            transitions: transitions.collect(),
            incoming: Lists::grouped(
                count,
                machine.transitions.iter().map(|transition| transition.target).zip(0..),
            ),
            top_regions: machine.regions.iter().positions(Option::is_none).collect(),
            initials: vec![None; machine.regions.len()],
            remembers: vec![false; machine.regions.len()],
            ports,
            timers: Vec::new(),
            variables: Vec::new(),
            literals: model
                .classifiers
                .values()
                .flat_map(|class| &class.literals)
                .map(|&literal| &model[literal])
                .sorted()
                .dedup()
                .collect(),
            greatest: 0,
            is_sketch: machine.transitions.iter().all(|transition| transition.triggers.is_empty()),
        };
        table.add_structure();
        table.add_events(signals);
        table.add_variables(model, &attributes);
        table
    }

    /// Each piece of code, with the element that has it.
    pub fn code(&self) -> impl Iterator<Item = (Element, &[Statement])> {
        let states = self.machine.vertices.iter().zip(&self.states).flat_map(|(vertex, row)| {
            [(vertex.element, &row.entry[..]), (vertex.element, &row.exit)]
        });
        let transitions =
            self.machine.transitions.iter().zip(&self.transitions).flat_map(|(transition, row)| {
                let guard = if let Guard::Code(code) = &row.guard { &code[..] } else { &[] };
                [(transition.element, guard), (transition.element, &row.effect)]
            });
        states.chain(transitions)
    }

    pub fn statements(&self) -> Vec<&Statement> {
        let mut all = Vec::new();
        self.code().for_each(|(_, code)| walk(code, &mut |statement| all.push(statement)));
        all
    }

    pub fn port(&self, name: &str) -> Option<usize> {
        self.ports.iter().position(|port| port.0 == name)
    }

    /// Whether it sends to a port, or waits at it.
    pub fn uses(&self, port: usize) -> bool {
        let sends = |statement: &Statement| matches!(statement, Statement::Send(send) if send.port.as_deref() == Some(self.ports[port].0));
        self.transitions
            .iter()
            .flat_map(|row| &row.patterns)
            .any(|pattern| pattern.message.port == Some(port))
            || self.statements().into_iter().any(sends)
    }

    pub fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.0 == name)
    }

    pub fn literal(&self, name: &str) -> Option<Value> {
        self.literals.binary_search(&name.rsplit("::").next()?).ok().map(Value::Literal)
    }

    /// The transitions into a join, and into the joins before it, the earliest first.
    pub fn joined_at(&self, join: usize) -> Vec<usize> {
        let before = |id: usize| {
            let source = self.machine.transitions[id].source;
            self.incoming[source]
                .iter()
                .copied()
                .filter(move |_| self.machine.vertices[source].kind == VertexKind::Join)
        };
        crate::graph::reachable(self.incoming[join].iter().rev().copied(), before)
            .into_iter()
            .rev()
            .collect()
    }

    pub fn can_start(&self) -> bool {
        self.top_regions.iter().any(|&region| self.initials[region].is_some())
    }

    /// Whether the state, or one around it, has a transition.
    pub fn has_way_out(&self, state: usize) -> bool {
        self.machine.ancestry(state).any(|state| !self.states[state].outgoing.is_empty())
    }

    fn add_structure(&mut self) {
        let machine = self.machine;
        for (region, &state) in machine.regions.iter().enumerate() {
            state.into_iter().for_each(|state| self.states[state].regions.push(region));
        }
        let mut is_deep = vec![false; machine.regions.len()];
        for vertex in &machine.vertices {
            self.remembers[vertex.region] |= vertex.kind == VertexKind::ShallowHistory;
            is_deep[vertex.region] |= vertex.kind == VertexKind::DeepHistory;
        }
        for (region, state) in machine.regions.iter().enumerate() {
            is_deep[region] |= state.is_some_and(|state| is_deep[machine.vertices[state].region]);
            self.remembers[region] |= is_deep[region];
        }
        let mut has_plain_exit = vec![false; machine.vertices.len()];
        machine.transitions.iter().for_each(|transition| {
            has_plain_exit[transition.source] |= transition.triggers.is_empty()
        });
        for (id, transition) in machine.transitions.iter().enumerate() {
            let source = &machine.vertices[transition.source];
            // Papyrus-RT draws a composite state's own transitions from a point on its border.
            let is_only_way_on = source.kind == VertexKind::ExitPoint
                && !self.incoming[transition.source].is_empty()
                && !has_plain_exit[transition.source];
            let start = source
                .border
                .filter(|_| !transition.triggers.is_empty() && !is_only_way_on)
                .unwrap_or(transition.source);
            self.states[start].outgoing.push(id);
            self.transitions[id].leaves = self.scope(transition);
            if source.kind == VertexKind::Initial {
                self.initials[source.region].get_or_insert(id);
            }
        }
        for (vertex, row) in machine.vertices.iter().zip(&mut self.states) {
            let inner = |&id: &usize| {
                machine
                    .regions_around(machine.transitions[id].target)
                    .find(|&region| machine.regions[region] == vertex.border)
            };
            let is_spread = vertex.kind == VertexKind::EntryPoint
                && row.outgoing.len() > 1
                && row.outgoing.iter().map(inner).all_unique();
            row.forks = vertex.kind == VertexKind::Fork
                || is_spread
                || (vertex.kind == VertexKind::Join && row.outgoing.len() > 1);
        }
    }

    fn scope(&self, transition: &Transition) -> Vec<usize> {
        let (machine, &Transition { source, target, kind, .. }) = (self.machine, transition);
        let below = |outer: usize, inner| {
            machine.regions_around(inner).find(|&region| machine.regions[region] == Some(outer))
        };
        let border = |vertex: usize, kind| {
            machine.vertices[vertex].border.filter(|_| machine.vertices[vertex].kind == kind)
        };
        let from_entry =
            border(source, VertexKind::EntryPoint).and_then(|state| below(state, target));
        let to_exit = border(target, VertexKind::ExitPoint).filter(|&state| {
            below(state, source).is_some() || machine.vertices[source].border == Some(state)
        });
        let local = below(source, target)
            .or(below(target, source))
            .filter(|_| kind == TransitionKind::Local);
        let shared = machine
            .regions_around(source)
            .find(|region| machine.regions_around(target).contains(region));
        match (kind, to_exit) {
            (TransitionKind::Internal, _) => Vec::new(),
            (_, Some(state)) => self.states[state].regions.clone(),
            (TransitionKind::Local, _) if source == target => self.states[source].regions.clone(),
            _ => from_entry
                .or(local)
                .or(shared)
                .map_or(self.top_regions.clone(), |region| vec![region]),
        }
    }

    fn add_events(&mut self, signals: &mut Signals) {
        let (machine, mut timers) = (self.machine, Vec::new());
        for statement in self.statements() {
            match statement {
                Statement::Send(send) => _ = signals.add(&send.signal),
                Statement::Timer(port, _) => timers.extend(self.port(port)),
                _ => {}
            }
        }
        self.timers = timers.into_iter().unique().collect();
        let (ports, timers) = (&self.ports, &self.timers);
        let mut patterns = |triggers: &[Trigger]| {
            let on_ports = triggers.iter().flat_map(|trigger| {
                // `port->message` and `port.message` name the port too.
                let qualified = trigger
                    .name
                    .split_once("->")
                    .or(trigger.name.split_once('.'))
                    .and_then(|(port, name)| {
                        Some((ports.iter().position(|known| known.0 == port.trim())?, name.trim()))
                    });
                let stated = trigger
                    .ports
                    .iter()
                    .filter_map(|&id| ports.iter().position(|port| port.1 == id));
                let known =
                    stated.chain(qualified.map(|found| found.0)).unique().map(Some).collect_vec();
                let name = qualified.map_or(&*trigger.name, |found| found.1);
                if known.is_empty() { vec![None] } else { known }
                    .into_iter()
                    .map(move |port| (trigger.kind, name, port))
            });
            let pattern = |(kind, name, port): (EventKind, &str, Option<usize>)| {
                let (kind, signal) = match kind {
                    _ if port.is_some_and(|port| timers.contains(&port)) => {
                        (EventKind::Time, signals.add("timeout"))
                    }
                    EventKind::Time | EventKind::Change if port.is_none() => {
                        (kind, signals.add_distinct(name))
                    }
                    _ => (kind, signals.add(name)),
                };
                Pattern { kind, message: Message { port, signal } }
            };
            on_ports.map(pattern).collect_vec()
        };
        for (transition, row) in machine.transitions.iter().zip(&mut self.transitions) {
            // A join's trigger is drawn after it, and is wanted before it.
            let is_join = machine.vertices[transition.target].kind == VertexKind::Join
                && transition.triggers.is_empty();
            let after = self.states[transition.target].outgoing.first().filter(|_| is_join);
            row.patterns =
                patterns(&after.map_or(transition, |&id| &machine.transitions[id]).triggers);
        }
        for (vertex, row) in machine.vertices.iter().zip(&mut self.states) {
            let has_trigger = |&id: &usize| !self.transitions[id].patterns.is_empty();

            row.deferred = patterns(&vertex.deferred);
            row.completes =
                vertex.kind == VertexKind::State && !row.outgoing.iter().all(has_trigger);
            row.is_slow = self.is_sketch || vertex.activity.is_some();
        }
    }

    /// A machine without a class has whatever its code assigns to.
    fn add_variables(&mut self, model: &Model, attributes: &[(&str, PropertyId)]) {
        let (mut read, mut assigned, mut greatest) = (Vec::new(), Vec::new(), 0);
        for statement in self.statements() {
            let value = match statement {
                Statement::If(value, ..)
                | Statement::Return(value)
                | Statement::Assign { value, .. } => operands(value),
                _ => continue,
            };
            let numbers = value.iter().filter_map(|operand| {
                if let Expression::Integer(number) = operand { Some(*number) } else { None }
            });
            greatest = numbers.fold(greatest, i64::max);
            let names = value.into_iter().filter_map(own_name);
            match statement {
                Statement::Assign { name, .. } => {
                    assigned.push((name.as_str(), names.collect_vec()))
                }
                _ => read.extend(names),
            }
        }
        let sources = |name| {
            assigned
                .iter()
                .filter(move |assignment| assignment.0 == name)
                .flat_map(|assignment| assignment.1.iter().copied())
        };
        let own: HashSet<&str> = attributes
            .iter()
            .map(|attribute| attribute.0)
            .chain(
                assigned
                    .iter()
                    .map(|assignment| assignment.0)
                    .filter(|_| self.machine.owner.is_none()),
            )
            .collect();
        let first = |name: &str| {
            let id = attributes.iter().find(|attribute| attribute.0 == name)?.1;
            let text = &model.defaults.iter().find(|default| default.0 == id)?.1;
            evaluate(&Expression::parse(Tokens::ocl(text))?, &|name| self.literal(name))
        };
        let relevant =
            crate::graph::reachable(read, sources).into_iter().filter(|name| own.contains(name));
        self.variables = relevant.map(|name| (name.into(), first(name))).collect();
        let firsts = self.variables.iter().filter_map(|variable| {
            if let Some(Value::Integer(number)) = variable.1 {
                Some(number.saturating_abs())
            } else {
                None
            }
        });
        self.greatest = firsts.fold(greatest, i64::max).min(MAX_INTEGER) + INTEGER_MARGIN;
    }
}
