//! Shows with a SAT solver that no object meets some conditions.

use batsat::{BasicSolver, Lit, SolverInterface, lbool};
use dashu_int::IBig;
use foldhash::HashMap;

use crate::reason::theory::{Atom, Rule};

#[derive(Default)]
pub struct Object<'a> {
    /// Atoms, and whether the object has them.
    pub facts: Vec<(Atom, bool)>,
    pub rules: Vec<Rule<'a>>,
    /// Sums, each with the greatest value that it may have.
    pub sums: Vec<(&'a [(Atom, IBig)], IBig)>,
}

type Clause = Vec<(Atom, bool)>;

impl Object<'_> {
    /// Counting conditions become clauses only as far as a candidate breaks them.
    pub fn is_impossible(&self) -> bool {
        let mut solver = BasicSolver::default();
        let mut variables = HashMap::default();
        let plain =
            self.rules.iter().filter(|rule| rule.given == rule.body.len() && rule.then == 1);
        let plain = plain.map(|rule| {
            rule.body
                .iter()
                .map(|&atom| (atom, false))
                .chain(rule.head.iter().map(|&atom| (atom, true)))
                .collect()
        });
        let mut clauses: Vec<Clause> =
            self.facts.iter().map(|&fact| vec![fact]).chain(plain).collect();
        loop {
            for clause in clauses {
                let literal = |(atom, sign)| {
                    Lit::new(
                        *variables.entry(atom).or_insert_with(|| solver.new_var_default()),
                        sign,
                    )
                };
                let mut literals = clause.into_iter().map(literal).collect();
                solver.add_clause_reuse(&mut literals);
            }
            if solver.solve_limited(&[]) == lbool::FALSE {
                return true;
            }
            let has = |atom: Atom| {
                variables
                    .get(&atom)
                    .is_some_and(|&variable| solver.value_var(variable) == lbool::TRUE)
            };
            let rules = self.rules.iter().filter_map(|rule| broken_rule(rule, has));
            clauses = rules
                .chain(self.sums.iter().filter_map(|(sum, most)| broken_sum(sum, most, has)))
                .collect();
            if clauses.is_empty() {
                return false;
            }
        }
    }
}

/// A clause that follows from a rule, and that the candidate breaks.
fn broken_rule(rule: &Rule, has: impl Fn(Atom) -> bool) -> Option<Clause> {
    let mut clause: Clause = rule
        .body
        .iter()
        .filter(|&&atom| has(atom))
        .take(rule.given)
        .map(|&atom| (atom, false))
        .collect();
    let is_broken = clause.len() == rule.given
        && rule.head.iter().filter(|&&atom| has(atom)).count() < rule.then;
    clause.extend(rule.head.iter().filter(|&&atom| !has(atom)).map(|&atom| (atom, true)));
    is_broken.then_some(clause)
}

fn broken_sum(sum: &[(Atom, IBig)], most: &IBig, has: impl Fn(Atom) -> bool) -> Option<Clause> {
    let mut excess = sum.iter().filter(|term| has(term.0)).map(|term| &term.1).sum::<IBig>() - most;
    if excess <= IBig::ZERO {
        return None;
    }
    let mut clause = Clause::new();
    for (atom, weight) in sum.iter().filter(|term| has(term.0) == (term.1 > IBig::ZERO)) {
        let relief = if has(*atom) { weight.clone() } else { -weight };
        if relief < excess {
            excess -= relief;
        } else {
            clause.push((*atom, !has(*atom)));
        }
    }
    Some(clause)
}
