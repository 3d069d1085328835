//! Generates a wrapper model of a given size: a tree of instances of templates.

use fastrand::Rng;
use itertools::Itertools;
use smallvec::SmallVec;

use super::fold::{Span, UNBOUNDED};
use super::plan::Plan;

/// Instances are numbered in the order of their making, so each comes before those inside it.
#[derive(Default)]
pub struct Tree {
    pub instances: Vec<Instance>,
    /// For each node of each instance: the instances or the objects that it stands for.
    pub slots: Vec<SmallVec<[u32; 4]>>,
    pub size: u64,
    pub faults: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Instance {
    pub template: usize,
    pub first_slot: usize,
    /// The instance around it, and its slot and place there. The root has none.
    pub holder: Option<(u32, usize, u32)>,
}

/// An instance whose nested nodes are being filled.
struct Frame {
    instance: u32,
    /// The size of the whole tree once it is done.
    limit: u64,
    /// Its nested nodes that are still to come, the next one last.
    waiting: SmallVec<[(usize, usize); 4]>,
    filling: Option<Filling>,
}

struct Filling {
    slot: usize,
    template: usize,
    limit: u64,
    /// How many more instances it must get, and how many it may.
    needed: u32,
    allowed: u32,
    /// For a list of any length: about how large each may be.
    portion: Option<u64>,
}

pub struct Grower<'a> {
    plan: &'a Plan,
    spans: &'a [Span],
    /// By template, over all that can stand for it.
    widest: Vec<Span>,
    rng: &'a mut Rng,
    tree: Tree,
    /// The sizes from which a fault is due, the next one last.
    faults: Vec<u64>,
    /// Past so many instances, every choice is the one that ends soonest.
    patience: usize,
}

impl<'a> Grower<'a> {
    /// The faults are planted within the first `reach` of the size.
    pub fn grow(
        plan: &'a Plan,
        spans: &'a [Span],
        size: u64,
        (faults, reach): (u32, u64),
        rng: &'a mut Rng,
    ) -> Tree {
        let faults = (0..faults).map(|_| rng.u64(..=reach)).sorted().rev().collect();
        let widest = (0..spans.len()).map(|template| plan.span(spans, template)).collect();
        let mut grower = Self {
            plan,
            spans,
            widest,
            rng,
            tree: Tree::default(),
            faults,
            patience: 20 * size as usize + 1000,
        };
        let mut frames = vec![grower.start(0, size, true, None)];
        while let Some(frame) = frames.last_mut() {
            match grower.next(frame) {
                Some(inner) => frames.push(inner),
                None => _ = frames.pop(),
            }
        }
        grower.tree
    }

    fn start(
        &mut self,
        template: usize,
        budget: u64,
        must_fill: bool,
        holder: Option<(u32, usize)>,
    ) -> Frame {
        let kind = self.choose(template, budget, must_fill);
        let (tree, template) = (&mut self.tree, &self.plan.templates[kind]);
        let (instance, limit) = (tree.instances.len() as u32, tree.size + budget);
        let holder = holder.map(|(outer, slot)| {
            tree.slots[slot].push(instance);
            (outer, slot, tree.slots[slot].len() as u32 - 1)
        });
        tree.faults.extend(template.fault.is_some().then_some(instance));
        tree.instances.push(Instance { template: kind, first_slot: tree.slots.len(), holder });
        tree.slots.resize(tree.slots.len() + template.nodes.len(), SmallVec::new());
        tree.size += template.cost;
        // Those that can grow come last, to make up for the others.
        let mut waiting: SmallVec<[_; 4]> = template.nested().collect();
        waiting.sort_by_key(|&nested| self.can_grow(kind, nested));
        waiting.reverse();
        Frame { instance, limit, waiting, filling: None }
    }

    fn can_grow(&self, owner: usize, (place, template): (usize, usize)) -> bool {
        let most = self.widest[template].most;
        most == UNBOUNDED || (most > 0 && self.plan.templates[owner].nodes[place].upper.is_none())
    }

