//! The sets of roles that one link can play.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::build::Builder;
use crate::graph::reachable;
use crate::ontology::{Axiom, AxiomId, Concept, Condition, Role};

/// The most kinds that a family is split into exactly.
const MAX_EXACT_KINDS: usize = 64;
/// The most likely kinds that are tried, for each role of a family.
const LIKELY_KINDS_PER_ROLE: usize = 16;

/// Sorted, and closed under subsetting.
pub type LinkKind = Vec<Role>;

/// Each link in the role, if it is from an object of the class, plays all the roles of the kind.
pub struct Forced {
    pub role: Role,
    pub class: Option<Concept>,
    pub kind: LinkKind,
}

#[derive(Default)]
pub struct Ties {
    wider: HashMap<Role, Vec<Role>>,
    narrower: HashMap<Role, Vec<Role>>,
    redefiners: HashMap<Role, Vec<Role>>,
    disjoint: Vec<Box<[Role]>>,
}

impl Ties {
    pub fn new<'a>(axioms: impl Iterator<Item = &'a Axiom>) -> Self {
        let mut ties = Self::default();
        for axiom in axioms {
            match *axiom {
                Axiom::DisjointRoles(ref roles) => ties.disjoint.push(roles.clone()),
                Axiom::SubRole { narrow, wide } => ties.tie(narrow, wide),
                Axiom::Redefines { narrow, wide } => {
                    ties.tie(narrow, wide);
                    ties.redefiners.entry(wide).or_default().push(narrow);
                }
                _ => {}
            }
        }
        ties
    }

    fn tie(&mut self, narrow: Role, wide: Role) {
        for (narrow, wide) in [(narrow, wide), (narrow.inverse(), wide.inverse())] {
            self.wider.entry(narrow).or_default().push(wide);
            self.narrower.entry(wide).or_default().push(narrow);
        }
    }

    /// The least kind with these roles in it.
    fn kind(&self, roles: impl IntoIterator<Item = Role>) -> LinkKind {
        reachable(roles, |role| listed(&self.wider, role)).into_iter().sorted_unstable().collect()
    }

    /// The roles that redefine one of a kind's, and are not in it. Their players have no such link.
    pub fn redefiners_outside(&self, kind: &[Role]) -> Vec<Role> {
        let redefiners = kind.iter().flat_map(|&wide| listed(&self.redefiners, wide));
        redefiners.filter(|narrow| !kind.contains(narrow)).sorted_unstable().dedup().collect()
    }

    pub fn are_disjoint(&self, kind: &[Role]) -> bool {
        self.disjoint
            .iter()
            .any(|roles| roles.iter().filter(|role| kind.contains(role)).count() > 1)
    }

    /// Every kind, as seen from the side of `first`, unless there are too many. Smaller ones first.
    pub fn every_kind(&self, first: Role) -> Option<Vec<LinkKind>> {
        let roles = reachable([first], |role| {
            listed(&self.wider, role).chain(listed(&self.narrower, role))
        });
        let mut kinds = BTreeSet::from([LinkKind::new()]);
        for role in roles {
            let larger = kinds
                .iter()
                .map(|kind| self.kind(kind.iter().copied().chain([role])))
                .collect_vec();
            kinds.extend(larger);
            if kinds.len() > MAX_EXACT_KINDS {
                return None;
            }
        }
        Some(kinds.into_iter().skip(1).sorted_by_key(Vec::len).collect())
    }

    /// The roles that force more on their links than subsetting gives: anywhere, or if they are
    /// mandatory, at a class that redefines them.
    pub fn forced_kinds(
        &self,
        roles: &[Role],
        builder: &Builder,
        ancestors: &Ancestors,
    ) -> Vec<Forced> {
        let closer = Closer::new(self, roles, builder, ancestors);
        let mut forced = Vec::new();
        for &role in roles {
            let stated = self.kind([role]);
            let least = closer.close(stated.clone(), &[]);
            let redefiners = if builder.bounds(role).least() > 0 {
                self.redefiners_outside(&least)
            } else {
                Vec::new()
            };
            let classes = redefiners.into_iter().map(|narrow| builder.player(narrow));
            for class in classes
                .unique()
                .filter(|&class| ancestors.of(class).contains(&builder.player(role)))
            {
                forced.push(Forced {
                    role,
                    class: Some(class),
                    kind: closer.close(least.clone(), &[class]),
                });
            }
            forced.extend((least != stated).then_some(Forced { role, class: None, kind: least }));
        }
        forced
    }

    /// The kinds that objects of one most specific class are forced to use. Smaller ones first.
    pub fn likely_kinds(
        &self,
        roles: &[Role],
        builder: &Builder,
        ancestors: &Ancestors,
    ) -> Vec<LinkKind> {
        let closer = Closer::new(self, roles, builder, ancestors);
        let (mut kinds, mut seen) = (Vec::new(), HashSet::default());
        let mut add = |kind: LinkKind, kinds: &mut Vec<LinkKind>| {
            if !seen.contains(&mirrored(&kind)) && seen.insert(kind.clone()) {
                kinds.push(kind);
            }
        };
        for &role in roles {
            let least = closer.close(self.kind([role]), &[]);
            if builder.bounds(role).least() > 0 {
                for class in ancestors.concrete_below(builder.player(role)) {
                    add(closer.close(least.clone(), &[class]), &mut kinds);
                }
            }
            add(least, &mut kinds);
        }
        let mut next = 0;
        while let Some(kind) =
            kinds.get(next).filter(|_| next < LIKELY_KINDS_PER_ROLE * roles.len())
        {
            for kind in [mirrored(kind), kind.clone()] {
                closer.variants(&kind).into_iter().for_each(|variant| add(variant, &mut kinds));
            }
            next += 1;
        }
        kinds.sort_by_key(Vec::len);
        kinds
    }
}

