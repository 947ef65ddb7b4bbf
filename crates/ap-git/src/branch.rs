//! A run's branch: a hidden tip that ap owns, and the visible branch that follows it.
//!
//! `git update-ref` will move a branch under a checkout that has it, which makes the user's files
//! look as if they undid the new commits. So work lands on the hidden tip, and the visible branch
//! is brought up only while nobody has it.

use std::fs;
use std::path::Path;

use crate::command::records;
use crate::error::{Error, Result};
use crate::refs::{Edit, NAMESPACE};
use crate::repository::Repository;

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
    pub(crate) visible: String,
}

impl Repository {
    /// The branch `name`, such as `ap/add-login`, whose hidden tip is `refs/ap/RUN/tip`.
    pub fn run_branch(&self, run: &str, name: &str) -> RunBranch {
        RunBranch {
            repo: self.clone(),
            name: name.to_owned(),
            hidden: format!("{NAMESPACE}{run}/tip"),
            visible: format!("refs/heads/{name}"),
        }
    }
}

impl RunBranch {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The full name of the hidden tip.
    pub fn tip_ref(&self) -> &str {
        &self.hidden
    }

    /// Starts the branch at `start` unless it has been started, and returns its tip.
    pub fn create(&self, start: &str) -> Result<String> {
        let [tip, visible] = self.repo.read_refs([&self.hidden, &self.visible])?;
        if tip.is_none() {
            self.repo.edit_refs(&[Edit::Create { reference: &self.hidden, to: start }])?;
        }
        let tip = tip.unwrap_or_else(|| start.to_owned());
        self.follow(visible.as_deref(), &tip)?;
        Ok(tip)
    }

    /// The last commit that landed or was adopted.
    pub fn tip(&self) -> Result<String> {
        Ok(self.read()?.0)
    }

    /// Whether the visible branch lacks commits that have landed.
    pub fn lags(&self) -> Result<bool> {
        let (tip, Some(visible)) = self.read()? else { return Ok(true) };
        Ok(!self.repo.is_ancestor(&tip, &visible)?)
    }

    /// Takes in the commits that the user added to the visible branch, lets that branch catch up
    /// if it may, and returns the tip. On [`Error::AdoptConflict`] nothing has changed.
    pub fn adopt(&self) -> Result<String> {
        let (mut tip, visible) = self.read()?;
        if let Some(theirs) = &visible {
            let joined = self.join(&tip, theirs)?.map_err(|paths| Error::AdoptConflict {
                branch: self.name.clone(),
                tip: self.hidden.clone(),
                paths,
            })?;
            if joined != tip {
                self.repo.edit_refs(&[self.move_tip(&tip, &joined)])?;
                tip = joined;
            }
        }
        self.follow(visible.as_deref(), &tip)?;
        Ok(tip)
    }

    /// `tip` with the commits that [`Self::adopt`] would take in. It moves nothing, so it is safe
    /// beside a landing.
    pub fn with_additions(&self, tip: &str) -> Result<String> {
        match self.repo.read_refs([&self.visible])? {
            [Some(theirs)] if theirs != tip => Ok(self.join(tip, &theirs)?.unwrap_or(tip.into())),
            _ => Ok(tip.into()),
        }
    }

    fn join(&self, tip: &str, theirs: &str) -> Result<std::result::Result<String, Vec<String>>> {
        self.repo.join(tip, theirs, &format!("Merge the commits added to {}", self.name))
    }

    /// Moves the tip from `expected` to `commit`, durably. A commit that is already on the branch
    /// counts as landed, so this may be repeated after a crash. If the tip is elsewhere, or the
    /// user has added commits, the error is [`Error::Moved`] and nothing has changed.
    pub fn land(&self, expected: &str, commit: &str) -> Result<()> {
        let move_tip = self.move_tip(expected, commit);
        let move_visible = Edit::Move { reference: &self.visible, from: expected, to: commit };
        if !self.is_checked_out()? && self.repo.edit_refs(&[move_tip, move_visible]).is_ok() {
            return Ok(());
        }
        let (mut tip, visible) = self.read()?;
        if !self.repo.is_ancestor(commit, &tip)? {
            let moved = |now: &str| Error::Moved { branch: self.name.clone(), now: now.to_owned() };
            if tip != expected {
                return Err(moved(&tip));
            }
            // A crash may have moved only the visible branch, and the user may have built on that.
            if let Some(visible) = &visible
                && !self.repo.is_ancestor(visible, commit)?
                && !self.repo.is_ancestor(commit, visible)?
            {
                return Err(moved(visible));
            }
            self.repo.edit_refs(&[move_tip])?;
            tip = commit.to_owned();
        }
        self.follow(visible.as_deref(), &tip)
    }

    fn move_tip<'a>(&'a self, from: &'a str, to: &'a str) -> Edit<'a> {
        Edit::Move { reference: &self.hidden, from, to }
    }

    fn read(&self) -> Result<(String, Option<String>)> {
        let [tip, visible] = self.repo.read_refs([&self.hidden, &self.visible])?;
        Ok((tip.ok_or_else(|| Error::Missing(self.hidden.clone()))?, visible))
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
        self.repo.edit_refs(&[edit]).or_else(|error| {
            // If the user moved it meanwhile, the next `adopt` takes that in.
            let [now] = self.repo.read_refs([reference])?;
            if now.as_deref() == visible { Err(error) } else { Ok(()) }
        })
    }

    /// Whether any of the user's checkouts has the branch, be it in a rebase or a bisection.
    fn is_checked_out(&self) -> Result<bool> {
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
