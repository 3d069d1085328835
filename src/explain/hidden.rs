//! Consequences that the drawing does not show: a range that is never used, or a subclass that
//! must be its whole superclass.
//!
//! Each is put to the reasoner as a *probe*: a new subclass for the objects that would be an
//! exception. If the probe is dead, there are none.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::argument::facts;
use super::conflict::{Conflict, Reducer};
use crate::deadline::{Budget, Deadline};
use crate::english::{a, counted};
use crate::finding::{EQUAL_SUBCLASS, Finding, Remark, UNUSED_RANGE};
use crate::graph::components;
use crate::model::{Cause, Element, GeneralizationId, Model, PropertyId, Upper};
use crate::ontology::{Axiom, Concept, Condition, Entity, Ontology, Role};
use crate::reason::{Status, decide};
use crate::rules::{concept, end_of, player};

/// Larger models, and those with more to probe, are not searched.
const MAX_AXIOMS: usize = 20_000;
const MAX_PROBES: usize = 200;
const WORK: usize = 500_000;

#[derive(Clone, Copy)]
enum Claim {
    /// Every holder of the end has just this many links.
    Always(PropertyId, u64),
    Equal(GeneralizationId),
}

struct Probe {
    claim: Claim,
    class: Concept,
    exception: Condition,
}

pub fn hidden_consequences(
    model: &Model,
    ontology: &Ontology,
    dead: &[Entity],
    deadline: Deadline,
) -> Vec<Finding> {
    let mut probes =
        if ontology.axioms.len() <= MAX_AXIOMS { probes(model, ontology) } else { Vec::new() };
    let dead: HashSet<&Entity> = dead.iter().take_while(|_| !probes.is_empty()).collect();
    let lost = model
        .generalizations
        .values()
        .filter(|line| dead.contains(&Entity::Concept(concept(line.specific))));
    let bereaved: HashSet<Concept> = lost.map(|line| concept(line.general)).collect();
    probes.retain(|probe| {
        let named = Axiom::AnyOf(probe.class, [probe.exception].into()).entities();
        // A dead sibling has a finding of its own, which says more.
        let is_bereaved = matches!(probe.claim, Claim::Equal(_)) && bereaved.contains(&probe.class);
        !is_bereaved && named.iter().all(|entity| !dead.contains(entity))
    });
    if probes.is_empty() || probes.len() > MAX_PROBES {
        return Vec::new();
    }
    let mut probed = Ontology {
        axioms: ontology.axioms.clone(),
        causes: ontology.causes.clone(),
        ..Ontology::default()
    };
    let subjects = || (model.classifiers.len()..).map(Concept::from);
    for (probe, sub) in probes.iter().zip(subjects()) {
        probed.add(Axiom::SubClass { sub, sup: probe.class }, []);
        probed.add(Axiom::AnyOf(sub, [probe.exception].into()), []);
    }
    let decision = decide(&probed.axioms, deadline.within(&Budget::new(WORK)));
    let reducer = Reducer::new(&probed, deadline);
    let refuted: HashSet<Entity> =
        decision.statuses().filter(|known| known.1 == Status::Dead).map(|known| known.0).collect();
    let finding = |(probe, subject): (&Probe, Entity)| {
        let conflict =
            reducer.reduce(subject, Conflict::new(&probed, decision.refutation(subject)?));
        report(model, probe.claim, &conflict.causes)
    };
    probes
        .iter()
        .zip(subjects().map(Entity::Concept))
        .filter(|(_, subject)| refuted.contains(subject))
        .filter_map(finding)
        .collect()
}

