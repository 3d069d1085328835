//! Counts the objects with each atom, ignoring how atoms overlap.
//!
//! What this refutes is dead. It misses some faults, but its size is that of the hierarchy, where
//! showing that no kind at all would help can take a search through every one.

use dashu_int::IBig;
use itertools::Itertools;

use super::cone::{Answer, Cone, Effort};
use super::parts::Part;
use super::proof::{Count, Inequality, Inference, Proof, Sum};
use super::theory::{Atom, Theory};
use crate::deadline::{Deadline, Timeout};
use crate::lists::Slots;

/// Returns whether anything was emptied.
pub fn refute(
    theory: &Theory,
    part: &Part,
    proof: &mut Proof,
    deadline: Deadline,
) -> Result<bool, Timeout> {
    let inequalities = inequalities(theory, part, proof);
    let answer =
        cone(theory, part, proof, &inequalities).solve(Effort { wants_values: false, deadline })?;
    let Answer::Blocked(sums) = answer else { return Ok(false) };
    let mut totals = vec![IBig::ZERO; theory.meanings.len()];
    for sum in sums {
        let inequalities = sum
            .into_iter()
            .map(|(row, weight)| (inequalities[row as usize].clone(), weight))
            .collect_vec();
        let mut atoms = Vec::new();
        for (inequality, weight) in &inequalities {
            terms(theory, inequality, |atom, factor| {
                totals[atom] += weight * factor;
                atoms.push(atom);
            });
        }
        let total = atoms
            .into_iter()
            .map(|atom| (atom, std::mem::take(&mut totals[atom])))
            .filter(|term| !term.1.is_zero());
        let (added, subtracted): (Sum, Sum) = total.partition(|term| term.1 > IBig::ZERO);
        let count =
            Count { inequalities, empties: subtracted.into_iter().map(|term| term.0).collect() };
        proof.add(Inference::Count(Box::new(count)), added.into_iter().map(|term| term.0));
    }
    Ok(true)
}

/// A number of objects for each atom that is not empty, if the relaxation has a solution.
pub fn populations(
    theory: &Theory,
    part: &Part,
    proof: &Proof,
    deadline: Deadline,
) -> Result<Vec<(Atom, IBig)>, Timeout> {
    let cone = cone(theory, part, proof, &inequalities(theory, part, proof));
    Ok(match cone.solve(Effort { wants_values: true, deadline })? {
        Answer::Feasible(values) => columns(part, proof).zip(values).collect(),
        Answer::Blocked(_) => Vec::new(),
    })
}

fn columns(part: &Part, proof: &Proof) -> impl Iterator<Item = Atom> + Clone {
    part.atoms.iter().copied().filter(|&atom| !proof.is_empty(atom))
}

fn cone(theory: &Theory, part: &Part, proof: &Proof, inequalities: &[Inequality]) -> Cone {
    let mut numbers = Slots::expecting(columns(part, proof).map(|atom| atom.0));
    columns(part, proof).zip(0..).for_each(|(atom, column)| numbers.insert(atom.0, column));
    let (mut cone, mut buffer) = (Cone::new(vec![true; columns(part, proof).count()]), Vec::new());
    for inequality in inequalities {
        terms(theory, inequality, |atom, factor| {
            buffer.extend(numbers.get(atom.0).map(|column| (column, factor.into())))
        });
        cone.push(&mut buffer);
    }
    cone
}

fn inequalities(theory: &Theory, part: &Part, proof: &Proof) -> Vec<Inequality> {
    let rows = part
        .needs
        .iter()
        .filter_map(|&(demand, supply)| theory.row(demand, supply, |atom| proof.is_empty(atom)));
    let mut inequalities = rows.map(Inequality::Row).collect_vec();
    let mut is_packed = vec![false; theory.grounds.len()];
    for &id in part
        .rules
        .iter()
        .filter(|&&id| theory.rule(id).given == 2 && theory.rule(id).head.is_empty())
    {
        let implied = theory
            .rule(id)
            .body
            .iter()
            .flat_map(|&member| theory.implied(member).unique_by(|implied| implied.1));
        let implied = implied.sorted_unstable_by_key(|&(rule, whole)| (whole, rule)).collect_vec();
        for members in implied
            .chunk_by(|first, second| first.1 == second.1)
            .filter(|members| members.len() > 1)
        {
            members.iter().for_each(|member| is_packed[member.0] = true);
            inequalities
                .push(Inequality::Packing(id, members.iter().map(|member| member.0).collect()));
        }
    }
    let covers = part.rules.iter().filter(|&&id| theory.rule(id).body.len() == 1 && !is_packed[id]);
    inequalities.extend(covers.map(|&id| Inequality::Cover(id)));
    inequalities
}

fn terms(theory: &Theory, inequality: &Inequality, mut add: impl FnMut(Atom, i128)) {
    match inequality {
        Inequality::Row(row) => theory.terms(*row).for_each(|(atom, factor)| add(atom, factor)),
        Inequality::Cover(rule) => {
            let rule = theory.rule(*rule);
            add(rule.body[0], rule.then as i128);
            rule.head.iter().for_each(|&atom| add(atom, -1));
        }
        Inequality::Packing(_, implications) => {
            implications.iter().for_each(|&rule| add(theory.rule(rule).body[0], 1));
            add(theory.rule(implications[0]).head[0], -1);
        }
    }
}
