//! Finds the diagrams in a file: the whole of it, or the blocks that a document embeds.

use std::borrow::Cow;
use std::path::Path;

use winnow::Parser;
use winnow::combinator::preceded;
use winnow::token::{one_of, rest, take_while};

use super::embedding::{
    BlockEnd, Extent, Opener, fence, file_macro, find_extent, find_opener, strip_containers,
    strip_options,
};
use super::source::{SourceLine, SourceOmission};
use super::{Notation, mermaid, use_model};
use crate::expression::offset_in;
use crate::paths::has_extension;
use crate::read::grammar::{parse_all, parse_prefix};

pub struct Block<'a> {
    pub notation: Notation,
    pub lines: Vec<SourceLine<'a>>,
    /// The file that holds the diagram, if the document only names one.
    pub file: Option<SourceLine<'a>>,
    /// The name in `@startuml(id=NAME)`.
    pub id: &'a str,
    pub omissions: Vec<SourceOmission>,
}

#[derive(Default)]
pub struct Blocks<'a> {
    pub blocks: Vec<Block<'a>>,
    /// Blocks such as `@startmindmap`, which are never class diagrams.
    pub other_count: usize,
}

pub fn find_blocks<'a>(text: &'a str, path: &Path) -> Blocks<'a> {
    let lines: Vec<&str> = text.lines().collect();
    let promised = Notation::of_path(path);
    let mut scanner = Scanner {
        text,
        file_offset: 0,
        is_diagram_file: promised.is_some() || text.trim_start().starts_with("@start"),
        is_markdown: !has_extension(path, &["adoc", "asciidoc", "asc", "rst", "rest"]),
        found: Blocks::default(),
    };
    if use_model::has_header(text, promised == Some(Notation::Use)) {
        scanner.add_block(Notation::Use, &lines);
    } else if mermaid::has_class_header(text) {
        scanner.add_block(Notation::Mermaid, &lines);
    } else {
        scanner.scan_document(&lines);
        if let Some(notation @ (Notation::PlantUml | Notation::Mermaid)) = promised
            && scanner.found.blocks.is_empty()
            && scanner.found.other_count == 0
            && !text.trim().is_empty()
        {
            scanner.add_block(notation, &lines);
        }
    }
    scanner.found
}

/// The `@startuml` blocks of an included file, or else all of it.
pub fn find_included_blocks(text: &str, file_offset: usize) -> Vec<Block<'_>> {
    let mut scanner = Scanner {
        text,
        file_offset,
        is_markdown: false,
        is_diagram_file: true,
        found: Blocks::default(),
    };
    scanner.add_block(Notation::PlantUml, &text.lines().collect::<Vec<_>>());
    scanner.found.blocks
}

struct Scanner<'a> {
    text: &'a str,
    file_offset: usize,
    is_markdown: bool,
    /// Its extension or its first line says that it holds a diagram.
    is_diagram_file: bool,

    found: Blocks<'a>,
}

impl<'a> Scanner<'a> {
    fn to_source(&self, line: &'a str) -> SourceLine<'a> {
        SourceLine::new(line, self.text, self.file_offset)
    }

    fn push_block(
        &mut self,
        notation: Notation,
        lines: impl Iterator<Item = &'a str>,
    ) -> &mut Block<'a> {
        let lines = lines.map(|line| self.to_source(line)).collect();
        self.found.blocks.push_mut(Block {
            notation,
            lines,
            file: None,
            id: "",
            omissions: Vec::new(),
        })
    }

    fn report(&mut self, line: &'a str, problem: &str) {
        let omission =
            SourceOmission::unknown(self.to_source(line.trim()).span.range, line, problem);
        match self.found.blocks.last_mut() {
            Some(block) => block.omissions.push(omission),
            None => self.push_block(Notation::PlantUml, [].into_iter()).omissions.push(omission),
        }
    }

