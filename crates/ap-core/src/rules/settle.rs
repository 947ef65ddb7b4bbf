//! What follows from the state itself, worked out again after every event.

use super::{Step, counted};
use crate::wanted::{due_tasks, is_out_of_money, possible};
use crate::{Action, Pause, Phase, Run, Status, Subject, TaskId, TaskStatus};

impl Step<'_> {
    pub(super) fn settle(&mut self) {
        if self.run.phase == Phase::Survey && self.run.surveys.iter().all(|survey| survey.done) {
            self.leave_survey();
        }
        if self.run.phase == Phase::Build {
            self.spread_blocks();
            self.ask_for_user_steps();
            self.tend_replanning();
            let settled = self.run.tasks.iter().all(|task| task.status.is_settled());
            if settled && self.run.planning.is_none() {
                self.leave_building();
            }
        }
        if !self.run.is_finished() {
            self.settle_status();
        }
        if let Some(notes) = notes(self.run) {
            self.run.orchestrator_notes = notes;
        }
    }

    /// A task is blocked exactly while a dependency of it is given up.
    fn spread_blocks(&mut self) {
        if !self.run.tasks.iter().any(|task| task.status.is_given_up()) {
            return;
        }
        let graph = self.run.graph();
        for &at in graph.order() {
            let tasks = &mut self.run.tasks;
            let blocked = graph.dependencies(at).iter().any(|&d| tasks[d].status.is_given_up());
            match tasks[at].status {
                TaskStatus::Pending if blocked => tasks[at].status = TaskStatus::Blocked,
                TaskStatus::Blocked if !blocked => tasks[at].status = TaskStatus::Pending,
                _ => {}
            }
        }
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
            let step = format!("{}\n{}", task.spec.title, task.spec.description);
            let text = format!(
                "This step is yours: {}\nIf later tasks need files from it, commit them to {}",
                step.trim_end(),
                self.run.branch.as_deref().unwrap_or_default()
            );
            let actions = [Action::Done, Action::Skip, Action::Retry, Action::Abort];
            self.ask(Subject::Task { task: id }, text, &actions);
        }
    }

    fn settle_status(&mut self) {
        let idle = self.run.live_jobs().next().is_none() && self.run.winding_down().count() == 0;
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

/// What happened last and where the run stands, if anything has happened since the last save.
fn notes(run: &Run) -> Option<String> {
    const LONGEST: usize = 200;
    let entry = run.timeline.last()?;
    let first_line = entry.text.lines().next().unwrap_or_default();
    let mut notes = entry.task.as_ref().map_or(String::new(), |task| format!("{task}: "));
    let mut sentence = first_line.trim_end_matches('.').chars();
    notes.extend(sentence.by_ref().take(LONGEST));
    if sentence.next().is_some() {
        notes.push('…');
    } else if !notes.ends_with(['?', '!']) {
        notes.push('.');
    }
    if run.phase == Phase::Build {
        let (done, all) = (run.count(TaskStatus::Completed), counted(run.tasks.len(), "task"));
        let (active, asking) = (run.count(TaskStatus::InProgress), run.questions.len());
        notes += &format!(" {done} of {all} completed");
        // A pause is recorded before its agents have stopped.
        if run.should_run {
            notes += &format!(", {active} in progress");
        }
        notes += &if asking > 0 {
            format!(", {} open.", counted(asking, "question"))
        } else {
            ".".into()
        };
    }
    Some(notes)
}
