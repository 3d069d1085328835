//! Coordinates for a diagram.
//!
//! Nodes are in even layers and the labels of edges in odd ones. Each end of an edge has a slot on
//! the top or bottom of its node that is wide enough for its texts, so that no two texts overlap.

use itertools::Itertools;

use super::layers::{arrange, assign, pack};
use super::{Diagram, EdgeKind, End, Node, Shape};

/// The font is monospaced, so text can be measured without it.
const CHARACTER: f64 = 7.3;
pub const LINE: f64 = 16.0;
/// The straight piece of an edge beside which its end's texts stand.
pub const STUB: f64 = 38.0;
pub const TEXT_OFFSET: f64 = 9.0;
const GAP: f64 = 24.0;
const LABEL_ROW: f64 = 64.0;
/// A longer edge goes straight to its end, and keeps no room in the layers between.
const MAX_ROUTED_LAYERS: usize = 24;

pub type Point = (f64, f64);

pub struct Layout {
    pub size: Point,
    /// By node: its top left corner and its size.
    pub frames: Vec<(Point, Point)>,
    pub routes: Vec<Route>,
}

pub struct Route {
    /// From the first node's border to the second's. The second and last but one end the stubs.
    pub points: Vec<Point>,
    pub label: Point,
}

pub fn text_width(text: &str) -> f64 {
    text.chars().map(|letter| if letter < '\u{1100}' { CHARACTER } else { 2.0 * CHARACTER }).sum()
}

fn slot_width(end: &End) -> f64 {
    text_width(&end.role).max(text_width(&end.bounds)) + TEXT_OFFSET + 13.0
}

fn own_size(node: &Node) -> Point {
    let texts = node.lines.iter().chain(&node.keyword).chain([&node.title]);
    let height =
        LINE * texts.clone().count() as f64 + if node.lines.is_empty() { 16.0 } else { 24.0 };
    match node.shape {
        Shape::Box | Shape::Note | Shape::Rounded => {
            (texts.map(|text| text_width(text)).fold(40.0, f64::max) + 20.0, height)
        }
        Shape::Diamond => (28.0, 28.0),
        Shape::Joint => (0.0, 0.0),
        Shape::Bar => (64.0, 6.0),
        Shape::Start | Shape::Stop { .. } => (20.0, 20.0),
    }
}

/// An end of an edge: the edge, and which of its two ends.
type Port = (usize, usize);

