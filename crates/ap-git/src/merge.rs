//! Putting snapshots on a tip, in the object store alone.

use crate::command::{records, text};
use crate::commit::Commit;
use crate::error::{Error, Result};
use crate::repository::Repository;
use crate::rewrite::{Author, Copied};
use crate::workspace::Snapshot;

/// The result of a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Carried {
    /// Has conflict markers where text conflicts.
    pub tree: String,
    /// Empty for a clean merge. Some conflicts, such as an edit to a deleted file, leave no marker.
    pub conflicts: Vec<String>,
}

/// What became of one snapshot in a stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stacked {
    Committed(Commit),
    /// Left out: it conflicts in these paths with what is below it.
    Conflict(Vec<String>),
    /// Left out: what is below it already has all of its changes.
    Empty,
}

impl Repository {
    /// Applies the changes from `base` to `commit`, which descends from it, to `tip`.
    pub fn carry(&self, base: &str, commit: &str, tip: &str) -> Result<Carried> {
        // Work that was built on a snapshot mostly finds the same files landed.
        if base == tip || self.known_tree(base).is_some_and(|it| Some(it) == self.known_tree(tip)) {
            return Ok(Carried { tree: self.tree_of(commit)?, conflicts: Vec::new() });
        }
        if self.memory.parts_at(base, commit, tip) {
            return self.merge_trees(tip, commit);
        }
        // Git 2.39 cannot be told the merge base, so the tip's files are put directly on it.
        let ours = self.own_commit(&self.tree_of(tip)?, base, "The tip, for a merge")?;
        self.merge_trees(&ours, commit)
    }

    /// Makes one commit for each snapshot and message, each on the last, starting on `tip`. It
    /// is by the user unless it has an author. The
    /// results are in the same order; the last `Committed` is the top. No ref moves.
    pub fn stack(
        &self,
        tip: &str,
        entries: &[(&Snapshot, &str, Option<&Author>)],
    ) -> Result<Vec<Stacked>> {
        let mut top = Commit { id: tip.to_owned(), tree: self.tree_of(tip)? };
        let mut results = Vec::new();
        for (snapshot, message, author) in entries {
            let Carried { tree, conflicts } =
                self.carry(&snapshot.base, &snapshot.commit, &top.id)?;
            results.push(if !conflicts.is_empty() {
                Stacked::Conflict(conflicts)
            } else if tree == top.tree {
                Stacked::Empty
            } else {
                top = Commit { id: self.commit_by(*author, &tree, &[&top.id], message)?, tree };
                Stacked::Committed(top.clone())
            });
        }
        Ok(results)
    }

    /// A commit with the changes of these snapshots on top of `tip`, for a job to work on. It is
    /// never landed. Returns `None` if they conflict.
    pub fn combine(&self, tip: &str, snapshots: &[Snapshot]) -> Result<Option<String>> {
        let mut top = tip.to_owned();
        for snapshot in snapshots {
            if snapshot.base == top {
                top.clone_from(&snapshot.commit);
                continue;
            }
            let Carried { tree, conflicts } = self.carry(&snapshot.base, &snapshot.commit, &top)?;
            if !conflicts.is_empty() {
                return Ok(None);
            }
            top = self.own_commit(&tree, &top, "Work that is still in review")?;
        }
        Ok(Some(top))
    }

    /// Makes the commits from `since` to `tip` again on `onto`, apart from merges and those that are
    /// there already. The inner error lists the conflicting paths.
    pub(crate) fn replay(
        &self,
        since: &str,
        tip: &str,
        onto: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        let (present, mut top) = (self.originals(onto, &[since])?, onto.to_owned());
        for original in self.originals(tip, &[since])? {
            if present.iter().any(|other| other.message == original.message) {
                continue;
            }
            match self.copy(&original, &top)? {
                Copied::To(copy) => top = copy,
                Copied::Needless => {}
                Copied::Conflict(paths) => return Ok(Err(paths)),
            }
        }
        Ok(Ok(top))
    }

    /// A snapshot of `tree`, which no workspace needs to hold.
    pub fn snapshot_of(&self, tree: String, base: &str) -> Result<Snapshot> {
        Ok(Snapshot {
            commit: self.own_commit(&tree, base, "Snapshot of a workspace")?,
            base: base.into(),
            tree,
        })
    }

    /// The commit that holds both `ours` and `theirs`: one of them if it can be, else a new merge
    /// commit. The inner error lists the conflicting paths.
    pub(crate) fn join(
        &self,
        ours: &str,
        theirs: &str,
        message: &str,
    ) -> Result<std::result::Result<String, Vec<String>>> {
        for (older, newer) in [(theirs, ours), (ours, theirs)] {
            if self.is_ancestor(older, newer)? {
                return Ok(Ok(newer.to_owned()));
            }
        }
        let Carried { tree, conflicts } = self.merge_trees(ours, theirs)?;
        if !conflicts.is_empty() {
            return Ok(Err(conflicts));
        }
        self.commit(&tree, &[ours, theirs], message).map(Ok)
    }

    pub(crate) fn merge_trees(&self, ours: &str, theirs: &str) -> Result<Carried> {
        // Histories are unrelated when a run began before the user's first commit.
        let options = ["--write-tree", "-z", "--name-only", "--allow-unrelated-histories"];
        let reply = self.call(&["merge-tree"]).args(options).args([ours, theirs]).reply()?;
        let conflicted = reply.said_no() && !reply.stdout.is_empty();
        let output = if conflicted { reply.stdout } else { reply.checked()? };
        // The tree, the conflicting paths, an empty record, then messages.
        let end = output.windows(2).position(|pair| pair == [0, 0]).unwrap_or(output.len());
        let mut listed = records(&output[..end]).map(text);
        let tree = listed.next().ok_or(Error::Unreadable("merge-tree"))?;
        let mut conflicts: Vec<_> = listed.collect();
        if conflicted && conflicts.is_empty() {
            conflicts = paths_in_conflict_messages(&output[end..]);
        }
        Ok(Carried { tree, conflicts })
    }
}

/// A folder that was split in two conflicts without any one file doing so. Each message is a
/// count, that many paths, a kind and a sentence.
fn paths_in_conflict_messages(messages: &[u8]) -> Vec<String> {
    let mut fields = records(messages).map(text);
    let mut conflicts = Vec::new();
    while let Some(count) = fields.next().and_then(|count| count.parse().ok()) {
        let paths: Vec<_> = fields.by_ref().take(count).collect();
        if fields.next().is_some_and(|kind| kind.starts_with("CONFLICT")) {
            conflicts.extend(paths);
        }
        fields.next();
    }
    if conflicts.is_empty() { vec![".".to_owned()] } else { conflicts }
}
