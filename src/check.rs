//! One way through: model, rules, ontology, reasoner, explanations, findings.

use std::time::{Duration, Instant};

use foldhash::HashSet;
use serde::Serialize;

use crate::activity;
use crate::coverage::{find_unchecked_constraints, report_unchecked};
use crate::deadline::Deadline;
use crate::english::counted;
use crate::explain::{explain, hidden_consequences};
use crate::finding::{Finding, Rule, UNDRAWN_ELEMENTS, Undecided, UndecidedCause};
use crate::lint::lint;
use crate::machine::{self, SearchOptions};
use crate::model::{AssociationId, ClassifierId, Element, Hierarchy, Model, Unchecked};
use crate::ontology::{Axiom, Condition, Entity, Order};
use crate::parallel::side_by_side;
use crate::reason::{Status, decide};
use crate::rules::{Scope, View, element, transform};

/// How long reasoning may take by default.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Whether a finite system can satisfy a class model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Every class is live.
    Satisfiable,
    /// Some class is dead.
    Unsatisfiable,
    /// No class is known to be dead, but one is not known to be live, or formal input was left out.
    Undecided,
    /// The model has no classes.
    None,
}

impl Verdict {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Satisfiable => "satisfiable",
            Self::Unsatisfiable => "unsatisfiable",
            Self::Undecided => "undecided",
            Self::None => "none",
        }
    }
}

/// A model, and all that checking it has shown.
#[derive(Debug)]
pub struct Report {
    /// The verdict on the class model.
    pub verdict: Verdict,
    /// Errors first.
    pub findings: Vec<Finding>,
    /// How long the steps took.
    pub timings: Timings,
    pub(crate) model: Model,
    /// Those that it reports on.
    pub(crate) classes: Vec<ClassifierId>,
    pub(crate) associations: Vec<AssociationId>,
    pub(crate) activities: Vec<activity::Outcome>,
    pub(crate) systems: Vec<machine::Outcome>,
    pub(crate) dead: Vec<Element>,
    pub(crate) undecided: Vec<Undecided>,
    pub(crate) not_checked: Vec<Unchecked>,
    /// Whether any constraint at all could have emptied a class.
    pub(crate) can_fail: bool,
    /// How many findings the report on another file has instead.
    pub(crate) shared_count: usize,
    /// Findings that settings or a baseline took away.
    pub(crate) withheld: Vec<Finding>,
    /// A finding that explains an undecided verdict was hidden, although nobody accepted it.
    pub(crate) has_unselected_cause: bool,
    /// The rule and the element of each suppression that matches no finding.
    pub(crate) unused_suppressions: Vec<(&'static Rule, String)>,
}

/// The time that the steps of a check took.
#[derive(Clone, Copy, Debug)]
pub struct Timings {
    /// Applying the rules.
    pub transforming: Duration,
    /// Deciding what is live, and checking the proof.
    pub reasoning: Duration,
}

impl Report {
    /// The model that was checked.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The names of the classes that no finite instance populates.
    pub fn dead_classes(&self) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
        self.dead
            .iter()
            .filter_map(|element| element.classifier())
            .map(|class| self.model.class_name(class))
    }

    /// Whether some class, association or behaviour is undecided.
    pub fn has_undecided(&self) -> bool {
        self.all_undecided().next().is_some()
    }

    /// Whether something is undecided for a cause that no suppression or baseline accepts.
    pub fn has_unaccepted_undecided(&self) -> bool {
        self.has_unselected_cause
            || self.findings.iter().any(|finding| finding.explains_undecided)
            || self.all_undecided().any(|entry| entry.cause != UndecidedCause::Skipped)
    }

    /// Whether the model has no class, activity or state machine.
    pub fn is_empty(&self) -> bool {
        self.verdict == Verdict::None && self.activities.is_empty() && self.systems.is_empty()
    }

    pub(crate) fn all_undecided(&self) -> impl Iterator<Item = Undecided> {
        let activities = self.activities.iter().filter_map(|outcome| outcome.undecided.clone());
        let systems = self.systems.iter().filter_map(|outcome| outcome.undecided.clone());
        self.undecided.iter().cloned().chain(activities).chain(systems)
    }

    /// How many of the formal constraints, xors apart, take part in the verdict, and how many there are.
    pub(crate) fn count_invariants(&self) -> (usize, usize) {
        let unchecked: HashSet<Element> =
            self.not_checked.iter().map(|entry| entry.element).collect();
        let invariants = self.model.constraints.iter().filter(|(_, constraint)| !constraint.is_xor);
        invariants.fold((0, 0), |(checked, total), (id, constraint)| {
            let is_checked = !unchecked.contains(&Element::Constraint(id));
            (
                checked + usize::from(is_checked),
                total + usize::from(is_checked || !constraint.is_informal),
            )
        })
    }

    /// The associations that take no part in the verdict, and why.
    pub(crate) fn list_excluded_associations(
        &self,
    ) -> impl Iterator<Item = (Element, &'static str)> {
        let excluded = self.associations.iter().filter(|&&id| !self.model.joins_classes(id));
        excluded.filter_map(|&id| {
            Some((Element::Association(id), self.model.get_exclusion_reason(id)?))
        })
    }

