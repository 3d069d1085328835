//! An object diagram in each format.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::draw::{Diagram, Edge, EdgeKind, Node};
use super::plantuml::escaped;
use super::text::write_argument;
use super::{DiagramFormat, place, printable, write_json};
use crate::english::{counted, list};
use crate::finding::Remark;
use crate::instance::{Content, Link, Object, ObjectDiagram};
use crate::model::{Element, Model};

impl ObjectDiagram {
    /// Whether it has too many objects or links to list, and so gives only their numbers.
    pub fn is_too_large(&self) -> bool {
        matches!(self.content, Content::Population { .. })
    }

    /// One line for each formal constraint that it was not checked against, and so may break.
    pub fn list_unchecked(&self) -> impl Iterator<Item = String> {
        self.unchecked.iter().map(|entry| {
            let (name, place) =
                (self.model.title(entry.element), place(&self.model, entry.element));
            format!("these objects may break {name} ({place}), because {}", entry.reason)
        })
    }

    /// Writes it. One that is too large has no drawing, and is written as text instead.
    pub fn write(&self, format: DiagramFormat, out: &mut dyn Write) -> io::Result<()> {
        let model = &self.model;
        let absent = self.absent.iter().map(|&class| model.id(class)).collect_vec();
        let not_checked = self.unchecked.iter().map(|entry| {
            json!({"id": model.id(entry.element), "name": model.name(entry.element), "reason": entry.reason})
        });
        let not_checked = not_checked.collect_vec();
        let names = list(self.unchecked.iter().map(|entry| model.title(entry.element)), "and");
        let caveat = (!self.unchecked.is_empty())
            .then(|| format!("Not checked, and so possibly broken: {names}."));
        match (&self.content, format) {
            (Content::Objects(objects, links), DiagramFormat::Text) => {
                text(model, objects, links, out)?
            }
            (Content::Objects(objects, links), DiagramFormat::Json) => {
                let links = links.iter().map(|link| link_json(model, objects, link)).collect_vec();
                let objects = objects.iter().map(|object| object_json(model, object)).collect_vec();
                return write_json(
                    &json!({"objects": objects, "links": links, "empty": absent, "not_checked": not_checked}),
                    out,
                );
            }
            (Content::Objects(objects, links), DiagramFormat::Plantuml) => {
                return plantuml(model, objects, links, caveat, out);
            }
            (Content::Objects(objects, links), DiagramFormat::Svg) => {
                let mut diagram = drawing(model, objects, links);
                diagram.nodes.extend(caveat.map(Node::titled));
                return diagram.write_svg(out);
            }
            (Content::Population { classes, objects, why }, DiagramFormat::Json) => {
                // As text, because the numbers may be past what a JSON reader holds.
                let classes = classes.iter().map(|(class, count)| json!({"id": model.id(Element::Classifier(*class)), "name": model.class_name(*class), "count": count.to_string()}));
                let why = why.iter().map(Remark::sentence).collect_vec();
                return write_json(
                    &json!({"total": objects.to_string(), "population": classes.collect_vec(), "why": why, "empty": absent, "not_checked": not_checked}),
                    out,
                );
            }
            (Content::Population { classes, objects, why }, _) => {
                writeln!(
                    out,
                    "The smallest instance found has {} objects, too many to list with their links; `--max-objects` allows more.\n",
                    roughly(objects)
                )?;
                write_argument(model, why, anstyle::Style::new(), out)?;
                classes.iter().try_for_each(|(class, count)| {
                    writeln!(
                        out,
                        "  {:>12}  {}",
                        roughly(count),
                        printable(&model.class_name(*class))
                    )
                })?;
            }
        }
        if !self.absent.is_empty() {
            let names = list(self.absent.iter().map(|&class| model.name(class)), "and");
            writeln!(
                out,
                "Left empty: {}. `uclaont check` says what is dead, and why.",
                printable(&names)
            )?;
        }
        caveat.iter().try_for_each(|caveat| writeln!(out, "{}", printable(caveat)))
    }
}

fn roughly(count: &dashu_int::IBig) -> String {
    use dashu_base::EstimatedLog2;
    match u64::try_from(count) {
        Ok(count) => count.to_string(),
        Err(_) => {
            format!("about 10^{:.0}", f64::from(count.log2_est()) * std::f64::consts::LOG10_2)
        }
    }
}

fn classes(model: &Model, object: &Object) -> String {
    object.classes.iter().map(|&class| model.class_name(class)).join(", ")
}

