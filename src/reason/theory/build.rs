//! Axioms to the normal form.

use std::collections::BTreeMap;

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Atom, Carries, Channel, Demand, Meaning, Reading, Side, Step, Theory};
use crate::lists::{Lists, Slots};
use crate::ontology::{
    Axiom, AxiomId, Concept, Condition, Entity, Order, Relation, Role, Signature,
};

pub(super) struct Builder<'a> {
    pub theory: Theory,
    pub axioms: &'a [Axiom],
    /// The axioms other than classes, binary relations and their bounds, which are most.
    pub rest: &'a [(AxiomId, &'a Axiom)],
    pub reading: &'a Reading,
    drafts: Vec<Draft<'a>>,
    /// By relation.
    draft_numbers: Slots,
    /// By concept: its atom.
    classes: Slots,
    /// For each role that is not simply bounded: the counts that matter, and their atoms.
    ladders: Lists<(u64, Atom)>,
    /// The roles that lead to an owner, with their family.
    pub owners: BTreeMap<Role, (Relation, AxiomId)>,
}

/// What the axioms say of one relation.
pub(super) struct Draft<'a> {
    pub axiom: AxiomId,
    pub signature: &'a Signature,
    pub bounds: [Bounds; 2],
    ladders: [Option<u32>; 2],
    /// Its links are counted by kind, in the channels of its family.
    pub is_split: bool,
}

impl<'a> Draft<'a> {
    fn new(axiom: AxiomId, signature: &'a Signature) -> Self {
        Self { axiom, signature, bounds: Default::default(), ladders: [None; 2], is_split: false }
    }
}

/// A count means something only where it has an axiom.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    counts: [u64; 2],
    axioms: [Option<AxiomId>; 2],
}

impl Bounds {
    pub fn lower(&self) -> Option<(u64, AxiomId)> {
        self.axioms[0].map(|axiom| (self.counts[0], axiom))
    }

    pub fn upper(&self) -> Option<(u64, AxiomId)> {
        self.axioms[1].map(|axiom| (self.counts[1], axiom))
    }

    pub fn least(&self) -> u64 {
        self.counts[0]
    }

    pub fn most(&self) -> Option<u64> {
        self.upper().map(|(count, _)| count)
    }

    pub fn axioms(&self) -> impl Iterator<Item = AxiomId> + use<> {
        self.axioms.into_iter().flatten()
    }

    /// Whether no object can have a link.
    pub fn are_impossible(&self) -> bool {
        self.most().is_some_and(|most| most < self.least().max(1))
    }

    pub fn tighten_lower(&mut self, count: u64, axiom: AxiomId) {
        if count > self.least() {
            (self.counts[0], self.axioms[0]) = (count, Some(axiom));
        }
    }

    pub fn tighten_upper(&mut self, count: u64, axiom: AxiomId) {
        if self.most().is_none_or(|most| count < most) {
            (self.counts[1], self.axioms[1]) = (count, Some(axiom));
        }
    }
}

/// A side, before it has a channel.
pub(super) struct Ladder {
    pub steps: SmallVec<[Step; 1]>,
    pub lower: Option<AxiomId>,
    pub upper: Option<AxiomId>,
}

impl Ladder {
    /// Every object with the atom has the same bounds.
    pub fn plain(atom: Atom, bounds: Bounds) -> Self {
        let steps = [Step { atom, least: bounds.least(), most: bounds.most() }].into();
        Self { steps, lower: bounds.axioms[0], upper: bounds.axioms[1] }
    }

    pub fn exactly_one(atom: Atom) -> Self {
        Self { steps: [Step { atom, least: 1, most: Some(1) }].into(), lower: None, upper: None }
    }

    /// One step for each count that has an atom.
    pub fn of(rungs: &[(u64, Atom)], upper: Option<(u64, AxiomId)>) -> Self {
        let most = upper.map(|(count, _)| count.max(1));
        let rungs =
            &rungs[..rungs.partition_point(|&(count, _)| most.is_none_or(|most| count <= most))];
        let mosts = rungs[1..].iter().map(|&(next, _)| Some(next - 1)).chain([most]);
        let steps = rungs
            .iter()
            .zip(mosts)
            .map(|(&(least, atom), most)| Step { atom, least, most })
            .collect();
        Self { steps, lower: None, upper: upper.map(|upper| upper.1) }
    }
}

