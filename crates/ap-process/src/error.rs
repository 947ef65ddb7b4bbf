//! Why a job could not be started, or the system would not do what it was asked.

use std::io;
use std::path::PathBuf;

/// How a job that did start has ended is no error but an [`Ending`](crate::Ending).
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{program}` was not found; install it, or put its folder on PATH")]
    ProgramNotFound { program: String },
    #[error("cannot run `{program}`: {reason}")]
    CannotRun { program: String, reason: String },
    #[error("the folder {} does not exist", .0.display())]
    NoSuchFolder(PathBuf),
    #[error(
        "commands cannot be confined here: {0}. To run them unconfined, set `sandbox.enabled = false` in your own \
         config.toml"
    )]
    Confinement(String),
    #[error("the supervisor was killed before the command started")]
    SupervisorLost,
    #[error("this executable cannot supervise: call `supervise_if_asked` first in `main`")]
    NoSupervisor,
    #[error("`{program}` failed: {reason}")]
    ToolFailed { program: String, reason: String },
    #[error(
        "no systemd user manager, launchd or `crontab` was found; install cron, or run `ap tick --all` yourself"
    )]
    NoScheduler,
    #[error("a wake-up cannot use {what:?}: {why}")]
    Unschedulable { what: String, why: &'static str },
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
}

impl Error {
    /// For `map_err`: says what was being done when the system refused.
    pub(crate) fn during<E: Into<io::Error>>(action: impl Into<String>) -> impl FnOnce(E) -> Self {
        move |source| Self::Io { action: action.into(), source: source.into() }
    }
}
