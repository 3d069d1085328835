//! Turns a census into objects, and links them channel by channel.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::census::Census;
use super::matching::{self, Player};
use super::ownership::{Ownerships, uproot_cycles};
use super::{Instance, Link, tuples};
use crate::lists::Lists;
use crate::ontology::{Axiom, Entity, Order, Relation, Role, Signature};
use crate::reason::theory::{Atom, Carries, Channel, Meaning, SideId, Theory};

pub enum Failure {
    TooLarge,
    /// The objects with these atoms are too few to keep their links apart.
    Crowded(Vec<Atom>),
}

struct Wiring<'a> {
    axioms: &'a [Axiom],
    theory: &'a Theory,
    signatures: HashMap<Relation, &'a Signature>,
    /// By atom, in order of rank.
    holders: Lists<u32>,
    /// The links that may still be made.
    room: usize,
    instance: Instance,
}

pub fn wire(
    axioms: &[Axiom],
    theory: &Theory,
    censuses: &[Census],
    shown: &HashSet<Entity>,
    max_links: usize,
) -> Result<Instance, Failure> {
    let kinds = censuses
        .iter()
        .flat_map(|census| itertools::izip!(&census.ranks, &census.kinds, &census.counts));
    let objects = kinds.sorted_by_key(|kind| kind.0).flat_map(|(&rank, kind, count)| {
        std::iter::repeat_n((rank, &kind.atoms), count.try_into().unwrap_or(0))
    });
    let (ranks, atoms): (Vec<u32>, Vec<&Vec<Atom>>) = objects.unzip();
    let class = |&atom: &Atom| match theory.meanings[atom] {
        Meaning::Class(concept) => Some(concept),
        _ => None,
    };
    let signatures = axioms.iter().filter_map(|axiom| match axiom {
        Axiom::Relates(signature) => Some((signature.relation, &**signature)),
        _ => None,
    });
    let mut wiring = Wiring {
        axioms,
        theory,
        signatures: signatures.collect(),
        holders: Lists::grouped(
            theory.meanings.len(),
            atoms
                .iter()
                .zip(0..)
                .flat_map(|(atoms, object)| atoms.iter().map(move |&atom| (atom, object))),
        ),
        room: max_links,
        instance: Instance {
            objects: atoms.iter().map(|atoms| atoms.iter().filter_map(class).collect()).collect(),
            links: Vec::new(),
        },
    };
    wiring.binary(shown, &ranks)?;
    wiring.n_ary()?;
    Ok(without_placeholders(wiring.instance))
}

/// The pairs that each relation links so far.
#[derive(Default)]
struct Taken {
    pairs: HashSet<(Relation, [u32; 2])>,
    rivals: HashMap<Role, Vec<Role>>,
}

struct Ledger<'a> {
    taken: &'a mut Taken,
    /// Those that a link plays from its first side. None, where anything goes.
    roles: &'a [Role],
    is_unique: bool,
}

fn oriented(role: Role, [own, partner]: [u32; 2]) -> (Relation, [u32; 2]) {
    (role.relation, if role.end == 0 { [own, partner] } else { [partner, own] })
}

impl matching::Ledger for Ledger<'_> {
    fn allows(&self, pair: [u32; 2]) -> bool {
        let rivals = self.roles.iter().filter_map(|role| self.taken.rivals.get(role)).flatten();
        let mut barring = rivals.chain(self.roles.iter().filter(|_| self.is_unique));
        let is_doubled = pair[0] == pair[1]
            && self.roles.iter().any(|role| self.roles.contains(&role.inverse()));
        !is_doubled && !barring.any(|&role| self.taken.pairs.contains(&oriented(role, pair)))
    }

    fn record(&mut self, pair: [u32; 2], is_linked: bool) {
        for link in self.roles.iter().map(|&role| oriented(role, pair)) {
            _ = if is_linked {
                self.taken.pairs.insert(link)
            } else {
                self.taken.pairs.remove(&link)
            };
        }
    }
}

