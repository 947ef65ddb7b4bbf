//! The wake-up that all projects share: when it is installed, what it does, and when it goes.
//!
//! A run is saved before it asks for the wake-up, and both installing and removing read the states
//! under one lock. So a run that is just starting is either seen by the remover or installs again.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use ap_process::{Environment, Schedule, Scheduler};
use ap_store::{
    At, Error, Home, ListedProject, Project, Result, State, Trouble, if_present, stored,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{background, cleaning, notify};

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
    /// The projects that the last wake-up was not let into.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<PathBuf>,
}

impl stored::Stored for WakeUp {}

/// What one wake-up did.
pub struct Tick {
    pub listing: Vec<ListedProject>,
    /// Each project that had work and no runner, and whether it has one now.
    pub woken: Vec<(Project, Result<()>)>,
}

pub fn schedule(home: &Home) -> Schedule {
    Schedule::new(&Environment::inherited(), home.path())
}

/// What `ap` believes to be installed; [`Schedule::status`] asks the system.
pub fn recorded(home: &Home) -> Option<WakeUp> {
    stored::read(&wake_up_path(home), String::new).ok().flatten()
}

pub fn install(home: &Home) -> Result<Scheduler> {
    let _turn = wake_up_turn(home)?;
    install_entry(home, true)
}

/// A failure is no reason to hold the run back; it is kept for [`warning`].
pub(crate) fn install_for(home: &Home, project: &Project) {
    let _turn = wake_up_turn(home);
    // Another runner may have finished it meanwhile, and nobody would remove the entry.
    if project.state().is_ok_and(|state| moves_by_itself(project, &state)) {
        let _ = install_entry(home, false);
    }
}

/// What to tell a user whose run is in the background, if the wake-up could not be installed or
/// cannot reach a project.
pub fn warning(home: &Home) -> Option<String> {
    let wake_up = recorded(home)?;
    if wake_up.failure.is_none() {
        return wake_up.denial_text();
    }
    Some(format!(
        "after a crash or a restart the run will wait for `ap resume`, as no wake-up could be \
             installed: {}. `ap schedule install` tries again, and `schedule.auto = false` stops trying",
        wake_up.failure?
    ))
}

/// Says whether there was one.
pub fn remove(home: &Home) -> Result<bool> {
    let _turn = wake_up_turn(home)?;
    remove_entry(home)
}

/// Removes the wake-up if it has done its work. Under launchd that may end this process.
pub fn retire(home: &Home) -> Result<()> {
    // Spares those who never use a wake-up. The lock file is older than any entry.
    if !wake_up_lock(home).exists() {
        return Ok(());
    }
    let _turn = wake_up_turn(home)?;
    match recorded(home) {
        Some(wake_up) if wake_up.is_spent(&home.overview()?) => remove_entry(home).map(drop),
        _ => Ok(()),
    }
}

/// Gives a detached runner to each project that has none and has work, be it an unpaused run or a
/// queued goal that is due, and waits for none.
pub fn tick(home: &Home) -> Result<Tick> {
    let listing = home.overview()?;
    note_denied(home, &listing)?;
    let unattended = || {
        let runs = listing.iter().filter_map(|s| Some((&s.project, s.state.as_ref().ok()?)));
        runs.filter(|(project, _)| !project.runner_is_alive())
    };
    let due = unattended().filter(|(project, state)| project.has_work_now(state));
    let woken = due
        .map(|(project, _)| (project.clone(), background::spawn_runner(home, project)))
        .collect();
    let unpaused = unattended().filter(|(_, state)| state.run.should_run);
    unpaused.for_each(|(project, state)| notify::catch_up(home, project, state));
    if listing.iter().any(|listed| listed.state.is_err()) {
        cleaning::free_abandoned_workspaces(home);
    }
    Ok(Tick { listing, woken })
}

/// macOS keeps what launchd starts out of `~/Documents` and the like, and lets the user's terminal
/// in. Only a wake-up can therefore find that out, and it says so once.
fn note_denied(home: &Home, listing: &[ListedProject]) -> Result<()> {
    let denied = listing.iter().filter(|listed| is_denied(listed));
    let denied: Vec<PathBuf> = denied.map(|listed| listed.project.root().into()).collect();
    let is_outdated = |wake_up: &WakeUp| wake_up.denied != denied;
    // An `ap tick` that the user types is let in everywhere, which says nothing of the scheduler.
    if io::stdout().is_terminal() || recorded(home).filter(is_outdated).is_none() {
        return Ok(());
    }
    let _turn = wake_up_turn(home)?;
    let Some(earlier) = recorded(home) else { return Ok(()) };
    let is_news = denied.iter().any(|project| !earlier.denied.contains(project));
    let wake_up = WakeUp { denied, ..earlier };
    if let Some(text) = wake_up.denial_text().filter(|_| is_news) {
        let _ = ap_process::notify(&Environment::inherited(), "ap: a run cannot be woken", &text);
    }
    stored::write(&wake_up_path(home), &wake_up)
}

