//! Freeing workspaces. Work in them is pinned first; where it cannot be, they stay.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ap_files::links::is_really_within;
use ap_git::Repository;
use ap_store::{Home, Project};
use ap_workspaces::{IdleWorkspace, workspace_folders};

use super::{Clean, Item, is_gone};

/// After this long without a run, a project's warm build output is not worth its space.
const DORMANT: Duration = Duration::from_hours(30 * 24);

impl Clean {
    /// Without `repo`, nothing can be pinned.
    pub(super) fn workspaces(self, pool: &Path, repo: Option<&Repository>) -> Vec<Item> {
        if pool.is_symlink() {
            return vec![Item::of("workspaces", pool).kept("it is a link")];
        }
        let freed = workspace_folders(pool).map(|(_, it)| self.workspace(pool, &it, repo));
        let mut items: Vec<Item> = freed.collect();
        let homes = pool.join(Home::JOB_HOMES);
        if homes.exists() && items.iter().all(|item| item.kept.is_none()) {
            items.push(self.free(Item::of("jobs' caches", &homes), || {
                ap_process::remove_folder(&homes);
                Ok(())
            }));
        }
        items
    }

    pub(super) fn ownerless(self, pool: &Path) -> Vec<Item> {
        let items = self.workspaces(pool, None);
        // Only lock files and links are left, and no runner is left to take them.
        if !self.dry_run && items.iter().all(|item| item.kept.is_none()) {
            let entries = fs::read_dir(pool).into_iter().flatten().flatten().map(|it| it.path());
            let locks = entries.filter(|path| {
                path.is_symlink() || path.extension().is_some_and(|it| it == "lock")
            });
            locks.for_each(|lock| drop(fs::remove_file(lock)));
            let _ = fs::remove_dir(pool);
        }
        items
    }

    fn workspace(self, pool: &Path, folder: &Path, repo: Option<&Repository>) -> Item {
        let mut item = Item::of("workspace", folder);
        if !is_really_within(pool, folder) {
            return item.kept("it is a link or a file, not a workspace of ap");
        }
        let mut idle = match IdleWorkspace::take(folder) {
            Ok(Some(idle)) => idle,
            Ok(None) => return item.kept("a run is using it"),
            Err(error) => return item.kept(error),
        };
        match (idle.promised_pin(), repo) {
            (Some(pin), Some(repo)) => {
                item = self.free(item, || idle.pin(repo));
                item.pinned = item.kept.is_none().then(|| format!("refs/ap/{pin}"));
            }
            (None, Some(repo)) => item = self.free(item, || idle.pin(repo)),
            (Some(_), None) if !self.attempts => {
                if !self.dry_run {
                    idle.remove_copies();
                }
                let why = "it holds unlanded work of a project that is gone; copy what you need, \
                           then `ap clean --attempts` drops it";
                return item.kept(why);
            }
            _ => {}
        }
        if item.kept.is_some() { item } else { self.free(item, || idle.remove()) }
    }
}

/// Frees what projects that are gone or long unused have left, copied secrets included.
pub fn free_abandoned_workspaces(home: &Home) {
    let clean = Clean::default();
    ownerless_pools(home).iter().for_each(|pool| drop(clean.ownerless(pool)));
    for project in home.projects().into_iter().flatten().filter(is_dormant) {
        clean.workspaces(&home.workspaces(&project), None);
    }
}

pub(super) fn ownerless_pools(home: &Home) -> Vec<PathBuf> {
    // Listed before the registry is read, since a project registers before it makes its pool.
    let pools: Vec<_> =
        fs::read_dir(home.all_workspaces()).into_iter().flatten().flatten().collect();
    let Ok(projects) = home.projects() else { return Vec::new() };
    let owned: HashSet<PathBuf> =
        projects.iter().filter(|it| !is_gone(it)).map(|it| home.workspaces(it)).collect();
    pools.iter().map(|pool| pool.path()).filter(|pool| !owned.contains(pool)).collect()
}

fn is_dormant(project: &Project) -> bool {
    let saved = project.current().state_path().metadata().and_then(|file| file.modified());
    saved.is_ok_and(|saved| saved.elapsed().is_ok_and(|age| age > DORMANT))
}
