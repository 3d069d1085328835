//! Links the objects of two sides so that each has between its least and its most links.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy)]
pub struct Player {
    pub object: u32,
    pub least: u64,
    pub most: u64,
    pub links: u64,
}

/// Says which pairs may still be linked.
pub trait Ledger {
    fn allows(&self, pair: [u32; 2]) -> bool;
    fn record(&mut self, pair: [u32; 2], is_linked: bool);
}

/// Makes `wanted` links, or more if the players need them. Earlier players are preferred.
pub fn link(
    mut sides: [Vec<Player>; 2],
    wanted: usize,
    ledger: &mut impl Ledger,
) -> Option<Vec<[u32; 2]>> {
    let mut pairs = Vec::new();
    for side in [0, 1] {
        let mut round = Round::new(&mut sides, side, ledger, &mut pairs);
        let mut order: Vec<usize> = (0..round.own.len()).collect();
        order.sort_by_key(|&player| Reverse(round.own[player].least));
        for player in order {
            let Player { least, links, .. } = round.own[player];
            (links..least).try_for_each(|_| round.add(player).or_else(|| round.swap_in(player)))?;
            round.put_back();
        }
    }
    let mut round = Round::new(&mut sides, 0, ledger, &mut pairs);
    let mut growing: Vec<usize> = (0..round.own.len()).collect();
    while round.pairs.len() < wanted {
        growing.retain(|&player| {
            let has_room = round.own[player].links < round.own[player].most;
            let grows = round.pairs.len() >= wanted
                || (has_room && round.add(player).or_else(|| round.swap_in(player)).is_some());
            round.put_back();
            grows
        });
        growing.first()?;
    }
    Some(pairs)
}

/// The neediest partner first, then the least used.
type Priority = (u64, Reverse<u64>, Reverse<usize>);

/// The players of one side choosing partners on the other.
struct Round<'a, L> {
    side: usize,
    own: &'a mut [Player],
    partners: &'a mut [Player],
    open: BinaryHeap<Priority>,
    /// Partners that the current player cannot take.
    aside: Vec<Priority>,
    ledger: &'a mut L,
    pairs: &'a mut Vec<[u32; 2]>,
}

impl<'a, L: Ledger> Round<'a, L> {
    fn new(
        sides: &'a mut [Vec<Player>; 2],
        side: usize,
        ledger: &'a mut L,
        pairs: &'a mut Vec<[u32; 2]>,
    ) -> Self {
        let [first, second] = sides;
        let (own, partners) = if side == 0 { (first, second) } else { (second, first) };
        let open = (0..partners.len()).filter_map(|partner| priority(partners, partner)).collect();
        Self { side, own, partners, open, aside: Vec::new(), ledger, pairs }
    }

    fn pair(&self, own: u32, partner: u32) -> [u32; 2] {
        if self.side == 0 { [own, partner] } else { [partner, own] }
    }

    fn add(&mut self, player: usize) -> Option<()> {
        loop {
            let next @ (.., Reverse(partner)) = self.open.pop()?;
            let pair = self.pair(self.own[player].object, self.partners[partner].object);
            if self.ledger.allows(pair) {
                self.commit(player, partner, pair);
                return Some(());
            }
            self.aside.push(next);
        }
    }

    /// The partners with room are all barred, so takes another link's and gives it one of those.
    fn swap_in(&mut self, player: usize) -> Option<()> {
        let (.., Reverse(partner)) = *self.aside.first()?;
        let (own, spare) = (self.own[player].object, self.partners[partner].object);
        for place in 0..self.pairs.len() {
            let old = self.pairs[place];
            let (taken, given) =
                (self.pair(own, old[1 - self.side]), self.pair(old[self.side], spare));
            if self.ledger.allows(taken) {
                self.ledger.record(taken, true);
                let is_possible = self.ledger.allows(given);
                self.ledger.record(taken, is_possible);
                if is_possible {
                    self.ledger.record(old, false);
                    self.pairs[place] = taken;
                    self.aside.remove(0);
                    self.commit(player, partner, given);
                    return Some(());
                }
            }
        }
        None
    }

    fn commit(&mut self, player: usize, partner: usize, pair: [u32; 2]) {
        self.ledger.record(pair, true);
        self.pairs.push(pair);
        self.own[player].links += 1;
        self.partners[partner].links += 1;
        self.open.extend(priority(self.partners, partner));
    }

    fn put_back(&mut self) {
        self.open.extend(self.aside.drain(..));
    }
}

fn priority(players: &[Player], number: usize) -> Option<Priority> {
    let Player { least, most, links, .. } = players[number];
    (links < most).then_some((least.saturating_sub(links), Reverse(links), Reverse(number)))
}
