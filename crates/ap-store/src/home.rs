//! What one user's projects share: `$AP_HOME`, by default `~/.ap`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ap_files::durable;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{At, Error, Result};
use crate::{Project, stored};

#[derive(Debug, Clone)]
pub struct Home {
    path: PathBuf,
}

/// Every project that has had a run.
#[derive(Default, Serialize, Deserialize)]
struct Registry {
    projects: BTreeSet<PathBuf>,
}

impl stored::Stored for Registry {}

/// Usage limits by agent name, so that one project's limit holds back the others.
#[derive(Default, Serialize, Deserialize)]
struct Limits {
    resets: BTreeMap<String, Timestamp>,
}

impl stored::Stored for Limits {}

#[derive(Deserialize)]
struct Dashboard {
    url: String,
}

impl stored::Stored for Dashboard {}

const REGISTRY: &str = "registry.json";
const LIMITS: &str = "limits.json";

impl Home {
    /// Its name among a project's workspaces.
    pub const JOB_HOMES: &str = ".homes";

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn from_env() -> Result<Self> {
        let chosen = std::env::var_os("AP_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = chosen.or_else(|| Some(std::env::home_dir()?.join(".ap")));
        let path = path.ok_or(Error::Refused("there is no home folder; set AP_HOME".into()))?;
        Ok(Self::at(std::path::absolute(&path).at(&path)?))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Nothing in it can be read by an agent or a gate.
    pub fn secrets(&self) -> PathBuf {
        self.path.join("secrets")
    }

    pub fn all_workspaces(&self) -> PathBuf {
        self.path.join("workspaces")
    }

    pub fn workspaces(&self, project: &Project) -> PathBuf {
        self.all_workspaces().join(project.key())
    }

    /// The folders that `ap open` has made. They are the user's, and nothing in them is removed.
    pub fn all_opened(&self) -> PathBuf {
        self.path.join("opened")
    }

    pub fn opened(&self, project: &Project) -> PathBuf {
        self.all_opened().join(project.key())
    }

    /// The project for which `ap open` made this folder, or one above it.
    pub fn project_that_opened(&self, folder: &Path) -> Option<Project> {
        let key =
            folder.strip_prefix(self.all_opened().canonicalize().ok()?).ok()?.iter().next()?;
        self.projects().ok()?.into_iter().find(|project| *project.key() == *key)
    }

    /// The folder of the homes that a project's jobs get in place of the user's.
    pub fn job_homes(&self, project: &Project) -> PathBuf {
        self.workspaces(project).join(Self::JOB_HOMES)
    }

    /// Registered projects, including any that have since been moved or deleted.
    pub fn projects(&self) -> Result<Vec<Project>> {
        Ok(self.read::<Registry>(REGISTRY)?.projects.into_iter().map(Project::at).collect())
    }

    pub fn register(&self, project: &Project) -> Result<()> {
        self.update(REGISTRY, |all: &mut Registry| all.projects.insert(project.root().into()))
    }

    pub fn forget(&self, project: &Project) -> Result<()> {
        self.update(REGISTRY, |all: &mut Registry| all.projects.remove(project.root()))
    }

    /// When the agent's usage limit resets, if some project has hit it and it still holds.
    pub fn limit_of(&self, agent: &str) -> Option<Timestamp> {
        let reset = self.read::<Limits>(LIMITS).ok()?.resets.remove(agent)?;
        (reset > Timestamp::now()).then_some(reset)
    }

    pub fn share_limit(&self, agent: &str, reset: Option<Timestamp>) -> Result<()> {
        self.update(LIMITS, |limits: &mut Limits| match reset {
            Some(reset) => limits.resets.insert(agent.into(), reset) != Some(reset),
            None => limits.resets.remove(agent).is_some(),
        })
    }

    /// The address of the dashboard, without its token, if one is running.
    pub fn dashboard_url(&self) -> Option<String> {
        let is_alive = durable::is_locked(&self.path().join("dashboard.lock"));
        let path = is_alive.then(|| self.path().join("dashboard.json"))?;
        Some(stored::read::<Dashboard>(&path, String::new).ok()??.url)
    }

    pub(crate) fn read<T: stored::Stored + DeserializeOwned + Default>(
        &self,
        name: &str,
    ) -> Result<T> {
        let way_out = || "Delete it; each project adds itself again on `ap resume`".into();
        Ok(stored::read(&self.path.join(name), way_out)?.unwrap_or_default())
    }

    /// `change` says whether it changed anything.
    pub(crate) fn update<T>(&self, name: &str, change: impl FnOnce(&mut T) -> bool) -> Result<()>
    where
        T: Serialize + stored::Stored + DeserializeOwned + Default,
    {
        let lock_path = self.path.join("lock");
        let _turn = durable::wait_for_lock(&lock_path).at(&lock_path)?;
        let mut contents = self.read(name)?;
        if change(&mut contents) { stored::write(&self.path.join(name), &contents) } else { Ok(()) }
    }
}
