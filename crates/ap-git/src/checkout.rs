//! The one operation that changes the user's checkout.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use crate::branch::RunBranch;
use crate::command::{records, text};
use crate::error::{At, Error, Result};
use crate::files;
use crate::repository::Repository;
use crate::workspace::Snapshot;

/// What git leaves in its folder during an operation that the user has yet to finish.
const UNFINISHED: &[(&str, &str)] = &[
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisection"),
];

/// How the run's work got into the checkout, with the commit that `HEAD` is at now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merged {
    AlreadyThere(String),
    FastForward(String),
    MergeCommit(String),
}

/// A merge that has been worked out, and has changed nothing yet.
pub struct PlannedMerge {
    head: Option<String>,
    tip: String,
    target: String,
}

impl PlannedMerge {
    /// The merge commit, if the user's branch has moved so that one is needed.
    pub fn new_commit(&self) -> Option<&str> {
        (self.target != self.tip && Some(&self.target) != self.head.as_ref())
            .then_some(&self.target)
    }
}

impl RunBranch {
    /// Works out how the run's branch, as the user left it, joins whatever they have checked out.
    pub fn plan_merge(&self) -> Result<PlannedMerge> {
        self.repo.refuse_busy_checkout()?;
        let (tip, head) = (self.adopt()?, self.repo.resolve("HEAD")?);
        let Some(ours) = &head else { return Ok(PlannedMerge { head, target: tip.clone(), tip }) };
        let message = format!("Merge branch '{}'", self.name());
        let joined = match self.unmerged_changes(Some(ours))? {
            Some(work) => self.repo.join_over(work, [ours, &tip], &message)?,
            None => self.repo.join(ours, &tip, &message)?,
        };
        let target = joined.map_err(|paths| Error::MergeConflict {
            branch: self.name().to_owned(),
            tip: self.tip_ref().to_owned(),
            paths,
        })?;
        Ok(PlannedMerge { head, tip, target })
    }

    /// Uncommitted work on other files stays. On a refusal the checkout is as it was.
    pub fn merge_into_checkout(
        &self,
        PlannedMerge { head, tip, target }: PlannedMerge,
    ) -> Result<Merged> {
        self.repo.refuse_busy_checkout()?;
        match &head {
            _ if self.repo.resolve("HEAD")? != head => return Err(Error::CheckoutMoved),
            Some(head) if *head == target => return Ok(Merged::AlreadyThere(target)),
            None if self.users_changes.is_none() => {
                self.repo.refuse_to_overwrite_on_unborn_branch(&tip)?
            }
            _ => {}
        }
        match self.unmerged_changes(head.as_deref())? {
            Some(work) => {
                let backup = format!("{}/before-merge", self.tip_ref().trim_end_matches("/tip"));
                self.repo.move_checkout_over(work, head.as_deref(), &target, &backup)?
            }
            None => self.fast_forward(&target)?,
        }
        // The checkout may have the run's own branch, which has then just moved.
        self.adopt()?;
        Ok(if target == tip { Merged::FastForward(target) } else { Merged::MergeCommit(target) })
    }

    /// The copy of the user's uncommitted work, unless an earlier merge has brought it to `head`.
    fn unmerged_changes(&self, head: Option<&str>) -> Result<Option<&Snapshot>> {
        match (&self.users_changes, head) {
            (Some(work), Some(head)) if self.repo.is_ancestor(&work.commit, head)? => Ok(None),
            (work, _) => Ok(work.as_ref()),
        }
    }

    /// A fast-forward checks every file before it writes any, so it happens whole or not at all.
    fn fast_forward(&self, target: &str) -> Result<()> {
        let options = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash"];
        let call = self.repo.call(&["merge", "--quiet", "--no-verify-signatures"]).args(options);
        let call = call.env("GIT_REFLOG_ACTION", format!("ap merge {}", self.name()));
        let undo_point = self.repo.resolve("ORIG_HEAD")?;
        let reply = call.args([target]).reply()?;
        if reply.succeeded() {
            return Ok(());
        }
        // Git sets ORIG_HEAD before it checks. If this fails too, the refusal matters more.
        let restore = undo_point.as_deref().map_or(["-d", "ORIG_HEAD"], |id| ["ORIG_HEAD", id]);
        let _ = self.repo.call(&["update-ref"]).args(restore).run();
        let listed = reply.stderr.lines().filter_map(|line| line.strip_prefix('\t'));
        let paths: Vec<_> = listed.map(str::to_owned).collect();
        Err(if paths.is_empty() { reply.into_error() } else { Error::LocalChanges { paths } })
    }
}

impl Repository {
    pub(crate) fn refuse_busy_checkout(&self) -> Result<()> {
        let unfinished = UNFINISHED.iter().find(|(file, _)| self.git_dir().join(file).exists());
        unfinished.map_or(Ok(()), |(_, what)| Err(Error::CheckoutBusy(what)))
    }

    /// Keeps `git clean -xd` and `git stash --all` out of `folder`, which lies in the project. Git
    /// leaves a folder alone if it looks like a repository of its own.
    pub fn shield(&self, folder: &Path) -> Result<()> {
        let marker = folder.join(".git");
        // Git does not read the `.gitignore` inside such a folder, so it is ignored from outside.
        let pattern = format!("{}/", folder.file_name().unwrap_or_default().display());
        let exclude = self.common_dir().join("info/exclude");
        let known = files::unless_absent(fs::read(&exclude)).at(&exclude)?.unwrap_or_default();
        if !text(&known).lines().any(|line| line == pattern) {
            let gap = if known.is_empty() || known.ends_with(b"\n") { "" } else { "\n" };
            files::write(&exclude, [&known[..], format!("{gap}{pattern}\n").as_bytes()].concat())?;
        }
        if !marker.join("HEAD").exists() {
            ["objects", "refs"]
                .iter()
                .try_for_each(|name| fs::create_dir_all(marker.join(name)))
                .at(&marker)?;
            files::write(&marker.join("HEAD"), "ref: refs/heads/none\n")?;
        }
        Ok(())
    }

    /// Whether the checkout has work that is neither in `base` nor on `branch`: commits, or changes
    /// that are not committed.
    pub fn has_work_beyond(&self, base: &str, branch: &RunBranch) -> Result<bool> {
        let (Some(head), [Some(branch)]) =
            (self.resolve("HEAD")?, self.read_refs([&branch.visible])?)
        else {
            return self.is_dirty();
        };
        let commits = self.call(&["cherry", &branch, &head, base]).line()?;
        Ok(commits.lines().any(|line| line.starts_with('+')) || self.is_dirty()?)
    }

    /// Onto an unborn branch, `git merge` overwrites ignored files whatever it is told.
    fn refuse_to_overwrite_on_unborn_branch(&self, tip: &str) -> Result<()> {
        let listing = self.call(&["ls-files", "-z", "--cached", "--others"]).bytes()?;
        let present: HashSet<_> = records(&listing).map(text).collect();
        let arriving = self.list_files(tip)?.into_iter().map(|entry| entry.path);
        let paths: Vec<_> = arriving.filter(|path| present.contains(path)).collect();
        if paths.is_empty() { Ok(()) } else { Err(Error::LocalChanges { paths }) }
    }
}