    /// Adds lines that are known to be in a notation. PlantUML's may have markers of their own.
    fn add_block(&mut self, notation: Notation, lines: &[&'a str]) {
        let has_markers = || lines.iter().any(|line| parse_marker("start", line).is_some());
        if notation == Notation::PlantUml && has_markers() {
            let mut index = 0;
            while index < lines.len() {
                index += self.scan_marked_block(&lines[index..]);
            }
        } else {
            self.push_block(notation, lines.iter().copied());
        }
    }

    fn scan_document(&mut self, lines: &[&'a str]) {
        let (mut index, mut comment_end) = (0, None);
        while let Some(&line) = lines.get(index) {
            let is_commented = match comment_end {
                Some(end) => {
                    comment_end = comment_end.filter(|_| !line.contains(end));
                    true
                }
                None if line.trim_start().starts_with("<!--") => {
                    comment_end = Some("-->").filter(|end| !line.contains(end));
                    true
                }
                None if !self.is_markdown && line.trim_end() == "////" => {
                    comment_end = Some("////");
                    true
                }
                None => false,
            };
            // People hide PlantUML in a comment, and show its picture.
            index += match find_opener(&lines[index..]).filter(|_| !is_commented) {
                Some(opener) if self.is_markdown || opener.notation.is_some() => {
                    self.scan_embedded_block(opener, &lines[index..])
                }
                _ => self.scan_marked_block(&lines[index..]),
            };
        }
    }

    /// Takes a block from `@startuml` to `@enduml`, or else one line. Returns how many lines it took.
    fn scan_marked_block(&mut self, lines: &[&'a str]) -> usize {
        let Some((prefix, kind, rest)) = parse_marker("start", lines[0]) else {
            if parse_marker("end", lines[0]).is_some_and(|marker| marker.1 == "uml")
                && !self.found.blocks.is_empty()
            {
                self.report(lines[0], "has no `@startuml`");
            }
            // Mermaid in a string or a comment of some program.
            let bare_line =
                lines[0].trim_matches(|c: char| c.is_ascii_punctuation() || c.is_whitespace());
            self.found.other_count +=
                usize::from(matches!(bare_line.trim_suffix("\\n"), "classDiagram" | "erDiagram"));

            return 1;
        };
        let is_marker =
            |line: &&str| parse_marker("start", line).or(parse_marker("end", line)).is_some();
        let length = lines[1..].iter().position(is_marker).unwrap_or(lines.len() - 1);
        let is_closed =
            lines.get(1 + length).is_some_and(|line| parse_marker("end", line).is_some());
        if kind == "uml" {
            let prefix = prefix.trim();
            // Without an end, what follows a marker in a file of another kind is not known to be a diagram.
            let is_bounded = is_closed || self.is_diagram_file;
            let mut is_paused = false;
            let body = lines[1..=length]
                .iter()
                .map(|line| line.trim_start().trim_prefix(prefix))
                .filter(|line| {
                    let is_switch = matches!(line.trim(), "@pause" | "@unpause");
                    is_paused = if is_switch { line.trim() == "@pause" } else { is_paused };
                    is_bounded && !is_switch && !is_paused
                });
            self.push_block(Notation::PlantUml, body).id =
                rest.trim().strip_circumfix("(id=", ")").unwrap_or_default();
            if !is_closed {
                self.report(lines[0], "has no `@enduml`");
            }
        } else {
            self.found.other_count += 1;
        }
        1 + length + usize::from(is_closed)
    }

    /// Returns how many lines it took.
    fn scan_embedded_block(&mut self, opener: Opener<'a>, lines: &[&'a str]) -> usize {
        let quote_depth =
            lines[0][..offset_in(lines[0], strip_containers(lines[0]))].matches('>').count();
        let strip_quotes = |line: &'a str| {
            (0..quote_depth).try_fold(line, |line, _| line.trim_start().strip_prefix('>'))
        };
        let following = lines[1..].iter().map_while(|line| strip_quotes(line));
        let Extent { mut body, line_count, is_closed, file } =
            find_extent(opener, lines[0], following);
        let Some(notation) = opener.notation else {
            // Sample text may show fences, but unmarked code may be a diagram.
            if !body.iter().any(|line| {
                matches!(
                    parse_prefix(fence, line.trim_start()),
                    Some(Opener { notation: Some(_), .. })
                )
            }) {
                let mut index = 0;
                while index < body.len() {
                    index += self.scan_marked_block(&body[index..]);
                }
            }
            return 1 + line_count;
        };
        let known_count = self.found.blocks.len();
        strip_options(&mut body, lines[0]);
        let included = body.iter().find_map(|line| parse_all(file_macro("include"), line));
        match file.or(included) {
            Some(file) => {
                self.push_block(notation, [].into_iter()).file =
                    Some(SourceLine::new(file, self.text, self.file_offset))
            }
            None if notation == Notation::Use && !use_model::has_header(&body.join("\n"), true) => {
            }
            None => self.add_block(notation, &body),
        }
        if matches!(opener.end, BlockEnd::Tag(_)) {
            for line in
                self.found.blocks[known_count..].iter_mut().flat_map(|block| &mut block.lines)
            {
                if let Cow::Owned(decoded) = html_escape::decode_html_entities(&line.text) {
                    *line = line.rewrite(decoded);
                }
            }
        }
        if !is_closed && self.found.blocks.len() > known_count {
            self.report(lines[0], "is never closed");
        }
        1 + line_count
    }
}

/// For `@startuml` in a line: the comment characters before it, `uml`, and the rest.
fn parse_marker<'a>(verb: &'static str, line: &'a str) -> Option<(&'a str, &'a str, &'a str)> {
    let prefix = take_while(0.., [' ', '\t', '>', '*', '/', '#', '\u{feff}']);
    let kind = preceded((one_of(['@', '\\']), verb), take_while(1.., 'a'..='z'));
    // `\endinput` and `@startTime` are something else.
    const KINDS: &[&str] = &[
        "uml",
        "mindmap",
        "wbs",
        "gantt",
        "salt",
        "json",
        "yaml",
        "ditaa",
        "dot",
        "ebnf",
        "regex",
        "nwdiag",
        "chen",
        "math",
        "latex",
        "chronology",
        "board",
        "files",
        "git",
        "wire",
        "hcl",
        "chart",
        "creole",
        "def",
        "project",
    ];
    parse_prefix((prefix, kind.verify(|kind: &str| KINDS.contains(&kind)), rest), line)
}
