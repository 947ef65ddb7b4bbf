//! The bounds on a run's logs and on the history.

use std::fs;
use std::path::{Path, PathBuf};

use ap_core::Run;
use ap_files::durable;
use ap_files::links::is_really_within;
use ap_store::{At, Project, log_stem};

use super::{Clean, Item, files_under, size_of};

/// Earlier runs whose state, timeline and summary are kept.
const PAST_RUNS: usize = 200;
const REMOVED: &str = "[This log was removed to keep the run's logs within limits.max_log_mb]\n";
/// A file takes up a block however short it is.
const BLOCK: u64 = 4096;

/// Empties the logs of settled tasks, then the others, oldest first, until all fit in `bytes`.
/// Those of running jobs stay.
pub fn trim_logs(project: &Project, run: &Run, bytes: u64) {
    let logs = project.current().logs();
    let mut files: Vec<_> = files_under(&logs).collect();
    let mut total: u64 = files.iter().map(|(_, file)| file.len()).sum();
    if total <= bytes || !is_really_within(project.root(), &logs) {
        return;
    }
    let running: Vec<PathBuf> = run.jobs.iter().map(|job| logs.join(log_stem(job))).collect();
    let is_running = |path: &Path| {
        let begins = |stem: &PathBuf| path.to_string_lossy().starts_with(&*stem.to_string_lossy());
        running.iter().any(begins)
    };
    // The runner's own logs, at the top, are open for appending and have their own bounds.
    files.retain(|(path, file)| {
        file.len() > BLOCK && path.parent() != Some(&logs) && !is_running(path)
    });
    files.sort_by_cached_key(|(path, file)| {
        let task = path.parent().and_then(|folder| run.task(folder.file_name()?.to_str()?));
        (!task.is_some_and(|task| task.status.is_settled()), file.modified().ok())
    });
    for (path, file) in files {
        if total > bytes && durable::write(&path, REMOVED.as_bytes()).is_ok() {
            total -= file.len() - REMOVED.len() as u64;
        }
    }
}

/// Keeps the logs of as many of the latest runs as fit in `bytes`.
pub fn trim_history(project: &Project, bytes: u64) {
    let mut total = 0;
    for (age, folder) in past_folders(project).enumerate() {
        let logs = folder.join("logs");
        total += size_of(&logs);
        if age >= PAST_RUNS {
            let _ = fs::remove_dir_all(folder);
        } else if total > bytes {
            let _ = fs::remove_dir_all(logs);
        }
    }
}

/// Newest first. A repository can bring its own `.ap/`, with links in it.
fn past_folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    let folders = project.past_runs().into_iter().map(|id| project.history_dir().join(id));
    folders.filter(|folder| is_really_within(project.root(), folder))
}

impl Clean {
    pub(super) fn logs(self, project: &Project) -> Vec<Item> {
        let logs = past_folders(project).map(|folder| folder.join("logs"));
        let logs: Vec<PathBuf> =
            logs.filter(|logs| is_really_within(project.root(), logs)).collect();
        let earlier = Item {
            what: format!("logs of earlier runs ({})", logs.len()),
            path: project.history_dir(),
            bytes: Some(logs.iter().map(|logs| size_of(logs)).sum()),
            kept: None,
            pinned: None,
        };
        let remove = || logs.iter().try_for_each(|logs| fs::remove_dir_all(logs).at(logs));
        let current = Item::of("logs", &project.current().logs()).kept("they are the latest run's");
        [self.free(earlier, remove), current]
            .into_iter()
            .filter(|item| item.bytes > Some(0))
            .collect()
    }
}
