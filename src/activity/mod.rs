//! Checks activities, and finds runs of them for tests. Knows nothing of files or state machines.
//!
//! An activity becomes a [`net::Graph`], which [`reduce`] shrinks. What is left goes to a [`search`].

mod blame;
mod explain;
mod guards;
mod lint;
mod net;
mod reduce;
mod runs;
mod scenarios;
mod search;
mod soundness;

use itertools::Itertools;

pub use scenarios::{Coverage, ScenarioOptions, Scenarios, Suite};

use crate::deadline::{Deadline, Timeout};
use crate::english::{counted, list};
use crate::finding::{
    Finding, IMPLICIT_GATEWAY, Repair, Rule, STUCK_JOIN, Severity, UNREACHABLE_NODE, Undecided,
    UndecidedCause,
};
use crate::model::activity::{Activity, FlowKind, NodeKind};
use crate::model::{Element, Model, Unchecked};
use crate::trace::{Firing, Trace};
use blame::Blame;
use explain::Explainer;
use net::{Degrees, Graph, Move, Net, Reading};

#[derive(Debug)]
pub enum Soundness {
    Sound,
    /// With a run to two tokens on one edge, or to a point from which it cannot end.
    Unsound(Vec<Firing>),
    Undecided,
}

impl Soundness {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Sound => "sound",
            Self::Unsound(_) => "unsound",
            Self::Undecided => "undecided",
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// Its place among the model's activities.
    pub activity: usize,
    pub soundness: Soundness,
    pub undecided: Option<Undecided>,
    pub is_structured: bool,
}

const TOO_LARGE: &str = "it has too many states, or the time ran out";

/// An activity under the first reading that makes it sound, or else under UML's.
struct Judged {
    reading: Reading,
    is_structured: bool,
    is_sound: Result<bool, Timeout>,
}

struct Checker<'a> {
    model: &'a Model,
    activity: &'a Activity,
    degrees: Degrees,
    deadline: Deadline<'a>,
}

pub fn check(
    model: &Model,
    number: usize,
    deadline: Deadline,
    findings: &mut Vec<Finding>,
    not_checked: &mut Vec<Unchecked>,
) -> Outcome {
    let checker = Checker::new(model, &model.activities[number], deadline);
    let (Judged { reading, is_structured, is_sound }, unmodelled) =
        (checker.judge(), checker.unmodelled());
    let element = checker.activity.element;
    let is_own = |entry: &&(Element, _)| {
        model.ancestry(entry.0).skip(1).find(|outer| matches!(outer, Element::Behaviour(_)))
            == Some(element)
    };
    let gaps = unmodelled
        .iter()
        .chain(model.unmodelled.iter().filter(is_own))
        .map(|&(element, reason)| Unchecked::informal(element, reason));
    let gaps = gaps.collect_vec();
    let too_large =
        || (Soundness::Undecided, Some(Undecided::new(element, UndecidedCause::Time, TOO_LARGE)));
    let (soundness, undecided) = match is_sound {
        Ok(is_sound) if !gaps.is_empty() && (is_sound || !unmodelled.is_empty()) => {
            findings.extend(gaps.iter().map(|gap| Finding::for_skipped_behaviour(model, gap)));
            let reason = format!(
                "without {}, it is {}",
                counted(gaps.len(), "unchecked element"),
                if is_sound { "sound" } else { "unsound" }
            );
            (Soundness::Undecided, Some(Undecided::new(element, UndecidedCause::Skipped, reason)))
        }
        Ok(true) if is_structured => (Soundness::Sound, None),
        Ok(true) => checker.find_dead_joins(reading).map_or_else(
            |Timeout| too_large(),
            |found| {
                findings.extend(found);
                (Soundness::Sound, None)
            },
        ),
        Ok(false) => checker.fault(number).map_or_else(too_large, |(run, found)| {
            findings.extend(found);
            (Soundness::Unsound(run), None)
        }),
        Err(Timeout) => too_large(),
    };
    findings.extend(reading.is_lenient.then(|| checker.implicit_gateways()));
    findings.extend(checker.unreachable());
    findings.extend(lint::lint(model, checker.activity, &checker.degrees, &|rule| rule.is_default));
    not_checked.extend(
        unmodelled.into_iter().map(|(element, reason)| Unchecked::informal(element, reason)),
    );
    Outcome { activity: number, soundness, undecided, is_structured }
}

