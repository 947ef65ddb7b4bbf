//! Making the run's branch anew: on a newer base for `ap sync`, or without a task for `ap drop`.
//!
//! One job copies the commits as far as they apply and runs the gates on the copy. The branch then
//! moves to it in one step. The commits that were not copied land again through the merge queue, in
//! their old order, so a conflict or a failure goes to an Implementer as any other does.

use serde::{Deserialize, Serialize};

use crate::{Batch, ChangedFile, CommandResult, Job, Run, Snapshot, Stage, Task, TaskId, Work};

/// What the user has asked for, until the branch has moved.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewrite {
    /// The branch on whose tip the run's commits go. Without it they stay where they are.
    pub onto: Option<String>,
    pub dropping: Vec<TaskId>,
    pub replay: Option<Replay>,
    /// The branch is being moved to the replay, so nothing about it may change.
    pub is_landing: bool,
}

/// The branch as it would be. No ref has moved yet.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// The tip that it replaces.
    pub from: String,
    pub base: String,
    pub base_holds_code: bool,
    /// The gates on `base`, if that is not the run's base yet.
    pub baseline: Option<Vec<CommandResult>>,
    /// The commits that are to stay and that `base` lacks, oldest first.
    pub commits: Vec<Replayed>,
    pub dropped_commits: Vec<String>,
    /// The new tip, and the gates on it.
    pub top: String,
    pub results: Vec<CommandResult>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replayed {
    /// The old commit, on its parent.
    pub original: Snapshot,
    pub subject: String,
    pub files: Vec<ChangedFile>,
    /// The commit that takes its place, which may be itself. `None` from the first conflict on.
    pub copy: Option<Snapshot>,
}

/// What becomes of the tasks that depend on a dropped one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dependents {
    Drop,
    Keep,
}

impl Run {
    /// The tasks that need this one, directly or not, each after its own dependencies.
    pub fn dependents_of(&self, id: &str) -> Vec<&Task> {
        let graph = self.graph();
        let mut needs_it: Vec<bool> = self.tasks.iter().map(|task| task.id() == id).collect();
        let mut dependents = Vec::new();
        for &at in graph.order() {
            if graph.dependencies(at).iter().any(|&below| needs_it[below]) {
                needs_it[at] = true;
                dependents.push(&self.tasks[at]);
            }
        }
        dependents
    }

    /// The branch that was checked out when the run began, if one was.
    pub fn starting_branch(&self) -> Option<&str> {
        self.settings.began_on.as_deref().filter(|name| *name != "HEAD")
    }

    /// The last commit that the run's branch has from the starting branch. It is the base, unless
    /// that is the commit of the user's uncommitted work.
    pub fn fork_point(&self) -> &str {
        let changes = self.inputs.changes.as_ref().map(|changes| &changes.snapshot);
        changes.filter(|it| it.commit == self.base).map_or(&self.base, |it| &it.base)
    }

    /// The replay to which the branch is being moved.
    pub fn landing_replay(&self) -> Option<&Replay> {
        self.rewrite.as_ref().filter(|rewrite| rewrite.is_landing)?.replay.as_ref()
    }

    /// Whether the branch may have moved already, without the state saying so.
    pub(crate) fn is_moving_branch(&self) -> bool {
        self.batch.as_ref().is_some_and(Batch::is_landing) || self.landing_replay().is_some()
    }

    /// A rewrite that was asked for before the branch existed waits until it does.
    pub(crate) fn is_rewriting(&self) -> bool {
        self.rewrite.is_some() && self.has_begun_building()
    }

    /// A job that has been told to stop may still look at the branch, and would take the rewrite for
    /// the user's.
    pub(crate) fn rewrite_awaits_stopped_jobs(&self) -> bool {
        let uses_branch = |job: &Job| {
            job.stale
                && (job.work().is_queue() || matches!(job.work(), Work::Verify | Work::Deliver))
        };
        self.is_rewriting() && self.jobs.iter().any(uses_branch)
    }

    /// Whether the branch is about to change, or lacks work that has to land before this task.
    pub(crate) fn waits_for_branch(&self, task: &Task) -> bool {
        self.rewrite.is_some() || self.relanding.first().is_some_and(|next| next != task.id())
    }

    /// The first tasks of [`Run::relanding`], as far as each is ready to be stacked.
    pub(crate) fn ready_to_reland(&self) -> Vec<TaskId> {
        let mut ready: Vec<TaskId> = Vec::new();
        for task in self.relanding.iter().filter_map(|id| self.task(id)) {
            let has_all_below =
                self.unlanded_below(task).iter().all(|below| ready.contains(&below.spec.id));
            if task.stage != Stage::Queue || task.gated_files().is_none() || !has_all_below {
                break;
            }
            ready.push(task.spec.id.clone());
        }
        ready
    }
}
