//! A reusable folder in which one job at a time works.
//!
//! ```text
//! FOLDER/NAME/        the files, under the name of the user's checkout; all that agents may write
//! FOLDER/NAME/.git/   theirs to use or ruin; renewed by every reset and never read by ap
//! FOLDER/.ap-git/     ap's index of the files, those of submodules, and a lock
//! FOLDER/OTHER        links to what lies beside the user's checkout, and to the jobs' home
//! ```

mod capture;
mod leftovers;
mod private_git;
mod site;
mod users_refs;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::command::side_by_side;
use crate::error::{At, Error, Result};
use crate::files;
use crate::repository::Repository;
pub(crate) use private_git::copy_index;
use site::{Site, Target, literal_pattern};
pub(crate) use users_refs::KnownRefs;

/// Its presence marks a folder as a workspace. What it holds can be rebuilt, and an index carries
/// its own format version.
const METADATA: &str = ".ap-git";

/// The folder of the project in which an agent finds the user's attachments. No snapshot holds it.
pub const ATTACHMENTS: &str = ".ap-attachments";

/// A workspace's files at one moment, as a commit whose only parent is `base`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub base: String,
    pub commit: String,
    pub tree: String,
}

/// A handle on a workspace. Keep it between calls: it remembers what spares git some work.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub(crate) repo: Repository,
    folder: PathBuf,
    files: PathBuf,
    /// The commit or tree that the index is known to hold.
    indexed: Arc<Mutex<Option<String>>>,
}

