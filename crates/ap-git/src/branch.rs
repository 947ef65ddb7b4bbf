//! A run's branch: a hidden tip that ap owns, and the visible branch that follows it.
//!
//! `git update-ref` will move a branch under a checkout that has it, which makes the user's files
//! look as if they undid the new commits. So work lands on the hidden tip, and the visible branch
//! is brought up only while nobody has it.
//!
//! The visible branch as the user left it is the truth. A third ref says where ap last saw it, which
//! tells commits that the user has dropped from commits that they have not been shown yet.

use std::fs;
use std::path::Path;

use crate::command::records;
use crate::error::{Error, Result};
use crate::refs::{Edit, NAMESPACE};
use crate::repository::Repository;
use crate::workspace::Snapshot;

/// Files of a git folder that name a branch which is checked out or being worked on.
const BRANCH_HOLDERS: &[&str] = &[
    "HEAD",
    "BISECT_START",
    "rebase-apply/head-name",
    "rebase-merge/head-name",
    "rebase-merge/update-refs",
];

#[derive(Clone, Debug)]
pub struct RunBranch {
    pub(crate) repo: Repository,
    name: String,
    hidden: String,
    last_seen: String,
    pub(crate) visible: String,
    /// The user's uncommitted work, if the branch holds a copy of it.
    pub(crate) users_changes: Option<Snapshot>,
}

/// Where the three refs point. A run of format 1 has no `seen` until its branch next moves.
pub(crate) struct Positions {
    pub(crate) tip: String,
    seen: Option<String>,
    pub(crate) visible: Option<String>,
}

impl Repository {
    /// The branch `name`, such as `ap/add-login`, whose hidden tip is `refs/ap/RUN/tip`.
    pub fn run_branch(&self, run: &str, name: &str) -> RunBranch {
        RunBranch {
            repo: self.clone(),
            name: name.to_owned(),
            hidden: format!("{NAMESPACE}{run}/tip"),
            last_seen: format!("{NAMESPACE}{run}/seen"),
            visible: format!("refs/heads/{name}"),
            users_changes: None,
        }
    }
}

impl RunBranch {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Lets a merge know that the branch holds a copy of this uncommitted work of the user's.
    pub fn holding(self, users_changes: Option<Snapshot>) -> Self {
        Self { users_changes, ..self }
    }

    /// The full name of the hidden tip.
    pub fn tip_ref(&self) -> &str {
        &self.hidden
    }

    /// Starts the branch at `start` unless it has been started, and returns its tip. Of two runs
    /// that want one name only one gets it, and the other gets [`Error::BranchTaken`].
    pub fn create(&self, start: &str) -> Result<String> {
        let [tip, visible] = self.repo.read_refs([&self.hidden, &self.visible])?;
        if let Some(tip) = tip {
            return if visible.is_none() { self.follow(None, &tip).map(|()| tip) } else { Ok(tip) };
        }
        let create = |reference| Edit::Create { reference, to: start };
        let edits = [create(&self.hidden), self.see(start), create(&self.visible)];
        match self.repo.edit_refs(&edits) {
            Ok(()) => Ok(start.to_owned()),
            Err(_) if self.repo.read_refs([&self.visible])?[0].is_some() => {
                Err(Error::BranchTaken(self.name.clone()))
            }
            Err(error) => Err(error),
        }
    }

    /// Makes the hidden refs of a finished run again, if they have been cleaned away.
    pub fn restore(&self, tip: &str) -> Result<()> {
        if self.repo.read_refs([&self.hidden])?[0].is_none() {
            self.repo
                .edit_refs(&[Edit::Create { reference: &self.hidden, to: tip }, self.see(tip)])?;
        }
        Ok(())
    }

    /// The last commit that landed or was adopted.
    pub fn tip(&self) -> Result<String> {
        Ok(self.read()?.tip)
    }

