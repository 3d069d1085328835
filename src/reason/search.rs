//! Finds a *kind*: a set of atoms that one object can have.
//!
//! Atoms are false until a rule needs them, so a search costs what it finds, whatever the size of
//! the hierarchy. A conflict jumps back over the choices that had no part in it.

use dashu_int::IBig;
use foldhash::HashMap;

use super::proof::{Core, LimitId, Proof, Sum};
use super::theory::{Atom, Occurrences, Rule, RuleId, Theory};
use crate::deadline::{Deadline, Timeout};

/// How many open choices are compared, to make the narrowest first.
const LOOKAHEAD: usize = 32;

#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    pub goal: Option<Atom>,
    /// By atom: those to avoid. A core lists the ones that mattered among its `empties`.
    pub avoided: Option<&'a Vec<bool>>,
    /// A sum that must be negative.
    pub negative: Option<&'a Sum>,
    /// Make no choices: find only what follows from the goal, as an EL reasoner does.
    pub is_deterministic: bool,
}

pub struct Search<'a> {
    theory: &'a Theory,
    occurrences: &'a Occurrences,
    deadline: Deadline<'a>,
    /// By atom: its place on the trail.
    places: Vec<Option<u32>>,
    trail: Vec<Assignment>,
    /// By rule.
    watches: Vec<Watch>,
    /// Rules whose body holds, without and with a choice.
    forced: Vec<RuleId>,
    choices: Vec<RuleId>,
    /// The choices before this one are met.
    cursor: usize,
    levels: Vec<Level>,
    /// The weights that the proof's limits give to an atom.
    weights: HashMap<Atom, Vec<(LimitId, IBig)>>,
    known_limits: usize,
}

/// All that most steps need of a rule, in one place.
#[derive(Clone, Copy)]
struct Watch {
    /// How many more atoms of its body make it fire.
    lacks_body: i32,
    /// How many more atoms of its head meet it. Kept only where there is a choice.
    lacks_head: i32,
    is_choice: bool,
    /// Its head, if that is one atom.
    only: Option<Atom>,
}

struct Assignment {
    atom: Atom,
    is_true: bool,
    reason: Reason,
}

enum Reason {
    Goal,
    Choice,
    Rule(RuleId),
    /// Choosing it conflicts with the choices at these places.
    Refuted(Box<(Vec<u32>, Core)>),
}

/// The state before a choice.
#[derive(Clone, Copy, Default)]
struct Level {
    trail: usize,
    choices: usize,
    cursor: usize,
}

enum Move {
    Done,
    Went,
    /// These atoms' values cannot go together.
    Conflict(Vec<Atom>, Core),
}

impl<'a> Search<'a> {
    pub fn new(theory: &'a Theory, deadline: Deadline<'a>) -> Self {
        let watch = |(_, rule): (RuleId, Rule)| {
            let only =
                rule.head.first().copied().filter(|_| rule.head.len() == 1 && rule.then == 1);
            Watch {
                lacks_body: rule.given as i32,
                lacks_head: rule.then as i32,
                is_choice: rule.is_choice(),
                only,
            }
        };
        Self {
            theory,
            occurrences: theory.occurrences(),
            deadline,
            places: vec![None; theory.meanings.len()],
            trail: Vec::new(),
            watches: theory.rules().map(watch).collect(),
            forced: Vec::new(),
            choices: Vec::new(),
            cursor: 0,
            levels: Vec::new(),
            weights: HashMap::default(),
            known_limits: 0,
        }
    }

    /// A kind that answers the query and fits what is proved so far, or why there is none.
    pub fn find(
        &mut self,
        proof: &Proof,
        query: Query,
    ) -> Result<Result<Vec<Atom>, Core>, Timeout> {
        for (limit, (sum, _)) in proof.limits.iter().enumerate().skip(self.known_limits) {
            sum.iter().for_each(|(atom, weight)| {
                self.weights.entry(*atom).or_default().push((limit.into(), weight.clone()))
            });
        }
        self.known_limits = proof.limits.len();
        self.retreat(Level::default());
        self.levels.clear();
        let is_barred =
            |atom: Atom| proof.is_empty(atom) || query.avoided.is_some_and(|avoided| avoided[atom]);
        if let Some(goal) = query.goal {
            if is_barred(goal) {
                return Ok(Err(Core { empties: vec![goal], ..Core::default() }));
            }
            self.assign(goal, true, Reason::Goal);
        }
        let costs: HashMap<Atom, &IBig> =
            query.negative.into_iter().flatten().map(|(atom, weight)| (*atom, weight)).collect();
        loop {
            let next = match self
                .forced
                .pop()
                .or_else(|| self.open_choice().filter(|_| !query.is_deterministic))
            {
                Some(rule) => self.apply(rule, &is_barred, &costs),
                None if query.is_deterministic => Move::Done,
                None => self.balance(proof, query.negative, &is_barred),
            };
            match next {
                Move::Went => {}
                Move::Done => {
                    let mut kind = Vec::with_capacity(self.trail.len());
                    kind.extend(self.trail.iter().filter(|set| set.is_true).map(|set| set.atom));
                    return Ok(Ok(kind));
                }
                Move::Conflict(atoms, core) => {
                    self.deadline.spend(atoms.len() + self.trail.len() / 4)?;
                    if let Some(core) = self.backjump(atoms, core, &is_barred) {
                        return Ok(Err(core));
                    }
                }
            }
        }
    }