impl Workspace {
    /// Opens the workspace in `folder`, making it if that is absent or empty. A new one has no
    /// files until it is reset.
    pub fn open(repo: &Repository, folder: &Path) -> Result<Self> {
        let folder = std::path::absolute(folder).at(folder)?;
        let existing = folder.ancestors().find_map(|above| above.canonicalize().ok());
        if existing.is_some_and(|existing| existing.starts_with(repo.top().join(repo.prefix()))) {
            return Err(Error::WorkspaceInsideProject(folder));
        }
        // Listed before the marker is looked for, in case another thread is making it right now.
        let in_use = fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some());
        if in_use && !files::is_real_folder(&folder.join(METADATA)) {
            return Err(Error::NotAWorkspace(folder));
        }
        fs::create_dir_all(folder.join(METADATA)).at(&folder)?;
        let folder = folder.canonicalize().at(&folder)?;
        // Tools such as `cargo init` and Docker Compose name things after the folder.
        let name = repo.top().file_name().filter(|name| *name != METADATA);
        let name = Path::new(name.unwrap_or("project".as_ref()));
        files::make_real_folder(&folder, name)?;
        Ok(Self { repo: repo.clone(), files: folder.join(name), folder, indexed: Arc::default() })
    }

    /// The top level of the files: what an agent may write.
    pub fn files(&self) -> &Path {
        &self.files
    }

    /// Where agents and gates start: [`Self::files`], or the project's subfolder in a monorepo.
    pub fn project_dir(&self) -> PathBuf {
        self.files.iter().chain(self.repo.prefix()).collect()
    }

    /// Makes the files those of `files`, a commit or tree, or else of `base`. Untracked files go,
    /// ignored files stay, and unchanged files keep their times. The private `.git` is renewed,
    /// with `HEAD` and the index at `base`. Pin any work that should be kept first.
    pub fn reset(&self, base: &str, files: Option<&str>) -> Result<()> {
        self.reset_to(Target { base, files: files.unwrap_or(base), staged: base, keep: None })
            .map(drop)
    }

    /// Resets to `base` and removes ignored files too, except those that match `keep`: patterns
    /// as in a `.gitignore` in the project folder, such as `node_modules/` or `/config/.env`.
    /// Says whether it may have removed anything that git does not track.
    pub fn reset_clean(&self, base: &str, keep: &[impl AsRef<str>]) -> Result<bool> {
        let keep: Vec<_> = keep.iter().map(|pattern| self.anchored(pattern.as_ref())).collect();
        self.reset_to(Target { base, files: base, staged: base, keep: Some(&keep) })
    }

    /// Records the files as they stand, less the ignored ones. The files and folders in `never`,
    /// which are relative to the project folder, and `.ap` stay as they are in `base`, and so do
    /// the commits that submodules point to. A nested repository becomes plain files.
    pub fn snapshot(&self, base: &str, never: &[impl AsRef<Path>]) -> Result<Snapshot> {
        let never = self.repo.never_recorded(never);
        let base = self.commit_id(base)?;
        let (mut indexed, site) = self.lock()?;
        let at_base = indexed.take().is_some_and(|held| held == base);
        let tree = site.capture(&base, at_base, &never)?;
        *indexed = Some(tree.clone());
        // The next reset is most often to these very files, and then needs their folders.
        let commit = || self.repo.own_commit(&tree, &base, "Snapshot of a workspace");
        let (commit, _) = side_by_side(commit, || self.repo.list_folders(&tree));
        Ok(Snapshot { base, commit: commit?, tree })
    }

    /// True only if it is sure that the files are still those of `files`, a commit or tree.
    pub fn is_untouched(&self, files: &str) -> Result<bool> {
        let (indexed, site) = self.lock()?;
        Ok(self.holds(&indexed, files) && site.is_pristine(&[]).unwrap_or(false))
    }

    fn holds(&self, indexed: &Option<String>, files: &str) -> bool {
        let tree = indexed.as_ref().and_then(|held| self.repo.known_tree(held));
        tree.is_some() && tree == self.repo.known_tree(files)
    }

    /// Deletes the workspace in `folder`, if there is one. Links are removed, never followed, and
    /// a folder that is not a workspace is refused. The caller makes sure that no job is using it.
    pub fn remove(folder: &Path) -> Result<()> {
        if files::unless_absent(folder.symlink_metadata()).at(folder)?.is_none() {
            return Ok(());
        }
        let metadata = folder.join(METADATA);
        if !files::is_real_folder(folder) || !files::is_real_folder(&metadata) {
            return fs::remove_dir(folder).map_err(|_| Error::NotAWorkspace(folder.to_owned()));
        }
        // The marker goes last, so that an interrupted removal can be repeated.
        for entry in fs::read_dir(folder).at(folder)? {
            let path = entry.at(folder)?.path();
            if path != metadata {
                files::remove(&path)?;
            }
        }
        files::remove(folder)
    }

    /// Resets to a snapshot's files, with its change staged in the private `.git`.
    pub(crate) fn stage(&self, snapshot: &Snapshot) -> Result<()> {
        let Snapshot { base, tree, .. } = snapshot;
        self.reset_to(Target { base, files: tree, staged: tree, keep: None }).map(drop)
    }

    fn reset_to(&self, target: Target) -> Result<bool> {
        let base = self.commit_id(target.base)?;
        let (mut indexed, site) = self.lock()?;
        let is_indexed = self.holds(&indexed.take(), target.files);
        let swept = site.reset(&Target { base: &base, ..target }, is_indexed)?;
        *indexed = Some(target.files.to_owned());
        // The project folder may have no tracked file yet.
        if !self.project_dir().is_dir() {
            files::make_real_folder(&self.files, self.repo.prefix())?;
        }
        Ok(swept)
    }

    fn commit_id(&self, revision: &str) -> Result<String> {
        if self.repo.is_object_id(revision) {
            return Ok(revision.to_owned());
        }
        self.repo.resolve(revision)?.ok_or_else(|| Error::Missing(revision.to_owned()))
    }

    /// Waits for other threads, and for any git that a killed runner left at work here.
    fn lock(&self) -> Result<(MutexGuard<'_, Option<String>>, Site)> {
        let indexed = self.indexed.lock().unwrap_or_else(PoisonError::into_inner);
        let metadata = self.folder.join(METADATA);
        fs::create_dir_all(&metadata).at(&metadata)?;
        let path = metadata.join("lock");
        let lock = File::options().read(true).append(true).create(true).open(&path).at(&path)?;
        lock.lock().at(&path)?;
        let name = self.files.strip_prefix(&self.folder).unwrap_or(&self.files);
        files::make_real_folder(&self.folder, name)?;
        Ok((indexed, Site::new(self.repo.clone(), self.files.clone(), metadata, Arc::new(lock))?))
    }

    /// A pattern with a slash before its end is relative to the folder that it was written for.
    fn anchored(&self, pattern: &str) -> String {
        let pattern =
            pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern);
        if !pattern.trim_end_matches('/').contains('/') {
            return pattern.to_owned();
        }
        literal_pattern(&self.repo.prefix().join("")) + pattern.trim_start_matches('/')
    }
}

impl Repository {
    /// `paths`, which are absolute or relative to the project folder, and ap's own folders, from the top level.
    pub(crate) fn never_recorded(&self, paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
        let paths = paths.iter().map(AsRef::as_ref).chain([".ap", ATTACHMENTS].map(Path::new));
        let from_top = |path: &Path| match path.strip_prefix(self.top()) {
            Ok(from_top) => from_top.to_owned(),
            Err(_) => self.prefix().join(path.strip_prefix(".").unwrap_or(path)),
        };
        paths.map(from_top).chain([".ap".into()]).collect()
    }
}
