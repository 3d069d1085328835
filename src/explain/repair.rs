//! Proposes edits, and keeps those after which the edited model has the subject live.

use std::cell::OnceCell;

use itertools::Itertools;

use super::conflict::{Conflict, MAX_REVISITED};
use super::cycle::shortfall;
use super::facts::describe;
use super::owners::Owner;
use crate::deadline::{Budget, Deadline};
use crate::english::{a, counted, list};
use crate::finding::Repair;
use crate::model::{Cause, Change, Element, Hierarchy, Model, Upper};
use crate::ontology::Entity;
use crate::reason::{Argument, Status, decide};
use crate::rules::{Neighbours, Scope, View, element, transform};

const MAX_REPAIRS: usize = 3;
/// The most causes of one conflict that are tried.
const MAX_CANDIDATES: usize = 12;
const BASE_WORK: usize = 1_000_000;
const WORK_PER_CONFLICT: usize = 5_000;

pub struct Repairer<'a> {
    hierarchy: &'a Hierarchy<'a>,
    neighbours: OnceCell<Neighbours<'a>>,
    deadline: Deadline<'a>,
    budget: Budget,
}

/// The changes that end one conflict, and those that the subject needs for others.
type Edits = (Vec<Change>, Vec<Change>);

enum Outcome {
    Live,
    Dead(Vec<Cause>),
    Unknown,
}

impl<'a> Repairer<'a> {
    pub fn new(hierarchy: &'a Hierarchy<'a>, conflicts: usize, deadline: Deadline<'a>) -> Self {
        Self {
            hierarchy,
            neighbours: OnceCell::new(),
            deadline,
            budget: Budget::new(BASE_WORK + WORK_PER_CONFLICT * conflicts),
        }
    }

    pub fn repairs(
        &mut self,
        subject: Entity,
        conflict: &Conflict,
        owners: &[Owner],
    ) -> Vec<Repair> {
        let model = self.hierarchy.model;
        if self.budget.is_spent() || conflict.causes.len() > MAX_REVISITED {
            return Vec::new();
        }
        let neighbours = self.neighbours.get_or_init(|| Neighbours::new(self.hierarchy));
        let Some(scope) = neighbours.scope_of(element(subject), MAX_REVISITED) else {
            self.budget.take(MAX_REVISITED);
            return Vec::new();
        };
        let candidates = candidates(model, conflict, owners);
        let mut found = self.verified(subject, &scope, &candidates, &[]);
        if found.is_empty()
            && let Some(first) = candidates.first().and_then(|strengths| strengths.last())
        {
            // The subject is in more than one conflict, and a repair must end them all.
            if let Some(others) = self.complete(subject, &scope, first) {
                found = self.verified(subject, &scope, &candidates, &others);
                found.extend(found.is_empty().then(|| (first.clone(), others)));
            }
        }
        // An xor still needs one live owner, which the other repairs of a part do not.
        if let Some(xor) =
            candidates.iter().flatten().find(|changes| matches!(changes[..], [Change::AddXor(_)]))
            && found.iter().all(|(own, _)| own != xor)
        {
            found.extend(self.complete(subject, &scope, xor).map(|others| (xor.clone(), others)));
        }
        let repair = |(own, others): Edits| {
            let more = match &others[..] {
                [] => String::new(),
                [_] => format!(", together with {}", words(model, &others)),
                _ => format!(
                    ", together with {} that other conflicts need",
                    counted(others.len(), "change")
                ),
            };
            Repair { message: words(model, &own) + &more, changes: [own, others].concat() }
        };
        found.into_iter().map(repair).collect()
    }

