//! What becomes of a task when the unlanded work that it was built on changes.

use super::Step;
use crate::{Stage, TaskStatus, TimelineEvent};

impl Step<'_> {
    pub(super) fn is_on_outdated_work(&self, at: usize) -> bool {
        self.run.tasks[at].latest().is_some_and(|attempt| self.run.is_outdated(attempt))
    }

    pub(super) fn wait_for_landing(&mut self, at: usize) {
        self.interrupt(at, "its dependencies have to land first, because they conflict".into());
        self.run.tasks[at].waits_for_landing = true;
    }

    /// Work goes on while the work below it is mended. It stops, free of charge and with its files
    /// kept, when that work is replaced or dropped.
    pub(super) fn tend_foundations(&mut self) {
        for at in 0..self.run.tasks.len() {
            let (run, task) = (&*self.run, &self.run.tasks[at]);
            let is_open =
                matches!(task.status, TaskStatus::InProgress | TaskStatus::WaitingForUser);
            if !is_open || run.is_landing(task.id()) {
                continue;
            }
            let is_idle = !run.live_jobs().any(|job| job.work().task() == Some(task.id()));
            // A dependency that had landed can be given up too, once a rewrite has taken it off.
            let is_given_up = |id: &String| run.task(id).is_some_and(|it| it.status.is_given_up());
            let has_lost = task.latest().is_some_and(|it| run.has_lost_its_foundation(it))
                || (task.status == TaskStatus::InProgress
                    && task.spec.depends_on.iter().any(is_given_up));
            if has_lost && task.spec.delegate {
                self.start_over(at);
            } else if task.status == TaskStatus::InProgress
                && task.stage == Stage::Implement
                && is_idle
                && !task.awaits_taking_in()
                && !run.can_build(task)
            {
                // It gives up its turn while it waits for the work below it.
                self.run.tasks[at].status = TaskStatus::Pending;
            }
        }
    }

    fn start_over(&mut self, at: usize) {
        const CAUSE: &str =
            "the work that it was built on was replaced, so it has to fit the new work";
        if self.run.tasks[at].status == TaskStatus::WaitingForUser {
            self.restart_task(at, CAUSE);
        } else {
            self.stop_task(at, CAUSE);
            self.run.tasks[at].status = TaskStatus::Pending;
        }
        self.record_at(at, TimelineEvent::FoundationLost);
    }
}