    /// Whether the visible branch has yet to be given commits that have landed.
    pub fn lags(&self) -> Result<bool> {
        let Positions { tip, seen, visible: Some(visible) } = self.read()? else { return Ok(true) };
        Ok(seen.as_ref() != Some(&tip) && !self.repo.is_ancestor(&tip, &visible)?)
    }

    /// Takes in what the user has done to the visible branch, lets that branch catch up if it may,
    /// and returns the tip. If that conflicts, nothing has changed.
    pub fn adopt(&self) -> Result<String> {
        let Positions { mut tip, seen, visible } = self.read()?;
        if let Some(theirs) = &visible {
            let adopted = self.reconcile(&tip, seen.as_deref(), theirs)?;
            if adopted != tip || seen.as_ref() != Some(theirs) {
                // The state still names the commits that the user has replaced.
                let replaced = self.replaced_ref(&tip);
                let keep = (!self.repo.is_ancestor(&tip, &adopted)?)
                    .then_some(Edit::Set { reference: &replaced, to: &tip });
                let edits =
                    [self.move_tip(&tip, &adopted), self.see(theirs)].into_iter().chain(keep);
                self.repo.edit_refs(&edits.collect::<Vec<_>>())?;
                tip = adopted;
            }
        }
        self.follow(visible.as_deref(), &tip)?;
        Ok(tip)
    }

    /// `tip` as [`Self::adopt`] would leave it, or unchanged if that conflicts. It moves nothing, so
    /// it is safe beside a landing.
    pub fn with_additions(&self, tip: &str) -> Result<String> {
        let [seen, Some(theirs)] = self.repo.read_refs([&self.last_seen, &self.visible])? else {
            return Ok(tip.into());
        };
        if theirs == tip {
            return Ok(theirs);
        }
        // An `ap merge` may have taken the user's changes in since `tip` was saved.
        match self.reconcile(&self.tip()?, seen.as_deref(), &theirs) {
            Err(Error::AdoptConflict { .. } | Error::ReplayConflict { .. }) => Ok(tip.into()),
            reconciled => reconciled,
        }
    }

    /// The user's branch with whatever has landed since ap last saw it.
    fn reconcile(&self, tip: &str, seen: Option<&str>, theirs: &str) -> Result<String> {
        let (branch, hidden) = (self.name.clone(), self.hidden.clone());
        match self.rewritten_from(seen, theirs)? {
            Some(seen) => self.repo.replay(seen, tip, theirs)?.map_err(|paths| {
                Error::ReplayConflict { branch, commits: format!("{seen}..{hidden}"), paths }
            }),
            None => {
                let joined =
                    self.repo.join(tip, theirs, &format!("Merge the commits added to {branch}"))?;
                joined.map_err(|paths| Error::AdoptConflict { branch, tip: hidden, paths })
            }
        }
    }

