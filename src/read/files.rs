//! Loads a file and those that it refers to. Nothing is fetched from a network.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::dialect::{CODE, Dialect};
use super::directories::{AllowedDirectories, Unread};
use super::document::{Document, NodeId, Value};
use super::error::{Failure, MAX_BYTES, Problem, ReadError};
use super::text::{self, Origin};
use super::vocabulary::{Feature, Kind};
use super::{ReadOptions, syntax};
use crate::model::{OmissionKind, Texts};
use crate::paths::normalize_path;

/// The named file first, then those that its class model needs.
pub struct Files<'a> {
    pub sources: Vec<Source>,
    pub texts: Texts,
    /// The referenced files that exist but could not be read.
    pub unreadable_paths: Vec<PathBuf>,
    directories: AllowedDirectories<'a>,
}

pub struct Source {
    pub path: PathBuf,
    pub document: Document,
    pub dialect: Dialect,
    /// What became of the part before the `#` of each reference.
    pub addresses: HashMap<String, Address>,
}

pub enum Address {
    File(usize),
    /// A standard library, which holds types and cannot hold subclasses of the model's own.
    Library,
    /// The file's name for the reader, and why it was not read.
    Missing(String, Unread),
}

pub fn open(path: &Path, room: &mut u64) -> Result<BufReader<File>, Failure> {
    let file = File::open(path)?;
    *room = room.checked_sub(file.metadata()?.len()).ok_or(Problem::TooLarge)?;
    Ok(BufReader::with_capacity(1 << 16, file))
}

impl<'a> Files<'a> {
    pub fn load(
        input: impl BufRead + Seek,
        path: &'a Path,
        options: &'a ReadOptions,
    ) -> Result<Self, ReadError> {
        let mut files = Self {
            sources: Vec::new(),
            texts: Texts::default(),
            unreadable_paths: Vec::new(),
            directories: AllowedDirectories::around(path, options),
        };
        files.add(input, path, options).map_err(|failure| failure.in_file(path))?;
        let mut loader = None;
        for companion in &options.companions {
            let added = open(companion, &mut { MAX_BYTES })
                .and_then(|input| files.add(input, companion, options));
            added.map_err(|failure| failure.in_file(companion))?;
        }
        let mut next = 0;
        while let Some(source) = files.sources.get(next) {
            let folder = source.path.parent().unwrap_or(Path::new("")).to_owned();
            for address in source.addresses_used(&files.texts) {
                let loader = loader.get_or_insert_with(|| Loader::new(path, options));
                let outcome = loader.follow(&mut files, &folder, &address);
                files.sources[next].addresses.insert(address, outcome);
            }
            for (offset, address) in files.sources[next].document.imports.clone() {
                let loader = loader.get_or_insert_with(|| Loader::new(path, options));
                if let Address::Missing(file, unread) = loader.follow(&mut files, &folder, &address)
                {
                    files.sources[next].document.omit(
                        offset,
                        unread.kind,
                        "import",
                        unread.format_message(&file),
                    );
                }
            }
            next += 1;
        }
        let beside = path.with_extension("ocl");
        let beside = (beside.exists() && files.directories.resolve_allowed_path(&beside).is_ok())
            .then_some(&beside);
        let rules = options.ocl.iter().chain(beside);
        for path in rules.unique_by(|path| fs::canonicalize(path).unwrap_or_else(|_| path.into())) {
            files.add_invariants(path).map_err(|failure| failure.in_file(path))?;
        }
        Ok(files)
    }

    /// A document that came from no file.
    pub fn of(mut document: Document, name: &'a Path, options: &'a ReadOptions) -> Self {
        let (texts, dialect) = (std::mem::take(&mut document.texts), CODE);
        let source = Source { path: name.into(), document, dialect, addresses: HashMap::default() };
        Self {
            sources: vec![source],
            texts,
            unreadable_paths: Vec::new(),
            directories: AllowedDirectories::around(name, options),
        }
    }

    fn add_invariants(&mut self, path: &Path) -> Result<(), Failure> {
        let text = text::decode(open(path, &mut { MAX_BYTES })?)?;
        let mut document = Document::new(std::mem::take(&mut self.texts));
        let outcome = text::read_ocl(text, &mut document);
        self.texts = std::mem::take(&mut document.texts);
        outcome?;
        let (dialect, addresses) = (self.sources[0].dialect, HashMap::default());
        self.sources.push(Source { path: path.into(), document, dialect, addresses });
        Ok(())
    }

