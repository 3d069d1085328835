//! Explores the markings of a net, moving one token at a time.
//!
//! No two gates compete for a token, so the order of their moves does not matter, and one order
//! stands for all. Only where that order could go round for ever are the others tried too.

use foldhash::HashMap;
use itertools::Itertools;

use super::net::{Marking, Move, Net};
use crate::deadline::{Deadline, Timeout};
use crate::graph::reachable;
use crate::lists::Lists;

/// The most tokens that the stored markings of one search may have.
const MAX_TOKENS: usize = 30_000_000;

/// What a search looks for. It may remember one number along each run.
pub trait Quest {
    /// Once a gate is allowed, it must stay so.
    fn allows(&self, _gate: u32, _memory: u64) -> bool {
        true
    }

    /// Whether a branch may be taken.
    fn permits(&self, _step: &Move, _memory: u64) -> bool {
        true
    }

    fn remember(&self, _step: &Move, memory: u64) -> u64 {
        memory
    }

    /// Whether a token may also be left where it is for good, which is then remembered as 1 more than its edge.
    fn may_hold(&self, _token: u32) -> bool {
        false
    }

    /// Whether a run that has made this move goes no further.
    fn stops_at(&self, step: &Move) -> bool;

    /// Whether the search is over, once a run has stopped, collided or has no move.
    fn is_found(&self, end: &End) -> bool;
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Stopped,
    /// With what was remembered.
    Empty(u64),
    Stuck,
    /// On this edge.
    Collision(u32),
    /// It can never do any of those.
    Endless,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    marking: Marking,
    memory: u64,
}

/// A move, or else the holding of a token.
type Choice = Result<Move, u32>;

struct Search<'a, Q> {
    net: &'a Net,
    quest: &'a Q,
    numbers: HashMap<State, u32>,
    states: Vec<State>,
    /// For each state but the first: the one before, and the choice made there.
    origins: Vec<Option<(u32, Choice)>>,
    /// From a state to one before it.
    arrivals: Vec<(usize, u32)>,
    /// The states from which a run ends at once.
    ending: Vec<u32>,
    tokens: usize,
}

/// The first run that the quest is after, and its end.
pub fn find(
    net: &Net,
    quest: &impl Quest,
    deadline: Deadline,
) -> Result<Option<(Vec<Move>, End)>, Timeout> {
    let start = State {
        marking: net.start(),
        memory: net.starts().fold(0, |memory, step| quest.remember(&step, memory)),
    };
    let mut search = Search {
        net,
        quest,
        numbers: HashMap::default(),
        states: Vec::new(),
        origins: Vec::new(),
        arrivals: Vec::new(),
        ending: Vec::new(),
        tokens: 0,
    };
    search.store(start, None);
    let (mut next, mut is_full, mut spinning) = (0, Vec::new(), Vec::new());
    loop {
        while let Some(number) =
            spinning.pop().or((next < search.states.len() as u32).then_some(next))
        {
            let is_first_visit = number == next;
            next += u32::from(is_first_visit);
            if search.tokens > MAX_TOKENS
                || (next.is_multiple_of(256) && deadline.spend(0).is_err())
            {
                return Err(Timeout);
            }
            if let Some(found) = search.expand(number, is_first_visit) {
                return Ok(Some(found));
            }
        }
        let earlier = Lists::grouped(search.states.len(), search.arrivals.iter().copied());
        let mut can_end = vec![false; search.states.len()];
        reachable(search.ending.iter().copied(), |state| earlier[state as usize].iter().copied())
            .into_iter()
            .for_each(|state| can_end[state as usize] = true);
        is_full.resize(can_end.len(), false);
        let endless = || can_end.iter().positions(|&can| !can);
        spinning.extend(
            endless()
                .filter(|&state| !std::mem::replace(&mut is_full[state], true))
                .map(|state| state as u32),
        );
        if spinning.is_empty() {
            // The last one lies deepest in its loop.
            let trap = endless().next_back().filter(|_| quest.is_found(&End::Endless));
            return Ok(trap.map(|state| (search.run_to(state as u32, None), End::Endless)));
        }
    }
}

