//! An ontology in the normal form that the stages and the checker share.
//!
//! An *atom* is something that holds of an object or does not: "is a Paper", "has at least two
//! referees". *Rules* say which atoms go together in one object. *Channels* say that the links
//! which some objects have must match those of others, and *demands* that chains must end.

mod build;
mod family;
mod link_kinds;
mod tuples;

use std::cell::OnceCell;
use std::ops::Range;

use petgraph::unionfind::UnionFind;

pub use tuples::{Mode, modes};

use crate::lists::{Lists, index_type};
use crate::ontology::{AxiomId, Concept, Entity, Order, Role};

index_type!(Atom);
index_type!(RuleId);
index_type!(SideId);
index_type!(DemandId);

/// How to treat what the normal form cannot say exactly.
#[derive(Clone, Debug)]
pub enum Reading {
    /// Leave it out. What is dead then is dead.
    Loose,
    /// Demand more, with one mode for each n-ary relation that has a lower bound.
    /// What is live then is live.
    Strict(Vec<Mode>),
}

#[derive(Default)]
pub struct Theory {
    /// By atom.
    pub meanings: Vec<Meaning>,
    thresholds: Vec<(u32, u32)>,
    bodies: Lists<Atom>,
    heads: Lists<Atom>,
    /// By rule: the axioms that it follows from.
    pub grounds: Lists<AxiomId>,
    pub channels: Vec<Channel>,
    pub sides: Vec<Side>,
    /// By side.
    pub steps: Lists<Step>,
    pub demands: Vec<Demand>,
    /// Every class and relation.
    pub entities: Vec<Entity>,
    /// By entity: it is live exactly when all of these are.
    pub supports: Lists<Atom>,
    /// Subsets and redefines were not stated exactly.
    pub approximates_links: bool,
    /// A lower bound on an n-ary end was not stated exactly.
    pub approximates_tuples: bool,
    occurrences: OnceCell<Occurrences>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Class(Concept),
    /// The object has at least so many links in the role.
    Links(Role, u64),
    Auxiliary,
}

/// An object that has `given` atoms of the body has `then` atoms of the head.
#[derive(Clone, Copy)]
pub struct Rule<'a> {
    pub given: usize,
    pub body: &'a [Atom],
    pub then: usize,
    pub head: &'a [Atom],
}

impl Rule<'_> {
    /// The two atoms of a rule that just says "this, so that".
    pub fn implication(self) -> Option<(Atom, Atom)> {
        match (self.given, self.body, self.then, self.head) {
            (1, &[from], 1, &[to]) => Some((from, to)),
            _ => None,
        }
    }

    pub fn is_choice(self) -> bool {
        self.head.len() > self.then
    }
}

/// A set of links. Each of its sides has all of them.
pub struct Channel {
    pub sides: Range<u32>,
    /// The axiom that introduces the relation, or one of them.
    pub axiom: AxiomId,
    pub carries: Carries,
    /// No two of its links join the same objects.
    pub is_unique: bool,
}

pub enum Carries {
    /// The links of the channel's relation: a side for each end, then one for its class.
    Relation,
    /// Links that play exactly these roles from the first side. A side follows the second for
    /// each of the roles whose relation has a class.
    LinkKind(Box<[Role]>),
    /// Only counts: see [`Mode::Full`].
    Layer,
}

pub struct Side {
    pub channel: u32,
    /// The axioms behind the least count of the first step, and the greatest of the last.
    pub lower: Option<AxiomId>,
    pub upper: Option<AxiomId>,
}

/// An object with this atom, and not the next step's, has from `least` to `most` links.
/// One without the first step's atom has none.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub atom: Atom,
    pub least: u64,
    pub most: Option<u64>,
}

/// Each object with `client` comes after one with `supplier`, in an order whose chains end.
#[derive(Clone, Copy)]
pub struct Demand {
    pub order: Order,
    pub client: Atom,
    pub supplier: Atom,
    pub axiom: AxiomId,
}

/// The links that one side needs are no more than another side can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    pub demand: SideId,
    pub supply: SideId,
    /// How many of the supplying side's steps count. No object has the next one's atom.
    pub live_steps: u32,
}

/// For each atom, the rules that it is in.
pub struct Occurrences {
    pub bodies: Lists<RuleId>,
    /// Only the heads that leave a choice.
    pub choices: Lists<RuleId>,
}

impl Theory {
    pub fn atoms(&self) -> impl DoubleEndedIterator<Item = Atom> + Clone + use<> {
        (0..self.meanings.len()).map(Atom::from)
    }

