//! The one type of finding, and the table of rules. Knows nothing of what produces them.

mod rules;
mod undecided;

use serde::{Deserialize, Serialize};

pub use rules::*;
pub use undecided::{Undecided, UndecidedCause};

use crate::model::{Cause, Change, Element, Model, Unchecked};
use crate::trace::{Sequence, Trace};

/// How much a finding matters. Errors come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The model cannot be right.
    Error,
    /// It is probably not what its author meant.
    Warning,
    /// It is worth knowing.
    Note,
}

impl Severity {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// Something that a check has to say about a model.
#[derive(Debug)]
pub struct Finding {
    /// The rule that the model breaks.
    pub rule: &'static Rule,
    /// The rule's severity, unless the settings change it.
    pub severity: Severity,
    /// One line that says what is wrong.
    pub message: String,
    /// What it is about. There is one at least, and the first is its place.
    pub(crate) elements: Vec<Element>,
    pub(crate) argument: Vec<Remark>,
    /// For a conflict: the constraints that together make the first element dead.
    pub(crate) causes: Vec<Cause>,
    /// What else is dead because of it.
    pub(crate) consequences: Vec<Element>,
    pub(crate) repairs: Vec<Repair>,
    /// For a fault in a behaviour: a run that shows it.
    pub(crate) trace: Option<Trace>,
    /// It names why a verdict is undecided, so accepting the finding accepts that verdict.
    pub(crate) explains_undecided: bool,
}

/// A sentence of an argument.
#[derive(Debug)]
pub struct Remark {
    pub text: String,
    /// The elements that state it.
    pub sources: Vec<Element>,
    /// What follows from it.
    pub consequence: Option<String>,
}

/// Edits after which a finding's first element is live.
#[derive(Debug)]
pub struct Repair {
    pub message: String,
    pub changes: Vec<Change>,
}

impl Finding {
    pub(crate) fn new(rule: &'static Rule, elements: Vec<Element>, message: String) -> Self {
        let severity = rule.severity;
        Self {
            rule,
            severity,
            message,
            elements,
            argument: Vec::new(),
            causes: Vec::new(),
            consequences: Vec::new(),
            repairs: Vec::new(),
            trace: None,
            explains_undecided: false,
        }
    }

    /// Names a part of a behaviour that leaves its verdict undecided.
    pub(crate) fn for_skipped_behaviour(model: &Model, skipped: &Unchecked) -> Self {
        let message = format!("{} is not checked: {}", model.the(skipped.element), skipped.reason);
        Self {
            explains_undecided: true,
            ..Self::new(&UNCHECKED_BEHAVIOUR, vec![skipped.element], message)
        }
    }

    /// Its argument, one sentence at a time.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        self.argument.iter().map(Remark::sentence)
    }

    /// Its repairs, the likeliest first.
    pub fn fixes(&self) -> impl Iterator<Item = &str> {
        self.repairs.iter().map(|repair| repair.message.as_str())
    }

    pub(crate) fn sequence(&self) -> Option<&Sequence> {
        match &self.trace {
            Some(Trace::Messages(sequence)) => Some(sequence),
            _ => None,
        }
    }
}

impl Remark {
    pub fn new(text: String, sources: impl IntoIterator<Item = Element>) -> Self {
        Self { text, sources: sources.into_iter().collect(), consequence: None }
    }

    pub fn sentence(&self) -> String {
        match &self.consequence {
            Some(consequence) => format!("{}, {consequence}.", self.text),
            None => format!("{}.", self.text),
        }
    }
}
