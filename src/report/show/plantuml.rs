//! The model as a PlantUML class diagram.

use std::io::{self, Write};

use itertools::Itertools;

use super::{Contents, is_defined};
use crate::expression::is_word;
use crate::model::{
    AssociationId, ByName, Classification, ClassifierId, ClassifierKind, DependencyKind, Element,
    Model, PropertyId, number,
};
use crate::report::plantuml::{escaped, escaped_code};

/// How [`Model::show`] starts PlantUML, which tells its output from a diagram that someone wrote.
pub const PLANTUML_HEADER: &str = "@startuml\n' Written by uclaont\n";

pub fn write(contents: &Contents, out: &mut dyn Write) -> io::Result<()> {
    let (model, named) = (contents.model, contents.model.classifiers_by_name());
    writeln!(out, "{PLANTUML_HEADER}set separator none")?;
    if model.classification == Classification::Single {
        writeln!(out, "' uclaont: single classification")?;
    }
    // Types that the model only names need a box if a line ends at them.
    let ends = model.associations.values().flat_map(|association| &association.ends);
    let drawn = ends
        .filter_map(|&end| model[end].classifier)
        .chain(model.generalizations.values().flat_map(|line| [line.specific, line.general]));
    for id in drawn.filter(|&id| !is_defined(&model[id])).sorted_unstable().dedup() {
        classifier(contents, &named, id, out)?;
    }
    // A package is closed when its `None` comes up.
    let mut pending =
        contents.members(None).iter().rev().map(|&element| Some(element)).collect_vec();
    while let Some(next) = pending.pop() {
        match next {
            None => writeln!(out, "}}")?,
            Some(package @ Element::Package(id)) => {
                writeln!(
                    out,
                    "package \"{}\" as P{} {{",
                    escaped(&model.name(package)),
                    number(id)
                )?;
                pending.push(None);
            }
            Some(Element::Classifier(id)) => classifier(contents, &named, id, out)?,
            Some(_) => continue,
        }
        pending.extend(next.into_iter().flat_map(|element| {
            contents.members(Some(element)).iter().rev().map(|&member| Some(member))
        }));
    }
    generalizations(model, out)?;
    model.associations.iter().try_for_each(|(id, _)| association(contents, id, out))?;
    for dependency in model.dependencies.values() {
        let label = if dependency.kind == DependencyKind::Plain {
            String::new()
        } else {
            format!(" : <<{}>>", dependency.kind.name())
        };
        for (client, supplier) in dependency.clients.iter().cartesian_product(&dependency.suppliers)
        {
            if let (Some(client), Some(supplier)) = (client.classifier(), supplier.classifier()) {
                writeln!(out, "C{} ..> C{}{label}", number(client), number(supplier))?;
            }
        }
    }
    for constraint in model.constraints.values() {
        for invariant in constraint.invariants.iter().flatten() {
            let variable = invariant.variable.as_ref().map_or(String::new(), |name| {
                format!("context {name} : {} ", model.class_name(invariant.context))
            });
            let name = Some(&model[constraint.label.name]).filter(|name| {
                is_word(name) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
            });
            let text = escaped_code(&format!(
                "{variable}inv {}: {}",
                name.unwrap_or_default(),
                invariant.text
            ));
            writeln!(out, "note top of C{} : {text}", number(invariant.context))?;
        }
    }
    writeln!(out, "@enduml")
}

