//! The few questions that we ask of directed graphs. None of them recurses.

use std::hash::Hash;

use foldhash::HashSet;

use crate::lists::Lists;

/// Numbers each node's strongly connected component. An edge never leads to a higher number.
pub fn components(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Vec<u32> {
    depth_first(nodes, edges).components
}

pub struct DepthFirst {
    /// By node, as from [`components`].
    pub components: Vec<u32>,
    /// By node: when it was first reached. Neighbours are mostly close together in this order.
    pub visits: Vec<u32>,
    /// By node: when it was last left.
    pub departures: Vec<u32>,
}

/// Tarjan's algorithm. petgraph's recurses, and its other one takes four times as long.
pub fn depth_first(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> DepthFirst {
    const UNKNOWN: u32 = u32::MAX;
    let leaving = Lists::grouped(nodes, edges.map(|(from, to)| (from as usize, to)));
    let (mut visits, mut components) = (vec![UNKNOWN; nodes], vec![UNKNOWN; nodes]);
    let (mut visited, mut finished, mut open) = (0, 0, Vec::new());
    let mut departures = vec![0; nodes];
    // Each node on the path, its next edge, and the earliest open visit that it reaches.
    let mut path: Vec<(u32, u32, u32)> = Vec::new();
    for root in 0..nodes as u32 {
        let mut entering = (visits[root as usize] == UNKNOWN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                visits[node as usize] = visited;
                open.push(node);
                path.push((node, 0, visited));
                visited += 1;
            }
            let Some((node, edge, earliest)) = path.last_mut() else { break };
            if let Some(&next) = leaving[*node as usize].get(*edge as usize) {
                *edge += 1;
                match visits[next as usize] {
                    UNKNOWN => entering = Some(next),
                    visit if visit < *earliest && components[next as usize] == UNKNOWN => {
                        *earliest = visit
                    }
                    _ => {}
                }
                continue;
            }
            let (node, earliest) = (*node, *earliest);
            departures[node as usize] = visited - path.len() as u32;
            path.pop();
            if earliest == visits[node as usize] {
                let first = open.iter().rposition(|&member| member == node).unwrap_or(0);
                open.drain(first..).for_each(|member| components[member as usize] = finished);
                finished += 1;
            } else if let Some(parent) = path.last_mut() {
                parent.2 = parent.2.min(earliest);
            }
        }
    }
    DepthFirst { components, visits, departures }
}

/// The nodes that can be reached from `starts`, those included, nearest first.
pub fn reachable<N: Copy + Eq + Hash, I: IntoIterator<Item = N>>(
    starts: impl IntoIterator<Item = N>,
    mut successors: impl FnMut(N) -> I,
) -> Vec<N> {
    let mut seen = HashSet::default();
    let mut found: Vec<N> = starts.into_iter().filter(|&node| seen.insert(node)).collect();
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        found.extend(successors(node).into_iter().filter(|&node| seen.insert(node)));
        next += 1;
    }
    found
}

/// The edges of a shortest path. `edges` gives those that leave a node, each with its target.
pub fn shortest_path<N: Copy + Eq + Hash, E: Copy, I: IntoIterator<Item = (E, N)>>(
    from: N,
    to: N,
    mut edges: impl FnMut(N) -> I,
) -> Option<Vec<E>> {
    let mut seen: HashSet<N> = [from].into_iter().collect();
    // Each node that is reached, with its edge and the place in this list of the node before.
    let mut reached: Vec<(N, Option<(E, u32)>)> = vec![(from, None)];
    for place in 0.. {
        let (node, arrival) = *reached.get(place as usize)?;
        if node == to {
            let steps = std::iter::successors(arrival, |step| reached[step.1 as usize].1);
            let mut path: Vec<E> = steps.map(|(edge, _)| edge).collect();
            path.reverse();
            return Some(path);
        }
        let fresh = edges(node).into_iter().filter(|&(_, next)| seen.insert(next));
        reached.extend(fresh.map(|(edge, next)| (next, Some((edge, place)))));
    }
    None
}
