//! What a file contains that takes no part in a verdict.

use std::borrow::Cow;

use super::{Element, Label};

/// Input that a reader could not carry into the model.
#[derive(Debug)]
pub struct Omission {
    /// The element in which it occurs.
    pub label: Label,
    pub kind: OmissionKind,
    /// The bound or the id as written, or for the other kinds the whole reason.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OmissionKind {
    MissingFile,
    /// A referenced file that exists.
    UnreadableFile,
    Id,
    Bound,
    /// An unreadable bound on values that cannot run out.
    ValueBound,
    /// A statement, an element or an attribute that the reader does not understand.
    Unknown,
    /// A model in a notation that says nothing about classes, such as a flowchart.
    OtherNotation,
}

impl Omission {
    pub fn reason(&self) -> String {
        match self.kind {
            OmissionKind::Id => format!("no element has the id `{}`", self.text),
            OmissionKind::Bound | OmissionKind::ValueBound => {
                format!("the bound `{}` is not a number or `*`", self.text)
            }
            _ => self.text.clone(),
        }
    }
}

impl OmissionKind {
    /// Whether the omitted input could change the verdict.
    pub fn is_formal(self) -> bool {
        match self {
            Self::UnreadableFile | Self::Bound | Self::Unknown => true,
            Self::MissingFile | Self::Id | Self::ValueBound | Self::OtherNotation => false,
        }
    }
}

/// An entry of a report's list of what was not checked.
#[derive(Clone, Debug)]
pub struct Unchecked {
    pub element: Element,
    pub reason: Cow<'static, str>,
    /// It could change the verdict on the classes, so a pass is undecided.
    pub is_formal: bool,
}

impl Unchecked {
    pub fn formal(element: Element, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { element, reason: reason.into(), is_formal: true }
    }

    pub fn informal(element: Element, reason: impl Into<Cow<'static, str>>) -> Self {
        Self { is_formal: false, ..Self::formal(element, reason) }
    }
}
