//! A project's workspaces. They outlive tasks and runs, so that their build output stays warm.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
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

    /// Takes in the workspaces on disk. One that twice fails to recover is left as it is.
    pub(super) fn recover(&self, repo: &Repository) {
        let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut numbers: Vec<usize> =
            entries.filter_map(|e| e.file_name().to_str()?.parse().ok()).collect();
        numbers.sort_unstable();
        let mut shelf = self.shelf();
        for number in numbers {
            shelf.made = number;
            let mut bench = Bench::new(self.folder.join(number.to_string()));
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

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }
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
