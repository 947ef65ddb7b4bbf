//! The ignored files that the `copy` setting names, such as `.env`.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// A larger file is data, not a list of secrets.
const LARGEST_TEXT: u64 = 256 << 10;

pub(crate) fn texts(project: &Path, names: &[String]) -> impl Iterator<Item = String> {
    let small = |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() <= LARGEST_TEXT);
    files(project, names).map(|(source, _)| source).filter(small).flat_map(fs::read_to_string)
}

/// Each file with its path within the project. A link that leaves the project is passed over,
/// since a stranger's repository could point one at the user's keys.
pub fn files(
    project: &Path,
    names: &[impl AsRef<Path>],
) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let entries = names.iter().flat_map(|name| WalkDir::new(project.join(name))).flatten();
    entries.filter_map(move |entry| {
        let source = entry.path().canonicalize().ok()?;
        let relative = entry.path().strip_prefix(project).ok()?.to_owned();
        (source.is_file() && source.starts_with(project)).then_some((source, relative))
    })
}
