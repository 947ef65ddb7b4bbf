//! Making a run's branch anew, and how it stands to the branch on which it began.

use std::fs;
use std::path::Path;

use crate::branch::RunBranch;
use crate::command::text;
use crate::error::{Error, Result};
use crate::merge::Carried;
use crate::refs::Edit;
use crate::repository::Repository;
use crate::workspace::Snapshot;

/// A commit that is no merge, with what a copy of it keeps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Original {
    /// Its files, on its parent.
    pub change: Snapshot,
    pub author: Author,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    pub name: String,
    pub email: String,
    pub date: String,
}

/// What became of a commit that was put on another parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Copied {
    /// The commit itself, if that was its parent already.
    To(String),
    /// The new parent has all of its changes.
    Needless,
    Conflict(Vec<String>),
}

impl Repository {
    /// The commits that `tip` has and all of `without` lack, oldest first. Merges and first commits
    /// are left out.
    pub fn originals(&self, tip: &str, without: &[&str]) -> Result<Vec<Original>> {
        let format = "--format=%H%x00%P%x00%T%x00%an%x00%ae%x00%aI%x00%B";
        let options = ["-z", "--reverse", "--topo-order", "--no-merges", "--min-parents=1"];
        let call = self.call(&["log", "--no-show-signature", "--encoding=UTF-8", format]);
        let listing = call.args(options).args([tip, "--not"]).args(without).args(["--"]).bytes()?;
        let fields: Vec<String> = listing.split(|&byte| byte == 0).map(text).collect();
        let original = |fields: &[String; 7]| {
            let [commit, base, tree, name, email, date, message] = fields.clone();
            let author = Author { name, email, date };
            Original { change: Snapshot { base, commit, tree }, author, message }
        };
        Ok(fields.as_chunks().0.iter().map(original).collect())
    }

    pub fn original(&self, commit: &str) -> Result<Original> {
        let found = self.originals(commit, &[&format!("{commit}^")])?.pop();
        found.ok_or_else(|| Error::Missing(commit.into()))
    }

    /// Makes the commit again on `parent`, with its author and its message. No ref moves.
    pub fn copy(&self, original: &Original, parent: &str) -> Result<Copied> {
        let Original { change, author, message } = original;
        if change.base == parent {
            return Ok(Copied::To(change.commit.clone()));
        }
        let Carried { tree, conflicts } = self.carry(&change.base, &change.commit, parent)?;
        Ok(if !conflicts.is_empty() {
            Copied::Conflict(conflicts)
        } else if tree == self.tree_of(parent)? && change.tree != self.tree_of(&change.base)? {
            Copied::Needless
        } else {
            Copied::To(self.commit_by(Some(author), &tree, &[parent], message)?)
        })
    }

    /// Whether `target` has all the work of `tip`, be it merged, rebased or squashed.
    pub fn has_work_of(&self, target: &str, tip: &str) -> Result<bool> {
        if self.is_ancestor(tip, target)? {
            return Ok(true);
        }
        let Carried { tree, conflicts } = self.merge_trees(target, tip)?;
        Ok(conflicts.is_empty() && tree == self.tree_of(target)?)
    }

    /// The newest commit that both have.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.call(&["merge-base", "--", one, other]).answer()
    }

    /// How many commits `tip` has that `since` lacks.
    pub fn count_commits(&self, since: &str, tip: &str) -> Result<usize> {
        let count = self.call(&["rev-list", "--count", tip, "--not", since, "--"]).line()?;
        count.parse().map_err(|_| Error::Unreadable("rev-list"))
    }

    /// Where the local branch with this name is, if there is one.
    pub fn branch_tip(&self, name: &str) -> Result<Option<String>> {
        let [tip] = self.read_refs([&format!("refs/heads/{name}")])?;
        Ok(tip)
    }
}

/// The commit of the checkout at `top`, if its files show without starting git that it is on the
/// branch `name`.
pub fn checked_out_tip(top: &Path, name: &str) -> Option<String> {
    let read = |file: &str| fs::read_to_string(top.join(".git").join(file)).ok();
    let reference = format!("refs/heads/{name}");
    read("HEAD").filter(|head| head.trim_end().strip_prefix("ref: ") == Some(&reference))?;
    Some(read(&reference)?.trim_end().into())
}

impl RunBranch {
    /// The branch's newest work as the user would merge it. It moves and makes nothing.
    pub fn newest(&self) -> Result<String> {
        let positions = self.read()?;
        Ok(if self.lags()? { positions.tip } else { positions.visible.unwrap_or(positions.tip) })
    }

    /// Moves the branch from `expected` to `commit`, which need not descend from it, and pins what
    /// it was. It may be repeated after a crash. If the branch is elsewhere or is checked out, the
    /// error is [`Error::Moved`] and nothing has changed.
    pub fn replace(&self, expected: &str, commit: &str) -> Result<()> {
        if self.repo.is_ancestor(expected, commit)? {
            return self.land(expected, commit);
        }
        let positions = self.read()?;
        let (tip, visible) = (positions.tip.as_str(), positions.visible.as_deref());
        let has_moved = |at: &str| {
            Ok::<_, Error>(
                self.repo.is_ancestor(commit, at)? && !self.repo.is_ancestor(expected, at)?,
            )
        };
        // A crash may have moved any of the refs and not the others.
        let is_known = |at: &str| at == expected || at == commit;
        let may_move = match visible {
            Some(at) => at == commit || (at == expected && !self.is_checked_out()?),
            None => true,
        };
        if is_known(tip) && may_move {
            let (replaced, reference) = (self.replaced_ref(expected), &*self.visible);
            return self.repo.edit_refs(&[
                Edit::Set { reference: &replaced, to: expected },
                self.move_tip(tip, commit),
                self.see(commit),
                visible.map_or(Edit::Create { reference, to: commit }, |from| Edit::Move {
                    reference,
                    from,
                    to: commit,
                }),
            ]);
        }
        if has_moved(tip)? {
            return Ok(());
        }
        Err(Error::Moved { branch: self.name().into(), now: visible.unwrap_or(tip).into() })
    }
}
