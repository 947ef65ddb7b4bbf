//! GitHub through `gh`, and GitLab through `glab`.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, bail};
use ap_git::Remote;
use serde::Deserialize;

use crate::refusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    GitHub,
    GitLab,
}

/// A host's program, at work in one repository.
pub struct Forge {
    kind: Kind,
    folder: PathBuf,
    /// Whose copy of the repository the branch is pushed to.
    owner: Option<String>,
    is_fork: bool,
}

pub struct PullRequest<'a> {
    pub branch: &'a str,
    pub base: Option<&'a str>,
    pub title: &'a str,
    pub body: &'a str,
    pub draft: bool,
}

#[derive(Deserialize)]
pub struct Issue {
    pub title: String,
    #[serde(alias = "description")]
    pub body: Option<String>,
    #[serde(alias = "web_url")]
    pub url: String,
}

impl Kind {
    fn program(self) -> &'static str {
        match self {
            Self::GitHub => "gh",
            Self::GitLab => "glab",
        }
    }

    /// Both for a host whose name does not tell, such as a company's own.
    fn candidates(host: &str) -> &'static [Self] {
        match host.to_lowercase() {
            host if host.contains("github") => &[Self::GitHub],
            host if host.contains("gitlab") => &[Self::GitLab],
            _ => &[Self::GitHub, Self::GitLab],
        }
    }
}

impl Forge {
    pub fn connect(remote: &Remote, folder: &Path) -> Result<Self> {
        let (host, owner) = host_and_owner(&remote.url).unzip();
        let connected = first_that_works(Kind::candidates(host.unwrap_or_default()), |kind| {
            let mut forge = Self { owner: owner.map(Into::into), ..Self::new(kind, folder) };
            forge.look_at_repository().map(|()| forge)
        });
        connected.map_err(|troubles| {
            let name = &remote.name;
            refusal(format!(
                "cannot open a pull request on {name}, so nothing was pushed:\n{troubles}"
            ))
        })
    }

    /// Each program finds the repository from the remotes, and refuses one that is not its own.
    pub fn issue(number: u64, folder: &Path) -> Result<Issue> {
        let read = first_that_works(Kind::candidates(""), |kind| {
            let format = match kind {
                Kind::GitHub => "--json=title,body,url",
                Kind::GitLab => "--output=json",
            };
            let json = Self::new(kind, folder)
                .call(&["issue", "view", &number.to_string(), format], "")?;
            serde_json::from_str(&json)
                .with_context(|| format!("cannot read what `{}` printed", kind.program()))
        });
        read.map_err(|troubles| {
            refusal(format!(
                "cannot read issue {number}; --file takes its text instead:\n{troubles}"
            ))
        })
    }

    fn new(kind: Kind, folder: &Path) -> Self {
        Self { kind, folder: folder.into(), owner: None, is_fork: false }
    }

    fn look_at_repository(&mut self) -> Result<()> {
        if self.kind == Kind::GitLab {
            return self.call(&["repo", "view"], "").map(drop);
        }
        let target = self.call(&["repo", "view", "--json=owner", "--jq=.owner.login"], "")?;
        self.is_fork = !self.is_owner(&target);
        Ok(())
    }

    fn is_owner(&self, login: &str) -> bool {
        self.owner.as_ref().is_none_or(|owner| owner.eq_ignore_ascii_case(login))
    }

    /// Whether the request goes to another repository than the branch does.
    pub fn is_fork(&self) -> bool {
        self.is_fork
    }

    /// In bytes. GitLab takes more, but `glab` gets the text as one argument, which Linux limits.
    pub fn body_limit(&self) -> usize {
        match self.kind {
            Kind::GitHub => 65_000,
            Kind::GitLab => 120_000,
        }
    }

