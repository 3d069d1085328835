//! Builds a small instance: first how many objects of each kind, then the links between them.

mod census;
mod matching;
mod ownership;
mod tuples;
mod wiring;

use dashu_int::IBig;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use smallvec::SmallVec;

use super::checker::check_instance;
use super::cycles::ratios;
use super::refutation::{Bound, bound};
use super::run::Run;
use super::theory::{Atom, Meaning, Reading, Theory};
use super::{Doubt, MAX_READINGS, Status, strict_readings};
use crate::deadline::{Deadline, Timeout};
use crate::ontology::{Axiom, Concept, Entity, Relation};
use census::Census;
use wiring::{Failure, wire};

/// Links may outnumber the allowed objects by this much.
const LINKS_PER_OBJECT: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// All the classes of each object.
    pub objects: Vec<Vec<Concept>>,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub relation: Relation,
    /// The object at each end.
    pub ends: SmallVec<[u32; 4]>,
    /// The object that the link is, for an association class.
    pub object: Option<u32>,
}

/// An instance that is too large to write out.
pub struct Population {
    pub classes: Vec<(Concept, IBig)>,
    pub objects: IBig,
    /// Bounds that lead up to the largest class.
    pub growth: Vec<Bound>,
}

pub enum Sample {
    Instance(Instance),
    TooLarge(Population),
}

/// An instance that populates as much of `wanted` as one instance can.
pub fn sample(
    axioms: &[Axiom],
    wanted: &HashSet<Entity>,
    max_objects: usize,
    deadline: Deadline,
) -> Result<Sample, Doubt> {
    let theory = best_theory(axioms, wanted, deadline);
    let (atoms, mut parts) = (theory.atoms().collect_vec(), Vec::new());
    let run = Run::with_kinds(theory, deadline, &atoms, |part, kinds| parts.push((part, kinds)));
    let (mut shown, mut needed) = (HashSet::default(), vec![false; atoms.len()]);
    for (number, (entity, status)) in run.theory.entities.iter().zip(run.statuses()).enumerate() {
        match status {
            Status::Undecided(doubt) => return Err(doubt),
            Status::Live if wanted.contains(entity) => {
                shown.insert(*entity);
                run.theory.supports[number].iter().for_each(|&atom| needed[atom] = true);
            }
            _ => {}
        }
    }
    let mut censuses =
        census::take(&run, parts, &needed, deadline).map_err(|Timeout| Doubt::Timeout)?;
    loop {
        deadline.spend(0).map_err(|Timeout| Doubt::Timeout)?;
        let total: IBig = censuses.iter().flat_map(|census| &census.counts).sum();
        let wired = match usize::try_from(&total) {
            Ok(objects) if objects <= max_objects => wire(
                axioms,
                &run.theory,
                &censuses,
                &shown,
                max_objects.saturating_mul(LINKS_PER_OBJECT),
            ),
            _ => Err(Failure::TooLarge),
        };
        match wired {
            Ok(instance) => {
                let verdict = check_instance(axioms, &instance);
                debug_assert!(verdict.is_ok(), "the instance breaks {verdict:?}");
                return verdict.map(|()| Sample::Instance(instance)).map_err(|_| Doubt::Rejected);
            }
            Err(Failure::TooLarge) => {
                return Ok(Sample::TooLarge(population(axioms, &run.theory, &censuses, total)));
            }
            // The counts are right, but there are too few objects to keep the links apart.
            Err(Failure::Crowded(atoms)) => {
                let crowded = censuses.iter_mut().filter(|census| {
                    census
                        .kinds
                        .iter()
                        .flat_map(|kind| &kind.atoms)
                        .any(|atom| atoms.contains(atom))
                });
                crowded.for_each(Census::grow);
            }
        }
    }
}

fn best_theory(axioms: &[Axiom], wanted: &HashSet<Entity>, deadline: Deadline) -> Theory {
    let loose = Theory::new(axioms, &Reading::Loose);
    if loose.is_exact() {
        return loose;
    }
    let mut best = (0, loose);
    for reading in strict_readings(axioms).take(MAX_READINGS) {
        let run = Run::new(Theory::new(axioms, &reading), deadline);
        let live = run
            .theory
            .entities
            .iter()
            .zip(run.statuses())
            .filter(|(entity, status)| *status == Status::Live && wanted.contains(entity))
            .count();
        if live + 1 > best.0 {
            best = (live + 1, run.theory);
        }
        if live == wanted.len() {
            break;
        }
    }
    best.1
}

fn population(axioms: &[Axiom], theory: &Theory, censuses: &[Census], objects: IBig) -> Population {
    let mut sizes = vec![IBig::ZERO; theory.meanings.len()];
    for (kind, count) in censuses.iter().flat_map(|census| census.kinds.iter().zip(&census.counts))
    {
        kind.atoms.iter().for_each(|&atom| sizes[atom] += count);
    }
    let class = |atom: Atom| match theory.meanings[atom] {
        Meaning::Class(concept) if !sizes[atom].is_zero() => Some((concept, sizes[atom].clone())),
        _ => None,
    };
    let mut pressures: HashMap<Atom, Vec<_>> = HashMap::default();
    for (ratio, from, least, to, most) in ratios(theory) {
        pressures.entry(to).or_default().push((
            &sizes[from] * least / most.max(1),
            least > most,
            from,
            ratio,
        ));
    }
    let (mut growth, mut seen) = (Vec::new(), HashSet::default());
    let mut next = theory.atoms().rev().max_by_key(|&atom| &sizes[atom]);
    while let Some(atom) = next.filter(|&atom| seen.insert(atom)) {
        let strongest = pressures
            .get(&atom)
            .into_iter()
            .flatten()
            .filter(|pressure| !seen.contains(&pressure.2) && sizes[pressure.2] <= sizes[atom]);
        let strongest = strongest
            .max_by_key(|pressure| (&pressure.0, pressure.1))
            .filter(|pressure| pressure.0 > IBig::ONE);
        growth.extend(
            strongest
                .filter(|pressure| pressure.1)
                .and_then(|pressure| bound(theory, axioms, pressure.3)),
        );
        next = strongest.map(|pressure| pressure.2);
    }
    growth.reverse();
    Population { classes: theory.atoms().filter_map(class).collect(), objects, growth }
}
