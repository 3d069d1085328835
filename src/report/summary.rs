//! The lines that say how a model fared, and how much of it was checked.

use itertools::Itertools;

use crate::check::{Report, Verdict};
use crate::english::counted;
use crate::finding::{Severity, Undecided, UndecidedCause};

/// `path (tool)`.
fn heading(report: &Report) -> String {
    let (files, read) = (&report.model.files, report.model.paths().count());
    let others = if read > 1 {
        format!(", with {}", counted(read - 1, "referenced file"))
    } else {
        String::new()
    };
    format!("{} ({}{others})", files[0].path.display(), files[0].dialect.1)
}

fn verdict(report: &Report) -> &'static str {
    if report.verdict == Verdict::None { "no classes" } else { report.verdict.name() }
}

fn details(report: &Report) -> String {
    let (model, classes) = (&report.model, counted(report.classes.len(), "class"));
    let dead = report.dead.iter().filter(|element| element.classifier().is_some()).count();
    let mut parts = vec![match report.verdict {
        Verdict::None => "There is nothing to check".into(),
        Verdict::Satisfiable if report.classes.len() == 1 => "Its one class is live".into(),
        Verdict::Satisfiable => format!("All {classes} are live"),
        Verdict::Undecided if report.classes.is_empty() => "No class was read".into(),
        Verdict::Undecided => format!("None of {classes} is known to be dead"),
        Verdict::Unsatisfiable => {
            format!("{dead} of {classes} {} dead", if dead == 1 { "is" } else { "are" })
        }
    }];
    if report.verdict == Verdict::Satisfiable && !report.can_fail {
        parts[0] += ", but nothing could have failed: the model has no mandatory link, disjoint set or creation";
    }
    let conflicts = report
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error && !finding.causes.is_empty());
    let (assumed, drawn): (Vec<_>, Vec<_>) =
        conflicts.partition(|finding| finding.causes.iter().any(|cause| cause.is_assumed(model)));
    if !assumed.is_empty() {
        let need = if assumed.len() == 1 { "needs" } else { "need" };
        parts.push(format!(
            "{} among drawn bounds, and {} that {need} an assumed bound",
            counted(drawn.len(), "conflict"),
            assumed.len()
        ));
    }
    let checked = report.associations.iter().filter(|&&id| model.joins_classes(id)).count();
    let (checked_invariants, invariant_count) = report.count_invariants();
    let undecided_count =
        report.undecided.iter().filter(|entry| entry.cause != UndecidedCause::Skipped).count();
    let other_count = report.not_checked.len().saturating_sub(invariant_count - checked_invariants);
    let counts = [
        (
            report.associations.len(),
            format!("{checked} of {} checked", counted(report.associations.len(), "association")),
        ),
        (
            invariant_count,
            format!("{checked_invariants} of {} checked", counted(invariant_count, "invariant")),
        ),
        (undecided_count, format!("{} undecided", counted(undecided_count, "element"))),
        (other_count, format!("{} not checked", counted(other_count, "other item"))),
        (
            model.other_diagram_count,
            format!("{} of another kind skipped", counted(model.other_diagram_count, "diagram")),
        ),
        (
            report.withheld.len(),
            format!("{} ignored or in the baseline", counted(report.withheld.len(), "finding")),
        ),
        (
            report.shared_count,
            format!("{} reported under another file", counted(report.shared_count, "finding")),
        ),
    ];
    parts
        .into_iter()
        .chain(counts.into_iter().filter(|count| count.0 > 0).map(|count| count.1))
        .join("; ")
        + "."
}

fn format_reason(undecided: &Option<Undecided>) -> String {
    undecided.as_ref().map_or(String::new(), |entry| format!("; {}", entry.reason))
}

/// What was checked, its verdict and some details: for the class model, and then for each behaviour.
pub fn verdicts(report: &Report) -> Vec<(String, &'static str, String)> {
    let (model, heading) = (&report.model, heading(report));
    let classes = (report.verdict != Verdict::None || report.is_empty())
        .then(|| (heading.clone(), verdict(report), details(report)));
    let titled = |kind: &str, element| match model.label(element).name.is_empty() {
        true => format!("{heading}, {}", model.name(element)),
        false => format!("{heading}, {kind} {}", model.name(element)),
    };
    let activities = report.activities.iter().map(|outcome| {
        let activity = &model.activities[outcome.activity];
        let structure =
            if outcome.is_structured { "well structured" } else { "not well structured" };
        let details = format!(
            "{} and {}; {structure}{}.",
            counted(activity.nodes.len(), "node"),
            counted(activity.flows.len(), "flow"),
            format_reason(&outcome.undecided)
        );
        (titled("activity", activity.element), outcome.soundness.name(), details)
    });
    let systems = report.systems.iter().map(|outcome| {
        let details = format!(
            "{} in {}{}.",
            counted(outcome.machines, "machine"),
            counted(outcome.states, "configuration"),
            format_reason(&outcome.undecided)
        );
        (titled("system", outcome.element), outcome.health.name(), details)
    });
    classes.into_iter().chain(activities).chain(systems).collect()
}

pub fn lines(report: &Report) -> impl Iterator<Item = String> {
    verdicts(report)
        .into_iter()
        .map(|(heading, verdict, details)| format!("{heading}: {verdict}. {details}"))
}
