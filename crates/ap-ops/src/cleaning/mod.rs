//! Keeping disk use bounded, and `ap clean`, which frees the rest. No link is ever followed.

mod logs;
mod workspaces;

pub use logs::{trim_history, trim_logs};
pub use workspaces::free_abandoned_workspaces;

use std::fmt;
use std::path::{Path, PathBuf};

use ap_git::{Git, Repository};
use ap_process::{Environment, Scratch};
use ap_store::{At, Error, Home, Project, Result};
use serde::Serialize;
use walkdir::WalkDir;

/// What to clean, beyond a project's idle workspaces and the logs of its earlier runs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clean {
    /// Also drop the files of attempts that never landed, where their run or project is over.
    pub attempts: bool,
    pub dry_run: bool,
}

/// What became of one thing.
#[derive(Debug, Serialize)]
pub struct Item {
    pub what: String,
    pub path: PathBuf,
    /// `None` for what git stores.
    pub bytes: Option<u64>,
    /// Why it was not freed.
    pub kept: Option<String>,
    /// Where the unlanded work that it held is now.
    pub pinned: Option<String>,
}

impl Item {
    fn of(what: &str, path: &Path) -> Self {
        let bytes = Some(size_of(path));
        Self { what: what.into(), path: path.into(), bytes, kept: None, pinned: None }
    }

    fn kept(self, why: impl ToString) -> Self {
        Self { kept: Some(why.to_string()), ..self }
    }
}

impl Clean {
    /// A project whose state is damaged keeps its logs and attempts, as they may help to mend it.
    pub fn project(self, home: &Home, project: &Project) -> Vec<Item> {
        let state = project.current().state();
        let mut env = Environment::inherited();
        if let Ok(Some(state)) = &state {
            env = state.launch.restore(&env);
        }
        let repo = Repository::discover(&Git::new(env.iter()), project.root()).ok();
        let mut items = self.workspaces(&home.workspaces(project), repo.as_ref());
        let opened = Some(home.opened(project)).filter(|folder| folder.exists());
        let why = "they may hold your own work, so only you can delete them";
        items.extend(opened.map(|folder| Item::of("folders from `ap open`", &folder).kept(why)));
        let Ok(state) = state else { return items };
        items.extend(self.logs(project));
        items.extend(state.iter().flat_map(|state| self.attachments(project, &state.run)));
        if let Some(repo) = repo {
            let mut over = project.past_runs();
            match state.map(|state| state.run) {
                Some(run) if run.is_finished() => over.push(run.id),
                Some(run) => {
                    let open = attempts(&repo, &[run.id]).0;
                    items.extend(open.map(|item| item.kept("their run is not finished")));
                }
                None => {}
            }
            items.extend(self.attempts(&repo, &over));
        }
        items
    }

    /// What belongs to no project any more.
    pub fn leftovers(self, home: &Home) -> Vec<Item> {
        if !self.dry_run {
            Scratch::remove_abandoned(&std::env::temp_dir());
        }
        workspaces::ownerless_pools(home).iter().flat_map(|pool| self.ownerless(pool)).collect()
    }

    /// Takes a project off the list. Its own files stay, and running it again puts it back.
    pub fn forget(self, home: &Home, project: &Project) -> Result<Vec<Item>> {
        let path = project.root().display();
        if !home.projects()?.contains(project) {
            return Err(Error::Refused(format!("{path} is not listed; see `ap status --all`")));
        }
        if project.runner_is_alive() {
            let kill = project.command_line("kill");
            return Err(Error::Refused(format!("{path} is being worked on; first run `{kill}`")));
        }
        let repo = project.repository().ok();
        let items =
            self.workspaces(&home.workspaces(project), repo.as_ref().filter(|_| !is_gone(project)));
        if !self.dry_run {
            home.forget(project)?;
        }
        Ok(items)
    }

    /// Those that only earlier runs have used. A queued goal may need any of them.
    fn attachments(self, project: &Project, run: &ap_core::Run) -> Vec<Item> {
        if !project.queue(run).is_ok_and(|queue| queue.goals.is_empty()) {
            return Vec::new();
        }
        let used =
            Vec::from_iter(run.inputs.attachments.iter().map(|it| project.attachment_path(it)));
        let unused =
            files_under(&project.attachments_dir()).filter(|(path, _)| !used.contains(path));
        let free = |(path, _): (PathBuf, _)| {
            let item = Item::of("an earlier run's attachment", &path);
            self.free(item, || std::fs::remove_file(&path).at(&path))
        };
        unused.map(free).collect()
    }

    fn attempts(self, repo: &Repository, runs: &[String]) -> Option<Item> {
        let (item, names) = attempts(repo, runs);
        if !self.attempts {
            return Some(item?.kept("only `ap clean --attempts` drops them"));
        }
        item.map(|item| self.free(item, || Ok(repo.unpin(&names)?)))
    }

    fn free(self, item: Item, remove: impl FnOnce() -> Result<()>) -> Item {
        match if self.dry_run { Ok(()) } else { remove() } {
            Ok(()) => item,
            Err(error) => item.kept(error),
        }
    }
}

/// The pinned attempts of these runs. Other projects of the same repository have pins too.
fn attempts(repo: &Repository, runs: &[String]) -> (Option<Item>, Vec<String>) {
    let mut names: Vec<String> =
        repo.pins("").unwrap_or_default().into_iter().map(|pin| pin.name).collect();
    names.retain(|name| {
        name.split_once("/attempts/").is_some_and(|(run, _)| runs.iter().any(|it| it == run))
    });
    let item = (!names.is_empty()).then(|| Item {
        what: format!("pinned attempts ({})", names.len()),
        path: "refs/ap/".into(),
        bytes: None,
        kept: None,
        pinned: None,
    });
    (item, names)
}

/// Not when it merely cannot be read.
fn is_gone(project: &Project) -> bool {
    project.current().state_path().try_exists().is_ok_and(|exists| !exists)
}

/// The regular files at or under `path`, with their metadata.
fn files_under(path: &Path) -> impl Iterator<Item = (PathBuf, std::fs::Metadata)> + use<> {
    let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(|entry| entry.metadata().ok().map(|metadata| (entry.into_path(), metadata)))
}

fn size_of(path: &Path) -> u64 {
    files_under(path).map(|(_, metadata)| metadata.len()).sum()
}

/// A number of bytes, as people read it.
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [("GB", 1_u64 << 30), ("MB", 1 << 20), ("kB", 1 << 10)];
        f.pad(&match units.into_iter().find(|(_, size)| self.0 >= *size) {
            Some((unit, size)) => format!("{:.1} {unit}", self.0 as f64 / size as f64),
            None => format!("{} B", self.0),
        })
    }
}