impl Theory {
    pub fn new(axioms: &[Axiom], reading: &Reading) -> Self {
        let numbered = || (0..).map(AxiomId).zip(axioms);
        let (mut classes, mut drafts, mut rest) =
            (Vec::new(), Vec::with_capacity(axioms.len() / 2), Vec::new());
        for (id, axiom) in numbered() {
            match axiom {
                Axiom::Class(concept) => classes.push(*concept),
                Axiom::Relates(signature) if signature.ends.len() == 2 => {
                    drafts.push(Draft::new(id, signature))
                }
                Axiom::AtLeast(..) | Axiom::AtMost(..) => {}
                _ => rest.push((id, axiom)),
            }
        }
        let mut draft_numbers =
            Slots::expecting(drafts.iter().map(|draft| draft.signature.relation.0));
        drafts
            .iter()
            .zip(0..)
            .for_each(|(draft, number)| draft_numbers.insert(draft.signature.relation.0, number));
        let mut builder = Builder {
            theory: Theory::default(),
            axioms,
            reading,
            rest: &rest,
            drafts,
            draft_numbers,
            classes: Slots::expecting(classes.iter().map(|class| class.0)),
            ladders: Lists::default(),
            owners: BTreeMap::new(),
        };
        classes.into_iter().for_each(|class| _ = builder.class(class));
        let mut counts = builder.survey();
        let families = builder.families(&mut counts);
        builder.ladders(counts);
        builder.channels();
        builder.tuples();
        for family in families {
            builder.family(&family);
        }
        for &(id, axiom) in builder.rest {
            builder.axiom(id, axiom);
        }
        builder.one_of_each();
        builder.theory
    }
}

impl<'a> Builder<'a> {
    /// Gathers the bounds. Returns the counts of links that other axioms test.
    fn survey(&mut self) -> Vec<(Role, u64)> {
        let mut counts = Vec::new();
        for (id, axiom) in (0..).map(AxiomId).zip(self.axioms) {
            match *axiom {
                Axiom::AtLeast(role, count) => self.bounds_mut(role).tighten_lower(count, id),
                Axiom::AtMost(role, count) => self.bounds_mut(role).tighten_upper(count, id),
                Axiom::Owner { role, family } => _ = self.owners.insert(role, (family, id)),
                Axiom::Exclusive(_, ref roles) => {
                    counts.extend(roles.iter().map(|&role| (role, 1)))
                }
                Axiom::AnyOf(_, ref conditions) => {
                    counts.extend(conditions.iter().filter_map(|&condition| match condition {
                        Condition::AtLeast(role, count) => Some((role, count.max(1))),
                        Condition::AtMost(role, count) => Some((role, count + 1)),
                        _ => None,
                    }))
                }
                _ => {}
            }
        }
        for (role, (_, axiom)) in self.owners.clone() {
            self.bounds_mut(role).tighten_upper(1, axiom);
            counts.push((role, 1));
        }
        for draft in &self.drafts {
            let roles = (0..).map(|end| Role { relation: draft.signature.relation, end });
            counts.extend(
                draft
                    .bounds
                    .iter()
                    .zip(roles)
                    .filter(|(bounds, _)| bounds.are_impossible())
                    .map(|(_, role)| (role, 1)),
            );
        }
        counts
    }

    /// Gives atoms to the counts that matter. Other roles need none: they only bound a class.
    fn ladders(&mut self, mut counts: Vec<(Role, u64)>) {
        counts.sort_unstable();
        for tested in counts.chunk_by(|first, second| first.0 == second.0) {
            let role = tested[0].0;
            let (bounds, signature) = (self.bounds(role), self.draft(role.relation).axiom);
            let player = self.class(self.player(role));
            let mut counts: SmallVec<[u64; 4]> =
                tested.iter().map(|test| test.1).chain([1, bounds.least().max(1)]).collect();
            counts.sort_unstable();
            counts.dedup();
            let (mut rungs, mut below) = (SmallVec::<[_; 4]>::new(), player);
            for count in counts {
                let atom = self.atom(Meaning::Links(role, count));
                self.clause(&[atom], &[below], &[signature]);
                if let Some((_, axiom)) = bounds.upper().filter(|&(most, _)| count > most) {
                    self.clause(&[atom], &[], &[axiom]);
                }
                if let Some((_, axiom)) = bounds.lower().filter(|&(least, _)| count == least) {
                    self.clause(&[player], &[atom], &[axiom]);
                }
                rungs.push((count, atom));
                below = atom;
            }
            self.draft_mut(role.relation).ladders[role.end as usize] =
                Some(self.ladders.push(rungs) as u32);
        }
    }

