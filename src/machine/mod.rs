//! Checks and runs state machines. Knows nothing of files or activities.
//!
//! Each machine is compiled to a [`table::Table`], on which [`run`] takes single steps. A
//! [`space::Space`] remembers those for a whole [`system`], for [`explore`] and [`simulate`] to share.

mod code;
mod deadlock;
mod explore;
mod lint;
mod local;
mod queues;
mod run;
mod simulate;
mod space;
mod store;
mod story;
mod system;
mod table;
mod value;

use foldhash::HashSet;
use itertools::Itertools;

pub use simulate::{Simulation, SimulationOptions};

use crate::deadline::Deadline;
use crate::english::{counted, list};
use crate::finding::{self, Finding, Severity, Undecided, UndecidedCause};
use crate::model::{Element, Hierarchy, Model, Unchecked};
use explore::{Bounds, Overflows};
use space::Space;
use story::Teller;
use system::System;
use table::{Signals, Table};

const DEFAULT_QUEUE_SIZE: usize = 8;
const DEFAULT_MAX_STATES: usize = 10_000_000;
/// The default for a system with unchecked elements, which no search can prove free of faults.
const MAX_STATES_WITH_GAPS: usize = 1_000_000;

/// How state machines are searched.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "State machines")]
pub struct SearchOptions {
    /// How many events a machine's queue holds [default: 8, or as many as the longest burst needs]
    #[arg(long, value_name = "N")]
    pub queue_size: Option<usize>,
    /// The most configurations of a system to store, after which it is undecided
    #[arg(long, default_value_t = DEFAULT_MAX_STATES, value_name = "N")]
    pub max_states: usize,
    /// Make every move from every configuration, even after an error
    #[arg(long)]
    pub no_reduction: bool,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self { queue_size: None, max_states: DEFAULT_MAX_STATES, no_reduction: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Ok,
    Faulty,
    Undecided,
}

impl Health {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Faulty => "faulty",
            Self::Undecided => "undecided",
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub element: Element,
    pub health: Health,
    /// Why the search may have missed a fault. A faulty system can have one too.
    pub undecided: Option<Undecided>,
    pub machines: usize,
    pub states: usize,
}

fn compile<'a>(hierarchy: &Hierarchy<'a>) -> (Vec<Table<'a>>, Signals) {
    let mut signals = Signals::default();
    (
        hierarchy
            .model
            .machines
            .iter()
            .map(|machine| Table::new(hierarchy, machine, &mut signals))
            .collect(),
        signals,
    )
}

pub fn check(
    model: &Model,
    options: SearchOptions,
    deadline: Deadline,
    findings: &mut Vec<Finding>,
    not_checked: &mut Vec<Unchecked>,
) -> Vec<Outcome> {
    if model.machines.is_empty() {
        return Vec::new();
    }
    let hierarchy = Hierarchy::new(model);
    let (tables, signals) = compile(&hierarchy);
    let systems = system::systems(&hierarchy, &tables, &signals);
    let (mut lints, mut faults) = (Vec::new(), Vec::new());
    for table in systems
        .iter()
        .flat_map(|system| &system.members)
        .map(|member| member.table)
        .unique_by(|table| table.machine.element)
    {
        lint::lint(model, table, &mut lints);
        not_checked.extend(
            lint::not_checked(table)
                .into_iter()
                .map(|(element, reason)| Unchecked::informal(element, reason)),
        );
    }
    let subjects = |findings: &[Finding], test: &dyn Fn(&Finding) -> bool| {
        findings
            .iter()
            .filter(|finding| test(finding))
            .flat_map(|finding| finding.elements.clone())
            .collect_vec()
    };
    let unreachable = subjects(&lints, &|finding| finding.rule == &finding::NO_WAY_IN);
    let broken = subjects(&lints, &|finding| finding.severity == Severity::Error);
    let outcome = |system: &System| {
        let ports = list(system.unconnected.iter().map(|&port| model.title(port)), "and");
        faults.extend((!system.unconnected.is_empty()).then(|| {
            Finding::new(
                &finding::UNCONNECTED_PORT,
                system.unconnected.clone(),
                format!("no connector leads from {ports}"),
            )
        }));
        let mut outcome = Outcome {
            element: system.element,
            health: Health::Ok,
            undecided: None,
            machines: system.members.len(),
            states: 0,
        };
        let gaps = list_gaps(model, system);
        let is_default_search = options.max_states == DEFAULT_MAX_STATES && !options.no_reduction;
        let max_states = if is_default_search && !gaps.is_empty() {
            MAX_STATES_WITH_GAPS
        } else {
            options.max_states
        };
        match system.members.iter().find(|member| !member.table.can_start()) {
            Some(member) if broken.contains(&member.table.machine.element) => {
                outcome.health = Health::Faulty
            }
            Some(_) => {
                outcome.undecided = Some(Undecided::new(
                    system.element,
                    UndecidedCause::Method,
                    "it can start only as a submachine",
                ))
            }
            None => {
                let space = &mut Space::new(
                    system,
                    &signals,
                    options.queue_size.unwrap_or(DEFAULT_QUEUE_SIZE),
                );
                verify(
                    Teller { model, space },
                    SearchOptions { max_states, ..options },
                    deadline,
                    &unreachable,
                    &mut outcome,
                    &mut faults,
                );
            }
        }
        not_checked
            .extend(gaps.iter().filter(|gap| matches!(gap.element, Element::Property(_))).cloned());
        if outcome.health == Health::Ok && !gaps.is_empty() {
            faults.extend(gaps.iter().map(|gap| Finding::for_skipped_behaviour(model, gap)));
            let reason = format!(
                "it has {} that could change the verdict",
                counted(gaps.len(), "unchecked element")
            );
            outcome.undecided.get_or_insert(Undecided::new(
                system.element,
                UndecidedCause::Skipped,
                reason,
            ));
        }
        if outcome.health == Health::Ok && outcome.undecided.is_some() {
            outcome.health = Health::Undecided;
        }
        outcome
    };
    let outcomes = systems.iter().map(outcome).collect();
    // A run into a state with no way out says all that the rule does.
    let dead_ends = subjects(&faults, &|finding| finding.rule == &finding::DEAD_END);
    lints.retain(|finding| {
        finding.rule != &finding::NO_WAY_OUT
            || !finding.elements.iter().all(|state| dead_ends.contains(state))
    });
    findings.extend(faults.into_iter().chain(lints));
    outcomes
}

