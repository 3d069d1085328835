//! Reports for programs. The wire format has types of its own, so the model is free to change.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::{Outcome, sequence, sources, tokens, write_json};
use crate::activity::{self, Soundness};
use crate::check::Report;
use crate::finding::{Finding, Severity, Undecided, UndecidedCause};
use crate::machine;
use crate::model::{Cause, Change, Counts, Element, Model, Upper};

#[derive(Serialize)]
struct Run<'a> {
    version: u32,
    models: Vec<Checked<'a>>,
}

#[derive(Default, Serialize)]
struct Checked<'a> {
    path: Cow<'a, str>,
    dialect: Option<&'a str>,
    verdict: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    counts: Counts,
    dead: Vec<Named<'a>>,
    undecided: Vec<Named<'a>>,
    coverage: Coverage<'a>,
    not_checked: Vec<Named<'a>>,
    findings: Vec<Found<'a>>,
    activities: Vec<Activity<'a>>,
    systems: Vec<System<'a>>,
    unused_suppressions: Vec<Suppression<'a>>,
}

#[derive(Default, Serialize)]
struct Coverage<'a> {
    associations: Share,
    invariants: Share,
    excluded_associations: Vec<Named<'a>>,
}

#[derive(Default, Serialize)]
struct Share {
    checked: usize,
    of: usize,
}

#[derive(Serialize)]
struct Suppression<'a> {
    rule: &'a str,
    element: &'a str,
}

#[derive(Serialize)]
struct System<'a> {
    #[serde(flatten)]
    named: Named<'a>,
    verdict: &'a str,
    states: usize,
}

#[derive(Serialize)]
struct Activity<'a> {
    #[serde(flatten)]
    named: Named<'a>,
    verdict: &'a str,
    well_structured: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Vec<tokens::Step<'a>>>,
}

#[derive(Serialize)]
struct Named<'a> {
    id: Cow<'a, str>,
    name: Cow<'a, str>,
    kind: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    because: Option<UndecidedCause>,
}

#[derive(Serialize)]
pub struct Place<'a> {
    path: Cow<'a, str>,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct Found<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    elements: Vec<Named<'a>>,
    argument: Vec<Said>,
    causes: Vec<Caused<'a>>,
    consequences: Vec<Named<'a>>,
    repairs: Vec<Repaired<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Vec<serde_json::Value>>,
}

#[derive(Serialize)]
struct Said {
    text: String,
    source: Option<String>,
}

#[derive(Serialize)]
struct Caused<'a> {
    kind: &'a str,
    id: Cow<'a, str>,
    assumed: bool,
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
struct Repaired<'a> {
    message: &'a str,
    changes: Vec<Changed<'a>>,
}

#[derive(Serialize)]
struct Changed<'a> {
    kind: &'a str,
    id: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<serde_json::Value>,
    /// For `add-xor`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    associations: Vec<Cow<'a, str>>,
}

pub fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let models = outcomes.iter().map(|outcome| match outcome {
        Ok(report) => checked(report),
        Err(error) => Checked {
            path: error.path.to_string_lossy(),
            verdict: "unreadable",
            error: Some(error.to_string()),
            ..Checked::default()
        },
    });
    write_json(&Run { version: 1, models: models.collect() }, out)
}

fn checked(report: &Report) -> Checked<'_> {
    let model = &report.model;
    let because = |element, reason| Named { reason: Some(reason), ..named(model, element) };
    let excluded: Vec<_> = report
        .list_excluded_associations()
        .map(|(element, reason)| because(element, reason))
        .collect();
    let (checked_invariants, invariant_count) = report.count_invariants();
    Checked {
        path: model.files[0].path.to_string_lossy(),
        dialect: Some(model.files[0].dialect.0),
        verdict: report.verdict.name(),
        error: None,
        counts: model.counts,
        dead: report.dead.iter().map(|&element| named(model, element)).collect(),
        undecided: report
            .undecided
            .iter()
            .map(|entry| name_undecided(model, entry.element, Some(entry)))
            .collect(),
        coverage: Coverage {
            associations: Share {
                checked: report.associations.len() - excluded.len(),
                of: report.associations.len(),
            },
            invariants: Share { checked: checked_invariants, of: invariant_count },
            excluded_associations: excluded,
        },
        not_checked: report
            .not_checked
            .iter()
            .map(|entry| because(entry.element, &entry.reason))
            .collect(),
        unused_suppressions: report
            .unused_suppressions
            .iter()
            .map(|(rule, element)| Suppression { rule: rule.name, element })
            .collect(),
        findings: report.findings.iter().map(|finding| found(model, finding)).collect(),
        activities: report.activities.iter().map(|outcome| activity(model, outcome)).collect(),
        systems: report.systems.iter().map(|outcome| system(model, outcome)).collect(),
    }
}

