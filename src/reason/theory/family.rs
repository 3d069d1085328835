//! Relations that subsets and redefines tie together.
//!
//! Their links are counted by *kind*: the set of roles that one link plays. With every possible
//! kind this is exact. A family with too many has only the likely kinds in a strict reading, and
//! only what follows for one object in a loose one.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::build::{Builder, Ladder};
use super::link_kinds::{Ancestors, Forced, LinkKind, Ties};
use super::{Atom, Carries, Demand, Meaning, Reading};
use crate::graph::reachable;
use crate::ontology::{Axiom, AxiomId, Entity, Order, Relation, Role};

/// The most links of one kind that are told apart.
const MAX_RUNGS: u64 = 48;

pub(super) struct Family {
    relations: Vec<Relation>,
    ties: Ties,
    /// The axioms that tie it, and those that make two of its relations disjoint.
    axioms: Vec<AxiomId>,
    /// None, where links are not split.
    kinds: Option<Vec<LinkKind>>,
    is_exact: bool,
    /// Where links are not split: roles whose links have more roles, and the axioms that say so.
    forced: Vec<(Vec<AxiomId>, Forced)>,
}

impl Builder<'_> {
    /// Finds the families, and adds the counts that they test.
    pub(super) fn families(&mut self, counts: &mut Vec<(Role, u64)>) -> Vec<Family> {
        let mut incident: HashMap<Relation, Vec<(Relation, AxiomId)>> = HashMap::default();
        for &(id, axiom) in self.rest {
            if let Axiom::SubRole { narrow, wide } | Axiom::Redefines { narrow, wide } = axiom {
                incident.entry(narrow.relation).or_default().push((wide.relation, id));
                incident.entry(wide.relation).or_default().push((narrow.relation, id));
            }
        }
        if incident.is_empty() {
            return Vec::new();
        }
        for &(id, axiom) in self.rest {
            if let Axiom::DisjointRoles(roles) = axiom {
                for role in roles {
                    incident.entry(role.relation).and_modify(|ties| ties.push((role.relation, id)));
                }
            }
        }
        let tested = counts.iter().map(|&(role, count)| (role.relation, count)).into_group_map();
        let ancestors = Ancestors::new(self.axioms);
        let (mut families, mut seen) = (Vec::new(), HashSet::default());
        for first in incident.keys().copied().sorted() {
            if seen.contains(&first) {
                continue;
            }
            let relations =
                reachable([first], |relation| incident[&relation].iter().map(|tie| tie.0));
            seen.extend(relations.iter().copied());
            let axioms = relations
                .iter()
                .flat_map(|relation| &incident[relation])
                .map(|tie| tie.1)
                .sorted()
                .dedup()
                .collect_vec();
            let roles = relations
                .iter()
                .flat_map(|&relation| [0, 1].map(|end| Role { relation, end }))
                .collect_vec();
            let own_counts = |role| {
                [1, self.bounds(role).least().max(1)]
                    .into_iter()
                    .chain(self.bounds(role).most().map(|most| most + 1))
            };
            let tested =
                relations.iter().filter_map(|relation| tested.get(relation)).flatten().copied();
            let all_counts = roles
                .iter()
                .flat_map(|&role| own_counts(role))
                .chain(tested)
                .sorted()
                .dedup()
                .collect_vec();
            let ties = Ties::new(axioms.iter().map(|&id| &self.axioms[usize::from(id)]));
            let every_kind = ties.every_kind(roles[0]);
            let is_exact =
                every_kind.is_some() && all_counts.iter().all(|&count| count <= MAX_RUNGS);
            let kinds = match self.reading {
                Reading::Loose => every_kind.filter(|_| is_exact),
                Reading::Strict(_) => {
                    every_kind.or_else(|| Some(ties.likely_kinds(&roles, self, &ancestors)))
                }
            };
            for &role in &roles {
                match kinds {
                    Some(_) => counts.extend(own_counts(role).map(|count| (role, count))),
                    None => counts.extend(all_counts.iter().map(|&count| (role, count))),
                }
            }
            self.theory.approximates_links |= !is_exact;
            relations
                .iter()
                .for_each(|&relation| self.draft_mut(relation).is_split = kinds.is_some());
            let forced = if kinds.is_none() {
                ties.forced_kinds(&roles, self, &ancestors)
            } else {
                Vec::new()
            };
            let forced = forced
                .into_iter()
                .map(|forced| (self.grounds_of(&forced, &axioms, &ancestors), forced))
                .collect();
            families.push(Family { relations, ties, axioms, kinds, is_exact, forced });
        }
        families
    }

    pub(super) fn family(&mut self, family: &Family) {
        match &family.kinds {
            Some(kinds) => self.split(family, kinds),
            None => family.axioms.iter().for_each(|&axiom| self.within_one_object(axiom)),
        }
        for (grounds, Forced { role, class, kind }) in &family.forced {
            let class = class.map(|class| self.class(class));
            for (&other, (count, atom)) in kind
                .iter()
                .filter(|&other| other != role)
                .cartesian_product(self.rungs(*role).to_vec())
            {
                self.clause(
                    &[&[atom], class.as_slice()].concat(),
                    &[self.links(other, count)],
                    grounds,
                );
            }
        }
    }

    /// All that can have forced a role into a kind.
    fn grounds_of(
        &self,
        Forced { class, kind, .. }: &Forced,
        ties: &[AxiomId],
        ancestors: &Ancestors,
    ) -> Vec<AxiomId> {
        let is_inside =
            |entity: &Entity| kind.iter().any(|role| *entity == Entity::Relation(role.relation));
        let mut grounds = ties
            .iter()
            .copied()
            .filter(|&tie| self.axioms[usize::from(tie)].entities().iter().all(is_inside))
            .collect_vec();
        grounds.extend(class.iter().flat_map(|&class| ancestors.grounds(class)));
        for role in kind.iter().flat_map(|&role| [role, role.inverse()]) {
            grounds.extend(
                self.bounds(role).axioms().chain(self.owners.get(&role).map(|owner| owner.1)),
            );
            grounds.extend(ancestors.grounds(self.player(role)));
        }
        grounds.into_iter().sorted_unstable().dedup().collect()
    }

    fn within_one_object(&mut self, id: AxiomId) {
        let axiom = &self.axioms[usize::from(id)];
        let (Axiom::SubRole { narrow, wide } | Axiom::Redefines { narrow, wide }) = *axiom else {
            return;
        };
        for (narrow, wide) in [(narrow, wide), (narrow.inverse(), wide.inverse())] {
            for (count, atom) in self.rungs(narrow).to_vec() {
                self.clause(&[atom], &[self.links(wide, count)], &[id]);
            }
        }
        if let Axiom::Redefines { .. } = axiom {
            let class = self.class(self.player(narrow));
            for (count, atom) in self.rungs(narrow).to_vec() {
                self.clause(&[class, self.links(wide, count)], &[atom], &[id]);
            }
        }
    }

    fn split(&mut self, family: &Family, kinds: &[LinkKind]) {
        let roles = family
            .relations
            .iter()
            .flat_map(|&relation| [0, 1].map(|end| Role { relation, end }))
            .collect_vec();
        // Which kinds there are rests on the whole family. An inexact split is never cited.
        let grounds = if family.is_exact { &family.axioms[..] } else { &[] };
        let mut counted: HashMap<Role, Vec<Atom>> = HashMap::default();
        let mut bodies: HashMap<Relation, Vec<Atom>> = HashMap::default();
        let mut owning = Vec::new();
        for kind in kinds {
            let ends = [kind.clone(), kind.iter().map(|role| role.inverse()).sorted().collect()];
            let ladders = ends.each_ref().map(|roles| self.kind_ladder(roles, family, grounds));
            for (end, (roles, ladder)) in ends.iter().zip(&ladders).enumerate() {
                let atoms = ladder.steps.iter().map(|step| step.atom);
                roles
                    .iter()
                    .for_each(|&role| counted.entry(role).or_default().extend(atoms.clone()));
                if let Some(&(_, axiom)) = roles.iter().find_map(|role| self.owners.get(role)) {
                    let [client, supplier] = [end, 1 - end].map(|end| ladders[end].steps[0].atom);
                    self.theory.demands.push(Demand {
                        order: Order::Ownership,
                        client,
                        supplier,
                        axiom,
                    });
                    owning.push(client);
                }
            }
            let classes = self.link_objects(kind, grounds);
            classes
                .iter()
                .for_each(|&(relation, atom)| bodies.entry(relation).or_default().push(atom));
            let sides = ladders
                .into_iter()
                .chain(classes.iter().map(|&(_, atom)| Ladder::exactly_one(atom)));
            self.channel(
                self.draft(kind[0].relation).axiom,
                Carries::LinkKind(kind.as_slice().into()),
                &sides.collect_vec(),
            );
        }
        // So does the height of the kinds' ladders rest on the upper bounds.
        let uppers =
            roles.iter().filter_map(|&role| self.bounds(role).upper()).map(|upper| upper.1);
        let heights =
            grounds.iter().copied().chain(uppers.filter(|_| !grounds.is_empty())).collect_vec();
        for &role in &roles {
            let members = counted.remove(&role).unwrap_or_default();
            for (count, atom) in self.rungs(role).to_vec() {
                self.rule(count as usize, &members, 1, &[atom], &[]);
                self.rule(
                    1,
                    &[atom],
                    count as usize,
                    &members,
                    if count > 1 { &heights } else { grounds },
                );
            }
        }
        for &relation in &family.relations {
            if let Some(class) = self.draft(relation).signature.class {
                let (class, members) =
                    (self.class(class), bodies.remove(&relation).unwrap_or_default());
                let grounds = [grounds, &[self.draft(relation).axiom]].concat();
                self.clause(&[class], &members, &grounds);
                self.rule(1, &members, 1, &[class], &grounds);
                self.rule(2, &members, 1, &[], &grounds);
            }
        }
        let compositions = roles
            .iter()
            .filter_map(|role| self.owners.get(role))
            .map(|owner| owner.1)
            .collect_vec();
        self.rule(2, &owning, 1, &[], &compositions);
    }

    /// The side on which objects play all of `roles` with each link.
    fn kind_ladder(&mut self, roles: &[Role], family: &Family, grounds: &[AxiomId]) -> Ladder {
        let mut upper = roles.iter().filter_map(|&role| self.bounds(role).upper()).min();
        let tested =
            roles.iter().flat_map(|&role| self.rungs(role)).map(|rung| rung.0).max().unwrap_or(1);
        let mut height = upper.map_or(tested, |(most, _)| most.max(1));
        if height > MAX_RUNGS {
            height = MAX_RUNGS;
            upper = Some((height, self.draft(roles[0].relation).axiom));
        }
        let rungs = (1..=height).map(|count| (count, self.atom(Meaning::Auxiliary))).collect_vec();
        for pair in rungs.windows(2) {
            self.clause(&[pair[1].1], &[pair[0].1], &[]);
        }
        let entry = rungs[0].1;
        for narrow in family.ties.redefiners_outside(roles) {
            let class = self.class(self.player(narrow));
            self.clause(&[class, entry], &[], grounds);
        }
        if family.ties.are_disjoint(roles) {
            self.clause(&[entry], &[], grounds);
        }
        Ladder::of(&rungs, upper)
    }

    /// For each association class in a kind, the atom of the objects that are links of that kind.
    fn link_objects(&mut self, kind: &[Role], grounds: &[AxiomId]) -> Vec<(Relation, Atom)> {
        let classes = kind
            .iter()
            .filter_map(|role| Some((role.relation, self.draft(role.relation).signature.class?)))
            .collect_vec();
        let atoms = classes
            .iter()
            .map(|&(relation, _)| (relation, self.atom(Meaning::Auxiliary)))
            .collect_vec();
        for (narrow, wide) in (0..classes.len()).cartesian_product(0..classes.len()) {
            let specialises = |axiom: &Axiom| matches!(*axiom, Axiom::SubClass { sub, sup } if (sub, sup) == (classes[narrow].1, classes[wide].1));
            if let Some(axiom) =
                (narrow != wide).then(|| self.axioms.iter().position(specialises)).flatten()
            {
                self.clause(
                    &[atoms[narrow].1],
                    &[atoms[wide].1],
                    &[grounds, &[axiom.into()]].concat(),
                );
            }
        }
        atoms
    }
}
