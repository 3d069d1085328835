//! Activities, with their pins folded into their actions.

use foldhash::HashMap;
use itertools::Itertools;

use super::behaviours::{Outline, is_made_up};
use super::{Item, Linker};
use crate::model::activity::{Activity, Flow, FlowKind, Node, NodeKind};
use crate::model::{Element, Text};
use crate::read::vocabulary::{Feature, Kind};

/// A flow, with the node and the pin at each end.
struct Edge {
    item: Item,
    nodes: [Item; 2],
    pins: [Option<Item>; 2],
}

fn node_kind(kind: Kind) -> Option<NodeKind> {
    Some(match kind {
        Kind::Action | Kind::WriteAction | Kind::Structured | Kind::Clauses => NodeKind::Action,
        Kind::AcceptAction => NodeKind::Accept,
        Kind::InitialNode => NodeKind::Initial,
        Kind::FinalNode => NodeKind::Final,
        Kind::FlowFinalNode => NodeKind::FlowFinal,
        Kind::DecisionNode => NodeKind::Decision,
        Kind::MergeNode => NodeKind::Merge,
        Kind::ForkNode => NodeKind::Fork,
        Kind::JoinNode => NodeKind::Join,
        Kind::ObjectNode => NodeKind::Object,
        Kind::DataStore => NodeKind::Store,
        Kind::ParameterNode => NodeKind::Parameter,
        _ => return None,
    })
}

