//! Bytes to [`Model`]. Knows nothing of the ontology or of verdicts.
//!
//! Every syntax is parsed into a [`document::Document`] of elements and facts. One linker then
//! builds the model from those, asking the [`dialect`] table wherever tools differ.
//!
//! Nothing is dropped in silence. A reader can only ignore what [`inert`] or its grammar lists: any other
//! metaclass is [`vocabulary::Kind::Unknown`], and [`text::statements`] reports any other statement. Both
//! become omissions of the model, which make a pass undecided.

mod bounds;
mod builder;
mod companions;
mod dialect;
mod directories;
mod document;
mod entities;
mod error;
mod files;
mod fold;
mod grammar;
mod ids;
mod inert;
mod label;
mod link;
mod markup;
mod mdj;
mod ocl;
mod qea;
mod syntax;
mod tag;
mod text;
mod vocabulary;
mod xmi;
mod xml;

use std::io::{BufRead, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

pub use builder::{AssociationRef, ClassRef, End, ModelBuilder};
pub use companions::find_companions;
pub use dialect::UnstatedBounds;
pub use error::{Problem, ReadError};
pub use syntax::is_model_path;

use crate::model::{Classification, Model, XorSemantics};
use error::{Failure, MAX_BYTES};
use files::Files;

/// How files are read. What is left unset follows the tool that wrote each file.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// What a multiplicity means when the file states neither bound.
    pub unstated_bounds: Option<UnstatedBounds>,
    /// How many most specific classes an object may have.
    pub classification: Option<Classification>,
    /// How many alternatives of an xor an object uses.
    pub xor: XorSemantics,
    /// Other exports of the same project, which define classes that the file only names.
    pub companions: Vec<PathBuf>,
    /// Prefixes of references, such as `pathmap://LIBRARY/`, and the folders that they stand for.
    pub map: Vec<(String, PathBuf)>,
    /// The stereotypes that make a class a data type, in any case.
    pub value_stereotypes: Vec<String>,
    /// Files of OCL invariants, besides the one that has the model's name and the suffix `.ocl`.
    pub ocl: Vec<PathBuf>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        let values = ["dataType", "enumeration", "enum", "primitive", "CodeList", "ValueObject"];
        Self {
            unstated_bounds: None,
            classification: None,
            xor: XorSemantics::default(),
            companions: Vec::new(),
            map: Vec::new(),
            ocl: Vec::new(),
            value_stereotypes: values.map(String::from).into(),
        }
    }
}

/// The text of a file that people write by hand.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    files::open(path, &mut { MAX_BYTES })
        .and_then(text::decode)
        .map_err(|failure| failure.in_file(path))
}

impl Model {
    /// Reads a file, and the files that it refers to.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, ReadError> {
        let path = path.as_ref();
        let input =
            files::open(path, &mut { MAX_BYTES }).map_err(|failure| failure.in_file(path))?;
        Self::load(input, path, options)
    }

    /// Reads a stream. `path` names it in messages, and is where its references start from.
    pub fn from_reader(
        input: impl Read,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let refuse = |problem| Err(Failure::from(problem).in_file(path));
        match input.take(MAX_BYTES + 1).read_to_end(&mut bytes) {
            Ok(size) if size as u64 > MAX_BYTES => refuse(Problem::TooLarge),
            Ok(_) => Self::load(Cursor::new(bytes), path, options),
            Err(error) => refuse(Problem::Io(error)),
        }
    }

    fn load(
        input: impl BufRead + Seek,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        Ok(link::link(Files::load(input, path, options)?, options))
    }
}
