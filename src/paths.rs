//! Paths as reports and baselines spell them.

use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

/// Resolves `.` and `..` by name, as a URI does.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => _ = normalized.pop(),
            _ => normalized.push(component),
        }
    }
    normalized
}

/// An absolute path in which only the last component may be a symbolic link.
pub fn resolve_parent(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let directory = absolute.parent().and_then(|directory| directory.canonicalize().ok());
    directory
        .zip(absolute.file_name())
        .map_or_else(|| normalize_path(&absolute), |(directory, name)| directory.join(name))
}

/// The way from the real path `directory` to `path`, with forward slashes.
pub fn format_relative_path(path: &Path, directory: &Path) -> String {
    let path = resolve_parent(path);
    let shared_count = path.iter().zip(directory).take_while(|(own, other)| own == other).count();
    let upward = directory.iter().skip(shared_count).map(|_| "..".into());
    upward.chain(path.iter().skip(shared_count).map(|name| name.to_string_lossy())).join("/")
}

/// The root of the Git repository that contains an absolute path.
pub fn find_repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|directory| directory.join(".git").exists())
}

/// `path` as GitHub names it: from the root of its repository, or else from the working directory.
/// None, if it lies in neither.
pub fn format_repository_path(path: &Path) -> Option<String> {
    let (resolved, working_directory) = (resolve_parent(path), Path::new(".").canonicalize().ok()?);
    let root = find_repository(&resolved).unwrap_or(&working_directory);
    resolved.starts_with(root).then(|| format_relative_path(&resolved, root))
}

/// Whether a path ends in one of some extensions, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}
