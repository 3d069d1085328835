//! Checks an instance against the axioms themselves, one by one.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::ontology::{Axiom, Concept, Condition, Order, Relation, Role, Signature};
use crate::reason::instance::{Instance, Link};

/// Returns the first axiom that the instance breaks.
pub fn check_instance<'a>(axioms: &'a [Axiom], instance: &Instance) -> Result<(), &'a Axiom> {
    let mut world = World::default();
    for (classes, object) in instance.objects.iter().zip(0..) {
        classes
            .iter()
            .for_each(|&class| _ = world.members.entry(class).or_default().insert(object));
    }
    for link in &instance.links {
        world.links.entry(link.relation).or_default().push(link);
        for (&object, end) in link.ends.iter().zip(0..) {
            *world.degrees.entry((Role { relation: link.relation, end }, object)).or_default() += 1;
        }
    }
    for axiom in axioms {
        if let Axiom::Relates(signature) = axiom {
            world.signatures.insert(signature.relation, signature);
        }
    }
    let broken = axioms.iter().find(|axiom| !world.satisfies(axiom));
    let endless =
        || Order::STRICT.into_iter().find_map(|order| world.endless(axioms, order, instance));
    broken.or_else(endless).map_or(Ok(()), Err)
}

#[derive(Default)]
struct World<'a> {
    members: HashMap<Concept, HashSet<u32>>,
    links: HashMap<Relation, Vec<&'a Link>>,
    degrees: HashMap<(Role, u32), u64>,
    signatures: HashMap<Relation, &'a Signature>,
    /// By part, as far as the axioms so far show: its owner, and through which family.
    owners: HashMap<u32, (u32, Relation)>,
    /// The objects whose most specific class has been met.
    classified: HashSet<u32>,
}

