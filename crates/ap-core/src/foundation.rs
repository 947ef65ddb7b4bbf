//! Building on work that has passed its gates but has not landed.
//!
//! A task starts while its dependencies are still in review, on top of their files. It lands only
//! after them, and the merge queue then carries its change over to whatever they became.

use serde::{Deserialize, Serialize};

use crate::{
    Attempt, CommandResult, JobId, Run, Snapshot, Stage, Task, TaskId, TaskStatus, Verdict, limits,
};

/// An unlanded attempt at another task, whose files an attempt was built on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Foundation {
    pub task: TaskId,
    pub job: JobId,
}

impl Task {
    /// Its files, from the moment when they pass the gates until they land or are sent back.
    pub(crate) fn gated_files(&self) -> Option<&Snapshot> {
        let attempt = self.latest().filter(|attempt| attempt.rejection.is_none())?;
        let passed =
            attempt.checks.as_ref().is_some_and(|all| !all.iter().any(CommandResult::blocks));
        let is_open = self.status == TaskStatus::InProgress;
        attempt.snapshot.as_ref().filter(|_| is_open && (passed || self.stage == Stage::Queue))
    }
}

impl Run {
    /// The dependencies of `task` that have not landed, direct or not, each after its own.
    pub fn unlanded_below(&self, task: &Task) -> Vec<&Task> {
        let mut found = Vec::new();
        self.collect_unlanded(task, &mut found);
        found
    }

    fn collect_unlanded<'a>(&'a self, task: &Task, found: &mut Vec<&'a Task>) {
        for dependency in task.spec.depends_on.iter().filter_map(|id| self.task(id)) {
            let is_known = found.iter().any(|known| known.id() == dependency.id());
            if dependency.status != TaskStatus::Completed && !is_known {
                // Nothing is built on a task that has no files, so what lies below it is of no use.
                if dependency.gated_files().is_some() {
                    self.collect_unlanded(dependency, found);
                }
                found.push(dependency);
            }
        }
    }

    /// Whether an Implementer of `task` could be given the files of all that it depends on.
    pub(crate) fn can_build(&self, task: &Task) -> bool {
        if self.waits_for_branch(task) {
            return false;
        }
        let below = self.unlanded_below(task);
        let may_run_ahead =
            task.spec.delegate && !task.waits_for_landing && below.len() <= limits::UNLANDED_BELOW;
        below.is_empty() || (may_run_ahead && below.iter().all(|it| it.gated_files().is_some()))
    }

    /// Whether the task is ready to land, and only work that goes before it is not.
    pub fn waits_to_land(&self, task: &Task) -> bool {
        task.stage == Stage::Queue
            && (self.waits_for_branch(task) || !self.unlanded_below(task).is_empty())
    }

    /// Whether some work that the attempt was built on has since been sent back.
    pub(crate) fn is_outdated(&self, attempt: &Attempt) -> bool {
        attempt.built_on.iter().any(|below| {
            let latest = self.task(&below.task).and_then(Task::latest);
            !latest.is_some_and(|latest| latest.job == below.job && latest.rejection.is_none())
        })
    }

    /// Whether some work that the attempt was built on will not be mended, but replaced or dropped.
    pub(crate) fn has_lost_its_foundation(&self, attempt: &Attempt) -> bool {
        attempt.built_on.iter().any(|below| {
            let Some(task) = self.task(&below.task) else { return true };
            let since = task
                .history
                .iter()
                .filter(|later| later.job >= below.job && !later.accepted_by_user);
            let mut verdicts = since.filter_map(|later| Some(later.review.as_ref()?.verdict));
            task.status.is_given_up()
                || task.completed_by_user
                || task.stage == Stage::Replan
                || verdicts.any(|verdict| verdict == Verdict::Redo)
        })
    }
}