fn is_denied(listed: &ListedProject) -> bool {
    matches!(&listed.state, Err(Trouble::Unreadable(Error::Io { cause, .. }))
        if cause.kind() == io::ErrorKind::PermissionDenied)
}

fn install_entry(home: &Home, by_user: bool) -> Result<Scheduler> {
    let path = wake_up_path(home);
    let program = std::env::current_exe().at(&path)?;
    let kept = recorded(home).filter(|_| !by_user);
    let denied = kept.as_ref().map(|it| it.denied.clone()).unwrap_or_default();
    let (since, by_user) = kept.map_or((Timestamp::now(), by_user), |it| (it.since, it.by_user));
    let record = WakeUp { since, by_user, program, failure: None, denied };
    // First, so that no crash leaves an entry that nobody knows to remove.
    stored::write(&path, &record)?;
    let known = VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let variables = known.collect::<Environment>().with("AP_HOME", home.path());
    let installed = schedule(home).install(&record.program, &["tick", "--all"], &variables);
    if let Err(error) = &installed {
        stored::write(&path, &WakeUp { failure: Some(error.to_string()), ..record })?;
    }
    Ok(installed?)
}

fn remove_entry(home: &Home) -> Result<bool> {
    let removed = schedule(home).remove()?;
    if_present(fs::remove_file(wake_up_path(home))).at(&wake_up_path(home))?;
    Ok(removed)
}

fn wake_up_turn(home: &Home) -> Result<File> {
    ap_files::durable::wait_for_lock(&wake_up_lock(home)).at(&wake_up_lock(home))
}

fn wake_up_lock(home: &Home) -> PathBuf {
    home.path().join("wake-up.lock")
}

fn wake_up_path(home: &Home) -> PathBuf {
    home.path().join("wake-up.json")
}

impl WakeUp {
    pub fn denial_text(&self) -> Option<String> {
        let projects = Vec::from_iter(self.denied.iter().map(|it| it.display().to_string()));
        (!projects.is_empty()).then(|| {
            format!(
                "the wake-up is not let into {}, so after a crash or a restart a run there will wait \
                 for `ap resume`. macOS guards Documents, Desktop, Downloads and other disks: move \
                 the project, or give {} Full Disk Access in System Settings",
                projects.join(", "),
                self.program.display()
            )
        })
    }

    /// An automatic one comes back with the answer that restarts a run. The user's own may not, so
    /// it also outlasts a question.
    fn is_spent(&self, listing: &[ListedProject]) -> bool {
        let states = || listing.iter().flat_map(|listed| &listed.state);
        let is_open = |state: &State| state.run.should_run && !state.run.is_finished();
        let used_it = |state: &State| state.run.ended_at.is_some_and(|end| end >= self.since);
        // It cannot tell whether such a project needs it. That project's runner can.
        !listing.iter().any(|listed| {
            is_needed_by(listed)
                || (is_denied(listed) && self.denied.iter().any(|it| it == listed.project.root()))
        }) && (!self.by_user || (states().any(used_it) && !states().any(is_open)))
    }
}

/// A runner that is still stopping counts: it can be resumed, and looks again when it ends.
pub fn is_needed_by(listed: &ListedProject) -> bool {
    listed.state.as_ref().is_ok_and(|state| {
        moves_by_itself(&listed.project, state)
            || (!state.run.is_finished() && listed.project.runner_is_alive())
    })
}

fn moves_by_itself(project: &Project, state: &State) -> bool {
    state.needs_runner() || project.queue_turn(&state.run).is_due()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wake_up_that_is_kept_out_of_a_project_says_so_and_stays() {
        let (path, cause) = (PathBuf::new(), io::Error::from_raw_os_error(1));
        let state = Err(Trouble::Unreadable(Error::Io { path, cause }));
        let listing = [ListedProject { project: Project::at("/Users/u/Documents/shop"), state }];
        let (since, program) = (Timestamp::UNIX_EPOCH, "/bin/ap".into());
        let wake_up = WakeUp { since, by_user: false, program, failure: None, denied: Vec::new() };
        assert!(is_denied(&listing[0]) && wake_up.denial_text().is_none());

        let wake_up = WakeUp { denied: vec![listing[0].project.root().into()], ..wake_up };

        assert!(wake_up.denial_text().unwrap().contains("not let into /Users/u/Documents/shop"));
        assert!(!wake_up.is_spent(&listing) && wake_up.is_spent(&[]));
    }
}
