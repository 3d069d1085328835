//! Parts and their owners.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Transformation, View};
use crate::graph::reachable;
use crate::model::Cause;
use crate::ontology::{Axiom, Ontology, Relation};

pub const COMPOSITION: Transformation = Transformation {
    name: "Composition",
    meaning: "An object has at most one owner, through one composition, and ownership has no cycle. \
              Compositions that are tied by subsets or redefines count as the same one.",
    owl: "Subproperties of the functional, asymmetric `ucl:directlyPartOf`, whose parts are disjoint",
    apply: compositions,
};

fn compositions(view: &View, ontology: &mut Ontology) {
    let pairs = view
        .ties
        .iter()
        .filter_map(|tie| tie.roles)
        .map(|[narrow, wide]| (narrow.relation, wide.relation));
    let tied = pairs.flat_map(|(narrow, wide)| [(narrow, wide), (wide, narrow)]).into_group_map();
    let mut families: HashMap<Relation, Relation> = HashMap::default();
    for (end, role) in view.far_ends().filter(|&(end, _)| view.model[end].is_composite) {
        let first = role.relation;
        if tied.contains_key(&first) && !families.contains_key(&first) {
            let members = reachable([first], |relation| tied[&relation].iter().copied());
            families.extend(members.into_iter().map(|member| (member, first)));
        }
        if view.keeps(Cause::Composition(end)) {
            let family = families.get(&first).copied().unwrap_or(first);
            ontology.add(Axiom::Owner { role: role.inverse(), family }, [Cause::Composition(end)]);
        }
    }
}
