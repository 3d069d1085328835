//! Why there is no verdict.

use std::borrow::Cow;

use serde::Serialize;

use crate::model::Element;

/// A class, an association or a behaviour without a verdict, or the omitted input that prevents one.
#[derive(Clone, Debug)]
pub struct Undecided {
    pub element: Element,
    pub cause: UndecidedCause,
    pub reason: Cow<'static, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum UndecidedCause {
    Time,
    Method,
    /// Something was left out or approximated, and a finding names it.
    Skipped,
}

impl Undecided {
    pub fn new(
        element: Element,
        cause: UndecidedCause,
        reason: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { element, cause, reason: reason.into() }
    }
}