    #[inline]
    pub fn rule(&self, id: RuleId) -> Rule<'_> {
        let (given, then) = self.thresholds[id];
        Rule {
            given: given as usize,
            body: &self.bodies[id],
            then: then as usize,
            head: &self.heads[id],
        }
    }

    pub fn rules(&self) -> impl Iterator<Item = (RuleId, Rule<'_>)> + Clone {
        (0..self.thresholds.len()).map(RuleId::from).map(|id| (id, self.rule(id)))
    }

    pub fn implications(&self) -> impl Iterator<Item = (RuleId, Atom, Atom)> + Clone {
        self.rules().filter_map(|(id, rule)| rule.implication().map(|(from, to)| (id, from, to)))
    }

    /// What an atom implies in one step.
    pub fn implied(&self, atom: Atom) -> impl Iterator<Item = (RuleId, Atom)> {
        let rules = self.occurrences().bodies[atom].iter();
        rules.filter_map(|&id| Some((id, self.rule(id).implication()?.1)))
    }

    pub fn side_ids(&self) -> impl Iterator<Item = SideId> + Clone + use<> {
        (0..self.sides.len()).map(SideId::from)
    }

    /// The atom without which an object has no links on a side.
    pub fn entry(&self, side: SideId) -> Atom {
        self.steps[side][0].atom
    }

    /// Whether an object with the side's entry atom must have a link.
    pub fn is_demanding(&self, side: SideId) -> bool {
        self.steps[side][0].least > 0
    }

    pub fn channel(&self, side: SideId) -> &Channel {
        &self.channels[self.sides[side].channel as usize]
    }

    pub fn partners(&self, side: SideId) -> impl Iterator<Item = SideId> + Clone + use<> {
        self.channel(side).sides.clone().map(SideId).filter(move |&other| other != side)
    }

    /// Each side that demands links, with each side that must supply them.
    pub fn needs(&self) -> impl Iterator<Item = (SideId, SideId)> + Clone {
        let demanding = self.side_ids().filter(|&side| self.is_demanding(side));
        demanding.flat_map(|side| self.partners(side).map(move |partner| (side, partner)))
    }

    /// The row for a need, unless the supply is unlimited.
    pub fn row(
        &self,
        demand: SideId,
        supply: SideId,
        is_empty: impl Fn(Atom) -> bool,
    ) -> Option<Row> {
        let steps = &self.steps[supply];
        let live = steps.iter().take_while(|step| !is_empty(step.atom)).count();
        let is_limited = steps[..live].iter().all(|step| step.most.is_some());
        is_limited.then_some(Row { demand, supply, live_steps: live as u32 })
    }

    /// A row as a sum over atoms. Added up over all objects, it is at most 0.
    pub fn terms(&self, row: Row) -> impl Iterator<Item = (Atom, i128)> {
        fn rises(steps: &[Step], count: fn(&Step) -> u64) -> impl Iterator<Item = (Atom, i128)> {
            let before = [0].into_iter().chain(steps.iter().map(count));
            steps
                .iter()
                .zip(before)
                .map(move |(step, before)| (step.atom, i128::from(count(step) - before)))
        }
        let supplied = &self.steps[row.supply][..row.live_steps as usize];
        let supply = rises(supplied, |step| step.most.expect("a row has a limited supply"));
        rises(&self.steps[row.demand], |step| step.least)
            .chain(supply.map(|(atom, most)| (atom, -most)))
    }

    pub fn occurrences(&self) -> &Occurrences {
        self.occurrences.get_or_init(|| {
            let bodies =
                self.rules().flat_map(|(id, rule)| rule.body.iter().map(move |&atom| (atom, id)));
            let choices = self.rules().filter(|(_, rule)| rule.is_choice());
            let choices =
                choices.flat_map(|(id, rule)| rule.head.iter().map(move |&atom| (atom, id)));
            let count = self.meanings.len();
            Occurrences {
                bodies: Lists::grouped(count, bodies),
                choices: Lists::grouped(count, choices),
            }
        })
    }

    /// Joins the atoms that rules connect. No object needs atoms from two such hierarchies.
    pub fn hierarchies(&self) -> UnionFind<u32> {
        let mut hierarchies = UnionFind::new(self.meanings.len());
        for (_, rule) in self.rules() {
            let mut atoms = rule.body.iter().chain(rule.head);
            if let Some(first) = atoms.next() {
                atoms.for_each(|other| _ = hierarchies.union(first.0, other.0));
            }
        }
        hierarchies
    }

    pub fn is_exact(&self) -> bool {
        !self.approximates_links && !self.approximates_tuples
    }
}
