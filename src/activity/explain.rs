//! An unsound activity as findings, with repairs that have been tried.

use super::blame::Blame;
use super::net::{Graph, Mode};
use super::soundness::{judge, outline};
use crate::deadline::Deadline;
use crate::finding::{
    ENDLESS_ACTIVITY, ENDLESS_LOOP, Finding, Repair, STUCK_JOIN, Severity, TOKEN_COLLISION,
};
use crate::model::Model;
use crate::model::activity::{Activity, FlowKind, NodeKind};

/// Each further fault costs a pass over the graph. This bounds their number times its edges.
const WORK: usize = 20_000_000;

/// A gate, and what it is turned into.
type Edit = (u32, NodeKind);

pub struct Explainer<'a> {
    pub model: &'a Model,
    pub activity: &'a Activity,
    pub graph: &'a Graph,
    pub deadline: Deadline<'a>,
}

impl Explainer<'_> {
    /// The finding for a fault comes first. Others follow if repairing them all makes the activity sound.
    pub fn findings(&self, blame: Blame) -> Vec<Finding> {
        let edits = self.edits(blame);
        let is_enough = |&&edit: &&Edit| {
            judge(edited(self.graph.clone(), edit), self.deadline).1.is_ok_and(|is_sound| is_sound)
        };
        if let Some(&edit) = edits.iter().find(is_enough) {
            return vec![self.finding(blame, Some(self.words(edit)))];
        }
        match self.all_faults(blame) {
            Some(all) => all
                .into_iter()
                .map(|(blame, edit)| self.finding(blame, Some(self.words(edit))))
                .collect(),
            None => vec![self.finding(
                blame,
                edits.first().map(|&edit| {
                    self.words(edit) + ", though that alone does not make the activity sound"
                }),
            )],
        }
    }

    fn all_faults(&self, first: Blame) -> Option<Vec<(Blame, Edit)>> {
        let (mut graph, mut all, mut next) =
            (self.graph.clone(), Vec::<(Blame, Edit)>::new(), Some(first));
        while let Some(blame) = next {
            let edit = self
                .edits(blame)
                .first()
                .copied()
                .filter(|edit| all.iter().all(|known| known.1.0 != edit.0))?;
            all.push((blame, edit));
            graph =
                Some(edited(graph, edit)).filter(|graph| all.len() * graph.edges.len() <= WORK)?;
            next = outline(graph.clone(), self.deadline).ok()?.map(|mut fault| fault.blame());
        }
        Some(all)
    }

    /// The likeliest first.
    fn edits(&self, blame: Blame) -> Vec<Edit> {
        let edits = match blame {
            Blame::Starved { join, decision, .. } => {
                [Some((join, NodeKind::Merge)), decision.map(|gate| (gate, NodeKind::Fork))]
            }
            Blame::Doubled { merge, fork, .. } => {
                [merge.map(|gate| (gate, NodeKind::Join)), Some((fork, NodeKind::Decision))]
            }
            Blame::Trapped(_) => [None; 2],
        };
        edits
            .into_iter()
            .flatten()
            .filter(|edit| self.node(edit.0).kind != NodeKind::Initial)
            .collect()
    }

    fn node(&self, gate: u32) -> &crate::model::activity::Node {
        self.activity.nodes.get(gate as usize).unwrap_or(&self.activity.nodes[0])
    }

    fn the(&self, gate: u32) -> String {
        self.model.the(self.node(gate).element)
    }

    /// An action is no gateway, so it gets one beside it.
    fn words(&self, (gate, kind): Edit) -> String {
        match (self.node(gate).kind.is_action(), kind) {
            (false, _) => format!("make {} a {}", self.the(gate), kind.name()),
            (true, NodeKind::Merge | NodeKind::Join) => {
                format!("add a {} before {}", kind.name(), self.the(gate))
            }
            (true, _) => format!("add a {} after {}", kind.name(), self.the(gate)),
        }
    }

    fn finding(&self, blame: Blame, repair: Option<String>) -> Finding {
        let (activity, the) = (self.activity, |gate| self.the(gate));
        let (rule, gates, message) = match blame {
            Blame::Starved { join, decision: Some(decision), .. } => (
                &STUCK_JOIN,
                vec![join, decision],
                format!("{} waits for a branch that {} did not take", the(join), the(decision)),
            ),
            Blame::Starved { join, missing, .. } => (
                &STUCK_JOIN,
                vec![join, missing],
                format!("{} waits for {}, which never sends it a token", the(join), the(missing)),
            ),
            Blame::Doubled { merge: Some(merge), fork, .. } => (
                &TOKEN_COLLISION,
                vec![merge, fork],
                format!(
                    "two branches of {} both pass {}, so what follows runs twice",
                    the(fork),
                    the(merge)
                ),
            ),
            Blame::Doubled { fork, flow, .. } => {
                let target = activity.flows[flow as usize].target;
                (
                    &TOKEN_COLLISION,
                    vec![fork, target],
                    format!(
                        "each turn of a loop through {} sends another token to {}",
                        the(fork),
                        the(target)
                    ),
                )
            }
            Blame::Trapped(gate) => {
                let is_meant_to_end =
                    activity.nodes.iter().any(|node| node.kind == NodeKind::Final);
                let rule = if is_meant_to_end { &ENDLESS_LOOP } else { &ENDLESS_ACTIVITY };
                (
                    rule,
                    vec![gate],
                    format!("a run that reaches the loop through {} can never end", the(gate)),
                )
            }
        };
        // Values may be meant to queue up.
        let is_data = matches!(blame, Blame::Doubled { flow, .. } if activity.flows[flow as usize].kind == FlowKind::Object);
        Finding {
            severity: if is_data { Severity::Warning } else { rule.severity },
            repairs: repair
                .map(|message| Repair { message, changes: Vec::new() })
                .into_iter()
                .collect(),
            ..Finding::new(
                rule,
                gates.into_iter().map(|gate| self.node(gate).element).collect(),
                message,
            )
        }
    }
}

fn edited(mut graph: Graph, (gate, kind): Edit) -> Graph {
    let gate = &mut graph.gates[gate as usize];
    match kind {
        NodeKind::Merge => gate.takes = Mode::One,
        NodeKind::Join => gate.takes = Mode::All,
        NodeKind::Decision => gate.gives = Mode::One,
        _ => gate.gives = Mode::All,
    }
    graph
}
