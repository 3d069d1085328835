//! Runs of behaviours, as plain data for reports.

#[derive(Debug)]
pub enum Trace {
    /// A run of the activity with this place in the model.
    Tokens(usize, Vec<Firing>),
    Messages(Sequence),
}

/// A run of a system of state machines.
#[derive(Debug)]
pub struct Sequence {
    /// Each machine's name, and where it is at first.
    pub lifelines: Vec<(String, String)>,
    pub turns: Vec<Turn>,
}

/// One machine handles one event.
#[derive(Debug)]
pub struct Turn {
    pub lifeline: usize,
    pub event: String,
    /// It comes from the environment.
    pub is_native: bool,
    pub is_unhandled: bool,
    pub from: String,
    pub to: String,
    /// The states in order, each with whether it was entered or left.
    pub changes: Vec<(bool, String)>,
    /// Each with its lifeline, unless it goes to the environment.
    pub sends: Vec<(Option<usize>, String)>,
}

/// One node fires. The numbers are places among the activity's nodes and flows.
#[derive(Clone, Debug)]
pub struct Firing {
    pub node: u32,
    pub from: smallvec::SmallVec<[u32; 4]>,
    pub to: smallvec::SmallVec<[u32; 4]>,
}
