//! Shows exactly that cycles whose logarithms add up to about 0 have a product of 1.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Edge, Graph};
use crate::graph::components;
use crate::lists::Lists;

/// A fraction as its factors, in order, each with its exponent.
type Powers = SmallVec<[(u64, i64); 1]>;

/// An edge from each tangle of `edges` in which some cycle's product may not be exactly 1.
pub fn doubtful(graph: &Graph, mut edges: Vec<Edge>) -> Vec<Edge> {
    let nodes = graph.leaving.len();
    let tangles = components(nodes, edges.iter().map(|edge| (edge.from.0, edge.to.0)));
    edges.retain(|edge| tangles[edge.from] == tangles[edge.to]);
    let leaving = Lists::grouped(nodes, edges.iter().map(|edge| (edge.from, *edge)));
    let mut factorised: HashMap<u32, Powers> = HashMap::default();
    // By node: its population, relative to that of its tangle's first.
    let mut sizes: Vec<Option<Powers>> = vec![None; nodes];
    let (mut doubtful, mut pending) = (Vec::new(), Vec::new());
    for first in &edges {
        if sizes[first.from].is_some() {
            continue;
        }
        sizes[first.from] = Some(Powers::new());
        pending.push(first.from);
        let mut is_balanced = true;
        while let Some(from) = pending.pop() {
            for edge in &leaving[from] {
                let step = factorised.entry(edge.factor).or_insert_with(|| {
                    let (least, most) = graph.factors[edge.factor as usize].0;
                    multiplied(factorise(least, 1), &factorise(most, -1))
                });
                let size = multiplied(sizes[from].clone().unwrap_or_default(), step);
                match &sizes[edge.to] {
                    Some(known) => is_balanced &= *known == size,
                    None => {
                        sizes[edge.to] = Some(size);
                        pending.push(edge.to);
                    }
                }
            }
        }
        doubtful.extend((!is_balanced).then_some(*first));
    }
    doubtful
}

fn multiplied(mut product: Powers, other: &Powers) -> Powers {
    for &(factor, exponent) in other {
        match product.binary_search_by_key(&factor, |known| known.0) {
            Ok(place) if product[place].1 == -exponent => _ = product.remove(place),
            Ok(place) => product[place].1 += exponent,
            Err(place) => product.insert(place, (factor, exponent)),
        }
    }
    product
}

/// A large factor is left whole. That can only hide a balance, which stage 3 then finds.
fn factorise(mut count: u64, sign: i64) -> Powers {
    let mut factors = Powers::new();
    for divisor in 2..count.min(1000) {
        let mut exponent = 0;
        while count.is_multiple_of(divisor) {
            (count, exponent) = (count / divisor, exponent + sign);
        }
        factors.extend((exponent != 0).then_some((divisor, exponent)));
    }
    factors.extend((count > 1).then_some((count, sign)));
    factors
}