impl World<'_> {
    fn objects(&self, class: Concept) -> impl Iterator<Item = u32> + Clone {
        self.members.get(&class).into_iter().flatten().copied()
    }

    fn links(&self, relation: Relation) -> &[&Link] {
        self.links.get(&relation).map_or(&[], Vec::as_slice)
    }

    /// Each player of a binary role with each of its partners.
    fn pairs(&self, role: Role) -> HashSet<(u32, u32)> {
        self.links(role.relation)
            .iter()
            .map(|link| (link.ends[role.end as usize], link.ends[1 - role.end as usize]))
            .collect()
    }

    fn player(&self, role: Role) -> Concept {
        self.signatures[&role.relation].ends[role.end as usize]
    }

    fn holds(&self, object: u32, condition: Condition) -> bool {
        let degree = |role| self.degrees.get(&(role, object)).copied().unwrap_or(0);
        match condition {
            Condition::Is(class) => {
                self.members.get(&class).is_some_and(|members| members.contains(&object))
            }
            Condition::IsNot(class) => !self.holds(object, Condition::Is(class)),
            Condition::AtLeast(role, count) => degree(role) >= count,
            Condition::AtMost(role, count) => degree(role) <= count,
        }
    }

    fn all(&self, class: Concept, conditions: &[Condition]) -> bool {
        self.objects(class)
            .all(|object| conditions.iter().any(|&condition| self.holds(object, condition)))
    }

    fn satisfies(&mut self, axiom: &Axiom) -> bool {
        match *axiom {
            Axiom::Class(_) | Axiom::Depends { .. } | Axiom::Datatype(..) | Axiom::HasValues(_) => {
                true
            }
            Axiom::Relates(ref signature) => self.is_well_typed(signature),
            Axiom::SubClass { sub, sup } => self.all(sub, &[Condition::Is(sup)]),
            Axiom::Disjoint(ref classes) => {
                classes.iter().flat_map(|&class| self.objects(class)).all_unique()
            }
            Axiom::MostSpecific(class, ref subs) => {
                let is_direct = |&object: &u32| {
                    subs.iter().all(|&sub| self.holds(object, Condition::IsNot(sub)))
                };
                self.objects(class)
                    .filter(is_direct)
                    .collect_vec()
                    .into_iter()
                    .all(|object| self.classified.insert(object))
            }
            Axiom::AtLeast(role, count) => {
                self.all(self.player(role), &[Condition::AtLeast(role, count)])
            }
            Axiom::AtMost(role, count) => {
                self.all(self.player(role), &[Condition::AtMost(role, count)])
            }
            Axiom::TupleAtMost(role, most) => {
                self.per_combination(role).into_iter().all(|count| count <= most)
            }
            Axiom::TupleAtLeast(role, least) => {
                let others = self.signatures[&role.relation].roles().filter(|&other| other != role);
                let combinations = others.fold(1usize, |product, other| {
                    product.saturating_mul(self.objects(self.player(other)).count())
                });
                self.per_combination(role).into_iter().filter(|&count| count >= least).count()
                    == combinations
            }
            Axiom::AnyOf(class, ref conditions) => self.all(class, conditions),
            Axiom::Exclusive(class, ref roles) => self.objects(class).all(|object| {
                roles
                    .iter()
                    .filter(|&&role| self.holds(object, Condition::AtLeast(role, 1)))
                    .count()
                    < 2
            }),
            Axiom::DisjointRoles(ref roles) => {
                roles.iter().flat_map(|&role| self.pairs(role)).all_unique()
            }
            Axiom::Owner { role, family } => {
                self.all(self.player(role), &[Condition::AtMost(role, 1)])
                    && self.pairs(role).into_iter().all(|(part, owner)| {
                        *self.owners.entry(part).or_insert((owner, family)) == (owner, family)
                    })
            }
            Axiom::SubRole { narrow, wide } => self.pairs(narrow).is_subset(&self.pairs(wide)),
            Axiom::Redefines { narrow, wide } => {
                let mut inherited = self.pairs(wide);
                inherited.retain(|pair| self.holds(pair.0, Condition::Is(self.player(narrow))));
                inherited == self.pairs(narrow)
            }
        }
    }

    fn is_well_typed(&self, signature: &Signature) -> bool {
        let links = self.links(signature.relation);
        let is_typed = |link: &&Link| {
            link.ends.len() == signature.ends.len()
                && link
                    .ends
                    .iter()
                    .zip(&signature.ends)
                    .all(|(&object, &class)| self.holds(object, Condition::Is(class)))
        };
        let matches = |class| {
            self.objects(class).map(Some).sorted().eq(links.iter().map(|link| link.object).sorted())
        };
        links.iter().all(is_typed)
            && (!signature.is_unique || links.iter().map(|link| &link.ends).all_unique())
            && signature.class.is_none_or(matches)
    }

    /// The number of links for each combination of objects at the other ends that has any.
    fn per_combination(&self, role: Role) -> Vec<u64> {
        let others = |link: &&Link| {
            link.ends
                .iter()
                .zip(0..)
                .filter(|end| end.1 != role.end)
                .map(|end| *end.0)
                .collect_vec()
        };
        self.links(role.relation)
            .iter()
            .map(others)
            .counts()
            .into_values()
            .map(|count| count as u64)
            .collect()
    }

    /// An axiom of an order in which not every chain can end. Owners must have been gathered.
    fn endless<'a>(
        &self,
        axioms: &'a [Axiom],
        order: Order,
        instance: &Instance,
    ) -> Option<&'a Axiom> {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        enum Awaited {
            Object(u32),
            AnyOf(Concept),
        }
        let mut waiting: HashMap<Awaited, Vec<(u32, &Axiom)>> = HashMap::default();
        for axiom in axioms {
            match *axiom {
                Axiom::Depends { order: own, client, supplier } if own == order => {
                    waiting
                        .entry(Awaited::AnyOf(supplier))
                        .or_default()
                        .extend(self.objects(client).map(|object| (object, axiom)));
                }
                Axiom::Owner { role, .. } if order == Order::Ownership => {
                    self.pairs(role).into_iter().for_each(|(part, owner)| {
                        waiting.entry(Awaited::Object(owner)).or_default().push((part, axiom))
                    });
                }
                _ => {}
            }
        }
        let mut waits = vec![0u32; instance.objects.len()];
        waiting.values().flatten().for_each(|&(object, _)| waits[object as usize] += 1);
        let mut ready =
            (0..waits.len() as u32).filter(|&object| waits[object as usize] == 0).collect_vec();
        while let Some(object) = ready.pop() {
            let offers = instance.objects[object as usize]
                .iter()
                .copied()
                .map(Awaited::AnyOf)
                .chain([Awaited::Object(object)]);
            for (next, _) in offers.filter_map(|offer| waiting.remove(&offer)).flatten() {
                waits[next as usize] -= 1;
                ready.extend((waits[next as usize] == 0).then_some(next));
            }
        }
        waiting.into_values().flatten().next().map(|(_, axiom)| axiom)
    }
}
