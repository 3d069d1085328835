//! How many objects of each kind an instance has: the fewest, where that is cheap to find.

use std::collections::BTreeMap;

use dashu_int::IBig;
use foldhash::HashSet;
use microlp::{ComparisonOp, OptimizationDirection, Problem, SolveOptions};

use crate::deadline::{Deadline, Timeout};
use crate::graph::reachable;
use crate::ontology::Order;
use crate::reason::cone::{Answer, Cone, Effort};
use crate::reason::parts::Part;
use crate::reason::pool::{Foundation, Holders, Kind, inequalities};
use crate::reason::run::Run;
use crate::reason::search::{Query, Search};
use crate::reason::theory::{Atom, SideId, Theory};

/// The most kinds for which the least population is searched for, and how hard.
const MAX_OPTIMISED_KINDS: usize = 400;
const MAX_NODES: u64 = 2000;

/// The populated kinds of one part.
pub struct Census {
    pub kinds: Vec<Kind>,
    pub counts: Vec<IBig>,
    /// By kind: owners come before their parts, as far as they must.
    pub ranks: Vec<u32>,
    /// The counts are this multiple of the least ones.
    scale: u32,
}

impl Census {
    pub fn grow(&mut self) {
        let scale = self.scale + self.scale.div_ceil(2);
        self.counts.iter_mut().for_each(|count| *count = &*count / self.scale * scale);
        self.scale = scale;
    }
}

/// `needed` says by atom which must have an object.
pub fn take(
    run: &Run,
    parts: Vec<(Part, Vec<Kind>)>,
    needed: &[bool],
    deadline: Deadline,
) -> Result<Vec<Census>, Timeout> {
    let mut search = Search::new(&run.theory, deadline);
    let mut censuses = Vec::new();
    for (part, mut kinds) in parts {
        let least: BTreeMap<Atom, u64> = part
            .atoms
            .iter()
            .filter(|&&atom| needed[usize::from(atom)])
            .map(|&atom| (atom, 1))
            .collect();
        if least.is_empty() {
            continue;
        }
        if part.atoms.len() <= MAX_OPTIMISED_KINDS {
            // A witness stands for many atoms at once, and so may need more than the plainest kind.
            let key = |atoms: &[Atom]| std::collections::BTreeSet::from_iter(atoms.iter().copied());
            let mut known: HashSet<_> = kinds.iter().map(|kind| key(&kind.atoms)).collect();
            for &goal in &part.atoms {
                let found =
                    search.find(&run.proof, Query { goal: Some(goal), ..Query::default() })?;
                kinds.extend(
                    found
                        .ok()
                        .filter(|atoms| known.insert(key(atoms)))
                        .map(|atoms| Kind { atoms, is_witness: false }),
                );
            }
        }
        let holders = Holders::new(&kinds);
        let (cone, _) = inequalities(&run.theory, &part, &run.proof, &kinds, &holders);
        let forced = vec![false; kinds.len()];
        censuses.push(
            Planner { run, part: &part, kinds: &kinds, holders, cone, least, forced }
                .plan(deadline)?,
        );
    }
    Ok(censuses)
}

struct Planner<'a> {
    run: &'a Run,
    part: &'a Part,
    kinds: &'a [Kind],
    holders: Holders,
    cone: Cone,
    /// The fewest objects that some atoms must have.
    least: BTreeMap<Atom, u64>,
    /// By kind: it must have an object, to end a chain.
    forced: Vec<bool>,
}