    /// The gentlest strength of each candidate that works beside `others`.
    fn verified(
        &mut self,
        subject: Entity,
        scope: &Scope,
        candidates: &[Vec<Vec<Change>>],
        others: &[Change],
    ) -> Vec<Edits> {
        let works = |strengths: &'_ Vec<Vec<Change>>| {
            strengths
                .iter()
                .find(|&own| {
                    matches!(self.check(subject, scope, &[own, others].concat()), Outcome::Live)
                })
                .cloned()
        };
        let is_separate = |strengths: &&Vec<Vec<Change>>| {
            strengths.iter().flatten().all(|change| !others.contains(change))
        };
        candidates
            .iter()
            .filter(is_separate)
            .filter_map(works)
            .take(MAX_REPAIRS)
            .map(|own| (own, others.into()))
            .collect()
    }

    /// The further changes that the subject needs after `own`, none of them spare.
    fn complete(&mut self, subject: Entity, scope: &Scope, own: &[Change]) -> Option<Vec<Change>> {
        let model = self.hierarchy.model;
        let mut changes = own.to_vec();
        loop {
            match self.check(subject, scope, &changes) {
                Outcome::Live => break,
                Outcome::Unknown => return None,
                Outcome::Dead(causes) => {
                    let fresh = likeliest_first(model, &causes)
                        .map(boldest)
                        .find(|change| !changes.contains(change));
                    changes.push(fresh?);
                }
            }
        }
        for place in (own.len()..changes.len().saturating_sub(1)).rev() {
            let spare = changes.remove(place);
            if !matches!(self.check(subject, scope, &changes), Outcome::Live) {
                changes.insert(place, spare);
            }
        }
        Some(changes.split_off(own.len()))
    }

    fn check(&mut self, subject: Entity, scope: &Scope, changes: &[Change]) -> Outcome {
        if self.budget.is_spent() {
            return Outcome::Unknown;
        }
        let ontology = transform(&View::new(self.hierarchy, scope, changes));
        let decision = decide(&ontology.axioms, self.deadline.within(&self.budget));
        match decision.status(subject) {
            Status::Live => Outcome::Live,
            Status::Undecided(_) => Outcome::Unknown,
            Status::Dead => decision.refutation(subject).map_or(Outcome::Unknown, |refutation| {
                Outcome::Dead(Conflict::new(&ontology, refutation).causes)
            }),
        }
    }
}

/// Each candidate in its strengths, gentlest first.
fn candidates(model: &Model, conflict: &Conflict, owners: &[Owner]) -> Vec<Vec<Vec<Change>>> {
    if !owners.is_empty() {
        let optional = |owners: &[Owner]| {
            vec![owners.iter().map(|owner| Change::Lower(owner.whole, 0)).collect_vec()]
        };
        let xor = vec![vec![Change::AddXor(owners.iter().map(|owner| owner.part).collect())]];
        let shared = vec![
            owners[1..]
                .iter()
                .map(|owner| Change::Remove(Cause::Composition(owner.part)))
                .collect(),
        ];
        return vec![optional(owners), xor, shared];
    }
    let shortfall = match &conflict.argument {
        Argument::Cycle(bounds) => Some(shortfall(bounds)),
        _ => None,
    };
    let strengths = |cause| {
        gentlest(model, cause, shortfall)
            .into_iter()
            .chain([boldest(cause)])
            .dedup()
            .map(|change| vec![change])
            .collect()
    };
    likeliest_first(model, &conflict.causes).map(strengths).collect()
}

/// An assumed bound before a drawn one, and a bound before a removal.
fn likeliest_first(model: &Model, causes: &[Cause]) -> impl Iterator<Item = Cause> {
    let rank = |&cause: &Cause| {
        let is_one = cause.bounded_end().is_some_and(|end| model[end].multiplicity.lower <= 1);
        (
            !cause.is_assumed(model),
            cause.bounded_end().is_none(),
            is_one && !cause.is_assumed(model),
            cause,
        )
    };
    causes.iter().copied().k_smallest_relaxed_by_key(MAX_CANDIDATES, rank)
}