/// What the search leaves out or approximates in a way that could hide a fault.
fn list_gaps(model: &Model, system: &System) -> Vec<Unchecked> {
    let machines: HashSet<Element> =
        system.members.iter().map(|member| member.table.machine.element).collect();
    let is_own = |element: Element| {
        system.approximated.contains(&element)
            || model.ancestry(element).any(|outer| machines.contains(&outer))
    };
    let unmodelled = model.unmodelled.iter().copied().filter(|entry| is_own(entry.0));
    let replicated =
        system.approximated.iter().filter(|element| matches!(element, Element::Property(_)));
    let sending = system.members.iter().flat_map(|member| &member.sending_code);
    unmodelled
        .chain(replicated.map(|&element| (element, "it is replicated, and is taken once")))
        .chain(
            sending
                .map(|&element| (element, "its code was not understood, and may send a message")),
        )
        .unique()
        .map(|(element, reason)| Unchecked::informal(element, reason))
        .collect()
}

/// Searches first by the moves that are certain, whose faults are errors, and then by all.
fn verify(
    mut teller: Teller,
    options: SearchOptions,
    deadline: Deadline,
    excused: &[Element],
    outcome: &mut Outcome,
    findings: &mut Vec<Finding>,
) {
    let (mut found, mut cut): (Vec<Finding>, _) = (Vec::new(), None);
    for takes_risks in [false, true] {
        let bounds = Bounds {
            max_states: options.max_states.min(u32::MAX as usize / 2),
            reduces: !options.no_reduction,
            takes_risks,
            overflows: Overflows::Abort,
            deadline,
        };
        let search =
            queues::explore_with_queues(teller.space, bounds, options.queue_size.is_some());
        found.extend(search.faults.iter().map(|fault| teller.finding(fault)));
        (outcome.states, cut) = (search.states, search.cut);
        if cut.is_some() || !search.has_skipped_risks {
            break;
        }
    }
    // Parts of one class have the same fault in the same place, and the second search repeats the first.
    let get_key = |finding: &Finding| {
        let event = finding.sequence().and_then(|run| Some(run.turns.last()?.event.clone()));
        (
            finding.rule.name,
            finding.elements.clone(),
            event.filter(|_| finding.rule == &finding::UNHANDLED_EVENT),
        )
    };
    let mut found = found
        .into_iter()
        .sorted_by_key(|finding| finding.severity)
        .unique_by(get_key)
        .collect_vec();
    // Where one queue may fill, so may all those after it.
    let mut overflows = found
        .extract_if(.., |finding| finding.rule == &finding::QUEUE_OVERFLOW)
        .collect_vec()
        .into_iter();
    if let Some(mut first) = overflows.next() {
        first.consequences.extend(overflows.flat_map(|other| other.elements));
        found.push(first);
    }
    let possible_count = found.iter().filter(|finding| finding.explains_undecided).count();
    if found.iter().any(|finding| finding.severity == Severity::Error) {
        outcome.health = Health::Faulty;
    }
    outcome.undecided = match cut {
        Some(reason) => Some(Undecided::new(outcome.element, UndecidedCause::Time, reason)),
        None => (possible_count > 0).then(|| {
            let reason = format!(
                "it has {} that could not be confirmed",
                counted(possible_count, "possible fault")
            );
            Undecided::new(outcome.element, UndecidedCause::Skipped, reason)
        }),
    };
    findings.extend(found);
    findings.extend(cut.is_none().then(|| teller.unvisited(excused)).flatten());
}
