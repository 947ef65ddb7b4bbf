//! Merging a branch that holds a copy of the user's uncommitted work.
//!
//! Git would take the copy and the original for two people's changes, and refuse to overwrite the
//! one or find it in conflict with the other. So each merge here has the copy in its base. What the
//! run did to that work is then one side, and what the user has done to it since is the other.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use crate::changes::Change;
use crate::command::{records, text};
use crate::error::{Error, Result};
use crate::merge::Carried;
use crate::repository::Repository;
use crate::uncommitted::SpareIndex;
use crate::workspace::Snapshot;

impl Repository {
    /// `commit` with the part of `work` that it lacks. A file that has any of the work, or that
    /// conflicts with it, stays as it is: that version is the user's later word.
    pub fn with_missing_work(&self, commit: &str, work: &Snapshot) -> Result<Snapshot> {
        if commit == work.base {
            return Ok(work.clone());
        }
        let Carried { tree, conflicts } = self.carry(&work.base, &work.commit, commit)?;
        let size = |it: &Change| (it.path.clone(), it.added_lines, it.removed_lines);
        let whole: HashSet<_> = self.changes(&work.base, &work.commit)?.iter().map(size).collect();
        // A new file may have been committed, and then renamed or deleted.
        let log = ["log", "--format=", "-z", "--name-only", "--no-renames", "--diff-filter=A"];
        let added = self.call(&log).args([&format!("{}..{commit}", work.base), "--"]).bytes()?;
        let added: HashSet<String> = records(&added).map(text).collect();
        let mut missing = self.changes(commit, &tree)?;
        missing.retain(|it| {
            whole.contains(&size(it)) && !conflicts.contains(&it.path) && !added.contains(&it.path)
        });
        let paths = missing.iter().flat_map(|it| it.renamed_from.iter().chain([&it.path]));
        self.snapshot_of(self.overlay(commit, &tree, &paths.collect::<Vec<_>>())?, commit)
    }

    /// Puts on `onto` what the checkout, whose files are `now`, has gained since `earlier` was taken
    /// from it.
    pub fn carry_since(&self, earlier: &Snapshot, now: &Snapshot, onto: &str) -> Result<Carried> {
        let base = self.with_missing_work(&now.base, earlier)?;
        let edited = self.changed_paths(&now.base, &now.tree)?;
        self.merge_on(&base, &self.overlay(&base.tree, &now.tree, &edited)?, onto)
    }

    /// Merges what `tree` and the commit `other` have each made of `base`.
    fn merge_on(&self, base: &Snapshot, tree: &str, other: &str) -> Result<Carried> {
        let changed = self.snapshot_of(tree.into(), &base.commit)?;
        self.carry(&base.commit, &changed.commit, other)
    }

    /// Like [`Self::join`], where `theirs` holds `work` and `ours` may hold any part of it.
    pub(crate) fn join_over(
        &self,
        work: &Snapshot,
        [ours, theirs]: [&str; 2],
        message: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        let fork = self.call(&["merge-base", ours, theirs]).answer()?;
        if fork.as_deref().is_some_and(|fork| fork == ours || fork == theirs) {
            return self.join(ours, theirs, message);
        }
        let base = self.with_missing_work(fork.as_ref().unwrap_or(&work.base), work)?;
        let Carried { tree, conflicts } =
            self.merge_on(&base, &self.with_missing_work(ours, work)?.tree, theirs)?;
        if !conflicts.is_empty() {
            return Ok(Err(conflicts));
        }
        self.commit(&tree, &[ours, theirs], message).map(Ok)
    }

    /// Moves the checkout from `head` to `target`, which holds `work`. What the user has edited
    /// since stays uncommitted. `HEAD` moves last, so after a crash this can be done again.
    pub(crate) fn move_checkout_over(
        &self,
        work: &Snapshot,
        head: Option<&str>,
        target: &str,
        backup_pin: &str,
    ) -> Result<()> {
        if self.git_dir().join("index.lock").exists() {
            return Err(Error::CheckoutBusy("git command"));
        }
        let from = head.unwrap_or(&work.base);
        let mut paths = BTreeSet::from_iter(self.changed_paths(from, target)?);
        paths.extend(self.changed_paths(from, &self.with_missing_work(from, work)?.tree)?);

        let index = SpareIndex::of_checkout(self)?;
        let staged = self.snapshot_of(index.add(&|_| false)?, from)?;
        let now = index.add(&|file| paths.contains(&*file.to_string_lossy()))?;
        let now = self.snapshot_of(now, from)?;
        let Carried { tree, conflicts } = self.carry_since(work, &now, target)?;
        let in_the_way =
            if conflicts.is_empty() { self.unrecorded(&now, &tree)? } else { conflicts };
        if !in_the_way.is_empty() {
            return Err(Error::LocalChanges { paths: in_the_way });
        }
        let backup = self.snapshot_of(now.tree.clone(), &staged.commit)?.commit;
        self.pin(&format!("{backup_pin}/{backup}"), &backup)?;

        // It fails over any other file that is edited, which is of no concern here.
        index.call(&["update-index", "-q", "--refresh"]).reply()?;
        index.call(&["read-tree", "-m", "-u", &now.tree, &tree]).run()?;
        if !paths.is_empty() {
            let reset = ["reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", target];
            let list: String = paths.iter().flat_map(|path| [path, "\0"]).collect();
            self.call(&reset).env("GIT_LITERAL_PATHSPECS", "1").input(list).run()?;
        }
        self.call(&["update-ref", "-m", "ap merge", "HEAD", target, head.unwrap_or("")]).run()
    }

    /// The ignored files that stand where `tree` has new ones. `git read-tree` would overwrite them.
    fn unrecorded(&self, now: &Snapshot, tree: &str) -> Result<Vec<String>> {
        let known: HashSet<_> = self.list_files(&now.tree)?.into_iter().map(|it| it.path).collect();
        let others =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let listing = self.call(&others).bytes()?;
        let ignored: Vec<String> = records(&listing).map(text).collect();
        let is_in_the_way = |new: &String| {
            let new = Path::new(new);
            let exists = || self.top().join(new).symlink_metadata().is_ok();
            ignored.iter().any(|it| {
                Path::new(it).starts_with(new)
                    || (new.starts_with(it) && (!it.ends_with('/') || exists()))
            })
        };
        let mut paths = self.changed_paths(&now.tree, tree)?;
        paths.retain(|path| !known.contains(path) && is_in_the_way(path));
        Ok(paths)
    }
}
