//! Data types, and the attributes that have them.

use itertools::Itertools;

use super::ids::attribute_relation;
use super::{Transformation, View, concept, role_towards};
use crate::model::{Cause, ClassifierId, ClassifierKind, Element, Model, Upper};
use crate::ontology::{Attribute, Axiom, Ontology, Values};

pub const DATA_TYPE: Transformation = Transformation {
    name: "Data type, enumeration, primitive type",
    meaning: "Values, which are never counted.",
    owl: "An XSD type; an `rdfs:Datatype` with `owl:oneOf` for an enumeration; otherwise an `owl:Class`",
    apply: data_types,
};

pub const VALUE_ATTRIBUTE: Transformation = Transformation {
    name: "Attribute that holds values",
    meaning: "Each object has that many values, distinct unless it is non-unique. Only Boolean and enumerations can run out.",
    owl: "`owl:DatatypeProperty` with domain, range and cardinalities; `owl:ObjectProperty` for a structured type",
    apply: value_attributes,
};

fn data_types(view: &View, ontology: &mut Ontology) {
    for &id in view.scope.classifiers.iter().filter(|&&id| view.model[id].kind.is_value()) {
        ontology.add(Axiom::Datatype(concept(id), values(view.model, id).into()), []);
    }
}

fn values(model: &Model, id: ClassifierId) -> Values {
    let (classifier, xsd) = (&model[id], xsd_type(&model.class_name(id)));
    match classifier.kind {
        ClassifierKind::Enumeration if !classifier.literals.is_empty() => Values::OneOf(
            classifier
                .literals
                .iter()
                .map(|&literal| &model[literal])
                .unique()
                .map(String::from)
                .collect(),
        ),
        ClassifierKind::DataType if xsd.is_none() => Values::Structured,
        _ => Values::Primitive(xsd),
    }
}

fn value_attributes(view: &View, ontology: &mut Ontology) {
    let model = view.model;
    for &id in view.scope.attributes.iter().filter(|&&id| role_towards(model, id).is_none()) {
        let can_hold = |&owner: &ClassifierId| {
            model.has_objects(owner) || matches!(values(model, owner), Values::Structured)
        };
        let Some(owner) = model.holder(id).filter(can_hold) else { continue };
        let range = model[id].classifier.filter(|&range| model[range].kind.is_value());
        let bounds = view.multiplicity(id);
        if model.has_objects(owner)
            && !model[owner].is_choice
            && !model[id].is_static
            && bounds.lower > 0
        {
            let needed_count = if model[id].is_unique { bounds.lower } else { 1 };
            let empty_owner = || Axiom::AnyOf(concept(owner), Box::default());
            // An object may use another alternative of an xor.
            let is_alternative = || {
                model
                    .constraints
                    .values()
                    .any(|xor| xor.is_xor && xor.constrained.contains(&Element::Property(id)))
            };
            if bounds.is_inverted() {
                ontology.add(empty_owner(), [Cause::Lower(id), Cause::Upper(id)]);
            } else if view.hierarchy.count_values(id).is_some_and(|count| count < needed_count)
                && !is_alternative()
            {
                ontology.add(empty_owner(), [Cause::Lower(id)]);
            }
        }
        // OWL would count distinct values, and could find too few of them in a small type.
        let (lower, upper) = if bounds.is_inverted() {
            (0, Upper::Unlimited)
        } else {
            (bounds.lower.min(u64::from(!model[owner].is_choice)), bounds.upper)
        };
        let attribute = Attribute {
            relation: attribute_relation(id),
            owner: concept(owner),
            range: range.map(concept),
            lower,
            upper,
        };
        ontology.add(Axiom::HasValues(attribute.into()), []);
    }
}

/// The XML Schema type that a name from UML, Ecore, Java or ISO 19103 stands for.
///
/// Only types in OWL 2's datatype map are used, so a date is a `dateTime`.
pub fn xsd_type(name: &str) -> Option<&'static str> {
    let named = |name: &str| {
        Some(match name {
            "string" | "char" | "character" | "characterstring" | "text" | "str" => "string",
            "integer" | "biginteger" => "integer",
            "int" => "int",
            "long" => "long",
            "short" => "short",
            "byte" => "byte",
            "unlimitednatural" | "natural" | "nonnegativeinteger" => "nonNegativeInteger",
            "boolean" | "bool" => "boolean",
            "real" | "double" => "double",
            "float" => "float",
            "decimal" | "bigdecimal" | "number" => "decimal",
            "date" | "datetime" | "timestamp" | "instant" | "localdate" => "dateTime",
            "uri" | "url" | "anyuri" => "anyURI",
            _ => return None,
        })
    };
    let name = name.to_lowercase();
    named(&name).or_else(|| named(name.strip_prefix('e')?.trim_end_matches("object")))
}