    fn choose(&mut self, template: usize, budget: u64, must_fill: bool) -> usize {
        let (plan, spans) = (self.plan, self.spans);
        let faulty = plan.templates[template]
            .kinds
            .iter()
            .copied()
            .filter(|&kind| plan.templates[kind].fault.is_some());
        if self.faults.last().is_some_and(|&due| due <= self.tree.size)
            && let Some(kind) =
                self.by_weight(faulty.filter(|&kind| !must_fill || spans[kind].most >= budget))
        {
            self.faults.pop();
            return kind;
        }
        let affordable = plan.sound_kinds(template).filter(|&kind| spans[kind].least <= budget);
        let enough = affordable
            .clone()
            .map(|kind| spans[kind].most)
            .max()
            .filter(|_| must_fill)
            .unwrap_or(0)
            .min(budget);
        let is_hurried = self.tree.instances.len() > self.patience;
        let chosen =
            self.by_weight(affordable.filter(|&kind| spans[kind].most >= enough && !is_hurried));
        let key = |&kind: &usize| {
            if is_hurried { (spans[kind].depth, 0) } else { (spans[kind].least, spans[kind].depth) }
        };
        chosen.or_else(|| plan.sound_kinds(template).min_by_key(key)).unwrap_or(template)
    }

    fn by_weight(&mut self, mut kinds: impl Iterator<Item = usize> + Clone) -> Option<usize> {
        let weight = |kind: usize| u64::from(self.plan.templates[kind].weight);
        let mut ticket = self.rng.u64(..kinds.clone().map(weight).sum::<u64>().max(1));
        kinds.find(|&kind| {
            let is_hit = ticket < weight(kind);
            ticket = ticket.saturating_sub(weight(kind));
            is_hit
        })
    }

    /// About one share of what is spare, or all of it for the last.
    fn share(&mut self, spare: u64, sharers: u64) -> u64 {
        if sharers > 1 { spare * self.rng.u64(50..150) / 100 / sharers } else { spare }
    }

    /// Starts the next instance inside one, if there is any.
    fn next(&mut self, frame: &mut Frame) -> Option<Frame> {
        loop {
            if let Some(filling) = &mut frame.filling {
                let least = self.widest[filling.template].least;
                let room = filling.limit.saturating_sub(self.tree.size);
                let fits = filling.allowed > 0
                    && room >= least.max(1)
                    && self.tree.instances.len() <= self.patience;
                if filling.needed > 0 || fits {
                    let spare = room.saturating_sub(least * u64::from(filling.needed.max(1)));
                    let extra = match filling.portion {
                        Some(portion) => spare.min(self.rng.u64(..=portion)),
                        None => self.share(spare, filling.needed.into()),
                    };
                    let is_unbounded = self.widest[filling.template].most == UNBOUNDED;
                    (filling.needed, filling.allowed) =
                        (filling.needed.saturating_sub(1), filling.allowed.saturating_sub(1));
                    let budget = least + if is_unbounded { extra } else { spare };
                    return Some(self.start(
                        filling.template,
                        budget,
                        is_unbounded && filling.portion.is_none(),
                        Some((frame.instance, filling.slot)),
                    ));
                }
            }
            let nested = frame.waiting.pop()?;
            frame.filling = Some(self.filling(frame, nested));
        }
    }

    fn filling(&mut self, frame: &Frame, (place, template): (usize, usize)) -> Filling {
        let Instance { template: owner, first_slot, .. } =
            self.tree.instances[frame.instance as usize];
        let nodes = &self.plan.templates[owner].nodes;
        let due = |&(place, template): &(usize, usize)| {
            u64::from(nodes[place].lower) * self.widest[template].least
        };
        let (node, own, Span { least, most, .. }) =
            (&nodes[place], due(&(place, template)), self.widest[template]);
        let mut spare = frame
            .limit
            .saturating_sub(self.tree.size + own + frame.waiting.iter().map(due).sum::<u64>());
        let grows = self.can_grow(owner, (place, template));
        if grows {
            spare = self.share(spare, frame.waiting.len() as u64 + 1);
        }
        let (slot, limit) = (first_slot + place, self.tree.size + own + spare);
        if node.upper.is_none() && most > 0 {
            return Filling {
                slot,
                template,
                limit,
                needed: node.lower,
                allowed: u32::MAX,
                portion: Some(spare.isqrt() * 4),
            };
        }
        let affordable = if self.tree.instances.len() > self.patience {
            0
        } else {
            spare.checked_div(least).unwrap_or(u64::MAX)
        };
        let extra =
            u64::from(node.upper.map_or(3, |upper| upper - node.lower)).min(affordable) as u32;
        let count = (node.lower + self.rng.u32(..=extra)).max(u32::from(grows && extra > 0));
        Filling { slot, template, limit, needed: count, allowed: count, portion: None }
    }
}
