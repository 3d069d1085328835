//! An activity, with a run drawn on it.

use itertools::Itertools;

use super::{Diagram, Edge, EdgeKind, Node, Shape};
use crate::model::activity::{Activity, NodeKind};
use crate::model::{Element, Model};
use crate::report::tokens::flat;
use crate::trace::Firing;

/// A larger activity is drawn only as far as the run goes, and a longer run not at all.
const MAX_NODES: usize = 300;

/// The flows of the run are marked and numbered in order, and so are the `guilty` nodes.
pub fn with_run(
    model: &Model,
    activity: &Activity,
    run: &[Firing],
    guilty: &[Element],
) -> Option<Diagram> {
    let turns = run
        .iter()
        .zip(1..)
        .flat_map(|(firing, turn)| firing.to.iter().map(move |&flow| (flow as usize, turn)))
        .into_group_map();
    let is_whole = activity.nodes.len() <= MAX_NODES;
    let flows = activity
        .flows
        .iter()
        .enumerate()
        .filter(|(id, _)| is_whole || turns.contains_key(id))
        .collect_vec();
    let starts = run.iter().map(|firing| firing.node);
    let nodes = starts
        .chain(flows.iter().flat_map(|(_, flow)| [flow.source, flow.target]))
        .unique()
        .collect_vec();
    if nodes.len() > MAX_NODES {
        return None;
    }
    let mut diagram = Diagram::default();
    for node in nodes.iter().map(|&node| &activity.nodes[node as usize]) {
        let shape = match node.kind {
            NodeKind::Initial => Shape::Start,
            NodeKind::Final | NodeKind::FlowFinal => {
                Shape::Stop { is_final: node.kind == NodeKind::Final }
            }
            NodeKind::Action | NodeKind::Accept => Shape::Rounded,
            NodeKind::Decision | NodeKind::Merge => Shape::Diamond,
            NodeKind::Fork | NodeKind::Join => Shape::Bar,
            NodeKind::Object | NodeKind::Store | NodeKind::Parameter => Shape::Box,
        };
        let is_marked = guilty.contains(&node.element);
        let has_title = shape.has_text() || is_marked || node.kind == NodeKind::Decision;
        let title =
            if has_title { flat(&model[model.label(node.element).name]) } else { String::new() };
        let keyword = node
            .partition
            .filter(|_| shape.has_text())
            .map(|lane| format!("({})", flat(&model.name(lane))));
        diagram.add(Node { shape, keyword, is_marked, ..Node::titled(title) });
    }
    let place = |node| nodes.iter().position(|&other| other == node).unwrap_or(0);
    for (id, flow) in flows {
        let guard = (!flow.guard.is_empty()).then(|| format!("[{}]", flat(&model[flow.guard])));
        let label = turns
            .get(&id)
            .map(|turns| turns.iter().take(4).join(","))
            .into_iter()
            .chain(guard)
            .join(" ");
        diagram.edges.push(Edge {
            label,
            is_marked: turns.contains_key(&id),
            ..Edge::new(EdgeKind::Flow, place(flow.source), place(flow.target))
        });
    }
    Some(diagram)
}
