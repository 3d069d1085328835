//! The ids in a file, and the elements that they stand for.
//!
//! They are noted as they are met and looked up together afterwards. In a tight loop the processor
//! overlaps the cache misses, which are most of the cost of reading a large model.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::document::NodeId;
use crate::model::{Text, Texts};
use crate::parallel::side_by_side;

/// One mention of an id. One that lies in another file is spelled `file#id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol(u32);

struct Mention {
    text: Text,
    hash: u32,
    node: Option<NodeId>,
}

/// Mentions of one id that lie this close together share a symbol.
const RECENT: usize = 1 << 8;

pub struct Ids {
    mentions: Vec<Mention>,
    recent: [u32; RECENT],
    /// Definitions that are not in the table yet.
    pending: Vec<(Symbol, NodeId)>,
    /// The mentions that have been looked up in the table as it is.
    resolved: usize,
    table: HashTable<(Symbol, u32)>,
    hasher: foldhash::fast::RandomState,
}

impl Default for Ids {
    fn default() -> Self {
        Self {
            mentions: Vec::new(),
            recent: [0; RECENT],
            pending: Vec::new(),
            resolved: 0,
            table: HashTable::new(),
            hasher: Default::default(),
        }
    }
}

impl Ids {
    pub fn mention(&mut self, id: &str, texts: &mut Texts) -> Symbol {
        let hash = self.hasher.hash_one(id) as u32;
        let recent = &mut self.recent[hash as usize % RECENT];
        if !self
            .mentions
            .get(*recent as usize)
            .is_some_and(|known| known.hash == hash && texts[known.text] == *id)
        {
            *recent = self.mentions.len() as u32;
            self.mentions.push(Mention { text: texts.add(id), hash, node: None });
        }
        Symbol(*recent)
    }

    pub fn define(&mut self, symbol: Symbol, node: NodeId) {
        self.pending.push((symbol, node));
    }

    /// Ties each mention to its element. A repeated id stays with the first that is not `is_weak`.
    pub fn resolve(&mut self, texts: &Texts, is_weak: impl Fn(NodeId) -> bool) {
        let known = std::mem::replace(&mut self.resolved, self.mentions.len());
        let known = if self.pending.is_empty() { known } else { 0 };
        let Self { mentions, table, .. } = self;
        table.reserve(self.pending.len(), |entry| widen(entry.1));
        for (symbol, node) in std::mem::take(&mut self.pending) {
            let Mention { text, hash, .. } = mentions[symbol.0 as usize];
            let is_same = |known: &(Symbol, u32)| {
                known.1 == hash && texts[mentions[known.0.0 as usize].text] == texts[text]
            };
            let first = table
                .entry(widen(hash), is_same, |entry| widen(entry.1))
                .or_insert((symbol, hash))
                .get()
                .0;
            let defined = &mut mentions[first.0 as usize].node;
            *defined = defined.filter(|&earlier| !is_weak(earlier)).or(Some(node));
        }
        let middle = known.midpoint(self.mentions.len());
        let (first, second) = side_by_side(
            (middle - known) / 4,
            || self.look_up(known..middle, texts),
            || self.look_up(middle..self.mentions.len(), texts),
        );
        first
            .into_iter()
            .chain(second)
            .for_each(|(place, node)| self.mentions[place as usize].node = node);
    }

    /// What those mentions that have no element yet stand for.
    fn look_up(&self, places: std::ops::Range<usize>, texts: &Texts) -> Vec<(u32, Option<NodeId>)> {
        // Matching hashes first, and texts afterwards, keeps each loop free of dependent loads.
        let open = self.mentions[places.clone()]
            .iter()
            .zip(places)
            .filter(|(mention, _)| mention.node.is_none());
        let candidate = |(mention, place): (&Mention, usize)| {
            Some((
                place as u32,
                self.table.find(widen(mention.hash), |known| known.1 == mention.hash)?.0,
            ))
        };
        let candidates: Vec<_> = open.filter_map(candidate).collect();
        let defined: Vec<_> = candidates
            .into_iter()
            .map(|(place, candidate)| (place, &self.mentions[candidate.0 as usize]))
            .map(|(place, defined)| (place, defined.text, defined.node))
            .collect();
        let confirmed = |(place, text, node): (u32, Text, _)| {
            let id = &texts[self.mentions[place as usize].text];
            (place, if texts[text] == *id { node } else { self.find(id, texts) })
        };
        defined.into_iter().map(confirmed).collect()
    }

    pub fn find(&self, id: &str, texts: &Texts) -> Option<NodeId> {
        let hash = self.hasher.hash_one(id) as u32;
        self.named(
            self.table
                .find(widen(hash), |known| known.1 == hash && texts[self.spelling(known.0)] == *id)?
                .0,
        )
    }

    pub fn named(&self, symbol: Symbol) -> Option<NodeId> {
        self.mentions[symbol.0 as usize].node
    }

    pub fn spelling(&self, symbol: Symbol) -> Text {
        self.mentions[symbol.0 as usize].text
    }

    /// The ids that are referred to, but that no element here has.
    pub fn dangling(&self) -> impl Iterator<Item = Text> {
        self.mentions.iter().filter(|mention| mention.node.is_none()).map(|mention| mention.text)
    }
}

/// The table reads both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
