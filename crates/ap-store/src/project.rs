//! Where a project keeps its run: the `.ap/` folder.

use std::fs;
use std::path::{Path, PathBuf};

use ap_core::Job;
use ap_files::durable;

use crate::Home;
use crate::error::{At, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
}

impl Project {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The nearest folder of this repository that has a `.ap/`, or else `folder` itself.
    pub fn find(home: &Home, folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().at(folder)?;
        let home = home.path().canonicalize().ok();
        let top = folder.ancestors().position(|above| above.join(".git").exists()).unwrap_or(0);
        let mut projects = folder.ancestors().take(top + 1).map(Self::at);
        let found = projects.find(|project| project.dir().is_dir() && Some(project.dir()) != home);
        Ok(found.unwrap_or_else(|| Self::at(&folder)))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A short name that stays the same for this folder, for paths and URLs.
    pub fn key(&self) -> String {
        ap_files::digest::of([self.root.as_os_str().as_encoded_bytes()])[..12].into()
    }

    pub fn dir(&self) -> PathBuf {
        self.root.join(".ap")
    }

    /// The files of the current run.
    pub fn current(&self) -> RunFolder {
        RunFolder(self.dir())
    }

    pub fn history_dir(&self) -> PathBuf {
        self.dir().join("history")
    }

    /// The ids of earlier runs, newest first.
    pub fn past_runs(&self) -> Vec<String> {
        let entries = fs::read_dir(self.history_dir()).into_iter().flatten().flatten();
        let mut ids: Vec<String> = entries.flat_map(|e| e.file_name().into_string()).collect();
        ids.sort_by(|a, b| b.cmp(a));
        ids
    }

    /// `None` unless `id` is one of [`Self::past_runs`].
    pub fn past(&self, id: &str) -> Option<RunFolder> {
        let known = self.past_runs().iter().any(|past| past == id);
        known.then(|| RunFolder(self.history_dir().join(id)))
    }

    /// One line for each notification of this run that could not be delivered.
    pub fn notify_log(&self) -> PathBuf {
        self.current().logs().join("notify.log")
    }

    pub(crate) fn inbox(&self) -> PathBuf {
        self.dir().join("inbox")
    }

    pub(crate) fn create(&self) -> Result<()> {
        fs::create_dir_all(self.inbox()).at(&self.inbox())?;
        let ignore = self.dir().join(".gitignore");
        if !ignore.exists() {
            durable::write(&ignore, b"*\n").at(&ignore)?;
        }
        Ok(())
    }
}

/// The files of one run: `.ap/` for the current one, `.ap/history/ID/` for an earlier one.
#[derive(Debug, Clone)]
pub struct RunFolder(pub(crate) PathBuf);

impl RunFolder {
    pub fn state_path(&self) -> PathBuf {
        self.0.join("state.json")
    }

    pub fn events_path(&self) -> PathBuf {
        self.0.join("events.jsonl")
    }

    pub fn summary_path(&self) -> PathBuf {
        self.0.join("summary.md")
    }

    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    /// The logs of one task, or with `None` those of the run's other jobs. Names sort by time.
    pub fn logs_of(&self, task: Option<&str>) -> PathBuf {
        self.logs().join(log_folder(task))
    }
}

/// A job's log, as a path under `logs/` without its ending. An agent writes `STEM.log` and is given
/// `STEM.prompt.md`; commands write `STEM-1.log`, `STEM-2.log` and so on.
pub fn log_stem(job: &Job) -> String {
    format!("{}/{:05}-{}", log_folder(job.work().task()), job.id, job.work().name())
}

fn log_folder(task: Option<&str>) -> String {
    task.map_or("run".into(), |task| format!("tasks/{task}"))
}
