//! Reads a proof back in the ontology's terms: the separate faults, and why each is one.

use std::collections::BTreeMap;

use dashu_int::IBig;
use itertools::Itertools;

use super::proof::{Inequality, Inference, Premises, Ratio, StepId};
use super::run::Run;
use super::theory::{Atom, Carries, Meaning, Row, SideId, Theory};
use super::{Decision, Status};
use crate::graph::reachable;
use crate::lists::retain_unique;
use crate::ontology::{Axiom, AxiomId, Entity, Order, Relation, Role};

/// No reader follows a longer sum.
const MAX_TALLIES: usize = 16;

/// One root cause, and everything that it empties.
pub struct Fault {
    /// The first class that it empties, or else the first relation.
    pub subject: Entity,
    /// The other classes that the same argument empties.
    pub companions: Vec<Entity>,
    /// What is dead because those are.
    pub consequences: Vec<Entity>,
    pub refutation: Refutation,
}

/// Why one entity is dead.
pub struct Refutation {
    /// They suffice. They come in the order in which the argument uses them.
    pub axioms: Vec<AxiomId>,
    /// The heart of it. The entity may be dead only because it needs what this empties.
    pub argument: Argument,
    pub emptied: Vec<Meaning>,
}

pub enum Argument {
    /// No single object can meet all the axioms.
    Clash,
    Cycle(Vec<Bound>),
    /// The links that are needed use up those that are allowed: the first tallies, and how many
    /// more there are.
    Count(Vec<Tally>, usize),
    Endless(Order),
    /// However the ends of some n-ary relations are populated, a bound fails.
    Cases,
}

/// `least * |from| <= most * |to|`.
pub struct Bound {
    pub from: Meaning,
    pub least: u64,
    pub to: Meaning,
    pub most: u64,
    pub basis: Basis,
}

#[derive(Clone, Copy)]
pub enum Basis {
    /// Every `from` is a `to`.
    Inclusion(Option<AxiomId>),
    /// The roles of `from` and `to` in a binary relation, where end 2 is its class, and the axiom
    /// that gives `most`.
    Links([Role; 2], Option<AxiomId>),
    /// Some of a relation's links, or those of an n-ary one.
    SomeLinks(Relation),
}

/// A relation has at least as many links as `needed` adds up to, and at most as many as `offered`.
pub struct Tally {
    pub relation: Relation,
    pub weight: IBig,
    pub needed: Vec<(Meaning, u64)>,
    pub offered: Vec<(Meaning, u64)>,
}

impl Decision<'_> {
    pub fn faults(&self) -> Vec<Fault> {
        let run = &self.loose;
        let roots = run.roots();
        let mut groups: BTreeMap<StepId, Vec<(bool, StepId, Entity)>> = BTreeMap::new();
        let mut by_cases = Vec::new();
        for (number, (entity, _)) in
            self.statuses().enumerate().filter(|(_, known)| known.1 == Status::Dead)
        {
            match run.death(number) {
                Some(step) => groups.entry(roots[step]).or_default().push((
                    matches!(entity, Entity::Relation(_)),
                    step,
                    entity,
                )),
                None => by_cases.push(entity),
            }
        }
        let mut faults = Vec::new();
        for (root, mut dead) in groups {
            dead.sort_unstable();
            let (_, step, subject) = dead[0];
            let direct = dead
                .iter()
                .take_while(|&&(is_relation, other, _)| !is_relation && other == step)
                .count()
                .max(1);
            let [companions, consequences] = [&dead[1..direct], &dead[direct..]]
                .map(|part| part.iter().map(|member| member.2).collect());
            faults.push(Fault {
                subject,
                companions,
                consequences,
                refutation: run.refutation(self.axioms, step, root),
            });
        }
        by_cases.sort_unstable();
        if let Some((&subject, others)) = by_cases.split_first() {
            let refutation = self.refutation_by_cases(subject);
            faults.push(Fault {
                subject,
                companions: Vec::new(),
                consequences: others.into(),
                refutation,
            });
        }
        faults
    }

    /// Why an entity is dead, if it is.
    pub fn refutation(&self, entity: Entity) -> Option<Refutation> {
        let number = self.statuses().position(|known| known == (entity, Status::Dead))?;
        Some(match self.loose.death(number) {
            Some(step) => self.loose.refutation(self.axioms, step, self.loose.roots()[step]),
            None => self.refutation_by_cases(entity),
        })
    }

    fn refutation_by_cases(&self, entity: Entity) -> Refutation {
        let in_case = |run: &Run| {
            let step = run
                .theory
                .entities
                .iter()
                .position(|&other| other == entity)
                .and_then(|number| run.death(number));
            step.map(|step| run.axioms_behind(step)).unwrap_or_default()
        };
        // The cases themselves come from the lower bounds.
        let lowers = self
            .axioms
            .iter()
            .positions(|axiom| matches!(axiom, Axiom::TupleAtLeast(..)))
            .map(AxiomId::from);
        let axioms = lowers.chain(self.cases.iter().flat_map(in_case)).unique().collect();
        Refutation { axioms, argument: Argument::Cases, emptied: Vec::new() }
    }
}

impl Run {
    /// The first step after which an entity is dead.
    fn death(&self, entity: usize) -> Option<StepId> {
        self.theory.supports[entity].iter().filter_map(|&atom| self.proof.emptied_by[atom]).min()
    }

