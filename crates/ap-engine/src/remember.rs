//! Finding out which earlier runs have been merged, so that their decisions stay in the notes.

use ap_core::Run;
use ap_git::Repository;
use ap_store::Result;
use ap_store::notes::{Decisions, Notes};

/// `head` is the commit on which the user now builds.
pub(crate) fn merged_work(notes: &Notes, repo: &Repository, last: &Run, head: &str) -> Result<()> {
    // Git may have pruned the commits of a run that was given up.
    notes.remember(last, |decisions| is_merged(repo, decisions, head).unwrap_or(false))
}

/// A rebase keeps the run's trailers, and a squash with a message of its own keeps its files.
fn is_merged(repo: &Repository, work: &Decisions, head: &str) -> ap_git::Result<bool> {
    let trailer = format!("Ap-Run: {}", work.run);
    if repo.originals(head, &[&work.base])?.iter().any(|it| it.message.contains(&trailer)) {
        return Ok(true);
    }
    repo.has_work_of(head, &work.tip)
}
