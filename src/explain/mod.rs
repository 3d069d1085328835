//! The feedback component: turns each fault into a finding in the model's own terms, with a least
//! set of causes and verified repairs. Knows nothing of output formats.

mod argument;
mod conflict;
mod cycle;
mod facts;
mod hidden;
mod owners;
mod repair;

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

pub use cycle::growth;
pub use facts::fact;
pub use hidden::hidden_consequences;

use crate::deadline::{Budget, Deadline};
use crate::english::{a, list};
use crate::finding::{self, Finding, Remark, Rule, Severity};
use crate::model::{Cause, Element, Hierarchy, Model, XorSemantics};
use crate::ontology::{Axiom, Entity, Ontology, Order};
use crate::reason::{Argument, Fault, Status, decide};
use crate::rules::element;
use conflict::{Conflict, MAX_REVISITED, Reducer};
use owners::Owner;
use repair::Repairer;

/// The work for seeking the conflicts that assumed bounds hide.
const SECOND_PASS_WORK: usize = 10_000_000;

/// One finding for each fault, if `is_reported` accepts it. Those among drawn bounds come before
/// those that need an assumed one.
pub fn explain(
    hierarchy: &Hierarchy,
    ontology: &Ontology,
    faults: Vec<Fault>,
    deadline: Deadline,
    mut is_reported: impl FnMut(&Finding) -> bool,
) -> Vec<Finding> {
    let model = hierarchy.model;
    let reducer = Reducer::new(ontology, deadline);
    let explained = |ontology: &Ontology, fault| Explained::new(&reducer, ontology, fault);
    let mut conflicts = faults.into_iter().map(|fault| explained(ontology, fault)).collect_vec();
    let is_assumed = |cause: &Cause| cause.is_assumed(model);
    if conflicts.iter().any(|found| {
        found.conflict.causes.len() <= MAX_REVISITED && found.conflict.causes.iter().any(is_assumed)
    }) {
        // A fault that needs an assumed bound may be hiding one that does not.
        let drawn = reducer.without(is_assumed);
        let hidden = decide(&drawn.axioms, deadline.within(&Budget::new(SECOND_PASS_WORK)))
            .faults()
            .into_iter()
            .map(|fault| explained(&drawn, fault));
        conflicts = merged(
            hidden.filter(|found| matches!(found.subject, Entity::Concept(_))).collect(),
            conflicts,
            model,
        );
    }
    let mut repairer = Repairer::new(hierarchy, conflicts.len(), deadline);
    let alternatives = xor_alternatives(model, &conflicts);
    let live_without_choice =
        LazyCell::new(|| find_live_with_optional_xors(model, ontology, deadline));
    let mut findings = Vec::new();
    for found in conflicts {
        let owners = owners::mandatory_owners(hierarchy, element(found.subject), &found.conflict);
        let mut finding = found.to_finding(model, &owners, &alternatives);
        if !is_reported(&finding) {
            continue;
        }
        let has_xor = finding.causes.iter().any(|cause| matches!(cause, Cause::Xor(_)));
        if has_xor
            && model.xor == XorSemantics::ExactlyOne
            && live_without_choice.contains(&found.subject)
        {
            let text = "This conflict disappears with `--xor at-most-one`, under which an object may use no alternative";
            finding.argument.push(Remark::new(text.into(), []));
        }
        finding.repairs = repairer.repairs(found.subject, &found.conflict, &owners);
        findings.push(finding);
    }
    findings
}

/// What is live if an object may use no alternative of an xor.
fn find_live_with_optional_xors(
    model: &Model,
    ontology: &Ontology,
    deadline: Deadline,
) -> HashSet<Entity> {
    let is_drawn_xor =
        |cause: &Cause| matches!(*cause, Cause::Xor(id) if model[id].choice.is_none());
    let kept = ontology.axioms.iter().zip(ontology.causes.iter()).filter(|(axiom, causes)| {
        !(matches!(axiom, Axiom::AnyOf(..)) && causes.iter().any(is_drawn_xor))
    });
    let axioms = kept.map(|(axiom, _)| axiom.clone()).collect_vec();
    let budget = Budget::new(SECOND_PASS_WORK);
    let decision = decide(&axioms, deadline.within(&budget));
    decision.statuses().filter(|entry| entry.1 == Status::Live).map(|entry| entry.0).collect()
}

/// Whether a cause is the default bound at the far end of a plain arrow, which diagrams do not show.
fn is_invisible_bound(model: &Model, cause: Cause) -> bool {
    let label = model.label(cause.element());
    cause.is_assumed(model)
        && label.name.is_empty()
        && matches!(label.namespace, Some(Element::Association(_)))
}

/// For each fault: what it empties itself and what follows, each with a short reason.
pub fn reasons(
    model: &Model,
    ontology: &Ontology,
    faults: Vec<Fault>,
) -> Vec<(Vec<Entity>, String)> {
    let told = |fault: Fault| {
        let (subject, conflict) =
            (element(fault.subject), Conflict::new(ontology, fault.refutation));
        let pointer = format!("See {}, which is dead.", model.title(subject));
        let argument =
            argument::tell(model, &conflict, subject).iter().map(Remark::sentence).join(" ");
        [
            (vec![fault.subject], argument),
            ([fault.companions, fault.consequences].concat(), pointer),
        ]
    };
    faults.into_iter().flat_map(told).collect()
}

