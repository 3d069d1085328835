//! Checks each step of a proof against the theory, in exact arithmetic.

use dashu_int::{IBig, UBig};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::object::Object;
use crate::lists::Slots;
use crate::reason::proof::{
    Balance, Core, Count, Inequality, Inference, LimitId, Proof, Ratio, StepId,
};
use crate::reason::theory::{Atom, DemandId, Row, SideId, Theory};

/// Returns the first step that does not follow.
pub fn check_proof(theory: &Theory, proof: &Proof) -> Result<(), StepId> {
    let mut checker =
        Checker { theory, proof, is_empty: vec![false; theory.meanings.len()], step: StepId(0) };
    for (inference, emptied) in proof.steps.iter().zip(proof.conclusions.iter()) {
        checker.follows(inference, emptied).ok_or(checker.step)?;
        emptied.iter().for_each(|&atom| checker.is_empty[atom] = true);
        checker.step.0 += 1;
    }
    let is_founded =
        theory.atoms().all(|atom| proof.emptied_by[atom].is_some() == checker.is_empty[atom]);
    if is_founded { Ok(()) } else { Err(checker.step) }
}

struct Checker<'a> {
    theory: &'a Theory,
    proof: &'a Proof,
    /// By atom, as far as the steps so far show.
    is_empty: Vec<bool>,
    step: StepId,
}

/// The factor of each population in an inequality "this sum is at most 0".
struct Totals {
    places: Slots,
    factors: Vec<(Atom, IBig)>,
}

impl Totals {
    /// `terms` is roughly how many there will be.
    fn new(theory: &Theory, terms: usize) -> Self {
        Self {
            places: Slots::expecting(theory.atoms().rev().take(terms).map(|atom| atom.0)),
            factors: Vec::new(),
        }
    }

    fn of(&mut self, atom: Atom) -> &mut IBig {
        let place = self.places.get(atom.0).unwrap_or_else(|| {
            self.places.insert(atom.0, self.factors.len() as u32);
            self.factors.push((atom, IBig::ZERO));
            self.factors.len() as u32 - 1
        });
        &mut self.factors[place as usize].1
    }

