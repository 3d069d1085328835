//! Many short lists in one allocation.

use std::ops::Index;

/// A sequence of lists, numbered from 0.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    items: Vec<T>,
    starts: Vec<u32>,
}

impl<T> Lists<T> {
    /// Appends a list, and returns its number.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) -> usize {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
        self.len() - 1
    }

    /// Makes room for more lists, and for their items.
    pub fn reserve(&mut self, lists: usize, items: usize) {
        self.starts.reserve(lists);
        self.items.reserve(items);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[T]> + ExactSizeIterator + Clone {
        self.starts.windows(2).map(|range| &self.items[range[0] as usize..range[1] as usize])
    }
}

impl<T: Copy> Lists<T> {
    /// Sorts items into `count` lists by their key, keeping their order.
    pub fn grouped<K: Into<usize>>(
        count: usize,
        keyed: impl Iterator<Item = (K, T)> + Clone,
    ) -> Self {
        let keyed = keyed.map(|(key, item)| (key.into(), item));
        let mut starts = vec![0; count + 2];
        let mut filler = None;
        keyed.clone().for_each(|(key, item)| {
            starts[key + 2] += 1;
            filler = Some(item);
        });
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = filler.map_or_else(Vec::new, |item| vec![item; starts[count + 1] as usize]);
        keyed.for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        starts.pop();
        Self { items, starts }
    }
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: vec![0] }
    }
}

impl<T, I: Into<usize>> Index<I> for Lists<T> {
    type Output = [T];

    fn index(&self, list: I) -> &[T] {
        let list = list.into();
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}

/// Defines a number that indexes vectors and [`Lists`], and cannot be taken for another.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0 as usize
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self[id.0 as usize]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.0 as usize]
            }
        }
    };
}

pub(crate) use index_type;

/// A map from small numbers: a vector where most of them are used, and a hash map where few are.
pub enum Slots {
    Dense(Vec<u32>),
    Sparse(foldhash::HashMap<u32, u32>),
}

impl Slots {
    const VACANT: u32 = u32::MAX;

    /// `keys` are those that are expected. Others may follow.
    pub fn expecting(keys: impl Iterator<Item = u32>) -> Self {
        let (count, greatest) =
            keys.fold((0, 0), |(count, greatest), key| (count + 1, key.max(greatest)));
        if count > 0 && greatest / 16 <= count {
            Self::Dense(vec![Self::VACANT; greatest as usize + 1])
        } else {
            Self::Sparse(Default::default())
        }
    }

    #[inline]
    pub fn get(&self, key: u32) -> Option<u32> {
        match self {
            Self::Dense(values) => {
                values.get(key as usize).copied().filter(|&value| value != Self::VACANT)
            }
            Self::Sparse(values) => values.get(&key).copied(),
        }
    }

    pub fn insert(&mut self, key: u32, value: u32) {
        match self {
            Self::Dense(values) => {
                values.resize(values.len().max(key as usize + 1), Self::VACANT);
                values[key as usize] = value;
            }
            Self::Sparse(values) => _ = values.insert(key, value),
        }
    }
}

/// Keeps the first item with each key.
pub fn retain_unique<T>(items: &mut Vec<T>, key: impl Fn(&T) -> u32) {
    let mut seen = Slots::expecting(items.iter().map(&key));
    items.retain(|item| {
        let is_new = seen.get(key(item)).is_none();
        seen.insert(key(item), 0);
        is_new
    });
}
