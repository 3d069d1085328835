//! Text that knows where in the files each of its lines came from.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Origin, decode};
use crate::expression::offset_in;
use crate::model::{Aspect, Lines, Mark, OmissionKind};
use crate::read::directories::Unread;
use crate::read::document::Document;
use crate::read::error::{MAX_TEXT_BYTES, Problem};

/// The most bytes of a statement that a message quotes.
const MAX_QUOTED_BYTES: usize = 80;
/// Stands in the text for a value that cannot be worked out. No name or condition may contain it.
pub const UNKNOWN_VALUE: char = '\u{fffc}';

/// A range of the named file, or of the included ones, which are counted as if they followed it.
#[derive(Clone)]
pub struct SourceSpan {
    pub range: Range<usize>,
    /// The text stands there as it is, and is used once, so it can be edited.
    pub is_verbatim: bool,
}

#[derive(Clone)]
pub struct SourceLine<'a> {
    pub text: Cow<'a, str>,
    pub span: SourceSpan,
}

impl<'a> SourceLine<'a> {
    /// `line` is a slice of `file`, which starts at `file_offset`.
    pub fn new(line: &'a str, file: &str, file_offset: usize) -> Self {
        let start = file_offset + offset_in(file, line);
        Self {
            text: line.into(),
            span: SourceSpan { range: start..start + line.len(), is_verbatim: true },
        }
    }

    pub fn split(file: &'a str, file_offset: usize) -> impl Iterator<Item = Self> {
        file.lines().map(move |line| Self::new(line, file, file_offset))
    }

    /// Other text, which stands for this line.
    pub fn rewrite(&self, text: String) -> SourceLine<'static> {
        SourceLine {
            text: text.into(),
            span: SourceSpan { is_verbatim: false, ..self.span.clone() },
        }
    }

    /// The part that `select` picks, which must be a slice of the text.
    pub fn narrow(mut self, select: impl FnOnce(&str) -> &str) -> Self {
        let part = select(&self.text);
        let start = offset_in(&self.text, part);
        let range = start..start + part.len();
        if self.span.is_verbatim {
            self.span.range =
                self.span.range.start + range.start..self.span.range.start + range.end;
        }
        self.text = match self.text {
            Cow::Borrowed(text) => text[range].into(),
            Cow::Owned(text) => text[range].to_owned().into(),
        };
        self
    }

    pub fn into_owned(self) -> SourceLine<'static> {
        SourceLine { text: self.text.into_owned().into(), span: self.span }
    }
}

/// The text that a grammar reads.
#[derive(Default)]
pub struct MappedText {
    text: String,
    /// Each line's start in `text`, and its source.
    lines: Vec<(usize, SourceSpan)>,
    last_line: Cell<usize>,
}

impl MappedText {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn push_line(&mut self, text: &str, span: SourceSpan) {
        self.lines.push((self.text.len(), span));
        self.text.push_str(text);
        self.text.push('\n');
    }

    /// The index of the line that holds `offset`. Most lookups are in the line of the one before.
    fn find_line(&self, offset: usize) -> Option<usize> {
        let starts_after = |index: usize| self.lines.get(index).is_none_or(|line| line.0 > offset);
        if starts_after(self.last_line.get()) || !starts_after(self.last_line.get() + 1) {
            self.last_line.set(self.lines.partition_point(|line| line.0 <= offset).checked_sub(1)?);
        }
        Some(self.last_line.get())
    }

    /// Where a slice of the text came from. For generated text, that is the whole line that produced it.
    pub fn locate(&self, slice: &str) -> SourceSpan {
        let map_offset = |offset: usize, is_end: bool| {
            let (start, span) = &self.lines[self.find_line(offset)?];
            Some(match (span.is_verbatim, is_end) {
                (true, _) => ((span.range.start + offset - start).min(span.range.end), true),
                (false, false) => (span.range.start, false),
                (false, true) => (span.range.end, false),
            })
        };
        let offset = offset_in(&self.text, slice);
        let (start, is_start_verbatim) = map_offset(offset, false).unwrap_or_default();
        let (end, is_end_verbatim) = map_offset(offset + slice.len(), true).unwrap_or_default();
        SourceSpan {
            range: start..end.max(start),
            is_verbatim: is_start_verbatim && is_end_verbatim,
        }
    }
}

