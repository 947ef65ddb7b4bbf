//! What all the jobs of a runner share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use ap_core::{JobId, McpServer, Run, Setback};
use ap_drivers::{Resolved, Roster};
use ap_git::{Git, Repository, RunBranch};
use ap_guard::{Secrets, printable};
use ap_ops::cleaning;
use ap_process::{Environment, JobHomes, Scratch, free_space};
use ap_store::config::{self, Config};
use ap_store::notes::Notes;
use ap_store::{Activity, Home, Live, Project, Result, State, grants};
use ap_workspaces::Pool;

use super::privacy::PrivatePaths;

pub(crate) struct SharedResources {
    pub(crate) home: Home,
    pub(crate) project: Project,
    pub(crate) config: Config,
    /// The user's whole environment, secrets included.
    pub(crate) env: Environment,
    /// Those of `sandbox.pass_env` that the run began with and `env` lacks.
    pub(super) missing_variables: Vec<String>,
    pub(super) run_id: String,
    pub(crate) repo: Repository,
    pub(super) roster: Roster,
    pub(super) agents: BTreeMap<String, Resolved>,
    pub(super) mcp_servers: Vec<McpServer>,
    pub(super) secrets: Secrets,
    pub(crate) notes: Notes,
    pub(super) pool: Arc<Pool>,
    pub(super) private_paths: PrivatePaths,
    pub(super) job_homes: JobHomes,
    /// How many of the run's grants `config` holds.
    grants_given: usize,
    live: Arc<Mutex<Live>>,
}

impl SharedResources {
    /// `pool` is the folder that holds the workspaces.
    pub(crate) fn open(
        home: &Home,
        project: &Project,
        state: &State,
        pool: PathBuf,
    ) -> Result<Self> {
        let config = config::load(home.path(), Some(project.root()))?.config;
        home.remember_grants(project, &state.run.grants.given)?;
        let granted = home.grants(project)?;
        grants::make_missing_paths(&granted);
        let config = config.with_grants(project, &granted);
        let named = [&config.sandbox.writable[..], &config.sandbox.readable].concat();
        let env = state.launch.restore(&Environment::inherited());
        let repo = Repository::discover(&Git::new(env.iter()), project.root())?;
        repo.shield(&project.dir())?;
        Ok(Self {
            pool: Pool::new(pool, &repo, &state.run.id, project.root(), &config.copy),
            roster: Roster::new(config.agents.clone(), env.clone(), home.path()),
            secrets: ap_store::secrets::known(project, &config, &env),
            missing_variables: state.launch.missing(&env, &config.sandbox.pass_env),
            notes: Notes::new(project.root()),
            agents: state.launch.agents.clone(),
            mcp_servers: state.run.settings.mcp.on.clone(),
            run_id: state.run.id.clone(),
            home: home.clone(),
            project: project.clone(),
            private_paths: PrivatePaths::default(),
            job_homes: JobHomes::new(&home.job_homes(project), &env, named),
            grants_given: state.run.grants.given.len(),
            live: Arc::default(),
            config,
            env,
            repo,
        })
    }

    /// What later jobs share, if the user has granted them something since this was opened.
    pub(crate) fn with_new_grants(&self, state: &State) -> Result<Option<Self>> {
        if state.run.grants.given.len() == self.grants_given {
            return Ok(None);
        }
        let new = Self::open(&self.home, &self.project, state, PathBuf::new())?;
        self.pool.copy(&new.config.copy);
        Ok(Some(Self { pool: self.pool.clone(), live: self.live.clone(), ..new }))
    }

    /// Waits for the last runner's jobs to be gone, and pins the files that they left.
    pub(crate) fn recover_workspaces(&self) {
        self.pool.recover();
        Scratch::remove_abandoned(&std::env::temp_dir());
    }

    /// Keeps the run's logs within their bound.
    pub(crate) fn trim_logs(&self, run: &Run) {
        cleaning::trim_logs(&self.project, run, self.log_bytes());
    }

    /// The chores of a runner that has no jobs left.
    pub(crate) fn tidy_up(&self, run: &Run) {
        // If this fails, the next run only has to learn them again.
        let _ = self.project.remember_commands(run);
        self.trim_logs(run);
        cleaning::trim_history(&self.project, self.log_bytes());
        if run.is_finished() {
            self.pool.remove_copies();
        }
    }

    pub(crate) fn remove_copies(&self) {
        self.pool.remove_copies();
    }

    fn log_bytes(&self) -> u64 {
        self.config.limits.max_log_mb.saturating_mul(1 << 20)
    }

    pub(crate) fn is_short_of_disk(&self) -> bool {
        let needed = self.config.limits.min_free_disk_mb.saturating_mul(1 << 20);
        let short = |path| free_space(path).is_ok_and(|free| free < needed);
        short(self.project.root()) || short(self.home.path())
    }

    pub(crate) fn live(&self) -> Live {
        self.live.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn live_costs(&self) -> Vec<(JobId, f64)> {
        let live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
        live.jobs.iter().filter_map(|(id, job)| Some((*id, job.usage.cost_usd?))).collect()
    }

    pub(super) fn show(&self, job: JobId, change: impl FnOnce(&mut Activity)) {
        let mut live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
        change(live.jobs.entry(job).or_default());
    }

    pub(super) fn show_doing(&self, job: JobId, text: &str) {
        let doing = self.clean(text.trim().lines().next().unwrap_or_default());
        self.show(job, |activity| activity.doing = ap_files::text::shortened(&doing, 300));
    }

    pub(super) fn clear_activity(&self, job: JobId) {
        self.live.lock().unwrap_or_else(PoisonError::into_inner).jobs.remove(&job);
    }

    /// Text from an agent or a command, made fit for the state, a terminal or a notification.
    pub(crate) fn clean(&self, text: &str) -> String {
        self.secrets.mask(&printable(text)).into()
    }

    pub(super) fn clean_setback(&self, mut setback: Setback) -> Setback {
        if let Setback::Crashed { cause }
        | Setback::Outage { cause }
        | Setback::NoAccess { cause, .. }
        | Setback::Failed { cause }
        | Setback::Broken { cause }
        | Setback::NeedsUser { cause } = &mut setback
        {
            *cause = ap_files::text::shortened(&self.clean(cause), 2_000);
        }
        setback
    }

    pub(super) fn branch(&self, run: &Run) -> Option<RunBranch> {
        Some(self.repo.run_branch(&run.id, run.branch.as_ref()?))
    }

    /// The project's folder within the repository; empty unless it is a subfolder.
    pub(super) fn prefix(&self) -> String {
        self.repo.prefix().to_string_lossy().into()
    }

    pub(super) fn log_path(&self, name: &str) -> PathBuf {
        self.project.current().logs().join(name)
    }
}
