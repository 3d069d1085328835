//! Reports as SARIF 2.1.0.

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Outcome, RepositoryPaths, narrative, printable, write_json};
use crate::baseline::Key;
use crate::check::Report;
use crate::finding::{Finding, RULES, Severity, Undecided};
use crate::model::{Element, Model};
use crate::paths::resolve_parent;

/// GitHub rejects a result with more related locations than 100.
const MAX_RELATED: usize = 100;

#[derive(Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Value,
    column_kind: &'static str,
    invocations: [Value; 1],
    results: Vec<Found>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    rule_id: &'static str,
    level: Severity,
    message: Message,
    locations: [Location; 1],
    related_locations: Vec<Location>,
    partial_fingerprints: Fingerprints,
}

#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "fileRuleAndElements/v1")]
    v1: String,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
    physical_location: Physical,
    logical_locations: [Logical; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Logical {
    fully_qualified_name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Physical {
    artifact_location: Artifact,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<Region>,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: u32,
    start_column: u32,
    end_line: u32,
    end_column: u32,
}

pub fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": format!("{} Example: {}", rule.summary, rule.example)},
            "help": {"text": format!("Example: {}\n\n{}", rule.example, rule.advice)},
            "defaultConfiguration": {"level": rule.severity, "enabled": rule.is_default},
        })
    });
    let mut writer =
        Writer { paths: RepositoryPaths::new(outcomes), occurrences: HashMap::default() };
    let (mut results, mut notifications) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(report) => {
                results.extend(
                    report
                        .findings
                        .iter()
                        .map(|finding| writer.build_result(&report.model, finding)),
                );
                notifications.extend(writer.build_notifications(report));
            }
            Err(error) => {
                let mut location = json!({"artifactLocation": writer.build_artifact(&error.path)});
                if let Some(position) = error.position {
                    location["region"] = json!({"startLine": position.line});
                }
                let message = escape_message(&error.problem.to_string());
                notifications.push(json!({"level": "error", "message": message, "locations": [{"physicalLocation": location}]}));
            }
        }
    }
    let version = env!("CARGO_PKG_VERSION");
    let run = Run {
        tool: json!({"driver": {"name": "uclaont", "version": version, "rules": rules.collect_vec()}}),
        invocations: [json!({
            "executionSuccessful": outcomes.iter().all(Result::is_ok),
            "toolExecutionNotifications": notifications,
        })],
        column_kind: "unicodeCodePoints",
        results,
    };
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    write_json(&Log { schema, version: "2.1.0", runs: [run] }, out)
}

struct Writer<'a> {
    paths: RepositoryPaths<'a>,
    /// How many results have had each fingerprint so far.
    occurrences: HashMap<String, u32>,
}

impl Writer<'_> {
    fn build_result(&mut self, model: &Model, finding: &Finding) -> Found {
        let sources = finding
            .argument
            .iter()
            .flat_map(|remark| remark.sources.iter().map(move |&source| (remark, source)));
        let mut message = escape_message(&narrative(model, finding));
        let mut related_locations = Vec::new();
        for ((remark, source), id) in sources.take(MAX_RELATED).zip(1..) {
            // GitHub shows a related location only if the message links to it.
            let name = escape_message(&printable(&model.title(source))).text;
            message.text += &format!("{}[{name}]({id})", if id == 1 { "\nSee: " } else { ", " });
            related_locations.push(Location {
                id: Some(id),
                message: Some(escape_message(&remark.sentence())),
                ..self.build_location(model, source)
            });
        }
        let location = self.build_location(model, finding.elements[0]);
        let file = location.physical_location.artifact_location.uri.clone();
        let hash = Key::of(model, finding, Some(file)).fingerprint();
        let occurrence =
            self.occurrences.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
        Found {
            rule_id: finding.rule.name,
            level: finding.severity,
            message,
            locations: [location],
            related_locations,
            partial_fingerprints: Fingerprints { v1: format!("{hash}:{occurrence}") },
        }
    }

    /// One for each reason, so that an undecided run does not look clean.
    fn build_notifications(&self, report: &Report) -> Vec<Value> {
        let notify = |entry: Undecided| {
            let text =
                format!("undecided: {}: {}", report.model.title(entry.element), entry.reason);
            let location = self.build_location(&report.model, entry.element);
            json!({"level": "warning", "message": escape_message(&text), "locations": [location]})
        };
        report.all_undecided().unique_by(|entry| entry.reason.clone()).map(notify).collect()
    }

    /// The region runs to the end of the element's line. An archive has no lines.
    fn build_location(&self, model: &Model, element: Element) -> Location {
        let place = model.label(element).place;
        let (file, (path, position)) = (&model.files[place.file as usize], model.locate(place));
        let [start_column, end_column] = file.lines.get_character_columns(place.offset);
        let region =
            Region { start_line: position.line, start_column, end_line: position.line, end_column };
        Location {
            id: None,
            message: None,
            physical_location: Physical {
                artifact_location: self.build_artifact(path),
                region: (!file.is_binary).then_some(region),
            },
            logical_locations: [Logical { fully_qualified_name: model.qualified_name(element) }],
        }
    }

    fn build_artifact(&self, path: &Path) -> Artifact {
        const RESERVED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        let uri = match self.paths.get(path) {
            Some(relative) => utf8_percent_encode(relative, RESERVED).to_string(),
            None => {
                let absolute =
                    resolve_parent(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                format!(
                    "file:///{}",
                    utf8_percent_encode(absolute.trim_start_matches('/'), RESERVED)
                )
            }
        };
        Artifact { uri }
    }
}

/// Brackets would make a link of a name, and braces a placeholder (SARIF 3.11.5 and 3.11.6).
fn escape_message(text: &str) -> Message {
    let unlinked = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    Message { text: unlinked.replace('{', "{{").replace('}', "}}") }
}
