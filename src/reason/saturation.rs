//! Stage 1: what an EL reasoner finds, without materialising any closure.
//!
//! That is a clash among the consequences of one class, a chain of dependencies or owners that
//! returns to its start, and emptiness flowing back along everything that is mandatory.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::proof::{Core, Inference, Proof, StepId};
use super::search::{Query, Search};
use super::theory::{Atom, DemandId, Meaning, RuleId, SideId, Theory};
use crate::deadline::{Deadline, Timeout};
use crate::graph::{components, shortest_path};
use crate::lists::Lists;
use crate::ontology::Order;

/// The atoms, with those that nothing implies first: a search from one of them covers most.
pub fn most_specific_first(theory: &Theory) -> Vec<Atom> {
    let mut is_implied = vec![false; theory.meanings.len()];
    for (_, rule) in theory.rules().filter(|(_, rule)| rule.given == 1 && !rule.is_choice()) {
        rule.head.iter().for_each(|&atom| is_implied[atom] = true);
    }
    let (implied, mut atoms): (Vec<_>, Vec<_>) = theory.atoms().partition(|&atom| is_implied[atom]);
    atoms.extend(implied.into_iter().rev());
    atoms
}

/// Finds the clashes of classes that need no choice. None rests on another, so each is a fault of
/// its own. A class that only adds itself to its one superclass brings no clash, and is passed over.
pub fn clashes(theory: &Theory, proof: &mut Proof, deadline: Deadline) -> Result<(), Timeout> {
    let is_class = |atom: Atom| matches!(theory.meanings[atom], Meaning::Class(_));
    let mut consequences = vec![0u32; theory.meanings.len()];
    let mut can_clash = false;
    for (_, rule) in theory.rules().filter(|(_, rule)| !rule.is_choice()) {
        can_clash |= rule.head.len() < rule.then;
        if let [atom] = *rule.body {
            consequences[atom] +=
                if rule.implication().is_some_and(|(_, to)| is_class(to)) { 1 } else { 2 };
        }
    }
    let is_goal = |atom: Atom| consequences[atom] > 1 && is_class(atom);
    if !can_clash || !theory.atoms().any(is_goal) {
        return Ok(());
    }
    let (mut search, blank) = (Search::new(theory, deadline), Proof::new(theory));
    let mut is_cleared = vec![false; theory.meanings.len()];
    for atom in most_specific_first(theory).into_iter().filter(|&atom| is_goal(atom)) {
        if !is_cleared[atom] && !proof.is_empty(atom) {
            match search.find(
                &blank,
                Query { goal: Some(atom), is_deterministic: true, ..Query::default() },
            )? {
                Ok(consequences) => {
                    consequences.into_iter().for_each(|atom| is_cleared[atom] = true)
                }
                Err(core) => add_clash(theory, proof, atom, core),
            }
        }
    }
    Ok(())
}

/// Blames the most general class that a core refutes: a superclass, if the clash is inherited.
pub fn add_clash(theory: &Theory, proof: &mut Proof, goal: Atom, mut core: Core) {
    let mut uses: HashMap<Atom, Vec<RuleId>> = HashMap::default();
    for &id in &core.rules {
        theory.rule(id).body.iter().for_each(|&atom| uses.entry(atom).or_default().push(id));
    }
    // The goal, and each atom that is all that the core takes from the one before.
    let mut chain = vec![goal];
    while core.limits.is_empty()
        && let Some(&[only]) = chain.last().and_then(|last| uses.remove(last)).as_deref()
        && let Some((_, general)) = theory.rule(only).implication()
    {
        chain.push(general);
    }
    let blamed = chain
        .iter()
        .rposition(|&atom| matches!(theory.meanings[atom], Meaning::Class(_)))
        .unwrap_or(0);
    let passed: HashSet<&Atom> = chain[..blamed].iter().collect();
    core.rules.retain(|&id| !passed.contains(&theory.rule(id).body[0]));
    if !proof.is_empty(chain[blamed]) {
        proof.add(Inference::Clash(Box::new(core)), [chain[blamed]]);
    }
}

#[derive(Clone, Copy)]
enum Hop {
    Demand(DemandId),
    Implies(RuleId),
}

