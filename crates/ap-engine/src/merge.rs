//! `ap merge`, which may have to run the gates although no runner is at work.

use std::sync::Arc;

use ap_git::{Merged, RunBranch};
use ap_store::{Home, Project, Result, State, Store};

use crate::jobs::{SharedResources, merge_now};

/// Brings `branch` into the user's checkout. The inner error says why nothing was changed.
pub fn merge(
    home: &Home,
    project: &Project,
    state: &State,
    branch: &RunBranch,
) -> Result<Result<Merged, String>> {
    // A live runner holds all of the project's workspaces, so one is then made beside them.
    let lock = Store::for_runner(project)?;
    let own_pool = home.workspaces(project);
    let pool = if lock.is_some() { own_pool } else { own_pool.with_extension("merge") };
    let shared = Arc::new(SharedResources::open(home, project, state, pool)?);
    let merged = merge_now(&shared, &state.run, branch);
    shared.remove_copies();
    if let (Ok(_), Some(head)) = (&merged, shared.repo.resolve("HEAD")?) {
        // The merge has happened. If the notes cannot be written, the next run tries and says why.
        let _ = crate::remember::merged_work(&shared.notes, &shared.repo, &state.run, &head);
    }
    drop(lock);
    if merged.is_ok() && project.has_had_a_queue() {
        project.change_queue(|queue, current| {
            if current.id == state.run.id {
                queue.merged(current);
            }
            Ok(())
        })?;
    }
    ap_ops::tend_queue(home, project)?;
    Ok(merged)
}
