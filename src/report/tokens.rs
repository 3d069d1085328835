//! Runs of activities, in words and as JSON.

use std::borrow::Cow;

use itertools::Itertools;
use serde::Serialize;

use crate::model::Model;
use crate::model::activity::{Activity, NodeKind};
use crate::trace::Firing;

/// A longer run loses its middle in text.
const MAX_TOLD: usize = 24;

#[derive(Serialize)]
pub struct Step<'a> {
    node: Cow<'a, str>,
    name: &'a str,
    from: Vec<Cow<'a, str>>,
    to: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    guard: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partition: Option<Cow<'a, str>>,
}

pub fn steps<'a>(model: &'a Model, activity: &Activity, run: &[Firing]) -> Vec<Step<'a>> {
    let ids = |flows: &[u32]| {
        flows.iter().map(|&flow| model.id(activity.flows[flow as usize].element)).collect()
    };
    let step = |firing: &Firing| {
        let node = &activity.nodes[firing.node as usize];
        Step {
            node: model.id(node.element),
            name: &model[model.label(node.element).name],
            from: ids(&firing.from),
            to: ids(&firing.to),
            guard: guard(model, activity, firing),
            partition: node.partition.map(|lane| model.name(lane)),
        }
    };
    run.iter().map(step).collect()
}

/// The guard of the one flow that a node gave to.
pub fn guard<'a>(model: &'a Model, activity: &Activity, firing: &Firing) -> Option<&'a str> {
    let flow = &activity.flows[*firing.to.iter().exactly_one().ok()? as usize];
    Some(&model[flow.guard]).filter(|guard| !guard.is_empty())
}

/// A text on one line.
pub fn flat(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// `start -> Check [yes] -> fork -> Pay`
pub fn told(model: &Model, activity: &Activity, run: &[Firing]) -> String {
    let word = |firing: &Firing| {
        let node = &activity.nodes[firing.node as usize];
        let name = match &model[model.label(node.element).name] {
            _ if node.kind == NodeKind::Initial => "start",
            "" => node.kind.name(),
            name => name,
        };
        flat(
            &guard(model, activity, firing)
                .map_or(name.into(), |guard| format!("{name} [{guard}]")),
        )
    };
    if run.len() <= MAX_TOLD {
        return run.iter().map(word).join(" -> ");
    }
    let (head, tail) = (&run[..MAX_TOLD / 2], &run[run.len() - MAX_TOLD / 2..]);
    let skipped = format!("({} more)", run.len() - MAX_TOLD);
    head.iter().map(word).chain([skipped]).chain(tail.iter().map(word)).join(" -> ")
}
