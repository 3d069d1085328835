//! Rules on attributes and the ends of associations.

use crate::english::a;
use crate::finding::{
    Finding, INVERTED_BOUNDS, NONCONFORMING_SUBSET, SHARED_PART, UNTYPED_END, WIDENING_REDEFINITION,
};
use crate::model::{ClassifierId, Element, Hierarchy, Model, PropertyRole, Refinement, Upper};

pub fn ends_and_bounds(model: &Model, findings: &mut Vec<Finding>) {
    // An end in a missing file already has a warning.
    let is_complete = model.omissions.is_empty();
    for (id, _) in model.associations.iter().filter(|(_, line)| is_complete && line.ends.len() == 1)
    {
        let element = Element::Association(id);
        let message = format!("{} has only one end", model.name(element));
        findings.push(Finding::new(&UNTYPED_END, vec![element], message));
    }
    for (id, property) in model.properties.iter() {
        let (element, bounds) = (Element::Property(id), &property.multiplicity);
        let mut report =
            |rule, message: String| findings.push(Finding::new(rule, vec![element], message));
        if bounds.is_inverted() {
            report(
                &INVERTED_BOUNDS,
                format!(
                    "{} has a lower bound of {} above its upper bound of {}",
                    model.title(element),
                    bounds.lower,
                    bounds.upper
                ),
            );
        }
        if let (PropertyRole::End(association), None) = (property.role, property.classifier) {
            report(
                &UNTYPED_END,
                format!("an end of {} has no type", model.name(Element::Association(association))),
            );
        }
        if bounds.upper > Upper::Limited(1)
            && !bounds.is_assumed
            && let Some(part) = model
                .opposite(id)
                .filter(|&part| model[part].is_composite && model.class_at(part).is_some())
        {
            let (title, part) = (model.title(element), a(&model.type_name(part)));
            report(
                &SHARED_PART,
                format!("{title} is drawn {bounds}, but {part} can have only one owner"),
            );
        }
    }
}

pub fn refinements(hierarchy: &Hierarchy, findings: &mut Vec<Finding>) {
    let model = hierarchy.model;
    // A class whose superclass is in a missing file may conform after all.
    let strays = |narrow: Option<ClassifierId>, wide: Option<ClassifierId>| {
        let pair = narrow.zip(wide).filter(|&(narrow, wide)| {
            [narrow, wide].iter().all(|&class| model.has_objects(class) && !model[class].is_open)
        });
        pair.filter(|&(narrow, wide)| !hierarchy.conforms(narrow, wide)).map(|(narrow, wide)| {
            format!("{} is not {}", a(&model.class_name(narrow)), a(&model.class_name(wide)))
        })
    };
    for &Refinement { narrow, wide, redefines } in &model.refinements {
        let (own, other) = (&model[narrow].multiplicity, &model[wide].multiplicity);
        let is_wider = own.upper > other.upper || (redefines && own.lower < other.lower);
        let bounds = (is_wider && !own.is_assumed && !other.is_assumed)
            .then(|| format!("{own} allows more than {other}"));
        let reason = strays(model[narrow].classifier, model[wide].classifier)
            .or_else(|| strays(model.holder(narrow), model.holder(wide)))
            .or(bounds);
        if let Some(reason) = reason {
            let (rule, verb) = if redefines {
                (&WIDENING_REDEFINITION, "redefines")
            } else {
                (&NONCONFORMING_SUBSET, "subsets")
            };
            let elements = [narrow, wide].map(Element::Property);
            let message = format!(
                "{} {verb} {}, but {reason}",
                model.title(elements[0]),
                model.title(elements[1])
            );
            findings.push(Finding::new(rule, elements.into(), message));
        }
    }
}