fn gentlest(model: &Model, cause: Cause, shortfall: Option<f64>) -> Option<Change> {
    /// Keeps rounding from pushing an exact result past a whole number.
    const NUDGE: f64 = 1.0 + 1e-13;
    let bounds = &model[cause.bounded_end()?].multiplicity;
    match (cause, bounds.upper.limit()) {
        (Cause::Lower(end), upper) => {
            let fitting =
                shortfall.map_or(u64::MAX, |share| (bounds.lower as f64 * share * NUDGE) as u64);
            Some(Change::Lower(
                end,
                fitting.min(bounds.lower.checked_sub(1)?).min(upper.unwrap_or(u64::MAX)),
            ))
        }
        (Cause::Upper(end), Some(upper)) => {
            let fitting = shortfall.map_or(0, |share| (upper as f64 / share / NUDGE).ceil() as u64);
            let upper = i64::try_from(fitting.max(upper + 1).max(bounds.lower)).ok()?;
            Some(Change::Upper(end, Upper::Limited(upper as u64)))
        }
        _ => None,
    }
}

fn boldest(cause: Cause) -> Change {
    match cause {
        Cause::Lower(end) => Change::Lower(end, 0),
        Cause::Upper(end) => Change::Upper(end, Upper::Unlimited),
        other => Change::Remove(other),
    }
}

/// Bounds that change alike are named together.
fn words(model: &Model, changes: &[Change]) -> String {
    let step = |change: &Change| match *change {
        Change::Lower(end, _) | Change::Upper(end, _) => Some((
            end,
            format!(
                "{} -> {}",
                model[end].multiplicity,
                model.multiplicity_after(end, std::slice::from_ref(change))
            ),
        )),
        _ => None,
    };
    let plain = |change: &Change| match *change {
        Change::Remove(Cause::Composition(part)) => Some(describe(model, model.relationship(part))),
        _ => None,
    };
    let is_alike = |first: &Change, second: &Change| {
        plain(first).and(plain(second)).is_some()
            || step(first).zip(step(second)).is_some_and(|(first, second)| first.1 == second.1)
    };
    let group = |alike: &[Change]| match step(&alike[0]) {
        Some((_, step_taken)) => {
            let ends = alike
                .iter()
                .filter_map(step)
                .map(|(end, _)| model.title(Element::Property(end)))
                .collect_vec();
            format!(
                "{}{} {step_taken}",
                list(ends.iter(), "and"),
                if ends.len() > 1 { ", each" } else { "" }
            )
        }
        None if alike.len() > 1 => format!(
            "make {} plain associations",
            list(alike.iter().filter_map(plain).collect_vec().iter(), "and")
        ),
        None => word(model, &alike[0]),
    };
    list(changes.chunk_by(is_alike).map(group).collect_vec().iter(), "and")
}

fn word(model: &Model, change: &Change) -> String {
    let cause = match *change {
        Change::Lower(end, _) => Cause::Lower(end),
        Change::Upper(end, _) => Cause::Upper(end),
        Change::AddXor(ref parts) => {
            return format!(
                "draw an xor across {}",
                list(parts.iter().map(|&part| describe(model, model.relationship(part))), "and")
            );
        }
        Change::Remove(cause) => cause,
    };
    let title = model.title(cause.element());
    match cause {
        Cause::Composition(part) => {
            format!("make {} a plain association", describe(model, model.relationship(part)))
        }
        Cause::Subsets(_) => format!("let {title} subset nothing"),
        Cause::Redefines(_) => format!("let {title} redefine nothing"),
        Cause::Disjoint(_) => format!("make the set {title} overlapping"),
        Cause::Covering(_) => format!("make the set {title} incomplete"),
        Cause::Abstract(_) => format!("make {title} concrete"),
        Cause::Generalization(id) => format!(
            "stop {} being {}",
            model.class_name(model[id].specific),
            a(&model.class_name(model[id].general))
        ),
        Cause::Dependency(id) => {
            let [clients, suppliers] = [&model[id].clients, &model[id].suppliers]
                .map(|side| list(side.iter().map(|&end| model.name(end)), "and"));
            format!("remove the dependency of {clients} on {suppliers}")
        }
        Cause::Xor(_) | Cause::Invariant(_) | Cause::Lower(_) | Cause::Upper(_) => {
            format!("remove the constraint {title}")
        }
    }
}
