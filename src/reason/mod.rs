//! Axioms in; what is live, what is dead and why, out. Knows nothing of models, files or wording.
//!
//! The axioms become a [`theory::Theory`]. Cheap stages come first, and each hands on only what it
//! could not settle: [`saturation`], then [`cycles`], then [`kinds`]. Whatever they empty is a step
//! of a [`proof::Proof`], which the [`checker`] must accept before anything is reported.

mod checker;
mod cone;
mod cycles;
mod instance;
mod kinds;
mod parts;
mod pool;
mod proof;
mod refutation;
mod relaxation;
mod run;
mod saturation;
mod search;
mod theory;

use foldhash::HashMap;
use itertools::Itertools;

pub use checker::check_instance;
pub use instance::{Instance, Link, Sample, sample};
pub use refutation::{Argument, Basis, Bound, Fault, Refutation, Tally};
pub use theory::Meaning;

use crate::deadline::Deadline;
use crate::ontology::{Axiom, Entity};
use run::Run;
use theory::{Reading, Theory};

/// The most combinations of modes that are tried for n-ary relations.
const MAX_READINGS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Live,
    Dead,
    Undecided(Doubt),
}

/// Why something is undecided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    Timeout,
    /// Neither a refutation nor an instance was found.
    Incomplete,
    /// The checker rejected the evidence.
    Rejected,
}

pub struct Decision<'a> {
    axioms: &'a [Axiom],
    loose: Run,
    /// The strict readings that were tried. What is dead in all that there are is dead.
    cases: Vec<Run>,
    /// By entity of the loose theory.
    statuses: Vec<Status>,
}

pub fn decide<'a>(axioms: &'a [Axiom], deadline: Deadline) -> Decision<'a> {
    // The cheap stages report what they can, however late it is.
    _ = deadline.spend(axioms.len());
    let loose = Run::new(Theory::new(axioms, &Reading::Loose), deadline);
    let statuses = loose.statuses().collect();
    let mut decision = Decision { axioms, loose, cases: Vec::new(), statuses };
    if !decision.loose.theory.is_exact() {
        decision.confirm(deadline);
    }
    decision
}

/// The strict readings of an ontology, likeliest first.
fn strict_readings(axioms: &[Axiom]) -> impl Iterator<Item = Reading> + use<> {
    theory::modes(axioms).into_iter().multi_cartesian_product().map(Reading::Strict)
}

impl Decision<'_> {
    /// What a loose reading leaves alive is live only if a strict one does too.
    fn confirm(&mut self, deadline: Deadline) {
        let entities = &self.loose.theory.entities;
        let mut open: HashMap<Entity, usize> = self
            .statuses
            .iter()
            .positions(|&status| status == Status::Live)
            .map(|at| (entities[at], at))
            .collect();
        open.values().for_each(|&at| self.statuses[at] = Status::Dead);
        let mut readings = strict_readings(self.axioms);
        let mut is_exhaustive = true;
        for reading in readings.by_ref().take(MAX_READINGS) {
            if open.is_empty() {
                break;
            }
            let run = Run::new(Theory::new(self.axioms, &reading), deadline);
            for (entity, status) in run.theory.entities.iter().zip(run.statuses()) {
                if let Some(&at) = open.get(entity).filter(|_| status != Status::Dead) {
                    self.statuses[at] = status;
                    if status == Status::Live {
                        open.remove(entity);
                    }
                }
            }
            is_exhaustive &= !run.theory.approximates_links;
            self.cases.push(run);
        }
        is_exhaustive &= readings.next().is_none();
        for &at in open.values().filter(|_| !is_exhaustive) {
            if self.statuses[at] == Status::Dead {
                self.statuses[at] = Status::Undecided(Doubt::Incomplete);
            }
        }
    }

    pub fn statuses(&self) -> impl Iterator<Item = (Entity, Status)> {
        self.loose.theory.entities.iter().copied().zip(self.statuses.iter().copied())
    }

    /// What no axiom mentions is live.
    pub fn status(&self, entity: Entity) -> Status {
        self.statuses().find(|known| known.0 == entity).map_or(Status::Live, |known| known.1)
    }
}

/// The paper's unpruned graph: `(a, b, least, most)` says that `least * |a| <= most * |b|`.
pub fn population_graph(axioms: &[Axiom]) -> Vec<(u32, u32, u64, u64)> {
    let theory = Theory::new(axioms, &Reading::Loose);
    cycles::ratios(&theory).map(|(_, from, least, to, most)| (from.0, to.0, least, most)).collect()
}
