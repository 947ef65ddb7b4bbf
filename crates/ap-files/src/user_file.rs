//! Files that people write: reading them as text, and saying where they are wrong.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// What is wrong with a file, and where.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct FileError {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: String,
}

impl FileError {
    pub fn new(path: &Path, line: Option<usize>, cause: impl Into<String>) -> Self {
        Self { path: path.into(), line, cause: cause.into() }
    }
}

/// The text of a file of at most `limit` bytes, with `\n` line ends. `None` if there is no file.
pub fn read(path: &Path, limit: usize) -> Result<Option<String>, FileError> {
    let bytes = match read_start(path, limit + 1) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(FileError::new(path, None, format!("cannot read it: {error}"))),
    };
    if bytes.len() > limit {
        let cause = format!("the file is over the limit of {} MiB; shorten it", limit >> 20);
        return Err(FileError::new(path, None, cause));
    }
    let (text, damaged) = decode(&bytes);
    let (flaw, cause) = if damaged {
        (char::REPLACEMENT_CHARACTER, "this is not UTF-8 text; save the file as UTF-8")
    } else {
        ('\0', "this line holds a NUL byte; remove it, or save the file as UTF-8 text")
    };
    match text.find(flaw) {
        Some(at) => Err(FileError::new(path, Some(line_at(&text, at)), cause)),
        None => Ok(Some(text)),
    }
}

/// Up to `limit` bytes of a file that is worth having even if cut or damaged.
pub fn read_lossy(path: &Path, limit: usize) -> Option<String> {
    // Opening a named pipe would wait for ever.
    let bytes = path.is_file().then(|| read_start(path, limit))?.ok()?;
    Some(decode(&bytes).0)
}

fn read_start(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    (text.replace("\r\n", "\n").replace('\r', "\n"), damaged)
}

/// The number, from 1, of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}
