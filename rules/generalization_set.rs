//! `{disjoint}` and `{complete}`.

use itertools::Itertools;

use super::{Transformation, View, concept};
use crate::model::{Cause, Element, Unchecked};
use crate::ontology::{Axiom, Condition, Ontology};

pub const GENERALIZATION_SET: Transformation = Transformation {
    name: "Generalization set",
    meaning: "`disjoint`: no object is in two of its subclasses. `complete`: each object of the superclass is in one at least.",
    owl: "`owl:AllDisjointClasses`; `rdfs:subClassOf` an `owl:unionOf`",
    apply: sets,
};

fn sets(view: &View, ontology: &mut Ontology) {
    let model = view.model;
    for &id in &view.scope.sets {
        let kept =
            model[id].members.iter().filter(|&&member| view.keeps(Cause::Generalization(member)));
        let members = kept.map(|&member| &model[member]).collect_vec();
        let classes =
            members.iter().map(|member| member.specific).filter(|&sub| model.has_objects(sub));
        let subs = classes.map(concept).sorted_unstable().dedup().collect_vec();
        if model[id].is_disjoint && subs.len() > 1 && view.keeps(Cause::Disjoint(id)) {
            ontology.add(Axiom::Disjoint(subs.as_slice().into()), [Cause::Disjoint(id)]);
        }
        if !model[id].is_covering || subs.is_empty() || !view.keeps(Cause::Covering(id)) {
            continue;
        }
        let are_classes =
            members.iter().all(|m| model.has_objects(m.specific) && model.has_objects(m.general));
        match members.iter().map(|member| member.general).all_equal_value() {
            Ok(general) if are_classes => {
                let alternatives = subs.into_iter().map(Condition::Is).collect();
                ontology.add(Axiom::AnyOf(concept(general), alternatives), [Cause::Covering(id)]);
            }
            _ if members.iter().all(|member| !model.has_objects(member.general)) => {}
            _ => ontology.unchecked.push(Unchecked::formal(
                Element::Set(id),
                "it is complete, but does not divide one class into classes",
            )),
        }
    }
}
