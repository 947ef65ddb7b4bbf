//! The wake-up that all projects share: when it is installed, what it does, and when it goes.
//!
//! A run is saved before it asks for the wake-up, and both installing and removing read the states
//! under one lock. So a run that is just starting is either seen by the remover or installs again.

use std::fs::{self, File};
use std::path::PathBuf;

use ap_process::{Environment, Schedule, Scheduler};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result, if_present};
use crate::{Home, Project, Sighting, State, notify, stored};

/// What the scheduler lacks to find the configuration, and its own tools to remove the entry.
const VARIABLES: [&str; 3] = ["HOME", "PATH", "XDG_CONFIG_HOME"];

/// The record of the wake-up that `ap` has installed, or tried to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WakeUp {
    pub since: Timestamp,
    /// From `ap schedule install`. It then waits for a run to use it.
    pub by_user: bool,
    pub program: PathBuf,
    /// Why it could not be installed.
    pub failure: Option<String>,
}

/// What one wake-up did.
pub struct Tick {
    pub sightings: Vec<Sighting>,
    /// Each project that had work and no runner, and whether it has one now.
    pub woken: Vec<(Project, Result<()>)>,
}

impl Home {
    pub fn schedule(&self) -> Schedule {
        Schedule::new(&Environment::inherited(), self.path())
    }

    /// What `ap` believes to be installed; [`Schedule::status`] asks the system.
    pub fn wake_up(&self) -> Option<WakeUp> {
        stored::read(&self.wake_up_path(), String::new).ok().flatten()
    }

    pub fn install_wake_up(&self) -> Result<Scheduler> {
        let _turn = self.wake_up_turn()?;
        self.install(true)
    }

    /// A failure is no reason to hold the run back; it is kept for [`Self::wake_up_warning`].
    pub(crate) fn install_wake_up_for(&self, project: &Project) {
        let _turn = self.wake_up_turn();
        // Another runner may have finished it meanwhile, and nobody would remove the entry.
        if project.state().is_ok_and(|state| state.needs_runner()) {
            let _ = self.install(false);
        }
    }

    /// What to tell a user whose run is in the background, if the wake-up could not be installed.
    pub fn wake_up_warning(&self) -> Option<String> {
        Some(format!(
            "after a crash or a restart the run will wait for `ap resume`, as no wake-up could be \
             installed: {}. `ap schedule install` tries again, and `schedule.auto = false` stops trying",
            self.wake_up()?.failure?
        ))
    }

    /// Says whether there was one.
    pub fn remove_wake_up(&self) -> Result<bool> {
        let _turn = self.wake_up_turn()?;
        self.remove()
    }

    /// Removes the wake-up if it has done its work. Under launchd that may end this process.
    pub fn retire_wake_up(&self) -> Result<()> {
        // Spares those who never use a wake-up. The lock file is older than any entry.
        if !self.wake_up_lock().exists() {
            return Ok(());
        }
        let _turn = self.wake_up_turn()?;
        match self.wake_up() {
            Some(wake_up) if wake_up.is_spent(&self.overview()?) => self.remove().map(drop),
            _ => Ok(()),
        }
    }

    /// Gives each unpaused run that has work and no runner a detached one, and waits for none.
    pub fn tick(&self) -> Result<Tick> {
        let sightings = self.overview()?;
        let unattended = || {
            let runs = sightings.iter().filter_map(|s| Some((&s.project, s.state.as_ref().ok()?)));
            runs.filter(|(project, state)| state.run.should_run && !project.runner_is_alive())
        };
        let due = unattended().filter(|(_, state)| state.has_work_now());
        let woken = due.map(|(project, _)| (project.clone(), project.spawn_runner(self))).collect();
        unattended().for_each(|(project, state)| notify::catch_up(self, project, state));
        if sightings.iter().any(|sighting| sighting.state.is_err()) {
            self.free_abandoned_workspaces();
        }
        Ok(Tick { sightings, woken })
    }

    fn install(&self, by_user: bool) -> Result<Scheduler> {
        let path = self.wake_up_path();
        let program = std::env::current_exe().at(&path)?;
        let kept = self.wake_up().filter(|_| !by_user);
        let (since, by_user) =
            kept.map_or((Timestamp::now(), by_user), |it| (it.since, it.by_user));
        let record = WakeUp { since, by_user, program, failure: None };
        // First, so that no crash leaves an entry that nobody knows to remove.
        stored::write(&path, &record)?;
        let known = VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let variables = known.collect::<Environment>().with("AP_HOME", self.path());
        let installed = self.schedule().install(&record.program, &["tick", "--all"], &variables);
        if let Err(error) = &installed {
            stored::write(&path, &WakeUp { failure: Some(error.to_string()), ..record })?;
        }
        Ok(installed?)
    }

    fn remove(&self) -> Result<bool> {
        let removed = self.schedule().remove()?;
        if_present(fs::remove_file(self.wake_up_path())).at(&self.wake_up_path())?;
        Ok(removed)
    }

    fn wake_up_turn(&self) -> Result<File> {
        crate::durable::wait_for_lock(&self.wake_up_lock()).at(&self.wake_up_lock())
    }

    fn wake_up_lock(&self) -> PathBuf {
        self.path().join("wake-up.lock")
    }

    fn wake_up_path(&self) -> PathBuf {
        self.path().join("wake-up.json")
    }
}

impl WakeUp {
    /// An automatic one comes back with the answer that restarts a run. The user's own may not, so
    /// it also outlasts a question.
    fn is_spent(&self, sightings: &[Sighting]) -> bool {
        let states = || sightings.iter().flat_map(|sighting| &sighting.state);
        let is_open = |state: &State| state.run.should_run && !state.run.is_finished();
        let used_it = |state: &State| state.run.ended_at.is_some_and(|end| end >= self.since);
        !sightings.iter().any(Sighting::needs_wake_up)
            && (!self.by_user || (states().any(used_it) && !states().any(is_open)))
    }
}

impl Sighting {
    /// A runner that is still stopping counts: it can be resumed, and looks again when it ends.
    pub fn needs_wake_up(&self) -> bool {
        self.state.as_ref().is_ok_and(|state| {
            state.needs_runner() || (!state.run.is_finished() && self.project.runner_is_alive())
        })
    }
}
