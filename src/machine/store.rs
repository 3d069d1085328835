//! A set of configurations, numbered in the order of their coming, in as few bytes as they need.

use std::hash::BuildHasher;

use hashbrown::HashTable;

pub struct Store {
    /// The numbers in one configuration.
    length: usize,
    /// The bytes of each number.
    width: usize,
    bytes: Vec<u8>,
    /// Each configuration's hash, and its number.
    table: HashTable<(u32, u32)>,
    hasher: foldhash::fast::FixedState,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Store {
    pub fn new(length: usize) -> Self {
        Self {
            length,
            width: 1,
            bytes: Vec::new(),
            table: HashTable::new(),
            hasher: Default::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn get_byte_count(&self) -> usize {
        self.bytes.len()
    }

    pub fn read(&self, number: u32, state: &mut [u32]) {
        let bytes = &self.bytes[number as usize * self.length * self.width..];
        match self.width {
            1 => state.iter_mut().zip(bytes).for_each(|(local, &byte)| *local = byte.into()),
            width => state.iter_mut().zip(bytes.chunks_exact(width)).for_each(|(local, bytes)| {
                *local = bytes.iter().rfold(0, |sum, &byte| sum << 8 | u32::from(byte))
            }),
        }
    }

    /// The configuration's number, which is the old `len` if it is new.
    pub fn add(&mut self, state: &[u32]) -> u32 {
        while u64::from(state.iter().fold(0, |all, local| all | local)) >> (8 * self.width) != 0 {
            self.bytes = self
                .bytes
                .chunks_exact(self.width)
                .flat_map(|bytes| bytes.iter().copied().chain([0]))
                .collect();
            self.width += 1;
        }
        let (end, size, number) = (self.bytes.len(), self.length * self.width, self.len() as u32);
        match self.width {
            1 => self.bytes.extend(state.iter().map(|&local| local as u8)),
            width => state
                .iter()
                .for_each(|local| self.bytes.extend_from_slice(&local.to_le_bytes()[..width])),
        }
        let hash = self.hasher.hash_one(state) as u32;
        let is_same = |known: &(u32, u32)| {
            known.0 == hash && self.bytes[known.1 as usize * size..][..size] == self.bytes[end..]
        };
        let found = self
            .table
            .entry(spread(hash), is_same, |known| spread(known.0))
            .or_insert((hash, number))
            .get()
            .1;
        if found != number {
            self.bytes.truncate(end);
        }
        found
    }
}