fn listed(lists: &HashMap<Role, Vec<Role>>, role: Role) -> impl Iterator<Item = Role> {
    lists.get(&role).into_iter().flatten().copied()
}

fn mirrored(kind: &[Role]) -> LinkKind {
    kind.iter().map(|role| role.inverse()).sorted_unstable().collect()
}

/// Adds to a kind the roles that its links cannot avoid.
struct Closer<'a> {
    ties: &'a Ties,
    builder: &'a Builder<'a>,
    ancestors: &'a Ancestors,
    /// For each role with room for one link, the mandatory roles that must be played by that link.
    sharers: HashMap<Role, Vec<Role>>,
    mandatory: Vec<Role>,
}

impl<'a> Closer<'a> {
    fn new(ties: &'a Ties, roles: &[Role], builder: &'a Builder, ancestors: &'a Ancestors) -> Self {
        let mut sharers: HashMap<Role, Vec<Role>> = HashMap::default();
        let owners =
            roles.iter().copied().filter(|role| builder.owners.contains_key(role)).collect_vec();
        let mandatory =
            roles.iter().copied().filter(|&role| builder.bounds(role).least() > 0).collect_vec();
        for &mandatory in &mandatory {
            let mut single = ties.kind([mandatory]);
            if single.iter().any(|role| builder.owners.contains_key(role)) {
                single.extend(&owners);
            }
            single.retain(|&role| builder.bounds(role).most() == Some(1));
            single.into_iter().for_each(|role| sharers.entry(role).or_default().push(mandatory));
        }
        Self { ties, builder, ancestors, sharers, mandatory }
    }

    /// `classes` are more classes of the object on the kind's own side.
    fn close(&self, mut kind: LinkKind, classes: &[Concept]) -> LinkKind {
        loop {
            let far = self.forced(&mirrored(&kind), &[]).into_iter().map(Role::inverse);
            let forced = self.forced(&kind, classes).into_iter().chain(far).collect_vec();
            if forced.is_empty() {
                return kind;
            }
            kind = self.ties.kind(kind.into_iter().chain(forced));
        }
    }

