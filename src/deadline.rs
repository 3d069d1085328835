//! When to give up: at a time, or after an amount of work.

use std::cell::Cell;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, Default)]
pub struct Deadline<'a> {
    end: Option<Instant>,
    budget: Option<&'a Budget>,
}

/// Work that is counted, not timed, so that giving up has the same result on every machine.
/// A unit is about one term of an inequality.
#[derive(Debug)]
pub struct Budget(Cell<usize>);

/// The time or the budget ran out.
#[derive(Clone, Copy, Debug)]
pub struct Timeout;

impl Deadline<'_> {
    pub fn after(timeout: Duration) -> Self {
        Self { end: Instant::now().checked_add(timeout), budget: None }
    }

    pub fn within(self, budget: &Budget) -> Deadline<'_> {
        Deadline { end: self.end, budget: Some(budget) }
    }

    pub fn spend(self, work: usize) -> Result<(), Timeout> {
        self.budget.inspect(|budget| budget.take(work));
        let is_late = self.end.is_some_and(|end| Instant::now() >= end);
        if is_late || self.budget.is_some_and(Budget::is_spent) { Err(Timeout) } else { Ok(()) }
    }
}

impl Budget {
    pub fn new(work: usize) -> Self {
        Self(Cell::new(work))
    }

    pub fn add(&self, work: usize) {
        self.0.update(|left| left + work);
    }

    pub fn take(&self, work: usize) {
        self.0.update(|left| left.saturating_sub(work));
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