pub fn lay_out(diagram: &Diagram) -> Layout {
    let Diagram { nodes, edges } = diagram;
    let is_firm = |kind| matches!(kind, EdgeKind::Generalization | EdgeKind::Realization);
    let ranks = assign(
        nodes.len(),
        &edges.iter().map(|edge| (edge.nodes, is_firm(edge.kind))).collect_vec(),
    );
    let mut layers = ranks.iter().map(|rank| 2 * rank).collect_vec();
    spread_loose_nodes(diagram, &mut layers);

    // By node: the ports on its top, and on its bottom.
    let mut ports: Vec<[Vec<Port>; 2]> = vec![Default::default(); nodes.len()];
    for (number, edge) in edges.iter().enumerate() {
        (0..2).for_each(|end| {
            ports[edge.nodes[end]]
                [usize::from(layers[edge.nodes[end]] <= layers[edge.nodes[1 - end]])]
            .push((number, end))
        });
    }
    let slots = |ports: &[Port]| {
        ports.iter().map(|&(edge, end)| slot_width(&edges[edge].ends[end])).sum::<f64>()
    };
    let is_wide = |node: &Node| node.shape.has_text() || node.shape == Shape::Bar;
    let size = |(node, ports): (&Node, &[Vec<Port>; 2])| {
        let (width, height) = own_size(node);
        (
            if is_wide(node) { width.max(slots(&ports[0])).max(slots(&ports[1])) } else { width },
            height,
        )
    };
    let sizes = nodes.iter().zip(&ports).map(size).collect_vec();
    let room = |(node, size): (&Node, &Point)| {
        size.0 + GAP + if is_wide(node) { 0.0 } else { 2.0 * text_width(&node.title) }
    };
    let mut widths = nodes.iter().zip(&sizes).map(room).collect_vec();

    // By edge: the cells that it passes through, from its first node. One has room for its label.
    let (mut links, mut chains) = (Vec::new(), Vec::new());
    for edge in edges {
        let [from, to] = edge.nodes.map(|node| layers[node]);
        let mut between = (from.min(to) + 1..from.max(to).max(from.min(to) + 2))
            .take(if from.abs_diff(to) > MAX_ROUTED_LAYERS { 1 } else { usize::MAX })
            .collect_vec();
        if from > to {
            between.reverse();
        }
        let chain = (layers.len()..layers.len() + between.len()).collect_vec();
        widths.extend(
            (0..between.len())
                .map(|place| if place == 0 { text_width(&edge.label) + GAP } else { GAP }),
        );
        layers.extend(between);
        links.extend(
            [edge.nodes[0]]
                .into_iter()
                .chain(chain.iter().copied())
                .chain([edge.nodes[1]])
                .array_windows::<2>(),
        );
        chains.push(chain);
    }
    let mut centres = arrange(&layers, &widths, &links)
        .into_iter()
        .map(|centre| centre + GAP / 2.0)
        .collect_vec();

    let mut heights = (0..=layers.iter().copied().max().unwrap_or(0))
        .map(|layer| if layer % 2 == 0 { 0.0 } else { GAP })
        .collect_vec();
    sizes
        .iter()
        .zip(&layers)
        .for_each(|(size, &layer)| heights[layer] = size.1.max(heights[layer]));
    layers[nodes.len()..]
        .iter()
        .filter(|&layer| layer % 2 == 1)
        .for_each(|&layer| heights[layer] = LABEL_ROW + 2.0 * STUB);
    let tops = heights
        .iter()
        .scan(GAP / 2.0, |top, height| Some(std::mem::replace(top, *top + height)))
        .collect_vec();
    let middle = |cell: usize| tops[layers[cell]] + heights[layers[cell]] / 2.0;
    let frames = sizes
        .iter()
        .enumerate()
        .map(|(node, &size)| ((centres[node] - size.0 / 2.0, middle(node) - size.1 / 2.0), size))
        .collect_vec();

    let mut stubs = vec![[[(0.0, 0.0); 2]; 2]; edges.len()];
    for (node, sides) in ports.iter_mut().enumerate() {
        let ((left, top), (width, height)) = frames[node];
        let (row_top, row_bottom) =
            (tops[layers[node]], tops[layers[node]] + heights[layers[node]]);
        for (ports, (border, bend)) in
            sides.iter_mut().zip([(top, row_top - STUB), (top + height, row_bottom + STUB)])
        {
            let heading = |&(edge, end): &Port| {
                centres[chains[edge][if end == 0 { 0 } else { chains[edge].len() - 1 }]]
            };
            ports.sort_by(|first, second| heading(first).total_cmp(&heading(second)));
            let share = (width - slots(ports)) / ports.len() as f64;
            ports.iter().fold(left, |left, &(edge, end)| {
                let x =
                    if is_wide(&nodes[node]) { left + share / 2.0 + 11.0 } else { centres[node] };
                stubs[edge][end] =
                    [(x, border), (x, if is_wide(&nodes[node]) { bend } else { border })];
                left + share + slot_width(&edges[edge].ends[end])
            });
        }
    }
    // Now that the ports are known, each label moves towards the straight line between them.
    let straightened = chains.iter().zip(&stubs).flat_map(|(chain, [first, second])| {
        let stops = [first[1].0]
            .into_iter()
            .chain(chain.iter().map(|&cell| centres[cell]))
            .chain([second[1].0]);
        chain
            .iter()
            .zip(stops.array_windows::<3>())
            .map(|(&cell, [before, _, after])| (cell, (before + after) / 2.0))
    });
    let mut labels = straightened.filter(|&(cell, _)| layers[cell] % 2 == 1).collect_vec();
    labels.sort_by(|first, second| {
        layers[first.0].cmp(&layers[second.0]).then(first.1.total_cmp(&second.1))
    });
    for row in labels.chunk_by(|first, second| layers[first.0] == layers[second.0]) {
        pack(row, &widths, &mut centres);
        let overhang = (widths[row[0].0] / 2.0 - centres[row[0].0]).max(0.0);
        row.iter().for_each(|&(cell, _)| centres[cell] += overhang);
    }
    let route = |(chain, [first, second]): (&Vec<usize>, [[Point; 2]; 2])| {
        let passed = chain.iter().flat_map(|&cell| {
            let reach =
                if layers[cell] % 2 == 0 { heights[layers[cell]] / 2.0 + STUB } else { 0.0 };
            let reach = if first[0].1 < second[0].1 { reach } else { -reach };
            [(centres[cell], middle(cell) - reach), (centres[cell], middle(cell) + reach)]
        });
        Route {
            points: first
                .into_iter()
                .chain(passed.dedup())
                .chain(second.into_iter().rev())
                .collect(),
            label: (centres[chain[0]], middle(chain[0])),
        }
    };
    let right =
        centres.iter().zip(&widths).map(|(centre, width)| centre + width / 2.0).fold(0.0, f64::max);
    Layout {
        size: (right + GAP / 2.0, heights.iter().sum::<f64>() + GAP),
        frames,
        routes: chains.iter().zip(stubs).map(route).collect(),
    }
}

/// Nodes without edges go in rows below the rest, not all in the top one.
fn spread_loose_nodes(diagram: &Diagram, layers: &mut [usize]) {
    let mut is_loose = vec![true; layers.len()];
    diagram.edges.iter().flat_map(|edge| edge.nodes).for_each(|node| is_loose[node] = false);
    let loose = is_loose.iter().positions(|&is_loose| is_loose).collect_vec();
    let first = diagram
        .edges
        .iter()
        .flat_map(|edge| edge.nodes)
        .map(|node| layers[node] + 2)
        .max()
        .unwrap_or(0);
    for (row, nodes) in loose.chunks(loose.len().isqrt().max(6)).enumerate() {
        nodes.iter().for_each(|&node| layers[node] = first + 2 * row);
    }
}
