//! What `ap` needs of GitHub and GitLab alike.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::program::Program;
use crate::{github, gitlab};

/// One repository on a host, which receives requests from itself or from the user's fork.
pub trait Host {
    /// Whether a request goes to another repository than its branch does.
    fn is_fork(&self) -> bool;
    /// In bytes.
    fn body_limit(&self) -> usize;
    fn open_request(&self, branch: &str) -> Result<Option<Request>>;
    fn create(&self, request: &NewRequest) -> Result<Request>;
    fn set_body(&self, request: &Request, body: &str) -> Result<()>;
    fn issue(&self, number: u64) -> Result<(Issue, Vec<Comment>)>;
    /// Whatever has been said on the request and is not settled.
    fn discussions(&self, request: &Request) -> Result<Vec<Discussion>>;
    fn checks(&self, request: &Request) -> Result<Checks>;
    /// `None` if the host does not tell this user.
    fn can_write(&self, author: &Author) -> Result<Option<bool>>;
}

pub struct Request {
    pub number: u64,
    pub url: String,
    pub body: String,
    /// The commit that the host has for its branch.
    pub head: String,
}

pub struct NewRequest<'a> {
    pub branch: &'a str,
    pub base: Option<&'a str>,
    pub title: &'a str,
    pub body: &'a str,
    pub draft: bool,
}

pub struct Issue {
    pub title: String,
    pub body: String,
    pub url: String,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub struct Author {
    pub id: u64,
    #[serde(alias = "username")]
    pub login: String,
}

pub struct Comment {
    /// `None` if the account was deleted.
    pub author: Option<Author>,
    pub body: String,
}

pub struct Discussion {
    pub url: String,
    /// The file and line that it is about.
    pub place: Option<String>,
    /// A remark on the whole request has no button that marks it as dealt with.
    pub is_resolvable: bool,
    pub comments: Vec<Comment>,
}

#[derive(Default)]
pub struct Checks {
    pub failed: Vec<FailedCheck>,
    pub are_running: bool,
}

pub struct FailedCheck {
    pub name: String,
    pub url: Option<String>,
    pub log: Result<String>,
}

pub fn place(path: &str, line: Option<u64>) -> String {
    line.map_or(path.into(), |line| format!("{path}:{line}"))
}

/// The host of the repository in `folder`, or else what is wrong with each program. `pushed_to` is
/// the address of the remote that has the run's branch.
pub fn connect(folder: &Path, pushed_to: Option<&str>) -> Result<Box<dyn Host>, String> {
    let (hostname, source) = pushed_to.and_then(host_and_path).unzip();
    let programs: &[_] = match hostname.unwrap_or_default().to_lowercase() {
        name if name.contains("github") => &["gh"],
        name if name.contains("gitlab") => &["glab"],
        // Each refuses a repository that is not its own.
        _ => &["gh", "glab"],
    };
    let mut troubles = Vec::new();
    for &name in programs {
        let program = Program { name, folder: folder.into(), hostname: None };
        let connect = if name == "gh" { github::connect } else { gitlab::connect };
        troubles.push(match which::which(name).map(|_| connect(program, source)) {
            Ok(Ok(host)) => return Ok(host),
            Ok(Err(error)) => format!("{error:#}\nIf it is not logged in, run `{name} auth login`"),
            Err(_) => format!("`{name}` is not on PATH; install it"),
        });
    }
    Err(troubles.join("\n"))
}

/// From `scheme://user@host:port/owner/name` or `user@host:owner/name`. `None` for a local path.
pub fn host_and_path(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(before, _)| !before.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
    let path = path.trim_matches('/');
    Some((host, path.strip_suffix(".git").unwrap_or(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_gives_its_host_and_path() {
        for url in [
            "https://git.example/acme/app.git",
            "https://me:to@ken@git.example:8443/acme/app/",
            "ssh://git@git.example:22/acme/app.git",
            "git@git.example:acme/app.git",
            "git.example:/acme/app",
        ] {
            assert_eq!(host_and_path(url), Some(("git.example", "acme/app")), "{url}");
        }
        for path in ["/srv/github/app.git", "../a:b/app.git", "file:///srv/app.git"] {
            assert_eq!(host_and_path(path), None, "{path}");
        }
    }
}
