//! `subsets`, `redefines`, and generalizations between associations.

use foldhash::HashSet;

use super::{Transformation, View, role_towards};
use crate::graph::reachable;
use crate::model::{
    AssociationId, Cause, Element, PropertyId, PropertyRole, Refinement, Unchecked, Upper,
};
use crate::ontology::{Axiom, Ontology, Role};

pub const REFINEMENT: Transformation = Transformation {
    name: "Subsets, redefines, association generalization",
    meaning: "Each link is also a link of the wider association. \
              With `redefines`, objects of the redefining class have no other links in it.",
    owl: "`rdfs:subPropertyOf`; for `redefines` also the annotation `ucl:redefines`, and what follows for the far class",
    apply: refinements,
};

/// A refinement between two things that take part.
pub struct Tie {
    cause: Cause,
    /// The narrow role and the wide one, if they can be told.
    pub roles: Option<[Role; 2]>,
    /// The wide association or attribute.
    wide: Element,
}

fn refinements(view: &View, ontology: &mut Ontology) {
    for &Tie { cause, roles, wide } in &view.ties {
        match (roles, cause) {
            (Some([narrow, wide]), Cause::Redefines(_)) => {
                ontology.add(Axiom::Redefines { narrow, wide }, [cause])
            }
            (Some([narrow, wide]), _) => ontology.add(Axiom::SubRole { narrow, wide }, [cause]),
            (None, _) => {
                let reason = "it refines another association, but their ends cannot be paired";
                ontology.unchecked.push(Unchecked {
                    is_formal: limits_links(view, wide),
                    ..Unchecked::formal(cause.element(), reason)
                });
            }
        }
    }
}

/// Whether more links in an association, or in one that it refines, could break a constraint.
fn limits_links(view: &View, links: Element) -> bool {
    let model = view.model;
    let get_wider = |narrow| {
        let ties =
            view.ties.iter().filter(move |tie| model.links_of(tie.cause.element()) == Some(narrow));
        ties.map(|tie| tie.wide)
    };
    reachable([links], get_wider).into_iter().any(|links| {
        let Element::Association(id) = links else { return true };
        let is_limited = |&end: &PropertyId| {
            model[end].multiplicity.upper != Upper::Unlimited || model[end].is_composite
        };
        model[id].class.is_some() || model[id].ends.iter().any(is_limited)
    })
}

pub fn ties(view: &View) -> Vec<Tie> {
    let model = view.model;
    let takes_part = |end: PropertyId| match model[end].role {
        PropertyRole::End(association) => model.joins_classes(association),
        PropertyRole::Attribute(_) => role_towards(model, end).is_some(),
    };
    let roles = |narrow, wide| Some([role_towards(model, narrow)?, role_towards(model, wide)?]);
    let mut ties = Vec::new();
    let mut stated = HashSet::default();
    for &Refinement { narrow, wide, redefines } in &view.scope.refinements {
        let cause = if redefines { Cause::Redefines(narrow) } else { Cause::Subsets(narrow) };
        if takes_part(narrow) && takes_part(wide) {
            stated.insert((model.relationship(narrow), model.relationship(wide)));
            ties.push(Tie { cause, roles: roles(narrow, wide), wide: model.relationship(wide) });
        }
    }
    for &(narrow, wide) in &view.scope.specializations {
        let is_implied =
            stated.contains(&(Element::Association(narrow), Element::Association(wide)));
        if model.joins_classes(narrow) && model.joins_classes(wide) && !is_implied {
            let end = model[narrow].ends[0];
            let roles = counterpart(view, narrow, wide).and_then(|wide_end| roles(end, wide_end));
            ties.push(Tie { cause: Cause::Subsets(end), roles, wide: Element::Association(wide) });
        }
    }
    ties.retain(|tie| view.keeps(tie.cause));
    ties
}

/// The end of `wide` that the first end of `narrow` specialises: by type, then by name.
fn counterpart(view: &View, narrow: AssociationId, wide: AssociationId) -> Option<PropertyId> {
    let model = view.model;
    let (&[first, second], &[one, other]) = (&model[narrow].ends[..], &model[wide].ends[..]) else {
        return None;
    };
    let conforms = |narrow, wide| {
        let classes = model.class_at(narrow).zip(model.class_at(wide));
        classes.is_some_and(|(specific, general)| view.hierarchy.conforms(specific, general))
    };
    let name = |end: PropertyId| &model[model[end].label.name];
    let is_namesake = |narrow, wide| !name(narrow).is_empty() && name(narrow) == name(wide);
    let fit = |one, other| {
        (conforms(first, one) && conforms(second, other))
            .then(|| is_namesake(first, one) || is_namesake(second, other))
    };
    match fit(one, other).cmp(&fit(other, one)) {
        std::cmp::Ordering::Greater => Some(one),
        std::cmp::Ordering::Less => Some(other),
        std::cmp::Ordering::Equal => None,
    }
}
