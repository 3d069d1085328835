//! The syntax and quality rules of ADVT. Each gives at most one finding for an activity.

use itertools::Itertools;

use super::net::{Degrees, Graph, Mode, Reading};
use super::reduce::reduce;
use crate::english::{counted, list};
use crate::finding::{self, Finding, Rule};
use crate::model::activity::{Activity, FlowKind, NodeKind};
use crate::model::{Element, Model};

/// More branches than this at one fork are too many.
const MAX_BRANCHES: usize = 7;

struct Linter<'a> {
    model: &'a Model,
    activity: &'a Activity,
    degrees: &'a Degrees,
    is_wanted: &'a dyn Fn(&Rule) -> bool,
    findings: Vec<Finding>,
}

pub fn lint(
    model: &Model,
    activity: &Activity,
    degrees: &Degrees,
    is_wanted: &dyn Fn(&Rule) -> bool,
) -> Vec<Finding> {
    let mut linter = Linter { model, activity, degrees, is_wanted, findings: Vec::new() };
    linter.degrees();
    linter.whole();
    linter.labels();
    linter.partitions();
    linter.findings
}

impl Linter<'_> {
    fn report(&mut self, rule: &'static Rule, what: &str, elements: impl FnOnce() -> Vec<Element>) {
        let elements = if (self.is_wanted)(rule) { elements() } else { Vec::new() };
        if !elements.is_empty() {
            let names = list(elements.iter().map(|&element| self.model.the(element)), "and");
            self.findings.push(Finding::new(rule, elements, format!("{what}: {names}")));
        }
    }

    /// Reports the nodes for which a test of their place, kind and two degrees holds.
    fn nodes(
        &mut self,
        rule: &'static Rule,
        what: &str,
        test: impl Fn(usize, NodeKind, usize, usize) -> bool,
    ) {
        let (nodes, degrees) = (&self.activity.nodes, self.degrees);
        let breaks = |&id: &usize| {
            test(id, nodes[id].kind, degrees.incoming[id].len(), degrees.outgoing[id].len())
        };
        self.report(rule, what, || {
            (0..nodes.len()).filter(breaks).map(|id| nodes[id].element).collect()
        });
    }

    fn activity(&mut self, rule: &'static Rule, is_broken: bool, what: impl FnOnce() -> String) {
        if is_broken && (self.is_wanted)(rule) {
            let element = self.activity.element;
            self.findings.push(Finding::new(
                rule,
                vec![element],
                format!("{} {}", self.model.the(element), what()),
            ));
        }
    }

    fn count(&self, kinds: &[NodeKind]) -> usize {
        self.activity.nodes.iter().filter(|node| kinds.contains(&node.kind)).count()
    }

    /// Data flows start and end at actions, which need no control flow.
    fn is_data_flow(&self) -> bool {
        self.activity.flows.iter().any(|flow| flow.kind == FlowKind::Object)
            && self.count(&[NodeKind::Final]) == 0
    }

    fn degrees(&mut self) {
        use NodeKind::*;
        let (activity, degrees, is_data_flow) = (self.activity, self.degrees, self.is_data_flow());
        let first = |id: usize| {
            activity.nodes[activity.flows[degrees.outgoing[id][0] as usize].target as usize].kind
        };
        self.nodes(
            &finding::INITIAL_FLOW,
            "the start does not lead to exactly one action",
            |id, kind, into, out| {
                kind == Initial && (into > 0 || out != 1 || !first(id).is_action())
            },
        );
        self.nodes(&finding::FLOW_AFTER_FINAL, "a flow leaves a final node", |_, kind, _, out| {
            matches!(kind, Final | FlowFinal) && out > 0
        });
        let must_lead_on = self.count(&[Initial]) > 0 && !is_data_flow;
        self.nodes(&finding::DEAD_END_ACTION, "no flow leads on from", |_, kind, into, out| {
            must_lead_on && kind.is_action() && into > 0 && out == 0
        });
        self.nodes(
            &finding::DECISION_DEGREE,
            "not one way in and several out",
            |_, kind, into, out| kind == Decision && (into != 1 || out < 2),
        );
        self.nodes(
            &finding::MERGE_DEGREE,
            "not several ways in and one out",
            |_, kind, into, out| kind == Merge && (into < 2 || out != 1),
        );
        self.nodes(
            &finding::FORK_DEGREE,
            "not one way in and several out",
            |_, kind, into, out| kind == Fork && (into != 1 || out < 2),
        );
        self.nodes(
            &finding::JOIN_DEGREE,
            "not several ways in and one out",
            |_, kind, into, out| kind == Join && (into < 2 || out != 1),
        );
        self.nodes(&finding::LOOSE_NODE, "no flow leads on from", |_, kind, into, out| {
            out == 0
                && (kind == Initial || (matches!(kind, Decision | Merge | Fork | Join) && into > 0))
        });
        self.nodes(&finding::WIDE_FORK, "many branches run at once", |_, kind, _, out| {
            kind == Fork && out > MAX_BRANCHES
        });
    }

    fn whole(&mut self) {
        use NodeKind::*;
        let (activity, degrees) = (self.activity, self.degrees);
        let (starts, forks, joins) =
            (self.count(&[Initial]), self.count(&[Fork]), self.count(&[Join]));
        let is_whole = !self.is_data_flow()
            && matches!(
                self.model.label(activity.element).namespace,
                None | Some(Element::Package(_) | Element::Classifier(_))
            );
        self.activity(&finding::INITIAL_COUNT, starts > 1 || (starts == 0 && is_whole), || {
            format!("has {}", counted(starts, "initial node"))
        });
        let has_end = self.count(&[Final, FlowFinal]) > 0;
        self.activity(&finding::UNFINISHED_THREAD, !has_end && is_whole, || {
            "has no final node".into()
        });
        self.activity(&finding::UNPAIRED_FORK, forks != joins, || {
            format!("has {} and {}", counted(forks, "fork"), counted(joins, "join"))
        });
        let extra = |kind, flows: &crate::lists::Lists<u32>| {
            activity
                .nodes
                .iter()
                .positions(|node| node.kind == kind)
                .map(|id| flows[id].len().saturating_sub(1))
                .sum::<usize>()
        };
        let (opened, closed) = (extra(Fork, &degrees.outgoing), extra(Join, &degrees.incoming));
        self.activity(&finding::UNBALANCED_JOINS, opened != closed, || {
            format!("starts {} and joins {closed}", counted(opened, "extra thread"))
        });
        self.report(
            &finding::UNMERGED_DECISION,
            "its branches are not merged inside their parallel branch",
            || {
                let reduced = reduce(Graph::new(activity, degrees, Reading::default()));
                let exits = reduced.edges.iter().counts_by(|edge| edge.source as usize);
                let splits = |gate: usize, mode| {
                    exits.get(&gate).is_some_and(|&count| count > 1)
                        && reduced.gates[gate].gives == mode
                };
                let after_fork = reduced.reached(|gate| splits(gate, Mode::All));
                (0..activity.nodes.len())
                    .filter(|&gate| after_fork[gate] && splits(gate, Mode::One))
                    .map(|gate| activity.nodes[gate].element)
                    .collect()
            },
        );
    }

    fn labels(&mut self) {
        let (model, activity, degrees) = (self.model, self.activity, self.degrees);
        let guards = |id: usize| {
            degrees.outgoing[id].iter().map(|&flow| &model[activity.flows[flow as usize].guard])
        };
        let is_choice = |kind, out| matches!(kind, NodeKind::Decision | NodeKind::Merge) && out > 1;
        self.nodes(
            &finding::MISSING_GUARD,
            "a branch has neither a guard nor a name",
            |id, kind, _, out| is_choice(kind, out) && guards(id).any(str::is_empty),
        );
        self.nodes(
            &finding::DUPLICATE_GUARD,
            "two branches have the same guard",
            |id, kind, _, out| {
                is_choice(kind, out)
                    && !guards(id)
                        .filter(|guard| !matches!(*guard, "" | "true"))
                        .map(str::to_lowercase)
                        .all_unique()
            },
        );
        let actions =
            activity.nodes.iter().filter(|node| node.kind.is_action()).map(|node| node.element);
        self.report(
            &finding::SIMILAR_ACTIONS,
            "the name is all but that of an earlier action",
            || {
                namesakes(model, actions)
                    .filter(|&action| !model.label(action).name.is_empty())
                    .collect()
            },
        );
    }

    fn partitions(&mut self) {
        let (model, activity) = (self.model, self.activity);
        let lanes = activity.partitions.iter().copied();
        if lanes.len() == 0 {
            return;
        }
        self.report(&finding::PARTITION_NAME, "the name is missing or repeated", || {
            lanes
                .clone()
                .filter(|&lane| model.label(lane).name.is_empty())
                .chain(namesakes(model, lanes.clone()))
                .unique()
                .collect()
        });
        let lane = |node: u32| activity.nodes[node as usize].partition;
        let crossings = activity
            .flows
            .iter()
            .filter(|flow| {
                lane(flow.source).zip(lane(flow.target)).is_some_and(|(from, to)| from != to)
            })
            .count();
        self.activity(&finding::PARTITION_CROSSINGS, 2 * crossings > activity.flows.len(), || {
            format!("has {crossings} of its {} flows between partitions", activity.flows.len())
        });
        let (least, most) = activity
            .nodes
            .iter()
            .filter_map(|node| node.partition)
            .counts()
            .into_values()
            .minmax()
            .into_option()
            .unwrap_or_default();
        self.activity(&finding::UNEVEN_PARTITIONS, most > 4 * least, || {
            format!("has {most} nodes in one partition and {least} in another")
        });
    }
}

/// Those whose names differ from an earlier one's in no more than case, spacing and punctuation.
fn namesakes(
    model: &Model,
    elements: impl Iterator<Item = Element>,
) -> impl Iterator<Item = Element> {
    let mut seen = foldhash::HashSet::default();
    elements.filter(move |&element| {
        let letters =
            model[model.label(element).name].chars().filter(|letter| letter.is_alphanumeric());
        !seen.insert(letters.flat_map(char::to_lowercase).collect::<String>())
    })
}
