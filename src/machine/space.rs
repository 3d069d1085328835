//! A system's configurations as numbers, one for each machine, and its steps as a table that fills as it is used.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::code::Mode;
use super::local::{Doubt, Local, Step, Stimulus, TooLong};
use super::system::System;
use super::table::{Message, Signals};

/// The most configurations of single machines, which take far more room than a system's. Large ones count as several, as do
/// those with many steps.
const MAX_LOCALS: usize = 1_000_000;

pub struct Space<'a> {
    pub system: &'a System<'a>,
    pub signals: &'a Signals,
    pub queue_size: usize,
    /// The environment also offers the events that a machine would defer. A search can do without: it may offer
    /// them later instead.
    pub offers_deferred: bool,
    /// By member.
    machines: Vec<Machine>,
    pub moves: Vec<Move>,
    /// By move.
    pub steps: Vec<Step>,
    letters: Vec<Letter>,
    letter_numbers: HashMap<Letter, u32>,
    locals: usize,
}

#[derive(Default)]
struct Machine {
    locals: Vec<Local>,
    numbers: HashMap<Local, u32>,
    /// By local.
    rows: Vec<Row>,
}

#[derive(Default)]
struct Row {
    menu: Option<Menu>,
    /// For each letter that has come so far: the local after it.
    deliveries: SmallVec<[(u32, Result<u32, Mishap>); 4]>,
}

/// The moves that one machine can make.
#[derive(Clone)]
pub struct Menu {
    pub moves: Range<u32>,
    pub starts: bool,
    pub has_own: bool,
    pub timers: u32,
}

/// A message on its way to a member.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Letter {
    pub member: usize,
    pub message: Message,
    pub is_reply: bool,
}

/// What the search needs of a step.
pub struct Move {
    pub member: u32,
    pub next: u32,
    /// Each with its member.
    letters: SmallVec<[(u32, u32); 2]>,
    /// A bit for each member that it touches. Moves that share none can swap places.
    pub footprint: u64,
    pub is_own: bool,
    pub is_timer: bool,
    pub is_doubtful: bool,
    /// Its first being made must be noted.
    pub is_new: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mishap {
    Overflow(u32),
    BadReply(u32),
}

impl<'a> Space<'a> {
    pub fn new(system: &'a System, signals: &'a Signals, queue_size: usize) -> Self {
        let machines = system.members.iter().map(|_| Machine::default()).collect();
        let mut space = Self {
            system,
            signals,
            queue_size,
            offers_deferred: false,
            machines,
            moves: Vec::new(),
            steps: Vec::new(),
            letters: Vec::new(),
            letter_numbers: HashMap::default(),
            locals: 0,
        };
        system
            .members
            .iter()
            .enumerate()
            .for_each(|(number, member)| _ = space.number(number, Local::new(member.table)));
        space
    }

    /// The first configuration, and the moves that were made to reach it: starts that can go only one way, in silence.
    pub fn start(&mut self) -> Result<(Vec<u32>, Vec<u32>), TooLong> {
        let (mut state, mut made) = (vec![0; self.machines.len()], Vec::new());
        for (member, local) in state.iter_mut().enumerate() {
            let moves = self.menu(member, 0)?.moves;
            let only = &self.moves[moves.start as usize];
            if moves.len() == 1 && only.letters.is_empty() && !only.is_doubtful {
                *local = only.next;
                made.push(moves.start);
            }
        }
        Ok((state, made))
    }

    pub fn local(&self, member: usize, number: u32) -> &Local {
        &self.machines[member].locals[number as usize]
    }

    pub fn get_longest_queue(&self) -> usize {
        let locals = self.machines.iter().flat_map(|machine| &machine.locals);
        locals.map(|local| local.queue.len() + local.deferred.len()).max().unwrap_or(0)
    }

    pub fn letter(&self, number: u32) -> Letter {
        self.letters[number as usize]
    }

    pub fn letters_of(&self, step: u32) -> impl Iterator<Item = Letter> {
        self.moves[step as usize].letters.iter().map(|&(_, letter)| self.letter(letter))
    }

    fn number(&mut self, member: usize, local: Local) -> u32 {
        let machine = &mut self.machines[member];
        *machine.numbers.entry(local).or_insert_with_key(|local| {
            self.locals += 1
                + (local.active.len()
                    + local.values.len()
                    + local.queue.len()
                    + local.deferred.len())
                    / 8;
            machine.locals.push(local.clone());
            machine.rows.push(Row::default());
            machine.locals.len() as u32 - 1
        })
    }

    #[inline]
    pub fn menu(&mut self, member: usize, local: u32) -> Result<Menu, TooLong> {
        match &self.machines[member].rows[local as usize].menu {
            Some(menu) => Ok(menu.clone()),
            None => self.compile(member, local),
        }
    }