    fn subtracts_nothing(&self) -> bool {
        self.factors.iter().all(|(_, factor)| *factor >= IBig::ZERO)
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

impl<'a> Checker<'a> {
    fn follows(&self, inference: &Inference, emptied: &[Atom]) -> Option<()> {
        match inference {
            Inference::Headless(rule) => {
                let rule = self.theory.rule(*rule);
                require(
                    rule.given == 1
                        && rule.head.iter().filter(|&&atom| !self.is_empty[atom]).count()
                            < rule.then,
                )?;
                among(emptied, rule.body.iter().copied())
            }
            Inference::Unpartnered(side, partner) => {
                let [own, other] = [side, partner].map(|&side| self.theory.steps[side][0]);
                require(
                    self.are_partners(*side, *partner)
                        && own.least > 0
                        && self.is_empty[other.atom]
                        && emptied == [own.atom],
                )
            }
            Inference::Unsupplied(demand) => {
                let demand = self.theory.demands[*demand];
                require(self.is_empty[demand.supplier] && emptied == [demand.client])
            }
            Inference::Clash(core) => emptied.iter().try_for_each(|&atom| {
                let mut object = self.object(core, |_| false)?;
                object.facts.push((atom, true));
                require(object.is_impossible())
            }),
            Inference::Cycle(ratios) => self.cycle(ratios, emptied),
            Inference::Count(count) => self.count(count, emptied),
            Inference::Balance(balance) => require(emptied.is_empty()).and(self.balance(balance)),
            Inference::Endless(demands) => self.endless(demands, emptied),
        }
    }

    fn are_partners(&self, side: SideId, other: SideId) -> bool {
        side != other && self.theory.sides[side].channel == self.theory.sides[other].channel
    }

    /// An object that meets a core, whose empty atoms are proved or else `supposed`.
    fn object(&self, core: &Core, supposed: impl Fn(Atom) -> bool) -> Option<Object<'a>> {
        require(core.empties.iter().all(|&atom| self.is_empty[atom] || supposed(atom)))?;
        let is_proved = |limit: LimitId| match &self.proof.steps[self.proof.limits[limit].1] {
            Inference::Balance(balance) => {
                self.proof.limits[limit].1 < self.step
                    && balance.parts.binary_search_by_key(&limit, |part| part.0).is_ok()
            }
            _ => false,
        };
        require(core.limits.iter().all(|&limit| is_proved(limit)))?;
        Some(Object {
            facts: core.empties.iter().map(|&atom| (atom, false)).collect(),
            rules: core.rules.iter().map(|&rule| self.theory.rule(rule)).collect(),
            sums: core
                .limits
                .iter()
                .map(|&limit| (&self.proof.limits[limit].0[..], IBig::ZERO))
                .collect(),
        })
    }

    fn cycle(&self, ratios: &[Ratio], emptied: &[Atom]) -> Option<()> {
        let mut exponents: HashMap<u64, isize> = HashMap::default();
        let mut edges = Vec::new();
        for &ratio in ratios {
            edges.push(match ratio {
                Ratio::Implies(rule) => self.theory.rule(rule).implication()?,
                Ratio::Links { demand, step, supply } => {
                    let (step, supplied) =
                        (self.theory.steps[demand].get(step as usize)?, &self.theory.steps[supply]);
                    require(self.are_partners(demand, supply) && step.least > 0)?;
                    *exponents.entry(step.least).or_default() -= 1;
                    *exponents.entry(supplied.last()?.most?).or_default() += 1;
                    (step.atom, supplied[0].atom)
                }
            });
        }
        require(edges.iter().circular_tuple_windows().all(|(edge, next)| edge.1 == next.0))?;
        let product = |sign: isize| {
            let powers = exponents
                .iter()
                .map(|(&base, &exponent)| UBig::from(base).pow((sign * exponent).max(0) as usize));
            powers.tree_reduce(|first, second| first * second).unwrap_or(UBig::ONE)
        };
        require(product(1) < product(-1))?;
        among(emptied, edges.iter().map(|edge| edge.0))
    }

    fn add_row(&self, row: Row, weight: &IBig, totals: &mut Totals) -> Option<()> {
        require(self.are_partners(row.demand, row.supply) && *weight >= IBig::ZERO)?;
        let (supplied, unreached) =
            self.theory.steps[row.supply].split_at_checked(row.live_steps as usize)?;
        require(unreached.first().is_none_or(|step| self.is_empty[step.atom]))?;
        let (mut least, mut most) = (0, 0);
        for step in &self.theory.steps[row.demand] {
            *totals.of(step.atom) +=
                weight * (step.least - std::mem::replace(&mut least, step.least));
        }
        for step in supplied {
            *totals.of(step.atom) -=
                weight * (step.most? - std::mem::replace(&mut most, step.most?));
        }
        Some(())
    }

    fn count(&self, count: &Count, emptied: &[Atom]) -> Option<()> {
        let mut totals = Totals::new(self.theory, count.inequalities.len());
        for (inequality, weight) in &count.inequalities {
            require(*weight >= IBig::ZERO)?;
            let mut add = |atom: Atom, factor: isize| *totals.of(atom) += weight * factor;
            match inequality {
                Inequality::Row(row) => self.add_row(*row, weight, &mut totals)?,
                Inequality::Cover(rule) => {
                    let rule = self.theory.rule(*rule);
                    add(
                        *rule.body.iter().exactly_one().ok().filter(|_| rule.given == 1)?,
                        rule.then as isize,
                    );
                    rule.head.iter().for_each(|&atom| add(atom, -1));
                }
                Inequality::Packing(rule, implications) => {
                    let rule = self.theory.rule(*rule);
                    let pairs: Vec<_> = implications
                        .iter()
                        .map(|&id| self.theory.rule(id).implication())
                        .collect::<Option<_>>()?;
                    let members = pairs.iter().map(|pair| pair.0).collect_vec();
                    require(
                        rule.given == 2
                            && rule.head.len() < rule.then
                            && members.iter().all_unique(),
                    )?;
                    among(&members, rule.body.iter().copied())?;
                    members.into_iter().for_each(|member| add(member, 1));
                    add(pairs.iter().map(|pair| pair.1).all_equal_value().ok()?, -1);
                }
            }
        }
        self.drop_empties(&count.empties, &mut totals)?;
        require(totals.subtracts_nothing())?;
        require(emptied.iter().all(|&atom| *totals.of(atom) > IBig::ZERO))
    }

    fn drop_empties(&self, empties: &[Atom], totals: &mut Totals) -> Option<()> {
        empties.iter().try_for_each(|atom| {
            *totals.of(*atom) = IBig::ZERO;
            require(self.is_empty[*atom])
        })
    }

    fn balance(&self, balance: &Balance) -> Option<()> {
        let mut totals = Totals::new(self.theory, balance.rows.len());
        balance
            .rows
            .iter()
            .try_for_each(|(row, weight)| self.add_row(*row, weight, &mut totals))?;
        self.drop_empties(&balance.empties, &mut totals)?;
        for (limit, core) in &balance.parts {
            let sum = &self.proof.limits[*limit].0;
            sum.iter().for_each(|(atom, weight)| *totals.of(*atom) -= weight);
            let mut object = self.object(core, |_| false)?;
            object.sums.push((sum, IBig::NEG_ONE));
            require(object.is_impossible())?;
        }
        require(totals.subtracts_nothing())
    }

    fn endless(&self, chain: &[(DemandId, Core)], emptied: &[Atom]) -> Option<()> {
        let demands = || chain.iter().map(|link| self.theory.demands[link.0]);
        let clients: HashSet<Atom> = demands().map(|demand| demand.client).collect();
        require(
            demands().map(|demand| demand.order).all_equal()
                && emptied.iter().all(|atom| clients.contains(atom)),
        )?;
        for (demand, (_, core)) in
            demands().zip(chain).filter(|(demand, _)| !clients.contains(&demand.supplier))
        {
            let mut object = self.object(core, |atom| clients.contains(&atom))?;
            let reached = object
                .rules
                .iter()
                .flat_map(|rule| rule.head)
                .filter(|atom| clients.contains(atom));
            object.facts.extend(reached.map(|&atom| (atom, false)).collect_vec());
            object.facts.push((demand.supplier, true));
            require(object.is_impossible())?;
        }
        Some(())
    }
}

fn among(atoms: &[Atom], allowed: impl Iterator<Item = Atom>) -> Option<()> {
    // They usually come in the same order, which is quick to confirm.
    let allowed = allowed.collect_vec();
    let mut rest = allowed.iter();
    require(
        atoms.iter().all(|atom| rest.contains(atom)) || {
            let allowed: HashSet<Atom> = allowed.iter().copied().collect();
            atoms.iter().all(|atom| allowed.contains(atom))
        },
    )
}
