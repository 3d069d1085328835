//! Sorts a graph into layers and orders each, in the manner of Sugiyama, in near-linear time.

use itertools::Itertools;

use crate::lists::Lists;

const SWEEPS: usize = 6;

/// A layer for each node, so that the ends of an edge are in different ones. Edges point down,
/// unless they close a cycle, which a `firm` one is the last to do.
pub fn assign(nodes: usize, edges: &[([usize; 2], bool)]) -> Vec<usize> {
    let edges = edges.iter().filter(|edge| edge.0[0] != edge.0[1]).collect_vec();
    let neighbours =
        Lists::grouped(nodes, edges.iter().flat_map(|&&([from, to], _)| [(from, to), (to, from)]));
    let leaving =
        Lists::grouped(nodes, edges.iter().map(|&&([from, to], is_firm)| (from, (to, is_firm))));
    let mut waits = vec![[0u32; 2]; nodes];
    edges.iter().for_each(|&&([_, to], is_firm)| waits[to][usize::from(!is_firm)] += 1);
    let mut ready: std::collections::BTreeSet<_> =
        (0..nodes).map(|node| (waits[node].map(|wait| wait.min(1)), node)).collect();
    let mut layers: Vec<Option<usize>> = vec![None; nodes];
    let mut floors = vec![0; nodes];
    while let Some((_, node)) = ready.pop_first() {
        // The highest layer below its predecessors that no placed neighbour is in.
        let taken = neighbours[node].iter().filter_map(|&other| layers[other]).sorted_unstable();
        let layer = taken.fold(floors[node], |layer, other| layer + usize::from(other == layer));
        layers[node] = Some(layer);
        for &(next, is_firm) in leaving[node].iter().filter(|edge| layers[edge.0].is_none()) {
            ready.remove(&(waits[next].map(|wait| wait.min(1)), next));
            waits[next][usize::from(!is_firm)] -= 1;
            floors[next] = floors[next].max(layer + 1);
            ready.insert((waits[next].map(|wait| wait.min(1)), next));
        }
    }
    let mut layers: Vec<usize> = layers.into_iter().flatten().collect();
    // A node with nothing above it moves down to what it points at.
    for node in 0..nodes {
        if let Some(nearest) = neighbours[node]
            .iter()
            .map(|&other| layers[other])
            .min()
            .filter(|&nearest| nearest > layers[node])
        {
            layers[node] = nearest - 1;
        }
    }
    layers
}

/// The centre of each cell, given their layers and widths, and the links between adjacent layers.
pub fn arrange(layers: &[usize], widths: &[f64], links: &[[usize; 2]]) -> Vec<f64> {
    let neighbours =
        Lists::grouped(layers.len(), links.iter().flat_map(|&[from, to]| [(from, to), (to, from)]));
    let mut rows = vec![Vec::new(); layers.iter().max().map_or(0, |last| last + 1)];
    layers.iter().enumerate().for_each(|(cell, &layer)| rows[layer].push(cell));
    let mut centres = vec![0.0; layers.len()];
    rows.iter().for_each(|row| {
        pack(&row.iter().map(|&cell| (cell, 0.0)).collect_vec(), widths, &mut centres)
    });
    for sweep in 0..=SWEEPS {
        let is_downward = sweep % 2 == 0;
        let mut order = (0..rows.len()).collect_vec();
        if !is_downward {
            order.reverse();
        }
        for layer in order {
            let wanted = |&cell: &usize| {
                let pulls = neighbours[cell]
                    .iter()
                    .filter(|&&other| sweep == SWEEPS || (layers[other] < layer) == is_downward);
                let (sum, count) = pulls
                    .fold((0.0, 0.0), |(sum, count), &other| (sum + centres[other], count + 1.0));
                (cell, if count > 0.0 { sum / count } else { centres[cell] })
            };
            let row = rows[layer]
                .iter()
                .map(wanted)
                .sorted_by(|first, second| first.1.total_cmp(&second.1))
                .collect_vec();
            pack(&row, widths, &mut centres);
            rows[layer] = row.into_iter().map(|cell| cell.0).collect();
        }
    }
    let left = centres
        .iter()
        .zip(widths)
        .map(|(centre, width)| centre - width / 2.0)
        .fold(f64::INFINITY, f64::min);
    centres.into_iter().map(|centre| centre - left).collect()
}

/// Puts cells as near to where they are wanted as their order and widths allow.
pub fn pack(row: &[(usize, f64)], widths: &[f64], centres: &mut [f64]) {
    // Runs of touching cells: how many, the sum of the left edges that they want, and their width.
    let mut runs: Vec<(f64, f64, f64)> = Vec::new();
    for &(cell, wanted) in row {
        let mut run = (1.0, wanted - widths[cell] / 2.0, widths[cell]);
        while let Some(before) =
            runs.pop_if(|before| before.1 / before.0 + before.2 > run.1 / run.0)
        {
            run = (before.0 + run.0, before.1 + run.1 - run.0 * before.2, before.2 + run.2);
        }
        runs.push(run);
    }
    let mut cells = row.iter();
    for (count, lefts, _) in runs {
        cells.by_ref().take(count as usize).fold(lefts / count, |left, &(cell, _)| {
            centres[cell] = left + widths[cell] / 2.0;
            left + widths[cell]
        });
    }
}