impl<'a> Wiring<'a> {
    fn signature(&self, channel: &Channel) -> &'a Signature {
        let Axiom::Relates(signature) = &self.axioms[usize::from(channel.axiom)] else {
            unreachable!("a channel is introduced by a relation")
        };
        signature
    }

    fn objects(&self, side: u32) -> &[u32] {
        &self.holders[self.theory.entry(SideId(side))]
    }

    fn crowded(&self, channel: &Channel) -> Failure {
        Failure::Crowded(
            channel.sides.clone().map(|side| self.theory.entry(SideId(side))).collect(),
        )
    }

    fn binary(&mut self, shown: &HashSet<Entity>, ranks: &[u32]) -> Result<(), Failure> {
        let theory = self.theory;
        let mut taken = Taken::default();
        for axiom in self.axioms {
            let Axiom::DisjointRoles(roles) = axiom else { continue };
            for [role, rival] in roles
                .iter()
                .copied()
                .permutations(2)
                .flat_map(|pair| [[pair[0], pair[1]], [pair[0].inverse(), pair[1].inverse()]])
            {
                taken.rivals.entry(role).or_default().push(rival);
            }
        }
        let parts: HashSet<Atom> = theory
            .demands
            .iter()
            .filter(|demand| demand.order == Order::Ownership)
            .map(|demand| demand.client)
            .collect();
        let roles = |channel: &Channel| match &channel.carries {
            Carries::LinkKind(roles) => Some(roles.to_vec()),
            Carries::Relation if self.signature(channel).ends.len() == 2 => {
                Some(self.signature(channel).roles().take(1).collect())
            }
            _ => None,
        };
        let part = |channel: &Channel| {
            channel
                .sides
                .clone()
                .take(2)
                .position(|side| parts.contains(&theory.entry(SideId(side))))
        };
        let channels = theory
            .channels
            .iter()
            .filter_map(|channel| Some((channel, roles(channel)?, part(channel))));
        let (owning, plain): (Vec<_>, Vec<_>) = channels.partition(|channel| channel.2.is_some());

        // A part has one owner, so these links cannot collide, and are free to be exchanged.
        let mut owned = Vec::new();
        for (channel, ..) in &owning {
            owned.push(self.pairs(
                channel,
                shown,
                &mut Ledger { taken: &mut taken, roles: &[], is_unique: true },
            )?);
        }
        let ownerships = owned
            .iter_mut()
            .zip(&owning)
            .map(|(pairs, channel)| Ownerships { pairs, part: channel.2.unwrap_or(0) });
        uproot_cycles(ownerships.collect(), ranks);
        for (pairs, (channel, roles, _)) in owned.into_iter().zip(&owning) {
            taken.pairs.extend(
                pairs.iter().flat_map(|&pair| roles.iter().map(move |&role| oriented(role, pair))),
            );
            self.emit(channel, roles, &pairs);
        }
        for (channel, roles, _) in &plain {
            let pairs = self.pairs(
                channel,
                shown,
                &mut Ledger { taken: &mut taken, roles, is_unique: channel.is_unique },
            )?;
            self.emit(channel, roles, &pairs);
        }
        Ok(())
    }

    fn pairs(
        &mut self,
        channel: &Channel,
        shown: &HashSet<Entity>,
        ledger: &mut Ledger,
    ) -> Result<Vec<[u32; 2]>, Failure> {
        let first = channel.sides.start;
        let sides = [first, first + 1].map(|side| self.players(SideId(side)));
        let bodies = (channel.sides.len() > 2).then(|| self.objects(first + 2).len());
        let is_shown = matches!(channel.carries, Carries::Relation)
            && shown.contains(&Entity::Relation(self.signature(channel).relation));
        let needed = sides
            .iter()
            .map(|side| side.iter().fold(0u64, |sum, player| sum.saturating_add(player.least)))
            .max();
        self.room = usize::try_from(needed.unwrap_or(0))
            .ok()
            .and_then(|needed| self.room.checked_sub(needed))
            .ok_or(Failure::TooLarge)?;
        let pairs = matching::link(sides, bodies.unwrap_or(is_shown.into()), ledger);
        pairs
            .filter(|pairs| bodies.is_none_or(|bodies| bodies == pairs.len()))
            .ok_or_else(|| self.crowded(channel))
    }

    fn players(&self, side: SideId) -> Vec<Player> {
        let steps = &self.theory.steps[side];
        let player = |&object: &u32| {
            let step = steps
                .iter()
                .take_while(|step| self.holders[step.atom].binary_search(&object).is_ok())
                .last()?;
            Some(Player {
                object,
                least: step.least,
                most: step.most.unwrap_or(u64::MAX),
                links: 0,
            })
        };
        self.objects(side.0).iter().filter_map(player).collect()
    }

    fn emit(&mut self, channel: &Channel, roles: &[Role], pairs: &[[u32; 2]]) {
        let mut body_sides = channel.sides.clone().skip(2);
        for &role in roles {
            let bodies = self.signatures[&role.relation]
                .class
                .and_then(|_| body_sides.next())
                .map(|side| self.objects(side).to_vec());
            self.instance.links.extend(pairs.iter().enumerate().map(|(place, &pair)| {
                let (relation, ends) = oriented(role, pair);
                Link {
                    relation,
                    ends: ends.into_iter().collect(),
                    object: bodies.as_ref().map(|bodies| bodies[place]),
                }
            }));
        }
    }

    fn n_ary(&mut self) -> Result<(), Failure> {
        let layered: HashSet<_> = self
            .theory
            .channels
            .iter()
            .filter(|channel| matches!(channel.carries, Carries::Layer))
            .map(|channel| channel.axiom)
            .collect();
        for channel in self
            .theory
            .channels
            .iter()
            .filter(|channel| matches!(channel.carries, Carries::Relation))
        {
            let Signature { relation, ends, class, .. } = self.signature(channel);
            let mut objects = channel
                .sides
                .clone()
                .filter(|_| ends.len() > 2)
                .map(|side| self.objects(side).to_vec())
                .collect_vec();
            let Some(mut bodies) = objects.pop().filter(|bodies| !bodies.is_empty()) else {
                continue;
            };
            let tuples = if layered.contains(&channel.axiom) {
                let combinations =
                    objects.iter().try_fold(1usize, |product, end| product.checked_mul(end.len()));
                self.room = combinations
                    .and_then(|count| self.room.checked_sub(count / bodies.len()))
                    .ok_or(Failure::TooLarge)?;
                tuples::layered(&objects, bodies.len()).collect_vec()
            } else {
                let mut uppers = vec![u64::MAX; ends.len()];
                for axiom in self.axioms {
                    if let Axiom::TupleAtMost(role, most) = axiom
                        && role.relation == *relation
                    {
                        uppers[role.end as usize] = *most;
                    }
                }
                let tuples = tuples::sparse(&objects, &uppers).take(bodies.len()).collect_vec();
                Some(tuples)
                    .filter(|tuples| tuples.len() == bodies.len())
                    .ok_or_else(|| self.crowded(channel))?
            };
            // Layers stood in for the links of a class whose size nothing else depends on.
            let classes = self.instance.objects[bodies[0] as usize].clone();
            bodies
                .iter()
                .skip(tuples.len())
                .for_each(|&spare| self.instance.objects[spare as usize].clear());
            while bodies.len() < tuples.len() {
                bodies.push(self.instance.objects.len() as u32);
                self.instance.objects.push(classes.clone());
            }
            let links = tuples.into_iter().zip(bodies).map(|(ends, body)| Link {
                relation: *relation,
                ends,
                object: class.map(|_| body),
            });
            self.instance.links.extend(links);
        }
        Ok(())
    }
}

/// Drops the objects that have no class: they only helped to count.
fn without_placeholders(mut instance: Instance) -> Instance {
    let kept = instance.objects.iter().scan(0, |next, classes| {
        Some(std::mem::replace(next, *next + u32::from(!classes.is_empty())))
    });
    let numbers = kept.collect_vec();
    for link in &mut instance.links {
        link.ends
            .iter_mut()
            .chain(&mut link.object)
            .for_each(|object| *object = numbers[*object as usize]);
    }
    instance.objects.retain(|classes| !classes.is_empty());
    instance
}
