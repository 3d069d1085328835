//! Unfolds a wrapper model into objects and links.

use fastrand::Rng;
use smallvec::{SmallVec, smallvec};

use super::grow::{Instance, Tree};
use super::plan::{Node, NodeKind, Part, Path, Plan};
use crate::lists::Lists;
use crate::model::PropertyId;

type Found = SmallVec<[u32; 4]>;

pub struct Objects {
    /// By object: the template and the place of its simple node.
    pub nodes: Vec<(u32, u32)>,
    /// By object: where its references lead.
    pub links: Lists<(PropertyId, u32)>,
}

/// Fails with a template, and why one of its picks cannot be made.
pub fn unfold(plan: &Plan, tree: &mut Tree, rng: &mut Rng) -> Result<Objects, (usize, String)> {
    let mut nodes = Vec::new();
    tree.place_objects(plan, &mut nodes);
    tree.bind(plan);
    tree.pick(plan, rng)?;
    let mut links = Vec::with_capacity(2 * nodes.len());
    for (instance, number) in tree.instances.iter().zip(0..) {
        for edge in &plan.templates[instance.template].edges {
            let targets = tree.follow(number, &edge.target);
            for source in tree.follow(number, &edge.source) {
                links.extend(targets.iter().map(|&target| (source, edge.reference, target)));
            }
        }
    }
    let links = Lists::grouped(
        nodes.len(),
        links.iter().map(|&(source, reference, target)| (source as usize, (reference, target))),
    );
    Ok(Objects { nodes, links })
}

impl Tree {
    fn follow(&self, from: u32, path: &Path) -> Found {
        path.iter().fold(smallvec![from], |found: Found, &(place, part)| {
            let mut next = Found::new();
            for instance in found {
                let all = &self.slots[self.instances[instance as usize].first_slot + place];
                next.extend_from_slice(match part {
                    Part::All => all,
                    Part::First => &all[..all.len().min(1)],
                    Part::Last => &all[all.len().saturating_sub(1)..],
                });
            }
            next
        })
    }

    /// Fills the simple nodes, and those that look outwards or sideways.
    fn place_objects(&mut self, plan: &Plan, objects: &mut Vec<(u32, u32)>) {
        // By template and instance: the nearest one that it is, or is in.
        let mut nearest: Vec<Vec<Option<u32>>> = vec![Vec::new(); plan.templates.len()];
        for (number, &Instance { template, first_slot, holder }) in
            self.instances.iter().enumerate()
        {
            for (place, node) in plan.templates[template].nodes.iter().enumerate() {
                let value = match (&node.kind, holder) {
                    (NodeKind::Simple(..), _) => {
                        objects.push((template as u32, place as u32));
                        Some(objects.len() as u32 - 1)
                    }
                    (NodeKind::Next, Some((_, slot, own))) => {
                        Some(self.slots[slot][(own as usize + 1) % self.slots[slot].len()])
                    }
                    (&NodeKind::Outer(outer), Some((holder, ..))) => {
                        let known = &mut nearest[outer];
                        for (instance, id) in
                            self.instances[known.len()..number].iter().zip(known.len() as u32..)
                        {
                            let is_one =
                                plan.templates[instance.template].ancestry.contains(&outer);
                            known.push(if is_one {
                                Some(id)
                            } else {
                                instance.holder.and_then(|holder| known[holder.0 as usize])
                            });
                        }
                        known[holder as usize]
                    }
                    _ => None,
                };
                self.slots[first_slot + place].extend(value);
            }
        }
    }

    /// A binding looks inwards, so the inner instances go first.
    fn bind(&mut self, plan: &Plan) {
        for number in (0..self.instances.len()).rev() {
            let Instance { template, first_slot, .. } = self.instances[number];
            for (place, node) in plan.templates[template].nodes.iter().enumerate() {
                if let NodeKind::Binding(path) = &node.kind {
                    self.slots[first_slot + place] = self.follow(number as u32, path);
                }
            }
        }
    }

    fn pick(&mut self, plan: &Plan, rng: &mut Rng) -> Result<(), (usize, String)> {
        let members = self.instances.iter().zip(0..).flat_map(|(instance, id)| {
            plan.templates[instance.template].ancestry.iter().map(move |&general| (general, id))
        });
        let all = std::cell::LazyCell::new(|| Lists::grouped(plan.templates.len(), members));
        // By the name of a unique node and where it picks: what is left.
        let mut left: foldhash::HashMap<(&str, Option<usize>, usize), Vec<u32>> =
            Default::default();
        let mut picks = Vec::new();
        for (&Instance { template: owner, first_slot, .. }, number) in
            self.instances.iter().zip(0..)
        {
            for (place, Node { name, kind, lower, upper }) in
                plan.templates[owner].nodes.iter().enumerate()
            {
                let &NodeKind::Pick { template, ref among, is_unique, is_earlier } = kind else {
                    continue;
                };
                let slot = among.as_ref().and_then(|path| {
                    let (last, before) = path.split_last()?;
                    Some(
                        self.instances[*self.follow(number, &before.into()).first()? as usize]
                            .first_slot
                            + last.0,
                    )
                });
                let pool = if among.is_some() {
                    slot.map_or(&[][..], |slot| &self.slots[slot])
                } else {
                    &all[template]
                };
                let pool = if is_earlier {
                    &pool[..pool.partition_point(|&other| other < number)]
                } else {
                    pool
                };
                let (wanted, mut picked) =
                    (rng.u32(*lower..=upper.unwrap_or(lower + 3)) as usize, Found::new());
                if is_unique {
                    let left = left.entry((name, slot, template)).or_insert_with(|| pool.into());
                    picked.extend(
                        (0..wanted.min(left.len()))
                            .map(|_| left.swap_remove(rng.u32(..left.len() as u32) as usize)),
                    );
                } else {
                    let others = pool.len() - usize::from(pool.binary_search(&number).is_ok());
                    while picked.len() < wanted.min(others) {
                        let other = pool[rng.u32(..pool.len() as u32) as usize];
                        picked
                            .extend((other != number && !picked.contains(&other)).then_some(other));
                    }
                }
                if picked.len() < *lower as usize {
                    return Err((
                        owner,
                        format!(
                            "`{name}` needs {lower} of {}, but only {} can be picked",
                            plan.templates[template].name,
                            picked.len()
                        ),
                    ));
                }
                picks.push((first_slot + place, picked));
            }
        }
        drop((all, left));
        picks.into_iter().for_each(|(slot, picked)| self.slots[slot] = picked);
        Ok(())
    }
}