impl Planner<'_> {
    /// Solves the inequalities, then adds what the solution turns out to need, until it needs nothing.
    fn plan(mut self, deadline: Deadline) -> Result<Census, Timeout> {
        let theory = &self.run.theory;
        self.add_certain_needs();
        loop {
            deadline.spend(0)?;
            let counts = match self.optimise().or_else(|| self.raise()) {
                Some(counts) => counts.into_iter().map(IBig::from).collect(),
                None => self.any_solution(deadline)?,
            };
            let populated = self.kinds.iter().zip(&counts).filter(|(_, count)| !count.is_zero());
            let kinds: Vec<Kind> =
                populated.map(|(kind, _)| Kind { is_witness: true, ..kind.clone() }).collect();
            let holders = Holders::new(&kinds);
            let foundations = Order::STRICT
                .map(|order| Foundation::new(theory, &self.part.demands, order, &kinds, &holders));
            let mut is_complete = self.add_missing_partners(&counts);
            for (order, foundation) in Order::STRICT
                .into_iter()
                .zip(&foundations)
                .filter(|(_, foundation)| !foundation.unmet.is_empty())
            {
                let founders =
                    Foundation::new(theory, &self.part.demands, order, self.kinds, &self.holders)
                        .founders;
                foundation.unmet.iter().for_each(|&id| {
                    self.forced[founders[&theory.demands[id].supplier] as usize] = true
                });
                is_complete = false;
            }
            if is_complete {
                let [ownership, ..] = foundations;
                let counts = counts.into_iter().filter(|count| !count.is_zero()).collect();
                return Ok(Census {
                    kinds,
                    counts,
                    ranks: ownership.ranks.into_iter().flatten().collect(),
                    scale: 1,
                });
            }
        }
    }

    /// What is needed whatever the kinds, found at once so that a long chain takes one round.
    fn add_certain_needs(&mut self) {
        use itertools::Itertools;
        let theory = &self.run.theory;
        let needs = self
            .part
            .needs
            .iter()
            .map(|&(demand, supply)| (theory.entry(demand), theory.entry(supply)));
        let demands = self
            .part
            .demands
            .iter()
            .map(|&id| (theory.demands[id].client, theory.demands[id].supplier));
        let needs = needs.chain(demands).into_group_map();
        let next = |atom| {
            theory
                .implied(atom)
                .map(|implied| implied.1)
                .chain(needs.get(&atom).into_iter().flatten().copied())
        };
        self.least =
            reachable(self.least.keys().copied(), next).into_iter().map(|atom| (atom, 1)).collect();
    }

    /// Returns whether none was missing.
    fn add_missing_partners(&mut self, counts: &[IBig]) -> bool {
        let (theory, mut is_complete) = (&self.run.theory, true);
        let size = |atom: Atom| {
            self.holders.of(atom).iter().map(|&kind| &counts[kind as usize]).sum::<IBig>()
        };
        for &(demand, supply) in &self.part.needs {
            let Some(highest) =
                theory.steps[demand].iter().rfind(|step| !size(step.atom).is_zero())
            else {
                continue;
            };
            let partners = if repeats_partners(theory, demand, supply) { 1 } else { highest.least };
            let is_short = |row| {
                theory.terms(row).map(|(atom, factor)| size(atom) * factor).sum::<IBig>()
                    > IBig::ZERO
            };
            let missing = if size(theory.entry(supply)) < partners.into() {
                Some((theory.entry(supply), partners))
            } else if theory.row(demand, supply, |atom| size(atom).is_zero()).is_some_and(is_short)
            {
                theory.steps[supply].last().map(|unlimited| (unlimited.atom, 1))
            } else {
                None
            };
            if let Some((atom, count)) = missing {
                self.least
                    .entry(atom)
                    .and_modify(|least| *least = count.max(*least))
                    .or_insert(count);
                is_complete = false;
            }
        }
        is_complete
    }

    /// Floating point only proposes: the answer is confirmed exactly.
    fn optimise(&self) -> Option<Vec<i64>> {
        if !(2..=MAX_OPTIMISED_KINDS).contains(&self.kinds.len()) {
            return None;
        }
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let cost = |kind: &Kind| 1.0 + kind.atoms.len() as f64 / 4096.0;
        let variables: Vec<_> = self
            .kinds
            .iter()
            .zip(&self.forced)
            .map(|(kind, &forced)| problem.add_integer_var(cost(kind), (forced.into(), 1e6)))
            .collect();
        for row in self.cone.rows().iter().filter(|row| !row.is_empty()) {
            let terms: Vec<_> = row
                .iter()
                .map(|(kind, factor)| (variables[*kind as usize], factor.to_f64().value()))
                .collect();
            problem.add_constraint(&terms, ComparisonOp::Le, 0.0);
        }
        for (&atom, &least) in &self.least {
            let terms: Vec<_> =
                self.holders.of(atom).iter().map(|&kind| (variables[kind as usize], 1.0)).collect();
            problem.add_constraint(&terms, ComparisonOp::Ge, least as f64);
        }
        let mut options = SolveOptions::default();
        options.node_limit = Some(MAX_NODES);
        let solution = problem.solve_with(options).ok()?.into_solution().ok()?;
        self.raise_from(
            variables
                .into_iter()
                .map(|variable| solution.var_value(variable).round() as i64)
                .collect(),
        )
    }

    fn raise(&self) -> Option<Vec<i64>> {
        self.raise_from(vec![0; self.kinds.len()])
    }

    fn raise_from(&self, mut counts: Vec<i64>) -> Option<Vec<i64>> {
        counts
            .iter_mut()
            .zip(&self.forced)
            .for_each(|(count, &forced)| *count = (*count).max(forced.into()));
        for (&atom, &least) in &self.least {
            let holders = self.holders.of(atom).iter().map(|&kind| kind as usize);
            let lack = i64::from(u32::try_from(least).ok()?)
                - holders.clone().map(|kind| counts[kind]).sum::<i64>();
            counts[holders.clone().find(|&kind| self.kinds[kind].is_witness)?] += lack.max(0);
        }
        self.cone.raised_from(counts)
    }

    /// Populates every witness.
    fn any_solution(&self, deadline: Deadline) -> Result<Vec<IBig>, Timeout> {
        let Answer::Feasible(counts) = self.cone.solve(Effort { wants_values: true, deadline })?
        else {
            unreachable!("stage 3 ends only when its witnesses can be populated")
        };
        let size =
            |atom| self.holders.of(atom).iter().map(|&kind| &counts[kind as usize]).sum::<IBig>();
        let scale = self
            .least
            .iter()
            .map(|(&atom, &least)| IBig::from(least - 1) / size(atom) + 1)
            .max()
            .unwrap_or(IBig::ONE);
        Ok(counts.iter().map(|count| count * &scale).collect())
    }
}

/// Whether the links that one side needs may all have the same partner on another.
fn repeats_partners(theory: &Theory, demand: SideId, supply: SideId) -> bool {
    let channel = theory.channel(demand);
    !channel.is_unique && supply.0 < channel.sides.start + 2
}