    /// The address of the branch's open request, if it has one.
    pub fn open_request(&self, branch: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct MergeRequest {
            web_url: String,
        }
        if self.kind == Kind::GitLab {
            let of_branch = format!("--source-branch={branch}");
            let listing = self.call(&["mr", "list", &of_branch, "--output=json"], "")?;
            let open: Vec<MergeRequest> = serde_json::from_str(&listing)
                .context("cannot read the answer of `glab mr list`; upgrade glab")?;
            return Ok(open.into_iter().next().map(|request| request.web_url));
        }
        let columns = "--jq=.[] | [.headRepositoryOwner.login, .url] | @tsv";
        let of_branch = format!("--head={branch}");
        let listing =
            self.call(&["pr", "list", &of_branch, "--json=headRepositoryOwner,url", columns], "")?;
        // Other people's forks may have a branch of the same name.
        let mut open = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(open.find(|(owner, _)| self.is_owner(owner)).map(|(_, url)| url.into()))
    }

    /// Returns its address.
    pub fn create(&self, request: &PullRequest) -> Result<String> {
        let PullRequest { branch, base, title, body, draft } = *request;
        let (mut args, base_flag, input) = match self.kind {
            Kind::GitHub => {
                let owner = self.owner.iter().filter(|_| self.is_fork);
                let owner: String = owner.map(|owner| format!("{owner}:")).collect();
                let head = format!("--head={owner}{branch}");
                (vec!["pr".into(), "create".into(), head, "--body-file=-".into()], "--base", body)
            }
            Kind::GitLab => {
                let (head, body) =
                    (format!("--source-branch={branch}"), format!("--description={body}"));
                (
                    vec!["mr".into(), "create".into(), head, body, "--yes".into()],
                    "--target-branch",
                    "",
                )
            }
        };
        args.push(format!("--title={title}"));
        args.extend(base.map(|base| format!("{base_flag}={base}")));
        args.extend(draft.then(|| "--draft".into()));
        let printed = self.call(&args.iter().map(String::as_str).collect::<Vec<_>>(), input)?;
        Ok(printed.lines().last().unwrap_or_default().trim().into())
    }

    /// With no terminal on any stream, neither program asks questions.
    fn call(&self, args: &[&str], input: &str) -> Result<String> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let name = format!("{} {}", self.kind.program(), args[..2].join(" "));
        let mut command = Command::new(self.kind.program());
        // Forced colours would reach into the answers.
        command.env_remove("CLICOLOR_FORCE").env_remove("GH_FORCE_TTY");
        let output = command.args(args).current_dir(&self.folder).stdin(stdin).output();
        let output = output.with_context(|| format!("cannot start `{name}`"))?;
        if !output.status.success() {
            bail!("`{name}` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }
}

/// Or else what is wrong with each.
fn first_that_works<T>(kinds: &[Kind], attempt: impl Fn(Kind) -> Result<T>) -> Result<T, String> {
    let mut troubles = Vec::new();
    for &kind in kinds {
        let program = kind.program();
        troubles.push(match which::which(program).map(|_| attempt(kind)) {
            Ok(Ok(worked)) => return Ok(worked),
            Ok(Err(error)) => {
                format!("{error:#}\nIf it is not logged in, run `{program} auth login`")
            }
            Err(_) => format!("`{program}` is not on PATH; install it"),
        });
    }
    Err(troubles.join("\n"))
}

/// From `scheme://user@host:port/owner/…` or `user@host:owner/…`. `None` for a local path.
fn host_and_owner(url: &str) -> Option<(&str, &str)> {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(before, _)| !before.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
    Some((host, path.trim_start_matches('/').split('/').next()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_gives_its_host_and_owner() {
        for url in [
            "https://git.example/acme/app.git",
            "https://me:to@ken@git.example:8443/acme/group/app",
            "ssh://git@git.example:22/acme/app.git",
            "git@git.example:acme/app.git",
            "git.example:/acme/app",
        ] {
            assert_eq!(host_and_owner(url), Some(("git.example", "acme")), "{url}");
        }
        for path in ["/srv/github/app.git", "../a:b/app.git", "file:///srv/app.git"] {
            assert_eq!(host_and_owner(path), None, "{path}");
        }
    }
}
