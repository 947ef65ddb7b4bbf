//! Runners that outlive the command that started them.

use std::process::Command;
use std::time::Duration;

use ap_core::Request;

use crate::error::{At, Error, Result};
use crate::notify::Courier;
use crate::{Home, Project, State, config, durable};

const RUNNER_LOG_BYTES: u64 = 1 << 20;

impl Project {
    /// Starts a detached runner if the run needs one and has none. Says whether it started one.
    /// [`Home::wake_up_warning`] then tells if nothing would revive it.
    pub fn run_in_background(&self, home: &Home) -> Result<bool> {
        if self.runner_is_alive() || !self.state()?.needs_runner() {
            return Ok(false);
        }
        // First, so that the run is woken even if its runner dies at once.
        if config::load(home.path(), Some(self.root()))?.config.schedule.auto {
            home.install_wake_up_for(self);
        }
        self.spawn_runner(home).map(|()| true)
    }

    /// Returns once the runner has the lock, or has already finished.
    pub(crate) fn spawn_runner(&self, home: &Home) -> Result<()> {
        let log = self.current().logs().join("runner.log");
        durable::restart_log_over(&log, RUNNER_LOG_BYTES);
        std::fs::create_dir_all(self.current().logs()).at(&log)?;
        let mut command = Command::new(std::env::current_exe().at(self.root())?);
        command.arg("background-runner").current_dir(self.root()).env("AP_HOME", home.path());
        let runner = ap_process::detach(command, &log)?;
        while !self.runner_is_alive() {
            match runner.exit_status() {
                None => std::thread::sleep(Duration::from_millis(5)),
                Some(status) if status.success() => break,
                Some(_) => return Err(Error::RunnerDied(log)),
            }
        }
        Ok(())
    }

    /// Ends the waits for this run's agents. One that is still at its limit will say so again.
    pub fn try_agents_now(&self, home: &Home) -> Result<State> {
        let agents = self.state()?.launch.agents;
        agents.keys().try_for_each(|name| home.share_limit(name, None))?;
        self.post(Request::TryAgentsNow)
    }

    /// Posts a request, and sees to it that an unpaused run then goes on.
    pub fn steer(&self, home: &Home, request: Request) -> Result<State> {
        let state = self.post(request)?;
        if !self.run_in_background(home)? && !self.runner_is_alive() {
            // The request itself may have ended the run.
            drop(Courier::start(home, self, &state));
            let _ = home.retire_wake_up();
        }
        Ok(state)
    }
}
