//! Opening or updating a run's pull request. Nothing else in `ap` pushes.

use anyhow::{Context as _, Result};
use ap_core::{Run, Status};
use ap_git::{Remote, Repository};
use ap_store::Project;
use ap_view::report::Report;

use crate::forge::{Forge, PullRequest};
use crate::refusal;

const UNPUSHED_START: &str =
    "the run began from commits of yours that the target branch lacks; they go with it";

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The branch to merge into. By default it is the user's, or else the remote's default.
    pub base: Option<String>,
    /// A run that is not completed is a draft anyway.
    pub draft: bool,
}

#[derive(Debug, Clone)]
pub struct Published {
    pub url: String,
    pub branch: String,
    pub remote: String,
    /// False if the branch had an open request already.
    pub is_new: bool,
    /// What else the user should be told.
    pub notes: Vec<String>,
}

/// Pushes the run's branch, and opens a request for it unless it has one. It waits for the network.
pub fn publish(project: &Project, run: &Run, options: Options) -> Result<Published> {
    let repo = project.repository()?;
    let branch = ap_store::branch_with_work(&repo, run)?;
    let remote = branch.remote().map_err(refusal)?;
    let forge = Forge::connect(&remote, project.root())?;
    let existing = forge.open_request(branch.name())?;
    let base = match options.base {
        None if !forge.is_fork() => users_branch(&repo, &remote, branch.name())?,
        chosen => chosen,
    };
    let mut notes = Vec::new();
    if let Some(theirs) = last_fetched(&repo, &remote, base.as_deref().unwrap_or("HEAD"))?
        && !repo.is_ancestor(&run.base, &theirs)?
    {
        notes.push(UNPUSHED_START.into());
    }

    let secrets = project.secrets();
    // Git's complaints may quote the remote's address, token and all.
    branch.push().map_err(|error| anyhow::anyhow!("{}", secrets.mask(&error.to_string())))?;
    let is_new = existing.is_none();
    let report = Report::new(project.view(run), &secrets);
    let request = PullRequest {
        branch: branch.name(),
        base: base.as_deref(),
        title: &report.name,
        body: &report.markdown_within(forge.body_limit()),
        draft: options.draft || run.status != Status::Completed,
    };
    let url = existing.map_or_else(|| forge.create(&request), Ok).context(
        "the branch is pushed, but no pull request was opened; `ap pr` is safe to run again",
    )?;
    Ok(Published { url, branch: branch.name().into(), remote: remote.name, is_new, notes })
}

/// The branch that is checked out, if the remote is known to have it.
fn users_branch(repo: &Repository, remote: &Remote, runs: &str) -> Result<Option<String>> {
    let Some(name) = repo.head()?.branch.filter(|name| name != runs) else { return Ok(None) };
    Ok(last_fetched(repo, remote, &name)?.map(|_| name))
}

fn last_fetched(repo: &Repository, remote: &Remote, branch: &str) -> Result<Option<String>> {
    Ok(repo.resolve(&format!("refs/remotes/{}/{branch}", remote.name))?)
}
