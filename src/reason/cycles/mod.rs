//! Stage 2: critical cycles.
//!
//! If each A has at least `l` Bs and each B at most `u` As, then `|A| <= (u/l) |B|`: an edge of
//! weight `u/l`. A cycle whose product is below 1 empties its atoms. The search adds logarithms
//! that are rounded up, so a cycle that it finds is critical. That it missed none is then shown
//! exactly, on the few edges where rounding could hide one.

mod balance;
mod forest;

use foldhash::HashMap;

use super::proof::{Inference, Proof, Ratio};
use super::theory::{Atom, Channel, SideId, Theory};
use crate::deadline::{Deadline, Timeout};
use crate::graph::{DepthFirst, depth_first};
use crate::lists::{Lists, index_type};
use forest::Forest;

const FRACTION_BITS: u32 = 60;
/// The most by which a weight exceeds its true logarithm, in units of the last bit.
const ROUNDING: i128 = 4;

index_type!(
    /// An atom, renumbered so that neighbours are close together in memory.
    Node
);

#[derive(Clone, Copy)]
struct Edge {
    from: Node,
    to: Node,
    /// Its place among the limits.
    limit: u32,
    /// Which of the distinct pairs of `least` and `most` it has.
    factor: u32,
}

struct Graph {
    leaving: Lists<Edge>,
    /// `(least, most)`, and the logarithm of `most / least`.
    factors: Vec<((u64, u64), i128)>,
}

impl Graph {
    fn weight(&self, edge: &Edge) -> i128 {
        self.factors[edge.factor as usize].1
    }
}

/// The bounds between populations, each as `(ratio, a, least, b, most)`: the paper's graph.
pub fn ratios(theory: &Theory) -> impl Iterator<Item = (Ratio, Atom, u64, Atom, u64)> + Clone {
    let links = theory.needs().flat_map(|(demand, supply)| {
        (0..theory.steps[demand].len() as u32).map(move |step| Ratio::Links {
            demand,
            step,
            supply,
        })
    });
    let all = links.chain(theory.implications().map(|(rule, ..)| Ratio::Implies(rule)));
    all.filter_map(|ratio| {
        ratio.bound(theory).map(|(from, least, to, most)| (ratio, from, least, to, most))
    })
}

/// Adds critical cycles that share no atom, until none is left. Returns atoms near which a cycle
/// is so close to balance that only stage 3 can tell.
pub fn critical_cycles(
    theory: &Theory,
    proof: &mut Proof,
    deadline: Deadline,
) -> Result<Vec<Atom>, Timeout> {
    let can_shrink = |channel: &Channel| {
        let lasts = || channel.sides.clone().filter_map(|side| theory.steps[SideId(side)].last());
        lasts()
            .filter_map(|step| step.most)
            .min()
            .is_some_and(|most| lasts().any(|step| step.least > most))
    };
    if !theory.channels.iter().any(can_shrink) {
        return Ok(Vec::new());
    }
    let (graph, limits) = pruned_graph(theory, proof);
    let mut forest = Forest::new(&graph);
    for cycle in forest.negative_cycles(deadline)? {
        let limits = cycle.iter().map(|edge| limits[edge.limit as usize]);
        proof.add(
            Inference::Cycle(limits.clone().map(|limit| limit.0).collect()),
            limits.map(|limit| limit.1),
        );
    }
    let margin = ROUNDING * graph.leaving.len() as i128;
    let tight = graph
        .leaving
        .iter()
        .flatten()
        .filter(|edge| forest.slack(edge).is_some_and(|slack| slack <= margin));
    Ok(balance::doubtful(&graph, tight.copied().collect())
        .into_iter()
        .map(|edge| limits[edge.limit as usize].1)
        .collect())
}

/// Only a tangle of edges can hold a cycle, and only one with an edge below 1 a critical cycle.
/// Also returns each limit, with the atom that it limits.
fn pruned_graph(theory: &Theory, proof: &Proof) -> (Graph, Vec<(Ratio, Atom)>) {
    let (mut numbers, mut factors) = (HashMap::default(), Vec::new());
    let (mut edges, mut limits) = (Vec::new(), Vec::new());
    let is_pristine = proof.steps.is_empty();
    ratios(theory)
        .filter(|&(_, from, _, to, _)| is_pristine || !(proof.is_empty(from) || proof.is_empty(to)))
        .for_each(|(ratio, from, least, to, most)| {
            let factor = *numbers.entry((least, most)).or_insert_with(|| {
                factors.push((
                    (least, most),
                    if least == most { 0 } else { log2(most) - log2(least) + ROUNDING / 2 },
                ));
                factors.len() as u32 - 1
            });
            edges.push(Edge {
                from: Node(from.0),
                to: Node(to.0),
                limit: limits.len() as u32,
                factor,
            });
            limits.push((ratio, from));
        });
    let atoms = theory.meanings.len();
    let DepthFirst { components, visits, .. } =
        depth_first(atoms, edges.iter().map(|edge| (edge.from.0, edge.to.0)));
    edges.retain(|edge| components[edge.from] == components[edge.to]);
    let mut can_shrink = vec![false; atoms];
    let shrinking = edges
        .iter()
        .filter(|edge| matches!(factors[edge.factor as usize].0, (least, most) if most < least));
    shrinking.for_each(|edge| can_shrink[components[edge.from] as usize] = true);
    edges.retain(|edge| can_shrink[components[edge.from] as usize]);
    edges
        .iter_mut()
        .for_each(|edge| (edge.from, edge.to) = (Node(visits[edge.from]), Node(visits[edge.to])));
    (
        Graph {
            leaving: Lists::grouped(atoms, edges.iter().map(|edge| (edge.from, *edge))),
            factors,
        },
        limits,
    )
}

/// Rounded down, by less than two units.
fn log2(count: u64) -> i128 {
    let mut logarithm = i128::from(count.ilog2());
    let mut mantissa = u128::from(count << count.leading_zeros());
    for _ in 0..FRACTION_BITS {
        mantissa = (mantissa * mantissa) >> 63;
        let bit = mantissa >> 64;
        mantissa >>= bit;
        logarithm = 2 * logarithm + bit as i128;
    }
    logarithm
}