impl Linker<'_> {
    pub(super) fn activity(&mut self, root: Item, outline: &Outline) {
        let mut items = outline
            .within(root, |item| !matches!(self.kind(item), Kind::Activity | Kind::StateMachine));
        let is_flow = |kind| matches!(kind, Kind::ControlFlow | Kind::ObjectFlow | Kind::Interrupt);
        items.retain(|&item| is_flow(self.kind(item)) || node_kind(self.kind(item)).is_some());
        if items.is_empty() {
            return;
        }
        self.model.counts.activities += 1;
        self.part(root, "activity");
        self.retain_drawn(&mut items, outline);
        let (flows, nodes): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|&item| is_flow(self.kind(item)));
        let edges = flows.into_iter().filter_map(|flow| self.edge(flow)).collect_vec();
        if !nodes.iter().any(|&node| matches!(self.kind(node), Kind::Structured | Kind::Clauses)) {
            return self.graph(root, nodes, edges);
        }
        // A structured node is an activity of its own, unless flows cross its border.
        // Modelio writes the nodes of a loop beside it, and lists them in it.
        let loops = nodes.iter().copied().filter(|&node| self.kind(node) == Kind::Clauses);
        let listed: HashMap<Item, Item> = loops
            .flat_map(|owner| self.referents(owner, Feature::Member).map(move |node| (node, owner)))
            .collect();
        let around = |linker: &Self, node| {
            listed
                .get(&node)
                .copied()
                .into_iter()
                .chain(linker.around(node))
                .filter(|&outer| matches!(linker.kind(outer), Kind::Structured | Kind::Clauses))
                .collect_vec()
        };
        let crossed = edges.iter().flat_map(|edge| {
            let [first, second] = edge.nodes.map(|node| around(self, node));
            let crosses = |own: &Vec<Item>, others: &Vec<Item>, other: Item| {
                own.iter()
                    .copied()
                    .filter(|outer| !others.contains(outer) && *outer != other)
                    .collect_vec()
            };
            [crosses(&first, &second, edge.nodes[1]), crosses(&second, &first, edge.nodes[0])]
                .concat()
        });
        let crossed: foldhash::HashSet<Item> = crossed.collect();
        let home = |node| {
            around(self, node).into_iter().find(|outer| !crossed.contains(outer)).unwrap_or(root)
        };
        let is_frame = |node: &Item| {
            crossed.contains(node) && !edges.iter().any(|edge| edge.nodes.contains(node))
        };
        let homes = [root].into_iter().chain(nodes.iter().copied()).collect_vec();
        let mut nodes =
            nodes.into_iter().filter(|node| !is_frame(node)).into_group_map_by(|&node| home(node));
        let mut edges = edges.into_iter().into_group_map_by(|edge| {
            let [first, second] = edge.nodes.map(home);
            if second == edge.nodes[0] { second } else { first }
        });
        for home in homes {
            match (nodes.remove(&home), edges.remove(&home)) {
                (None, None) => {}
                _ if self.kind(home) == Kind::Clauses => self.leave_out(
                    home,
                    "action",
                    "it is a loop, conditional or sequence node, which counts as one action",
                ),
                (nodes, edges) => {
                    self.graph(home, nodes.unwrap_or_default(), edges.unwrap_or_default())
                }
            }
        }
    }

    fn edge(&mut self, item: Item) -> Option<Edge> {
        let is_node = |item| node_kind(self.kind(item)).is_some();
        let holder =
            self.parent(item).filter(|&outer| self.kind(item) == Kind::Interrupt && is_node(outer));
        let Some((source, target)) = self
            .referent(item, Feature::Source)
            .or(holder)
            .zip(self.referent(item, Feature::Target))
        else {
            self.leave_out(item, "flow", "one of its ends is missing");
            return None;
        };
        let owner = |end: Item| self.parent(end).filter(|&outer| !is_node(end) && is_node(outer));
        let ends = [source, target];
        Some(Edge {
            item,
            nodes: ends.map(|end| owner(end).unwrap_or(end)),
            pins: ends.map(|end| owner(end).map(|_| end)),
        })
    }

    fn graph(&mut self, root: Item, nodes: Vec<Item>, edges: Vec<Edge>) {
        let mut activity = Activity {
            element: self.part(root, "action"),
            nodes: Vec::with_capacity(nodes.len()),
            flows: Vec::with_capacity(edges.len()),
            partitions: Vec::new(),
        };
        let lanes: HashMap<Item, Item> = self
            .items_with(&[Kind::Partition], &[Feature::Member])
            .flat_map(|lane| self.referents(lane, Feature::Member).map(move |node| (node, lane)))
            .collect();
        let mut places: HashMap<(Item, Option<usize>), u32> =
            HashMap::with_capacity_and_hasher(nodes.len(), Default::default());
        for item in nodes {
            places.insert((item, None), self.node(item, None, &lanes, &mut activity));
        }
        let shared = edges
            .iter()
            .flat_map(|edge| edge.pins.into_iter().zip(0..))
            .filter(|pin| pin.0.is_some())
            .counts();
        let is_optional = |linker: &Self, edge: &Edge| {
            edge.pins[1].is_some_and(|pin| {
                linker.has(pin, Feature::Lower)
                    && matches!(linker.text(pin, Feature::Lower), "" | "0")
            })
        };
        // An action that has only optional inputs starts when they come.
        let triggered: foldhash::HashSet<Item> =
            match edges.iter().any(|edge| is_optional(self, edge)) {
                true => edges
                    .iter()
                    .filter(|edge| !is_optional(self, edge))
                    .map(|edge| edge.nodes[1])
                    .collect(),
                false => Default::default(),
            };
        for edge in edges {
            let is_optional = is_optional(self, &edge) && triggered.contains(&edge.nodes[1]);
            let Edge { item, nodes, mut pins } = edge;
            if pins[1].is_some_and(|pin| {
                self.text(pin, Feature::Lower).parse().is_ok_and(|lower: u64| lower > 1)
            }) {
                self.leave_out(
                    item,
                    "flow",
                    "its pin needs several tokens, and is taken to need one",
                );
            }
            pins[1] = pins[1].filter(|_| !is_optional || nodes[1] == root);
            let [source, target] = [0, 1].map(|side| {
                let mut place = |linker: &mut Self, activity: &mut Activity, item, side, kind| {
                    let count = activity.nodes.len();
                    let place = *places
                        .entry((item, side))
                        .or_insert_with(|| linker.node(item, kind, &lanes, activity));
                    (place, activity.nodes.len() > count)
                };
                if nodes[side] == root {
                    return place(
                        self,
                        &mut activity,
                        pins[side].unwrap_or(root),
                        Some(side),
                        Some(NodeKind::Parameter),
                    )
                    .0;
                }
                let (node, _) = place(self, &mut activity, nodes[side], None, None);
                let Some(pin) = pins[side].filter(|_| shared[&(pins[side], side)] > 1) else {
                    return node;
                };
                // Flows that share a pin are alternatives, as at an object node.
                let (object, is_new) =
                    place(self, &mut activity, pin, Some(side), Some(NodeKind::Object));
                let (source, target) = if side == 0 { (node, object) } else { (object, node) };
                let element = activity.nodes[object as usize].element;
                activity.flows.extend(is_new.then_some(Flow {
                    element,
                    source,
                    target,
                    guard: Text::default(),
                    kind: FlowKind::Object,
                }));
                object
            });
            if !matches!(&*self.written(item, Feature::Restriction), "" | "0" | "1" | "*" | "-1") {
                self.leave_out(item, "flow", "it has a weight, and is taken to carry one token");
            }
            let kind = match self.kind(item) {
                _ if is_optional
                    || self.referent(nodes[1], Feature::DecisionInput) == Some(item) =>
                {
                    FlowKind::Optional
                }
                kind if kind == Kind::Interrupt || self.has(item, Feature::Interrupts) => {
                    FlowKind::Interrupt
                }
                Kind::ObjectFlow => FlowKind::Object,
                _ => FlowKind::Control,
            };
            let (element, guard) =
                (self.part(item, "flow"), self.guard(item, activity.nodes[source as usize].kind));
            let mut flow = Flow { element, source, target, guard, kind };
            if activity.nodes[source as usize].kind == NodeKind::Fork
                && !matches!(
                    self.written(item, Feature::Guard).trim_matches(['[', ']', ' ']),
                    "" | "true" | "True" | "else"
                )
            {
                flow.source = self.add_guard_decision(&flow, &mut activity);
            }
            activity.flows.push(flow);
        }
        activity.partitions =
            activity.nodes.iter().filter_map(|node| node.partition).unique().collect();
        self.model.activities.push(activity);
    }

    /// A fork gives no token to a flow whose guard is false, as if a decision led it to a flow final.
    /// Returns that decision.
    fn add_guard_decision(&mut self, flow: &Flow, activity: &mut Activity) -> u32 {
        let (element, decision) = (flow.element, activity.nodes.len() as u32);
        for kind in [NodeKind::Decision, NodeKind::FlowFinal] {
            activity.nodes.push(Node {
                element,
                kind,
                partition: None,
                calls: Text::default(),
                body: Some(Text::default()),
            });
        }
        activity.flows.push(Flow { target: decision, guard: Text::default(), ..*flow });
        activity.flows.push(Flow {
            source: decision,
            target: decision + 1,
            guard: self.store("else"),
            ..*flow
        });
        decision
    }

    fn node(
        &mut self,
        item: Item,
        kind: Option<NodeKind>,
        lanes: &HashMap<Item, Item>,
        activity: &mut Activity,
    ) -> u32 {
        let is_waiting = matches!(
            self.text(item, Feature::Variant),
            "acceptEvent" | "acceptSignal" | "timeEvent"
        );
        let kind =
            kind.or(node_kind(self.kind(item))).unwrap_or(if self.kind(item) == Kind::Activity {
                NodeKind::Action
            } else {
                NodeKind::Object
            });
        let kind = if is_waiting { NodeKind::Accept } else { kind };
        let lane = self.around(item).find(|&outer| self.kind(outer) == Kind::Partition);
        let lane =
            lanes.get(&item).copied().or_else(|| self.referent(item, Feature::Partition)).or(lane);
        let partition: Option<Element> = lane.map(|lane| self.part(lane, "partition"));
        let callee = self
            .referent(item, Feature::Referent)
            .filter(|&callee| self.kind(callee) == Kind::Activity);
        let calls = callee.map_or(Text::default(), |callee| self.store(&self.name(callee)));
        let is_opaque = kind == NodeKind::Accept
            || self.has(item, Feature::Referent)
            || matches!(
                self.kind(item),
                Kind::WriteAction | Kind::Structured | Kind::Clauses | Kind::Activity
            );
        let body = match kind {
            NodeKind::Join => {
                let condition = self.written(item, Feature::Restriction);
                let is_default = matches!(&*condition.to_lowercase(), "" | "and" | "true");
                Some(if is_default { Text::default() } else { self.store(&condition) })
            }
            _ if is_opaque => None,
            _ => Some(self.document(item).text(item.node, Feature::Body).unwrap_or_default()),
        };
        activity.nodes.push(Node {
            element: self.part(item, kind.name()),
            kind,
            partition,
            calls,
            body,
        });
        if self.kind(item) == Kind::Unknown {
            self.leave_out(item, "node", "its metaclass is not known");
        }
        activity.nodes.len() as u32 - 1
    }

    /// Tools fill in `true`, which says something only at a decision.
    fn guard(&mut self, flow: Item, source: NodeKind) -> Text {
        if !self.has(flow, Feature::Guard) && self.document(flow)[flow.node].name.is_empty() {
            return Text::default();
        }
        let (stated, name) = (self.written(flow, Feature::Guard), self.name(flow));
        let is_filler = stated == "true" && (source != NodeKind::Decision || !is_made_up(&name));
        let name = Some(&*name).filter(|name| !is_made_up(name)).unwrap_or_default();
        let guard = if stated.is_empty() || is_filler { name } else { &stated };
        self.store(guard.trim_matches(['[', ']', ' ']))
    }
}
