//! What an agent may leave in a workspace that a snapshot does not hold.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::Workspace;
use super::site::strictly;
use crate::error::{At, Result};
use crate::files;
use crate::ignored::{LIST_IGNORED, paths};

const MOST_STASHES: usize = 20;

impl Workspace {
    /// The ignored files, relative to [`Self::files`]. A folder that is ignored whole is one entry.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        let (_indexed, site) = self.lock()?;
        Ok(paths(&site.call(&LIST_IGNORED)?.bytes()?))
    }

    /// The files inside the submodules of `base` that differ from what was checked out.
    pub fn edits_in_submodules(&self, base: &str) -> Result<Vec<PathBuf>> {
        let mut edits = Vec::new();
        if self.files.join(".gitmodules").exists() {
            let (_indexed, site) = self.lock()?;
            for folder in self.repo.list_folders(base)?.iter().filter(|it| it.submodule.is_some()) {
                let inner = site.submodule(&folder.path)?.filter(|inner| inner.index().exists());
                let changed = inner.map(|inner| inner.changed_files(&[])).transpose()?;
                edits.extend(changed.into_iter().flatten().map(|file| folder.path.join(file)));
            }
        }
        Ok(edits)
    }

    /// A commit on `base` that holds these files and no others, whether or not git ignores them.
    pub fn commit_only(&self, base: &str, paths: &[PathBuf]) -> Result<String> {
        let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
        let index = folder.path().join("index");
        let call = |args: &[&str]| self.repo.call_on_index(&self.files, &index, &[], args);
        let list: Vec<&[u8]> =
            paths.iter().flat_map(|it| [it.as_os_str().as_bytes(), b"\0"]).collect();
        strictly(
            call(&["update-index", "--add", "--remove", "-z", "--stdin"])
                .input(list.concat())
                .reply()?,
        )?;
        self.repo.own_commit(
            &call(&["write-tree"]).line()?,
            base,
            "Files that a snapshot cannot hold",
        )
    }

    /// Copies the stashes of the private `.git` into the user's repository, and returns their ids.
    /// Only objects are read there, and their ids are computed anew.
    pub fn rescue_stashes(&self, base: &str) -> Result<Vec<String>> {
        let log = self.files.join(".git/logs/refs/stash");
        let entries = log.is_file().then(|| fs::read(&log).ok()).flatten().unwrap_or_default();
        let entries = String::from_utf8_lossy(&entries);
        let ids = entries.lines().rev().filter_map(|entry| entry.split(' ').nth(1));
        let rescue = |id: &str| {
            let pack = self.repo.call(&["pack-objects", "--quiet", "--revs", "--stdout"]);
            let pack =
                pack.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", self.files.join(".git/objects"));
            let pack = pack.input(format!("{id}\n^{base}\n")).bytes()?;
            self.repo.call(&["index-pack", "--stdin", "--strict"]).input(pack).run()
        };
        // An agent may have ruined its `.git`, and that must not stop the run.
        let ids = ids.filter(|id| self.repo.is_object_id(id)).take(MOST_STASHES);
        Ok(ids.filter(|id| rescue(id).is_ok()).map(Into::into).collect())
    }

    /// Removes a file or a folder, given relative to [`Self::files`], without following a link.
    pub fn discard(&self, relative: &std::path::Path) -> Result<()> {
        files::remove(&self.files.join(relative))
    }
}
