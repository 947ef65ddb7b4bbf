//! The lock that says "no process of an earlier job is still at work here".

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::tree::{Family, Mark};
use crate::{Cancel, Error};

/// Starts each line of a lock file, and names the format.
const RECORD: &str = "job-v1 ";
/// Starts the line of a process that a supervisor has seen, where marks cannot be relied on.
const PROCESS: &str = "process-v1 ";

/// An exclusive lock on a file, held until the last clone is dropped and the last supervisor that
/// was given it ends.
///
/// The file lists the jobs that run under it. Whoever takes the lock next ends any that are still
/// listed, which happens only if their runner was killed. Keep the file where jobs cannot write,
/// and never unlink it.
#[derive(Clone, Debug)]
pub struct Lock(Arc<Held>);

#[derive(Debug)]
struct Held {
    file: File,
    running_jobs: Mutex<usize>,
}

impl Lock {
    /// Takes the lock if it is free. Creates the file and its folder.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>, Error> {
        Self::take(path).map_err(Error::during(format!("lock {}", path.display())))
    }

    /// Waits for the lock; `None` if cancelled first.
    pub fn acquire(path: &Path, cancel: &Cancel) -> Result<Option<Self>, Error> {
        loop {
            // A blocking `flock` could not be cancelled.
            let lock = Self::try_acquire(path)?;
            if lock.is_some() || cancel.wait(Duration::from_millis(10)) {
                return Ok(lock);
            }
        }
    }

    fn take(path: &Path) -> io::Result<Option<Self>> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().read(true).append(true).create(true).open(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        let held = Held { file, running_jobs: Mutex::new(0) };
        Ok(held.end_leftovers()?.then(|| Self(Arc::new(held))))
    }

    /// Called before the job starts, so that no process exists without its record.
    pub(crate) fn record(&self, Mark(mark): Mark) -> io::Result<Record> {
        let mut running = self.running_jobs();
        (&self.0.file).write_all(format!("{RECORD}{mark}\n").as_bytes())?;
        *running += 1;
        Ok(Record(self.clone()))
    }

    pub(crate) fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.file.as_fd()
    }

    fn running_jobs(&self) -> MutexGuard<'_, usize> {
        self.0.running_jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For a supervisor, which has the lock's file. A lost line only makes a later search less thorough.
pub(crate) fn note_processes(mut file: &File, processes: &[String]) {
    let lines: String = processes.iter().map(|process| format!("{PROCESS}{process}\n")).collect();
    let _ = file.write_all(lines.as_bytes());
}

impl Held {
    /// Says whether all are gone. While one cannot be killed, the lock counts as taken.
    fn end_leftovers(&self) -> io::Result<bool> {
        let mut records = Vec::new();
        (&self.file).read_to_end(&mut records)?;
        let records = String::from_utf8_lossy(&records);
        let marks = records.lines().filter_map(|line| Mark::parse(line.strip_prefix(RECORD)?));
        let mut family = Family::new(marks);
        records
            .lines()
            .filter_map(|line| line.strip_prefix(PROCESS))
            .for_each(|it| family.recall(it));
        let gone = family.sweep();
        if gone && !records.is_empty() {
            self.file.set_len(0)?;
        }
        Ok(gone)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is starting holds a copy until its
        // `exec`.
        let _ = self.file.unlock();
    }
}

/// A job's line in the lock file. Dropped when the job's processes are gone.
#[derive(Debug)]
pub(crate) struct Record(Lock);

impl Drop for Record {
    fn drop(&mut self) {
        let mut running = self.0.running_jobs();
        *running -= 1;
        if *running == 0 {
            // A line left behind costs the next holder one search, no more.
            let _ = self.0.0.file.set_len(0);
        }
    }
}
