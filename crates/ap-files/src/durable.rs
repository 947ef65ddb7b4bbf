//! Replacing a file so that a crash or a power cut leaves the old content or the new, whole.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

/// The folder must exist. The new file is readable by its owner alone.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    // The rename itself is only on disk once the folder is.
    File::open(folder)?.sync_all()
}

/// Waits its turn to read and replace a file. The turn lasts as long as the handle.
pub fn wait_for_lock(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let lock = File::options().append(true).create(true).open(path)?;
    lock.lock().map(|()| lock)
}

/// Whether some process holds the file's lock exclusively.
pub fn is_locked(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Bounds a log that is only ever appended to. The part before is kept, until the next time.
pub fn restart_log_over(path: &Path, bytes: u64) {
    if path.metadata().is_ok_and(|log| log.len() > bytes) {
        let _ = std::fs::rename(path, path.with_extension("old.log"));
    }
}
