//! Homogeneous linear inequalities, solved exactly.
//!
//! Each row says that a sum of columns is at most 0. No column is negative, and the *required*
//! ones are positive. Either such a solution exists, or some weighted sum of the rows subtracts no
//! column and adds one. Cheap ways to find either come first, and the simplex method last.

mod merge;
mod raise;
mod simplex;

use dashu_base::{Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use petgraph::unionfind::UnionFind;

use crate::deadline::{Deadline, Timeout};
use crate::lists::Lists;
use merge::Merger;

/// A column or a row, and its factor.
pub type Term = (u32, IBig);

#[derive(Default)]
pub struct Cone {
    /// Each sorted by column, without zeros.
    rows: Lists<Term>,
    required: Vec<bool>,
}

pub enum Answer {
    /// Values by column, if they were asked for. They can be astronomically large.
    Feasible(Vec<IBig>),
    /// One or more weighted sums of rows, each of which shows some column to be 0.
    Blocked(Vec<Vec<Term>>),
}

#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub wants_values: bool,
    pub deadline: Deadline<'a>,
}

/// Adds up the terms that have the same key, and drops the zeros.
pub fn collect_terms<K: Ord + Copy>(terms: &mut Vec<(K, IBig)>) {
    terms.sort_unstable_by_key(|term| term.0);
    terms.dedup_by(|next, first| {
        let is_same = next.0 == first.0;
        if is_same {
            first.1 += &next.1;
        }
        is_same
    });
    terms.retain(|term| !term.1.is_zero());
}

fn is_positive(term: &Term) -> bool {
    term.1 > IBig::ZERO
}

/// The least multiple of some fractions in which all are whole.
fn whole_multiple(fractions: &[RBig]) -> Vec<IBig> {
    let lcm = |multiple: UBig, other: &UBig| {
        if other.is_one() { multiple } else { other / (&multiple).gcd(other) * multiple }
    };
    let multiple = fractions.iter().map(RBig::denominator).fold(UBig::ONE, lcm);
    if multiple.is_one() {
        return fractions.iter().map(|fraction| fraction.numerator().clone()).collect();
    }
    fractions
        .iter()
        .map(|fraction| fraction.numerator() * (&multiple / fraction.denominator()))
        .collect()
}

fn common_divisor<'a>(numbers: impl Iterator<Item = &'a IBig>) -> UBig {
    let mut divisor = UBig::ZERO;
    for number in numbers.filter(|number| !number.is_zero()) {
        divisor = divisor.gcd(number.unsigned_abs());
        if divisor.is_one() {
            break;
        }
    }
    divisor.max(UBig::ONE)
}

impl Cone {
    pub fn new(required: Vec<bool>) -> Self {
        Self { rows: Lists::default(), required }
    }

    /// Adds a row, and leaves `terms` empty for the next.
    pub fn push(&mut self, terms: &mut Vec<Term>) {
        collect_terms(terms);
        self.rows.push(terms.drain(..));
    }

    pub fn rows(&self) -> &Lists<Term> {
        &self.rows
    }

    /// Whether it is solved by making every column 1.
    pub fn fits_uniformly(&self) -> bool {
        self.rows.iter().all(|row| row.iter().map(|term| &term.1).sum::<IBig>() <= IBig::ZERO)
    }

    pub fn is_solved_by(&self, values: &[IBig]) -> bool {
        self.rows.iter().all(|row| {
            row.iter().map(|(column, factor)| factor * &values[*column as usize]).sum::<IBig>()
                <= IBig::ZERO
        })
    }

