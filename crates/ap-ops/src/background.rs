//! Runners that outlive the command that started them.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use ap_core::{QueueHold, QueueTurn, Request};
use ap_files::durable;
use ap_store::hand_overs::{HandOver, Progress};
use ap_store::{At, Error, Home, Project, Result, RunFolder, State, config};

use crate::notify::NotifierThread;
use crate::{done, waking};

const RUNNER_LOG_BYTES: u64 = 1 << 20;

/// Starts a detached runner if the run needs one and has none. Says whether it started one.
/// [`waking::warning`] then tells if nothing would revive it.
pub fn run_in_background(home: &Home, project: &Project) -> Result<bool> {
    if project.runner_is_alive() || !project.state()?.needs_runner() {
        return Ok(false);
    }
    // First, so that the run is woken even if its runner dies at once.
    install_wake_up(home, project)?;
    spawn_runner(home, project).map(|()| true)
}

fn install_wake_up(home: &Home, project: &Project) -> Result<()> {
    if config::load(home.path(), Some(project.root()))?.config.schedule.auto {
        waking::install_for(home, project);
    }
    Ok(())
}

/// Sees to it that the queue goes on, now or after a restart, or tells the user what holds it.
/// Whoever changes the queue or gives up the project's lock calls this, so one of them sees a goal
/// that has become due.
pub fn tend_queue(home: &Home, project: &Project) -> Result<()> {
    if !project.has_had_a_queue() {
        return Ok(());
    }
    let state = project.state()?;
    match project.queue_turn(&state.run) {
        QueueTurn::Waits => install_wake_up(home, project)?,
        QueueTurn::Starts(_) if !project.runner_is_alive() => {
            // A faulty configuration is for the start to report, which then holds the queue.
            let _ = install_wake_up(home, project);
            spawn_runner(home, project)?;
        }
        QueueTurn::Held(hold @ (QueueHold::RunIsNotMerged | QueueHold::CannotStart { .. })) => {
            NotifierThread::start(home, project, &state).queue_is_held(&hold);
        }
        _ => {}
    }
    Ok(())
}

/// Returns once the runner has the lock, or has already finished.
pub(crate) fn spawn_runner(home: &Home, project: &Project) -> Result<()> {
    let log = project.current().logs().join("runner.log");
    durable::restart_log_over(&log, RUNNER_LOG_BYTES);
    std::fs::create_dir_all(project.current().logs()).at(&log)?;
    spawn_ap(home, project, &["background-runner"], log, || project.runner_is_alive())
}

/// Begins `ap merge` or `ap pr` for the run with this id and folder, unless it is under way.
/// [`RunFolder::hand_over`] then tells how it goes.
pub fn hand_over_in_background(
    home: &Home,
    project: &Project,
    folder: &RunFolder,
    run: &str,
    kind: HandOver,
) -> Result<()> {
    let is_under_way = || folder.hand_over(kind) == Some(Progress::UnderWay);
    if is_under_way() {
        return Ok(());
    }
    folder.forget_hand_over(kind)?;
    let arguments = ["background-hand-over", kind.command(), "--run", run];
    spawn_ap(home, project, &arguments, folder.hand_over_log(kind), is_under_way)
}

fn spawn_ap(
    home: &Home,
    project: &Project,
    arguments: &[&str],
    log: PathBuf,
    has_begun: impl Fn() -> bool,
) -> Result<()> {
    let mut command = Command::new(std::env::current_exe().at(project.root())?);
    command.args(arguments).current_dir(project.root()).env("AP_HOME", home.path());
    let process = ap_process::detach(command, &log)?;
    while !has_begun() {
        match process.exit_status() {
            None => std::thread::sleep(Duration::from_millis(5)),
            Some(status) if status.success() => break,
            Some(_) => return Err(Error::RunnerDied(log)),
        }
    }
    Ok(())
}

/// Ends the waits for this run's agents. One that is still at its limit will say so again.
pub fn try_agents_now(home: &Home, project: &Project) -> Result<State> {
    forget_shared_limits(home, project)?;
    project.post(Request::TryAgentsNow)
}

/// The run would otherwise learn of them again from the user's other projects.
fn forget_shared_limits(home: &Home, project: &Project) -> Result<()> {
    project.state()?.launch.agents.keys().try_for_each(|name| home.share_limit(name, None))
}

/// Posts a request, and sees to it that an unpaused run then goes on.
pub fn steer(home: &Home, project: &Project, request: Request) -> Result<State> {
    steer_once(home, project, &ap_store::new_request_id(), request)
}

/// Like [`steer`], with the id of [`Project::post_once`].
pub fn steer_once(home: &Home, project: &Project, id: &str, request: Request) -> Result<State> {
    if request == Request::TryAgentsNow {
        forget_shared_limits(home, project)?;
    }
    let state = done::post_once(home, project, id, request)?;
    if !run_in_background(home, project)? && !project.runner_is_alive() {
        // The request itself may have ended the run.
        drop(NotifierThread::start(home, project, &state));
        let _ = waking::retire(home);
        tend_queue(home, project)?;
    }
    Ok(state)
}
