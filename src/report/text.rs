//! Reports for a terminal. Long lists are cut.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use foldhash::HashMap;
use itertools::Itertools;

use super::excerpt::{self, Row};
use super::{Outcome, also_empty, place, printable, sources, summary, trace_lines};
use crate::check::Report;
use crate::english::counted;
use crate::finding::{Finding, Remark, Repair, Severity, UndecidedCause};
use crate::model::{Element, Model, OmissionKind};

const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
/// The most elements that are listed for one reason.
const MAX_LISTED: usize = 6;

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    }
    .on_default()
    .bold()
}

/// The most findings of one rule that are shown.
fn allowance(severity: Severity) -> usize {
    if severity == Severity::Error { 100 } else { 5 }
}

/// A file that could not be read is left to the caller, who reports it as a failure to run.
pub fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    outcomes.iter().flatten().try_for_each(|report| write_report(report, out))
}

fn write_report(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let model = &report.model;
    let totals = report.findings.iter().counts_by(|finding| finding.rule.name);
    let mut shown: HashMap<&str, usize> = HashMap::default();
    for finding in &report.findings {
        let (name, allowed) = (finding.rule.name, allowance(finding.severity));
        let number = *shown.entry(name).and_modify(|number| *number += 1).or_insert(1);
        if number <= allowed {
            write_finding(model, finding, out)?;
        } else if number == allowed + 1 {
            let (style, more) =
                (style(finding.severity), counted(totals[name] - allowed, "more finding"));
            writeln!(
                out,
                "{style}{}[{name}]{style:#}: {more}; `--output-format concise` lists them all\n",
                finding.severity.name()
            )?;
        }
    }
    // What was skipped and could matter has a finding of its own, as has a missing file.
    let undecided = report.undecided.iter().filter(|entry| entry.cause != UndecidedCause::Skipped);
    write_groups(model, "undecided", undecided.map(|entry| (&*entry.reason, entry.element)), out)?;
    let not_checked = report.not_checked.iter().filter(|entry| match entry.element {
        Element::Omission(index) => {
            model.omissions[index as usize].kind == OmissionKind::OtherNotation
        }
        _ => !entry.is_formal,
    });
    let excluded = report.list_excluded_associations().map(|(element, reason)| (reason, element));
    let not_checked = not_checked.map(|entry| (&*entry.reason, entry.element)).collect_vec();
    write_groups(model, "not checked", not_checked.into_iter().chain(excluded.collect_vec()), out)?;
    for (rule, element) in &report.unused_suppressions {
        let (style, element) = (style(Severity::Note), printable(element));
        writeln!(
            out,
            "{style}note{style:#}: the suppression of {} for `{element}` matches no finding\n",
            rule.name
        )?;
    }
    for (heading, verdict, details) in summary::verdicts(report) {
        let style = match verdict {
            "satisfiable" | "sound" | "ok" => GOOD,
            "unsatisfiable" | "unsound" | "faulty" => style(Severity::Error),
            _ => style(Severity::Warning),
        };
        writeln!(out, "{}: {style}{verdict}{style:#}. {details}", printable(&heading))?;
    }
    Ok(())
}

fn write_finding(model: &Model, finding: &Finding, out: &mut dyn Write) -> io::Result<()> {
    let (style, subject) = (style(finding.severity), finding.elements[0]);
    writeln!(
        out,
        "{style}{}[{}]{style:#}{BOLD}: {}{BOLD:#}",
        finding.severity.name(),
        finding.rule.name,
        printable(&finding.message)
    )?;
    let is_nested = model.ancestry(subject).nth(2).is_some();
    let context = if is_nested {
        format!(" {FAINT}({}){FAINT:#}", printable(&model.qualified_name(subject)))
    } else {
        String::new()
    };
    writeln!(out, "  --> {}{context}\n", printable(&place(model, subject)))?;
    let source = excerpt::underlined(model, finding);
    for Row { margin, text } in &source {
        let style = if margin.is_empty() { style } else { Style::new() };
        writeln!(out, "{FAINT}{margin:>6} |{FAINT:#} {style}{text}{style:#}")?;
    }
    if !source.is_empty() {
        writeln!(out)?;
    }
    write_argument(model, &finding.argument, FAINT, out)?;
    let trace = trace_lines(model, finding);
    trace.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
    if !trace.is_empty() {
        writeln!(out)?;
    }
    let also = also_empty(model, finding);
    if let Some(classes) = &also {
        writeln!(out, "  {BOLD}also empty because of this:{BOLD:#} {}", printable(classes))?;
    }
    match &finding.repairs[..] {
        [] if also.is_none() => return Ok(()),
        [] => {}
        [only] => {
            writeln!(out, "  {GOOD}fix:{GOOD:#} {}", printable(&only.message))?;
            write_diff(model, only, out)?;
        }
        repairs => {
            writeln!(out, "  {GOOD}fix, any one of:{GOOD:#}")?;
            for repair in repairs {
                writeln!(out, "    - {}", printable(&repair.message))?;
                write_diff(model, repair, out)?;
            }
        }
    }
    writeln!(out)
}

fn write_diff(model: &Model, repair: &Repair, out: &mut dyn Write) -> io::Result<()> {
    excerpt::diff(model, repair).iter().try_for_each(|Row { margin, text }| {
        let style =
            if margin.ends_with('+') { AnsiColor::Green } else { AnsiColor::Red }.on_default();
        writeln!(out, "{style}{margin:>12} {text}{style:#}")
    })
}

pub fn write_argument(
    model: &Model,
    remarks: &[Remark],
    aside: Style,
    out: &mut dyn Write,
) -> io::Result<()> {
    for remark in remarks {
        let sources = sources(model, remark).map_or(String::new(), |sources| {
            format!("  {aside}[{}]{aside:#}", printable(&sources))
        });
        match &remark.consequence {
            Some(consequence) => writeln!(
                out,
                "  {},\n      {}.{sources}",
                printable(&remark.text),
                printable(consequence)
            )?,
            None => writeln!(out, "  {}.{sources}", printable(&remark.text))?,
        }
    }
    if remarks.is_empty() { Ok(()) } else { writeln!(out) }
}

fn write_groups<'a>(
    model: &Model,
    title: &str,
    reasons: impl Iterator<Item = (&'a str, Element)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let reasons = reasons.sorted_by_key(|entry| entry.0).collect_vec();
    for group in reasons.chunk_by(|first, second| first.0 == second.0) {
        writeln!(out, "{BOLD}{title}{BOLD:#}, because {}:", printable(group[0].0))?;
        let listed_count = if group.len() > MAX_LISTED { MAX_LISTED / 2 } else { MAX_LISTED };
        for &(_, element) in group.iter().take(listed_count) {
            writeln!(
                out,
                "  {}  {FAINT}[{}]{FAINT:#}",
                printable(&model.title(element)),
                printable(&place(model, element))
            )?;
        }
        if group.len() > MAX_LISTED {
            writeln!(
                out,
                "  and {} more; `--output-format json` lists them all",
                group.len() - listed_count
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}
