//! Finding and reading a run's logs. They were masked and made printable when they were written.

use std::fs::{self, DirEntry};
use std::path::PathBuf;

use ap_core::JobId;
use ap_process::LogFollower;

use crate::RunFolder;

/// The most that one log file holds.
pub const LOG_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogFile {
    /// Its path under `logs/`, as in [`ap_core::CommandResult::log`].
    pub name: String,
    pub path: PathBuf,
    pub job: JobId,
    /// The [`ap_core::Work::name`] of its job.
    pub work: String,
    /// Which of the job's commands, or which part of a review; counted from 1.
    pub number: u32,
    pub kind: LogKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogKind {
    /// The output of a gate, a check, a hook or a `setup` command.
    Command,
    /// What an agent was given.
    Prompt,
    /// What an agent did.
    Agent,
}

impl RunFolder {
    /// The logs of one task, or with `None` those of the run's other jobs, oldest first.
    /// Links are left out, so a log that is picked from this list by name lies within `logs/`.
    pub fn log_files(&self, task: Option<&str>) -> Vec<LogFile> {
        if task.is_some_and(|task| task.contains('/') || task == "..") {
            return Vec::new();
        }
        let entries = fs::read_dir(self.logs_of(task)).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.filter_map(|entry| self.log_file(&entry)).collect();
        files.sort_by_key(|file| (file.job, file.kind != LogKind::Command, file.number, file.kind));
        files
    }

    /// Reads a name that [`crate::log_stem`] describes.
    fn log_file(&self, entry: &DirEntry) -> Option<LogFile> {
        entry.file_type().ok().filter(fs::FileType::is_file)?;
        let (path, file_name) = (entry.path(), entry.file_name().into_string().ok()?);
        let (stem, kind) = match file_name.split_once('.')? {
            (stem, "prompt.md") => (stem, LogKind::Prompt),
            (stem, "log") => (stem, LogKind::Agent),
            _ => return None,
        };
        let mut parts = stem.split('-');
        let (job, work) = (parts.next()?.parse().ok()?, parts.next()?);
        // Runs of format 1 named the logs of this job after another word.
        let work = if work == "bite" { "old_code" } else { work }.into();
        let (kind, number) = match parts.next().map(|last| (last.strip_prefix("part"), last)) {
            None => (kind, 1),
            Some((Some(part), _)) => (kind, part.parse().ok()?),
            Some((None, command)) => (LogKind::Command, command.parse().ok()?),
        };
        let name = path.strip_prefix(self.logs()).ok()?.to_str()?.into();
        Some(LogFile { name, path, job, work, number, kind })
    }
}

impl LogFile {
    /// Reads it from the start, and then what is added.
    pub fn follow(&self) -> LogFollower {
        LogFollower::new(&self.path, LOG_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use crate::Project;

    #[test]
    fn logs_are_listed_in_the_order_they_were_written_without_links_or_strays() {
        let in_order = [
            "00002-implement-1.log",
            "00002-implement.prompt.md",
            "00002-implement.log",
            "00003-check-2.log",
            "00003-check-10.log",
            "99999-review.log",
            "99999-review-part2.prompt.md",
            "99999-review-part2.log",
            "100000-implement.log",
        ];
        let root = tempfile::tempdir().unwrap();
        let run = Project::at(root.path()).current();
        let folder = run.logs_of(Some("api"));
        std::fs::create_dir_all(&folder).unwrap();
        for name in in_order.iter().chain(&["00003-check-2.new", "notes.log"]) {
            std::fs::write(folder.join(name), "").unwrap();
        }
        std::os::unix::fs::symlink("notes.log", folder.join("00004-check-1.log")).unwrap();

        let names: Vec<_> = run.log_files(Some("api")).into_iter().map(|log| log.name).collect();
        assert_eq!(names, in_order.map(|name| format!("tasks/api/{name}")));
        assert_eq!(run.log_files(Some("../tasks/api")), []);
    }
}