/// Counting can force something only around a cycle of populations that bound each other.
fn probes(model: &Model, ontology: &Ontology) -> Vec<Probe> {
    let (mut demanding, mut limited, mut edges) =
        (HashSet::default(), HashSet::default(), Vec::new());
    let mut classes = HashMap::default();
    for axiom in &ontology.axioms {
        match *axiom {
            Axiom::Relates(ref signature) => classes.extend(
                signature
                    .class
                    .filter(|_| signature.ends.len() == 2)
                    .map(|class| (signature.relation, class)),
            ),
            Axiom::AtLeast(role, _) => _ = demanding.insert(role),
            Axiom::AtMost(role, _) | Axiom::Owner { role, .. } => _ = limited.insert(role),
            Axiom::SubClass { sub, sup } => edges.push((sub, sup)),
            Axiom::AnyOf(class, ref conditions) => {
                conditions.iter().for_each(|&condition| match condition {
                    Condition::Is(sub) => edges.push((class, sub)),
                    Condition::AtLeast(role, _) => _ = demanding.insert(role),
                    _ => {}
                })
            }
            _ => {}
        }
    }
    let class_of = |role: Role| player(model, role).map(concept);
    let mut counted = Vec::new();
    for &role in demanding.union(&limited) {
        let (own, body) = (class_of(role), classes.get(&role.relation).copied());
        let partner = class_of(role.inverse()).filter(|_| limited.contains(&role.inverse()));
        let outgoing =
            [partner, body].into_iter().filter(|_| demanding.contains(&role)).map(|to| own.zip(to));
        let incoming = body.zip(own).filter(|_| limited.contains(&role));
        counted.extend(outgoing.chain([incoming]).flatten().map(|edge| (role, edge)));
    }
    let tangles = components(
        model.classifiers.len(),
        edges.iter().chain(counted.iter().map(|link| &link.1)).map(|edge| (edge.0.0, edge.1.0)),
    );
    counted.retain(|&(_, (from, to))| tangles[from] == tangles[to]);
    let with_links: HashSet<u32> = counted.iter().map(|&(_, (from, _))| tangles[from]).collect();

    let mut probes = Vec::new();
    for role in counted.iter().flat_map(|link| [link.0, link.0.inverse()]).sorted_unstable().dedup()
    {
        let Some((end, class)) = end_of(model, role.inverse())
            .filter(|&end| !model[end].is_qualified)
            .zip(class_of(role))
        else {
            continue;
        };
        let bounds = &model[end].multiplicity;
        if Upper::Limited(bounds.lower) < bounds.upper && !bounds.is_assumed {
            let fewest = (bounds.lower > 0)
                .then_some((bounds.lower, Condition::AtLeast(role, bounds.lower + 1)));
            let most =
                bounds.upper.limit().map(|upper| (upper, Condition::AtMost(role, upper - 1)));
            probes.extend(fewest.into_iter().chain(most).map(|(count, exception)| Probe {
                claim: Claim::Always(end, count),
                class,
                exception,
            }));
        }
    }
    for (id, generalization) in model.generalizations.iter() {
        let [sub, class] = [generalization.specific, generalization.general].map(concept);
        if sub != class && tangles[sub] == tangles[class] && with_links.contains(&tangles[sub]) {
            probes.push(Probe { claim: Claim::Equal(id), class, exception: Condition::IsNot(sub) });
        }
    }
    probes
}

fn report(model: &Model, claim: Claim, causes: &[Cause]) -> Option<Finding> {
    // What follows without counting is plain from the drawing, or another rule's finding.
    if !causes.iter().any(|cause| matches!(cause, Cause::Lower(_) | Cause::Xor(_)))
        || causes.len() < 3
    {
        return None;
    }
    let mut finding = match claim {
        Claim::Always(end, count) => {
            let (title, holder) =
                (model.title(Element::Property(end)), model.class_name(model.holder(end)?));
            let always = counted(count, &model.type_name(end));
            let message = format!(
                "{title} is drawn {}, but every {holder} has exactly {always}",
                model[end].multiplicity
            );
            Finding::new(&UNUSED_RANGE, vec![Element::Property(end)], message)
        }
        Claim::Equal(id) => {
            let [sub, general] = [model[id].specific, model[id].general];
            let message = format!(
                "every {} must be {}",
                model.class_name(general),
                a(&model.class_name(sub))
            );
            Finding::new(
                &EQUAL_SUBCLASS,
                vec![Element::Classifier(sub), Element::Classifier(general)],
                message,
            )
        }
    };
    finding.argument = facts(model, causes);
    finding.argument.push(Remark::new(
        "These counts balance exactly, which leaves no room for an exception".into(),
        [],
    ));
    Some(finding)
}
