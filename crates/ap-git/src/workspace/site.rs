//! Resetting one folder of files: a workspace's top level, or a submodule within it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::changes::Mode;
use crate::command::{Call, Reply};
use crate::error::{At, Error, Result};
use crate::files;
use crate::repository::Repository;

/// Each round of cleaning can uncover more; past this many, something is still writing files.
const MAX_CLEANING_ROUNDS: usize = 16;

/// Files that git handles with the user's git folder and an index of ap's own.
pub(super) struct Site {
    pub repo: Repository,
    pub files: PathBuf,
    pub metadata: PathBuf,
    lock: Arc<File>,
}

#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    /// `HEAD` of the private `.git`.
    pub base: &'a str,
    pub files: &'a str,
    /// The index of the private `.git`.
    pub staged: &'a str,
    /// The only ignored files to keep; `None` keeps them all.
    pub keep: Option<&'a [String]>,
}

impl Site {
    /// `lock` must be held: that is what proves any lock file of git's here to be stale.
    pub fn new(
        repo: Repository,
        files: PathBuf,
        metadata: PathBuf,
        lock: Arc<File>,
    ) -> Result<Self> {
        files::remove(&metadata.join("index.lock"))?;
        Ok(Self { repo, files, metadata, lock })
    }

    pub fn index(&self) -> PathBuf {
        self.metadata.join("index")
    }

    pub fn call(&self, args: &[&str]) -> Result<Call> {
        let lock = self.lock.try_clone().at(&self.metadata)?;
        Ok(self.repo.call_on_index(&self.files, &self.index(), args).holding(lock))
    }

    pub fn reset(&self, target: &Target) -> Result<()> {
        self.with_repair(|_| self.restore_files(target))?;
        self.renew_private_git(target)?;
        if self.files.join(".gitmodules").exists() {
            self.reset_submodules(target)?;
        }
        Ok(())
    }

    /// Tries `work` and, if it fails, once more without the index, which a crash may have damaged,
    /// and with access to folders that were locked. `work` is told whether this is that second try.
    pub fn with_repair<T>(&self, work: impl Fn(bool) -> Result<T>) -> Result<T> {
        let attempt = |repaired| {
            // After a failure the index may vouch for files that a filter left half made.
            work(repaired).or_else(|error| files::remove(&self.index()).and(Err(error)))
        };
        match attempt(false) {
            Err(error @ Error::TimedOut { .. }) => Err(error),
            Err(_) => {
                files::restore_access(&self.files);
                files::remove(&self.metadata.join("index.lock"))?;
                attempt(true)
            }
            done => done,
        }
    }

    /// Removing a stray `.gitignore` uncovers what it hid, and removing a link that stood in for a
    /// folder leaves a gap, so this goes on until there is nothing to remove.
    fn restore_files(&self, target: &Target) -> Result<()> {
        for _ in 0..MAX_CLEANING_ROUNDS {
            let checkout = ["read-tree", "--reset", "-u", "--end-of-options", target.files];
            strictly(self.call(&checkout)?.reply()?)?;
            let mut removed = strictly(self.call(&["clean", "-ffd"])?.reply()?)?;
            if let Some(keep) = target.keep {
                let kept = keep.iter().map(|pattern| format!("--exclude={pattern}"));
                removed.extend(strictly(self.call(&["clean", "-ffdx"])?.args(kept).reply()?)?);
            }
            if removed.is_empty() {
                return Ok(());
            }
        }
        let message = format!("files keep appearing in {}", self.files.display());
        Err(Error::Failed { command: "clean".to_owned(), message })
    }

    /// Fills each submodule from the user's clone of it. One that they have not checked out stays
    /// empty, as it is for them.
    fn reset_submodules(&self, target: &Target) -> Result<()> {
        let entries = self.repo.list_exactly(target.files)?;
        for (path, _, commit) in entries.iter().filter(|(_, mode, _)| *mode == Mode::Submodule) {
            let clone = self.repo.top().join(path);
            if !clone.join(".git").exists() {
                files::remove(&self.files.join(path))?;
                files::make_real_folder(&self.files, path)?;
                continue;
            }
            let site = self.submodule(Repository::open(&self.repo.git, &clone)?, path)?;
            if site.repo.resolve(commit)?.is_none() {
                let path = path.display().to_string();
                return Err(Error::SubmoduleCommitMissing { path, commit: commit.clone() });
            }
            site.reset(&Target { base: commit, files: commit, staged: commit, ..*target })?;
        }
        Ok(())
    }

    fn submodule(&self, repo: Repository, path: &Path) -> Result<Self> {
        files::make_real_folder(&self.files, path)?;
        let metadata = self.metadata.join("modules").join(path);
        fs::create_dir_all(&metadata).at(&metadata)?;
        Self::new(repo, self.files.join(path), metadata, Arc::clone(&self.lock))
    }
}

/// Git exits with 0 after an optional filter failed or a folder could not be read, though the
/// files or the listing are then wrong.
pub(super) fn strictly(reply: Reply) -> Result<Vec<u8>> {
    let complaints = || reply.stderr.lines().filter(|line| !line.starts_with("warning:"));
    if complaints().any(|line| line.contains("filter") && line.contains("fail")) {
        return Err(Error::Filter(reply.stderr));
    }
    let is_error = |line: &str| line.starts_with("error:");
    if reply.stderr.contains("Permission denied") || complaints().any(is_error) {
        return Err(reply.into_error());
    }
    reply.checked()
}