    fn check_behaviours(&mut self, search: SearchOptions, deadline: Deadline) {
        let Self { model, findings, not_checked, .. } = self;
        self.activities = (0..model.activities.len())
            .map(|number| activity::check(model, number, deadline, findings, not_checked))
            .collect();
        self.systems = machine::check(model, search, deadline, findings, not_checked);
        not_checked.extend(
            model.unmodelled.iter().map(|&(element, reason)| Unchecked::informal(element, reason)),
        );
        if !model.undrawn.is_empty() {
            let message = format!(
                "{} that no diagram shows: set aside",
                counted(model.undrawn.len(), "element")
            );
            findings.push(Finding::new(&UNDRAWN_ELEMENTS, model.undrawn.clone(), message));
        }
    }

    pub(crate) fn judge(&self) -> Verdict {
        if self.dead.iter().any(|element| element.classifier().is_some()) {
            Verdict::Unsatisfiable
        } else if self.undecided.iter().any(|entry| {
            entry.cause == UndecidedCause::Skipped || entry.element.classifier().is_some()
        }) {
            Verdict::Undecided
        } else if self.classes.is_empty() {
            Verdict::None
        } else {
            Verdict::Satisfiable
        }
    }
}

impl Model {
    /// Decides every class, association, activity and system of state machines, and explains each fault.
    /// What is not settled within `timeout` is undecided.
    pub fn check(self, timeout: Duration) -> Report {
        self.check_with(timeout, SearchOptions::default())
    }

    /// As [`Self::check`], with other limits for state machines.
    pub fn check_with(self, timeout: Duration, search: SearchOptions) -> Report {
        let (hierarchy, deadline) = (Hierarchy::new(&self), Deadline::after(timeout));
        let (verified, lints) = side_by_side(
            self.classifiers.len(),
            || self.verify(&hierarchy, deadline),
            || lint(&hierarchy),
        );
        let mut report = Report { model: self, ..verified };
        report.findings.extend(lints);
        report.check_behaviours(search, deadline);
        report.findings.sort_by_cached_key(|finding| {
            (finding.severity, finding.causes.iter().any(|cause| cause.is_assumed(&report.model)))
        });
        report.verdict = report.judge();
        report
    }

    /// A report that lacks only its model, its verdict and the findings on well-formedness.
    fn verify(&self, hierarchy: &Hierarchy, deadline: Deadline) -> Report {
        let start = Instant::now();
        let ontology = transform(&View::new(hierarchy, &Scope::whole(self), &[]));
        let transforming = start.elapsed();
        let decision = decide(&ontology.axioms, deadline);
        let timings = Timings { transforming, reasoning: start.elapsed() - transforming };

        let (mut live_classes, mut dead, mut undecided) = (Vec::new(), Vec::new(), Vec::new());
        for (entity, status) in decision.statuses() {
            match status {
                Status::Live => {
                    live_classes.extend(matches!(entity, Entity::Concept(_)).then_some(entity))
                }
                _ if self.is_association_class(element(entity)) => {}
                Status::Dead => dead.push(entity),
                Status::Undecided(doubt) => {
                    undecided.push(Undecided::from_reasoner(element(entity), doubt))
                }
            }
        }
        let faults = if dead.is_empty() { Vec::new() } else { decision.faults() };
        drop(decision);
        let mut findings = explain(hierarchy, &ontology, faults, deadline, |_| true);
        findings.iter_mut().for_each(|finding| {
            finding.consequences.retain(|&element| !self.is_association_class(element))
        });
        if undecided.is_empty() {
            findings.extend(hidden_consequences(self, &ontology, &dead, deadline));
        }
        let mut not_checked = find_unchecked_constraints(self, &ontology, &live_classes, deadline);
        findings.extend(not_checked.iter().filter_map(|entry| report_unchecked(self, entry)));
        not_checked.extend(self.list_omissions());
        undecided.extend(not_checked.iter().filter_map(Undecided::from_unchecked));
        Report {
            verdict: Verdict::None,
            findings,
            timings,
            model: Model::default(),
            classes: self
                .classifiers
                .iter()
                .map(|(id, _)| id)
                .filter(|&id| self.has_objects(id))
                .collect(),
            associations: self.associations.iter().map(|(id, _)| id).collect(),
            activities: Vec::new(),
            systems: Vec::new(),
            dead: dead.into_iter().map(element).collect(),
            undecided,
            not_checked,
            can_fail: ontology.axioms.iter().any(can_empty_a_class),
            shared_count: 0,
            withheld: Vec::new(),
            has_unselected_cause: false,
            unused_suppressions: Vec::new(),
        }
    }

    /// An association class is one element, and stands or falls as a class.
    pub(crate) fn is_association_class(&self, element: Element) -> bool {
        let Element::Association(id) = element else { return false };
        self[id].class.is_some_and(|class| self[class].label.place == self[id].label.place)
    }
}

fn can_empty_a_class(axiom: &Axiom) -> bool {
    match axiom {
        Axiom::AtLeast(..)
        | Axiom::TupleAtLeast(..)
        | Axiom::Disjoint(_)
        | Axiom::Exclusive(..) => true,
        Axiom::AnyOf(_, conditions) => {
            conditions.is_empty()
                || conditions.iter().any(|condition| !matches!(condition, Condition::Is(_)))
        }
        Axiom::Relates(signature) => signature.class.is_some(),
        Axiom::Depends { order, .. } => Order::STRICT.contains(order),
        _ => false,
    }
}
