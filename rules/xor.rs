//! `{xor}` between associations, in the paper's two cases.

use foldhash::HashMap;
use itertools::Itertools;

use super::ids::player;
use super::{Transformation, View, concept, end_of, entity, role_towards};
use crate::model::{Cause, Change, ClassifierId, ConstraintId, Element, Unchecked, XorSemantics};
use crate::ontology::{Axiom, Concept, Condition, Entity, Ontology, Relation, Role};

pub const XOR: Transformation = Transformation {
    name: "Xor",
    meaning: "With one shared class, each of its objects has links in exactly one alternative. \
              Between the same two classes, no pair is linked by two alternatives, \
              and where all are mandatory at a class its objects use one at least. \
              At a shared class, a lower bound binds only the objects that use that alternative. \
              With `--xor at-most-one` an object may use none. The members of an ISO 19103 «Union» are alternatives too.",
    owl: "`owl:unionOf` and disjoint restrictions; `owl:propertyDisjointWith`",
    apply: xors,
};

const TOO_FEW_ALTERNATIVES: &str = "it is attached to fewer than two associations";
const UNRESOLVED_ALTERNATIVE: &str = "one of its alternatives could not be resolved";

/// The xors of a view, and what they do to lower bounds.
#[derive(Default)]
pub struct Xors {
    /// One that a repair adds has no id.
    shapes: Vec<(Option<ConstraintId>, Result<Shape, &'static str>)>,
    waivers: HashMap<Role, Waiver>,
}

pub enum Waiver {
    /// Objects of these classes need not play the role.
    For(Vec<Concept>),
    /// The role is under an xor that was not understood.
    Unchecked,
}

enum Shape {
    OneClass(ClassifierId, Vec<Role>),
    /// The roles are those of the first class.
    SamePair([ClassifierId; 2], Vec<Role>),
}

fn xors(view: &View, ontology: &mut Ontology) {
    let model = view.model;
    for (id, shape) in &view.xors.shapes {
        let cause = id.map(Cause::Xor);
        let some_of = |class, roles: &[Role]| {
            Axiom::AnyOf(
                concept(class),
                roles.iter().map(|&role| Condition::AtLeast(role, 1)).collect(),
            )
        };
        match shape {
            Ok(Shape::OneClass(class, roles)) => {
                // A member of a «Union» that holds values has no role, and any object can choose it.
                let needs_link = match id.map(|id| &model[id]).filter(|xor| xor.choice.is_some()) {
                    Some(union) => union.constrained.len() == roles.len(),
                    None => model.xor == XorSemantics::ExactlyOne,
                };
                if needs_link {
                    ontology.add(some_of(*class, roles), cause);
                }
                if roles.len() > 1 {
                    ontology.add(Axiom::Exclusive(concept(*class), roles.as_slice().into()), cause);
                }
            }
            Ok(Shape::SamePair(classes, roles)) => {
                ontology.add(Axiom::DisjointRoles(roles.as_slice().into()), cause);
                for (&class, roles) in classes.iter().zip([roles, &inverses(roles)]) {
                    let mandatory = |role: &Role| {
                        end_of(view.model, role.inverse())
                            .filter(|&end| view.multiplicity(end).lower > 0)
                    };
                    if model.xor == XorSemantics::ExactlyOne
                        && let Some(ends) = roles.iter().map(mandatory).collect::<Option<Vec<_>>>()
                    {
                        ontology.add(
                            some_of(class, roles),
                            ends.into_iter().map(Cause::Lower).chain(cause),
                        );
                    }
                }
            }
            Err(reason) => {
                // An xor whose alternatives the files do not list states nothing that could be read.
                ontology.unchecked.extend(id.map(|id| Unchecked {
                    is_formal: ![TOO_FEW_ALTERNATIVES, UNRESOLVED_ALTERNATIVE].contains(reason),
                    ..Unchecked::formal(Element::Constraint(id), *reason)
                }))
            }
        }
    }
}

fn inverses(roles: &[Role]) -> Vec<Role> {
    roles.iter().map(|role| role.inverse()).collect()
}

impl Xors {
    pub fn read(view: &View) -> Self {
        let mut xors = Self::default();
        for &id in &view.scope.constraints {
            if view.model[id].is_xor && view.keeps(Cause::Xor(id)) {
                xors.add(view, Some(id), &view.model[id].constrained);
            }
        }
        for change in view.changes {
            if let Change::AddXor(parts) = change {
                xors.add(
                    view,
                    None,
                    &parts.iter().map(|&part| view.model.relationship(part)).collect_vec(),
                );
            }
        }
        xors
    }

    pub fn waiver(&self, role: Role) -> Option<&Waiver> {
        self.waivers.get(&role)
    }

