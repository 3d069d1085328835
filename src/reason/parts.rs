//! Splits a theory into parts that share nothing, and picks those that stages 1 and 2 may not settle.

use super::theory::{Atom, DemandId, RuleId, SideId, Theory};

#[derive(Default)]
pub struct Part {
    /// The most specific first.
    pub atoms: Vec<Atom>,
    pub rules: Vec<RuleId>,
    pub needs: Vec<(SideId, SideId)>,
    pub demands: Vec<DemandId>,
}

/// The parts that need stage 3, smallest first: those with an atom from `wanted`, a rule that is
/// more than an implication, or both counting and demands.
pub fn hard_parts(theory: &Theory, wanted: &[Atom]) -> Vec<Part> {
    let complex = theory
        .rules()
        .filter(|(_, rule)| rule.implication().is_none())
        .map(|(_, rule)| rule.body[0]);
    let ladders = theory.steps.iter().filter(|steps| steps.len() > 1).map(|steps| steps[0].atom);
    let mut seeds = complex.chain(ladders).chain(wanted.iter().copied()).peekable();
    let mut counted = theory
        .needs()
        .filter(|&(demand, supply)| theory.row(demand, supply, |_| false).is_some())
        .peekable();
    if seeds.peek().is_none() && (theory.demands.is_empty() || counted.peek().is_none()) {
        return Vec::new();
    }
    let mut joined = theory.hierarchies();
    theory.needs().for_each(|(demand, supply)| {
        _ = joined.union(theory.entry(demand).0, theory.entry(supply).0)
    });
    theory.demands.iter().for_each(|demand| _ = joined.union(demand.client.0, demand.supplier.0));
    let roots: Vec<Atom> = joined.into_labeling().into_iter().map(Atom).collect();
    let mut has_demand = vec![false; roots.len()];
    theory.demands.iter().for_each(|demand| has_demand[roots[demand.client]] = true);
    let mixed =
        counted.map(|(demand, _)| theory.entry(demand)).filter(|&atom| has_demand[roots[atom]]);

    let mut parts: Vec<Option<Box<Part>>> = roots.iter().map(|_| None).collect();
    seeds.chain(mixed).for_each(|atom| _ = parts[roots[atom]].get_or_insert_default());
    let mut add = |atom: Atom, add: &dyn Fn(&mut Part)| parts[roots[atom]].as_deref_mut().map(add);
    for atom in super::saturation::most_specific_first(theory) {
        add(atom, &|part| part.atoms.push(atom));
    }
    for (id, rule) in theory.rules() {
        add(rule.body[0], &|part| part.rules.push(id));
    }
    for need in theory.needs() {
        add(theory.entry(need.0), &|part| part.needs.push(need));
    }
    for (id, demand) in (0..).map(DemandId).zip(&theory.demands) {
        add(demand.client, &|part| part.demands.push(id));
    }
    let mut parts: Vec<Part> = parts.into_iter().flatten().map(|part| *part).collect();
    parts.sort_by_key(|part| part.atoms.len());
    parts
}