    fn value(&self, atom: Atom) -> Option<bool> {
        self.places[atom].map(|place| self.trail[place as usize].is_true)
    }

    fn assign(&mut self, atom: Atom, is_true: bool, reason: Reason) {
        self.places[atom] = Some(self.trail.len() as u32);
        self.trail.push(Assignment { atom, is_true, reason });
        if !is_true {
            return;
        }
        for &id in &self.occurrences.bodies[atom] {
            let watch = &mut self.watches[id];
            watch.lacks_body -= 1;
            if watch.lacks_body == 0 {
                if watch.is_choice { &mut self.choices } else { &mut self.forced }.push(id);
            }
        }
        self.occurrences.choices[atom].iter().for_each(|&id| self.watches[id].lacks_head -= 1);
    }

    fn retreat(&mut self, level: Level) {
        for Assignment { atom, is_true, .. } in self.trail.drain(level.trail..) {
            self.places[atom] = None;
            if is_true {
                self.occurrences.bodies[atom]
                    .iter()
                    .for_each(|&id| self.watches[id].lacks_body += 1);
                self.occurrences.choices[atom]
                    .iter()
                    .for_each(|&id| self.watches[id].lacks_head += 1);
            }
        }
        self.forced.clear();
        self.choices.truncate(level.choices);
        self.cursor = level.cursor;
    }

    fn choose(&mut self, atom: Atom) -> Move {
        self.levels.push(Level {
            trail: self.trail.len(),
            choices: self.choices.len(),
            cursor: self.cursor,
        });
        self.assign(atom, true, Reason::Choice);
        Move::Went
    }

    fn open_choice(&mut self) -> Option<RuleId> {
        let is_open = |&id: &RuleId| self.watches[id].lacks_head > 0;
        self.cursor += self.choices[self.cursor..].iter().position(is_open)?;
        let open = self.choices[self.cursor..].iter().take(LOOKAHEAD).copied().filter(is_open);
        open.min_by_key(|&id| self.theory.rule(id).head.len())
    }

    fn apply(
        &mut self,
        id: RuleId,
        is_barred: &impl Fn(Atom) -> bool,
        costs: &HashMap<Atom, &IBig>,
    ) -> Move {
        if let Some(atom) =
            self.watches[id].only.filter(|&atom| self.places[atom].is_none() && !is_barred(atom))
        {
            self.assign(atom, true, Reason::Rule(id));
            return Move::Went;
        }
        let rule = self.theory.rule(id);
        let met = match rule.is_choice() {
            true => (rule.then as i32 - self.watches[id].lacks_head) as usize,
            false => rule.head.iter().filter(|&&atom| self.value(atom) == Some(true)).count(),
        };
        let Some(needed) = rule.then.checked_sub(met).filter(|&needed| needed > 0) else {
            return Move::Went;
        };
        let open = rule
            .head
            .iter()
            .copied()
            .filter(|&atom| self.places[atom].is_none() && !is_barred(atom));
        let options: smallvec::SmallVec<[Atom; 4]> = open.clone().take(needed + 1).collect();
        if options.len() < needed {
            let (mut atoms, mut core) = (Vec::new(), Core::default());
            self.explain(id, self.trail.len() as u32, is_barred, &mut atoms, &mut core);
            return Move::Conflict(atoms, core);
        }
        if options.len() == needed {
            options.into_iter().for_each(|atom| self.assign(atom, true, Reason::Rule(id)));
            return Move::Went;
        }
        if costs.is_empty() && self.weights.is_empty() {
            return self.choose(options[0]);
        }
        let cost = |atom: &Atom| {
            let limited: IBig =
                self.weights.get(atom).into_iter().flatten().map(|(_, weight)| weight).sum();
            (costs.get(atom).map_or(IBig::ZERO, |&cost| cost.clone()), limited)
        };
        self.choose(open.min_by_key(cost).unwrap_or(options[0]))
    }