/// Finds a cycle in each tangle of demands and implications.
pub fn endless_chains(theory: &Theory, proof: &mut Proof) {
    for order in Order::STRICT {
        let demands =
            (0..).map(DemandId).zip(&theory.demands).filter(|(_, demand)| demand.order == order);
        if demands.clone().next().is_none() {
            continue;
        }
        let implications =
            theory.implications().map(|(id, from, to)| (from, (Hop::Implies(id), to)));
        let hops = demands
            .clone()
            .map(|(id, demand)| (demand.client, (Hop::Demand(id), demand.supplier)))
            .chain(implications);
        let tangles =
            components(theory.meanings.len(), hops.clone().map(|(from, (_, to))| (from.0, to.0)));
        let inner =
            demands.filter(|(_, demand)| tangles[demand.client] == tangles[demand.supplier]);
        let leaving = OnceCell::new();
        for (first, demand) in inner.unique_by(|(_, demand)| tangles[demand.client]) {
            let leaving = leaving.get_or_init(|| Lists::grouped(tangles.len(), hops.clone()));
            let within = |atom: Atom| {
                leaving[atom].iter().copied().filter(|hop| tangles[hop.1] == tangles[demand.client])
            };
            let mut chain = vec![(first, Core::default())];
            for hop in shortest_path(demand.supplier, demand.client, within).into_iter().flatten() {
                match hop {
                    Hop::Demand(next) => chain.push((next, Core::default())),
                    Hop::Implies(rule) => {
                        chain.last_mut().into_iter().for_each(|link| link.1.rules.push(rule))
                    }
                }
            }
            let clients = chain.iter().map(|link| theory.demands[link.0].client).collect_vec();
            proof.add(Inference::Endless(chain.into()), clients);
        }
    }
}

/// Lets emptiness flow back to whatever needs an empty atom.
#[derive(Default)]
pub struct Consequences {
    /// The steps before this one have been followed.
    next: usize,
    /// By atom. Most models never need it.
    dependants: Option<Lists<Dependant>>,
    /// By rule: the empty atoms in its head.
    losses: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Dependant {
    Rule(RuleId),
    Side(SideId, SideId),
    Demand(DemandId),
}

impl Consequences {
    pub fn follow(&mut self, theory: &Theory, proof: &mut Proof) {
        while self.next < proof.steps.len() {
            let step = StepId::from(self.next);
            self.next += 1;
            for index in 0..proof.conclusions[step].len() {
                self.spread(theory, proof, proof.conclusions[step][index]);
            }
        }
    }

    fn spread(&mut self, theory: &Theory, proof: &mut Proof, empty: Atom) {
        let dependants = self.dependants.get_or_insert_with(|| {
            self.losses = vec![0; theory.grounds.len()];
            let rules = theory.rules().filter(|(_, rule)| rule.given == 1);
            let rules = rules.flat_map(|(id, rule)| {
                rule.head.iter().map(move |&atom| (atom, Dependant::Rule(id)))
            });
            let sides = theory
                .needs()
                .map(|(side, partner)| (theory.entry(partner), Dependant::Side(side, partner)));
            let demands = (0..)
                .map(DemandId)
                .zip(&theory.demands)
                .map(|(id, demand)| (demand.supplier, Dependant::Demand(id)));
            Lists::grouped(theory.meanings.len(), rules.chain(sides).chain(demands))
        });
        for &dependant in &dependants[empty] {
            let (inference, atoms) = match dependant {
                Dependant::Rule(id) => {
                    self.losses[id] += 1;
                    let rule = theory.rule(id);
                    if self.losses[id] as usize + rule.then <= rule.head.len() {
                        continue;
                    }
                    (Inference::Headless(id), rule.body)
                }
                Dependant::Side(side, partner) => (
                    Inference::Unpartnered(side, partner),
                    std::slice::from_ref(&theory.steps[side][0].atom),
                ),
                Dependant::Demand(id) => {
                    (Inference::Unsupplied(id), std::slice::from_ref(&theory.demands[id].client))
                }
            };
            if atoms.iter().any(|&atom| !proof.is_empty(atom)) {
                proof.add(inference, atoms.iter().copied());
            }
        }
    }
}
