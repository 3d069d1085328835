//! Rules on generalizations.

use itertools::Itertools;

use super::{cycles, names_of};
use crate::finding::{EXTENSION_POINT, Finding, INHERITANCE_CYCLE, Remark, SPECIALISED_LEAF};
use crate::model::{ClassifierKind, Element, GeneralizationId, Hierarchy, Model, number};

const MAX_STEPS_TOLD: usize = 12;

pub fn inheritance_cycles(model: &Model, findings: &mut Vec<Finding>) {
    let edges = model
        .generalizations
        .iter()
        .map(|(id, edge)| (number(edge.specific) as u32, number(edge.general) as u32, id));
    for cycle in cycles(model.classifiers.len(), &edges.collect_vec()) {
        let classes = cycle.iter().map(|&id| Element::Classifier(model[id].specific)).collect_vec();
        let message = format!("{} is its own ancestor", model.name(classes[0]));
        let step = |&id: &GeneralizationId| {
            let edge = &model[id];
            let text = format!(
                "{} specialises {}",
                model.class_name(edge.specific),
                model.class_name(edge.general)
            );
            Remark::new(text, [Element::Generalization(id)])
        };
        let mut argument = cycle.iter().take(MAX_STEPS_TOLD).map(step).collect_vec();
        if cycle.len() > MAX_STEPS_TOLD {
            argument.push(Remark::new(
                format!("{} more lead back to the start", cycle.len() - MAX_STEPS_TOLD),
                [],
            ));
        }
        findings.push(Finding { argument, ..Finding::new(&INHERITANCE_CYCLE, classes, message) });
    }
}

pub fn specialised_leaves(model: &Model, findings: &mut Vec<Finding>) {
    let edges = model
        .generalizations
        .values()
        .filter(|edge| model[edge.general].is_leaf)
        .sorted_by_key(|edge| edge.general);
    for (leaf, edges) in &edges.chunk_by(|edge| edge.general) {
        let elements = [leaf]
            .into_iter()
            .chain(edges.map(|edge| edge.specific))
            .map(Element::Classifier)
            .collect_vec();
        let message = format!(
            "{} is a leaf, but is specialised by {}",
            model.class_name(leaf),
            names_of(model, &elements[1..])
        );
        findings.push(Finding::new(&SPECIALISED_LEAF, elements, message));
    }
}

/// One note for each file, since a framework has many.
pub fn extension_points(hierarchy: &Hierarchy, findings: &mut Vec<Finding>) {
    let model = hierarchy.model;
    let open = model.classifiers.iter().filter(|&(id, class)| {
        class.needs_subclass()
            && matches!(class.kind, ClassifierKind::Class | ClassifierKind::Interface)
            && hierarchy.below(id).is_empty()
    });
    for (_, classes) in &open.chunk_by(|(_, class)| class.label.place.file) {
        let elements = classes.map(|(id, _)| Element::Classifier(id)).collect_vec();
        let message = format!(
            "nothing specialises the abstract {}, so objects are taken to come from elsewhere",
            names_of(model, &elements)
        );
        findings.push(Finding::new(&EXTENSION_POINT, elements, message));
    }
}
