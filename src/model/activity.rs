//! Activities, as they are drawn.

use super::{Element, Text};

#[derive(Debug)]
pub struct Activity {
    pub element: Element,
    pub nodes: Vec<Node>,
    pub flows: Vec<Flow>,
    pub partitions: Vec<Element>,
}

#[derive(Debug)]
pub struct Node {
    pub element: Element,
    pub kind: NodeKind,
    pub partition: Option<Element>,
    /// The name of the activity that it calls.
    pub calls: Text,
    /// Its code, or None if it may change anything.
    pub body: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Initial,
    Action,
    /// An action that waits for an event.
    Accept,
    Decision,
    Merge,
    Fork,
    Join,
    Final,
    FlowFinal,
    /// An object node, or a pin that several flows share.
    Object,
    /// It keeps what it gets, and always has something to give.
    Store,
    Parameter,
}

impl NodeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Initial => "initial node",
            Self::Action | Self::Accept => "action",
            Self::Decision => "decision",
            Self::Merge => "merge",
            Self::Fork => "fork",
            Self::Join => "join",
            Self::Final => "final node",
            Self::FlowFinal => "flow final",
            Self::Object => "object node",
            Self::Store => "data store",
            Self::Parameter => "parameter",
        }
    }

    pub fn is_action(self) -> bool {
        matches!(self, Self::Action | Self::Accept)
    }
}

#[derive(Debug)]
pub struct Flow {
    pub element: Element,
    /// Places among the activity's nodes.
    pub source: u32,
    pub target: u32,
    /// Its guard, or else a name that its author gave it.
    pub guard: Text,
    pub kind: FlowKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKind {
    Control,
    Object,
    /// Its target does not wait for it: the value that a decision's guards are compared with, or a flow into an
    /// optional pin.
    Optional,
    /// It leaves an interruptible region, or leads to the handler of an exception.
    Interrupt,
}
