//! The branch that holds what a run has landed.

use ap_core::Run;
use ap_git::{Repository, RunBranch};

use crate::{Error, Result};

/// The run's branch, restored if it was deleted. A run in which nothing has landed is refused.
pub fn branch_with_work(repo: &Repository, run: &Run) -> Result<RunBranch> {
    let Some(name) = run.branch.as_ref().filter(|_| run.tip != run.base) else {
        return Err(Error::Refused("nothing has landed in this run; `ap report` says why".into()));
    };
    let branch = repo.run_branch(&run.id, name);
    branch.restore(&run.tip)?;
    Ok(branch)
}