/// The findings of rules that are off by default.
pub fn optional_findings(
    model: &Model,
    activity: usize,
    is_wanted: impl Fn(&Rule) -> bool,
) -> Vec<Finding> {
    let activity = &model.activities[activity];
    lint::lint(model, activity, &Degrees::of(activity), &|rule| !rule.is_default && is_wanted(rule))
}

impl<'a> Checker<'a> {
    fn new(model: &'a Model, activity: &'a Activity, deadline: Deadline<'a>) -> Self {
        Self { model, activity, degrees: Degrees::of(activity), deadline }
    }

    fn nodes(&self) -> std::ops::Range<usize> {
        0..self.activity.nodes.len()
    }

    fn graph(&self, reading: Reading) -> Graph {
        Graph::new(self.activity, &self.degrees, reading)
    }

    fn has_shortcuts(&self) -> bool {
        self.nodes().any(|node| {
            self.degrees.is_implicit_merge(self.activity, node)
                || self.degrees.is_implicit_decision(self.activity, node)
        })
    }

    fn judge(&self) -> Judged {
        let under = |reading| {
            let (is_structured, is_sound) = soundness::judge(self.graph(reading), self.deadline);
            Judged { reading, is_structured, is_sound }
        };
        let strict = under(Reading::default());
        if !matches!(strict.is_sound, Ok(false)) {
            return strict;
        }
        let has_loose = self.nodes().any(|node| {
            self.activity.nodes[node].kind.is_action() && self.degrees.incoming[node].is_empty()
        });
        let readings = [(false, true), (true, false), (true, true)].into_iter().filter(
            |&(is_lenient, starts)| (!starts || has_loose) && (!is_lenient || self.has_shortcuts()),
        );
        let mut others = readings.map(|(is_lenient, starts_loose_actions)| {
            under(Reading { is_lenient, starts_loose_actions })
        });
        others.find(|judged| !matches!(judged.is_sound, Ok(false))).unwrap_or(strict)
    }

    fn unmodelled(&self) -> Vec<(Element, &'static str)> {
        let (activity, degrees) = (self.activity, &self.degrees);
        let nodes = self.nodes().filter_map(|id| {
            let is_pool = activity.nodes[id].kind == NodeKind::Object
                && degrees.incoming[id].len() > 1
                && degrees.outgoing[id].len() > 1;
            let is_listener = degrees.is_listener(activity, id) && !degrees.outgoing[id].is_empty();
            let node = &activity.nodes[id];
            let has_condition =
                node.kind == NodeKind::Join && node.body.is_some_and(|body| !body.is_empty());
            let reason = is_listener
                .then_some("it accepts events at any time")
                .or(is_pool.then_some("it is a buffer, which may hold many tokens"))
                .or(has_condition.then_some("it has a join specification"));
            Some((activity.nodes[id].element, reason?))
        });
        let interrupts = activity.flows.iter().filter(|flow| flow.kind == FlowKind::Interrupt);
        nodes.chain(interrupts.map(|flow| (flow.element, "it interrupts other work"))).collect()
    }

