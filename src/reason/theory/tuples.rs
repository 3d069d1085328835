//! N-ary relations.
//!
//! Upper bounds alone constrain nothing: with enough objects, links need share no others. A lower
//! bound binds only while all the other ends are populated, so each instance is in one [`Mode`].

use foldhash::HashMap;
use itertools::Itertools;

use super::build::{Bounds, Builder, Ladder};
use super::{Carries, Meaning, Reading};
use crate::ontology::{Axiom, AxiomId, Entity, Relation, Signature};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Every end is populated. If one in `m` combinations is linked, an end's bounds hold exactly
    /// when its class has between `lower * m` and `upper * m` objects: as if they were dealt out
    /// over `m` layers.
    Full,
    /// There is no link, because these ends have no objects.
    Vacant(Vec<usize>),
}

struct Tuples<'a> {
    axiom: AxiomId,
    signature: &'a Signature,
    bounds: Vec<Bounds>,
}

impl Tuples<'_> {
    fn has_lower_bound(&self) -> bool {
        self.bounds.iter().any(|bounds| bounds.lower().is_some())
    }
}

fn gather<'a>(axioms: impl Iterator<Item = (AxiomId, &'a Axiom)> + Clone) -> Vec<Tuples<'a>> {
    let mut relations: HashMap<Relation, Tuples> = HashMap::default();
    for (axiom, statement) in axioms.clone() {
        if let Axiom::Relates(signature) = statement
            && signature.ends.len() > 2
        {
            relations.insert(
                signature.relation,
                Tuples { axiom, signature, bounds: vec![Bounds::default(); signature.ends.len()] },
            );
        }
    }
    for (id, axiom) in axioms {
        if let Axiom::TupleAtLeast(role, count) | Axiom::TupleAtMost(role, count) = *axiom
            && let Some(tuples) = relations.get_mut(&role.relation)
        {
            let bounds = &mut tuples.bounds[role.end as usize];
            match axiom {
                Axiom::TupleAtLeast(..) => bounds.tighten_lower(count, id),
                _ => bounds.tighten_upper(count, id),
            }
        }
    }
    relations.into_values().sorted_by_key(|tuples| tuples.axiom).collect()
}

/// The possible modes of each n-ary relation that has a lower bound, `Full` first.
pub fn modes(axioms: &[Axiom]) -> Vec<Vec<Mode>> {
    let of = |tuples: Tuples| {
        let (bound, free): (Vec<_>, Vec<_>) =
            (0..tuples.bounds.len()).partition(|&end| tuples.bounds[end].lower().is_some());
        let vacancies =
            free.into_iter().map(|end| vec![end]).chain(bound.into_iter().combinations(2));
        [Mode::Full].into_iter().chain(vacancies.map(Mode::Vacant)).collect()
    };
    gather((0..).map(AxiomId).zip(axioms))
        .into_iter()
        .filter(Tuples::has_lower_bound)
        .map(of)
        .collect()
}

impl Builder<'_> {
    pub(super) fn tuples(&mut self) {
        let mut modes = match self.reading {
            Reading::Loose => [].iter(),
            Reading::Strict(modes) => modes.iter(),
        };
        for tuples in gather(self.rest.iter().copied()) {
            let mode = tuples.has_lower_bound().then(|| modes.next());
            self.theory.approximates_tuples |= mode.is_some();
            self.relate(&tuples, mode.flatten());
        }
    }

    fn relate(&mut self, tuples: &Tuples, mode: Option<&Mode>) {
        let Tuples { axiom, signature, ref bounds } = *tuples;
        let ends = signature.ends.iter().map(|&end| self.class(end)).collect_vec();
        let grounds = bounds.iter().flat_map(Bounds::axioms).collect_vec();
        // An atom that some object has exactly when there is a link.
        let links = match signature.class {
            Some(class) => self.class(class),
            None => self.atom(Meaning::Auxiliary),
        };
        self.entity(Entity::Relation(signature.relation), ends.iter().copied().chain([links]));
        for bounds in bounds.iter().filter(|bounds| bounds.are_impossible()) {
            self.clause(&[links], &[], &bounds.axioms().collect_vec());
        }
        let sides = ends.iter().map(|&end| Ladder::plain(end, Bounds::default()));
        self.channel(
            axiom,
            Carries::Relation,
            &sides.chain([Ladder::exactly_one(links)]).collect_vec(),
        );
        match mode {
            None => {}
            Some(Mode::Vacant(vacant)) => {
                vacant.iter().for_each(|&end| self.clause(&[ends[end]], &[], &grounds))
            }
            Some(Mode::Full) => {
                // The number of links is a product, so a class of links must be free to take any size.
                let is_counted = |class| {
                    let is_other = |other: &&Axiom| {
                        !matches!(other, Axiom::Class(_) | Axiom::MostSpecific(..))
                    };
                    self.axioms
                        .iter()
                        .filter(is_other)
                        .filter(|other| other.entities().contains(&Entity::Concept(class)))
                        .count()
                        > 1
                };
                if signature.class.is_some_and(is_counted) {
                    self.theory.approximates_links = true;
                    self.clause(&[links], &[], &grounds);
                }
                for (&end, bounds) in ends.iter().zip(bounds) {
                    let mut layer = Ladder::plain(links, *bounds);
                    layer.steps[0].most = bounds.most().map(|most| most.max(bounds.least()).max(1));
                    self.channel(axiom, Carries::Layer, &[layer, Ladder::exactly_one(end)]);
                }
            }
        }
    }
}
