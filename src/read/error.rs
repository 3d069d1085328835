//! Why a file cannot be read, and the limits that it is held to.

use std::io;
use std::path::{Path, PathBuf};

use crate::model::Position;

/// The most bytes that a model may have, with the files that it refers to.
pub const MAX_BYTES: u64 = 2 << 30;
/// The most bytes that a model may unpack to.
pub const MAX_UNPACKED_BYTES: u64 = 512 << 20;
/// The most bytes that a file of diagrams in text may have, with the files that it includes.
pub const MAX_TEXT_BYTES: u64 = 256 << 20;
/// The most text that the macros or entities of one file may produce, intermediate results included.
pub const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// The most lines and expressions that the macros and loops of one file may evaluate.
pub const MAX_EXPANSION_STEPS: usize = 5_000_000;
/// The deepest that XML elements may nest.
pub const MAX_XML_DEPTH: usize = 1000;
/// The deepest that JSON elements, and packages, includes, conditions and macro calls in text, may nest.
pub const MAX_DEPTH: usize = 100;

/// A file that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {problem}", path.display(), position.map_or_else(String::new, |at| format!(":{}:{}", at.line, at.column)))]
pub struct ReadError {
    /// The file, as it was named.
    pub path: PathBuf,
    /// Where in it reading stopped.
    pub position: Option<Position>,
    /// The cause.
    pub problem: Problem,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The system could not deliver it.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// It is something other than a model.
    #[error("no model was recognised: {0}")]
    NoModel(String),
    /// It holds diagrams, but only of kinds that are not checked, such as sequence diagrams.
    #[error("no model was recognised: none of its diagrams is a class diagram")]
    OtherDiagram,
    /// Git LFS has not replaced it with the file that it stands for.
    #[error("it is a Git LFS pointer; `git lfs pull` fetches the file itself")]
    LfsPointer,
    /// Its macros or entities expand past a limit.
    #[error("it expands past the limit of {} MiB of text or {MAX_EXPANSION_STEPS} steps", MAX_EXPANDED_BYTES >> 20)]
    ExpandsTooLarge,
    /// It breaks the rules of its syntax.
    #[error("{0}")]
    Malformed(String),
    /// It is past the limit on size.
    #[error("the model is larger than the size limit of {} GiB", MAX_BYTES >> 30)]
    TooLarge,
    /// It is past the limit on unpacked size.
    #[error("the archive is larger than the unpacked size limit of {} MiB", MAX_UNPACKED_BYTES >> 20)]
    UnpacksTooLarge,
    /// It is past the limit on the size of text.
    #[error("the text is larger than the size limit of {} MiB", MAX_TEXT_BYTES >> 20)]
    TextTooLarge,
    /// It is past the limit on nesting.
    #[error("elements are nested deeper than the nesting limit of {0} levels")]
    TooDeep(usize),
}

/// A [`Problem`] and its place, before the file's name is known.
#[derive(Debug)]
pub struct Failure {
    pub position: Option<Position>,
    pub problem: Problem,
}

impl<P: Into<Problem>> From<P> for Failure {
    fn from(problem: P) -> Self {
        Self { position: None, problem: problem.into() }
    }
}

impl Failure {
    pub fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: path.into(), position: self.position, problem: self.problem }
    }
}
