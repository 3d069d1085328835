//! One line for each finding: for editors and `grep`, and for GitHub Actions.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;

use super::{Outcome, RepositoryPaths, narrative, place, printable, summary};
use crate::finding::{Severity, UndecidedCause};
use crate::model::Position;

pub fn concise(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    for report in outcomes.iter().flatten() {
        for finding in &report.findings {
            let line = format!(
                "{}: {}[{}]: {}",
                place(&report.model, finding.elements[0]),
                finding.severity.name(),
                finding.rule.name,
                finding.message
            );
            writeln!(out, "{}", printable(&line))?;
        }
        summary::lines(report).try_for_each(|line| writeln!(out, "{}", printable(&line)))?;
    }
    Ok(())
}

/// A step shows only 10 annotations of each severity, so the summaries are plain lines of the log.
pub fn github(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let paths = RepositoryPaths::new(outcomes);
    let escape_data =
        |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let format_command =
        |level: &str, path: &Path, position: Option<Position>, title: &str, message: &str| {
            let file = paths.get(path).map_or_else(|| path.to_string_lossy(), Into::into);
            let file = escape_data(&printable(&file)).replace(':', "%3A").replace(',', "%2C");
            let position =
                position.map_or(String::new(), |at| format!(",line={},col={}", at.line, at.column));
            format!("::{level} file={file}{position},title={title}::{}", escape_data(message))
        };
    for outcome in outcomes {
        let report = match outcome {
            Ok(report) => report,
            Err(error) => {
                let message = error.problem.to_string();
                writeln!(
                    out,
                    "{}",
                    format_command(
                        "error",
                        &error.path,
                        error.position,
                        "unreadable",
                        &printable(&message)
                    )
                )?;
                continue;
            }
        };
        let model = &report.model;
        let mut annotate = |level, element, title, message: &str| {
            let place = model.label(element).place;
            let (path, position) = model.locate(place);
            let position = (!model.files[place.file as usize].is_binary).then_some(position);
            writeln!(out, "{}", format_command(level, path, position, title, message))
        };
        for finding in &report.findings {
            let level = match finding.severity {
                Severity::Note if finding.explains_undecided => "warning",
                Severity::Note => "notice",
                severity => severity.name(),
            };
            annotate(level, finding.elements[0], finding.rule.name, &narrative(model, finding))?;
        }
        let unexplained =
            report.all_undecided().filter(|entry| entry.cause != UndecidedCause::Skipped);
        for entry in unexplained.unique_by(|entry| entry.reason.clone()) {
            let message = format!("{} is undecided: {}", model.title(entry.element), entry.reason);
            annotate("warning", entry.element, "undecided", &printable(&message))?;
        }
        // The runner takes `::` at the start of a line, and `##[` anywhere, for a command.
        for line in summary::lines(report) {
            writeln!(out, "uclaont: {}", printable(&line).replace("##[", "# #["))?;
        }
    }
    Ok(())
}
