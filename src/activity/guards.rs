//! Guards that contradict each other, so that no scenario takes both while nothing changes their variables.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use itertools::Itertools;

use super::net::{Move, Net};
use crate::expression::{Expression, Operator, Tokens, is_name};
use crate::model::activity::{Activity, FlowKind, NodeKind};
use crate::model::{Model, Text};

/// With more guarded flows that compare something, the pairs are too many to try.
const MAX_GUARD_COUNT: usize = 2000;

/// Each bit of a search's state stands for one guard that a run has taken, and that still holds.
#[derive(Default)]
pub struct GuardMemory {
    /// By flow: its own bit, and the bits of the guards that it contradicts.
    flows: Vec<(u64, u64)>,
    /// By node: the guards that may stop holding when it fires.
    invalidated: Vec<u64>,
    /// All the bits in use.
    pub mask: u64,
}

/// `left` stands in one of `orderings` to `right`.
#[derive(Clone)]
struct Comparison {
    left: String,
    orderings: Vec<Ordering>,
    right: Term,
}

#[derive(Clone, PartialEq, Eq)]
enum Term {
    Number(i64),
    Name(String),
}

impl GuardMemory {
    /// `free_bits` are the bits that it may use. Guards past those are free choices.
    pub fn new(
        model: &Model,
        activity: &Activity,
        mut free_bits: impl Iterator<Item = u64>,
    ) -> Self {
        let guards = list_guards(model, activity);
        let mut memory = Self {
            flows: vec![(0, 0); activity.flows.len()],
            invalidated: vec![0; activity.nodes.len()],
            mask: 0,
        };
        for [(first, one), (second, other)] in
            guards.iter().take(MAX_GUARD_COUNT).array_combinations()
        {
            let is_contradiction =
                one.iter().cartesian_product(other).any(|(one, other)| one.contradicts(other));
            if is_contradiction && activity.flows[*first].source != activity.flows[*second].source {
                for (own, opposite) in [(*first, *second), (*second, *first)] {
                    if memory.flows[own].0 == 0 {
                        memory.flows[own].0 = free_bits.next().unwrap_or(0);
                    }
                    memory.flows[opposite].1 |= memory.flows[own].0;
                }
            }
        }
        let producers: foldhash::HashSet<u32> = activity
            .flows
            .iter()
            .filter(|flow| flow.kind != FlowKind::Control)
            .map(|flow| flow.source)
            .collect();
        for (flow, comparisons) in guards.iter().filter(|guard| memory.flows[guard.0].0 != 0) {
            let names = comparisons
                .iter()
                .flat_map(Comparison::list_names)
                .flat_map(split_words)
                .collect_vec();
            let mentions = |text: Text| {
                split_words(&model[text])
                    .any(|word| names.iter().any(|name| name.eq_ignore_ascii_case(word)))
            };
            for (node, index) in
                activity.nodes.iter().zip(0..).filter(|(node, _)| node.kind.is_action())
            {
                if node.body.is_none_or(mentions)
                    || mentions(model.label(node.element).name)
                    || producers.contains(&index)
                {
                    memory.invalidated[index as usize] |= memory.flows[*flow].0;
                }
            }
            memory.mask |= memory.flows[*flow].0;
        }
        memory
    }

    pub fn permits(&self, net: &Net, step: &Move, state: u64) -> bool {
        step.to.is_none_or(|edge| state & self.flows[net.edges[edge as usize].flow as usize].1 == 0)
    }

    /// A loop ends only if something changes, whether or not the diagram says what, so going back forgets all.
    pub fn update(&self, net: &Net, step: &Move, state: u64) -> u64 {
        if self.mask == 0 {
            return state;
        }
        let taken = step.to.map_or(0, |edge| self.flows[net.edges[edge as usize].flow as usize].0);
        let is_back_edge = net.given(step).iter().any(|&edge| net.turns_back(edge));
        let forgotten = if is_back_edge {
            self.mask
        } else {
            self.invalidated.get(step.gate as usize).copied().unwrap_or(0)
        };
        (state | taken) & !forgotten
    }
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_name(character)).filter(|word| !word.is_empty())
}

