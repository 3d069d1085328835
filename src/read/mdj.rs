//! StarUML's JSON project file to a [`Document`].

use std::collections::BTreeMap;
use std::io::Read;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::document::{Document, NodeId, Value};
use super::error::{Failure, MAX_DEPTH, Problem};
use super::vocabulary::{Feature, Kind};
use crate::model::Position;

/// Raw values are slices of the file, which is how an element's place is known.
type Object<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Deserialize)]
struct View {
    model: Option<Reference>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "$ref")]
    id: String,
}

pub fn read(mut input: impl Read, document: &mut Document) -> Result<(), Failure> {
    let mut text = String::new();
    input.read_to_string(&mut text)?;
    let text = text.trim_start_matches('\u{feff}');
    document.lines.scan(0, text.as_bytes());
    document.clues.push("StarUML project".into());
    let mut pending = vec![(parse::<&RawValue>(text)?, None::<(NodeId, Option<Feature>)>, 0)];
    while let Some((raw, holder, depth)) = pending.pop() {
        let offset = (raw.get().as_ptr().addr() - text.as_ptr().addr()) as u32;
        if depth > MAX_DEPTH {
            let position = Some(document.lines.position(offset));
            return Err(Failure { position, problem: Problem::TooDeep(MAX_DEPTH) });
        }
        match (raw.get().as_bytes()[0], holder) {
            (b'[', _) => {
                let items: Vec<&RawValue> = parse(raw.get())?;
                pending.extend(items.into_iter().rev().map(|item| (item, holder, depth + 1)));
            }
            (b'{', _) => {
                let object: Object = parse(raw.get())?;
                if let Some(node) = element(document, &object, holder, offset) {
                    let members = object
                        .iter()
                        .rev()
                        .filter(|(key, _)| !key.starts_with('_') && *key != "ownedViews");
                    pending
                        .extend(members.map(|(key, &raw)| {
                            (raw, Some((node, Feature::named(key))), depth + 1)
                        }));
                }
            }
            (b'n', _) | (_, None | Some((_, None))) => {}
            (_, Some((node, Some(feature)))) => {
                let value = string(raw).unwrap_or_else(|| raw.get().into());
                if matches!(feature, Feature::Type | Feature::Stereotype | Feature::Guard) {
                    document.add_text(node, feature, &value);
                } else {
                    document.state(node, feature, &value);
                }
            }
        }
    }
    Ok(())
}

/// Adds the element that an object is, or the reference.
fn element(
    document: &mut Document,
    object: &Object,
    holder: Option<(NodeId, Option<Feature>)>,
    offset: u32,
) -> Option<NodeId> {
    let field = |key: &str| string(object.get(key)?);
    if let (Some(id), Some((node, Some(feature)))) = (field("$ref"), holder) {
        document.refer(node, feature, &id);
    }
    let metaclass = field("_type")?;
    let kind = match (metaclass.strip_prefix("UML"), &*metaclass) {
        (Some(name), _) => Kind::of_metaclass(name),
        (_, "SysMLBlock" | "SysMLInterfaceBlock" | "SysMLConstraintBlock") => Kind::Class,
        (_, "SysMLValueType") => Kind::DataType,
        (_, "SysMLProperty") => Kind::Property,
        (_, "SysMLPort") => Kind::Port,
        // The cardinalities of a data model could conflict, as multiplicities can.
        (_, name) => match Kind::of_metaclass(name) {
            Kind::Unknown if !name.starts_with("ERD") => Kind::OtherNotation,
            kind => kind,
        },
    };
    let node = document.add_node(kind, holder.map(|holder| holder.0), offset);
    if matches!(kind, Kind::Unknown | Kind::OtherNotation) {
        document.state(node, Feature::Key, &metaclass);
    }
    if let Some(id) = field("_id") {
        document.identify(node, &id);
    }
    let views = object.get("ownedViews").and_then(|views| parse::<Vec<View>>(views.get()).ok());
    for shown in views.into_iter().flatten().filter_map(|view| view.model) {
        document.refer(node, Feature::Shown, &shown.id);
    }
    if let Some((outer, Some(feature))) = holder {
        document.add(outer, feature, Value::Node(node));
    }
    Some(node)
}

fn string(raw: &RawValue) -> Option<String> {
    serde_json::from_str(raw.get()).ok()
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Failure> {
    serde_json::from_str(json).map_err(|error| Failure {
        position: Some(Position {
            line: error.line() as u32,
            column: error.column().max(1) as u32,
        }),
        problem: Problem::Malformed(format!("the JSON is truncated or malformed: {error}")),
    })
}
