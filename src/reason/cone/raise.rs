//! Guesses that settle most large cones: start small, and raise whatever falls short.

use dashu_int::IBig;
use smallvec::SmallVec;

use super::{Answer, Cone};
use crate::lists::Lists;

const MAX_PASSES: usize = 40;
/// Values and factors stay below this, so that no sum of products overflows.
const LARGEST: i64 = 1 << 40;

type Rows = Lists<(u32, i64)>;

pub fn guess(cone: &Cone) -> Option<Answer> {
    let rows = small_rows(cone)?;
    if let Some(values) =
        raise(&rows, cone.required.iter().map(|&is_required| is_required.into()).collect())
    {
        return Some(Answer::Feasible(values.into_iter().map(IBig::from).collect()));
    }
    // The same on the transpose, starting from the rows that a uniform population breaks.
    let entries = (0..).zip(rows.iter()).flat_map(|(row, terms)| {
        terms.iter().map(move |&(column, factor)| (column as usize, (row, -factor)))
    });
    let columns = Lists::grouped(cone.required.len(), entries);
    let weights = raise(
        &columns,
        rows.iter()
            .map(|terms| (terms.iter().map(|term| term.1).sum::<i64>() > 0).into())
            .collect(),
    )?;
    let is_blocked =
        |(terms, &is_required): (&[(u32, i64)], &bool)| is_required && total(terms, &weights) < 0;
    let sum = (0..)
        .zip(&weights)
        .filter(|(_, weight)| **weight > 0)
        .map(|(row, &weight)| (row, weight.into()));
    columns.iter().zip(&cone.required).any(is_blocked).then(|| Answer::Blocked(vec![sum.collect()]))
}

impl Cone {
    /// A small solution that is nowhere below `least`, if raising finds one.
    pub fn raised_from(&self, least: Vec<i64>) -> Option<Vec<i64>> {
        raise(&small_rows(self)?, least)
    }
}

fn small_rows(cone: &Cone) -> Option<Rows> {
    let (mut rows, mut fits) = (Rows::default(), true);
    for terms in cone.rows.iter() {
        rows.push(terms.iter().map(|(column, factor)| {
            let small = i64::try_from(factor).ok().filter(|small| small.abs() < LARGEST);
            fits &= small.is_some();
            (*column, small.unwrap_or(0))
        }));
    }
    fits.then_some(rows)
}

fn total(terms: &[(u32, i64)], values: &[i64]) -> i128 {
    terms
        .iter()
        .map(|&(column, factor)| i128::from(factor) * i128::from(values[column as usize]))
        .sum()
}

fn raise(rows: &Rows, mut values: Vec<i64>) -> Option<Vec<i64>> {
    for _ in 0..MAX_PASSES {
        let mut is_met = true;
        for terms in rows.iter() {
            let excess = total(terms, &values);
            if excess <= 0 {
                continue;
            }
            is_met = false;
            // The suppliers that are in use or, if none is, the most generous.
            let suppliers = || terms.iter().filter(|term| term.1 < 0);
            let mut raised: SmallVec<[_; 4]> =
                suppliers().filter(|term| values[term.0 as usize] > 0).collect();
            if raised.is_empty() {
                raised.extend(suppliers().min_by_key(|term| term.1));
            }
            let rate: i128 = raised.iter().map(|term| -i128::from(term.1)).sum();
            let rise = i64::try_from((excess - 1).checked_div(rate)? + 1)
                .ok()
                .filter(|&rise| rise < LARGEST)?;
            for &(column, _) in raised {
                values[column as usize] =
                    Some(values[column as usize] + rise).filter(|&value| value < LARGEST)?;
            }
        }
        if is_met {
            return Some(values);
        }
    }
    None
}