/// The branches whose guards compare something, each with the comparisons that all hold.
fn list_guards(model: &Model, activity: &Activity) -> Vec<(usize, Vec<Comparison>)> {
    let parse = |flow: usize| {
        Expression::parse(Tokens::with_comments(&model[activity.flows[flow].guard], "//"))
    };
    let is_branch = |flow: &usize| {
        matches!(
            activity.nodes[activity.flows[*flow].source as usize].kind,
            NodeKind::Decision | NodeKind::Merge
        )
    };
    let branches = (0..activity.flows.len())
        .filter(is_branch)
        .into_group_map_by(|&flow| activity.flows[flow].source);
    let to_guard = |flow: usize, siblings: &[usize]| {
        let mut comparisons = Vec::new();
        match parse(flow) {
            _ if model[activity.flows[flow].guard].eq_ignore_ascii_case("else") => {
                // A lone word, such as `yes`, answers the decision's own question.
                let others = siblings
                    .iter()
                    .filter_map(|&other| parse(other))
                    .filter(|guard| guard.name().is_none());
                others.for_each(|guard| collect_comparisons(&guard, false, &mut comparisons));
            }
            Some(guard) => collect_comparisons(&guard, true, &mut comparisons),
            None => {}
        }
        (!comparisons.is_empty()).then_some((flow, comparisons))
    };
    let guards = branches
        .values()
        .flat_map(|siblings| siblings.iter().filter_map(|&flow| to_guard(flow, siblings)));
    guards.sorted_by_key(|guard| guard.0).collect()
}

/// Adds the comparisons that follow if `expression` has the value `holds`.
fn collect_comparisons(expression: &Expression, holds: bool, found: &mut Vec<Comparison>) {
    let (left, orderings, right): (_, &[_], _) = match expression {
        Expression::Not(inner) => return collect_comparisons(inner, !holds, found),
        Expression::Binary(operator @ (Operator::And | Operator::Or), operands) => {
            let implies_both = (*operator == Operator::And) == holds;
            return operands
                .iter()
                .filter(|_| implies_both)
                .for_each(|operand| collect_comparisons(operand, holds, found));
        }
        Expression::Binary(operator, operands) => {
            let orderings: &[_] = match operator {
                Operator::Equal => &[Equal],
                Operator::Unequal => &[Less, Greater],
                Operator::Less => &[Less],
                Operator::AtMost => &[Less, Equal],
                Operator::Greater => &[Greater],
                Operator::AtLeast => &[Greater, Equal],
                _ => return,
            };
            (to_term(&operands[0]), orderings, to_term(&operands[1]))
        }
        flag => (to_term(flag), &[Equal], Some(Term::Number(1))),
    };
    let orderings =
        [Less, Equal, Greater].into_iter().filter(|ordering| orderings.contains(ordering) == holds);
    found.extend(match (left, right) {
        (Some(Term::Name(left)), Some(right)) => {
            Some(Comparison { left, orderings: orderings.collect(), right })
        }
        (Some(right), Some(Term::Name(left))) => {
            Some(Comparison { left, orderings: orderings.map(Ordering::reverse).collect(), right })
        }
        _ => None,
    });
}

/// None for a call, which may give another value each time.
fn to_term(expression: &Expression) -> Option<Term> {
    match expression {
        Expression::Integer(number) => Some(Term::Number(*number)),
        Expression::Negative(inner) if let Expression::Integer(number) = **inner => {
            Some(Term::Number(-number))
        }
        Expression::Name(name) => Some(
            name.parse::<bool>()
                .map_or_else(|_| Term::Name(name.clone()), |flag| Term::Number(flag.into())),
        ),
        Expression::Call(call) if call.arguments.is_none() => match to_term(call.source.as_ref()?)?
        {
            Term::Name(source) => Some(Term::Name(format!("{source}.{}", call.name))),
            Term::Number(_) => None,
        },
        _ => None,
    }
}

impl Comparison {
    fn list_names(&self) -> impl Iterator<Item = &str> {
        [&*self.left].into_iter().chain(if let Term::Name(name) = &self.right {
            Some(&**name)
        } else {
            None
        })
    }

    fn contradicts(&self, other: &Self) -> bool {
        let allows = |comparison: &Self, ordering| comparison.orderings.contains(&ordering);
        match (&self.right, &other.right) {
            _ if self.left != other.left => false,
            // The variable may be a real, so the points halfway between whole numbers are tried too.
            (&Term::Number(first), &Term::Number(second)) => {
                let [first, second] = [first, second].map(|number| 2 * i128::from(number));
                let mut samples =
                    [first, second].into_iter().flat_map(|number| number - 1..=number + 1);
                !samples.any(|value| {
                    allows(self, value.cmp(&first)) && allows(other, value.cmp(&second))
                })
            }
            (first, second) => {
                first == second && !self.orderings.iter().any(|&ordering| allows(other, ordering))
            }
        }
    }
}
