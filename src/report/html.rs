//! Reports as one page that needs no network and no script.

use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::draw::{STYLE, activity_diagram, class_diagram, sequence_diagram};
use super::excerpt::{self, Row};
use super::{Outcome, also_empty, place, printable, sources, summary, trace_lines};
use crate::check::Report;
use crate::finding::{Finding, Severity};
use crate::model::{Element, Hierarchy};
use crate::trace::Trace;

/// Later findings start folded, so that a long report can be scanned.
const UNFOLDED: usize = 10;

pub fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let body = html! {
        @for (number, outcome) in outcomes.iter().enumerate() {
            @match outcome {
                Ok(report) => (section(report, number)),
                Err(error) => section { h2 { (printable(&error.path.to_string_lossy())) ": " span.error { "unreadable" } } p { (printable(&error.to_string())) } },
            }
        }
    };
    write_page("uclaont report", body, out)
}

pub fn write_page(title: &str, body: Markup, out: &mut dyn Write) -> io::Result<()> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(STYLE)) }
            }
            body { h1 { (title) } (body) }
        }
    };
    writeln!(out, "{}", page.into_string())
}

fn section(report: &Report, number: usize) -> Markup {
    let (model, hierarchy) = (&report.model, Hierarchy::new(&report.model));
    let anchor = |finding: usize| format!("finding-{number}-{finding}");
    let conflicts =
        report.findings.iter().enumerate().rev().filter(|(_, finding)| !finding.causes.is_empty());
    let explained = conflicts.flat_map(|(place, finding)| {
        finding.elements.iter().chain(&finding.consequences).map(move |&element| (element, place))
    });
    let explained: HashMap<Element, usize> = explained.collect();
    let undecided: Vec<_> = report.all_undecided().collect();
    let not_live: HashSet<Element> = report
        .dead
        .iter()
        .copied()
        .chain(report.undecided.iter().map(|entry| entry.element))
        .collect();
    let live = report
        .classes
        .iter()
        .map(|&class| Element::Classifier(class))
        .filter(|class| !not_live.contains(class))
        .collect_vec();
    let (dead_classes, dead_links) =
        report.dead.iter().partition::<Vec<Element>, _>(|element| element.classifier().is_some());
    let names = |title: &str, elements: &[Element]| {
        html! {
            @if !elements.is_empty() {
                details {
                    summary { (title) " (" (elements.len()) ")" }
                    ul.names {
                        @for &element in elements.iter().sorted_by_cached_key(|&&element| model.title(element)) {
                            li title=(printable(&model.qualified_name(element))) {
                                @let name = model.title(element);
                                @match explained.get(&element) {
                                    Some(&finding) => a href={ "#" (anchor(finding)) } { (printable(&name)) },
                                    None => (printable(&name)),
                                }
                            }
                        }
                    }
                }
            }
        }
    };
    let reasons = |title: &str, entries: Vec<(Element, &str)>| {
        html! {
            @if !entries.is_empty() {
                details {
                    summary { (title) " (" (entries.len()) ")" }
                    ul { @for (element, reason) in entries { li { b { (printable(&model.title(element))) } ": " (printable(reason)) " " span.place { (printable(&place(model, element))) } } } }
                }
            }
        }
    };
    let verdicts = summary::verdicts(report);
    html! {
        section {
            @for (heading, verdict, details) in &verdicts {
                h2 { (printable(heading)) ": " span class=(verdict) { (verdict) } }
                p { (details) }
            }
            @if !report.findings.is_empty() && verdicts.len() > 1 {
                h2 { "Findings" }
            }
            @for (place, finding) in report.findings.iter().enumerate() {
                (card(&hierarchy, finding, &anchor(place), place < UNFOLDED && finding.severity == Severity::Error))
            }
            (names("Dead classes", &dead_classes))
            (names("Dead associations", &dead_links))
            (reasons("Undecided", undecided.iter().map(|entry| (entry.element, &*entry.reason)).collect()))
            (reasons("Not checked", report.not_checked.iter().map(|entry| (entry.element, &*entry.reason)).collect()))
            (reasons("Associations that take no part", report.list_excluded_associations().collect()))
            (names(if report.has_undecided() { "Classes with no known fault" } else { "Live classes" }, &live))
        }
    }
}

fn card(hierarchy: &Hierarchy, finding: &Finding, anchor: &str, is_open: bool) -> Markup {
    let (model, severity) = (hierarchy.model, finding.severity.name());
    html! {
        details.finding open[is_open] {
            summary { span class=(severity) { (severity) "[" (finding.rule.name) "]" } " " (printable(&finding.message)) }
            div.body id=(anchor) {
                div.story {
                    p.place { (printable(&place(model, finding.elements[0]))) }
                    (listing(&excerpt::underlined(model, finding), " |"))
                    ol {
                        @for remark in &finding.argument {
                            li { (printable(&remark.sentence())) @if let Some(sources) = sources(model, remark) { " " span.place { (printable(&sources)) } } }
                        }
                    }
                    @for line in trace_lines(model, finding) { div { code { (printable(&line)) } } }
                    @if let Some(classes) = also_empty(model, finding) { p { b { "Also empty because of this: " } (printable(&classes)) } }
                    @if finding.repairs.is_empty() {
                        p { (finding.rule.advice) }
                    } @else {
                        h3.fixes { "Fix, any one of" }
                        ul.repairs { @for repair in &finding.repairs { li { code { (printable(&repair.message)) } (listing(&excerpt::diff(model, repair), "")) } } }
                    }
                }
                @if let Some(drawing) = drawing(hierarchy, finding) { figure { (drawing) } }
            }
        }
    }
}

fn drawing(hierarchy: &Hierarchy, finding: &Finding) -> Option<Markup> {
    let model = hierarchy.model;
    let diagram = match &finding.trace {
        Some(Trace::Tokens(activity, run)) => {
            activity_diagram::with_run(model, &model.activities[*activity], run, &finding.elements)
        }
        Some(Trace::Messages(run)) => return Some(sequence_diagram::markup(run)),
        None => class_diagram::conflict(hierarchy, finding),
    };
    Some(diagram?.markup())
}

fn listing(rows: &[Row], rule: &str) -> Markup {
    html! {
        @if !rows.is_empty() {
            pre { @for row in rows { (format!("{:>6}{rule} {}\n", row.margin, row.text)) } }
        }
    }
}
