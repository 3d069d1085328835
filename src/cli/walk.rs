//! Finds the files in a directory, and counts those that are skipped.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;
use uclaont::{Problem, ReadError, has_extension, is_model_path, resolve_parent};

use super::Failure;
use super::arguments::Check;
use super::input::Input;

/// Extensions of diagram formats that have no reader.
const OTHER_DIAGRAM_EXTENSIONS: [&str; 20] = [
    "drawio",
    "dio",
    "vsd",
    "vsdx",
    "eap",
    "eapx",
    "feap",
    "vpp",
    "asta",
    "dia",
    "uxf",
    "ump",
    "mdl",
    "bpmn",
    "scxml",
    "graphml",
    "dot",
    "d2",
    "gaphor",
    "excalidraw",
];
const MAX_NAMED: usize = 10;

/// What a run passed over.
#[derive(Default)]
pub struct Skipped {
    /// Hidden, ignored and excluded entries. A directory counts once.
    excluded_count: usize,
    other_file_count: usize,
    other_diagrams: Vec<PathBuf>,
    directory_links: Vec<PathBuf>,
}

impl Skipped {
    /// Counts the file of `error` and returns true, if it is optional and is not a broken model.
    pub fn try_skip(&mut self, input: &Input, error: &ReadError) -> bool {
        let has_extension = |extensions: &[&str]| has_extension(&input.path, extensions);
        let is_other_file = match error.problem {
            _ if !input.is_optional || error.path != input.path => return false,
            Problem::OtherDiagram => false,
            _ if is_model_path(&input.path) => return false,
            // Enterprise Architect and MagicDraw export models as `.xml`.
            Problem::LfsPointer if has_extension(&["xml"]) => return false,
            Problem::NoModel(_) | Problem::TextTooLarge | Problem::LfsPointer => {
                !has_extension(&OTHER_DIAGRAM_EXTENSIONS)
            }
            Problem::TooLarge if !has_extension(&["xml"]) => true,
            Problem::Io(_) if input.path.is_symlink() && !input.path.exists() => true,
            _ => return false,
        };
        if is_other_file {
            self.other_file_count += 1;
        } else {
            self.other_diagrams.push(input.path.clone());
        }
        true
    }

    /// One line, or none if nothing was skipped.
    pub fn format_summary(&self) -> Option<String> {
        let format_paths = |paths: &[PathBuf]| {
            let rest = if paths.len() > MAX_NAMED { ", …" } else { "" };
            format!(
                " ({}{rest})",
                paths.iter().take(MAX_NAMED).map(|path| path.display()).format(", ")
            )
        };
        let parts = [
            (
                self.other_diagrams.len(),
                "with only diagrams that uclaont does not read",
                format_paths(&self.other_diagrams),
            ),
            (self.other_file_count, "without a model", String::new()),
            (self.excluded_count, "hidden, ignored or excluded", String::new()),
            (
                self.directory_links.len(),
                "linking to a directory",
                format_paths(&self.directory_links),
            ),
        ];
        let total: usize = parts.iter().map(|part| part.0).sum();
        let details = parts
            .iter()
            .filter(|part| part.0 > 0)
            .map(|(count, kind, names)| format!("{count} {kind}{names}"));
        (total > 0).then(|| {
            format!(
                "skipped {total} {}: {}",
                if total == 1 { "path" } else { "paths" },
                details.format("; ")
            )
        })
    }
}

/// The path itself or, for a directory, the files in it by name.
pub fn find_inputs(
    root: &Path,
    arguments: &Check,
    skipped: &mut Skipped,
) -> Result<Vec<Input>, Failure> {
    let root_input = Input::new(root.into(), &arguments.reading)?;
    if !root.is_dir() {
        return Ok(vec![root_input]);
    }
    let flag_patterns = compile_patterns(Path::new("."), &arguments.exclude)?;
    let root_patterns = compile_settings_patterns(&root_input)?;
    let pruning = Arc::new([flag_patterns, root_patterns]);
    let mut walker = WalkBuilder::new(root);
    walker.sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
        entry.depth() == 0 || !pruning.iter().any(|patterns| is_excluded(patterns, entry.path()))
    });
    let (mut inputs, mut listed_count, mut visited_count) = (Vec::new(), 0, 0);
    let mut sibling: Option<(Input, Gitignore)> = None;
    for entry in walker.build() {
        let path = match entry {
            Ok(entry) => {
                visited_count += usize::from(entry.depth() > 0);
                entry.into_path()
            }
            // What cannot be listed is reported when it cannot be read.
            Err(ignore::Error::WithPath { path, err }) if err.is_io() => {
                inputs.push(Input { path, ..root_input.clone() });
                continue;
            }
            Err(_) => continue,
        };
        if path.is_dir() {
            if path.is_symlink() && path != root {
                skipped.directory_links.push(path);
            } else {
                listed_count += path.read_dir().map_or(0, Iterator::count);
            }
            continue;
        }
        let (template, patterns) = match sibling
            .take()
            .filter(|(input, _)| input.path.parent() == path.parent())
        {
            Some(known) => known,
            None => {
                let input =
                    Input { is_optional: true, ..Input::new(path.clone(), &arguments.reading)? };
                let patterns = compile_settings_patterns(&input)?;
                (input, patterns)
            }
        };
        if is_excluded(&patterns, &path) {
            skipped.excluded_count += 1;
        } else if path.exists() && !path.is_file() {
            // Reading a pipe would block.
            skipped.other_file_count += 1;
        } else {
            inputs.push(Input { path, ..template.clone() });
        }
        sibling = Some((template, patterns));
    }
    skipped.excluded_count += listed_count.saturating_sub(visited_count);
    Ok(inputs)
}

fn compile_settings_patterns(input: &Input) -> Result<Gitignore, Failure> {
    let directory = input.settings_file.as_deref().map(resolve_parent);
    compile_patterns(
        directory.as_deref().and_then(Path::parent).unwrap_or(Path::new(".")),
        &input.settings.exclude,
    )
}

fn compile_patterns(directory: &Path, patterns: &[String]) -> Result<Gitignore, Failure> {
    let mut builder = GitignoreBuilder::new(directory.canonicalize()?);
    for pattern in patterns {
        let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
        builder.add_line(None, anchored.as_ref().unwrap_or(pattern))?;
    }
    Ok(builder.build()?)
}

fn is_excluded(patterns: &Gitignore, path: &Path) -> bool {
    if patterns.is_empty() {
        return false;
    }
    let resolved = resolve_parent(path);
    let relative =
        resolved.strip_prefix(patterns.path()).unwrap_or(path.file_name().map_or(path, Path::new));
    patterns.matched_path_or_any_parents(relative, path.is_dir()).is_ignore()
}