    fn add(&mut self, view: &View, id: Option<ConstraintId>, listed: &[Element]) {
        let model = view.model;
        let mut alternatives =
            listed.iter().filter_map(|&element| model.links_of(element)).collect_vec();
        alternatives.sort_unstable();
        alternatives.dedup();
        let shape = if id.is_some_and(|id| model[id].is_partial) {
            Err(UNRESOLVED_ALTERNATIVE)
        } else if let Some(Err(reason)) = id.map(|id| &model[id].invariants) {
            Err(*reason)
        } else if let Some(class) = id.and_then(|id| model[id].choice) {
            let get_role = |member: &Element| match *member {
                Element::Property(end) => role_towards(model, end),
                _ => None,
            };
            Ok(Shape::OneClass(class, listed.iter().filter_map(get_role).collect()))
        } else {
            shape(view, &alternatives, listed)
        };
        match &shape {
            Ok(Shape::OneClass(class, roles)) => self.waive(*class, roles),
            Ok(Shape::SamePair([first, second], roles)) => {
                self.waive(*first, roles);
                self.waive(*second, &inverses(roles));
            }
            Err(_) => {
                for (&links, relation) in
                    alternatives.iter().filter_map(|links| Some((links, relation(*links)?)))
                {
                    let roles =
                        model.classifiers_of(links).zip(0..).map(|(_, end)| Role { relation, end });
                    self.waivers.extend(roles.map(|role| (role, Waiver::Unchecked)));
                }
            }
        }
        self.shapes.push((id, shape));
    }

    fn waive(&mut self, class: ClassifierId, roles: &[Role]) {
        for &role in roles {
            if let Waiver::For(classes) =
                self.waivers.entry(role).or_insert(Waiver::For(Vec::new()))
            {
                classes.push(concept(class));
            }
        }
    }
}

fn relation(links: Element) -> Option<Relation> {
    match entity(links)? {
        Entity::Relation(relation) => Some(relation),
        Entity::Concept(_) => None,
    }
}

/// A role of an alternative, and the class that plays it.
type Side = (Role, ClassifierId);

fn shape(view: &View, alternatives: &[Element], listed: &[Element]) -> Result<Shape, &'static str> {
    if alternatives.len() < 2 {
        return Err(TOO_FEW_ALTERNATIVES);
    }
    let sides: Vec<[Side; 2]> = alternatives
        .iter()
        .map(|&links| sides(view, links))
        .collect::<Option<_>>()
        .ok_or("one of its alternatives is not a binary association between classes")?;
    let classes = |sides: &[Side; 2]| sides.map(|(_, class)| class);
    let mut shared = classes(&sides[0]).into_iter().dedup().collect_vec();
    shared.retain(|class| sides.iter().all(|other| classes(other).contains(class)));
    if shared.is_empty() {
        let is_shared = |&class: &ClassifierId| {
            let above = view.hierarchy.ancestors(class);
            sides.iter().all(|other| classes(other).iter().any(|end| above.contains(end)))
        };
        let candidates = sides.iter().flat_map(classes).unique().filter(is_shared).collect_vec();
        let is_lowest = |&class: &ClassifierId| {
            candidates.iter().all(|&other| view.hierarchy.conforms(class, other))
        };
        let lowest = candidates.iter().copied().find(is_lowest);
        shared.push(lowest.ok_or("its alternatives do not share exactly one class")?);
    }
    let roles = sides
        .iter()
        .map(|sides| shared_role(view, shared[0], sides, listed))
        .collect::<Option<_>>();
    let roles =
        roles.ok_or("it cannot be told at which end of an association the choice is made")?;
    Ok(match shared[..] {
        [first, second] => Shape::SamePair([first, second], roles),
        _ => Shape::OneClass(shared[0], roles),
    })
}

fn sides(view: &View, links: Element) -> Option<[Side; 2]> {
    if matches!(links, Element::Association(id) if view.model[id].ends.len() != 2) {
        return None;
    }
    let first = Role { relation: relation(links)?, end: 0 };
    role_towards(view.model, end_of(view.model, first.inverse())?)?;
    Some([
        (first, player(view.model, first)?),
        (first.inverse(), player(view.model, first.inverse())?),
    ])
}

/// The role in which objects of the shared class stand.
fn shared_role(
    view: &View,
    shared: ClassifierId,
    sides: &[Side; 2],
    listed: &[Element],
) -> Option<Role> {
    let only = |fits: &dyn Fn(&&Side) -> bool| {
        sides.iter().filter(fits).exactly_one().ok().map(|side| side.0)
    };
    let is_part = |role| end_of(view.model, role).is_some_and(|end| view.model[end].is_composite);
    let is_listed =
        |role| end_of(view.model, role).is_some_and(|end| listed.contains(&Element::Property(end)));
    only(&|side| side.1 == shared)
        .or_else(|| only(&|side| view.hierarchy.conforms(shared, side.1)))
        .or_else(|| only(&|side| is_part(side.0)))
        .or_else(|| only(&|side| is_listed(side.0.inverse())))
}