fn classifier(
    contents: &Contents,
    named: &ByName,
    id: ClassifierId,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (model, classifier) = (contents.model, &contents.model[id]);
    let (keyword, stereotype) = match classifier.kind {
        ClassifierKind::Interface => ("interface", ""),
        ClassifierKind::Enumeration => ("enum", ""),
        kind => (
            if classifier.is_abstract { "abstract class" } else { "class" },
            match kind {
                ClassifierKind::Component => " <<component>>",
                ClassifierKind::DataType => " <<dataType>>",
                ClassifierKind::Primitive => " <<primitive>>",
                ClassifierKind::Other => " <<not read>>",
                _ => "",
            },
        ),
    };
    writeln!(
        out,
        "{keyword} \"{}\" as C{}{stereotype}{}{} {{",
        escaped(&model.class_name(id)),
        number(id),
        if classifier.is_leaf { " <<leaf>>" } else { "" },
        if classifier.is_open && classifier.kind.has_objects() { " <<extensible>>" } else { "" },
    )?;
    classifier
        .literals
        .iter()
        .try_for_each(|&literal| writeln!(out, "  {}", escaped(&model[literal])))?;
    for &member in contents.members(Some(Element::Classifier(id))) {
        if let Element::Property(attribute) = member {
            let (name, declared) =
                (escaped(&model[model[attribute].label.name]), model[attribute].classifier);
            let class = declared.map_or(String::new(), |class| {
                let namesakes = model.namesakes(named, &model[model[class].label.name]);
                let is_ambiguous =
                    namesakes.into_iter().any(|other| other != class && is_defined(&model[other]));
                let key = if is_defined(&model[class]) {
                    format!("C{}", number(class))
                } else {
                    "value".into()
                };
                escaped(&model.class_name(class))
                    + &if is_ambiguous { format!(" as {key}") } else { String::new() }
            });
            let composite = if model[attribute].is_composite { " {composite}" } else { "" };
            writeln!(
                out,
                "  {{field}} {name} : {class} [{}]{composite}{}{}",
                model[attribute].multiplicity.marked(),
                modifiers(contents, attribute),
                xor_marks(contents, member)
            )?;
        }
    }
    writeln!(out, "}}")
}

fn modifiers(contents: &Contents, property: PropertyId) -> String {
    contents
        .modifiers(property, |wide| escaped(&contents.model.title(wide)))
        .iter()
        .map(|modifier| format!(" {{{modifier}}}"))
        .collect()
}

fn generalizations(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    let sets = model
        .sets
        .iter()
        .flat_map(|(id, set)| set.members.iter().map(move |&member| (member, id)))
        .into_group_map();
    for (id, edge) in model.generalizations.iter() {
        let labels = sets
            .get(&id)
            .into_iter()
            .flatten()
            .map(|&set| format!("{} set{}", model[set].constraint(), number(set) + 1))
            .join("\\n");
        let line = if edge.is_realization { ".." } else { "--" };
        writeln!(
            out,
            "C{} <|{line} C{}{}{labels}",
            number(edge.general),
            number(edge.specific),
            if labels.is_empty() { "" } else { " : " }
        )?;
    }
    Ok(())
}

/// A note cannot tell parallel lines apart, so an xor is a numbered mark on each of its alternatives.
fn xor_marks(contents: &Contents, links: Element) -> String {
    contents.xors.get(&links).into_iter().flatten().map(|xor| format!(" {{xor {xor}}}")).collect()
}

fn association(contents: &Contents, id: AssociationId, out: &mut dyn Write) -> io::Result<()> {
    let (model, association) = (contents.model, &contents.model[id]);
    let Some(ends) = association
        .ends
        .iter()
        .map(|&end| Some((end, number(model[end].classifier?))))
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    let label = |end: PropertyId| {
        let role = escaped(&model[model[end].label.name]);
        let role = if role.is_empty() { role } else { role + "\\n" };
        format!("{role}{}{}", model[end].multiplicity.marked(), modifiers(contents, end))
    };
    let name =
        escaped(&model[association.label.name]) + &xor_marks(contents, Element::Association(id));
    let name = if name.is_empty() { name } else { format!(" : {}", name.trim()) };
    let joint = if let [(first, from), (second, to)] = ends[..] {
        let diamond = |part: PropertyId| if model[part].is_composite { "*" } else { "" };
        writeln!(
            out,
            "C{from} \"{}\" {}--{} \"{}\" C{to}{name}",
            label(first),
            diamond(second),
            diamond(first),
            label(second)
        )?;
        format!("(C{from}, C{to})")
    } else {
        writeln!(out, "diamond A{}", number(id))?;
        ends.iter().try_for_each(|&(end, class)| {
            writeln!(out, "A{} -- \"{}\" C{class}{name}", number(id), label(end))
        })?;
        format!("A{}", number(id))
    };
    association.class.iter().try_for_each(|&class| writeln!(out, "{joint} .. C{}", number(class)))
}
