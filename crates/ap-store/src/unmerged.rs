//! Runs that have ended, and whose work the user has not taken.

use ap_core::Run;
use ap_git::Repository;

use crate::{Project, State, merged_into};

/// Older runs are found with `ap report --list`. Each costs a few calls of git.
const RUNS_LOOKED_AT: usize = 10;

/// A run that was aborted, or whose branch the user has deleted, counts as given up.
pub fn is_unmerged(repo: &Repository, run: &Run) -> bool {
    let has_work = run.is_finished() && !run.ending.aborted && run.tip != run.base;
    let exists = |name: &String| repo.branch_tip(name).is_ok_and(|tip| tip.is_some());
    has_work
        && run.branch.as_ref().is_some_and(exists)
        && merged_into(repo, run).is_ok_and(|branch| branch.is_none())
}

impl Project {
    /// The latest runs before the current one on which something landed, newest first.
    pub fn earlier_work(&self) -> impl Iterator<Item = State> {
        let ids = self.past_runs().into_iter().take(RUNS_LOOKED_AT);
        let states = ids.filter_map(|id| self.past(&id)?.state().ok()?);
        states.filter(|state| state.run.tip != state.run.base)
    }
}
