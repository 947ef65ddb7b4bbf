//! What stops a command, each with its cause and the next step.

use std::io;
use std::path::{Path, PathBuf};

use ap_files::user_file::FileError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or bad input. Nothing was changed.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("there is no run in {}; start one with `ap setup \"GOAL\"`, or try `ap demo`", .0.display())]
    NoRun(PathBuf),
    #[error("{} is damaged ({cause}). {way_out}", path.display())]
    Damaged { path: PathBuf, cause: String, way_out: String },
    #[error("{} was written by a newer ap (format {format}); upgrade ap to open it", path.display())]
    TooNew { path: PathBuf, format: u32 },
    #[error("the background process did not start; its output is in {}", .0.display())]
    RunnerDied(PathBuf),
    #[error("a prompt of ap's own is faulty ({0}); please report it")]
    Prompt(String),
    #[error(transparent)]
    Git(#[from] ap_git::Error),
    #[error(transparent)]
    Process(#[from] ap_process::Error),
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl Error {
    /// Whether the command should exit with 2.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::File(_) | Self::NoRun(_))
    }
}

/// Names the path in an I/O error.
pub trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.into(), cause })
    }
}

/// A file that is not there is `None`, not an error.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
