//! Which files of the user's checkout git ignores.

use std::path::PathBuf;

use crate::command::{path, records};
use crate::error::Result;
use crate::repository::Repository;

pub(crate) const LIST_IGNORED: [&str; 6] =
    ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];

impl Repository {
    /// Relative to the top level. A folder that is ignored whole is one entry.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        Ok(paths(&self.call(&LIST_IGNORED).bytes()?))
    }

    /// Those of `files` that are ignored and not tracked, in their order.
    pub fn ignored_among(&self, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let ignored = self.ignored()?;
        let is_ignored = |file: &&PathBuf| ignored.iter().any(|entry| file.starts_with(entry));
        Ok(files.iter().filter(is_ignored).cloned().collect())
    }
}

pub(crate) fn paths(listing: &[u8]) -> Vec<PathBuf> {
    records(listing).map(|name| path(name).components().collect()).collect()
}
