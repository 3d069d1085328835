//! Classes, and which of them an object may belong to.

use super::{Transformation, View, concept};
use crate::model::{Cause, Classification, ClassifierId, ClassifierKind, Element, Unchecked};
use crate::ontology::{Axiom, Condition, Ontology};

pub const CLASS: Transformation = Transformation {
    name: "Class, interface, component",
    meaning: "A set of objects.",
    owl: "`owl:Class`",
    apply: |view, ontology| {
        view.classes().for_each(|class| ontology.add(Axiom::Class(concept(class)), []))
    },
};

pub const ABSTRACT_CLASS: Transformation = Transformation {
    name: "Abstract class, interface",
    meaning: "Each object belongs to a direct subclass. One without subclasses, or an interface with only sub-interfaces, is an extension point, and may have objects.",
    owl: "`rdfs:subClassOf` the `owl:unionOf` its subclasses",
    apply: abstract_classes,
};

pub const SINGLE_CLASSIFICATION: Transformation = Transformation {
    name: "Single classification",
    meaning: "Where it is asked for, each object has one most specific class.",
    owl: "Each class is covered by its subclasses and a class `~direct`. Those and the leaves are disjoint",
    apply: single_classification,
};

fn abstract_classes(view: &View, ontology: &mut Ontology) {
    for class in view.classes().filter(|&class| view.model[class].needs_subclass()) {
        let subclasses = view.subclasses(class);
        let is_interface =
            |&class: &ClassifierId| view.model[class].kind == ClassifierKind::Interface;
        let has_only_subinterfaces = is_interface(&class) && subclasses.iter().all(is_interface);
        if subclasses.is_empty() || has_only_subinterfaces || !view.keeps(Cause::Abstract(class)) {
            continue;
        }
        if view.model[class].is_open {
            let reason = "it is abstract, but may have subclasses that could not be read";
            ontology.unchecked.push(Unchecked::informal(Element::Classifier(class), reason));
        } else {
            let alternatives = subclasses.into_iter().map(concept).map(Condition::Is).collect();
            ontology.add(Axiom::AnyOf(concept(class), alternatives), [Cause::Abstract(class)]);
        }
    }
}

fn single_classification(view: &View, ontology: &mut Ontology) {
    if view.model.classification == Classification::Single {
        for class in view.classes() {
            let subclasses = view.subclasses(class).into_iter().map(concept).collect();
            ontology.add(Axiom::MostSpecific(concept(class), subclasses), []);
        }
    }
}
