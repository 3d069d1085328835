//! What a verdict leaves out, and when that makes it undecided.

use foldhash::HashSet;
use itertools::Itertools;

use crate::deadline::Deadline;
use crate::finding::{Finding, UNCHECKED_CONSTRAINT, UNUSABLE_XOR, Undecided, UndecidedCause};
use crate::model::{Element, Model, OmissionKind, Unchecked};
use crate::ontology::{Axiom, Entity, Ontology};
use crate::reason::{Doubt, Instance, Sample, Status, decide, sample};
use crate::rules::concept;

/// Limits on the instances that confirm a «singleton».
const MAX_SAMPLE_OBJECTS: usize = 10_000;
const MAX_SAMPLE_COUNT: usize = 100;

impl Undecided {
    pub fn from_reasoner(element: Element, doubt: Doubt) -> Self {
        let cause =
            if doubt == Doubt::Timeout { UndecidedCause::Time } else { UndecidedCause::Method };
        Self { element, cause, reason: describe_doubt(doubt).into() }
    }

    pub fn from_unchecked(unchecked: &Unchecked) -> Option<Self> {
        let Unchecked { element, reason, is_formal } = unchecked;
        is_formal.then(|| Self {
            element: *element,
            cause: UndecidedCause::Skipped,
            reason: reason.clone(),
        })
    }
}

pub fn describe_doubt(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Timeout => "the time ran out; `--timeout` allows more",
        Doubt::Incomplete => {
            "its subsets, redefinitions or n-ary bounds gave neither a refutation nor an instance"
        }
        Doubt::Rejected => "the checker rejected the evidence, which is a defect in uclaont",
    }
}

/// The constraints that the verdict on `live_classes` does not take into account.
pub fn find_unchecked_constraints(
    model: &Model,
    ontology: &Ontology,
    live_classes: &[Entity],
    deadline: Deadline,
) -> Vec<Unchecked> {
    let mut unchecked = ontology.unchecked.clone();
    if !ontology.provisional.is_empty() {
        let added = ontology.provisional.iter().map(|entry| &entry.1);
        let axioms = ontology.axioms.iter().chain(added).cloned().collect_vec();
        let decision = decide(&axioms, deadline);
        let confirmed: HashSet<Entity> = decision
            .statuses()
            .filter(|entry| entry.1 == Status::Live)
            .map(|entry| entry.0)
            .collect();
        if !live_classes.iter().all(|class| confirmed.contains(class)) {
            unchecked.extend(ontology.provisional.iter().map(|entry| entry.0.clone()));
        }
    }
    if model.classifiers.values().any(|class| class.is_singleton)
        && !confirm_singletons(model, &ontology.axioms, live_classes, deadline)
    {
        let singletons = model.classifiers.iter().filter(|(_, class)| class.is_singleton);
        let reason = "it is a «singleton», and not every class has a known instance with at most one object of it";
        unchecked
            .extend(singletons.map(|(id, _)| Unchecked::formal(Element::Classifier(id), reason)));
    }
    unchecked.into_iter().unique_by(|entry| (entry.element, entry.reason.clone())).collect()
}

/// Whether each live class is populated by an instance that has at most one object of each singleton.
fn confirm_singletons(
    model: &Model,
    axioms: &[Axiom],
    live_classes: &[Entity],
    deadline: Deadline,
) -> bool {
    let find_populated = |classes: &[Entity]| match sample(
        axioms,
        &classes.iter().copied().collect(),
        MAX_SAMPLE_OBJECTS,
        deadline,
    ) {
        Ok(Sample::Instance(instance)) if find_broken_singletons(model, &instance).is_empty() => {
            instance.objects.into_iter().flatten().map(Entity::Concept).collect()
        }
        _ => HashSet::default(),
    };
    let mut populated = find_populated(live_classes);
    let mut remaining_samples = MAX_SAMPLE_COUNT;
    live_classes.iter().all(|class| {
        if !populated.contains(class) && remaining_samples > 0 {
            remaining_samples -= 1;
            populated.extend(find_populated(&[*class]));
        }
        populated.contains(class)
    })
}

pub fn find_broken_singletons(model: &Model, instance: &Instance) -> Vec<Element> {
    let object_counts = std::cell::LazyCell::new(|| instance.objects.iter().flatten().counts());
    let singletons =
        model.classifiers.iter().filter(|(_, class)| class.is_singleton).map(|(id, _)| id);
    let broken =
        singletons.filter(|&id| object_counts.get(&concept(id)).is_some_and(|&count| count > 1));
    broken.map(Element::Classifier).collect()
}

/// The finding that names an unchecked constraint, so that a user can accept it.
pub fn report_unchecked(model: &Model, unchecked: &Unchecked) -> Option<Finding> {
    let Unchecked { element, ref reason, is_formal } = *unchecked;
    let (rule, subject) = match element {
        Element::Constraint(id) if model[id].is_xor => (&UNUSABLE_XOR, "an xor".into()),
        _ if is_formal => (&UNCHECKED_CONSTRAINT, model.title(element)),
        _ => return None,
    };
    let message = format!("{subject} is not checked: {reason}");
    Some(Finding { explains_undecided: is_formal, ..Finding::new(rule, vec![element], message) })
}

impl Model {
    /// What the readers left out.
    pub(crate) fn list_omissions(&self) -> impl Iterator<Item = Unchecked> {
        self.omissions.iter().zip(0..).map(|(omission, index)| Unchecked {
            element: Element::Omission(index),
            reason: omission.reason().into(),
            is_formal: omission.kind.is_formal(),
        })
    }

    /// Whether formal input was not understood, or a diagram lacks a file that is part of its text.
    pub fn is_read_in_part(&self) -> bool {
        self.omissions.iter().any(|omission| {
            let is_text = !self.files[omission.label.place.file as usize].script.text.is_empty();
            omission.kind.is_formal() || (is_text && omission.kind == OmissionKind::MissingFile)
        })
    }
}