    fn forced(&self, kind: &[Role], classes: &[Concept]) -> Vec<Role> {
        let players =
            kind.iter().map(|&role| self.builder.player(role)).chain(classes.iter().copied());
        let classes = players.map(|player| self.ancestors.of(player)).collect_vec();
        let candidates = kind.iter().flat_map(|&role| {
            listed(&self.ties.redefiners, role).chain(listed(&self.sharers, role))
        });
        let applies = |&role: &Role| {
            let player = self.builder.player(role);
            classes.iter().any(|above| above.contains(&player))
        };
        candidates.filter(|role| kind.binary_search(role).is_err()).filter(applies).collect()
    }

    /// What a kind becomes at each concrete class, where none can take it as it is. And if it needs
    /// an object of several classes, the kinds of the links that such an object must have.
    fn variants(&self, kind: &LinkKind) -> Vec<LinkKind> {
        let players = kind.iter().map(|&role| self.builder.player(role)).unique().collect_vec();
        let is_lowest = |&class: &Concept| {
            !players
                .iter()
                .any(|&other| other != class && self.ancestors.of(other).contains(&class))
        };
        let lowest = players.iter().copied().filter(is_lowest).collect_vec();
        let is_inherited = |&&role: &&Role| {
            lowest
                .iter()
                .any(|&class| self.ancestors.of(class).contains(&self.builder.player(role)))
        };
        let needed = self.mandatory.iter().filter(|_| lowest.len() > 1).filter(is_inherited);
        let mut variants =
            needed.map(|&role| self.close(self.ties.kind([role]), &lowest)).collect_vec();
        for classes in lowest.iter().map(|&class| self.ancestors.concrete_below(class)) {
            if classes.iter().all(|&class| !self.forced(kind, &[class]).is_empty()) {
                variants
                    .extend(classes.into_iter().map(|class| self.close(kind.clone(), &[class])));
            }
        }
        variants
    }
}

/// The class hierarchy, as far as the axioms state it outright.
#[derive(Default)]
pub struct Ancestors {
    above: HashMap<Concept, Vec<(Concept, AxiomId)>>,
    below: HashMap<Concept, Vec<Concept>>,
    covered: HashSet<Concept>,
    known: RefCell<HashMap<Concept, Rc<HashSet<Concept>>>>,
}

impl Ancestors {
    pub fn new(axioms: &[Axiom]) -> Self {
        let mut ancestors = Self::default();
        for (id, axiom) in (0..).map(AxiomId).zip(axioms) {
            match *axiom {
                Axiom::SubClass { sub, sup } => {
                    ancestors.above.entry(sub).or_default().push((sup, id));
                    ancestors.below.entry(sup).or_default().push(sub);
                }
                Axiom::AnyOf(class, ref conditions)
                    if conditions.iter().all(|c| matches!(c, Condition::Is(_))) =>
                {
                    ancestors.covered.insert(class);
                }
                _ => {}
            }
        }
        ancestors
    }

    fn of(&self, class: Concept) -> Rc<HashSet<Concept>> {
        let find = || {
            Rc::new(
                reachable([class], |sub| {
                    self.above.get(&sub).into_iter().flatten().map(|edge| edge.0)
                })
                .into_iter()
                .collect(),
            )
        };
        self.known.borrow_mut().entry(class).or_insert_with(find).clone()
    }

    /// The generalizations above a class.
    pub fn grounds(&self, class: Concept) -> Vec<AxiomId> {
        self.of(class)
            .iter()
            .filter_map(|class| self.above.get(class))
            .flatten()
            .map(|edge| edge.1)
            .collect()
    }

    fn concrete_below(&self, class: Concept) -> Vec<Concept> {
        let mut classes =
            reachable([class], |sup| self.below.get(&sup).into_iter().flatten().copied());
        classes.retain(|class| !self.covered.contains(class));
        classes
    }
}
