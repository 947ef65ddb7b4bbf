//! The folders in which the user works on a task by hand.
//!
//! They belong to no pool. Once the user has been given one, it is only ever read: newer files go
//! into a new folder beside it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ap_core::{Run, Snapshot, Task};
use ap_files::durable;
use ap_git::{Repository, Workspace};
use ap_store::{At, Error, Home, Project, Result, config, stored};
use serde::{Deserialize, Serialize};

use crate::copies;

const RECORD: &str = "opened.json";

/// One task's folders, which are numbered from 1. Nobody else uses them while this value lives.
pub struct TaskFolders<'a> {
    project: &'a Project,
    run: &'a Run,
    task: &'a Task,
    repo: Repository,
    copied: Vec<String>,
    parent: PathBuf,
    _turn: File,
}

/// A folder, and its files at this moment.
pub struct OpenedFolder {
    /// Where the user works.
    pub path: PathBuf,
    pub files: Snapshot,
    /// The user has changed it since it was opened, or last handed in.
    pub has_edits: bool,
    record: Record,
    record_path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    base: String,
    /// The tree that it was opened with, or that was last handed in.
    tree: String,
    /// The task's files from which it was made.
    source: Option<String>,
}

impl stored::Stored for Record {}

impl<'a> TaskFolders<'a> {
    pub fn exist(home: &Home, project: &Project, run: &Run, task: &Task) -> bool {
        parent(home, project, run, task).exists()
    }

    pub fn of(home: &Home, project: &'a Project, run: &'a Run, task: &'a Task) -> Result<Self> {
        let config = config::load(home.path(), Some(project.root()))?.config;
        let copied = config.with_grants(project, &home.grants(project)?).copy;
        let (repo, parent) = (project.repository()?, parent(home, project, run, task));
        let turn = durable::wait_for_lock(&parent.join("lock")).at(&parent)?;
        Ok(Self { project, run, task, repo, copied, parent, _turn: turn })
    }

    /// A folder with the task's latest files, unless the user has edits in an older one.
    pub fn open(&self) -> Result<OpenedFolder> {
        let (base, tree) = self.latest_files()?;
        match self.current()? {
            Some(folder) if folder.has_edits || folder.files.tree == tree => Ok(folder),
            _ => self.create(base, tree),
        }
    }

    /// The folder that the user means by `--done`, with its files pinned. `None` if they only looked
    /// into it, and it has nothing to land or the task has moved on since.
    pub fn to_hand_in(&self) -> Result<Option<OpenedFolder>> {
        let Some(folder) = self.current()? else { return Ok(None) };
        let is_latest = self.task.is_by_hand() || folder.record.source == self.source_commit();
        let has_change = folder.files.tree != self.repo.tree_of(&folder.files.base)?;
        if !(folder.has_edits || (is_latest && has_change)) {
            return Ok(None);
        }
        self.pin(&folder.files.commit).map(|()| Some(folder))
    }

    /// The folder with edits, or else the newest.
    fn current(&self) -> Result<Option<OpenedFolder>> {
        let read = |number: u32| self.read(&self.parent.join(number.to_string())).transpose();
        let mut folders =
            self.numbers().into_iter().filter_map(read).collect::<Result<Vec<_>>>()?;
        if folders.iter().any(|folder| folder.has_edits) {
            folders.retain(|folder| folder.has_edits);
            if let [first, second, ..] = &folders[..] {
                return Err(Error::Refused(format!(
                    "you have edited both {} and {}; put all your work into one, and delete the other",
                    first.path.display(),
                    second.path.display()
                )));
            }
        }
        Ok(folders.pop())
    }

    fn numbers(&self) -> Vec<u32> {
        let entries = fs::read_dir(&self.parent).into_iter().flatten().flatten();
        let mut numbers =
            Vec::from_iter(entries.filter_map(|it| it.file_name().to_str()?.parse().ok()));
        numbers.sort_unstable();
        numbers
    }

    /// `None` if it was never finished, or the user has deleted its files.
    fn read(&self, folder: &Path) -> Result<Option<OpenedFolder>> {
        let record_path = folder.join(RECORD);
        let way_out = || format!("Move {} away, and open the task again", folder.display());
        let Some(record) = stored::read::<Record>(&record_path, way_out)? else { return Ok(None) };
        let workspace = Workspace::open(&self.repo, folder)?;
        if fs::read_dir(workspace.files()).at(folder)?.next().is_none() {
            return Ok(None);
        }
        let ap_git::Snapshot { base, commit, tree } =
            workspace.snapshot_untouched(&record.base, &self.copied)?;
        let (path, has_edits) = (workspace.project_dir(), tree != record.tree);
        let files = Snapshot { base, commit, tree };
        Ok(Some(OpenedFolder { path, files, has_edits, record, record_path }))
    }

    fn create(&self, base: String, tree: String) -> Result<OpenedFolder> {
        let folder = self.parent.join((self.numbers().last().unwrap_or(&0) + 1).to_string());
        let commit = self.repo.snapshot_of(tree.clone(), &base)?.commit;
        self.pin(&commit)?;
        let workspace = Workspace::open(&self.repo, &folder)?;
        workspace.reset(&base, Some(&commit))?;
        copies::provide(self.project.root(), &workspace, &self.copied)?;
        // As git reads the files back, which for a file that is also ignored is not as it wrote them.
        let tree = workspace.snapshot_untouched(&base, &self.copied)?.tree;
        let record =
            Record { base: base.clone(), tree: tree.clone(), source: self.source_commit() };
        let record_path = folder.join(RECORD);
        stored::write(&record_path, &record)?;
        let (path, files) = (workspace.project_dir(), Snapshot { base, commit, tree });
        Ok(OpenedFolder { path, files, has_edits: false, record, record_path })
    }

    fn source(&self) -> Option<&Snapshot> {
        self.task.history.iter().rev().find_map(|attempt| attempt.snapshot.as_ref())
    }

    fn source_commit(&self) -> Option<String> {
        self.source().map(|files| files.commit.clone())
    }

    /// A commit, and the tree of the task's files on top of it.
    fn latest_files(&self) -> Result<(String, String)> {
        let (run, repo) = (self.run, &self.repo);
        if let Some(commit) = &self.task.commit {
            return Ok((commit.clone(), repo.tree_of(commit)?));
        }
        let branch = run.branch.as_ref().filter(|_| run.phase >= ap_core::Phase::Build);
        let tip = branch.map(|name| repo.run_branch(&run.id, name).with_additions(&run.tip));
        let tip = tip.and_then(Result::ok).unwrap_or_else(|| run.tip.clone());
        Ok(match self.source() {
            None => (tip.clone(), repo.tree_of(&tip)?),
            Some(files) if run.unlanded_below(self.task).is_empty() => {
                (tip.clone(), repo.carry(&files.base, &files.commit, &tip)?.tree)
            }
            // Only there does it have the files of its dependencies.
            Some(files) => (files.base.clone(), files.tree.clone()),
        })
    }

    /// Not among the attempts, which `ap clean --attempts` drops.
    fn pin(&self, commit: &str) -> Result<()> {
        Ok(self.repo.pin(&format!("{}/opened/{commit}", self.run.id), commit).map(drop)?)
    }
}

impl OpenedFolder {
    pub fn note_handed_in(self) -> Result<()> {
        stored::write(&self.record_path, &Record { tree: self.files.tree, ..self.record })
    }
}

fn parent(home: &Home, project: &Project, run: &Run, task: &Task) -> PathBuf {
    home.opened(project).join(&run.id).join(task.id())
}
