//! A job's log: bounded, masked, and free of terminal escapes.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use ap_guard::{LineMasker, printable};
use ap_process::BoundedLog;
use ap_store::At;
use ap_store::logs::LOG_BYTES;

use super::{Done, SharedResources};

pub(super) struct Log<'a> {
    shared: &'a SharedResources,
    file: BoundedLog,
    masker: LineMasker,
}

impl<'a> Log<'a> {
    /// `name` is a path under `logs/`.
    pub(super) fn create(shared: &'a SharedResources, name: &str) -> Done<Self> {
        let path = shared.log_path(name);
        let file = BoundedLog::create(&path, LOG_BYTES).at(&path)?;
        Ok(Self { shared, file, masker: LineMasker::default() })
    }

    /// A log that cannot be written is no reason to stop the work.
    pub(super) fn write(&mut self, text: &str) {
        let mut lines = String::with_capacity(text.len() + 1);
        for line in printable(text).split('\n') {
            lines += &self.masker.mask(&self.shared.secrets, line);
            lines.push('\n');
        }
        let _ = self.file.write(&lines);
    }

    pub(super) fn tail(&self, bytes: usize) -> String {
        self.file.tail(bytes)
    }

    pub(super) fn finish(self) {
        let _ = self.file.finish();
    }
}

/// The start and the end of a log, with a pointer to the whole where the middle is cut.
pub(super) fn excerpt(path: &Path, bytes: u64) -> String {
    let read = |from: u64, length: u64| {
        let mut part = Vec::new();
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(from))?;
        file.take(length).read_to_end(&mut part)?;
        std::io::Result::Ok(String::from_utf8_lossy(&part).into_owned())
    };
    let size = path.metadata().map_or(0, |file| file.len());
    let (head, tail) = (bytes / 4, bytes - bytes / 4);
    if size <= bytes {
        return read(0, size).unwrap_or_default();
    }
    let (start, end) =
        (read(0, head).unwrap_or_default(), read(size - tail, tail).unwrap_or_default());
    format!("{start}\n[{} bytes cut; the whole log is {}]\n{end}", size - bytes, path.display())
}
