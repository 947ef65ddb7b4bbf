//! A project's workspaces. They outlive tasks and runs, so that their build output stays warm.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ap_core::{Run, TaskStatus};
use ap_git::Repository;

use super::bench::Bench;

pub(super) struct Pool {
    folder: PathBuf,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// By number.
    free: BTreeMap<usize, Bench>,
    made: usize,
}

/// Gives its workspace back when dropped.
pub(super) struct Lease {
    number: usize,
    bench: Bench,
    pool: Arc<Pool>,
}

impl Pool {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, shelf: Mutex::default() }
    }

    /// Takes in the workspaces on disk. A link, or one that twice fails to recover, is left as it is.
    pub(super) fn recover(&self, repo: &Repository) {
        let mut shelf = self.shelf();
        for (number, folder) in bench_folders(&self.folder) {
            shelf.made = number;
            if folder.is_symlink() {
                continue;
            }
            let mut bench = Bench::new(folder);
            if bench.recover(repo).or_else(|_| bench.recover(repo)).is_ok() {
                shelf.free.insert(number, bench);
            }
        }
    }

    /// Touches no file. Takes the workspace that last held `task`, or else the lowest-numbered one
    /// that no task is about to come back to. Work thus keeps to as few as it can, and those are warm.
    pub(super) fn lease(self: &Arc<Self>, run: &Run, task: Option<&str>) -> Lease {
        let in_progress =
            |id| run.task(id).is_some_and(|task| task.status == TaskStatus::InProgress);
        let mut shelf = self.shelf();
        let best = shelf.free.iter().min_by_key(|(_, bench)| match bench.task.as_deref() {
            last @ Some(_) if last == task => 0,
            Some(other) if in_progress(other) => 2,
            _ => 1,
        });
        let number = best.map_or(shelf.made + 1, |(number, _)| *number);
        shelf.made = shelf.made.max(number);
        let new = || Bench::new(self.folder.join(number.to_string()));
        let mut bench = shelf.free.remove(&number).unwrap_or_else(new);
        bench.task = task.map(Into::into);
        Lease { number, bench, pool: self.clone() }
    }

    /// So that no secret lies in a workspace between runs.
    pub(super) fn remove_copies(&self) {
        self.shelf().free.values().for_each(Bench::remove_copies);
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The workspaces on disk, by number.
pub(crate) fn bench_folders(pool: &Path) -> impl Iterator<Item = (usize, PathBuf)> + use<> {
    let entries = std::fs::read_dir(pool).into_iter().flatten().flatten();
    let numbered =
        entries.filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, it.path())));
    numbered.collect::<BTreeMap<_, _>>().into_iter()
}

impl Deref for Lease {
    type Target = Bench;

    fn deref(&self) -> &Bench {
        &self.bench
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Bench {
        &mut self.bench
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.shelf().free.insert(self.number, std::mem::take(&mut self.bench));
    }
}
