//! What is known of a workspace beyond its files, and outlasts a crash.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ap_core::Snapshot;
use ap_files::links::is_really_within;
use ap_git::{Repository, Workspace, side_by_side};
use ap_store::{Result, crash, stored};
use serde::{Deserialize, Serialize};

use crate::leftovers::{self, Leftovers};

/// Kept beside the workspace, where no job can write.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) set_up: Option<SetUp>,
    /// While this is set, the files are an Implementer's and must be pinned before any reuse.
    pub(super) unpinned: Option<Unpinned>,
    #[serde(default)]
    pub(super) held: Option<Held>,
    /// What `copy` has brought, as paths within the workspace's folder.
    copies: BTreeSet<PathBuf>,
}

impl stored::Stored for Record {}

/// What is known of the last time that the `setup` commands passed in a workspace.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SetUp {
    pub fingerprint: String,
    /// The dependency folders that it left. If one goes missing, `setup` runs again.
    pub folders: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unpinned {
    pub(super) pin: String,
    pub(super) base: String,
    pub(super) left_out: Vec<String>,
}

/// What a workspace was last given.
#[derive(Serialize, Deserialize)]
pub(super) struct Held {
    pub(super) run: String,
    pub(super) base: String,
    /// A commit or a tree.
    pub(super) files: String,
    pub(super) left_out: Vec<String>,
}

impl Record {
    /// A power cut can leave it torn. The attempt then starts again from its last pin.
    pub(super) fn of(folder: &Path) -> Self {
        stored::read(&Self::path(folder), String::new).ok().flatten().unwrap_or_default()
    }

    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.with_extension("json")
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        stored::write_lightly(&Self::path(folder), self)
    }

    /// Pins the files if they are an Implementer's and have not been pinned yet, and clears away
    /// what any agent has left beside them.
    pub(super) fn pin(
        &mut self,
        repo: &Repository,
        workspace: &Workspace,
        folder: &Path,
    ) -> Result<Option<Snapshot>> {
        let take = |work: &Unpinned| workspace.snapshot(&work.base, &work.left_out);
        let snapshot = self.unpinned.as_ref().map(take).transpose()?;
        // The paths of copies begin with the name of the workspace's top folder.
        let copies: Vec<PathBuf> =
            self.copies.iter().map(|copy| copy.iter().skip(1).collect()).collect();
        let find = || Leftovers::find(workspace, folder, &copies);
        let leftovers;
        if let Some((work, files)) = self.unpinned.as_ref().zip(snapshot.as_ref()) {
            crash::point("before-pin");
            let pin = || leftovers::pin_once(repo, &work.pin, &files.commit);
            let (pinned, found) = side_by_side(pin, find);
            leftovers = pinned.and(found)?;
            leftovers::pin_beside(repo, workspace, &work.pin, &work.base, leftovers.as_ref())?;
            crash::point("after-pin");
            self.held.iter_mut().for_each(|held| held.files.clone_from(&files.tree));
        } else {
            leftovers = find()?;
        }
        // What is about to go may have been made by `setup`, which then has to run again.
        let undoes_setup = leftovers.as_ref().is_some_and(|found| !found.is_empty());
        if self.unpinned.take().is_some() | self.set_up.take_if(|_| undoes_setup).is_some() {
            self.save(folder)?;
        }
        leftovers.iter().try_for_each(|found| found.remove(workspace, folder))?;
        Ok(snapshot.map(|ap_git::Snapshot { base, commit, tree }| Snapshot { base, commit, tree }))
    }

    /// Pins the files if they differ from what the workspace was last given. The user may have
    /// edited them while their task was waiting.
    pub(super) fn pin_strange_edits(&self, repo: &Repository, workspace: &Workspace) -> Result<()> {
        let Some(Held { run, base, files, left_out }) = &self.held else { return Ok(()) };
        if workspace.is_untouched(files)? {
            return Ok(());
        }
        // Git may have pruned a commit that only a finished job used.
        let (Some(base), Ok(tree)) = (repo.resolve(base)?, repo.tree_of(files)) else {
            return Ok(());
        };
        let found = workspace.snapshot(&base, left_out)?;
        if found.tree != tree {
            leftovers::pin_once(
                repo,
                &format!("{run}/attempts/found-{}", &found.tree[..12]),
                &found.commit,
            )?;
        }
        Ok(())
    }

    /// Records the copies before they are made, so that they can still be found and removed when
    /// the project and its settings are gone.
    pub(super) fn note_copies(
        &mut self,
        folder: &Path,
        workspace: &Workspace,
        from_top: impl Iterator<Item = PathBuf>,
    ) -> Result<()> {
        let top = Path::new(workspace.files().file_name().unwrap_or_default());
        let known = self.copies.len();
        self.copies.extend(from_top.map(|path| top.join(path).components().collect()));
        if self.copies.len() == known { Ok(()) } else { self.save(folder) }
    }

    /// The next job in the workspace gets fresh copies.
    pub(super) fn remove_copies(&self, folder: &Path) {
        for copy in self.copies.iter().map(|copy| folder.join(copy)) {
            if copy.parent().is_some_and(|above| is_really_within(folder, above)) {
                let _ = fs::remove_file(&copy).or_else(|_| fs::remove_dir_all(&copy));
            }
        }
    }
}
