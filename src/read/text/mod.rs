//! Class diagrams that are written as text: PlantUML, Mermaid and USE, alone or inside a document.
//!
//! ```text
//! file -> blocks -> (preprocessor) -> mapped text -> statements -> diagram -> document
//! ```
//!
//! The strings of a [`diagram::Diagram`] are slices of its [`source::MappedText`], which knows where
//! each line came from. Diagrams in one file share nothing: they may show rival designs.

mod blocks;
mod builder;
mod diagram;
mod embedding;
mod emit;
mod link;
mod member;
mod mermaid;
mod names;
mod notes;
mod plantuml;
mod preprocessor;
mod source;
pub mod statements;
mod use_model;

use std::io::Read;
use std::path::Path;

use super::directories::AllowedDirectories;
use super::document::Document;
use super::error::{Failure, MAX_TEXT_BYTES, Problem};
use super::ocl::parse_document;
use crate::model::Classification;
use crate::paths::has_extension;
use diagram::{Diagnostic, Diagram};
use emit::{Emitter, SpanWriter};
use preprocessor::Preprocessor;
use source::{Expansion, MappedText, SourceFiles, SourceLine};

/// Where a file is, for what it includes.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub path: &'a Path,
    pub directories: &'a AllowedDirectories<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    PlantUml,
    Mermaid,
    Use,
}

impl Notation {
    /// The notation that a file's extension promises.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extensions: [(_, &[_]); 3] = [
            (Self::PlantUml, &["puml", "plantuml", "pu", "iuml", "wsd"]),
            (Self::Mermaid, &["mmd", "mermaid"]),
            (Self::Use, &["use"]),
        ];
        extensions.into_iter().find(|entry| has_extension(path, entry.1)).map(|entry| entry.0)
    }

    /// What the table of dialects knows it by.
    fn get_signature(self) -> &'static str {
        match self {
            Self::PlantUml => "@startuml",
            Self::Mermaid => "classDiagram",
            Self::Use => "USE model",
        }
    }
}

pub fn decode(input: impl Read) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    if input.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_TEXT_BYTES {
        return Err(Problem::TextTooLarge.into());
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(if text.contains('\n') { text.into_owned() } else { text.replace('\r', "\n") })
}

pub fn read(input: impl Read, document: &mut Document, origin: Origin) -> Result<(), Failure> {
    let text = decode(input)?;
    let found = blocks::find_blocks(&text, origin.path);
    if found.blocks.is_empty() && found.other_count == 0 {
        return Err(Problem::NoModel("it is in no format that uclaont reads".into()).into());
    }
    let mut files = SourceFiles::new(&text, origin);
    let mut preprocessor = Preprocessor::new(&mut files);
    let expansions: Result<Vec<_>, _> = found
        .blocks
        .into_iter()
        .map(|block| {
            let notation = block.notation;
            preprocessor.expand_block(block).map(|expansion| (notation, expansion))
        })
        .collect();
    let expansions = expansions.map_err(|(offset, problem)| Failure {
        position: Some(files.lines.position(offset)),
        problem,
    })?;
    let mut diagrams = Vec::new();
    document.other_diagram_count = found.other_count;
    for (notation, expansion) in &expansions {
        let pages = parse_pages(*notation, expansion).map_err(|(at, problem)| {
            let offset = expansion.text.locate(at).range.start as u32;
            Failure { position: Some(files.lines.position(offset)), problem }
        })?;
        if pages.is_empty() {
            document.other_diagram_count += 1;
        } else {
            document.clues.push(notation.get_signature().into());
            expansion.omissions.iter().for_each(|omission| omission.add_to(document));
        }
        diagrams.extend(pages.into_iter().map(|diagram| (diagram, &expansion.text)));
    }
    if diagrams.is_empty() {
        return Err(Problem::OtherDiagram.into());
    }
    let is_single = diagrams.iter().all(|(diagram, _)| diagram.is_single);
    document.classification =
        Some(if is_single { Classification::Single } else { Classification::Multiple });
    let count = diagrams.len();
    for ((diagram, text), number) in diagrams.into_iter().zip(1..) {
        Emitter::emit(diagram, (count > 1).then_some(number), SpanWriter { text, document });
    }
    document.resolve();
    document.omissions.sort_by_key(|omission| omission.offset);
    document.omissions.dedup_by(|later, earlier| {
        (later.offset, &later.reason) == (earlier.offset, &earlier.reason)
    });
    document.script.marks.sort_by_key(|mark| mark.element);
    let SourceFiles { included_text, lines, included_paths, .. } = files;
    (document.lines, document.included) = (lines, included_paths);
    document.script.text = text + &included_text;
    Ok(())
}

/// The class diagrams in a block: none if it is of another kind, and several if it has several pages.
fn parse_pages(
    notation: Notation,
    expansion: &Expansion,
) -> Result<Vec<Diagram<'_>>, diagram::Fault<'_>> {
    let text = expansion.text.as_str();
    let mut pages = match notation {
        Notation::PlantUml => plantuml::parse(text, !expansion.omissions.is_empty())?,
        Notation::Mermaid => mermaid::parse(text)?,
        Notation::Use => vec![use_model::parse(text)?],
    };
    for page in &mut pages {
        page.is_single |= expansion.is_single;
        // Such names may differ only in bytes which could not be decoded.
        if let Some(class) =
            page.classes.iter().find(|class| class.key.contains(char::REPLACEMENT_CHARACTER))
        {
            return Err((
                class.key,
                Problem::Malformed("this name is not UTF-8; save the file as UTF-8".into()),
            ));
        }
    }
    Ok(pages)
}

/// Reads a file of invariants.
pub fn read_ocl(text: String, document: &mut Document) -> Result<(), Failure> {
    document.lines.scan(0, text.as_bytes());
    let mapped: MappedText = SourceLine::split(&text, 0).collect();
    let parsed = parse_document(mapped.as_str());
    if !parsed.has_clause && !parsed.strays.is_empty() {
        return Err(Problem::Malformed(
            "it holds no OCL clause, such as `context Order inv: …`".into(),
        )
        .into());
    }
    let mut writer = SpanWriter { text: &mapped, document };
    for declaration in &parsed.declarations {
        writer.add_invariant(declaration, None);
    }
    for stray in parsed.strays {
        writer.add_diagnostic(&Diagnostic::not_understood(stray));
    }
    document.script.marks.sort_by_key(|mark| mark.element);
    document.script.text = text;
    Ok(())
}
