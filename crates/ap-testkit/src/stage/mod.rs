//! The `ap` binary in a scratch project, with a scripted agent.

mod agent;
mod process;
mod run;

use std::fs::{self, File, TryLockError};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Once};

use serde_json::Value;
use signal_hook::consts::SIGHUP;
use toml::Table;

pub use agent::Call;
pub use process::{CommandOutput, Running, wait_until};

use crate::Scratch;

/// A [`Scratch`] whose user has configured one agent, `scripted`, which plays every role.
///
/// Confinement is on and no wake-up is installed. Left alone, the Implementer of task `a` writes
/// `a.txt`, and the Reviewer and the Auditor pass whatever they see. Dropping the stage stops its
/// runner.
pub struct Stage {
    scratch: Scratch,
    program: PathBuf,
}

impl Stage {
    pub fn new(program: impl Into<PathBuf>, scratch: Scratch) -> Self {
        let stage = Self { scratch, program: program.into() };
        stage.install_agent();
        stage.write(stage.config_path(), "");
        stage.configure(&format!(
            "agent = 'scripted'\nschedule.auto = false\nsandbox.writable = [{:?}]",
            stage.control()
        ));
        stage.add_agent("scripted");
        stage
    }

    /// The user's configuration file.
    pub fn config_path(&self) -> PathBuf {
        self.home().join(".ap/config.toml")
    }

    /// Merges this TOML into the user's configuration.
    #[track_caller]
    pub fn configure(&self, toml: &str) -> &Self {
        let mut config: Table = self.read(self.config_path()).parse().expect("valid TOML");
        merge(&mut config, toml.parse().expect("valid TOML"));
        self.write(self.config_path(), config.to_string());
        self
    }

    /// `ap ARGS`, not yet started, for [`Stage::start`].
    pub fn ap_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.program);
        command.args(args);
        command
    }

    /// Starts a command in the background, with its output going to files.
    pub fn start(&self, command: &mut Command) -> Running {
        // Under `nohup` every child would ignore hang-ups too. A handler is not passed on.
        static HANG_UP: Once = Once::new();
        HANG_UP.call_once(|| {
            signal_hook::flag::register(SIGHUP, Arc::default()).expect("SIGHUP can be handled");
        });
        Running::start(command, self.root())
    }

    /// Starts `ap ARGS` in the background.
    pub fn spawn(&self, args: &[&str]) -> Running {
        self.start(&mut self.ap_command(args))
    }

    /// Runs `ap ARGS` to its end.
    #[track_caller]
    pub fn ap(&self, args: &[&str]) -> CommandOutput {
        self.spawn(args).wait()
    }

    /// Saves a plan outside the project and returns its path, for `--plan`.
    pub fn plan_file(&self, plan: &Value) -> String {
        let path = self.root().join("plan.json");
        self.write(&path, plan.to_string());
        path.display().to_string()
    }

    /// Starts `ap setup --yes --plan PLAN FLAGS` in the background.
    pub fn spawn_plan(&self, plan: &Value, flags: &[&str]) -> Running {
        self.spawn(&[&["setup", "--yes", "--plan", &self.plan_file(plan)], flags].concat())
    }

    /// Runs `ap setup --yes --plan PLAN FLAGS` to its end.
    #[track_caller]
    pub fn run_plan(&self, plan: &Value, flags: &[&str]) -> CommandOutput {
        self.spawn_plan(plan, flags).wait()
    }

    /// Asked of the project's lock.
    pub fn runner_is_alive(&self) -> bool {
        is_locked(&self.path(".ap/lock"))
    }

    /// Stops the runner of every project that this user has had a run in.
    fn stop_runners(&self) {
        let registry = fs::read(self.home().join(".ap/registry.json")).unwrap_or_default();
        let registry: Value = serde_json::from_slice(&registry).unwrap_or_default();
        let registered = registry["projects"].as_array().into_iter().flatten();
        for project in registered.filter_map(Value::as_str).map(Path::new).chain([self.project()]) {
            let lock = project.join(".ap/lock");
            if is_locked(&lock) {
                let _killing = self.start(self.ap_command(&["kill"]).current_dir(project));
                process::comes_true(|| !is_locked(&lock));
            }
        }
    }
}

impl Deref for Stage {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut Scratch {
        &mut self.scratch
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let timeline = fs::read_to_string(self.path(".ap/events.jsonl")).unwrap_or_default();
            eprintln!("The run's timeline:\n{timeline}");
        }
        self.stop_runners();
    }
}

fn is_locked(path: &Path) -> bool {
    let file = File::open(path);
    file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn merge(into: &mut Table, from: Table) {
    for (key, value) in from {
        match (into.get_mut(&key), value) {
            (Some(toml::Value::Table(into)), toml::Value::Table(from)) => merge(into, from),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}
