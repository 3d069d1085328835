//! Associations, association classes, and attributes that are typed by a class.

use super::ids::association_relation;
use super::{Transformation, View, concept, role_towards};
use crate::model::{AssociationId, Element, LinkCounting, PropertyId, Unchecked, Upper};
use crate::ontology::{Axiom, Ontology, Signature};

pub const ASSOCIATION: Transformation = Transformation {
    name: "Association, association class",
    meaning: "Links between objects. The same objects are linked once at most, unless an end is not unique. \
              An association class has one object for each link. \
              An association that touches anything but classes, or has a static end, takes no part.",
    owl: "`owl:ObjectProperty` with domain, range and inverse. An association class or an n-ary association \
          is also a class with one functional property for each end",
    apply: associations,
};

pub const CLASS_ATTRIBUTE: Transformation = Transformation {
    name: "Attribute typed by a class",
    meaning: "An association whose other end is `0..*`. A static attribute takes no part.",
    owl: "As an association",
    apply: class_attributes,
};

fn associations(view: &View, ontology: &mut Ontology) {
    let model = view.model;
    for id in view.associations() {
        let association = &model[id];
        let counting = model.get_link_counting_at(association.ends[0]);
        let signature = Signature {
            relation: association_relation(id),
            ends: association
                .ends
                .iter()
                .filter_map(|&end| model.class_at(end))
                .map(concept)
                .collect(),
            class: association.class.filter(|&class| model.has_objects(class)).map(concept),
            is_unique: matches!(counting, LinkCounting::DistinctTuples(_))
                || !association.ends.iter().any(|&end| model.allows_repeats(end)),
        };
        if !is_counted_exactly(view, id, counting) {
            let reason =
                "its ends count both links and distinct objects, which is checked only in part";
            ontology.unchecked.push(Unchecked::formal(Element::Association(id), reason));
        }
        ontology.add(Axiom::Relates(signature.into()), []);
    }
}

/// Whether every instance of the axioms can be turned into one of the association as it is drawn.
fn is_counted_exactly(view: &View, id: AssociationId, counting: LinkCounting) -> bool {
    let (model, ends) = (view.model, &view.model[id].ends);
    match counting {
        LinkCounting::Uniform => true,
        LinkCounting::DistinctTuples(end) => {
            model[end].multiplicity.lower <= 1 || !view.is_refined(association_relation(id))
        }
        // All the links of an object can lead to one partner, if that may have any number of them.
        LinkCounting::RepeatedLinks => {
            let is_free = |&end: &PropertyId| {
                let bounds = view.multiplicity(end);
                let is_waived =
                    role_towards(model, end).is_some_and(|role| view.xors.waiver(role).is_some());
                let most_needed = u64::from(!model.allows_repeats(end));
                bounds.lower <= most_needed
                    && bounds.upper == Upper::Unlimited
                    && bounds.gaps.is_empty()
                    && !is_waived
            };
            ends.len() == 2
                && ends.iter().all(is_free)
                && !view.is_refined(association_relation(id))
        }
    }
}

fn class_attributes(view: &View, ontology: &mut Ontology) {
    let model = view.model;
    for &id in &view.scope.attributes {
        if let Some(role) = role_towards(model, id) {
            let ends =
                model.holder(id).into_iter().chain(model.class_at(id)).map(concept).collect();
            let signature = Signature {
                relation: role.relation,
                ends,
                class: None,
                is_unique: model[id].is_unique,
            };
            ontology.add(Axiom::Relates(signature.into()), []);
        }
    }
}
