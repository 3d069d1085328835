//! Where results go.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anstream::{AutoStream, StripStream};
use clap::ColorChoice;
use same_file::Handle;
use tempfile::TempPath;
use uclaont::{Model, PLANTUML_HEADER, Problem, ReadOptions, has_extension, is_model_path};

use super::Failure;

pub struct Output {
    pub path: Option<PathBuf>,
    pub color: ColorChoice,
}

/// What is written, which decides what it may replace.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    /// It replaces no model and no diagram.
    Report,
    /// A diagram. It replaces no model but one that `show` wrote.
    Diagram,
    Model,
}

impl Content {
    pub fn diagram_if(is_plantuml: bool) -> Self {
        if is_plantuml { Self::Diagram } else { Self::Report }
    }
}

/// The unfinished output file, which an interrupt removes.
static DRAFT: Mutex<Option<TempPath>> = Mutex::new(None);

impl Output {
    /// Writes a [`Content::Report`].
    pub fn write(
        &self,
        inputs: &[PathBuf],
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        self.write_as(Content::Report, inputs, content)
    }

    /// Never overwrites one of `inputs`. A closed pipe ends the writing quietly.
    pub fn write_as(
        &self,
        kind: Content,
        inputs: &[PathBuf],
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let Some(path) = self.path.as_deref().filter(|&path| path != Path::new("-")) else {
            return match buffered(io::stdout().lock(), content) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
                _ => Ok(()),
            };
        };
        let target = identity(path);
        if target.is_some() && inputs.iter().any(|input| identity(input) == target) {
            return Err(format!("{} is an input, and is not overwritten", path.display()).into());
        }
        let written = if is_stream(path) {
            File::options().append(true).open(path).and_then(|stream| buffered(stream, content))
        } else if kind < Content::Model && classify_file(path) > kind {
            let advice = "delete it first if it is to be replaced";
            return Err(format!(
                "{} holds a model or a diagram, and is not overwritten; {advice}",
                path.display()
            )
            .into());
        } else {
            replace(&follow_links(path), content)
        };
        written.map_err(|error| format!("{} was not written: {error}", path.display()).into())
    }

    /// As [`Self::write`], for content with ANSI styles, which stay only where they are wanted.
    pub fn write_styled(
        &self,
        inputs: &[PathBuf],
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let has_colour = match self.color {
            ColorChoice::Auto => {
                self.path.is_none()
                    && AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
            }
            choice => choice == ColorChoice::Always,
        };
        if has_colour {
            return self.write(inputs, content);
        }
        let mut plain = StripStream::new(Vec::new());
        content(&mut plain)?;
        self.write(inputs, |out| out.write_all(&plain.into_inner()))
    }
}

/// Only a regular file is opened, since a pipe would block.
fn identity(path: &Path) -> Option<Handle> {
    if path == Path::new("-") {
        return Handle::stdin().ok();
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn buffered(
    output: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, output);
    content(&mut output)?;
    output.flush()
}

/// A device or a pipe, or a name such as `/dev/stdout` for a file that is already open.
fn is_stream(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    list_link_targets(path).any(|target| names.iter().any(|name| target.starts_with(name)))
        || fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

/// What a file holds. A model that cannot be read is still one.
fn classify_file(path: &Path) -> Content {
    if !fs::metadata(path).is_ok_and(|existing| existing.len() > 0) {
        return Content::Report;
    }
    let mut head = [0; PLANTUML_HEADER.len()];
    let has_head = File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok();
    if has_head && head == PLANTUML_HEADER.as_bytes() {
        return Content::Diagram;
    }
    let is_named_as_model = is_model_path(path) || has_extension(path, &["ocl"]);
    match Model::read(path, &ReadOptions::default()).map_err(|error| error.problem) {
        Err(Problem::OtherDiagram) => Content::Diagram,
        Err(Problem::NoModel(_) | Problem::TextTooLarge | Problem::TooLarge)
            if !is_named_as_model =>
        {
            Content::Report
        }
        _ => Content::Model,
    }
}

/// The path, and each that it leads to through symbolic links. The last need not exist.
fn list_link_targets(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MAX_LINKS: usize = 40;
    let get_target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), get_target).take(MAX_LINKS)
}

fn follow_links(path: &Path) -> PathBuf {
    list_link_targets(path).last().unwrap_or_default()
}

/// Writes beside the file, and takes its place only when all is written.
fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let permissions = fs::metadata(path).ok().map(|existing| existing.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    let lock_draft = || DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
    // This fails only if the handler is already set.
    _ = ctrlc::set_handler(move || {
        let mut draft = lock_draft();
        *draft = None;
        std::process::exit(130)
    });
    let directory = path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."));
    let file = {
        let mut draft = lock_draft();
        let (file, name) = tempfile::Builder::new()
            .make_in(directory, |name| File::create_new(name))?
            .into_parts();
        *draft = Some(name);
        file
    };
    let written = permissions
        .map_or(Ok(()), |own| file.set_permissions(own))
        .and_then(|()| buffered(file, content));
    let mut draft = lock_draft();
    draft.take().map_or(Ok(()), |name| written.and_then(|()| Ok(name.persist(path)?)))
}