    pub fn solve(&self, effort: Effort) -> Result<Answer, Timeout> {
        effort.deadline.spend(self.rows.iter().map(<[Term]>::len).sum())?;
        if self.fits_uniformly() {
            return Ok(Answer::Feasible(vec![IBig::ONE; self.required.len()]));
        }
        let is_hopeless = |row: &[Term]| {
            row.iter().all(is_positive) && row.iter().any(|term| self.required[term.0 as usize])
        };
        let hopeless = (0..).zip(self.rows.iter()).filter(|(_, row)| is_hopeless(row));
        let mut refutations: Vec<_> = hopeless.map(|(row, _)| vec![(row, IBig::ONE)]).collect();
        if !refutations.is_empty() {
            return Ok(Answer::Blocked(refutations));
        }
        // A merger shrinks the cone by a fixed share, so this recursion is logarithmic.
        if let Some(merger) = Merger::new(self) {
            return Ok(merger.expand(merger.cone.solve(effort)?, effort));
        }
        let (freed, is_binding) = self.free_columns();
        let mut values = vec![IBig::ONE; self.required.len()];
        for (block, rows, columns) in self.blocks(&is_binding) {
            let is_worth_presolving = 2 * block.rows.len() <= self.rows.len();
            match if is_worth_presolving { block.solve(effort) } else { block.solve_block(effort) }?
            {
                Answer::Feasible(found) => columns
                    .into_iter()
                    .zip(found)
                    .for_each(|(column, value)| values[column as usize] = value),
                Answer::Blocked(sums) => {
                    let renumbered = |sum: Vec<Term>| {
                        sum.into_iter().map(|(row, weight)| (rows[row as usize], weight)).collect()
                    };
                    refutations.extend(sums.into_iter().map(renumbered));
                }
            }
        }
        if !refutations.is_empty() {
            return Ok(Answer::Blocked(refutations));
        }
        for &(column, row) in freed.iter().rev().filter(|_| effort.wants_values) {
            let terms = &self.rows[row as usize];
            let excess: IBig =
                terms.iter().map(|(column, factor)| factor * &values[*column as usize]).sum();
            if let Some((_, factor)) =
                terms.iter().find(|term| term.0 == column).filter(|_| excess > IBig::ZERO)
            {
                values[column as usize] += (excess - 1) / -factor + 1;
            }
        }
        Ok(Answer::Feasible(values))
    }

    /// A column that no row holds back can grow until its rows are met, which frees others.
    /// Returns those pairs of column and row in order, and for each row whether it still binds.
    fn free_columns(&self) -> (Vec<(u32, u32)>, Vec<bool>) {
        let mut is_binding: Vec<bool> =
            self.rows.iter().map(|row| row.iter().any(is_positive)).collect();
        let terms = (0..)
            .zip(self.rows.iter())
            .flat_map(|(row, terms)| terms.iter().map(move |term| (row, term)));
        let supplied = terms
            .clone()
            .filter(|(_, term)| !is_positive(term))
            .map(|(row, term)| (term.0 as usize, row));
        let supplied: Lists<u32> = Lists::grouped(self.required.len(), supplied);
        let mut demands = vec![0u32; self.required.len()];
        terms
            .filter(|(_, term)| is_positive(term))
            .for_each(|(_, term)| demands[term.0 as usize] += 1);
        let mut free: Vec<u32> =
            (0..demands.len() as u32).filter(|&column| demands[column as usize] == 0).collect();
        let mut freed = Vec::new();
        while let Some(column) = free.pop() {
            for &row in &supplied[column as usize] {
                if std::mem::take(&mut is_binding[row as usize]) {
                    freed.push((column, row));
                    for &(other, _) in
                        self.rows[row as usize].iter().filter(|term| is_positive(term))
                    {
                        demands[other as usize] -= 1;
                        free.extend((demands[other as usize] == 0).then_some(other));
                    }
                }
            }
        }
        (freed, is_binding)
    }

    /// The binding rows, split into parts that share no column, with the parts' rows and columns.
    fn blocks(&self, is_binding: &[bool]) -> Vec<(Cone, Vec<u32>, Vec<u32>)> {
        let binding = || (0..).zip(self.rows.iter()).filter(|&(row, _)| is_binding[row as usize]);
        let mut joined = UnionFind::new(self.required.len());
        binding().for_each(|(_, terms)| {
            terms.iter().for_each(|term| _ = joined.union(terms[0].0, term.0))
        });
        let mut blocks: Vec<(Cone, Vec<u32>, Vec<u32>)> = Vec::new();
        let (mut block_of, mut renumbered) =
            (vec![None; self.required.len()], vec![None; self.required.len()]);
        let mut buffer = Vec::new();
        for (row, terms) in binding() {
            let number = *block_of[joined.find_mut(terms[0].0) as usize].get_or_insert_with(|| {
                blocks.push(Default::default());
                blocks.len() - 1
            });
            let (block, rows, columns) = &mut blocks[number];
            for (column, factor) in terms {
                let local = *renumbered[*column as usize].get_or_insert_with(|| {
                    block.required.push(self.required[*column as usize]);
                    columns.push(*column);
                    columns.len() as u32 - 1
                });
                buffer.push((local, factor.clone()));
            }
            block.push(&mut buffer);
            rows.push(row);
        }
        blocks
    }

    fn solve_block(&self, effort: Effort) -> Result<Answer, Timeout> {
        raise::guess(self).map_or_else(|| simplex::solve(self, effort.deadline), Ok)
    }
}
