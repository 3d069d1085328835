//! Bounds on the number of links.

use super::ids::association_relation;
use super::xor::Waiver;
use super::{Transformation, View, concept};
use crate::model::{Cause, Element, Unchecked};
use crate::ontology::{Axiom, Condition, Ontology, Role};

pub const MULTIPLICITY: Transformation = Transformation {
    name: "Multiplicity",
    meaning: "Each object of the far end's class has that many links. A list such as `1,3..5` allows only those counts. \
              The bounds of a qualified end count per key, so the end counts as `0..*`. \
              A unique end counts distinct objects, and a non-unique end counts links.",
    owl: "`rdfs:subClassOf` qualified cardinality restrictions, with an `owl:unionOf` for each gap in a list",
    apply: binary_bounds,
};

pub const N_ARY_MULTIPLICITY: Transformation = Transformation {
    name: "Multiplicity of an n-ary end",
    meaning: "Counts the links for each combination of objects at the other ends.",
    owl: "The annotations `ucl:minPerTuple` and `ucl:maxPerTuple`",
    apply: tuple_bounds,
};

fn binary_bounds(view: &View, ontology: &mut Ontology) {
    for (end, role) in view.far_ends() {
        let bounds = view.multiplicity(end);
        let holder = || view.model.holder(end).map(concept);
        let mut either = |conditions: Vec<Condition>, causes: &[Cause]| {
            if let Some(holder) = holder() {
                ontology.add(Axiom::AnyOf(holder, conditions.into()), causes.iter().copied());
            }
        };
        for &(below, above) in &bounds.gaps {
            either(
                vec![Condition::AtMost(role, below), Condition::AtLeast(role, above)],
                &[Cause::Lower(end), Cause::Upper(end)],
            );
        }
        match view.xors.waiver(role) {
            _ if bounds.lower == 0 => {}
            None => ontology.add(Axiom::AtLeast(role, bounds.lower), [Cause::Lower(end)]),
            Some(Waiver::Unchecked) => {}
            Some(Waiver::For(classes)) => {
                if bounds.lower > 1 {
                    either(
                        vec![Condition::AtMost(role, 0), Condition::AtLeast(role, bounds.lower)],
                        &[Cause::Lower(end)],
                    );
                }
                // The xor is on a subclass, so the holder's other objects keep the bound.
                if !classes.iter().any(|&class| Some(class) == holder()) {
                    let excuses = classes.iter().copied().map(Condition::Is);
                    either(
                        [Condition::AtLeast(role, 1)].into_iter().chain(excuses).collect(),
                        &[Cause::Lower(end)],
                    );
                }
            }
        }
        if let Some(upper) = bounds.upper.limit() {
            ontology.add(Axiom::AtMost(role, upper), [Cause::Upper(end)]);
        }
    }
}

fn tuple_bounds(view: &View, ontology: &mut Ontology) {
    for id in view.associations().filter(|&id| view.model[id].ends.len() > 2) {
        for (&end, index) in view.model[id].ends.iter().zip(0..) {
            let (bounds, role) =
                (view.multiplicity(end), Role { relation: association_relation(id), end: index });
            if bounds.lower > 0 && view.xors.waiver(role).is_none() {
                ontology.add(Axiom::TupleAtLeast(role, bounds.lower), [Cause::Lower(end)]);
            }
            if let Some(upper) = bounds.upper.limit() {
                ontology.add(Axiom::TupleAtMost(role, upper), [Cause::Upper(end)]);
            }
            if !bounds.gaps.is_empty() || view.model[end].is_composite {
                let reason = "only the least and greatest count of an n-ary end are checked";
                ontology.unchecked.push(Unchecked::formal(Element::Property(end), reason));
            }
        }
    }
}
