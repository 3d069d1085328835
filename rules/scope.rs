//! Parts of a model that can be decided alone.

use itertools::Itertools;

use super::{element, invariant};
use crate::graph::reachable;
use crate::lists::Lists;
use crate::model::{
    AssociationId, Classification, ClassifierId, ConstraintId, DependencyId, DependencyKind,
    Element, GeneralizationId, Hierarchy, Model, PropertyId, PropertyRole, Refinement, SetId,
    number,
};
use crate::ontology::Axiom;

/// The elements that the rules are applied to.
#[derive(Default)]
pub struct Scope {
    pub(super) classifiers: Vec<ClassifierId>,
    pub(super) associations: Vec<AssociationId>,
    pub(super) attributes: Vec<PropertyId>,
    pub(super) generalizations: Vec<GeneralizationId>,
    pub(super) sets: Vec<SetId>,
    pub(super) refinements: Vec<Refinement>,
    pub(super) specializations: Vec<(AssociationId, AssociationId)>,
    pub(super) dependencies: Vec<DependencyId>,
    pub(super) constraints: Vec<ConstraintId>,
}

impl Scope {
    pub fn whole(model: &Model) -> Self {
        fn ids<T>(arena: &la_arena::Arena<T>) -> Vec<la_arena::Idx<T>> {
            arena.iter().map(|(id, _)| id).collect()
        }
        let attributes =
            model.properties.iter().filter(|(_, p)| matches!(p.role, PropertyRole::Attribute(_)));
        Self {
            classifiers: ids(&model.classifiers),
            associations: ids(&model.associations),
            attributes: attributes.map(|(id, _)| id).collect(),
            generalizations: ids(&model.generalizations),
            sets: ids(&model.sets),
            refinements: model.refinements.clone(),
            specializations: model.specializations.clone(),
            dependencies: ids(&model.dependencies),
            constraints: ids(&model.constraints),
        }
    }

    pub fn len(&self) -> usize {
        self.classifiers.len()
            + self.associations.len()
            + self.attributes.len()
            + self.generalizations.len()
            + self.dependencies.len()
    }
}

/// For each element, those that an instance with it in may also need.
///
/// Everything else can be left empty, so an element is live exactly when it is live among its
/// transitive neighbours. That stays so when a constraint is loosened.
pub struct Neighbours<'a> {
    model: &'a Model,
    /// By the slot of an element.
    needs: Lists<Element>,
    refinements: foldhash::HashMap<Element, Vec<Refinement>>,
    specializations: foldhash::HashMap<AssociationId, Vec<(AssociationId, AssociationId)>>,
}

