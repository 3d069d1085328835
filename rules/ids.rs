//! The ontology's numbers for the model's elements, and back.

use crate::model::{
    AssociationId, ClassifierId, Element, Model, PropertyId, PropertyRole, number, numbered,
};
use crate::ontology::{Concept, Entity, Relation, Role};

pub fn concept(classifier: ClassifierId) -> Concept {
    number(classifier).into()
}

pub fn association_relation(association: AssociationId) -> Relation {
    (2 * number(association)).into()
}

pub fn attribute_relation(attribute: PropertyId) -> Relation {
    (2 * number(attribute) + 1).into()
}

pub fn element(entity: Entity) -> Element {
    match entity {
        Entity::Concept(concept) => Element::Classifier(numbered(concept.into())),
        Entity::Relation(Relation(id)) if id % 2 == 0 => {
            Element::Association(numbered(id as usize / 2))
        }
        Entity::Relation(Relation(id)) => Element::Property(numbered(id as usize / 2)),
    }
}

pub fn entity(element: Element) -> Option<Entity> {
    match element {
        Element::Classifier(classifier) => Some(Entity::Concept(concept(classifier))),
        Element::Association(association) => {
            Some(Entity::Relation(association_relation(association)))
        }
        Element::Property(attribute) => Some(Entity::Relation(attribute_relation(attribute))),
        _ => None,
    }
}

/// The role whose links a binary end or an attribute counts, if it takes part in the verdict.
pub fn role_towards(model: &Model, property: PropertyId) -> Option<Role> {
    model.class_at(property)?;
    model.holder(property).filter(|&holder| model.has_objects(holder))?;
    match model[property].role {
        PropertyRole::Attribute(_) if model[property].is_static => None,
        PropertyRole::End(association) if !model.joins_classes(association) => None,
        PropertyRole::Attribute(_) => Some(Role { relation: attribute_relation(property), end: 0 }),
        PropertyRole::End(association) => {
            let end = u32::from(model[association].ends[0] == property);
            Some(Role { relation: association_relation(association), end })
        }
    }
}

/// The end at which the players of a role stand. An attribute has none at its owner.
pub fn end_of(model: &Model, role: Role) -> Option<PropertyId> {
    match element(Entity::Relation(role.relation)) {
        Element::Association(association) => Some(model[association].ends[role.end as usize]),
        Element::Property(attribute) if role.end == 1 => Some(attribute),
        _ => None,
    }
}

/// The class whose objects play a role.
pub fn player(model: &Model, role: Role) -> Option<ClassifierId> {
    match end_of(model, role) {
        Some(end) => model[end].classifier,
        None => model.holder(end_of(model, role.inverse())?),
    }
}
