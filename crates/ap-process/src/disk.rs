//! Free disk space.

use std::io;
use std::path::Path;

/// The bytes that an ordinary user can still write where `path` is, or will be once it is created.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let path = std::path::absolute(path)?;
    let disk = rustix::fs::statvfs(path.ancestors().find(|path| path.exists()).unwrap_or(&path))?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}