    fn add(
        &mut self,
        input: impl BufRead + Seek,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<usize, Failure> {
        let mut document = Document::new(std::mem::take(&mut self.texts));
        let parsed =
            syntax::parse(input, &mut document, Origin { path, directories: &self.directories })
                .map(|()| Dialect::of(&document));
        self.texts = std::mem::take(&mut document.texts);
        let mut dialect = parsed?;
        dialect.unstated = options.unstated_bounds.unwrap_or(dialect.unstated);
        self.sources.push(Source {
            path: path.into(),
            document,
            dialect,
            addresses: HashMap::default(),
        });
        Ok(self.sources.len() - 1)
    }
}

impl Source {
    /// The files that the class model refers to, in the order of their first use.
    fn addresses_used(&self, texts: &Texts) -> Vec<String> {
        let document = &self.document;
        if !document.ids.dangling().any(|id| texts[id].contains('#')) {
            return Vec::new();
        }
        let references = |node: NodeId| {
            let features = reference_features(document[node].kind);
            features.iter().flat_map(move |&feature| document.values(node, feature))
        };
        let addresses = document.nodes().flat_map(references).filter_map(|value| match value {
            Value::Id(id) if document.ids.named(id).is_none() => {
                texts[document.ids.spelling(id)].split_once('#')
            }
            _ => None,
        });
        // EMF may name a package of the same file by its URI.
        let own_uris = document
            .nodes()
            .filter_map(|node| Some(&texts[document.text(node, Feature::Uri)?]))
            .collect_vec();
        let foreign = addresses
            .map(|(address, _)| address)
            .unique()
            .filter(|address| !own_uris.contains(address));
        foreign.map(String::from).collect()
    }
}

fn reference_features(kind: Kind) -> &'static [Feature] {
    use Feature::*;
    match kind {
        Kind::Package => &[Content],
        Kind::Class | Kind::Interface | Kind::DataType => &[Superclass],
        Kind::Property | Kind::Port | Kind::AssociationEnd | Kind::Reference => {
            &[Type, Association, Opposite, Subsets, Redefines]
        }
        Kind::TypeParameter => &[Type],
        Kind::Association | Kind::AssociationClass => &[MemberEnd],
        Kind::GeneralizationSet => &[Generalization],
        Kind::Generalization => &[Source, Target, GeneralizationSet],
        Kind::Realization | Kind::Dependency | Kind::Abstraction | Kind::Usage => &[Source, Target],
        Kind::Constraint => &[Subject],
        Kind::State => &[Referent],
        _ => &[],
    }
}

const LIBRARIES: [&str; 12] = [
    "pathmap://UMLRT",
    "pathmap://UML_",
    "pathmap://UML2_",
    "pathmap://XSD_",
    "pathmap://SysML",
    "pathmap://GENMYMODEL_",
    "omg.org/spec/",
    "www.eclipse.org/",
    "org.eclipse.emf.ecore/",
    "argouml.org/",
    "UML_Standard_Profile.",
    "www.w3.org/",
];

struct Loader<'a> {
    options: &'a ReadOptions,
    /// By real path: the file's number, or why it could not be read.
    loaded: HashMap<PathBuf, Result<usize, Unread>>,
    room: u64,
}

impl<'a> Loader<'a> {
    fn new(named: &Path, options: &'a ReadOptions) -> Self {
        Self {
            options,
            room: MAX_BYTES.saturating_sub(fs::metadata(named).map_or(0, |file| file.len())),
            loaded: fs::canonicalize(named).into_iter().map(|real| (real, Ok(0))).collect(),
        }
    }

    fn follow(&mut self, files: &mut Files, folder: &Path, address: &str) -> Address {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().replace('\\', "/");
        let mappings = self.options.map.iter().filter(|(prefix, _)| address.starts_with(prefix));
        let path = match mappings.max_by_key(|(prefix, _)| prefix.len()) {
            Some((prefix, mapped)) => {
                mapped.join(decode(&address[prefix.len()..]).trim_start_matches('/'))
            }
            None if LIBRARIES.iter().any(|library| address.contains(library)) => {
                return Address::Library;
            }
            None => match address.strip_prefix("file:") {
                Some(path) => folder.join(decode(path.strip_prefix("//").unwrap_or(path))),
                None if address.contains(":/") => {
                    let advice = "it is not a path; `--map PREFIX=DIR` says where to find it";
                    return Address::Missing(address.into(), Unread::missing(advice));
                }
                None => folder.join(decode(address)),
            },
        };
        let path = normalize_path(&path);
        match self.load(files, &path) {
            Ok(file) => Address::File(file),
            Err(unread) => {
                files
                    .unreadable_paths
                    .extend((unread.kind == OmissionKind::UnreadableFile).then(|| path.clone()));
                Address::Missing(path.display().to_string(), unread)
            }
        }
    }

    fn load(&mut self, files: &mut Files, path: &Path) -> Result<usize, Unread> {
        let real = files.directories.resolve_allowed_path(path)?;
        let read = |real: &PathBuf| {
            let added =
                open(real, &mut self.room).and_then(|input| files.add(input, path, self.options));
            added.map_err(|failure| Unread::unreadable(failure.problem))
        };
        self.loaded.entry(real).or_insert_with_key(read).clone()
    }
}
