//! What can be seen in a machine without running it. Each rule gives at most one finding.

use itertools::Itertools;

use super::code::{Statement, operands, own_name, walk};
use super::table::{Guard, Table};
use super::value::{Value, evaluate, truth};
use crate::english::list;
use crate::expression::Expression;
use crate::finding::{self, Finding, Rule, Severity};
use crate::model::machine::{EventKind, VertexKind};
use crate::model::{Element, Model};

pub fn lint(model: &Model, table: &Table, findings: &mut Vec<Finding>) {
    let machine = table.machine;
    let of_kind = |kinds: &'static [VertexKind]| {
        (0..machine.vertices.len())
            .filter(move |&vertex| kinds.contains(&machine.vertices[vertex].kind))
    };
    let mut report = |rule: &'static Rule,
                      severity: Severity,
                      what: &str,
                      elements: Vec<Element>| {
        let elements = elements.into_iter().unique().collect_vec();
        let message =
            format!("{what} {}", list(elements.iter().map(|&element| model.the(element)), "and"));
        findings.extend(
            (!elements.is_empty())
                .then(|| Finding { severity, ..Finding::new(rule, elements, message) }),
        );
    };
    let elements = |vertices: &mut dyn Iterator<Item = usize>| {
        vertices.map(|vertex| machine.vertices[vertex].element).collect_vec()
    };
    let warning = Severity::Warning;

    // One with an entry point of its own is meant to be used as a submachine.
    let has_entry =
        of_kind(&[VertexKind::EntryPoint]).any(|point| machine.vertices[point].border.is_none());
    let severity = if has_entry { warning } else { Severity::Error };
    report(
        &finding::NO_INITIAL_STATE,
        severity,
        "there is no initial transition in",
        (!table.can_start()).then_some(machine.element).into_iter().collect(),
    );
    let is_entered_by_default = |state: usize| {
        table.incoming[state]
            .iter()
            .any(|&id| !machine.ancestry(machine.transitions[id].source).contains(&state))
    };
    let hollow = &mut of_kind(&[VertexKind::State]).filter(|&state| {
        is_entered_by_default(state)
            && table.states[state].regions.iter().any(|&region| table.initials[region].is_none())
    });
    report(
        &finding::NO_INITIAL_STATE,
        warning,
        "a region has no initial transition in",
        elements(hollow),
    );

    let ways_in = machine.transitions.iter().flat_map(|transition| {
        let target = machine.vertices[transition.target].border.unwrap_or(transition.target);
        machine
            .ancestry(target)
            .take_while(|state| !machine.ancestry(transition.source).contains(state))
    });
    let ways_in: foldhash::HashSet<usize> = ways_in.collect();
    report(
        &finding::NO_WAY_IN,
        warning,
        "no transition leads into",
        elements(
            &mut of_kind(&[VertexKind::State, VertexKind::Final])
                .filter(|state| !ways_in.contains(state) && table.can_start()),
        ),
    );
    let is_trap =
        |&state: &usize| table.states[state].regions.is_empty() && !table.has_way_out(state);
    report(
        &finding::NO_WAY_OUT,
        warning,
        "no transition leads out of",
        elements(&mut of_kind(&[VertexKind::State]).filter(is_trap)),
    );
    report(
        &finding::COMPETING_TRANSITIONS,
        warning,
        "two transitions compete for one event in",
        elements(
            &mut of_kind(&[VertexKind::State]).filter(|&state| has_rivals(model, table, state)),
        ),
    );
    let branches = &mut of_kind(&[VertexKind::Choice, VertexKind::Junction])
        .filter(|&vertex| can_get_stuck(table, vertex));
    report(
        &finding::STUCK_CHOICE,
        warning,
        "there may be no branch to take at",
        elements(branches),
    );
    let misplaced = machine.transitions.iter().enumerate().filter(|(id, transition)| match machine
        .vertices[transition.source]
        .kind
    {
        VertexKind::Initial => !transition.triggers.is_empty() || transition.guard.is_some(),
        VertexKind::Choice | VertexKind::Junction | VertexKind::Fork => {
            !transition.triggers.is_empty()
        }
        VertexKind::ExitPoint => {
            !transition.triggers.is_empty() && table.states[transition.source].outgoing.contains(id)
        }
        _ => false,
    });
    report(
        &finding::MISPLACED_TRIGGER,
        warning,
        "nothing can wait for the trigger or the guard of",
        misplaced.map(|(_, transition)| transition.element).collect(),
    );
    let is_sketch = table.is_sketch && machine.transitions.len() > 1;
    report(
        &finding::MACHINE_SKETCH,
        Severity::Note,
        "any transition may be taken at any time, since there is no trigger in",
        is_sketch.then_some(machine.element).into_iter().collect(),
    );
}