    fn channels(&mut self) {
        let (theory, count) = (&mut self.theory, self.drafts.len());
        theory.channels.reserve(count);
        theory.sides.reserve(2 * count);
        theory.steps.reserve(2 * count, 2 * count);
        for number in 0..self.drafts.len() {
            let Draft { axiom, signature, bounds, ladders, is_split } = self.drafts[number];
            let roles = [0, 1].map(|end| Role { relation: signature.relation, end });
            let ends = roles.map(|role| match ladders[role.end as usize] {
                Some(ladder) => {
                    Ladder::of(&self.ladders[ladder as usize], bounds[role.end as usize].upper())
                }
                None => Ladder::plain(
                    self.class(signature.ends[role.end as usize]),
                    bounds[role.end as usize],
                ),
            });
            let entries = [0, 1].map(|end| ends[end].steps[0].atom);
            let class = signature.class.map(|class| self.class(class));
            self.entity(Entity::Relation(signature.relation), entries.into_iter().chain(class));
            if is_split {
                continue;
            }
            self.channel(axiom, Carries::Relation, &ends);
            class.into_iter().for_each(|class| self.side(&Ladder::exactly_one(class)));
            for (part, role) in roles.iter().enumerate() {
                if let Some(&(_, axiom)) = self.owners.get(role) {
                    let (client, supplier) = (entries[part], entries[1 - part]);
                    self.theory.demands.push(Demand {
                        order: Order::Ownership,
                        client,
                        supplier,
                        axiom,
                    });
                }
            }
        }
    }

    fn axiom(&mut self, id: AxiomId, axiom: &Axiom) {
        match *axiom {
            Axiom::SubClass { sub, sup } => {
                let (sub, sup) = (self.class(sub), self.class(sup));
                self.clause(&[sub], &[sup], &[id]);
            }
            Axiom::Disjoint(ref classes) => {
                let members = classes.iter().map(|&class| self.class(class)).collect_vec();
                self.rule(2, &members, 1, &[], &[id]);
            }
            Axiom::AnyOf(concept, ref conditions) => {
                let (mut body, mut head) = (vec![self.class(concept)], Vec::new());
                for &condition in conditions {
                    match condition {
                        Condition::Is(class) => head.push(self.class(class)),
                        Condition::IsNot(class) => body.push(self.class(class)),
                        Condition::AtLeast(_, 0) => return,
                        Condition::AtLeast(role, count) => head.push(self.links(role, count)),
                        Condition::AtMost(role, count) => body.push(self.links(role, count + 1)),
                    }
                }
                for atoms in [&mut body, &mut head] {
                    atoms.sort_unstable();
                    atoms.dedup();
                }
                self.clause(&body, &head, &[id]);
            }
            Axiom::Exclusive(concept, ref roles) => {
                let members = roles.iter().map(|&role| self.links(role, 1)).collect_vec();
                if roles.iter().all(|&role| self.player(role) == concept) {
                    return self.rule(2, &members, 1, &[], &[id]);
                }
                let (class, several) = (self.class(concept), self.atom(Meaning::Auxiliary));
                self.rule(2, &members, 1, &[several], &[]);
                self.clause(&[class, several], &[], &[id]);
            }
            Axiom::Depends { order, client, supplier } if Order::STRICT.contains(&order) => {
                let (client, supplier) = (self.class(client), self.class(supplier));
                self.theory.demands.push(Demand { order, client, supplier, axiom: id });
            }
            _ => {}
        }
    }

    /// An object has one family of owners and, where that is asked, one most specific class.
    fn one_of_each(&mut self) {
        let mut owned = Vec::new();
        let by_family = self
            .owners
            .iter()
            .map(|(&role, &(family, axiom))| (family, role, axiom))
            .sorted()
            .collect_vec();
        for family in by_family.chunk_by(|first, second| first.0 == second.0) {
            let atom = self.atom(Meaning::Auxiliary);
            for &(_, role, axiom) in family {
                self.clause(&[self.links(role, 1)], &[atom], &[axiom]);
            }
            if let [(_, role, axiom)] = *family {
                let part = self.class(self.player(role));
                self.clause(&[atom], &[part], &[axiom]);
            }
            owned.push((atom, None));
        }
        let mut most_specific = Vec::new();
        for &(id, axiom) in self.rest {
            if let Axiom::MostSpecific(concept, subs) = axiom {
                let mut direct = self.class(*concept);
                if !subs.is_empty() {
                    let class = std::mem::replace(&mut direct, self.atom(Meaning::Auxiliary));
                    let head = [direct]
                        .into_iter()
                        .chain(subs.iter().map(|&sub| self.class(sub)))
                        .collect_vec();
                    self.clause(&[class], &head, &[id]);
                    self.clause(&[direct], &[class], &[id]);
                }
                most_specific.push((direct, Some(id)));
            }
        }
        if owned.len() < 2 && most_specific.is_empty() {
            return;
        }
        let hierarchies = self.theory.hierarchies();
        for mut members in [owned, most_specific] {
            members.sort_by_key(|member| hierarchies.find(member.0.0));
            for group in members
                .chunk_by(|first, second| hierarchies.equiv(first.0.0, second.0.0))
                .filter(|group| group.len() > 1)
            {
                let grounds = group.iter().filter_map(|member| member.1).collect_vec();
                self.rule(2, &group.iter().map(|member| member.0).collect_vec(), 1, &[], &grounds);
            }
        }
    }

