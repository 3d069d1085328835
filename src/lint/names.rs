//! Rules on names.

use foldhash::HashMap;
use itertools::Itertools;

use crate::finding::{DUPLICATE_NAME, Finding, Remark};
use crate::model::{ClassifierKind, Element, Model, PropertyRole};

pub fn duplicates(model: &Model, findings: &mut Vec<Finding>) {
    let is_defined = |kind| !matches!(kind, ClassifierKind::Other | ClassifierKind::Primitive);
    let classifiers = model
        .classifiers
        .iter()
        .filter(|(_, class)| is_defined(class.kind))
        .map(|(id, class)| (Element::Classifier(id), Some(class.kind)));
    let attributes = model
        .properties
        .iter()
        .filter(|(_, property)| matches!(property.role, PropertyRole::Attribute(_)));
    let mut firsts = HashMap::with_capacity_and_hasher(model.classifiers.len(), Default::default());
    let mut clashes = Vec::new();
    for (element, kind) in
        classifiers.chain(attributes.map(|(id, _)| (Element::Property(id), None)))
    {
        let label = model.label(element);
        if !label.name.is_empty() && label.namespace.is_some() {
            let first = *firsts
                .entry((label.namespace, kind.map(|kind| kind as u8), &model[label.name]))
                .or_insert(element);
            clashes.extend((first != element).then_some((first, element)));
        }
    }
    clashes.sort_unstable();
    for group in clashes.chunk_by(|first, second| first.0 == second.0) {
        let elements =
            [group[0].0].into_iter().chain(group.iter().map(|clash| clash.1)).collect_vec();
        let message =
            format!("{} is defined {} times", model.qualified_name(elements[0]), elements.len());
        let argument =
            vec![Remark::new("It is defined again".into(), elements[1..].iter().copied().take(3))];
        findings.push(Finding { argument, ..Finding::new(&DUPLICATE_NAME, elements, message) });
    }
}
