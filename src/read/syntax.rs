//! Tells a file's syntax from its content, and parses it.

use std::io::{BufRead, Read, Seek};
use std::path::Path;

use zip::ZipArchive;

use super::document::Document;
use super::error::{Failure, MAX_UNPACKED_BYTES, Problem};
use super::text::{self, Origin};
use super::vocabulary::Kind;
use super::{fold, mdj, qea, xml};
use crate::paths::has_extension;

/// The extensions of files that must hold a model or a diagram.
const MODEL_EXTENSIONS: [&str; 13] = [
    "uml",
    "xmi",
    "ecore",
    "cmof",
    "emx",
    "mdzip",
    "mdxml",
    "mdj",
    "zargo",
    "qea",
    "qeax",
    "refontouml",
    "use",
];

/// Whether a file's extension promises a model or a diagram.
pub fn is_model_path(path: &Path) -> bool {
    has_extension(path, &MODEL_EXTENSIONS) || text::Notation::of_path(path).is_some()
}

pub fn parse(
    mut input: impl BufRead + Seek,
    document: &mut Document,
    origin: Origin,
) -> Result<(), Failure> {
    let head = input.fill_buf()?;
    let head = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
    match head {
        [] => no_model("the file is empty"),
        [b'<', ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, b'<', ..] => {
            let is_page = has_extension(origin.path, &["md", "markdown", "mdx", "html", "htm"]);
            let is_declared = head.starts_with(b"<?xml");
            match xml::read(&mut input, document, 0).and_then(|_| finish(document)) {
                // Markdown may start with a tag too.
                Err(failure)
                    if !is_declared
                        && (is_page || matches!(failure.problem, Problem::NoModel(_))) =>
                {
                    input.rewind()?;
                    *document = Document::new(std::mem::take(&mut document.texts));
                    text::read(input, document, origin).map_err(|other| {
                        if !is_page && matches!(other.problem, Problem::NoModel(_)) {
                            failure
                        } else {
                            other
                        }
                    })
                }
                outcome => outcome,
            }
        }
        [b'{', ..] if memchr::memmem::find(head, b"\"_type\"").is_some() => {
            mdj::read(input, document).and_then(|()| finish(document))
        }
        [b'P', b'K', 3, 4, ..] => unpack(input, document).and_then(|()| finish(document)),
        _ if head.starts_with(b"SQLite format 3\0") => {
            qea::read(input, document).and_then(|()| finish(document))
        }
        _ if head.starts_with(b"version https://git-lfs") => Err(Problem::LfsPointer.into()),
        _ if head.iter().take(64).any(|&byte| byte == 0) => {
            no_model("it is in no format that uclaont reads")
        }
        _ => text::read(input, document, origin),
    }
}

fn no_model(reason: &str) -> Result<(), Failure> {
    Err(Problem::NoModel(reason.into()).into())
}

fn finish(document: &mut Document) -> Result<(), Failure> {
    let is_model =
        |kind| matches!(kind, Kind::Package | Kind::Class | Kind::Activity | Kind::StateMachine);
    if !document.nodes().any(|node| is_model(document[node].kind)) {
        return no_model("it holds no UML package or class");
    }
    fold::fold(document);
    Ok(())
}

/// MagicDraw splits a model between these two members.
const MAGICDRAW_MEMBERS: [&str; 2] =
    ["com.nomagic.magicdraw.uml_model.model", "com.nomagic.magicdraw.uml_model.shared_model"];

fn unpack(input: impl Read + Seek, document: &mut Document) -> Result<(), Failure> {
    let damaged = |error| Problem::NoModel(format!("it is a damaged zip archive: {error}"));
    let mut archive = ZipArchive::new(input).map_err(damaged)?;
    let mut members: Vec<_> =
        MAGICDRAW_MEMBERS.iter().filter_map(|name| archive.index_for_name(name)).collect();
    if members.is_empty() {
        let is_model = |name: &str| {
            !name.contains('/') && [".xmi", ".mdxml"].iter().any(|suffix| name.ends_with(suffix))
        };
        let names = archive.file_names().enumerate();
        members.extend(
            names
                .filter(|(_, name)| name.as_ref().is_ok_and(|name| is_model(name)))
                .map(|(index, _)| index),
        );
    }
    if members.is_empty() {
        return Err(Problem::NoModel("it is a zip archive without a model".into()).into());
    }
    let corrupt = |error: &dyn std::fmt::Display| {
        Problem::Malformed(format!("the zip archive is damaged: {error}"))
    };
    let (mut offset, mut room) = (0, MAX_UNPACKED_BYTES);
    for index in members {
        let member = archive.by_index(index).map_err(|error| corrupt(&error))?;
        let (size, mut bytes) = (member.size(), Vec::new());
        room = room.checked_sub(size).ok_or(Problem::UnpacksTooLarge)?;
        // The checksum is verified only by reading past the end.
        if member.take(size + 1).read_to_end(&mut bytes).map_err(|error| corrupt(&error))? as u64
            != size
        {
            return Err(corrupt(&"a member is not of the stated size").into());
        }
        document.lines.start_member(offset);
        offset = xml::read(&bytes[..], document, offset)
            .map_err(|failure| Failure { position: None, ..failure })?;
    }
    document.is_binary = true;
    Ok(())
}
