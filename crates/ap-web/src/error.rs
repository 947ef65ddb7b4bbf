//! What keeps the dashboard from starting, and what keeps one request from being served.

use std::io;
use std::path::{Path, PathBuf};

use axum::http::StatusCode;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a dashboard is already open at {0}; to start another, choose a --port")]
    AlreadyOpen(String),
    #[error("cannot listen on {host}, port {port}: {cause}; choose another --host or --port")]
    Listen { host: String, port: u16, cause: io::Error },
    #[error("{} does not hold a token; delete it to get a new one", .0.display())]
    BadToken(PathBuf),
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Config(#[from] ap_files::user_file::FileError),
    #[error("the dashboard stopped: {0}")]
    Serve(#[from] io::Error),
}

impl Error {
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

/// Shown to the user in place of a page.
#[derive(Debug, Clone)]
pub(crate) struct Problem {
    pub status: StatusCode,
    pub text: String,
}

impl Problem {
    pub fn new(status: StatusCode, text: impl Into<String>) -> Self {
        Self { status, text: text.into() }
    }

    pub fn missing(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    /// `what` is the part of a request that makes no sense, such as its address.
    pub fn unreadable(what: &str, cause: &dyn std::error::Error) -> Self {
        let cause = cause.source().unwrap_or(cause);
        let text = format!("this {what} cannot be understood ({cause}); start from the overview");
        Self::new(StatusCode::BAD_REQUEST, text)
    }

    pub fn refused(text: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, text)
    }
}

impl From<ap_store::Error> for Problem {
    fn from(error: ap_store::Error) -> Self {
        let status = match error {
            ap_store::Error::Refused(_) => StatusCode::CONFLICT,
            ap_store::Error::NoRun(_) => StatusCode::NOT_FOUND,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}
