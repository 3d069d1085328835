//! State machines, and the connectors between the parts that run them.

use super::{ClassifierId, Element, PropertyId};

/// A machine, with a copy of each submachine inside the state that uses it.
#[derive(Debug)]
pub struct StateMachine {
    pub element: Element,
    /// The class whose objects run it.
    pub owner: Option<ClassifierId>,
    /// For each region, the state that it is in. Outer ones come first.
    pub regions: Vec<Option<usize>>,
    pub vertices: Vec<Vertex>,
    pub transitions: Vec<Transition>,
}

#[derive(Debug)]
pub struct Vertex {
    pub element: Element,
    pub kind: VertexKind,
    /// An entry or exit point is in the region of its state.
    pub region: usize,
    /// For an entry or exit point: its state, unless it is the machine's own.
    pub border: Option<usize>,
    pub entry: Option<Code>,
    pub exit: Option<Code>,
    pub activity: Option<Code>,
    pub deferred: Vec<Trigger>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VertexKind {
    State,
    Final,
    Initial,
    Choice,
    Junction,
    Fork,
    Join,
    EntryPoint,
    ExitPoint,
    ShallowHistory,
    DeepHistory,
    Terminate,
}

impl VertexKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Final => "final state",
            Self::Initial => "initial state",
            Self::Choice => "choice",
            Self::Junction => "junction",
            Self::Fork => "fork",
            Self::Join => "join",
            Self::EntryPoint => "entry point",
            Self::ExitPoint => "exit point",
            Self::ShallowHistory | Self::DeepHistory => "history",
            Self::Terminate => "terminate node",
        }
    }
}

#[derive(Debug)]
pub struct Transition {
    pub element: Element,
    pub source: usize,
    pub target: usize,
    pub kind: TransitionKind,
    pub triggers: Vec<Trigger>,
    pub guard: Option<Code>,
    pub effect: Option<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransitionKind {
    External,
    Local,
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trigger {
    pub kind: EventKind,
    pub name: String,
    /// With none, it is taken from any.
    pub ports: Vec<PropertyId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventKind {
    /// A signal or a call.
    Message,
    AnyMessage,
    Time,
    Change,
}

/// A guard or a behaviour, as it was written.
#[derive(Clone, Debug)]
pub struct Code {
    /// The state or transition that has it.
    pub element: Element,
    pub text: String,
}

#[derive(Debug)]
pub struct Connector {
    pub owner: ClassifierId,
    pub ends: [Plug; 2],
}

/// A part, a port of the connector's owner, or a port of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plug {
    pub part: Option<PropertyId>,
    pub port: Option<PropertyId>,
}

impl StateMachine {
    /// A vertex's region, and those around it.
    pub fn regions_around(&self, vertex: usize) -> impl Iterator<Item = usize> + Clone {
        let outer = |&region: &usize| self.regions[region].map(|state| self.vertices[state].region);
        std::iter::successors(Some(self.vertices[vertex].region), outer)
    }

    /// A vertex, and the states around it.
    pub fn ancestry(&self, vertex: usize) -> impl Iterator<Item = usize> {
        [vertex]
            .into_iter()
            .chain(self.regions_around(vertex).filter_map(|region| self.regions[region]))
    }
}