impl<Q: Quest> Search<'_, Q> {
    fn store(&mut self, state: State, origin: Option<(u32, Choice)>) -> u32 {
        *self.numbers.entry(state).or_insert_with_key(|state| {
            self.tokens += state.marking.len() + 16;
            self.states.push(state.clone());
            self.origins.push(origin);
            self.states.len() as u32 - 1
        })
    }

    fn ready<'s>(&'s self, state: &'s State) -> impl Iterator<Item = u32> {
        self.net.ready(&state.marking).filter(|&token| {
            let is_held = state.memory == u64::from(token) + 1 && self.quest.may_hold(token);
            !is_held && self.quest.allows(self.net.edges[token as usize].target, state.memory)
        })
    }

    fn choices(&self, state: &State, token: u32) -> impl Iterator<Item = Choice> {
        let may_hold = state.memory == 0 && state.marking.len() > 1 && self.quest.may_hold(token);
        let memory = state.memory;
        self.net
            .moves(token)
            .filter(move |step| self.quest.permits(step, memory))
            .map(Ok)
            .chain(may_hold.then_some(Err(token)))
    }

    /// Tries the first ready token, or on a second visit all the others.
    fn expand(&mut self, number: u32, is_first_visit: bool) -> Option<(Vec<Move>, End)> {
        let state = &self.states[number as usize];
        let tokens = self.ready(state).skip(usize::from(!is_first_visit)).take(if is_first_visit {
            1
        } else {
            usize::MAX
        });
        let choices = tokens.flat_map(|token| self.choices(state, token)).map(Some).collect_vec();
        let is_at_rest = choices.is_empty() && is_first_visit;
        for choice in choices.into_iter().chain(is_at_rest.then_some(None)) {
            let mut state = self.states[number as usize].clone();
            match self.advance(&mut state, choice, &mut |_| {}) {
                Some(end) if self.quest.is_found(&end) => {
                    return Some((self.run_to(number, choice), end));
                }
                Some(_) => self.ending.push(number),
                None => {
                    let later = self.store(state, choice.map(|choice| (number, choice)));
                    self.arrivals.push((later as usize, number));
                }
            }
        }
        None
    }

    /// Makes a choice, and then the moves that leave none, up to the next choice or turn of a loop.
    fn advance(
        &self,
        state: &mut State,
        mut choice: Option<Choice>,
        note: &mut dyn FnMut(Move),
    ) -> Option<End> {
        let net = self.net;
        loop {
            match choice {
                None => {
                    return Some(if state.marking.is_empty() {
                        End::Empty(state.memory)
                    } else {
                        End::Stuck
                    });
                }
                Some(Err(token)) => state.memory = u64::from(token) + 1,
                Some(Ok(step)) => {
                    note(step);
                    state.memory = self.quest.remember(&step, state.memory);
                    if self.quest.stops_at(&step) {
                        return Some(End::Stopped);
                    }
                    if let Err(edge) = net.apply(&mut state.marking, &step) {
                        return Some(End::Collision(edge));
                    }
                    // Runs meet again at a merge, and go on from there as one.
                    if net.given(&step).iter().any(|&edge| net.turns_back(edge))
                        || (step.from.is_some() && net.incoming[step.gate as usize].len() > 1)
                    {
                        return None;
                    }
                }
            }
            choice = match self.ready(state).next() {
                Some(token) => Some(self.choices(state, token).exactly_one().ok()?),
                None => None,
            };
        }
    }

    fn run_to(&self, number: u32, last: Option<Choice>) -> Vec<Move> {
        let origins = std::iter::successors(self.origins[number as usize], |&(earlier, _)| {
            self.origins[earlier as usize]
        });
        let choices = origins.map(|(_, choice)| choice).collect_vec();
        let (mut state, mut run) = (self.states[0].clone(), self.net.starts().collect_vec());
        for choice in choices.into_iter().rev().chain(last) {
            self.advance(&mut state, Some(choice), &mut |step| run.push(step));
        }
        run
    }
}