    fn draft_number(&self, relation: Relation) -> usize {
        self.draft_numbers.get(relation.0).expect("each relation comes with its signature") as usize
    }

    pub fn draft(&self, relation: Relation) -> &Draft<'a> {
        &self.drafts[self.draft_number(relation)]
    }

    pub fn draft_mut(&mut self, relation: Relation) -> &mut Draft<'a> {
        let number = self.draft_number(relation);
        &mut self.drafts[number]
    }

    pub fn bounds(&self, role: Role) -> Bounds {
        self.draft(role.relation).bounds[role.end as usize]
    }

    fn bounds_mut(&mut self, role: Role) -> &mut Bounds {
        &mut self.draft_mut(role.relation).bounds[role.end as usize]
    }

    pub fn player(&self, role: Role) -> Concept {
        self.draft(role.relation).signature.ends[role.end as usize]
    }

    pub fn rungs(&self, role: Role) -> &[(u64, Atom)] {
        self.draft(role.relation).ladders[role.end as usize]
            .map_or(&[], |ladder| &self.ladders[ladder as usize])
    }

    pub fn links(&self, role: Role, count: u64) -> Atom {
        self.rungs(role)
            .iter()
            .find(|rung| rung.0 == count)
            .expect("every tested count has a rung")
            .1
    }

    pub fn atom(&mut self, meaning: Meaning) -> Atom {
        self.theory.meanings.push(meaning);
        Atom::from(self.theory.meanings.len() - 1)
    }

    pub fn class(&mut self, concept: Concept) -> Atom {
        if let Some(atom) = self.classes.get(concept.0) {
            return Atom(atom);
        }
        let atom = self.atom(Meaning::Class(concept));
        self.classes.insert(concept.0, atom.0);
        self.entity(Entity::Concept(concept), [atom]);
        atom
    }

    pub fn entity(&mut self, entity: Entity, supports: impl IntoIterator<Item = Atom>) {
        self.theory.entities.push(entity);
        self.theory.supports.push(supports);
    }

    /// An object with all of the body has one of the head.
    pub fn clause(&mut self, body: &[Atom], head: &[Atom], grounds: &[AxiomId]) {
        self.rule(body.len(), body, 1, head, grounds);
    }

    pub fn rule(
        &mut self,
        given: usize,
        body: &[Atom],
        then: usize,
        head: &[Atom],
        grounds: &[AxiomId],
    ) {
        if given <= body.len() {
            self.theory.thresholds.push((given as u32, then.min(head.len() + 1) as u32));
            self.theory.bodies.push(body.iter().copied());
            self.theory.heads.push(head.iter().copied());
            self.theory.grounds.push(grounds.iter().copied());
        }
    }

    pub fn channel(&mut self, axiom: AxiomId, carries: Carries, sides: &[Ladder]) {
        let is_unique = match (&carries, &self.axioms[usize::from(axiom)]) {
            (Carries::Relation, Axiom::Relates(signature)) => signature.is_unique,
            _ => true,
        };
        let first = self.theory.sides.len() as u32;
        self.theory.channels.push(Channel { sides: first..first, axiom, carries, is_unique });
        sides.iter().for_each(|side| self.side(side));
    }

    /// Adds a side to the latest channel.
    pub fn side(&mut self, ladder: &Ladder) {
        let channel = self.theory.channels.len() - 1;
        self.theory.channels[channel].sides.end += 1;
        self.theory.sides.push(Side {
            channel: channel as u32,
            lower: ladder.lower,
            upper: ladder.upper,
        });
        self.theory.steps.push(ladder.steps.iter().copied());
    }
}
