//! Brings in the lines of other files.

use std::path::{Path, PathBuf};

use super::directives::IncludeMode;
use super::{Preprocessor, Stop};
use crate::paths::normalize_path;
use crate::read::directories::Unread;
use crate::read::text::blocks::find_included_blocks;
use crate::read::text::source::{SourceLine, SourceOmission};
use crate::read::text::{Notation, mermaid, plantuml};

type Lines = Vec<SourceLine<'static>>;

/// Whether a file may be quoted in messages. Without an extension or a marker that says so, all of it must be
/// directives or understood statements.
fn is_plantuml(real_path: &Path, text: &str) -> bool {
    let is_directive = |line: &&str| line.trim_start().starts_with('!');
    let list_statements =
        || text.lines().filter(|line| !is_directive(line) && !line.trim_start().starts_with('\''));
    let has_macro = || {
        ["!define", "!procedure", "!function", "!unquoted"]
            .iter()
            .any(|name| text.lines().any(|line| line.starts_with(name)))
    };
    Notation::of_path(real_path) == Some(Notation::PlantUml)
        || text.lines().any(|line| line.trim_start().starts_with("@startuml"))
        || has_macro()
        || plantuml::is_diagram_fragment(&list_statements().collect::<Vec<_>>().join("\n"))
}

fn is_mermaid(real_path: &Path, text: &str) -> bool {
    Notation::of_path(real_path) == Some(Notation::Mermaid) || mermaid::has_class_header(text)
}

impl Preprocessor<'_, '_, '_> {
    /// `target` is a path, which `!` and the number or the name of a part may follow.
    pub(super) fn include(
        &mut self,
        target: &str,
        mode: IncludeMode,
        line: &SourceLine,
    ) -> Result<(), Stop> {
        let target = self.substitute(target)?;
        let target = target.trim().trim_matches('"');
        // Angle brackets name PlantUML's own library of styles and icons.
        if target.starts_with('<') {
            return Ok(());
        }
        let (name, part) = target.rsplit_once('!').unwrap_or((target, ""));
        let path = self.resolve_path(name, line);
        let is_first =
            self.state.included.insert((path.canonicalize().unwrap_or(path.clone()), part.into()));
        if !is_first && mode == IncludeMode::Once {
            return Ok(());
        }
        let lines = match self.load_part(&path, name, part, mode) {
            Ok(lines) => lines,
            Err(unread) => {
                return self.add_omission(SourceOmission::unread(
                    line.span.range.clone(),
                    name,
                    &unread,
                ));
            }
        };
        let repeat_count = usize::from(!is_first);
        self.spend_bytes(
            repeat_count * lines.iter().map(|line| line.text.len() + 1).sum::<usize>(),
        )?;
        self.state.include_depth += 1;
        self.state.repeat_depth += repeat_count;
        self.run_lines(lines).map_err(Stop::Limit)?;
        self.state.include_depth -= 1;
        self.state.repeat_depth -= repeat_count;
        Ok(())
    }

    /// The lines of a diagram that a document names in `file`.
    pub(super) fn load_embedded_file(&mut self, notation: Notation, file: &SourceLine) -> Lines {
        if notation == Notation::PlantUml {
            return vec![file.rewrite(format!("!include {}", file.text))];
        }
        let path = self.resolve_path(&file.text, file);
        match self.files.load(&path, is_mermaid) {
            Ok((text, offset)) => {
                SourceLine::split(text, offset).map(SourceLine::into_owned).collect()
            }
            Err(unread) => {
                self.state.expansion.omissions.push(SourceOmission::unread(
                    file.span.range.clone(),
                    &file.text,
                    &unread,
                ));
                vec![file.rewrite("classDiagram".into())]
            }
        }
    }

    fn resolve_path(&self, name: &str, line: &SourceLine) -> PathBuf {
        let directory =
            self.files.get_path(line.span.range.start).parent().unwrap_or(Path::new(""));
        normalize_path(&directory.join(name.replace('\\', "/")))
    }

    fn load_part(
        &mut self,
        path: &Path,
        name: &str,
        part: &str,
        mode: IncludeMode,
    ) -> Result<Lines, Unread> {
        if name.contains("://") {
            return Err(Unread::missing("nothing is fetched from a network"));
        }
        let (text, offset) = self.files.load(path, is_plantuml)?;
        let lines: Option<Vec<_>> = if mode == IncludeMode::Part {
            let mut is_inside = false;
            let is_in_part = |line: &SourceLine| {
                let words: Vec<_> = line.text.split_whitespace().take(3).collect();
                is_inside = (is_inside || words == ["!startsub", part]) && words != ["!endsub"];
                is_inside
            };
            Some(SourceLine::split(text, offset).filter(is_in_part).collect::<Vec<_>>())
                .filter(|lines| !lines.is_empty())
        } else {
            let index = if part.is_empty() { Some(0) } else { part.parse().ok() };
            let mut blocks = find_included_blocks(text, offset).into_iter().enumerate();
            blocks.find(|(number, block)| Some(*number) == index || block.id == part).map(
                |(_, block)| {
                    self.state.expansion.omissions.extend(block.omissions);
                    block.lines
                },
            )
        };
        let lines = lines.ok_or_else(|| Unread::unreadable(format!("it has no part `{part}`")))?;
        Ok(lines.into_iter().map(SourceLine::into_owned).collect())
    }
}