struct Explained {
    subject: Entity,
    companions: Vec<Entity>,
    consequences: Vec<Entity>,
    conflict: Conflict,
}

impl Explained {
    fn new(reducer: &Reducer, ontology: &Ontology, fault: Fault) -> Self {
        let Fault { subject, companions, consequences, refutation } = fault;
        Self {
            subject,
            companions,
            consequences,
            conflict: reducer.reduce(subject, Conflict::new(ontology, refutation)),
        }
    }

    fn victims(&self) -> impl Iterator<Item = Entity> {
        [self.subject].into_iter().chain(self.companions.iter().copied())
    }

    fn to_finding(
        &self,
        model: &Model,
        owners: &[Owner],
        alternatives: &HashSet<Element>,
    ) -> Finding {
        let subject = element(self.subject);
        let elements = self.victims().map(element).collect_vec();
        let rule = match subject {
            Element::Classifier(_) if !owners.is_empty() => &finding::SEVERAL_OWNERS,
            Element::Classifier(_) => rule_for(&self.conflict.argument),
            _ if alternatives.contains(&subject) => &finding::DEAD_ALTERNATIVE,
            _ => &finding::DEAD_ASSOCIATION,
        };
        let victims = match elements.len() {
            ..=3 => list(elements.iter().map(|&class| a(&model.name(class))), "or"),
            count => format!("{}, or any of {} other classes", a(&model.name(subject)), count - 1),
        };
        let message = match subject {
            Element::Classifier(_) if !owners.is_empty() => format!(
                "{} needs {} owners, but a part can have only one",
                a(&model.name(subject)),
                owners.len()
            ),
            Element::Classifier(_) if rule == &finding::CONTRADICTION => {
                format!("no system can contain {victims}")
            }
            Element::Classifier(_) => format!("no finite system can contain {victims}"),
            _ if rule == &finding::DEAD_ALTERNATIVE => {
                format!("the alternative {} can never be taken", facts::describe(model, subject))
            }
            _ => format!("{} can never have a link", facts::describe(model, subject)),
        };
        let argument = match owners {
            [] => argument::tell(model, &self.conflict, subject),
            owners => owners::tell(model, &self.conflict, owners),
        };
        let causes = self.conflict.causes.clone();
        let is_doubtful = causes.iter().any(|&cause| is_invisible_bound(model, cause));
        Finding {
            severity: if is_doubtful { Severity::Warning } else { rule.severity },
            argument,
            consequences: self.consequences.iter().copied().map(element).collect(),
            causes,
            ..Finding::new(rule, elements, message)
        }
    }
}

fn rule_for(argument: &Argument) -> &'static Rule {
    match argument {
        Argument::Clash => &finding::CONTRADICTION,
        Argument::Cycle(_) => &finding::CRITICAL_CYCLE,
        Argument::Count(..) | Argument::Cases => &finding::COUNTING_CONFLICT,
        Argument::Endless(Order::Ownership) => &finding::ENDLESS_OWNERSHIP,
        Argument::Endless(_) => &finding::ENDLESS_DEPENDENCY,
    }
}

/// The conflicts among drawn bounds, then those of the whole model that are not the same again.
fn merged(mut drawn: Vec<Explained>, all: Vec<Explained>, model: &Model) -> Vec<Explained> {
    let direct: HashSet<Entity> = drawn.iter().flat_map(Explained::victims).collect();
    let mut listed: HashMap<Entity, usize> = HashMap::default();
    for (number, found) in drawn.iter().enumerate() {
        listed.extend(
            found
                .victims()
                .chain(found.consequences.iter().copied())
                .map(|entity| (entity, number)),
        );
    }
    for mut found in all {
        let is_repeat = direct.contains(&found.subject)
            || !found.conflict.causes.iter().any(|cause| cause.is_assumed(model));
        match listed.get(&found.subject).filter(|_| is_repeat) {
            Some(&number) => {
                let others = found.companions.into_iter().chain(found.consequences);
                drawn[number]
                    .consequences
                    .extend(others.filter(|entity| !listed.contains_key(entity)));
            }
            None => {
                if !listed.is_empty() {
                    found.consequences.retain(|entity| !listed.contains_key(entity));
                }
                drawn.push(found);
            }
        }
    }
    drawn
}

fn xor_alternatives(model: &Model, conflicts: &[Explained]) -> HashSet<Element> {
    let is_needed = conflicts.iter().any(|found| matches!(found.subject, Entity::Relation(_)));
    let xors = model.constraints.values().filter(|constraint| is_needed && constraint.is_xor);
    xors.flat_map(|xor| &xor.constrained).filter_map(|&listed| model.links_of(listed)).collect()
}
