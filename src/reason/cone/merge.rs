//! Makes one column of those that are tied by fixed ratios.

use std::collections::BTreeMap;

use dashu_base::Abs;
use dashu_int::IBig;
use dashu_ratio::RBig;
use foldhash::HashMap;

use super::{Answer, Cone, Effort, Term, collect_terms, is_positive, whole_multiple};
use crate::lists::Lists;

/// Merging is worth a pass if it removes one column in this many.
const WORTHWHILE: usize = 16;

pub struct Merger<'a> {
    original: &'a Cone,
    pub cone: Cone,
    /// By merged row: the original one. Those that say nothing any more are gone.
    rows: Vec<u32>,
    /// By original column: its merged column, and its multiple of that.
    shares: Vec<(u32, IBig)>,
    /// A spanning forest of the ties, parents first.
    tree: Vec<(u32, Tie)>,
}

/// Two rows that together fix the ratio of two columns.
#[derive(Clone, Copy)]
struct Tie {
    other: u32,
    rows: [u32; 2],
}

impl<'a> Merger<'a> {
    pub fn new(original: &'a Cone) -> Option<Self> {
        let columns = original.required.len();
        let ties = ties(original);
        if ties.len() * WORTHWHILE < 2 * columns {
            return None;
        }
        let ties = Lists::grouped(columns, ties.iter().copied());
        let mut shares: Vec<Option<(u32, IBig)>> = vec![None; columns];
        let (mut tree, mut required) = (Vec::new(), Vec::new());
        for root in 0..columns {
            if shares[root].is_some() {
                continue;
            }
            shares[root] = Some(Default::default());
            let (mut members, mut ratios, mut next) = (vec![root as u32], vec![RBig::ONE], 0);
            while let Some(&parent) = members.get(next) {
                for &Tie { other: child, rows } in &ties[parent as usize] {
                    if shares[child as usize].is_none() {
                        shares[child as usize] = Some(Default::default());
                        let [from, to] =
                            [parent, child].map(|column| factor(original, rows[0], column).clone());
                        let from = -from;
                        ratios.push(if from == to {
                            ratios[next].clone()
                        } else {
                            &ratios[next] * RBig::from_parts_signed(from, to)
                        });
                        members.push(child);
                        tree.push((child, Tie { other: parent, rows }));
                    }
                }
                next += 1;
            }
            for (&member, multiple) in members.iter().zip(whole_multiple(&ratios)) {
                shares[member as usize] = Some((required.len() as u32, multiple));
            }
            required.push(members.iter().any(|&member| original.required[member as usize]));
        }
        if tree.len() * WORTHWHILE < columns {
            return None;
        }
        let shares: Vec<_> = shares.into_iter().flatten().collect();
        let (mut cone, mut rows, mut buffer) = (Cone::new(required), Vec::new(), Vec::new());
        for (row, terms) in (0..).zip(original.rows.iter()) {
            buffer.extend(terms.iter().map(|(column, factor)| {
                (shares[*column as usize].0, factor * &shares[*column as usize].1)
            }));
            collect_terms(&mut buffer);
            if buffer.iter().any(is_positive) {
                cone.push(&mut buffer);
                rows.push(row);
            }
            buffer.clear();
        }
        Some(Self { original, cone, rows, shares, tree })
    }

    /// The original cone's answer, from the merged one's.
    pub fn expand(&self, answer: Answer, effort: Effort) -> Answer {
        match answer {
            Answer::Feasible(_) if !effort.wants_values => Answer::Feasible(Vec::new()),
            Answer::Feasible(values) => Answer::Feasible(
                self.shares
                    .iter()
                    .map(|(column, multiple)| &values[*column as usize] * multiple)
                    .collect(),
            ),
            Answer::Blocked(sums) => {
                let mut places = vec![None; self.shares.len()];
                self.tree
                    .iter()
                    .enumerate()
                    .for_each(|(place, (child, _))| places[*child as usize] = Some(place));
                Answer::Blocked(sums.into_iter().map(|sum| self.expand_sum(sum, &places)).collect())
            }
        }
    }

    /// Adds the rows of the ties, so that each merged column's total ends up on its root.
    fn expand_sum(&self, mut sum: Vec<Term>, places: &[Option<usize>]) -> Vec<Term> {
        sum.iter_mut().for_each(|term| term.0 = self.rows[term.0 as usize]);
        let terms = sum.iter().flat_map(|(row, weight)| {
            self.original.rows[*row as usize].iter().map(move |term| (term, weight))
        });
        let mut totals: Vec<_> = terms
            .filter_map(|((column, factor), weight)| {
                Some((places[*column as usize]?, weight * factor))
            })
            .collect();
        collect_terms(&mut totals);
        let mut totals: BTreeMap<usize, RBig> =
            totals.into_iter().map(|(place, total)| (place, total.into())).collect();
        let (mut rows, mut weights): (Vec<u32>, Vec<RBig>) =
            sum.into_iter().map(|(row, weight)| (row, RBig::from(weight))).unzip();
        while let Some((place, total)) = totals.pop_last() {
            let (child, Tie { other: parent, rows: [first, second] }) = self.tree[place];
            if total.is_zero() {
                continue;
            }
            let row = if (*factor(self.original, first, child) > IBig::ZERO) == (total < RBig::ZERO)
            {
                first
            } else {
                second
            };
            let weight = (total / factor(self.original, row, child)).abs();
            if let Some(place) = places[parent as usize] {
                *totals.entry(place).or_default() += &weight * factor(self.original, row, parent);
            }
            rows.push(row);
            weights.push(weight);
        }
        rows.into_iter().zip(whole_multiple(&weights)).collect()
    }
}

/// A column's factor in a row of two terms.
fn factor(cone: &Cone, row: u32, column: u32) -> &IBig {
    let terms = &cone.rows[row as usize];
    &terms[usize::from(terms[0].0 != column)].1
}

/// Each tie, from both of its columns.
fn ties(cone: &Cone) -> Vec<(usize, Tie)> {
    let mut seen: HashMap<(u32, u32), u32> = HashMap::default();
    let mut ties = Vec::new();
    for (row, terms) in (0..).zip(cone.rows.iter()) {
        let (demand, supply) = match terms {
            [first, second] if is_positive(first) && !is_positive(second) => (first, second),
            [first, second] if !is_positive(first) && is_positive(second) => (second, first),
            _ => continue,
        };
        let is_opposite = |&other: &u32| {
            &demand.1 * factor(cone, other, supply.0) == &supply.1 * factor(cone, other, demand.0)
        };
        match seen.get(&(supply.0, demand.0)).copied().filter(is_opposite) {
            Some(other) => ties.extend(
                [(demand.0, supply.0), (supply.0, demand.0)]
                    .map(|(from, to)| (from as usize, Tie { other: to, rows: [row, other] })),
            ),
            None => _ = seen.insert((demand.0, supply.0), row),
        }
    }
    ties
}
