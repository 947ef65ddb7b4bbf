//! File operations for folders that an agent has had its hands on. None follows a link.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{At, Result};

/// Removes whatever is at `path`, if anything, read-only folders included.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            restore_access(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(error) => Err(error),
    };
    unless_absent(removed).map(drop).at(path)
}

pub(crate) fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Lets the owner read every file and change every folder under `path`, as far as it can. What it
/// cannot mend shows in the error of the operation that is tried next.
pub(crate) fn restore_access(path: &Path) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    let needed = if metadata.is_dir() { 0o700 } else { 0o400 };
    let mode = metadata.permissions().mode();
    if !metadata.is_symlink() && mode & needed != needed {
        let _ = fs::set_permissions(path, Permissions::from_mode(mode | needed));
    }
    if metadata.is_dir() {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            restore_access(&entry.path());
        }
    }
}

pub(crate) fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

/// Makes `root/relative` a folder that is reached through no link, replacing what is in the way.
pub(crate) fn make_real_folder(root: &Path, relative: &Path) -> Result<()> {
    let mut path = root.to_owned();
    for name in relative {
        path.push(name);
        if !is_real_folder(&path) {
            remove(&path)?;
            fs::create_dir(&path).at(&path)?;
        }
    }
    Ok(())
}

/// Writes a file, making the folders above it.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).at(path)?;
    fs::write(path, contents).at(path)
}

/// Puts a file in place in one step, for readers that may be at work on other threads.
pub(crate) fn replace(path: &Path, contents: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let draft = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    fs::write(&draft, contents).at(path)?;
    draft.persist(path).map(drop).map_err(io::Error::from).at(path)
}
