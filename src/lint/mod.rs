//! Well-formedness rules on the model itself. Knows nothing of solvers.

mod hierarchy;
mod names;
mod packages;
mod properties;

use itertools::Itertools;

use crate::english::list;
use crate::finding::{Finding, NOT_UNDERSTOOD, UNREADABLE_BOUND, UNRESOLVED_REFERENCE};
use crate::graph::{components, shortest_path};
use crate::lists::Lists;
use crate::model::{Element, Hierarchy, Model, OmissionKind};

pub fn lint(hierarchy: &Hierarchy) -> Vec<Finding> {
    let (model, mut findings) = (hierarchy.model, Vec::new());
    hierarchy::inheritance_cycles(model, &mut findings);
    omissions(model, &mut findings);
    properties::ends_and_bounds(model, &mut findings);
    properties::refinements(hierarchy, &mut findings);
    names::duplicates(model, &mut findings);
    hierarchy::specialised_leaves(model, &mut findings);
    hierarchy::extension_points(hierarchy, &mut findings);
    packages::cycles(model, &mut findings);
    findings
}

fn omissions(model: &Model, findings: &mut Vec<Finding>) {
    let mut dangling = Vec::new();
    for (omission, element) in model.omissions.iter().zip((0..).map(Element::Omission)) {
        let rule = match omission.kind {
            OmissionKind::Bound | OmissionKind::ValueBound => &UNREADABLE_BOUND,
            OmissionKind::MissingFile | OmissionKind::UnreadableFile => &UNRESOLVED_REFERENCE,
            OmissionKind::Unknown => &NOT_UNDERSTOOD,
            OmissionKind::OtherNotation => continue,
            OmissionKind::Id => {
                dangling.push((omission, element));
                continue;
            }
        };
        findings.push(Finding {
            explains_undecided: omission.kind.is_formal(),
            ..Finding::new(rule, vec![element], omission.reason())
        });
    }
    // An export of one package leaves many of these, all for the same reason.
    dangling.sort_by_key(|(omission, _)| omission.label.place);
    for group in
        dangling.chunk_by(|first, second| first.0.label.place.file == second.0.label.place.file)
    {
        let message = match group {
            [(only, _)] => only.reason(),
            [(first, _), ..] => format!(
                "{} ids are referred to but not defined, the first being `{}`",
                group.len(),
                first.text
            ),
            [] => continue,
        };
        findings.push(Finding::new(
            &UNRESOLVED_REFERENCE,
            group.iter().map(|member| member.1).collect(),
            message,
        ));
    }
}

/// A shortest cycle through one edge of each tangle. An edge is `(from, to, what it stands for)`.
fn cycles<E: Copy>(nodes: usize, edges: &[(u32, u32, E)]) -> Vec<Vec<E>> {
    // Most graphs are written in order, and then need no search.
    if edges.iter().all(|edge| edge.0 > edge.1) || edges.iter().all(|edge| edge.0 < edge.1) {
        return Vec::new();
    }
    let tangles = components(nodes, edges.iter().map(|edge| (edge.0, edge.1)));
    let inner = edges.iter().filter(|edge| tangles[edge.0 as usize] == tangles[edge.1 as usize]);
    let leaving =
        Lists::grouped(nodes, inner.clone().map(|&(from, to, edge)| (from as usize, (edge, to))));
    let cycle = |&(from, to, edge): &(u32, u32, E)| {
        [edge]
            .into_iter()
            .chain(
                shortest_path(to, from, |node| leaving[node as usize].iter().copied())
                    .into_iter()
                    .flatten(),
            )
            .collect()
    };
    inner.unique_by(|edge| tangles[edge.0 as usize]).map(cycle).collect()
}

fn names_of(model: &Model, elements: &[Element]) -> String {
    list(elements.iter().map(|&element| model.name(element)), "and")
}