    /// The fault that is left once the shortcuts are forgiven, unless forgiving one is what causes it.
    fn fault(&self, number: usize) -> Option<(Vec<Firing>, Vec<Finding>)> {
        let under = |is_lenient| {
            let graph = self.graph(Reading { is_lenient, ..Reading::default() });
            let outline = soundness::outline(graph.clone(), self.deadline).ok()??;
            let mut fault = soundness::in_full(graph.clone(), &outline, self.deadline).ok()??;
            Some((fault.blame(), fault, graph))
        };
        let is_made = |blame: &Blame| matches!(*blame, Blame::Doubled { merge: Some(gate), .. } if self.degrees.is_implicit_merge(self.activity, gate as usize));
        let lenient =
            self.has_shortcuts().then(|| under(true)).flatten().filter(|found| !is_made(&found.0));
        let (blame, fault, graph) = lenient.or_else(|| under(false))?;
        let run = firings(self.activity, &fault.net, &fault.run);
        let mut findings = Explainer {
            model: self.model,
            activity: self.activity,
            graph: &graph,
            deadline: self.deadline,
        }
        .findings(blame);
        findings[0].trace = Some(Trace::Tokens(number, run.clone()));
        Some((run, findings))
    }

    /// In a sound activity, a final node may end every run in which a join is stuck.
    fn find_dead_joins(&self, reading: Reading) -> Result<Vec<Finding>, Timeout> {
        if self.activity.nodes.iter().all(|node| node.kind != NodeKind::Final) {
            return Ok(Vec::new());
        }
        let to_finding = |gate: u32| {
            let join = self.activity.nodes.get(gate as usize)?.element;
            let message = format!(
                "{} can never fire, since its flows never all hold a token",
                self.model.the(join)
            );
            Some(Finding {
                severity: Severity::Warning,
                ..Finding::new(&STUCK_JOIN, vec![join], message)
            })
        };
        Ok(soundness::find_dead_joins(self.graph(reading), self.deadline)?
            .into_iter()
            .filter_map(to_finding)
            .collect())
    }

    fn implicit_gateways(&self) -> Finding {
        let (activity, degrees) = (self.activity, &self.degrees);
        let merges = self
            .nodes()
            .filter(|&node| degrees.is_implicit_merge(activity, node))
            .map(|node| (node, "a merge before"));
        let decisions = self
            .nodes()
            .filter(|&node| degrees.is_implicit_decision(activity, node))
            .map(|node| (node, "a decision after"));
        let added = merges
            .chain(decisions)
            .map(|(node, gateway)| (activity.nodes[node].element, gateway))
            .collect_vec();
        let repair = list(
            added.iter().map(|&(node, gateway)| format!("{gateway} {}", self.model.the(node))),
            "and",
        );
        let message = format!(
            "{} is sound only if flows at some of its nodes are alternatives, but UML takes them all at once",
            self.model.the(activity.element)
        );
        Finding {
            repairs: vec![Repair { message: format!("add {repair}"), changes: Vec::new() }],
            ..Finding::new(
                &IMPLICIT_GATEWAY,
                added.iter().map(|added| added.0).unique().collect(),
                message,
            )
        }
    }

    fn unreachable(&self) -> Option<Finding> {
        let (activity, graph) = (self.activity, self.graph(Reading::default()));
        let is_data = |node: usize| {
            matches!(
                activity.nodes[node].kind,
                NodeKind::Object | NodeKind::Store | NodeKind::Parameter
            )
        };
        let reached = graph.reached(|gate| {
            graph.gates[gate].starts
                || (gate < activity.nodes.len() && self.degrees.is_listener(activity, gate))
        });
        let lost = self
            .nodes()
            .filter(|&node| !reached[node] && !is_data(node))
            .map(|node| activity.nodes[node].element)
            .collect_vec();
        let message = format!(
            "no flow leads from the start to {}",
            list(lost.iter().map(|&node| self.model.the(node)), "or")
        );
        (!lost.is_empty()).then(|| Finding::new(&UNREACHABLE_NODE, lost, message))
    }
}

/// A run in the activity's own terms.
fn firings(activity: &Activity, net: &Net, run: &[Move]) -> Vec<Firing> {
    let flows = |edges: &[u32]| edges.iter().map(|&edge| net.edges[edge as usize].flow).collect();
    let real = run.iter().filter(|step| (step.gate as usize) < activity.nodes.len());
    real.map(|step| Firing {
        node: step.gate,
        from: flows(net.taken(step)),
        to: flows(net.given(step)),
    })
    .collect()
}
