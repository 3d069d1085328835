//! The names that elements have in the export.

use std::borrow::Cow;
use std::fmt::Write;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::ids::player;
use super::{element, end_of};
use crate::model::{Element, Model};
use crate::ontology::{Axiom, Concept, Entity, Names, Relation, Role, Term};

/// IRIs are made from qualified names, not ids, so that they survive a fresh export.
pub struct ModelNames<'a> {
    model: &'a Model,
    /// By concept, and by relation.
    terms: [Vec<Term<'a>>; 2],
}

impl<'a> ModelNames<'a> {
    pub fn new(model: &'a Model, axioms: &[Axiom]) -> Self {
        let declared = axioms.iter().filter_map(|axiom| match axiom {
            Axiom::Class(concept) | Axiom::Datatype(concept, _) => Some(Entity::Concept(*concept)),
            Axiom::Relates(signature) => Some(Entity::Relation(signature.relation)),
            Axiom::HasValues(attribute) => Some(Entity::Relation(attribute.relation)),
            _ => None,
        });
        let (mut terms, entities) = ([Vec::new(), Vec::new()], declared.collect_vec());
        let locals =
            entities.iter().map(|&entity| local_name(model, element(entity))).collect_vec();
        let mut uses: HashMap<&str, u32> =
            HashMap::with_capacity_and_hasher(locals.len(), Default::default());
        let counts = locals
            .iter()
            .map(|local| *uses.entry(local).and_modify(|count| *count += 1).or_insert(1))
            .collect_vec();
        for ((entity, mut local), count) in entities.into_iter().zip(locals).zip(counts) {
            if count > 1 {
                _ = write!(local, ":{count}");
            }
            let (terms, place): (&mut Vec<Term>, usize) = match entity {
                Entity::Concept(concept) => (&mut terms[0], concept.into()),
                Entity::Relation(relation) => (&mut terms[1], relation.into()),
            };
            terms.resize_with(terms.len().max(place + 1), Term::default);
            terms[place] = Term {
                local,
                label: label(model, entity),
                comment: &model[model.label(element(entity)).comment],
            };
        }
        Self { model, terms }
    }

    /// The namespace for a model that is given none.
    pub fn default_namespace(model: &Model) -> String {
        let name = model
            .packages
            .values()
            .map(|package| &model[package.label.name])
            .find(|name| !name.is_empty());
        format!("urn:uclaont:model:{}#", escaped(name.unwrap_or("unnamed")))
    }
}

impl Names for ModelNames<'_> {
    fn concept(&self, concept: Concept) -> &Term<'_> {
        &self.terms[0][concept]
    }

    fn relation(&self, relation: Relation) -> &Term<'_> {
        &self.terms[1][relation]
    }

    fn end(&self, role: Role) -> String {
        end_label(self.model, role)
    }
}

/// The qualified name with dots. The named file's outermost package is in the namespace instead.
fn local_name(model: &Model, element: Element) -> String {
    let is_implied = |&part: &Element| {
        let label = model.label(part);
        matches!(part, Element::Package(_))
            && (label.name.is_empty() || (label.namespace.is_none() && label.place.file == 0))
    };
    let parts: SmallVec<[_; 8]> =
        model.ancestry(element).filter(|part| !is_implied(part)).collect();
    let mut local = String::new();
    for (place, part) in parts.into_iter().rev().enumerate() {
        local.extend((place > 0).then_some(".").into_iter().chain(escaped(&model.name(part))));
    }
    if let Element::Association(id) = element {
        let association = &model[id];
        if association.class.is_some() {
            local += ":links";
        } else if association.label.name.is_empty() {
            let roles = association
                .ends
                .iter()
                .map(|&end| &model[model[end].label.name])
                .filter(|name| !name.is_empty());
            local.extend(roles.map(|name| format!(":{}", escaped(name))));
        }
    }
    local
}

fn label(model: &Model, entity: Entity) -> Cow<'_, str> {
    match (entity, element(entity)) {
        (Entity::Relation(relation), Element::Association(id))
            if model[id].label.name.is_empty() && model[id].ends.len() == 2 =>
        {
            end_label(model, Role { relation, end: 1 }).into()
        }
        (_, element) => model.name(element),
    }
}

/// The role name or, as in UML, the name of the class where there is none.
fn end_label(model: &Model, role: Role) -> String {
    match end_of(model, role) {
        Some(end) => model.name(Element::Property(end)).into(),
        None => player(model, role).map(|owner| model.class_name(owner).into()).unwrap_or_default(),
    }
}

fn escaped(name: &str) -> percent_encoding::PercentEncode<'_> {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    percent_encoding::utf8_percent_encode(name, RESERVED)
}