    /// For each step, the one that started the trouble.
    fn roots(&self) -> Vec<StepId> {
        let mut roots: Vec<StepId> = Vec::with_capacity(self.proof.steps.len());
        let mut kills_class = vec![false; self.proof.steps.len()];
        let mut premises = Premises::default();
        for (step, inference) in (0..).map(StepId).zip(&self.proof.steps) {
            premises.axioms.clear();
            premises.steps.clear();
            if !matches!(
                inference,
                Inference::Cycle(_)
                    | Inference::Count(_)
                    | Inference::Balance(_)
                    | Inference::Endless(_)
            ) {
                self.proof.premises(&self.theory, step, &mut premises);
            }
            let is_balance = |root: StepId| matches!(self.proof.steps[root], Inference::Balance(_));
            let rank = |&root: &StepId| (kills_class[root], is_balance(root), root);
            let inherited = premises.steps.iter().map(|&earlier| roots[earlier]).max_by_key(rank);
            // A clash that only leans on harmless facts is a fault of its own.
            let is_own = |&root: &StepId| {
                matches!(inference, Inference::Clash(_)) && !kills_class[root] && !is_balance(root)
            };
            let root = inherited.filter(|root| !is_own(root)).unwrap_or(step);
            kills_class[root] |= self.proof.conclusions[step]
                .iter()
                .any(|&atom| matches!(self.theory.meanings[atom], Meaning::Class(_)));
            roots.push(root);
        }
        roots
    }

    fn axioms_behind(&self, last: StepId) -> Vec<AxiomId> {
        let mut cited = Vec::new();
        reachable([last], |step| {
            let mut premises = Premises::default();
            self.proof.premises(&self.theory, step, &mut premises);
            cited.push((step, premises.axioms));
            premises.steps
        });
        cited.sort_unstable_by_key(|cited| cited.0);
        let mut axioms = cited.into_iter().map(|cited| cited.1).concat();
        retain_unique(&mut axioms, |axiom: &AxiomId| axiom.0);
        axioms
    }

    fn refutation(&self, axioms: &[Axiom], step: StepId, root: StepId) -> Refutation {
        let theory = &self.theory;
        let tallies = |rows: &mut dyn Iterator<Item = (Row, &IBig)>| {
            let first = rows
                .take(MAX_TALLIES)
                .map(|(row, weight)| tally(theory, axioms, row, weight))
                .collect();
            Argument::Count(first, rows.count())
        };
        let argument = match &self.proof.steps[root] {
            Inference::Cycle(ratios) => Argument::Cycle(
                ratios.iter().filter_map(|&ratio| bound(theory, axioms, ratio)).collect(),
            ),
            Inference::Count(count) => {
                tallies(&mut count.inequalities.iter().filter_map(|(inequality, weight)| {
                    match inequality {
                        Inequality::Row(row) => Some((*row, weight)),
                        _ => None,
                    }
                }))
            }
            Inference::Balance(balance) => {
                tallies(&mut balance.rows.iter().map(|(row, weight)| (*row, weight)))
            }
            Inference::Endless(chain) => Argument::Endless(theory.demands[chain[0].0].order),
            _ => Argument::Clash,
        };
        let emptied =
            self.proof.conclusions[root].iter().map(|&atom| theory.meanings[atom]).collect();
        Refutation { axioms: self.axioms_behind(step), argument, emptied }
    }
}

fn relation(theory: &Theory, axioms: &[Axiom], side: SideId) -> Relation {
    let channel = theory.channel(side);
    match (&channel.carries, &axioms[usize::from(channel.axiom)]) {
        (Carries::LinkKind(roles), _) => roles[0].relation,
        (_, Axiom::Relates(signature)) => signature.relation,
        _ => unreachable!("a channel is introduced by a relation"),
    }
}

pub(super) fn bound(theory: &Theory, axioms: &[Axiom], ratio: Ratio) -> Option<Bound> {
    let (from, least, to, most) = ratio.bound(theory)?;
    let basis = match ratio {
        Ratio::Implies(rule) => Basis::Inclusion(theory.grounds[rule].first().copied()),
        Ratio::Links { demand, supply, .. } => {
            let (channel, relation) = (theory.channel(demand), relation(theory, axioms, demand));
            let roles =
                [demand, supply].map(|side| Role { relation, end: side.0 - channel.sides.start });
            match channel.carries {
                Carries::Relation if channel.sides.len() <= 3 => {
                    Basis::Links(roles, theory.sides[supply].upper)
                }
                _ => Basis::SomeLinks(relation),
            }
        }
    };
    Some(Bound { from: theory.meanings[from], least, to: theory.meanings[to], most, basis })
}

fn tally(theory: &Theory, axioms: &[Axiom], row: Row, weight: &IBig) -> Tally {
    let (needed, offered): (Vec<_>, Vec<_>) =
        theory.terms(row).filter(|term| term.1 != 0).partition(|term| term.1 > 0);
    let [needed, offered] = [needed, offered].map(|terms: Vec<(Atom, i128)>| {
        terms
            .into_iter()
            .map(|(atom, factor)| (theory.meanings[atom], factor.unsigned_abs() as u64))
            .collect()
    });
    Tally {
        relation: relation(theory, axioms, row.demand),
        weight: weight.clone(),
        needed,
        offered,
    }
}
