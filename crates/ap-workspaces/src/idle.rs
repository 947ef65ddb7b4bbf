//! A workspace of the pool that no runner is using, held for as long as it takes to clean it.

use std::fs;
use std::path::{Path, PathBuf};

use ap_git::{Repository, Workspace};
use ap_process::Lock;
use ap_store::{At, Result, if_present};

use super::record::Record;

pub struct IdleWorkspace {
    folder: PathBuf,
    record: Record,
    _lock: Lock,
}

impl IdleWorkspace {
    /// `None` while a runner has it, or any process of its jobs.
    pub fn take(folder: &Path) -> Result<Option<Self>> {
        let lock = Lock::try_acquire(&folder.with_extension("lock"))?;
        Ok(lock.map(|_lock| Self { folder: folder.into(), record: Record::of(folder), _lock }))
    }

    /// The name under which its files are still to be pinned.
    pub fn promised_pin(&self) -> Option<String> {
        self.record.unpinned.as_ref().map(|work| work.pin.clone())
    }

    /// Under the name at which the next runner looks for the interrupted attempt.
    pub fn pin(&mut self, repo: &Repository) -> Result<()> {
        let workspace = Workspace::open(repo, &self.folder)?;
        self.record.pin(repo, &workspace, &self.folder)?;
        self.record.pin_strange_edits(repo, &workspace)
    }

    pub fn remove_copies(&self) {
        self.record.remove_copies(&self.folder);
    }

    /// The record goes first: it must never vouch for files that are partly gone.
    pub fn remove(&self) -> Result<()> {
        for file in [Record::path(&self.folder), crate::leftovers::marker(&self.folder)] {
            if_present(fs::remove_file(&file)).at(&file)?;
        }
        Ok(Workspace::remove(&self.folder)?)
    }
}
