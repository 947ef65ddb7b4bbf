//! `ap pr`: pushes the run's branch and opens a pull request. Nothing else in `ap` pushes.

use anyhow::{Context as _, Result};
use ap_core::{Run, Status};
use ap_git::{Remote, Repository};
use ap_view::report::Report;

use super::forge::{Forge, PullRequest};
use super::which_run::WhichRun;
use super::{Context, hand_over};
use crate::exit::{Exit, refusal};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The branch to merge into [default: yours if the remote has it, else the remote's default]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Open it as a draft, as is always done for a run that is not completed
    #[arg(long)]
    draft: bool,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { project, .. }: &Context, args: Args) -> Result<Exit> {
    let (_, run) = args.which.open(project)?;
    let repo = project.repository()?;
    let branch = hand_over::branch_with_work(&repo, &run)?;
    let remote = branch.remote().map_err(refusal)?;
    let forge = Forge::connect(&remote, project.root())?;
    let existing = forge.open_request(branch.name())?;
    let base = match args.base {
        None if !forge.is_fork() => users_branch(&repo, &remote, branch.name())?,
        chosen => chosen,
    };
    warn_of_unpushed_start(&repo, &remote, base.as_deref(), &run)?;
    hand_over::warn_unless_completed(project.view(&run));

    let secrets = project.secrets();
    // Git's complaints may quote the remote's address, token and all.
    branch.push().map_err(|error| anyhow::anyhow!("{}", secrets.mask(&error.to_string())))?;
    terminal::say(format!("Pushed {} to {}.", branch.name(), remote.name));
    if let Some(url) = existing {
        terminal::say(format!("It has a pull request already, whose text is left as it is: {url}"));
        return Ok(Exit::Done);
    }
    let report = Report::new(project.view(&run), &secrets);
    let request = PullRequest {
        branch: branch.name(),
        base: base.as_deref(),
        title: &report.name,
        body: &report.markdown_within(forge.body_limit()),
        draft: args.draft || run.status != Status::Completed,
    };
    let url = forge.create(&request).context(
        "the branch is pushed, but no pull request was opened; `ap pr` is safe to run again",
    )?;
    terminal::say(format!("Opened {url}"));
    Ok(Exit::Done)
}

/// The branch that is checked out, if the remote is known to have it.
fn users_branch(repo: &Repository, remote: &Remote, runs: &str) -> Result<Option<String>> {
    let Some(name) = repo.head()?.branch.filter(|name| name != runs) else { return Ok(None) };
    Ok(last_fetched(repo, remote, &name)?.map(|_| name))
}

fn warn_of_unpushed_start(
    repo: &Repository,
    remote: &Remote,
    base: Option<&str>,
    run: &Run,
) -> Result<()> {
    if let Some(theirs) = last_fetched(repo, remote, base.unwrap_or("HEAD"))?
        && !repo.is_ancestor(&run.base, &theirs)?
    {
        terminal::note(
            "the run began from commits of yours that the target branch lacks; they go with it",
        );
    }
    Ok(())
}

fn last_fetched(repo: &Repository, remote: &Remote, branch: &str) -> Result<Option<String>> {
    Ok(repo.resolve(&format!("refs/remotes/{}/{branch}", remote.name))?)
}
