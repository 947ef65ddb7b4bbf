//! A project's workspaces. They outlive tasks and runs, so that their build output stays warm.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ap_git::Repository;

use super::bench::Bench;

pub(super) struct Pool {
    folder: PathBuf,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// The one that has been free longest comes first.
    free: VecDeque<Bench>,
    made: usize,
}

/// Gives its workspace back when dropped.
pub(super) struct Lease {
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
                shelf.free.push_back(bench);
            }
        }
    }

    /// Touches no file. Prefers the workspace that last held `task`.
    pub(super) fn lease(self: &Arc<Self>, task: Option<&str>) -> Lease {
        let mut shelf = self.shelf();
        let own =
            shelf.free.iter().position(|bench| task.is_some() && bench.task.as_deref() == task);
        let mut bench = shelf.free.remove(own.unwrap_or(0)).unwrap_or_else(|| {
            shelf.made += 1;
            Bench::new(self.folder.join(shelf.made.to_string()))
        });
        bench.task = task.map(Into::into);
        Lease { bench, pool: self.clone() }
    }

    /// So that no secret lies in a workspace between runs.
    pub(super) fn remove_copies(&self) {
        self.shelf().free.iter().for_each(Bench::remove_copies);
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
        self.pool.shelf().free.push_back(std::mem::take(&mut self.bench));
    }
}
