//! What is known of a workspace beyond its files, and outlasts a crash.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ap_core::Snapshot;
use ap_files::links::is_really_within;
use ap_git::{Repository, Workspace};
use ap_store::{Result, crash, stored};
use serde::{Deserialize, Serialize};

/// Kept beside the workspace, where no job can write.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) set_up: Option<SetUp>,
    /// While this is set, the files are an Implementer's and must be pinned before any reuse.
    pub(super) unpinned: Option<Unpinned>,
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

    /// Pins the files if they are an Implementer's and have not been pinned yet.
    pub(super) fn pin(
        &mut self,
        repo: &Repository,
        workspace: &Workspace,
        folder: &Path,
    ) -> Result<Option<Snapshot>> {
        let Some(work) = &self.unpinned else { return Ok(None) };
        let ap_git::Snapshot { base, commit, tree } =
            workspace.snapshot(&work.base, &work.left_out)?;
        crash::point("before-pin");
        match repo.pin(&work.pin, &commit) {
            // Pinned just before a crash.
            Ok(_) | Err(ap_git::Error::PinTaken { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        crash::point("after-pin");
        self.unpinned = None;
        self.save(folder)?;
        Ok(Some(Snapshot { base, commit, tree }))
    }

    /// Records the copies before they are made, so that they can still be found and removed when
    /// the project and its settings are gone.
    pub(super) fn note_copies(
        &mut self,
        folder: &Path,
        repo: &Repository,
        workspace: &Workspace,
        names: &[String],
    ) -> Result<()> {
        let project =
            Path::new(workspace.files().file_name().unwrap_or_default()).join(repo.prefix());
        let known = self.copies.len();
        self.copies.extend(names.iter().map(|name| project.join(name).components().collect()));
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
