//! Finding a log by its name, and reading a part of it at a cost that its size does not change.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use ap_core::Job;
use ap_store::RunFolder;
use ap_store::logs::{LogFile, LogKind};

/// The name is looked up among the run's logs, and never opened as a path.
pub fn locate(folder: &RunFolder, name: &str) -> Option<LogFile> {
    files(folder, task_of(name)).into_iter().find(|log| log.name == name)
}

/// None if their folder is a link, as it may be in a stranger's repository.
pub fn files(folder: &RunFolder, task: Option<&str>) -> Vec<LogFile> {
    let mut below_run = folder.logs_of(task);
    while below_run.starts_with(folder.logs()) {
        if below_run.is_symlink() || !below_run.pop() {
            return Vec::new();
        }
    }
    folder.log_files(task)
}

/// The log to which a job is writing, or wrote last.
pub fn latest_of(folder: &RunFolder, job: &Job) -> Option<LogFile> {
    let mut all = files(folder, job.work().task()).into_iter();
    all.rfind(|log| log.job == job.id && log.kind != LogKind::Prompt)
}

/// The start of the command whose output this is. Such a log begins with it.
pub fn command_of(log: &LogFile) -> Option<String> {
    const MOST_BYTES: u64 = 400;
    let file = (log.kind == LogKind::Command).then(|| File::open(&log.path).ok())??;
    let line = BufReader::new(file.take(MOST_BYTES)).split(b'\n').next()?.ok()?;
    Some(ap_files::text::shortened(String::from_utf8_lossy(&line).strip_prefix("$ ")?, 80))
}

pub fn task_of(name: &str) -> Option<&str> {
    Some(name.strip_prefix("tasks/")?.split_once('/')?.0)
}

pub struct Window {
    pub text: String,
    pub range: Range<u64>,
    pub size: u64,
}

impl Window {
    /// How much later than asked a window may start.
    pub const LEEWAY: u64 = 1024;

    /// About `bytes` that end at `end`, or at the end of the file. Where it can, a window starts
    /// with a whole line; the one that ends there holds the rest.
    pub fn read(path: &Path, end: Option<u64>, bytes: u64) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let end = end.map_or(size, |end| end.min(size));
        let start = end.saturating_sub(bytes);
        let mut part = vec![0; (end - start) as usize];
        file.read_exact_at(&mut part, start)?;
        let line_break = part.iter().take(Self::LEEWAY as usize).position(|&byte| byte == b'\n');
        let next_line = line_break.map(|at| at + 1).filter(|&at| at < part.len());
        let next_character = || part.iter().take(3).take_while(|&&byte| byte >> 6 == 0b10).count();
        let skipped = if start == 0 { 0 } else { next_line.unwrap_or_else(next_character) };
        let text = ap_guard::printable(&String::from_utf8_lossy(&part[skipped..]));
        Ok(Self { text, range: start + skipped as u64..end, size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paging_back_shows_every_character_once() {
        let whole = format!("{}{}", "一行 line\n".repeat(40), "长".repeat(100));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &whole).unwrap();
        let (mut seen, mut end) = (String::new(), None);
        while end != Some(0) {
            let window = Window::read(file.path(), end, 50).unwrap();
            seen.insert_str(0, &window.text);
            end = Some(window.range.start);
        }
        assert_eq!(seen, whole);
    }
}