    /// `seen`, if the user has since amended, dropped or rebased any of its commits.
    fn rewritten_from<'a>(&self, seen: Option<&'a str>, visible: &str) -> Result<Option<&'a str>> {
        let Some(seen) = seen else { return Ok(None) };
        Ok((!self.repo.is_ancestor(seen, visible)?).then_some(seen))
    }

    /// Moves the tip from `expected` to `commit`, durably. A commit that is already on the branch
    /// counts as landed, so this may be repeated after a crash. If the tip is elsewhere, or the
    /// user has changed the branch, the error is [`Error::Moved`] and nothing has changed.
    pub fn land(&self, expected: &str, commit: &str) -> Result<()> {
        let move_tip = self.move_tip(expected, commit);
        let move_visible = Edit::Move { reference: &self.visible, from: expected, to: commit };
        if !self.is_checked_out()?
            && self.repo.edit_refs(&[move_tip, self.see(commit), move_visible]).is_ok()
        {
            return Ok(());
        }
        let Positions { mut tip, seen, visible } = self.read()?;
        // A crash may have moved the other refs and left the visible branch where it was.
        let moved_by_user = visible.as_deref().filter(|visible| *visible != expected);
        let rewritten = moved_by_user.map(|visible| self.rewritten_from(seen.as_deref(), visible));
        let is_rewritten = rewritten.transpose()?.flatten().is_some();
        if !self.repo.is_ancestor(commit, &tip)? {
            let moved = |now: &str| Error::Moved { branch: self.name.clone(), now: now.to_owned() };
            if tip != expected {
                return Err(moved(&tip));
            }
            // A crash may have moved only the visible branch, and the user may have built on that.
            if let Some(visible) = &visible
                && (is_rewritten || !self.repo.is_ancestor(visible, commit)?)
                && !self.repo.is_ancestor(commit, visible)?
            {
                return Err(moved(visible));
            }
            self.repo.edit_refs(&[move_tip])?;
            tip = commit.to_owned();
        }
        if is_rewritten { Ok(()) } else { self.follow(visible.as_deref(), &tip) }
    }

    /// The ref with this name among the run's own.
    pub(crate) fn own_ref(&self, name: &str) -> String {
        format!("{}/{name}", self.hidden.trim_end_matches("/tip"))
    }

    pub(crate) fn replaced_ref(&self, old_tip: &str) -> String {
        self.own_ref(&format!("replaced/{old_tip}"))
    }

    pub(crate) fn move_tip<'a>(&'a self, from: &'a str, to: &'a str) -> Edit<'a> {
        Edit::Move { reference: &self.hidden, from, to }
    }

    pub(crate) fn see<'a>(&'a self, visible: &'a str) -> Edit<'a> {
        Edit::Set { reference: &self.last_seen, to: visible }
    }

    pub(crate) fn read(&self) -> Result<Positions> {
        let [tip, seen, visible] =
            self.repo.read_refs([&self.hidden, &self.last_seen, &self.visible])?;
        Ok(Positions {
            tip: tip.ok_or_else(|| Error::Missing(self.hidden.clone()))?,
            seen,
            visible,
        })
    }

    /// Brings the visible branch up to `tip` if that loses nothing and disturbs nobody.
    fn follow(&self, visible: Option<&str>, tip: &str) -> Result<()> {
        if visible == Some(tip) || self.is_checked_out()? {
            return Ok(());
        }
        let reference = &self.visible;
        let edit = match visible {
            None => Edit::Create { reference, to: tip },
            Some(from) if self.repo.is_ancestor(from, tip)? => {
                Edit::Move { reference, from, to: tip }
            }
            Some(_) => return Ok(()),
        };
        self.repo.edit_refs(&[self.see(tip), edit]).or_else(|error| {
            // If the user moved it meanwhile, the next `adopt` takes that in.
            let [now] = self.repo.read_refs([reference])?;
            if now.as_deref() == visible { Err(error) } else { Ok(()) }
        })
    }

    /// Whether any of the user's checkouts has the branch, be it in a rebase or a bisection.
    pub fn is_checked_out(&self) -> Result<bool> {
        let common = self.repo.common_dir();
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let mut git_dirs = linked.map(|entry| entry.path()).chain([common.to_owned()]);
        if git_dirs.any(|git_dir| self.is_named_in(&git_dir)) {
            return Ok(true);
        }
        // With other ref formats than files, only git can read HEAD.
        if self.repo.setting("extensions.refstorage").is_none() {
            return Ok(false);
        }
        let listing = self.repo.call(&["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let wanted = format!("branch {}", self.visible);
        Ok(records(&listing).any(|record| record == wanted.as_bytes()))
    }

    fn is_named_in(&self, git_dir: &Path) -> bool {
        let names_it = |line: &str| {
            line.strip_prefix("ref: ").unwrap_or(line) == self.visible || line == self.name
        };
        let mut texts =
            BRANCH_HOLDERS.iter().filter_map(|file| fs::read_to_string(git_dir.join(file)).ok());
        texts.any(|text| text.lines().any(names_it))
    }
}
