//! The model as an indented tree.

use std::io::{self, Write};

use itertools::Itertools;

use super::Contents;
use crate::model::Element;
use crate::report::printable;

pub fn write(contents: &Contents, out: &mut dyn Write) -> io::Result<()> {
    let model = contents.model;
    for file in &model.files {
        writeln!(out, "{} ({})", printable(&file.path.to_string_lossy()), file.dialect.1)?;
    }
    let mut pending =
        contents.members(None).iter().rev().map(|&element| (0, element)).collect_vec();
    while let Some((depth, element)) = pending.pop() {
        writeln!(
            out,
            "{:indent$}{}",
            "",
            printable(line(contents, element).trim_end()),
            indent = 2 * depth
        )?;
        pending.extend(
            contents.members(Some(element)).iter().rev().map(|&member| (depth + 1, member)),
        );
    }
    model
        .omissions
        .iter()
        .try_for_each(|omission| writeln!(out, "left out: {}", printable(&omission.reason())))
}

fn line(contents: &Contents, element: Element) -> String {
    let model = contents.model;
    let name = &model[model.label(element).name];
    let names =
        |elements: &[Element]| elements.iter().map(|&element| model.title(element)).join(", ");
    match element {
        Element::Package(_) => format!("package {name}"),
        Element::Classifier(id) => {
            let literals = model[id].literals.iter().map(|&literal| &model[literal]).join(", ");
            let modifier = if model[id].is_abstract { "abstract " } else { "" };
            format!(
                "{modifier}{} {name}{}{literals}",
                model[id].kind.name(),
                if literals.is_empty() { "" } else { ": " }
            )
        }
        Element::Association(id) => {
            let class = model[id]
                .class
                .map_or(String::new(), |class| format!(" with class {}", model.class_name(class)));
            format!(
                "association {}{class}{}",
                model.name(element),
                if model.joins_classes(id) { "" } else { " (takes no part)" }
            )
        }
        Element::Property(id) => {
            let mut modifiers = contents.modifiers(id, |wide| model.title(wide).into());
            modifiers.splice(0..0, model[id].is_composite.then(|| "composite".into()));
            let modifiers = if modifiers.is_empty() {
                String::new()
            } else {
                format!("{{{}}}", modifiers.join(", "))
            };
            format!(
                "{name} : {} [{}] {modifiers}",
                model.type_name(id),
                model[id].multiplicity.marked()
            )
            .trim_start()
            .into()
        }
        Element::Generalization(id) => {
            format!(
                "{} {}",
                if model[id].is_realization { "realizes" } else { "specialises" },
                model.class_name(model[id].general)
            )
        }
        Element::Set(id) => {
            let members = model[id]
                .members
                .iter()
                .map(|&member| model.class_name(model[member].specific))
                .join(", ");
            format!("generalization set {name} {}: {members}", model[id].constraint())
        }
        Element::Dependency(id) => format!(
            "dependency «{}» {} -> {}",
            model[id].kind.name(),
            names(&model[id].clients),
            names(&model[id].suppliers)
        ),
        Element::Constraint(id) if model[id].is_xor => {
            format!("xor: {}", names(&model[id].constrained))
        }
        Element::Constraint(id) => {
            format!("constraint {name}: {}", model[model[id].body].split_whitespace().join(" "))
        }
        Element::Omission(_) | Element::Behaviour(_) => String::new(),
    }
}
