//! Which of the user's own files are kept from jobs, and which parts of them jobs need after all.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ap_files::user_file;
use ap_process::{Denial, JobHome, Occupant, PACKAGE_FOLDERS, PolicyBuilder, Remedy, real_path};
use ap_store::env_files;

use super::{Done, SharedResources};

/// Searching for every job would be slow, and searching once would miss a file made in mid-run.
const SEARCH_AGAIN_AFTER: Duration = Duration::from_secs(20);

/// The paths that the last search found, and when it was made.
#[derive(Default)]
pub(super) struct PrivatePaths(Mutex<Option<(Instant, Vec<PathBuf>)>>);

impl SharedResources {
    /// A workspace borrows the objects in the user's git folder, and prompts point into `.ap/`.
    pub(super) fn keep_private(&self, policy: PolicyBuilder) -> PolicyBuilder {
        let mut last = self.private_paths.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(searched, _)| searched.elapsed() > SEARCH_AGAIN_AFTER);
        let (_, paths) = last.get_or_insert_with(|| (Instant::now(), self.find_private_paths()));
        policy.private(&*paths).readable([self.repo.common_dir(), &self.project.dir()])
    }

    /// `None` if jobs work in the user's own home, which they may write to anyway.
    pub(super) fn home_of(&self, occupant: Occupant) -> Done<Option<Arc<JobHome>>> {
        let (sandbox, home) = (&self.config.sandbox, self.env.get("HOME").map(Path::new));
        let is_open = |home: &Path| sandbox.writable.iter().any(|folder| home.starts_with(folder));
        if !sandbox.enabled || home.is_some_and(is_open) {
            return Ok(None);
        }
        self.job_homes.catch_up(occupant)?;
        Ok(self.job_homes.of(occupant)?)
    }

    /// Whether this refusal is the first to show that the project's jobs need a `/tmp` of their own.
    pub(super) fn gives_own_tmp_after(&self, denial: &Denial) -> bool {
        denial.remedy == Remedy::Writable("/tmp".into()) && self.job_homes.note_need_of_own_tmp()
    }

    /// A hook may be a link into the checkout, and hook managers run the copy of themselves that
    /// is installed there.
    pub(super) fn files_for_hooks(&self) -> Vec<PathBuf> {
        let folders = [self.repo.top(), self.project.root()];
        let packages = folders.into_iter().flat_map(|at| PACKAGE_FOLDERS.map(|name| at.join(name)));
        let hooks = self.repo.hooks().into_iter().flatten().map(|hook| real_path(&hook.path));
        let with_helpers = hooks.map(|hook| match hook.parent() {
            Some(folder) if !folders.contains(&folder) => folder.to_owned(),
            _ => hook,
        });
        packages.chain(with_helpers).collect()
    }

    fn find_private_paths(&self) -> Vec<PathBuf> {
        let root = self.project.root();
        let mut paths = self.checkouts();
        paths.extend(env_files::of_checkout(root));
        paths.extend(env_files::of_neighbours(root));
        // Other workspaces hold copies of other projects' secrets.
        paths.extend([self.home.all_workspaces(), self.home.all_opened()]);
        paths.extend(self.roster.login_files(self.agents.values()));
        paths.extend(Some(self.repo.common_dir().join("config")).filter(|it| self.holds_login(it)));
        paths
    }

    /// Hiding a whole checkout costs one rule, and also covers what the user writes there later. A
    /// checkout that holds the home folder holds the user's tools too, so it cannot be hidden.
    fn checkouts(&self) -> Vec<PathBuf> {
        let git_folder = self.repo.common_dir();
        let main_checkout = git_folder.parent().filter(|_| git_folder.ends_with(".git"));
        let home = self.env.get("HOME").map(|home| real_path(home.as_ref()));
        let holds_home = |folder: &Path| home.as_ref().is_some_and(|home| home.starts_with(folder));
        let checkouts = [self.repo.top(), self.project.root()].into_iter().chain(main_checkout);
        checkouts.filter(|folder| !holds_home(folder)).map(Into::into).collect()
    }

    /// A remote's address may hold a token, and CI systems put one into `http.extraheader`.
    fn holds_login(&self, git_config: &Path) -> bool {
        let text = user_file::read_lossy(git_config, 1 << 20).unwrap_or_default();
        text.to_ascii_lowercase().contains("extraheader") || self.secrets.mask(&text) != text
    }
}
