//! Opening or updating a run's pull request. Nothing else in `ap` pushes.

use anyhow::{Context as _, Result};
use ap_core::{Run, Status};
use ap_git::{Remote, Repository};
use ap_store::Project;
use ap_view::report::Report;

use crate::host::{self, NewRequest};
use crate::refusal;

/// Around the part of a request's text that `ap` writes. The rest belongs to people.
const REPORT_BEGINS: &str = "<!-- ap writes the text from here -->";
const REPORT_ENDS: &str = "<!-- to here -->";
const TEXT_IS_USERS: &str = "the request's text no longer holds ap's report, and is left as it is";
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

/// Pushes the run's branch, and opens or updates its request. It waits for the network.
pub fn publish(project: &Project, run: &Run, options: Options) -> Result<Published> {
    let repo = project.repository()?;
    let branch = ap_store::branch_with_work(&repo, run)?;
    let remote = branch.remote().map_err(refusal)?;
    let forge = host::connect(project.root(), Some(&remote.url)).map_err(|troubles| {
        let name = &remote.name;
        refusal(format!("cannot open a pull request on {name}, so nothing was pushed:\n{troubles}"))
    })?;
    let existing = forge.open_request(branch.name())?;
    let base = match options.base {
        None if !forge.is_fork() => users_branch(&repo, &remote, branch.name())?,
        chosen => chosen,
    };
    let mut notes = Vec::new();
    if existing.is_none()
        && let Some(theirs) = last_fetched(&repo, &remote, base.as_deref().unwrap_or("HEAD"))?
        && !repo.is_ancestor(&run.base, &theirs)?
    {
        notes.push(UNPUSHED_START.into());
    }

    let secrets = project.secrets();
    // Git's complaints may quote the remote's address, token and all.
    branch.push().map_err(|error| anyhow::anyhow!("{}", secrets.mask(&error.to_string())))?;
    let is_new = existing.is_none();
    let report = Report::new(project.view(run), &secrets);
    let text_within = |bytes: usize| own_text(run, &report.markdown_within(bytes));
    let request = match existing {
        Some(request) => {
            if let Some((before, after)) = around_own_text(&request.body) {
                let text =
                    text_within(forge.body_limit().saturating_sub(before.len() + after.len()));
                forge.set_body(&request, &format!("{before}{text}{after}")).context(
                    "the branch is pushed, but the request's text is the old one; `ap pr` is safe to run again",
                )?;
            } else {
                notes.push(TEXT_IS_USERS.into());
            }
            request
        }
        None => {
            let request = NewRequest {
                branch: branch.name(),
                base: base.as_deref(),
                title: &report.name,
                body: &text_within(forge.body_limit()),
                draft: options.draft || run.status != Status::Completed,
            };
            forge.create(&request).context(
                "the branch is pushed, but no pull request was opened; `ap pr` is safe to run again",
            )?
        }
    };
    let url = request.url;
    Ok(Published { url, branch: branch.name().into(), remote: remote.name, is_new, notes })
}

fn own_text(run: &Run, report: &str) -> String {
    // Merging half of the work must not close the issue.
    let verb = if run.status == Status::Completed { "Closes" } else { "Part of" };
    let issues: String = run.settings.issues.iter().map(|it| format!("{verb} #{it}\n\n")).collect();
    format!("{REPORT_BEGINS}\n\n{issues}{}\n\n{REPORT_ENDS}", report.trim_end())
}

/// The outermost marks count, since the report may quote them.
fn around_own_text(body: &str) -> Option<(&str, &str)> {
    let (before, rest) = body.split_once(REPORT_BEGINS)?;
    Some((before, rest.rsplit_once(REPORT_ENDS)?.1))
}

/// The branch that is checked out, if the remote is known to have it.
fn users_branch(repo: &Repository, remote: &Remote, runs: &str) -> Result<Option<String>> {
    let Some(name) = repo.head()?.branch.filter(|name| name != runs) else { return Ok(None) };
    Ok(last_fetched(repo, remote, &name)?.map(|_| name))
}

fn last_fetched(repo: &Repository, remote: &Remote, branch: &str) -> Result<Option<String>> {
    Ok(repo.resolve(&format!("refs/remotes/{}/{branch}", remote.name))?)
}
