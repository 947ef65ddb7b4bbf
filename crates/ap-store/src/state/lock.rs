//! Who may write a project's state.
//!
//! A runner holds `.ap/lock` exclusively. Everyone else holds it shared, and only for a moment, so
//! "is a runner alive" is exactly "does a shared lock fail". The files are never unlinked.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::Project;
use crate::error::{At, Result};

/// Proof that its holder is the only writer.
pub(crate) struct WriteLock {
    _held: Vec<File>,
}

impl WriteLock {
    /// `None` if another runner is alive.
    pub(crate) fn for_runner(project: &Project) -> Result<Option<Self>> {
        let path = project.dir().join("lock");
        let file = open(&path)?;
        while !won(file.try_lock(), &path)? {
            if project.runner_is_alive() {
                return Ok(None);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(Some(Self { _held: vec![file] }))
    }

    /// For one change while no runner is alive. Waits for others of its kind.
    pub(crate) fn for_a_moment(project: &Project) -> Result<Option<Self>> {
        let (path, turn_path) = (project.dir().join("lock"), project.inbox().join("lock"));
        let file = open(&path)?;
        if !won(file.try_lock_shared(), &path)? {
            return Ok(None);
        }
        let turn = open(&turn_path)?;
        turn.lock().at(&turn_path)?;
        Ok(Some(Self { _held: vec![turn, file] }))
    }
}

impl Project {
    pub fn runner_is_alive(&self) -> bool {
        ap_files::durable::is_locked(&self.dir().join("lock"))
    }

    /// Returns as soon as no runner is alive.
    pub fn wait_for_runner(&self) -> Result<()> {
        let path = self.dir().join("lock");
        open(&path)?.lock_shared().at(&path)
    }
}

fn open(path: &Path) -> Result<File> {
    File::options().read(true).append(true).create(true).open(path).at(path)
}

fn won(attempt: std::result::Result<(), TryLockError>, path: &Path) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error).at(path),
    }
}