fn slots(model: &Model, object: &Object) -> Vec<String> {
    object
        .values
        .iter()
        .map(|(attribute, values)| {
            format!("{} = {}", model.name(Element::Property(*attribute)), values.iter().join(", "))
        })
        .collect()
}

fn text(model: &Model, objects: &[Object], links: &[Link], out: &mut dyn Write) -> io::Result<()> {
    for object in objects {
        writeln!(out, "{} : {}", object.name, printable(&classes(model, object)))?;
        slots(model, object).iter().try_for_each(|slot| writeln!(out, "  {}", printable(slot)))?;
    }
    for group in links.chunk_by(|first, second| first.relationship == second.relationship) {
        writeln!(out, "\n{}", printable(&model.title(group[0].relationship)))?;
        for link in group {
            let object =
                link.object.map_or(String::new(), |object| format!(" ({})", objects[object].name));
            writeln!(
                out,
                "  {}{object}",
                link.ends.iter().map(|&end| &objects[end].name).join(" -- ")
            )?;
        }
    }
    writeln!(out, "\n{} and {}.", counted(objects.len(), "object"), counted(links.len(), "link"))
}

fn object_json(model: &Model, object: &Object) -> Value {
    let classes =
        object.classes.iter().map(|&class| model.id(Element::Classifier(class))).collect_vec();
    let values = object.values.iter().map(|(attribute, values)| {
        (
            model.name(Element::Property(*attribute)).into(),
            if let [only] = &values[..] { only.clone() } else { json!(values) },
        )
    });
    json!({"id": object.name, "classes": classes, "attributes": values.collect::<Map<_, _>>()})
}

fn link_json(model: &Model, objects: &[Object], link: &Link) -> Value {
    let ids = match link.relationship {
        Element::Association(id) => model[id]
            .ends
            .iter()
            .map(|&end| model.id(Element::Property(end)).into_owned())
            .collect(),
        attribute => vec!["owner".to_owned(), model.id(attribute).into()],
    };
    let ends: Map<_, _> = ids
        .into_iter()
        .zip(&link.ends)
        .map(|(id, &object)| (id, json!(objects[object].name)))
        .collect();
    let mut value = json!({"association": model.id(link.relationship), "ends": ends});
    if let Some(object) = link.object {
        value["object"] = json!(objects[object].name);
    }
    value
}

fn plantuml(
    model: &Model,
    objects: &[Object],
    links: &[Link],
    caveat: Option<String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "@startuml")?;
    caveat.iter().try_for_each(|caveat| writeln!(out, "caption {}", escaped(caveat)))?;
    for (number, object) in objects.iter().enumerate() {
        writeln!(
            out,
            "object \"{} : {}\" as o{number} {{",
            escaped(&object.name),
            escaped(&classes(model, object))
        )?;
        for (attribute, values) in &object.values {
            let values = values
                .iter()
                .map(|value| escaped(&value.as_str().map_or(value.to_string(), String::from)))
                .join(", ");
            writeln!(out, "  {} = {values}", escaped(&model.name(Element::Property(*attribute))))?;
        }
        writeln!(out, "}}")?;
    }
    for (number, link) in links.iter().enumerate() {
        let name = escaped(&model.name(link.relationship));
        if let ([first, second], None) = (&link.ends[..], link.object) {
            writeln!(out, "o{first} -- o{second} : {name}")?;
            continue;
        }
        writeln!(out, "diamond l{number}")?;
        link.ends.iter().try_for_each(|end| writeln!(out, "o{end} -- l{number} : {name}"))?;
        link.object.iter().try_for_each(|object| writeln!(out, "l{number} .. o{object}"))?;
    }
    writeln!(out, "@enduml")
}

fn drawing(model: &Model, objects: &[Object], links: &[Link]) -> Diagram {
    let node = |object: &Object| Node {
        is_object: true,
        lines: slots(model, object),
        ..Node::titled(format!("{} : {}", object.name, classes(model, object)))
    };
    let mut diagram = Diagram { nodes: objects.iter().map(node).collect(), edges: Vec::new() };
    for link in links {
        let ends = link.ends.iter().map(|&end| (end, Default::default())).collect();
        let edge = diagram.join(model.name(link.relationship).into(), ends, link.object.is_some());
        diagram.edges.extend(
            link.object.zip(edge).map(|(object, joint)| Edge::new(EdgeKind::Anchor, joint, object)),
        );
    }
    diagram
}
