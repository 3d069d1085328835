//! Reduces a refutation to a least set of causes.

use std::cell::OnceCell;

use foldhash::HashMap;
use itertools::Itertools;

use crate::deadline::{Budget, Deadline};
use crate::graph::reachable;
use crate::lists::retain_unique;
use crate::model::Cause;
use crate::ontology::{Axiom, AxiomId, Entity, Ontology};
use crate::reason::{Argument, Basis, Meaning, Refutation, decide};

/// Each cause costs one more decision, so a longer list stays as the proof gave it.
const MAX_REDUCED_CAUSES: usize = 300;
/// The work for reducing the first conflict, and what each later one adds.
const BASE_WORK: usize = 1_000_000;
const WORK_PER_CONFLICT: usize = 5_000;

/// A conflict with more causes, or a part with more elements, is too large to decide over again.
pub const MAX_REVISITED: usize = 30_000;

/// Causes that make something dead, and the argument from them.
pub struct Conflict {
    /// In the order in which the argument uses them.
    pub causes: Vec<Cause>,
    pub argument: Argument,
    /// What the argument itself empties.
    pub emptied: Vec<Meaning>,
    /// For each bound of a cycle, the cause of its inclusion or of its `most`.
    pub limiters: Vec<Option<Cause>>,
}

impl Conflict {
    pub fn new(ontology: &Ontology, refutation: Refutation) -> Self {
        let Refutation { axioms, argument, emptied } = refutation;
        let mut causes =
            axioms.iter().flat_map(|&axiom| &ontology.causes[axiom]).copied().collect();
        retain_unique(&mut causes, |cause: &Cause| cause.number());
        let limiter = |basis| match basis {
            Basis::Inclusion(axiom) | Basis::Links(_, axiom) => {
                ontology.causes[axiom?].first().copied()
            }
            Basis::SomeLinks(_) => None,
        };
        let limiters = match &argument {
            Argument::Cycle(bounds) => bounds.iter().map(|bound| limiter(bound.basis)).collect(),
            _ => Vec::new(),
        };
        Self { causes, argument, emptied, limiters }
    }

    /// A cycle of plain bounds and generalizations needs every one of them.
    fn is_plainly_least(&self, subject: Entity) -> bool {
        let (Argument::Cycle(bounds), Entity::Concept(class)) = (&self.argument, subject) else {
            return false;
        };
        let is_plain = |basis| match basis {
            Basis::Inclusion(_) => true,
            Basis::Links(roles, _) => roles.iter().all(|role| role.end < 2),
            Basis::SomeLinks(_) => false,
        };
        self.emptied.contains(&Meaning::Class(class))
            && bounds
                .iter()
                .all(|bound| matches!(bound.from, Meaning::Class(_)) && is_plain(bound.basis))
    }
}

pub struct Reducer<'a> {
    ontology: &'a Ontology,
    deadline: Deadline<'a>,
    budget: Budget,
    /// Each axiom that has causes, by its first.
    caused: OnceCell<Vec<(Cause, AxiomId)>>,
    /// The axioms that are in force wherever an entity is mentioned.
    standing: OnceCell<HashMap<Entity, smallvec::SmallVec<[AxiomId; 2]>>>,
}

impl<'a> Reducer<'a> {
    pub fn new(ontology: &'a Ontology, deadline: Deadline<'a>) -> Self {
        Self {
            ontology,
            deadline,
            budget: Budget::new(BASE_WORK),
            caused: OnceCell::new(),
            standing: OnceCell::new(),
        }
    }

    /// Leaves out one cause after another, wherever the subject stays dead without it.
    pub fn reduce(&self, subject: Entity, mut conflict: Conflict) -> Conflict {
        if conflict.causes.len() > MAX_REDUCED_CAUSES || conflict.is_plainly_least(subject) {
            return conflict;
        }
        self.budget.add(WORK_PER_CONFLICT);
        for cause in conflict.causes.clone() {
            let others =
                conflict.causes.iter().copied().filter(|&other| other != cause).collect_vec();
            if others.len() < conflict.causes.len() && !self.budget.is_spent() {
                let ontology = self.only(subject, &others);
                let decision = decide(&ontology.axioms, self.deadline.within(&self.budget));
                if let Some(refutation) = decision.refutation(subject) {
                    conflict = Conflict::new(&ontology, refutation);
                }
            }
        }
        conflict
    }

    /// The ontology without the axioms that have some causes.
    pub fn without(&self, is_dropped: impl Fn(&Cause) -> bool) -> Ontology {
        let kept = self
            .ontology
            .causes
            .iter()
            .positions(|causes| !causes.is_empty() && !causes.iter().any(&is_dropped));
        let kept = kept.map(AxiomId::from).collect_vec();
        if kept.len() > self.ontology.axioms.len() / 4 {
            return self.ontology.retaining(|causes| !causes.iter().any(&is_dropped));
        }
        self.with_standing(None, kept)
    }

    fn only(&self, subject: Entity, causes: &[Cause]) -> Ontology {
        let caused = self.caused.get_or_init(|| {
            let firsts = self
                .ontology
                .causes
                .iter()
                .zip(0..)
                .filter_map(|(causes, axiom)| Some((*causes.first()?, AxiomId(axiom))));
            firsts.sorted_unstable().collect()
        });
        let with = |&cause: &Cause| {
            caused[caused.partition_point(|entry| entry.0 < cause)..]
                .iter()
                .take_while(move |entry| entry.0 == cause)
        };
        let axioms = causes.iter().flat_map(with).map(|entry| entry.1);
        self.with_standing(
            Some(subject),
            axioms
                .filter(|&axiom| {
                    self.ontology.causes[axiom][1..].iter().all(|cause| causes.contains(cause))
                })
                .collect(),
        )
    }

    fn with_standing(&self, subject: Option<Entity>, axioms: Vec<AxiomId>) -> Ontology {
        let standing = self.standing.get_or_init(|| {
            let mut standing: HashMap<Entity, smallvec::SmallVec<_>> = HashMap::default();
            for (id, axiom) in (0..)
                .map(AxiomId)
                .zip(&self.ontology.axioms)
                .filter(|&(id, _)| self.ontology.causes[id].is_empty())
            {
                let (relation, class) = match *axiom {
                    Axiom::Relates(ref signature) => (Some(signature.relation), signature.class),
                    Axiom::MostSpecific(class, _)
                    | Axiom::SubClass { sub: class, .. }
                    | Axiom::AnyOf(class, _) => (None, Some(class)),
                    _ => (None, None),
                };
                for entity in
                    relation.map(Entity::Relation).into_iter().chain(class.map(Entity::Concept))
                {
                    standing.entry(entity).or_default().push(id);
                }
            }
            standing
        });
        let of = |entity: Entity| standing.get(&entity).into_iter().flatten().copied();
        let needed = |id: AxiomId| match &self.ontology.axioms[id] {
            Axiom::MostSpecific(..) => smallvec::SmallVec::new(),
            axiom => axiom.entities(),
        };
        let all = reachable(axioms.into_iter().chain(subject.into_iter().flat_map(of)), |id| {
            needed(id).into_iter().flat_map(of)
        });
        self.select(all.into_iter().sorted_unstable())
    }

    fn select(&self, axioms: impl Iterator<Item = AxiomId>) -> Ontology {
        let mut selection = Ontology::default();
        axioms.for_each(|id| {
            selection
                .add(self.ontology.axioms[id].clone(), self.ontology.causes[id].iter().copied())
        });
        selection
    }
}