impl<'a> Neighbours<'a> {
    pub fn new(hierarchy: &Hierarchy<'a>) -> Self {
        use Element::{Association, Classifier, Constraint, Dependency, Generalization, Set};
        let model = hierarchy.model;
        let mut needs = Vec::new();
        let mut mutual = Vec::new();
        let is_single = model.classification == Classification::Single;
        for (id, generalization) in model.generalizations.iter() {
            let (specific, general) =
                (Classifier(generalization.specific), Classifier(generalization.general));
            needs.extend([(specific, Generalization(id)), (Generalization(id), general)]);
            if is_single || model[generalization.general].needs_subclass() {
                needs.push((general, specific));
            }
        }
        for (id, set) in model.sets.iter() {
            for member in set.members.iter().map(|&member| &model[member]) {
                needs.push((Classifier(member.specific), Set(id)));
                if set.is_covering {
                    needs.extend([
                        (Classifier(member.general), Set(id)),
                        (Set(id), Classifier(member.specific)),
                    ]);
                }
            }
        }
        for (id, property) in model.properties.iter() {
            let links = model.relationship(id);
            let classes = || property.classifier.into_iter().map(Classifier);
            needs.extend(classes().map(|class| (links, class)));
            match (property.role, model.holder(id)) {
                (PropertyRole::End(_), None) => needs.extend(classes().map(|class| (class, links))),
                (role, Some(holder)) => {
                    needs.extend(
                        matches!(role, PropertyRole::Attribute(_))
                            .then_some((links, Classifier(holder))),
                    );
                    needs.extend(
                        (property.multiplicity.lower > 0).then_some((Classifier(holder), links)),
                    );
                }
                _ => {}
            }
        }
        for (id, association) in model.associations.iter() {
            mutual.extend(association.class.map(|class| (Association(id), Classifier(class))));
        }
        mutual.extend(
            model
                .refinements
                .iter()
                .map(|r| (model.relationship(r.narrow), model.relationship(r.wide))),
        );
        mutual.extend(
            model
                .specializations
                .iter()
                .map(|&(narrow, wide)| (Association(narrow), Association(wide))),
        );
        for (id, dependency) in model.dependencies.iter() {
            use DependencyKind::{Create, Derive, Instantiate};
            if matches!(dependency.kind, Create | Instantiate | Derive) {
                needs.extend(dependency.clients.iter().map(|&client| (client, Dependency(id))));
                needs.extend(
                    dependency.suppliers.iter().map(|&supplier| (Dependency(id), supplier)),
                );
            }
        }
        for (id, constraint) in model.constraints.iter().filter(|(_, constraint)| constraint.is_xor)
        {
            for links in
                constraint.constrained.iter().filter_map(|&element| model.links_of(element))
            {
                mutual.push((Constraint(id), links));
                needs.extend(
                    model.classifiers_of(links).map(|class| (Classifier(class), Constraint(id))),
                );
            }
        }
        for (id, constraint) in model.constraints.iter() {
            for invariant in constraint.invariants.iter().flatten() {
                needs.push((Classifier(invariant.context), Constraint(id)));
            }
            let axioms = invariant::axioms(hierarchy, &[], id).unwrap_or_default();
            let named = axioms.iter().flat_map(Axiom::entities);
            needs.extend(named.map(|entity| (Constraint(id), element(entity))));
        }
        needs.extend(
            mutual.into_iter().flat_map(|(first, second)| [(first, second), (second, first)]),
        );
        let refinements = model.refinements.iter().map(|r| (model.relationship(r.narrow), *r));
        let specializations = model.specializations.iter().map(|&pair| (pair.0, pair));
        Self {
            model,
            needs: Lists::grouped(
                slot(model, Element::Omission(0)) + 1,
                needs.iter().map(|&(element, needed)| (slot(model, element), needed)),
            ),
            refinements: refinements.into_group_map().into_iter().collect(),
            specializations: specializations.into_group_map().into_iter().collect(),
        }
    }

    /// None, if it has more than `most` elements.
    pub fn scope_of(&self, subject: Element, most: usize) -> Option<Scope> {
        let mut room = most;
        let elements = reachable([subject], |element| {
            room = room.saturating_sub(1);
            self.needs[slot(self.model, element)].iter().copied().take(if room == 0 {
                0
            } else {
                usize::MAX
            })
        });
        let mut scope = Scope::default();
        for element in (room > 0).then_some(elements)?.into_iter().sorted_unstable() {
            scope.refinements.extend(self.refinements.get(&element).into_iter().flatten());
            match element {
                Element::Classifier(id) => scope.classifiers.push(id),
                Element::Association(id) => {
                    scope.associations.push(id);
                    scope
                        .specializations
                        .extend(self.specializations.get(&id).into_iter().flatten());
                }
                Element::Property(id) if self.model.relationship(id) == element => {
                    scope.attributes.push(id)
                }
                Element::Generalization(id) => scope.generalizations.push(id),
                Element::Set(id) => scope.sets.push(id),
                Element::Dependency(id) => scope.dependencies.push(id),
                Element::Constraint(id) => scope.constraints.push(id),
                _ => {}
            }
        }
        Some(scope)
    }
}

/// Numbers all the elements in one sequence. Those that need nothing share the last number.
fn slot(model: &Model, element: Element) -> usize {
    let sizes = [
        model.classifiers.len(),
        model.associations.len(),
        model.properties.len(),
        model.generalizations.len(),
        model.sets.len(),
        model.dependencies.len(),
        model.constraints.len(),
    ];
    let (arena, place) = match element {
        Element::Classifier(id) => (0, number(id)),
        Element::Association(id) => (1, number(id)),
        Element::Property(id) => (2, number(id)),
        Element::Generalization(id) => (3, number(id)),
        Element::Set(id) => (4, number(id)),
        Element::Dependency(id) => (5, number(id)),
        Element::Constraint(id) => (6, number(id)),
        Element::Package(_) | Element::Omission(_) | Element::Behaviour(_) => (7, 0),
    };
    sizes[..arena].iter().sum::<usize>() + place
}
