//! The model as JSON: one list for each kind of element, joined by ids.

use std::borrow::Cow;
use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::Contents;
use crate::model::{ClassifierId, Element, Model, PropertyId};
use crate::report::json::{Place, place, upper};
use crate::report::write_json;

#[derive(Serialize)]
struct Whole<'a> {
    version: u32,
    files: Vec<Value>,
    classifiers: Vec<Labelled<'a, Classifier<'a>>>,
    associations: Vec<Labelled<'a, Association<'a>>>,
    generalizations: Vec<Labelled<'a, Value>>,
    generalization_sets: Vec<Labelled<'a, Value>>,
    dependencies: Vec<Labelled<'a, Value>>,
    constraints: Vec<Labelled<'a, Value>>,
    left_out: Vec<String>,
}

#[derive(Serialize)]
struct Labelled<'a, T> {
    id: Cow<'a, str>,
    name: &'a str,
    place: Place<'a>,
    #[serde(flatten)]
    details: T,
}

#[derive(Serialize)]
struct Classifier<'a> {
    kind: &'a str,
    qualified_name: String,
    r#abstract: bool,
    literals: Vec<&'a str>,
    attributes: Vec<Labelled<'a, Property<'a>>>,
}

#[derive(Serialize)]
struct Association<'a> {
    class: Option<Cow<'a, str>>,
    checked: bool,
    ends: Vec<Labelled<'a, Property<'a>>>,
}

#[derive(Serialize)]
struct Property<'a> {
    r#type: Option<Cow<'a, str>>,
    type_name: Option<Cow<'a, str>>,
    multiplicity: String,
    lower: u64,
    upper: Value,
    assumed: bool,
    composite: bool,
    unique: bool,
    qualified: bool,
    subsets: Vec<Cow<'a, str>>,
    redefines: Vec<Cow<'a, str>>,
}

fn labelled<T>(model: &Model, element: Element, details: T) -> Labelled<'_, T> {
    let name = &model[model.label(element).name];
    Labelled { id: model.id(element), name, place: place(model, element), details }
}

fn property<'a>(contents: &Contents<'a>, id: PropertyId) -> Labelled<'a, Property<'a>> {
    let model = contents.model;
    let (property, bounds) = (&model[id], &model[id].multiplicity);
    let refined = |redefines| contents.refined_by(id, redefines).map(|end| model.id(end)).collect();
    let details = Property {
        r#type: property.classifier.map(|id| model.id(Element::Classifier(id))),
        type_name: property.classifier.map(|id| model.class_name(id)),
        multiplicity: bounds.to_string(),
        lower: bounds.lower,
        upper: upper(bounds.upper),
        assumed: bounds.is_assumed,
        composite: property.is_composite,
        unique: property.is_unique,
        qualified: property.is_qualified,
        subsets: refined(false),
        redefines: refined(true),
    };
    labelled(model, Element::Property(id), details)
}

pub fn write(contents: &Contents, out: &mut dyn Write) -> io::Result<()> {
    let model = contents.model;
    let class = |id: ClassifierId| model.id(Element::Classifier(id));
    let ids =
        |elements: &[Element]| elements.iter().map(|&element| model.id(element)).collect_vec();
    let classifiers = model.classifiers.iter().map(|(id, classifier)| {
        let element = Element::Classifier(id);
        let attributes = contents.members(Some(element)).iter().filter_map(|member| match member {
            Element::Property(id) => Some(property(contents, *id)),
            _ => None,
        });
        let details = Classifier {
            kind: classifier.kind.name(),
            qualified_name: model.qualified_name(element),
            r#abstract: classifier.is_abstract,
            literals: classifier.literals.iter().map(|&literal| &model[literal]).collect(),
            attributes: attributes.collect(),
        };
        labelled(model, element, details)
    });
    let associations = model.associations.iter().map(|(id, association)| {
        let details = Association {
            class: association.class.map(class),
            checked: model.joins_classes(id),
            ends: association.ends.iter().map(|&end| property(contents, end)).collect(),
        };
        labelled(model, Element::Association(id), details)
    });
    let generalizations = model.generalizations.iter().map(|(id, edge)| {
        let details = json!({
            "specific": class(edge.specific),
            "general": class(edge.general),
            "realization": edge.is_realization,
        });
        labelled(model, Element::Generalization(id), details)
    });
    let sets = model.sets.iter().map(|(id, set)| {
        let members = set.members.iter().map(|&edge| model.id(Element::Generalization(edge)));
        let details = json!({
            "generalizations": members.collect_vec(),
            "disjoint": set.is_disjoint,
            "covering": set.is_covering,
        });
        labelled(model, Element::Set(id), details)
    });
    let dependencies = model.dependencies.iter().map(|(id, dependency)| {
        let details = json!({
            "kind": dependency.kind.name(),
            "clients": ids(&dependency.clients),
            "suppliers": ids(&dependency.suppliers),
        });
        labelled(model, Element::Dependency(id), details)
    });
    let constraints = model.constraints.iter().map(|(id, constraint)| {
        let details = json!({
            "xor": constraint.is_xor,
            "body": &model[constraint.body],
            "constrained": ids(&constraint.constrained),
        });
        labelled(model, Element::Constraint(id), details)
    });
    let files = model
        .files
        .iter()
        .map(|file| json!({"path": file.path.to_string_lossy(), "dialect": file.dialect.0}));
    let whole = Whole {
        version: 1,
        files: files.collect(),
        classifiers: classifiers.collect(),
        associations: associations.collect(),
        generalizations: generalizations.collect(),
        generalization_sets: sets.collect(),
        dependencies: dependencies.collect(),
        constraints: constraints.collect(),
        left_out: model.omissions.iter().map(|omission| omission.reason()).collect(),
    };
    write_json(&whole, out)
}