fn has_rivals(model: &Model, table: &Table, state: usize) -> bool {
    table.states[state].outgoing.iter().array_combinations().any(|[&first, &second]| {
        let [one, other] = [first, second].map(|id| &table.transitions[id]);
        let is_unnamed =
            |id: usize| model.label(table.machine.transitions[id].element).name.is_empty();
        let is_free = one.patterns.is_empty()
            && other.patterns.is_empty()
            && is_unnamed(first)
            && is_unnamed(second);
        let shares = one.patterns.iter().cartesian_product(&other.patterns).any(|(one, other)| {
            one.kind == other.kind && (one.matches(other.message) || other.matches(one.message))
        });
        let overlaps = match (&one.guard, &other.guard) {
            (Guard::None, Guard::Code(_)) | (Guard::Code(_), Guard::None) => true,
            (one, other) => one == other,
        };
        (is_free || shares) && overlaps
    })
}

/// Only where that is plain: with no branch, with one that is guarded, or with a gap between numbers.
fn can_get_stuck(table: &Table, vertex: usize) -> bool {
    let tests =
        table.states[vertex].outgoing.iter().map(|&id| match &table.transitions[id].guard {
            Guard::Code(code) => Some(code),
            _ => None,
        });
    let Some(tests) = tests.collect::<Option<Vec<_>>>() else { return false };
    let conditions = tests.iter().map(|code| {
        if let [Statement::Return(condition)] = &code[..] { Some(condition) } else { None }
    });
    let Some(conditions) =
        conditions.collect::<Option<Vec<_>>>().filter(|conditions| conditions.len() > 1)
    else {
        return tests.len() < 2;
    };
    let parts = conditions.iter().flat_map(|condition| operands(condition)).collect_vec();
    let numbers = parts.iter().filter_map(|part| {
        if let Expression::Integer(number) = part { Some(*number) } else { None }
    });
    let mut samples = numbers
        .flat_map(|number| [number - 1, number, number.saturating_add(1)])
        .filter(|&number| number >= 0);
    let is_gap = |number| {
        conditions.iter().all(|condition| {
            truth(evaluate(condition, &|_| Some(Value::Integer(number)))) == Some(false)
        })
    };
    parts.iter().filter_map(|part| own_name(part)).all_equal() && samples.any(is_gap)
}

/// What the search leaves to chance, or leaves out.
pub fn not_checked(table: &Table) -> Vec<(Element, &'static str)> {
    let mut found = Vec::new();
    for (element, code) in table.code() {
        let mut locals = Vec::new();
        walk(code, &mut |statement| match statement {
            Statement::Skipped(_) => found.push((element, "its code was not understood")),
            Statement::Assign { name, is_local: true, .. } => locals.push(name.as_str()),
            Statement::Return(value) | Statement::If(value, ..) => {
                let is_known =
                    |name: &str| table.variable(name).is_some() || locals.contains(&name);
                let lookup = |name: &str| {
                    if is_known(name) { Some(Value::Integer(1)) } else { table.literal(name) }
                };
                let is_free =
                    operands(value).into_iter().any(|operand| evaluate(operand, &lookup).is_none());
                found.extend(is_free.then_some((
                    element,
                    "its condition cannot be worked out, and is a free choice",
                )));
            }
            _ => {}
        });
    }
    let changes = table.machine.transitions.iter().filter(|transition| {
        transition.triggers.iter().any(|trigger| trigger.kind == EventKind::Change)
    });
    found.extend(changes.map(|transition| {
        (transition.element, "it waits for a change, which may come at any time")
    }));
    found.extend(table.machine.vertices.iter().filter_map(|vertex| {
        Some((vertex.activity.as_ref()?.element, "its do-activity is not run"))
    }));
    found.into_iter().unique_by(|entry| entry.0).collect()
}
