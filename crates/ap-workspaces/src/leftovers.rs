//! Clears away what an agent has left outside its snapshot, so that gates and judges see what a
//! fresh clone would have. Whatever could be work is pinned first. Build caches stay, and stay warm.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ap_git::{Repository, Workspace};
use ap_import::detect::CACHE_FOLDERS;
use ap_store::{At, Result, if_present};
use walkdir::WalkDir;

/// What is added to the name of an attempt's pin, for each kind of file that lies outside it.
pub const IGNORED_PIN: &str = "-ignored";
pub const SUBMODULE_PIN: &str = "-submodules";
pub const STASH_PIN: &str = "-stash";

/// `setup` fills these. One that an agent has changed is installed again from nothing.
const DEPENDENCY_FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];
/// Tools write these inside a dependency folder whenever they run.
const TOOL_CACHES: [&str; 5] = [".cache", ".vite", ".vite-temp", ".tmp", "__pycache__"];
/// Larger ignored files, and those past this count, are taken for build output and not pinned.
const LARGEST_SOURCE_BYTES: u64 = 1 << 20;
const MOST_SOURCE_FILES: usize = 500;

/// A file whose time is the moment at which an agent began. It exists until the clearing is done.
pub(crate) fn marker(folder: &Path) -> PathBuf {
    folder.with_extension("agent")
}

/// The ignored files and dependency folders that an agent has made or changed.
#[derive(Default)]
pub(crate) struct Leftovers {
    files: Vec<(PathBuf, u64)>,
    dependency_folders: Vec<PathBuf>,
}

impl Leftovers {
    /// `None` if no agent has been at work. `kept` are paths from the top of the workspace.
    pub(crate) fn find(
        workspace: &Workspace,
        folder: &Path,
        kept: &[PathBuf],
    ) -> Result<Option<Self>> {
        let Some(began) = if_present(fs::metadata(marker(folder))).at(folder)? else {
            return Ok(None);
        };
        // A program can set a file's time of modification, but not this one.
        let is_new = |file: &Metadata| {
            (file.ctime(), file.ctime_nsec()) >= (began.ctime(), began.ctime_nsec())
        };
        let (top, mut found) = (workspace.files(), Self::default());
        for ignored in workspace.ignored()? {
            let is_inside_cache = |above: &Path| {
                is_named(above, CACHE_FOLDERS) && !is_named(above, &DEPENDENCY_FOLDERS)
            };
            if ignored.ancestors().any(is_inside_cache) {
                continue;
            }
            // A virtual environment ignores itself from within, so git may list only its contents.
            let whole =
                ignored.ancestors().filter(|above| is_named(above, &DEPENDENCY_FOLDERS)).last();
            let mut walk = WalkDir::new(top.join(whole.unwrap_or(&ignored)))
                .follow_root_links(false)
                .into_iter();
            while let Some(entry) = walk.next() {
                let Ok((entry, file)) = entry.and_then(|it| it.metadata().map(|file| (it, file)))
                else {
                    continue;
                };
                let path = entry.path().strip_prefix(top).unwrap_or(entry.path());
                if kept.iter().any(|kept| path.starts_with(kept))
                    || found.dependency_folders.iter().any(|it| it == path)
                {
                    file.is_dir().then(|| walk.skip_current_dir());
                } else if !file.is_dir() {
                    found.files.extend(is_new(&file).then(|| (path.into(), file.len())));
                } else if is_named(path, CACHE_FOLDERS) {
                    walk.skip_current_dir();
                    let changed =
                        is_named(path, &DEPENDENCY_FOLDERS) && holds_any(entry.path(), is_new);
                    found.dependency_folders.extend(changed.then(|| path.into()));
                }
            }
        }
        found.files.sort();
        found.files.dedup();
        Ok(Some(found))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.dependency_folders.is_empty()
    }

    fn source_files(&self) -> Vec<PathBuf> {
        let small = self.files.iter().filter(|(_, bytes)| *bytes <= LARGEST_SOURCE_BYTES);
        let mut paths: Vec<PathBuf> = small.map(|(path, _)| path.clone()).collect();
        paths.sort_by_key(|path| path.components().count());
        paths.truncate(MOST_SOURCE_FILES);
        paths
    }

    pub(crate) fn remove(&self, workspace: &Workspace, folder: &Path) -> Result<()> {
        let paths = self.files.iter().map(|(path, _)| path).chain(&self.dependency_folders);
        paths.into_iter().try_for_each(|path| workspace.discard(path))?;
        fs::remove_file(marker(folder)).at(folder)
    }
}

/// Pins an Implementer's ignored files, edits in submodules and stashes, beside its snapshot.
pub(crate) fn pin_beside(
    repo: &Repository,
    workspace: &Workspace,
    pin: &str,
    base: &str,
    ignored: Option<&Leftovers>,
) -> Result<()> {
    let ignored = ignored.map(Leftovers::source_files).unwrap_or_default();
    for (ending, files) in
        [(IGNORED_PIN, ignored), (SUBMODULE_PIN, workspace.edits_in_submodules(base)?)]
    {
        if !files.is_empty() {
            pin_once(repo, &format!("{pin}{ending}"), &workspace.commit_only(base, &files)?)?;
        }
    }
    for (age, stash) in workspace.rescue_stashes(base)?.iter().enumerate() {
        let number = if age == 0 { String::new() } else { format!("-{age}") };
        pin_once(repo, &format!("{pin}{STASH_PIN}{number}"), stash)?;
    }
    Ok(())
}

/// A pin that is taken was made just before a crash, from the same files.
pub(crate) fn pin_once(repo: &Repository, name: &str, commit: &str) -> Result<()> {
    match repo.pin(name, commit) {
        Ok(_) | Err(ap_git::Error::PinTaken { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|name| names.iter().any(|it| name == *it))
}

fn holds_any(folder: &Path, is_new: impl Fn(&Metadata) -> bool) -> bool {
    let entries =
        WalkDir::new(folder).into_iter().filter_entry(|it| !is_named(it.path(), &TOOL_CACHES));
    entries
        .flatten()
        .any(|entry| entry.metadata().is_ok_and(|file| !file.is_dir() && is_new(&file)))
}
