//! Derived unions.

use itertools::Itertools;

use super::{Transformation, View, concept};
use crate::model::{Element, Unchecked};
use crate::ontology::{Axiom, Condition, Ontology};

pub const UNION: Transformation = Transformation {
    name: "`{union}`",
    meaning: "Each link is a link of an end that subsets it. Without such ends it is an extension point. \
              It never makes a class dead: if no instance is found that meets it, a pass is undecided.",
    owl: "None",
    apply: add_unions,
};

/// Links outside the subsets can be deleted, provided that the subsets alone meet the lower bounds.
fn add_unions(view: &View, ontology: &mut Ontology) {
    let model = view.model;
    let subsets = std::cell::LazyCell::new(|| {
        let pairs = view.ties.iter().filter_map(|tie| tie.roles);
        pairs
            .flat_map(|[narrow, wide]| [(wide, narrow), (wide.inverse(), narrow.inverse())])
            .into_group_map()
    });
    for (union, role) in view.far_ends().filter(|&(end, _)| model[end].is_union) {
        for (end, role) in [(Some(union), role), (model.opposite(union), role.inverse())] {
            if let Some(end) = end
                && let lower @ 1.. = view.multiplicity(end).lower
                && let Some((holder, narrower)) = model.holder(end).zip(subsets.get(&role))
            {
                let conditions =
                    narrower.iter().unique().map(|&role| Condition::AtLeast(role, lower));
                let reason = "it is a derived union, and no instance was found in which its subsets alone meet its lower bounds";
                ontology.provisional.push((
                    Unchecked::formal(Element::Property(union), reason),
                    Axiom::AnyOf(concept(holder), conditions.collect()),
                ));
            }
        }
    }
}