impl<'a> FromIterator<SourceLine<'a>> for MappedText {
    fn from_iter<I: IntoIterator<Item = SourceLine<'a>>>(lines: I) -> Self {
        let mut mapped = Self::default();
        lines.into_iter().for_each(|line| mapped.push_line(&line.text, line.span));
        mapped
    }
}

/// A block after preprocessing.
#[derive(Default)]
pub struct Expansion {
    pub text: MappedText,
    pub omissions: Vec<SourceOmission>,
    /// A comment asks for single classification.
    pub is_single: bool,
}

/// Text that was left out.
pub struct SourceOmission {
    pub range: Range<usize>,
    pub kind: OmissionKind,
    pub name: String,
    pub reason: String,
}

impl SourceOmission {
    /// `problem` continues a sentence that starts with the quoted `statement`.
    pub fn unknown(range: Range<usize>, statement: &str, problem: &str) -> Self {
        let line = statement.trim().lines().next().unwrap_or_default().trim_end();
        let name = line[..line.floor_char_boundary(MAX_QUOTED_BYTES)].to_owned();
        Self { range, kind: OmissionKind::Unknown, reason: format!("`{name}` {problem}"), name }
    }

    pub fn unread(range: Range<usize>, file: &str, unread: &Unread) -> Self {
        Self {
            range,
            kind: unread.kind,
            name: "include".into(),
            reason: unread.format_message(file),
        }
    }

    pub fn add_to(&self, document: &mut Document) {
        let element = self.range.start as u32;
        document.omit(element, self.kind, &self.name, self.reason.clone());
        document.script.marks.push(Mark {
            element,
            aspect: Aspect::Statement,
            span: self.range.clone(),
            instead: None,
        });
    }
}

/// The named file, and those that its diagrams include.
pub struct SourceFiles<'a> {
    pub origin: Origin<'a>,
    named_length: usize,
    /// The included files, each after a line break.
    pub included_text: String,
    pub included_paths: Vec<(u32, PathBuf)>,
    pub lines: Lines,
    /// By real path: the range in `included_text`.
    loaded: HashMap<PathBuf, Range<usize>>,
}

impl<'a> SourceFiles<'a> {
    pub fn new(named_text: &str, origin: Origin<'a>) -> Self {
        let mut lines = Lines::default();
        lines.scan(0, named_text.as_bytes());
        Self {
            origin,
            named_length: named_text.len(),
            included_text: String::new(),
            included_paths: Vec::new(),
            lines,
            loaded: HashMap::default(),
        }
    }

    /// The file that contains an offset.
    pub fn get_path(&self, offset: usize) -> &Path {
        let included = self.included_paths.iter().rfind(|included| included.0 as usize <= offset);
        included.map_or(self.origin.path, |included| &included.1)
    }

    /// The text of a file and its offset. Unless `is_diagram` accepts the real path and the text, nothing is
    /// kept of it, so that no message can quote a file that holds no model.
    pub fn load(
        &mut self,
        path: &Path,
        is_diagram: fn(&Path, &str) -> bool,
    ) -> Result<(&str, usize), Unread> {
        // A file whose name has an unknown value, or an attribute of AsciiDoc, may well exist.
        if path.to_string_lossy().contains([UNKNOWN_VALUE, '{']) && !path.exists() {
            return Err(Unread::unreadable("its name depends on a value that is not known"));
        }
        let real = self.origin.directories.resolve_allowed_path(path)?;
        if !self.loaded.contains_key(&real) {
            let text = File::open(&real).map_err(Into::into).and_then(decode);
            let text = text.map_err(|failure| Unread::unreadable(failure.problem))?;
            if !is_diagram(&real, &text) {
                return Err(Unread::unreadable("it does not hold a diagram"));
            }
            let start = self.included_text.len() + 1;
            let offset = self.named_length + start;
            if (offset + text.len()) as u64 > MAX_TEXT_BYTES {
                return Err(Unread::unreadable(Problem::TextTooLarge));
            }
            self.lines.start_member(offset as u32);
            self.lines.scan(offset as u32, text.as_bytes());
            self.included_paths.push((offset as u32, path.into()));
            self.included_text.extend(["\n", &text]);
            self.loaded.insert(real.clone(), start..start + text.len());
        }
        let range = self.loaded[&real].clone();
        Ok((&self.included_text[range.clone()], self.named_length + range.start))
    }
}