    /// Once the rules are met, brings down a sum that is too high.
    fn balance(
        &mut self,
        proof: &Proof,
        negative: Option<&Sum>,
        is_barred: &impl Fn(Atom) -> bool,
    ) -> Move {
        let mut totals: std::collections::BTreeMap<LimitId, IBig> = Default::default();
        for set in self.trail.iter().filter(|set| set.is_true && !self.weights.is_empty()) {
            self.weights
                .get(&set.atom)
                .into_iter()
                .flatten()
                .for_each(|(limit, weight)| *totals.entry(*limit).or_default() += weight);
        }
        let limits =
            totals.into_iter().map(|(limit, total)| (Some(limit), &proof.limits[limit].0, total));
        let total = |sum: &Sum| {
            sum.iter()
                .filter(|term| self.value(term.0) == Some(true))
                .map(|term| &term.1)
                .sum::<IBig>()
        };
        let mut sums = limits.chain(negative.map(|sum| (None, sum, total(sum) + 1)));
        let Some((limit, sum, excess)) = sums.find(|(.., excess)| *excess > IBig::ZERO) else {
            return Move::Done;
        };
        let is_open = |term: &&(Atom, IBig)| {
            term.1 < IBig::ZERO && self.places[term.0].is_none() && !is_barred(term.0)
        };
        let mut slack = excess + sum.iter().filter(is_open).map(|term| &term.1).sum::<IBig>();
        if let Some(&(atom, _)) =
            sum.iter().filter(is_open).min_by_key(|term| &term.1).filter(|_| slack <= IBig::ZERO)
        {
            return self.choose(atom);
        }
        let (mut atoms, mut core) =
            (Vec::new(), Core { limits: limit.into_iter().collect(), ..Core::default() });
        for (atom, weight) in sum {
            let is_positive = *weight > IBig::ZERO;
            let size = if is_positive { weight.clone() } else { -weight };
            let hurts =
                self.value(*atom) == Some(is_positive) || (!is_positive && is_barred(*atom));
            if hurts && size < slack {
                slack -= size;
            } else if hurts {
                if self.places[*atom].is_some() { &mut atoms } else { &mut core.empties }
                    .push(*atom);
            }
        }
        Move::Conflict(atoms, core)
    }

    /// What made a rule fire, and left it no other option, before a place on the trail.
    fn explain(
        &self,
        id: RuleId,
        before: u32,
        is_barred: &impl Fn(Atom) -> bool,
        atoms: &mut Vec<Atom>,
        core: &mut Core,
    ) {
        let rule = self.theory.rule(id);
        let was = |atom: Atom, value| {
            self.places[atom].is_some_and(|place| place < before) && self.value(atom) == Some(value)
        };
        core.rules.push(id);
        atoms.extend(rule.body.iter().filter(|&&atom| was(atom, true)).take(rule.given));
        atoms.extend(rule.head.iter().filter(|&&atom| was(atom, false)));
        core.empties.extend(rule.head.iter().filter(|&&atom| is_barred(atom)));
    }

    /// Takes back the last choice that had a part in a conflict. Returns the core if none had.
    fn backjump(
        &mut self,
        mut atoms: Vec<Atom>,
        mut core: Core,
        is_barred: &impl Fn(Atom) -> bool,
    ) -> Option<Core> {
        let (mut seen, mut choices) = (foldhash::HashSet::default(), Vec::new());
        while let Some(atom) = atoms.pop() {
            let Some(place) = self.places[atom].filter(|_| seen.insert(atom)) else { continue };
            match &self.trail[place as usize].reason {
                Reason::Goal => {}
                Reason::Choice => choices.push(place),
                Reason::Rule(rule) => self.explain(*rule, place, is_barred, &mut atoms, &mut core),
                Reason::Refuted(refutation) => {
                    atoms.extend(refutation.0.iter().map(|&place| self.trail[place as usize].atom));
                    core.absorb(&refutation.1);
                }
            }
        }
        core.tidy();
        choices.sort_unstable();
        let Some(last) = choices.pop() else { return Some(core) };
        let refuted = self.trail[last as usize].atom;
        let kept = self.levels.partition_point(|level| {
            choices.last().is_some_and(|&place| level.trail <= place as usize)
        });
        self.retreat(self.levels[kept]);
        self.levels.truncate(kept);
        self.assign(refuted, false, Reason::Refuted(Box::new((choices, core))));
        None
    }
}
