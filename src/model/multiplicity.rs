//! How many values a property may have.

use std::fmt;

use itertools::Itertools;

/// An upper bound. The order is that of what it allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Upper {
    Limited(u64),
    Unlimited,
}

impl Upper {
    pub fn limit(self) -> Option<u64> {
        match self {
            Self::Limited(limit) => Some(limit),
            Self::Unlimited => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Multiplicity {
    pub lower: u64,
    pub upper: Upper,
    /// For a list such as `1,3..5`: the allowed counts on either side of each gap, here `(1, 3)`.
    pub gaps: Box<[(u64, u64)]>,
    /// The file states no bound, so these are the tool's default.
    pub is_assumed: bool,
}

impl Multiplicity {
    pub fn new(lower: u64, upper: Upper) -> Self {
        Self { lower, upper, gaps: Box::default(), is_assumed: false }
    }

    pub fn any() -> Self {
        Self::new(0, Upper::Unlimited)
    }

    /// The union of ranges, or `None` if there are none.
    pub fn union(mut ranges: Vec<(u64, Upper)>) -> Option<Self> {
        ranges.sort_unstable();
        let (&(lower, mut upper), rest) = ranges.split_first()?;
        let mut gaps = Vec::new();
        for &(from, to) in rest {
            gaps.extend(upper.limit().filter(|&last| last + 1 < from).map(|last| (last, from)));
            upper = upper.max(to);
        }
        Some(Self { gaps: gaps.into(), ..Self::new(lower, upper) })
    }

    /// As it is drawn, and says so if the file does not state it.
    pub fn marked(&self) -> String {
        format!("{self}{}", if self.is_assumed { " (assumed)" } else { "" })
    }

    pub fn is_inverted(&self) -> bool {
        Upper::Limited(self.lower) > self.upper
    }
}

impl fmt::Display for Upper {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Limited(limit) => limit.fmt(f),
            Self::Unlimited => f.write_str("*"),
        }
    }
}

impl fmt::Display for Multiplicity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lowers = [self.lower].into_iter().chain(self.gaps.iter().map(|gap| gap.1));
        let uppers = self.gaps.iter().map(|gap| Upper::Limited(gap.0)).chain([self.upper]);
        let ranges = lowers.zip(uppers).format_with(", ", |(lower, upper), write| {
            if Upper::Limited(lower) == upper {
                write(&lower)
            } else {
                write(&format_args!("{lower}..{upper}"))
            }
        });
        write!(f, "{ranges}")
    }
}
