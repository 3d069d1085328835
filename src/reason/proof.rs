//! Why atoms are empty: a list of steps, each of which rests on the theory and on earlier ones.

use dashu_int::IBig;

use super::theory::{Atom, DemandId, Row, RuleId, SideId, Theory};
use crate::lists::{Lists, index_type};
use crate::ontology::AxiomId;

index_type!(StepId);
index_type!(LimitId);

#[derive(Clone)]
pub struct Proof {
    pub steps: Vec<Inference>,
    /// By step: the atoms that it shows no object to have.
    pub conclusions: Lists<Atom>,
    /// By atom.
    pub emptied_by: Vec<Option<StepId>>,
    /// Each object has a sum of at most 0, by the step given.
    pub limits: Vec<(Sum, StepId)>,
}

/// A number for an object: the weights of the atoms that it has, added up.
pub type Sum = Vec<(Atom, IBig)>;

#[derive(Clone, Debug)]
pub enum Inference {
    /// Too many atoms of a rule's head are empty.
    Headless(RuleId),
    /// One side needs links, and no object can stand on the other.
    Unpartnered(SideId, SideId),
    /// A demand's supplier is empty.
    Unsupplied(DemandId),
    /// No object with the atom can meet these rules.
    Clash(Box<Core>),
    /// Each population is at most a multiple of the next, and the multiples come to less than 1.
    Cycle(Box<[Ratio]>),
    /// These inequalities add up to one in which no population that may be positive is subtracted.
    Count(Box<Count>),
    /// No object has a negative share in the sum of these rows, so each has a share of 0.
    Balance(Box<Balance>),
    /// For each demand, every object with its supplier has the client of one of them.
    Endless(Box<[(DemandId, Core)]>),
}

/// What an argument about one object relies on.
#[derive(Clone, Debug, Default)]
pub struct Core {
    pub rules: Vec<RuleId>,
    pub empties: Vec<Atom>,
    pub limits: Vec<LimitId>,
}

/// A bound on one population by another.
#[derive(Clone, Copy, Debug)]
pub enum Ratio {
    Implies(RuleId),
    /// The objects on a step of one side, against all those on another.
    Links {
        demand: SideId,
        step: u32,
        supply: SideId,
    },
}

#[derive(Clone, Debug)]
pub struct Count {
    pub inequalities: Vec<(Inequality, IBig)>,
    pub empties: Vec<Atom>,
}

#[derive(Clone, Debug)]
pub enum Inequality {
    Row(Row),
    /// The objects with a rule's only body atom are no more than its head can account for.
    Cover(RuleId),
    /// A rule allows one of its body atoms at most, and the implications lead from some of them
    /// to the same atom, which so has as many objects as those together.
    Packing(RuleId, Vec<RuleId>),
}

#[derive(Clone, Debug)]
pub struct Balance {
    pub rows: Vec<(Row, IBig)>,
    pub empties: Vec<Atom>,
    /// The sum of the rows, in parts, each with why it is never negative.
    pub parts: Vec<(LimitId, Core)>,
}

/// The axioms, empty atoms and limits that a step uses.
#[derive(Default)]
pub struct Premises {
    pub axioms: Vec<AxiomId>,
    pub steps: Vec<StepId>,
}

impl Core {
    pub fn absorb(&mut self, other: &Self) {
        self.rules.extend(&other.rules);
        self.empties.extend(&other.empties);
        self.limits.extend(&other.limits);
    }

    pub fn tidy(&mut self) {
        fn tidy<T: Ord>(items: &mut Vec<T>) {
            items.sort_unstable();
            items.dedup();
        }
        tidy(&mut self.rules);
        tidy(&mut self.empties);
        tidy(&mut self.limits);
    }
}

impl Proof {
    pub fn new(theory: &Theory) -> Self {
        Self {
            steps: Vec::new(),
            conclusions: Lists::default(),
            emptied_by: vec![None; theory.meanings.len()],
            limits: Vec::new(),
        }
    }

    pub fn is_empty(&self, atom: Atom) -> bool {
        self.emptied_by[atom].is_some()
    }

    pub fn next_step(&self) -> StepId {
        self.steps.len().into()
    }

