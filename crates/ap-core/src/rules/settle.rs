//! What follows from the state itself, worked out again after every event.

use super::Step;
use crate::wanted::{due_tasks, is_out_of_money, possible};
use crate::{Action, Pause, Phase, Reason, Status, Subject, TaskId, TaskStatus};

impl Step<'_> {
    pub(super) fn settle(&mut self) {
        if self.run.phase == Phase::Survey && self.run.surveys.iter().all(|survey| survey.done) {
            self.leave_survey();
        }
        if self.run.phase == Phase::Audit {
            self.conclude_audit();
        }
        if self.run.phase == Phase::Build {
            self.conclude_reviews();
            self.tend_relanding();
            self.tend_foundations();
            // A task that has landed before can be in progress on top of one that is now blocked.
            while self.spread_blocks() {
                self.tend_foundations();
            }
            self.tend_relanding();
            self.ask_for_user_steps();
            self.tend_replanning();
            let settled = self.run.tasks.iter().all(|task| task.status.is_settled());
            let is_idle = self.run.planning.is_none() && self.run.rewrite.is_none();
            if settled && is_idle && !self.end_as_before() {
                self.leave_building();
            }
        }
        if !self.run.is_finished() {
            self.settle_status();
        }
    }

    /// A task is blocked exactly while a dependency of it is given up. Says whether it blocked one.
    fn spread_blocks(&mut self) -> bool {
        if !self.run.tasks.iter().any(|task| task.status.is_given_up()) {
            return false;
        }
        let (graph, mut has_blocked) = (self.run.graph(), false);
        for &at in graph.order() {
            let tasks = &mut self.run.tasks;
            let blocked = graph.dependencies(at).iter().any(|&d| tasks[d].status.is_given_up());
            match tasks[at].status {
                TaskStatus::Pending if blocked => {
                    (tasks[at].status, has_blocked) = (TaskStatus::Blocked, true)
                }
                TaskStatus::Blocked if !blocked => tasks[at].status = TaskStatus::Pending,
                _ => {}
            }
        }
        has_blocked
    }

    fn ask_for_user_steps(&mut self) {
        if self.run.tasks.iter().all(|task| task.spec.delegate) {
            return;
        }
        let due = due_tasks(self.run).into_iter().filter(|task| !task.spec.delegate);
        for id in due.map(|task| task.spec.id.clone()).collect::<Vec<TaskId>>() {
            let Some(at) = self.position(&id) else { continue };
            let task = &mut self.run.tasks[at];
            task.status = TaskStatus::WaitingForUser;
            let reason = Reason::UserStep {
                title: task.spec.title.clone(),
                description: task.spec.description.clone(),
                branch: self.run.branch.clone().unwrap_or_default(),
            };
            let actions = [Action::Done, Action::Skip, Action::Retry, Action::Abort];
            self.ask(Subject::Task { task: id }, reason, &actions);
        }
    }

    fn settle_status(&mut self) {
        let idle = self.run.live_jobs().next().is_none()
            && self.run.winding_down().count() == 0
            && !self.run.rewrite_awaits_stopped_jobs();
        let next = idle.then(|| possible(self.run, self.now));
        let stuck =
            next.as_ref().is_some_and(|next| next.start.is_empty() && next.wake_at.is_none());
        self.run.status = match self.run.phase {
            Phase::Approval => Status::AwaitingApproval,
            _ if stuck => Status::WaitingForUser,
            Phase::Survey | Phase::Plan => Status::Planning,
            _ => Status::Running,
        };
        // Success is counted before caps: a cap stops only work that is still to be done.
        if stuck || self.run.phase == Phase::Deliver {
            return;
        }
        let only_agents = next.is_some_and(|next| next.start.iter().all(|job| job.agent.is_some()));
        let seconds = self.run.worked_millis / 1000;
        if only_agents && is_out_of_money(self.run) {
            self.pause(Pause::CostCap);
        } else if self.run.settings.max_seconds.is_some_and(|cap| seconds >= cap) {
            self.pause(Pause::TimeCap);
        }
    }
}