    #[cold]
    fn compile(&mut self, number: usize, local: u32) -> Result<Menu, TooLong> {
        if self.locals > MAX_LOCALS {
            return Err(TooLong("one machine alone has too many configurations"));
        }
        let (system, first) = (self.system, self.moves.len() as u32);
        let member = &system.members[number];
        let steps = self.local(number, local).steps(
            member.table,
            self.signals,
            &member.natives,
            self.offers_deferred,
        )?;
        self.locals += steps.len() / 3;
        let stimuli = || steps.iter().map(|(step, _)| step.stimulus);
        let menu = Menu {
            moves: first..first + steps.len() as u32,
            starts: stimuli().any(|stimulus| stimulus == Stimulus::Start),
            has_own: stimuli().any(|stimulus| !stimulus.is_native()),
            timers: itertools::Itertools::dedup(stimuli().filter(|stimulus| stimulus.is_timer()))
                .count() as u32,
        };
        for (mut step, mut next) in steps {
            let mut letters = SmallVec::new();
            for send in &step.sends {
                let own = (send.mode != Mode::Reply).then_some((number, None));
                let route = send.port.map_or(own.as_slice(), |port| &member.routes[port]);
                // The environment answers every call.
                next.call
                    .iter_mut()
                    .filter(|_| send.mode == Mode::Call)
                    .for_each(|call| call.is_answered = route.is_empty());
                for &(member, port) in route {
                    let letter = Letter {
                        member,
                        message: Message { port, signal: send.signal },
                        is_reply: send.mode == Mode::Reply,
                    };
                    let letter = *self.letter_numbers.entry(letter).or_insert_with(|| {
                        self.letters.push(letter);
                        self.letters.len() as u32 - 1
                    });
                    letters.push((member as u32, letter));
                }
            }
            let sending =
                step.skipped_code.iter().find(|element| member.sending_code.contains(element));
            step.doubt = step.doubt.or(sending.copied().map(Doubt::Code));
            step.doubt = step.doubt.or(system
                .approximated
                .first()
                .copied()
                .filter(|_| step.stimulus == Stimulus::Start)
                .map(Doubt::Approximated));
            let guess =
                member.guesses.iter().find(|guess| step.stimulus == Stimulus::Native(guess.0));
            step.doubt = step.doubt.or(guess.map(|guess| Doubt::Code(guess.1)));
            // When a start or a timer may come depends on all the machines.
            let is_global = menu.starts || step.stimulus.is_timer();
            let touched = letters.iter().map(|letter: &(u32, u32)| letter.0).chain([number as u32]);
            let footprint = if is_global {
                u64::MAX
            } else {
                touched.fold(0, |bits, member| bits | 1 << (member % 64))
            };
            let next = self.number(number, next);
            self.moves.push(Move {
                member: number as u32,
                next,
                letters,
                footprint,
                is_own: !step.stimulus.is_native(),
                is_timer: step.stimulus.is_timer(),
                is_doubtful: step.doubt.is_some(),
                is_new: true,
            });
            self.steps.push(step);
        }
        self.machines[number].rows[local as usize].menu = Some(menu.clone());
        Ok(menu)
    }

    #[inline]
    pub fn apply(&mut self, state: &mut [u32], step: u32) -> Result<(), Mishap> {
        let made = &self.moves[step as usize];
        state[made.member as usize] = made.next;
        for place in 0..made.letters.len() {
            let (member, letter) = self.moves[step as usize].letters[place];
            let local = &mut state[member as usize];
            let known = self.machines[member as usize].rows[*local as usize]
                .deliveries
                .iter()
                .find(|delivery| delivery.0 == letter);
            *local = match known {
                Some(delivery) => delivery.1,
                None => self.deliver(*local, letter),
            }?;
        }
        Ok(())
    }

    #[cold]
    fn deliver(&mut self, local: u32, number: u32) -> Result<u32, Mishap> {
        let Letter { member, message, is_reply } = self.letter(number);
        let mut next = self.local(member, local).clone();
        let outcome = if is_reply {
            let call = next.call.as_mut().filter(|call| {
                !call.is_answered && message.port.is_none_or(|port| call.port == Some(port))
            });
            call.map(|call| call.is_answered = true).ok_or(Mishap::BadReply(number))
        } else {
            next.queue.push(message);
            (next.queue.len() + next.deferred.len() <= self.queue_size)
                .then_some(())
                .ok_or(Mishap::Overflow(number))
        };
        let outcome = outcome.map(|()| self.number(member, next));
        self.machines[member].rows[local as usize].deliveries.push((number, outcome));
        outcome
    }
}
