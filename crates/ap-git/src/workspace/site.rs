//! Resetting one folder of files: a workspace's top level, or a submodule within it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::command::{Call, Reply, side_by_side};
use crate::error::{At, Error, Result};
use crate::files;
use crate::objects::Folder;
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
        self.call_with(&[], args)
    }

    pub fn call_with(&self, settings: &[&str], args: &[&str]) -> Result<Call> {
        let lock = self.lock.try_clone().at(&self.metadata)?;
        Ok(self.repo.call_on_index(&self.files, &self.index(), settings, args).holding(lock))
    }

    /// Says whether it may have removed files that git does not track. `is_indexed` says that the
    /// index holds the target's files already.
    pub fn reset(&self, target: &Target, is_indexed: bool) -> Result<bool> {
        let (folders, mut swept) = self.with_repair(|repaired| {
            let list = || self.repo.list_folders(target.files);
            if is_indexed && !repaired && target.keep.is_none() {
                let look = || list().and_then(|folders| Ok((self.is_pristine(&folders)?, folders)));
                let (looked, staged) = side_by_side(look, || self.make_private_index(target));
                if let (true, folders) = staged.and(looked)? {
                    return Ok((folders, false));
                }
            }
            let (checked_out, folders) = side_by_side(|| self.check_out(target.files), list);
            let folders = checked_out.and(folders)?;
            let swept = self.sweep(target, &folders)? || repaired;
            Ok((folders, swept))
        })?;
        self.renew_private_git(target)?;
        for Folder { path, submodule } in &*folders {
            match submodule {
                Some(commit) => swept |= self.reset_submodule(path, commit, target.keep)?,
                // Git never cleans this, and a stale repository would mislead the next agent.
                None => files::remove(&self.files.join(path).join(".git"))?,
            }
        }
        Ok(swept)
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

    /// Whether a checkout and a sweep would both find nothing to do. One look is cheaper than the two.
    pub fn is_pristine(&self, folders: &[Folder]) -> Result<bool> {
        let query = ["ls-files", "--modified", "--others", "--directory", "--exclude-standard"];
        let look = self.call(&query)?.args(self.exposing_ignore_files(folders));
        Ok(strictly(look.reply()?)?.is_empty())
    }

    fn check_out(&self, files: &str) -> Result<()> {
        let checkout = ["read-tree", "--reset", "-u", "--end-of-options", files];
        strictly(self.call(&checkout)?.reply()?).map(drop)
    }

    /// Removes what git does not track, and says whether there was any.
    ///
    /// Removing a stray `.gitignore` uncovers what it hid, and removing a link that stood in for a
    /// folder leaves a gap, so this goes on until there is nothing to remove.
    fn sweep(&self, target: &Target, folders: &[Folder]) -> Result<bool> {
        let exposing = self.exposing_ignore_files(folders);
        for round in 0..MAX_CLEANING_ROUNDS {
            let clean = || strictly(self.call(&["clean", "-ffd"])?.args(&exposing).reply()?);
            let (removed, staged) = side_by_side(clean, || self.make_private_index(target));
            let mut removed = staged.and(removed)?;
            if let Some(keep) = target.keep {
                let kept = keep.iter().map(|pattern| format!("--exclude={pattern}"));
                removed.extend(strictly(self.call(&["clean", "-ffdx"])?.args(kept).reply()?)?);
            }
            if removed.is_empty() {
                return Ok(round > 0);
            }
            self.check_out(target.files)?;
        }
        let message = format!("files keep appearing in {}", self.files.display());
        Err(Error::Failed { command: "clean".to_owned(), message })
    }

    /// Arguments that make `git clean` see a stray `.gitignore` among tracked files even if it
    /// ignores itself; it would hide later tasks' new files. One in a folder of its own, as in
    /// `.venv/`, marks build output and stays.
    fn exposing_ignore_files(&self, folders: &[Folder]) -> Vec<String> {
        let folders = folders.iter().map(|folder| folder.path.as_path()).chain([Path::new("")]);
        let candidates = folders.map(|folder| folder.join(".gitignore"));
        let present = candidates.filter(|file| self.files.join(file).exists());
        present.map(|file| format!("--exclude=!{}", literal_pattern(&file))).collect()
    }

    /// `None` if the user has not checked that submodule out.
    pub fn submodule(&self, path: &Path) -> Result<Option<Self>> {
        let clone = self.repo.top().join(path);
        if !clone.join(".git").exists() {
            return Ok(None);
        }
        let repo = Repository::open(&self.repo.git, &clone)?;
        files::make_real_folder(&self.files, path)?;
        let metadata = self.metadata.join("modules").join(path);
        fs::create_dir_all(&metadata).at(&metadata)?;
        Self::new(repo, self.files.join(path), metadata, Arc::clone(&self.lock)).map(Some)
    }

    /// Fills a submodule from the user's clone of it. One that they have not checked out stays
    /// empty, as it is for them.
    fn reset_submodule(&self, path: &Path, commit: &str, keep: Option<&[String]>) -> Result<bool> {
        let files = self.files.join(path);
        let Some(site) = self.submodule(path)? else {
            let filled = fs::read_dir(&files).is_ok_and(|mut entries| entries.next().is_some());
            files::remove(&files)?;
            return files::make_real_folder(&self.files, path).map(|()| filled);
        };
        if site.repo.resolve(commit)?.is_none() {
            let path = path.display().to_string();
            return Err(Error::SubmoduleCommitMissing { path, commit: commit.to_owned() });
        }
        site.reset(&Target { base: commit, files: commit, staged: commit, keep }, false)
    }
}

/// An ignore pattern that matches `path`, from the top level, and nothing else.
pub(super) fn literal_pattern(path: &Path) -> String {
    let mut pattern = String::from("/");
    for character in path.to_string_lossy().chars() {
        if matches!(character, '*' | '?' | '[' | '\\') {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

/// Git exits with 0 after an optional filter failed or a folder could not be read, though the
/// files or the listing are then wrong.
pub(super) fn strictly(reply: Reply) -> Result<Vec<u8>> {
    let mut complaints = reply.stderr.lines().filter(|line| !line.starts_with("warning:"));
    if complaints.any(|line| line.contains("filter") && line.contains("fail")) {
        return Err(Error::Filter(reply.stderr));
    }
    // A full path is one of the user's settings files, which git does well enough without.
    let is_denied = |line: &str| line.contains("Permission denied") && !line.contains(" '/");
    if reply.stderr.lines().any(|line| line.starts_with("error:") || is_denied(line)) {
        return Err(reply.into_error());
    }
    reply.checked()
}
