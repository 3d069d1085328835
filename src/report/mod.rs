//! One renderer for each format, and the drawings. Knows nothing of the solvers' insides.

mod annotations;
mod draw;
mod excerpt;
mod html;
mod instance;
mod json;
mod plantuml;
mod sarif;
mod scenarios;
mod sequence;
mod show;
mod summary;
mod text;
mod tokens;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;

pub use scenarios::ScenarioFormat;
pub use sequence::TraceFormat;
pub use show::PLANTUML_HEADER;

use crate::check::Report;
use crate::english::list;
use crate::finding::{Finding, Remark};
use crate::model::{Element, Model, OmissionKind};
use crate::paths::format_repository_path;
use crate::read::ReadError;
use crate::trace::Trace;

/// What became of one file.
pub type Outcome = Result<Report, ReadError>;

/// How to write reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    /// Findings with their arguments and repairs. It holds ANSI styles, for the caller to strip.
    #[default]
    #[value(help = "Findings with their arguments and repairs")]
    Text,
    /// One line for each finding.
    Concise,
    /// Everything, for programs.
    Json,
    /// SARIF 2.1.0, for code scanning.
    Sarif,
    /// Annotations for GitHub Actions.
    Github,
    /// One self-contained page, with a diagram of each conflict.
    Html,
    /// The runs that show faults of state machines, as sequence diagrams.
    Plantuml,
}

/// How to write a model or an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DiagramFormat {
    /// For reading.
    #[default]
    Text,
    /// For programs.
    Json,
    /// Source text for PlantUML.
    Plantuml,
    /// A drawing.
    Svg,
}

/// Writes the reports of one run.
pub fn write_reports(
    outcomes: &[Outcome],
    format: ReportFormat,
    output: &mut dyn Write,
) -> io::Result<()> {
    match format {
        ReportFormat::Text => text::write(outcomes, output),
        ReportFormat::Concise => annotations::concise(outcomes, output),
        ReportFormat::Json => json::write(outcomes, output),
        ReportFormat::Sarif => sarif::write(outcomes, output),
        ReportFormat::Github => annotations::github(outcomes, output),
        ReportFormat::Plantuml => sequence::write_findings(outcomes, output),
        ReportFormat::Html => html::write(outcomes, output),
    }
}

/// Text from a model, with whatever could steer a terminal or reorder a line spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect::<String>()
        .into()
}

fn write_json(value: &impl serde::Serialize, output: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *output, value)?;
    writeln!(output)
}

impl Model {
    /// One line for each statement, bound or file that was not read, with its position.
    pub fn list_read_warnings(&self) -> impl Iterator<Item = String> {
        let omissions = self.list_omissions().zip(&self.omissions);
        let listed = omissions.filter(|(entry, omission)| {
            entry.is_formal || omission.kind == OmissionKind::MissingFile
        });
        listed.map(|(entry, _)| format!("{}: {}", place(self, entry.element), entry.reason))
    }
}

/// The spelling of each file of a run from the root of its repository, as GitHub needs it.
struct RepositoryPaths<'a>(HashMap<&'a Path, Option<String>>);

impl<'a> RepositoryPaths<'a> {
    fn new(outcomes: &'a [Outcome]) -> Self {
        let unreadable =
            outcomes.iter().filter_map(|outcome| Some(outcome.as_ref().err()?.path.as_path()));
        let paths =
            outcomes.iter().flatten().flat_map(|report| report.model.paths()).chain(unreadable);
        Self(paths.map(|path| (path, format_repository_path(path))).collect())
    }

    /// None, for a file outside the repository and the working directory.
    fn get(&self, path: &Path) -> Option<&str> {
        self.0.get(path)?.as_deref()
    }
}

/// `path:line:column`.
fn place(model: &Model, element: Element) -> String {
    let (path, position) = model.locate(model.label(element).place);
    format!("{}:{}:{}", path.display(), position.line, position.column)
}

/// Where a remark is stated: `Reviews, lines 31 and 35`, with the file if it is not the named one.
fn sources(model: &Model, remark: &Remark) -> Option<String> {
    let first = *remark.sources.first()?;
    let places = remark.sources.iter().map(|&source| model.label(source).place).sorted();
    let lines = places
        .map(|place| model.locate(place))
        .chunk_by(|&(path, _)| path)
        .into_iter()
        .map(|(file, places)| {
            let lines = places.map(|(_, position)| position.line).dedup().collect_vec();
            let path = if file == model.files[0].path {
                String::new()
            } else {
                format!("{} ", file.display())
            };
            format!(
                "{path}{} {}",
                if lines.len() == 1 { "line" } else { "lines" },
                list(lines.iter(), "and")
            )
        })
        .join(", ");
    let named = model.links_of(first).filter(|&links| {
        matches!(links, Element::Association(_)) && !model.label(links).name.is_empty()
    });
    Some(named.map_or(lines.clone(), |association| format!("{}, {lines}", model.name(association))))
}

/// The classes that are dead because of a finding.
fn also_empty(model: &Model, finding: &Finding) -> Option<String> {
    let classes =
        finding.consequences.iter().filter_map(|element| element.classifier()).collect_vec();
    (!classes.is_empty()).then(|| list(classes.iter().map(|&class| model.class_name(class)), "and"))
}

/// The run that shows a finding, as lines.
fn trace_lines(model: &Model, finding: &Finding) -> Vec<String> {
    match &finding.trace {
        Some(Trace::Tokens(activity, run)) => {
            vec![tokens::told(model, &model.activities[*activity], run)]
        }
        Some(Trace::Messages(run)) => sequence::lines(run),
        None => Vec::new(),
    }
}

/// A finding in full, as plain lines.
fn narrative(model: &Model, finding: &Finding) -> String {
    let told = finding.sentences();
    let also =
        also_empty(model, finding).map(|classes| format!("Also empty because of this: {classes}."));
    let repairs = finding.fixes().map(|fix| format!("Fix: {fix}"));
    [finding.message.clone()]
        .into_iter()
        .chain(told)
        .chain(trace_lines(model, finding))
        .chain(also)
        .chain(repairs)
        .map(|line| printable(&line).into_owned())
        .join("\n")
}
