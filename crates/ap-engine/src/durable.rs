//! Replacing a file so that a crash or a power cut leaves the old content or the new, whole.

use std::fs::File;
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
