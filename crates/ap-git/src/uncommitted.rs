//! Recording the files that a person has not committed, without changing anything of theirs.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::command::{Call, path, records};
use crate::error::{At, Result};
use crate::files;
use crate::repository::Repository;
use crate::workspace::{Snapshot, Workspace, copy_index};

/// A folder of files with an index that lasts only as long as this value.
pub(crate) struct SpareIndex<'a> {
    repo: &'a Repository,
    files: &'a Path,
    folder: TempDir,
}

impl<'a> SpareIndex<'a> {
    fn empty(repo: &'a Repository, files: &'a Path) -> Result<Self> {
        Ok(Self { repo, files, folder: tempfile::tempdir().at(&std::env::temp_dir())? })
    }

    /// The user's own index knows what they added by force, and what a sparse checkout leaves out.
    pub(crate) fn of_checkout(repo: &'a Repository) -> Result<Self> {
        let (spare, theirs) = (Self::empty(repo, repo.top())?, repo.git_dir().join("index"));
        files::unless_absent(copy_index(&theirs, &spare.path())).at(&theirs)?;
        Ok(spare)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub(crate) fn call(&self, args: &[&str]) -> Call {
        let settings = ["core.splitIndex=false", "core.safecrlf=false"];
        self.repo.call_in(self.files, &settings, args).env("GIT_INDEX_FILE", self.path())
    }

    /// Stages the new, changed and deleted files that are `wanted`, and returns the index's tree.
    /// Ignored files and nested repositories are passed over.
    pub(crate) fn add(&self, wanted: &dyn Fn(&Path) -> bool) -> Result<String> {
        let query = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        let listing = self.call(&query).bytes()?;
        let names = records(&listing).filter(|name| !name.ends_with(b"/")).map(path);
        let mut names: Vec<&Path> = names.filter(|name| wanted(name)).collect();
        // Tracked files first: one must leave the index before a folder of its name can enter it.
        names.reverse();
        let list = names.iter().flat_map(|name| [name.as_os_str().as_bytes(), b"\0"]);
        let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        self.call(&update).input(list.collect::<Vec<_>>().concat()).run()?;
        self.call(&["write-tree"]).line()
    }

    /// `.ap/` and the paths in `never`, which are relative to the project, stay as in `base`.
    fn snapshot(&self, base: &str, never: &[impl AsRef<Path>]) -> Result<Snapshot> {
        let never = self.repo.never_recorded(never);
        let is_left_out = |file: &Path| never.iter().any(|never| file.starts_with(never));
        let mut tree = self.add(&|file| !is_left_out(file))?;
        let mut staged = self.repo.changed_paths(base, &tree)?;
        staged.retain(|file| is_left_out(file.as_ref()));
        if !staged.is_empty() {
            tree = self.repo.overlay(&tree, base, &staged)?;
        }
        self.repo.snapshot_of(tree, base)
    }
}

impl Repository {
    /// The user's staged, unstaged and untracked work on top of `head`, less the paths in `never`.
    pub fn snapshot_checkout(&self, head: &str, never: &[impl AsRef<Path>]) -> Result<Snapshot> {
        self.refuse_busy_checkout()?;
        SpareIndex::of_checkout(self)?.snapshot(head, never)
    }

    /// The snapshot's change as a commit of the user's on its base. No ref moves.
    pub fn commit_snapshot(&self, snapshot: &Snapshot, message: &str) -> Result<Snapshot> {
        let commit = self.commit(&snapshot.tree, &[&snapshot.base], message)?;
        Ok(Snapshot { commit, ..snapshot.clone() })
    }
}

impl Workspace {
    /// Like [`Self::snapshot`] for a folder in which a person works: nothing in it is changed.
    pub fn snapshot_untouched(&self, base: &str, never: &[impl AsRef<Path>]) -> Result<Snapshot> {
        let index = SpareIndex::empty(&self.repo, self.files())?;
        index.call(&["read-tree", "--no-sparse-checkout", base]).run()?;
        index.snapshot(base, never)
    }
}
