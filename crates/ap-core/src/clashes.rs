//! Tasks that keep clashing with what lands before them.
//!
//! A clash with a sibling is nobody's fault, so it costs no attempt. To keep that bounded, a task
//! that has clashed too often goes next, alone: nothing else lands while it is written again.

use crate::{Run, Task, TaskStatus, limits};

impl Task {
    pub(crate) fn must_go_alone(&self) -> bool {
        self.clashes >= limits::FREE_CLASHES
    }
}

impl Run {
    /// The only task that may land at present, if there is one.
    pub(crate) fn going_alone(&self) -> Option<&Task> {
        self.tasks.iter().find(|task| task.status == TaskStatus::InProgress && task.must_go_alone())
    }

    /// Whether an Implementer of `task` has to wait for its turn, or for the branch to stand still.
    pub(crate) fn waits_to_go_alone(&self, task: &Task) -> bool {
        let is_moving =
            || self.batch.is_some() || self.live_jobs().any(|job| job.work().is_queue());
        task.must_go_alone()
            && (self.going_alone().is_some_and(|first| first.id() != task.id()) || is_moving())
    }
}
