//! Questions about one object, and their logic.

use itertools::Itertools;

use super::concept;
use crate::model::ClassifierId;
use crate::ontology::{Condition, Role};

/// An invariant that needs more clauses is not checked.
const MAX_CLAUSES: usize = 512;

/// All must hold, each by one of its conditions. None, if there would be too many.
type Clauses = Option<Vec<Vec<Condition>>>;

/// A question about one object, as the clauses for each answer.
#[derive(Clone)]
pub struct Test {
    pub holds: Clauses,
    fails: Clauses,
}

impl Test {
    pub fn constant(value: bool) -> Self {
        Self { holds: Some(Vec::new()), fails: Some(vec![Vec::new()]) }.equals(value)
    }

    pub fn is(class: ClassifierId) -> Self {
        let only = |condition| Some(vec![vec![condition]]);
        Self {
            holds: only(Condition::Is(concept(class))),
            fails: only(Condition::IsNot(concept(class))),
        }
    }

    /// The links in some roles add up to `count` at least.
    pub fn at_least(roles: &[Role], count: i128) -> Option<Self> {
        if count <= 0 {
            return Some(Self::constant(true));
        }
        let count = u64::try_from(count).ok()?;
        // Each way to share one link fewer is exceeded, or else each way to share the count is not met.
        let exceeded = |role, share| Some(Condition::AtLeast(role, share + 1));
        let unmet = |role, share: u64| Some(Condition::AtMost(role, share.checked_sub(1)?));
        Some(Self { holds: shares(roles, count - 1, exceeded), fails: shares(roles, count, unmet) })
    }

    pub fn equals(self, value: bool) -> Self {
        if value { self } else { self.not() }
    }

    pub fn not(self) -> Self {
        Self { holds: self.fails, fails: self.holds }
    }

    pub fn and(self, other: Self) -> Self {
        let both = self.holds.zip(other.holds).map(|(first, second)| [first, second].concat());
        let either = self
            .fails
            .zip(other.fails)
            .filter(|(first, second)| first.len() * second.len() <= MAX_CLAUSES);
        let either = either.map(|(first, second)| {
            let merged = |(first, second): (&Vec<_>, &Vec<_>)| {
                first.iter().chain(second).copied().sorted().dedup().collect()
            };
            first
                .iter()
                .cartesian_product(&second)
                .map(merged)
                .filter(|clause: &Vec<_>| !is_trivial(clause))
                .collect()
        });
        Self { holds: both.filter(|clauses| clauses.len() <= MAX_CLAUSES), fails: either }
    }

    pub fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let clauses = |then: Self, otherwise| {
            self.clone().not().or(then).and(self.clone().or(otherwise)).holds
        };
        Self {
            holds: clauses(then.clone(), otherwise.clone()),
            fails: clauses(then.not(), otherwise.not()),
        }
    }
}

fn is_trivial(clause: &[Condition]) -> bool {
    clause.iter().array_combinations().any(|pair| match pair {
        [Condition::Is(class), Condition::IsNot(other)] => class == other,
        [Condition::AtLeast(role, least), Condition::AtMost(other, most)] => {
            role == other && least - 1 <= *most
        }
        _ => false,
    })
}

/// One clause for each way to share `total` among the roles.
fn shares(
    roles: &[Role],
    total: u64,
    condition: impl Fn(Role, u64) -> Option<Condition>,
) -> Clauses {
    let mut ways = vec![(Vec::new(), total)];
    for (place, &role) in roles.iter().enumerate() {
        let condition = &condition;
        let extended = ways.iter().flat_map(|(clause, left): &(Vec<_>, u64)| {
            let least = if place + 1 == roles.len() { *left } else { 0 };
            (least..=*left).map(move |share| {
                (clause.iter().copied().chain(condition(role, share)).collect(), left - share)
            })
        });
        ways = Some(extended.take(MAX_CLAUSES + 1).collect_vec())
            .filter(|ways| ways.len() <= MAX_CLAUSES)?;
    }
    Some(ways.into_iter().filter(|way| way.1 == 0).map(|way| way.0).collect())
}
