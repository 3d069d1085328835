//! The commonest fault in real files: a part with several mandatory owners.

use foldhash::HashSet;
use itertools::Itertools;

use super::conflict::Conflict;
use super::facts::{must_be_part, remark, sentence};
use crate::finding::Remark;
use crate::model::{Cause, Element, Hierarchy, Model, PropertyId};
use crate::reason::Argument;

/// A composition that a part cannot do without.
#[derive(Clone, Copy)]
pub struct Owner {
    pub part: PropertyId,
    pub whole: PropertyId,
}

/// If two mandatory owners are the whole conflict: those, and any more that the part has.
pub fn mandatory_owners(
    hierarchy: &Hierarchy,
    subject: Element,
    conflict: &Conflict,
) -> Vec<Owner> {
    let model = hierarchy.model;
    let (Element::Classifier(class), Argument::Clash) = (subject, &conflict.argument) else {
        return Vec::new();
    };
    let compositions = conflict.causes.iter().filter_map(|cause| match cause {
        Cause::Composition(part) => Some(Owner { part: *part, whole: model.opposite(*part)? }),
        _ => None,
    });
    let mut owners = compositions
        .filter(|owner| conflict.causes.contains(&Cause::Lower(owner.whole)))
        .collect_vec();
    let others =
        conflict.causes.iter().filter(|cause| !matches!(cause, Cause::Generalization(_))).count();
    if owners.len() != 2 || others != 4 {
        return Vec::new();
    }
    // One that is refined or under an xor may not be a further owner at all.
    let parts = hierarchy
        .ancestors(class)
        .into_iter()
        .flat_map(|class| hierarchy.part_ends(class))
        .copied();
    let further = parts
        .filter(|&part| owners.iter().all(|owner| owner.part != part))
        .filter_map(|part| Some(Owner { part, whole: model.opposite(part)? }));
    let mut further = further
        .filter(|owner| {
            model[owner.whole].multiplicity.lower > 0
                && !model[owner.whole].is_qualified
                && model.class_at(owner.whole).is_some()
        })
        .collect_vec();
    if !further.is_empty() {
        let refined = model
            .refinements
            .iter()
            .flat_map(|refinement| [refinement.narrow, refinement.wide])
            .map(|end| model.relationship(end));
        let specialised = model
            .specializations
            .iter()
            .flat_map(|pair| [pair.0, pair.1])
            .map(Element::Association);
        let chosen = model
            .constraints
            .values()
            .filter(|rule| rule.is_xor)
            .flat_map(|xor| &xor.constrained)
            .filter_map(|&listed| model.links_of(listed));
        let entangled: HashSet<Element> = refined.chain(specialised).chain(chosen).collect();
        further.retain(|owner| !entangled.contains(&model.relationship(owner.part)));
    }
    owners.extend(further);
    owners.sort_by_key(|owner| model[owner.whole].label.place);
    owners
}

pub fn tell(model: &Model, conflict: &Conflict, owners: &[Owner]) -> Vec<Remark> {
    let inherited = conflict
        .causes
        .iter()
        .filter(|cause| matches!(cause, Cause::Generalization(_)))
        .map(|&cause| remark(model, &[cause]));
    let owned = owners.iter().map(|&Owner { part, whole }| {
        Remark::new(sentence(must_be_part(model, part, whole)), [Element::Property(whole)])
    });
    inherited.chain(owned).collect()
}