    pub fn add(&mut self, inference: Inference, emptied: impl IntoIterator<Item = Atom>) {
        let step = self.next_step();
        let is_new = |&atom: &Atom| {
            self.emptied_by[atom].is_none() && self.emptied_by[atom].replace(step).is_none()
        };
        self.conclusions.push(emptied.into_iter().filter(is_new));
        self.steps.push(inference);
    }

    /// Adds what a step rests on to `premises`.
    pub fn premises(&self, theory: &Theory, step: StepId, premises: &mut Premises) {
        let mut citer = Citer { proof: self, theory, step, premises };
        match &self.steps[step] {
            Inference::Headless(rule) => {
                citer.rule(*rule);
                citer.empties(theory.rule(*rule).head);
            }
            Inference::Unpartnered(side, partner) => {
                citer.demand(*side);
                citer.empties(&[theory.entry(*partner)]);
            }
            Inference::Unsupplied(demand) => {
                citer.premises.axioms.push(theory.demands[*demand].axiom);
                citer.empties(&[theory.demands[*demand].supplier]);
            }
            Inference::Clash(core) => citer.core(core),
            Inference::Cycle(ratios) => ratios.iter().for_each(|&ratio| match ratio {
                Ratio::Implies(rule) => citer.rule(rule),
                Ratio::Links { demand, supply, .. } => {
                    citer.row(Row { demand, supply, live_steps: theory.steps[supply].len() as u32 })
                }
            }),
            Inference::Count(count) => {
                citer.empties(&count.empties);
                for (inequality, _) in &count.inequalities {
                    match inequality {
                        Inequality::Row(row) => citer.row(*row),
                        Inequality::Cover(rule) => citer.rule(*rule),
                        Inequality::Packing(rule, implications) => {
                            implications.iter().chain([rule]).for_each(|&rule| citer.rule(rule))
                        }
                    }
                }
            }
            Inference::Balance(balance) => {
                citer.empties(&balance.empties);
                balance.rows.iter().for_each(|&(row, _)| citer.row(row));
                balance.parts.iter().for_each(|(_, core)| citer.core(core));
            }
            Inference::Endless(demands) => demands.iter().for_each(|(demand, core)| {
                citer.premises.axioms.push(theory.demands[*demand].axiom);
                citer.core(core);
            }),
        }
    }
}

struct Citer<'a> {
    proof: &'a Proof,
    theory: &'a Theory,
    step: StepId,
    premises: &'a mut Premises,
}

impl Citer<'_> {
    fn rule(&mut self, rule: RuleId) {
        self.premises.axioms.extend(&self.theory.grounds[rule]);
    }

    fn empties(&mut self, atoms: &[Atom]) {
        let steps = atoms.iter().filter_map(|&atom| self.proof.emptied_by[atom]);
        self.premises.steps.extend(steps.filter(|&earlier| earlier < self.step));
    }

    fn core(&mut self, core: &Core) {
        core.rules.iter().for_each(|&rule| self.rule(rule));
        self.empties(&core.empties);
        self.premises.steps.extend(core.limits.iter().map(|&limit| self.proof.limits[limit].1));
    }

    fn demand(&mut self, side: SideId) {
        self.premises.axioms.push(self.theory.channel(side).axiom);
        self.premises.axioms.extend(self.theory.sides[side].lower);
    }

    fn row(&mut self, row: Row) {
        self.demand(row.demand);
        match self.theory.steps[row.supply].get(row.live_steps as usize) {
            Some(unreached) => self.empties(&[unreached.atom]),
            None => self.premises.axioms.extend(self.theory.sides[row.supply].upper),
        }
    }
}

impl Ratio {
    /// `(a, least, b, most)` such that `least * |a| <= most * |b|`.
    pub fn bound(self, theory: &Theory) -> Option<(Atom, u64, Atom, u64)> {
        match self {
            Self::Implies(rule) => {
                theory.rule(rule).implication().map(|(from, to)| (from, 1, to, 1))
            }
            Self::Links { demand, step, supply } => {
                let step = theory.steps[demand].get(step as usize)?;
                Some((
                    step.atom,
                    step.least,
                    theory.entry(supply),
                    theory.steps[supply].last()?.most?,
                ))
            }
        }
    }
}
