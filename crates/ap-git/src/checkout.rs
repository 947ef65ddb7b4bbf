//! The one operation that changes the user's checkout.

use std::collections::HashSet;

use crate::branch::RunBranch;
use crate::command::{records, text};
use crate::error::{Error, Result};
use crate::repository::Repository;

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

impl RunBranch {
    /// Brings the run's work, with what the user added to its branch, into whatever the user has
    /// checked out. Uncommitted work on other files stays. On a refusal the checkout is as it was.
    pub fn merge_into_checkout(&self) -> Result<Merged> {
        let repo = &self.repo;
        if let Some((_, what)) = UNFINISHED.iter().find(|(f, _)| repo.git_dir().join(f).exists()) {
            return Err(Error::CheckoutBusy(what));
        }
        let tip = self.adopt()?;
        let Some(head) = repo.resolve("HEAD")? else {
            repo.refuse_to_overwrite_on_unborn_branch(&tip)?;
            self.fast_forward(&tip)?;
            return Ok(Merged::FastForward(tip));
        };
        let message = format!("Merge branch '{}'", self.name());
        let target = repo.join(&head, &tip, &message)?.map_err(|paths| Error::MergeConflict {
            branch: self.name().to_owned(),
            tip: self.tip_ref().to_owned(),
            paths,
        })?;
        if target == head {
            return Ok(Merged::AlreadyThere(head));
        }
        self.fast_forward(&target)?;
        Ok(if target == tip { Merged::FastForward(target) } else { Merged::MergeCommit(target) })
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
    /// Onto an unborn branch, `git merge` overwrites ignored files whatever it is told.
    fn refuse_to_overwrite_on_unborn_branch(&self, tip: &str) -> Result<()> {
        let listing = self.call(&["ls-files", "-z", "--cached", "--others"]).bytes()?;
        let present: HashSet<_> = records(&listing).map(text).collect();
        let arriving = self.list_files(tip)?.into_iter().map(|entry| entry.path);
        let paths: Vec<_> = arriving.filter(|path| present.contains(path)).collect();
        if paths.is_empty() { Ok(()) } else { Err(Error::LocalChanges { paths }) }
    }
}