fn activity<'a>(model: &'a Model, outcome: &'a activity::Outcome) -> Activity<'a> {
    let activity = &model.activities[outcome.activity];
    Activity {
        named: name_undecided(model, activity.element, outcome.undecided.as_ref()),
        verdict: outcome.soundness.name(),
        well_structured: outcome.is_structured,
        trace: match &outcome.soundness {
            Soundness::Unsound(run) => Some(tokens::steps(model, activity, run)),
            _ => None,
        },
    }
}

fn system<'a>(model: &'a Model, outcome: &'a machine::Outcome) -> System<'a> {
    System {
        named: name_undecided(model, outcome.element, outcome.undecided.as_ref()),
        verdict: outcome.health.name(),
        states: outcome.states,
    }
}

fn name_undecided<'a>(
    model: &'a Model,
    element: Element,
    undecided: Option<&'a Undecided>,
) -> Named<'a> {
    Named {
        reason: undecided.map(|entry| &*entry.reason),
        because: undecided.map(|entry| entry.cause),
        ..named(model, element)
    }
}

fn named(model: &Model, element: Element) -> Named<'_> {
    let kind = match element {
        Element::Package(_) => "package",
        Element::Classifier(_) => "class",
        Element::Association(_) => "association",
        Element::Property(id) if model.relationship(id) == element => "attribute",
        Element::Property(_) => "end",
        Element::Generalization(_) => "generalization",
        Element::Set(_) => "generalization-set",
        Element::Dependency(_) => "dependency",
        Element::Constraint(_) => "constraint",
        Element::Omission(_) => "omission",
        Element::Behaviour(index) => model.behaviour_labels[index as usize].1,
    };
    Named {
        id: model.id(element),
        name: model.name(element),
        kind,
        place: place(model, element),
        reason: None,
        because: None,
    }
}

pub fn place(model: &Model, element: Element) -> Place<'_> {
    let (path, position) = model.locate(model.label(element).place);
    Place { path: path.to_string_lossy(), line: position.line, column: position.column }
}

pub fn upper(bound: Upper) -> serde_json::Value {
    bound.limit().map_or("*".into(), Into::into)
}

fn found<'a>(model: &'a Model, finding: &'a Finding) -> Found<'a> {
    let all =
        |elements: &[Element]| elements.iter().map(|&element| named(model, element)).collect();
    let argument = finding
        .argument
        .iter()
        .map(|remark| Said { text: remark.sentence(), source: sources(model, remark) });
    let caused = |&cause: &Cause| Caused {
        kind: cause.kind(),
        id: model.id(cause.element()),
        assumed: cause.is_assumed(model),
        place: place(model, cause.element()),
    };
    let repairs = finding.repairs.iter().map(|repair| Repaired {
        message: &repair.message,
        changes: repair.changes.iter().map(|change| changed(model, change)).collect(),
    });
    Found {
        rule: finding.rule.name,
        severity: finding.severity,
        message: &finding.message,
        elements: all(&finding.elements),
        argument: argument.collect(),
        causes: finding.causes.iter().map(caused).collect(),
        consequences: all(&finding.consequences),
        repairs: repairs.collect(),
        trace: finding.sequence().map(sequence::steps),
    }
}

fn changed<'a>(model: &'a Model, change: &Change) -> Changed<'a> {
    let of = |cause: Cause, value| Changed {
        kind: cause.kind(),
        id: model.id(cause.element()),
        value,
        associations: Vec::new(),
    };
    match *change {
        Change::Lower(end, count) => of(Cause::Lower(end), Some(count.into())),
        Change::Upper(end, bound) => of(Cause::Upper(end), Some(upper(bound))),
        Change::Remove(cause) => of(cause, None),
        Change::AddXor(ref parts) => {
            let associations: Vec<_> =
                parts.iter().map(|&part| model.id(model.relationship(part))).collect();
            Changed { kind: "add-xor", id: associations[0].clone(), value: None, associations }
        }
    }
}
