//! The directories from which a model may bring in other files.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::ReadOptions;
use crate::model::OmissionKind;
use crate::paths::find_repository;

pub struct AllowedDirectories<'a> {
    named: &'a Path,
    options: &'a ReadOptions,
    allowed: OnceCell<Vec<PathBuf>>,
}

/// Why a referenced file was not read.
#[derive(Clone)]
pub struct Unread {
    pub kind: OmissionKind,
    pub reason: String,
}

impl Unread {
    pub fn missing(reason: &str) -> Self {
        Self { kind: OmissionKind::MissingFile, reason: reason.into() }
    }

    pub fn unreadable(reason: impl ToString) -> Self {
        Self { kind: OmissionKind::UnreadableFile, reason: reason.to_string() }
    }

    pub fn format_message(&self, file: &str) -> String {
        format!("the file `{file}` was not read: {}", self.reason)
    }
}

impl<'a> AllowedDirectories<'a> {
    pub fn around(named: &'a Path, options: &'a ReadOptions) -> Self {
        Self { named, options, allowed: OnceCell::new() }
    }

    /// The real path of a file that may be read.
    pub fn resolve_allowed_path(&self, path: &Path) -> Result<PathBuf, Unread> {
        let allowed = self.allowed.get_or_init(|| {
            let real = fs::canonicalize(self.named).ok();
            let directory = real.as_deref().and_then(Path::parent);
            let mapped = self.options.map.iter().map(|(_, directory)| directory.as_path());
            let allowed = [Path::new(".")]
                .into_iter()
                .chain(directory)
                .chain(directory.and_then(find_repository));
            allowed.chain(mapped).filter_map(|directory| fs::canonicalize(directory).ok()).collect()
        });
        match fs::canonicalize(path) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Err(Unread::unreadable(error))
            }
            Err(_) => Err(Unread::missing("there is no such file")),
            Ok(real) if !allowed.iter().any(|directory| real.starts_with(directory)) => {
                Err(Unread::unreadable(
                    "it lies outside the model's directory and repository, the working directory and the mapped directories; run from a directory that contains it",
                ))
            }
            Ok(real) if !real.is_file() => Err(Unread::unreadable("it is not a regular file")),
            Ok(real) => Ok(real),
        }
    }
}
