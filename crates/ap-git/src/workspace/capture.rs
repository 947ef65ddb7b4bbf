//! Turning a workspace's files into a tree.
//!
//! `git add` would be shorter, but it runs `git status` inside submodules, and with it whatever
//! commands an agent has put in their configuration.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::site::{Site, strictly};
use crate::command::{path, records};
use crate::error::{Error, Result};
use crate::files;

/// From this many files on, one flush for all their objects is cheaper than one for each.
const MANY_FILES: usize = 8;

impl Site {
    /// The tree of the files, where `never` stays as in `base`. `at_base` says that the index
    /// holds `base` already.
    pub(super) fn capture(&self, base: &str, at_base: bool, never: &[PathBuf]) -> Result<String> {
        self.with_repair(|repaired| {
            // From `base`, so that a file which an earlier attempt added can still be ignored.
            if repaired || !at_base || !self.index().exists() {
                self.call(&["read-tree", "--reset", base])?.run()?;
            }
            let changed = self.keep_submodules(base, self.changed_files(never)?)?;
            let syncing: &[&str] =
                if changed.len() >= MANY_FILES { &["core.fsyncMethod=batch"] } else { &[] };
            if !changed.is_empty() {
                let list = changed.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"]);
                let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
                let call = self.call_with(syncing, &update)?;
                strictly(call.input(list.collect::<Vec<_>>().concat()).reply()?)?;
            }
            self.call_with(syncing, &["write-tree"])?.line()
        })
    }

    /// The new, changed and deleted files, the tracked ones first: a file must leave the index
    /// before a folder of the same name can enter it.
    pub(super) fn changed_files(&self, never: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let query = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        let mut dissolved = HashSet::new();
        loop {
            let listing = strictly(self.call(&query)?.reply()?)?;
            let wanted = records(&listing)
                .filter(|name| !never.iter().any(|never| path(name).starts_with(never)))
                .filter(|name| !self.is_behind_link(path(name)));
            // Git lists a nested repository as a folder and does not look inside.
            let (nested, changed): (Vec<_>, Vec<_>) = wanted.partition(|name| name.ends_with(b"/"));
            if nested.is_empty() {
                return Ok(changed.into_iter().rev().map(|name| path(name).to_owned()).collect());
            }
            for folder in nested {
                if !dissolved.insert(folder.to_owned()) {
                    return Err(Error::Unreadable("ls-files"));
                }
                files::remove(&self.files.join(path(folder)).join(".git"))?;
            }
        }
    }

    /// Such a file leaves the index when the link that replaced its folder enters it.
    fn is_behind_link(&self, file: &Path) -> bool {
        file.ancestors().skip(1).any(|folder| self.files.join(folder).is_symlink())
    }

    /// Drops submodules from `changed`: a commit made inside one exists only in the workspace.
    fn keep_submodules(&self, base: &str, mut changed: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let is_folder = |path: &Path| files::is_real_folder(&self.files.join(path));
        if changed.iter().any(|path| is_folder(path)) {
            for folder in &*self.repo.list_folders(base)? {
                if folder.submodule.is_some() && is_folder(&folder.path) {
                    changed.retain(|path| *path != folder.path);
                }
            }
        }
        Ok(changed)
    }
}
