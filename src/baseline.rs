//! Recognises a finding again: in a later run, or in another file's report.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::check::Report;
use crate::english::list;
use crate::finding::{Finding, Remark};
use crate::model::{Element, Model};
use crate::paths::{format_relative_path, resolve_parent};

/// The findings that a team knows of, so that only new ones fail a run.
#[derive(Debug, Default)]
pub struct Baseline {
    /// The real path that the entries' paths start from. None is the working directory.
    directory: Option<PathBuf>,
    /// The entries that have excused nothing yet.
    known: BTreeMap<Key, Vec<Details>>,
    /// The files whose reports have been seen, as the entries spell them.
    checked_files: HashSet<String>,
}

/// It survives a fresh export, which moves lines but keeps ids.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Key {
    /// The file of the finding's first element. Version 1 has none, and matches any file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    rule: String,
    elements: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Details {
    /// The ids of the other elements that the finding involves. Version 1 has none, and allows any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    involves: Option<BTreeSet<String>>,
    /// It is only for the reader.
    #[serde(default)]
    message: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    findings: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    #[serde(flatten)]
    details: Details,
}

const VERSION: u32 = 2;

impl Key {
    pub fn of(model: &Model, finding: &Finding, file: Option<String>) -> Self {
        Self {
            file,
            rule: finding.rule.name.into(),
            elements: finding
                .elements
                .iter()
                .map(|&element| model.id(element).into())
                .sorted()
                .collect(),
        }
    }

    /// FNV-1a, which is the same on every platform and in every release.
    pub fn fingerprint(&self) -> String {
        let bytes = self
            .file
            .iter()
            .chain([&self.rule])
            .chain(&self.elements)
            .flat_map(|part| part.bytes().chain([0]));
        format!(
            "{:016x}",
            bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte))
                .wrapping_mul(0x100_0000_01b3))
        )
    }
}

/// The elements besides its own that a finding rests on or empties.
fn list_involved(finding: &Finding) -> impl Iterator<Item = Element> {
    let causes = finding.causes.iter().map(|cause| cause.element());
    let sources = finding.argument.iter().flat_map(|remark| &remark.sources);
    // An association that dies with its class is no further fault.
    let consequences = finding
        .consequences
        .iter()
        .filter(|element| !matches!(element, Element::Association(_) | Element::Property(_)));
    causes.chain(sources.chain(consequences).copied())
}

