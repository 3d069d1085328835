//! A sparse simplex method in whole numbers, for feasibility alone.
//!
//! Variables are each column's excess over its least value, and then each row's slack. None may
//! be negative.

use dashu_int::IBig;
use dashu_ratio::RBig;
use itertools::{EitherOrBoth, Itertools};

use super::{Answer, Cone, Term, common_divisor, is_positive, whole_multiple};
use crate::deadline::{Deadline, Timeout};

/// `scale * basic = constant + terms`, with a positive scale. The variables in `terms` are 0.
struct Equation {
    basic: u32,
    scale: IBig,
    constant: IBig,
    terms: Vec<Term>,
}

pub fn solve(cone: &Cone, deadline: Deadline) -> Result<Answer, Timeout> {
    let columns = cone.required.len() as u32;
    let equation = |(slack, row): (u32, &[Term])| Equation {
        basic: slack,
        scale: IBig::ONE,
        constant: -row
            .iter()
            .filter(|term| cone.required[term.0 as usize])
            .map(|term| &term.1)
            .sum::<IBig>(),
        terms: row.iter().map(|(column, factor)| (*column, -factor)).collect(),
    };
    let mut equations = (columns..).zip(cone.rows.iter()).map(equation).collect_vec();
    let mut uses = vec![0usize; columns as usize + equations.len()];
    equations
        .iter()
        .flat_map(|equation| &equation.terms)
        .for_each(|term| uses[term.0 as usize] += 1);
    // Sparse pivots come first. They could cycle, so in the end Bland's rule takes over.
    let mut patience = 3 * uses.len();
    loop {
        deadline.spend(equations.iter().map(|equation| equation.terms.len()).sum::<usize>() / 4)?;
        patience = patience.saturating_sub(1);
        let rank = |sparseness: usize, variable: u32| {
            (if patience > 0 { sparseness } else { 0 }, variable)
        };
        let negative =
            equations.iter().enumerate().filter(|(_, equation)| equation.constant < IBig::ZERO);
        let Some((place, broken)) =
            negative.min_by_key(|(_, equation)| rank(equation.terms.len(), equation.basic))
        else {
            return Ok(Answer::Feasible(values(cone, &equations)));
        };
        let helpers = broken.terms.iter().filter(|term| is_positive(term)).map(|term| term.0);
        let Some(entering) =
            helpers.min_by_key(|&variable| rank(uses[variable as usize], variable))
        else {
            let weights = broken
                .terms
                .iter()
                .map(|(variable, factor)| (*variable, -factor))
                .chain([(broken.basic, broken.scale.clone())]);
            let rows = weights
                .filter_map(|(variable, weight)| Some((variable.checked_sub(columns)?, weight)));
            return Ok(Answer::Blocked(vec![rows.collect()]));
        };
        let mut pivot = equations.swap_remove(place);
        pivot.recount(&mut uses, |pivot| pivot.solve_for(entering));
        for equation in &mut equations {
            if let Ok(place) = equation.terms.binary_search_by_key(&entering, |term| term.0) {
                equation.recount(&mut uses, |equation| equation.substitute(place, &pivot));
            }
        }
        equations.push(pivot);
    }
}

fn values(cone: &Cone, equations: &[Equation]) -> Vec<IBig> {
    let mut values =
        cone.required.iter().map(|&is_required| RBig::from(u8::from(is_required))).collect_vec();
    for equation in equations {
        if let Some(value) = values.get_mut(equation.basic as usize) {
            *value += RBig::from_parts_signed(equation.constant.clone(), equation.scale.clone());
        }
    }
    whole_multiple(&values)
}

impl Equation {
    /// Makes a change, and keeps count of the equations that each variable is in.
    fn recount(&mut self, uses: &mut [usize], change: impl FnOnce(&mut Self)) {
        self.terms.iter().for_each(|term| uses[term.0 as usize] -= 1);
        change(self);
        self.terms.iter().for_each(|term| uses[term.0 as usize] += 1);
    }

    /// The variable's factor is positive.
    fn solve_for(&mut self, variable: u32) {
        let (_, factor) = self.terms.remove(self.terms.partition_point(|term| term.0 < variable));
        self.constant = -&self.constant;
        self.terms.iter_mut().for_each(|term| term.1 = -&term.1);
        let leaving = (
            std::mem::replace(&mut self.basic, variable),
            std::mem::replace(&mut self.scale, factor),
        );
        self.terms.insert(self.terms.partition_point(|term| term.0 < leaving.0), leaving);
    }

    fn substitute(&mut self, place: usize, pivot: &Self) {
        let (_, factor) = self.terms.remove(place);
        self.scale *= &pivot.scale;
        self.constant = &self.constant * &pivot.scale + &factor * &pivot.constant;
        let merged =
            self.terms.drain(..).merge_join_by(&pivot.terms, |own, other| own.0.cmp(&other.0)).map(
                |pair| match pair {
                    EitherOrBoth::Left(own) => (own.0, own.1 * &pivot.scale),
                    EitherOrBoth::Right(other) => (other.0, &factor * &other.1),
                    EitherOrBoth::Both(own, other) => {
                        (own.0, own.1 * &pivot.scale + &factor * &other.1)
                    }
                },
            );
        self.terms = merged.filter(|term| !term.1.is_zero()).collect();
        let divisor = common_divisor(
            [&self.scale, &self.constant].into_iter().chain(self.terms.iter().map(|term| &term.1)),
        );
        if !divisor.is_one() {
            let numbers = [&mut self.scale, &mut self.constant]
                .into_iter()
                .chain(self.terms.iter_mut().map(|term| &mut term.1));
            numbers.for_each(|number| *number /= &divisor);
        }
    }
}
