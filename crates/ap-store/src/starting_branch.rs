//! How a run stands to the user's own branch, which only git can tell.

use ap_core::Run;
use ap_git::{Repository, checked_out_tip};
use ap_view::{BranchFacts, RunView};

use crate::Project;
use crate::error::Result;

impl Project {
    /// [`Project::view`], with the facts that may take a few calls of git. Where git cannot say, the
    /// run counts as it does in its state.
    pub fn view_with_branch<'a>(&self, run: &'a Run) -> RunView<'a> {
        let view = self.view(run);
        RunView { branch: self.branch_facts(run).unwrap_or(view.branch), ..view }
    }

    fn branch_facts(&self, run: &Run) -> Result<BranchFacts> {
        let stored = BranchFacts::stored(run);
        let is_merged = has_work(run);
        let checked_out = run.starting_branch().and_then(|name| checked_out_tip(self.root(), name));
        match checked_out {
            _ if !run.has_begun_building() => return Ok(stored),
            Some(at) if at == run.tip => return Ok(BranchFacts { is_merged, new_commits: None }),
            Some(at) if at == run.fork_point() => return Ok(BranchFacts::default()),
            _ => {}
        }
        let repo = self.repository()?;
        if merged_into(&repo, run)?.is_some() {
            return Ok(BranchFacts { is_merged: true, new_commits: None });
        }
        let new_commits = match run.starting_branch() {
            Some(name) => commits_to_catch_up(&repo, run, name)?,
            None => None,
        };
        Ok(BranchFacts { is_merged: stored.is_merged, new_commits })
    }
}

/// The branch that has all of the run's work: the one on which it began, or the one that is checked
/// out. `HEAD` stands for a detached one.
pub fn merged_into(repo: &Repository, run: &Run) -> Result<Option<String>> {
    let Some(own) = run.branch.as_deref().filter(|_| has_work(run)) else { return Ok(None) };
    let tip = newest(repo, run);
    if let Some(name) = run.starting_branch()
        && let Some(theirs) = repo.branch_tip(name)?
        && repo.has_work_of(&theirs, &tip)?
    {
        return Ok(Some(name.into()));
    }
    let head = repo.head()?;
    let name = head.branch.unwrap_or("HEAD".into());
    let is_other = name != own && Some(&*name) != run.starting_branch();
    match head.commit.filter(|_| is_other) {
        Some(commit) => Ok(repo.has_work_of(&commit, &tip)?.then_some(name)),
        None => Ok(None),
    }
}

/// How many commits the branch `name` has that the run lacks. `None` if the run is up to date with
/// it, and 0 if it has only lost commits.
pub fn commits_to_catch_up(repo: &Repository, run: &Run, name: &str) -> Result<Option<usize>> {
    let Some(theirs) = repo.branch_tip(name)? else { return Ok(None) };
    let new = repo.count_commits(&newest(repo, run), &theirs)?;
    Ok((new > 0 || !repo.is_ancestor(run.fork_point(), &theirs)?).then_some(new))
}

fn has_work(run: &Run) -> bool {
    run.tip != run.base || run.tasks.iter().any(|task| task.is_in_base)
}

fn newest(repo: &Repository, run: &Run) -> String {
    let branch = run.branch.as_ref().map(|name| repo.run_branch(&run.id, name));
    branch.and_then(|branch| branch.newest().ok()).unwrap_or(run.tip.clone())
}