impl Baseline {
    /// Reads what [`Self::write`] wrote, in this or an earlier release.
    pub fn parse(text: &str) -> Result<Self, String> {
        // The library's own message may quote a value of a file that is something else.
        let stored: Stored =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
                format!(
                    "it is not a baseline: line {}, column {} is unexpected",
                    error.line(),
                    error.column()
                )
            })?;
        if stored.version > VERSION {
            return Err(format!(
                "it is a baseline of version {}, which needs a later uclaont",
                stored.version
            ));
        }
        let entries = stored.findings.into_iter().map(|entry| (entry.key, entry.details));
        Ok(Self { known: entries.into_group_map().into_iter().collect(), ..Self::default() })
    }

    /// Makes the entries' paths start from the directory of `path`, the file that stores the baseline.
    pub fn stored_at(self, path: &Path) -> Self {
        Self { directory: resolve_parent(path).parent().map(PathBuf::from), ..self }
    }

    /// How the entries spell each file of a model.
    fn spell_paths(&self, model: &Model) -> HashMap<PathBuf, String> {
        let directory = self
            .directory
            .clone()
            .or_else(|| Path::new(".").canonicalize().ok())
            .unwrap_or_default();
        model.paths().map(|path| (path.into(), format_relative_path(path, &directory))).collect()
    }

    fn get_key(paths: &HashMap<PathBuf, String>, model: &Model, finding: &Finding) -> Key {
        let path = model.locate(model.label(finding.elements[0]).place).0;
        Key::of(model, finding, paths.get(path).cloned())
    }

    /// Adds a report's findings.
    pub fn record(&mut self, report: &Report) {
        let (model, paths) = (&report.model, self.spell_paths(&report.model));
        for finding in &report.findings {
            let involves =
                Some(list_involved(finding).map(|element| model.id(element).into()).collect());
            let details = Details { involves, message: finding.message.clone() };
            self.known.entry(Self::get_key(&paths, model, finding)).or_default().push(details);
        }
    }

    /// Takes the known findings out of a report. Each entry stands for one finding. A finding that
    /// involves more than its entry does stays, and says what is new.
    pub fn excuse(&mut self, report: &mut Report) {
        let (model, paths) = (&report.model, self.spell_paths(&report.model));
        let is_known = |finding: &mut Finding| {
            let mut key = Self::get_key(&paths, model, finding);
            if self.known.get(&key).is_none_or(Vec::is_empty) {
                key.file = None;
            }
            let Some(entries) = self.known.get_mut(&key) else { return false };
            let find_new = |details: &Details| {
                let is_new = |&element: &Element| {
                    details.involves.as_ref().is_some_and(|ids| !ids.contains(&*model.id(element)))
                };
                list_involved(finding).filter(is_new).unique().collect_vec()
            };
            let closest =
                entries.iter().map(find_new).enumerate().min_by_key(|entry| entry.1.len());
            let Some((index, new_elements)) = closest else { return false };
            entries.remove(index);
            if !new_elements.is_empty() {
                let names = list(new_elements.iter().map(|&element| model.title(element)), "and");
                let text = format!("The baseline has this finding, but without {names}");
                finding.argument.push(Remark::new(text, []));
            }
            new_elements.is_empty()
        };
        report.withheld.extend(report.findings.extract_if(.., is_known));
        self.checked_files.extend(paths.into_values());
    }

    /// The rule and message of each entry that has matched nothing, although its file was checked.
    pub fn stale(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_checked =
            |key: &Key| key.file.as_ref().is_none_or(|file| self.checked_files.contains(file));
        self.known.iter().filter(move |(key, _)| is_checked(key)).flat_map(|(key, entries)| {
            entries.iter().map(|details| (key.rule.as_str(), details.message.as_str()))
        })
    }

    /// Writes JSON, in an order that keeps diffs small.
    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        let entries = self.known.iter().flat_map(|(key, entries)| {
            entries.iter().map(|details| Entry { key: key.clone(), details: details.clone() })
        });
        serde_json::to_writer_pretty(
            &mut output,
            &Stored { version: VERSION, findings: entries.collect() },
        )?;
        writeln!(output)
    }
}

/// Leaves a finding about a file that several models refer to in one report: that of the file
/// itself if it has it, or else the first.
pub fn report_shared_findings_once(reports: &mut [&mut Report]) {
    if reports.len() < 2 || reports.iter().all(|report| report.model.paths().count() == 1) {
        return;
    }
    let paths = reports.iter().flat_map(|report| report.model.paths()).unique();
    let real_paths: HashMap<PathBuf, PathBuf> =
        paths.map(|path| (path.into(), path.canonicalize().unwrap_or(path.into()))).collect();
    let mut seen = HashSet::default();
    for wants_own in [true, false] {
        for report in reports.iter_mut() {
            let mut own = Vec::new();
            let Report { findings, model, shared_count, .. } = &mut **report;
            let shared = findings.extract_if(.., |finding| {
                if (model.locate(model.label(finding.elements[0]).place).0 == model.files[0].path)
                    != wants_own
                {
                    return false;
                }
                // Which class a conflict names first depends on the file that it is reached from.
                let mut parts = finding.causes.iter().map(|cause| cause.element()).collect_vec();
                // Invariants in a file of their own conflict once for each model that they are applied to.
                if parts.iter().all(|part| matches!(part, Element::Constraint(_))) {
                    parts.push(finding.elements[0]);
                }
                let places = parts
                    .into_iter()
                    .map(|part| model.locate(model.label(part).place))
                    .map(|(path, position)| (&real_paths[path], position.line, position.column));
                own.push((finding.rule.name, places.sorted().collect_vec()));
                own.last().is_some_and(|key| seen.contains(key))
            });
            *shared_count += shared.count();
            seen.extend(own);
        }
    }
}
