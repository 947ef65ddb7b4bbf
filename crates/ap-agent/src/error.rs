//! What stops the agent. A tool's failure does not: the model is told of it and goes on.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use ap_core::Setback;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}{remedy}", remedy = .0.remedy().map(|step| format!("; {step}")).unwrap_or_default())]
    Model(ap_model::Error),
    /// No work of the model's can have caused it, so any other prompt would likely fare the same.
    #[error("the server rejected the first request: {0}")]
    FirstRequestRejected(String),
    #[error(transparent)]
    Process(#[from] ap_process::Error),
    #[error("stopped at the limit of {0} turns")]
    TurnLimit(u32),
    #[error("stopped because the model keeps repeating a failing call of {0}")]
    Stuck(String),
    #[error("stopped because the model's replies keep being cut off")]
    CutOff,
    #[error("the model refused to answer")]
    Refused,
    #[error("the model gave an empty summary, so the history stays as it is")]
    EmptySummary,
    #[error(
        "the prompt needs about {tokens} tokens and the model's window holds {window}; \
         shorten it, or use a model with a larger `context_window`"
    )]
    PromptTooLong { tokens: u64, window: u64 },
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} cannot be read: {cause}; mend or remove it", path.display())]
    BadFile { path: PathBuf, cause: String },
    #[error("{} was written by a newer version of ap; upgrade to use it", path.display())]
    Newer { path: PathBuf },
    #[error("git cannot show the changes: {0}")]
    Git(String),
    /// The caller asked for something that does not exist or cannot be.
    #[error("{0}")]
    BadInput(String),
}

impl Error {
    /// Whether the caller's input was refused before any work was done.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::BadInput(_)
                | Self::BadFile { .. }
                | Self::Newer { .. }
                | Self::PromptTooLong { .. }
        )
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn bad_file(path: &Path, cause: impl Display) -> Self {
        Self::BadFile { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl From<ap_model::Error> for Error {
    fn from(error: ap_model::Error) -> Self {
        Self::Model(error)
    }
}

impl From<&Error> for Setback {
    fn from(error: &Error) -> Self {
        match error {
            Error::Model(error) => error.into(),
            Error::FirstRequestRejected(_) => Setback::NoAccess {
                cause: error.to_string(),
                remedy: "mend what the server names, in your account or in the agent's table"
                    .into(),
            },
            Error::Io { .. } | Error::Process(_) => Setback::Broken { cause: error.to_string() },
            Error::BadFile { path, cause } => Setback::NoAccess {
                cause: format!("{} cannot be read: {cause}", path.display()),
                remedy: "mend or remove that file".into(),
            },
            _ => Setback::Failed { cause: error.to_string() },
        }
    }
}
