//! Files that the user has written for a task. They take the way of an attempt, less the review.

use super::Step;
use super::steering::ENDED;
use crate::{Attempt, Phase, Report, Snapshot, Stage, Status, Task, TaskStatus, TimelineEvent};

impl Step<'_> {
    pub(super) fn hand_in(&mut self, id: &str, files: Snapshot, text: &str) -> Result<(), String> {
        let can_reopen = self.run.status == Status::Failed && !self.run.ending.aborted;
        if self.run.is_finished() && !can_reopen {
            return Err(ENDED.into());
        }
        let at = self.unfinished(id)?;
        if self.run.phase < Phase::Build {
            return Err("the run is not building yet; hand the files in once it is".into());
        }
        if let Some(below) = self.run.unlanded_below(&self.run.tasks[at]).first() {
            return Err(format!(
                "task {id:?} needs {:?}, which has not landed; your files stay where they are, so \
                 hand them in after that",
                below.id()
            ));
        }
        self.reopen();
        self.restart_task(at, "you did it yourself");
        // An attempt is known by its first job. This one has none, so it only takes a number.
        self.run.issued.job += 1;
        let (job, excused) = (self.run.issued.job, self.run.failing_gates.clone());
        let summary =
            Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or("Finished by hand.");
        let task = &mut self.run.tasks[at];
        task.attempts += 1;
        task.status = TaskStatus::InProgress;
        task.finding_checks.clear();
        task.history.push(Attempt {
            by_user: true,
            report: Some(Report { summary: summary.into(), ..Report::default() }),
            ..Attempt::new(task.attempts, job, "you".into(), excused)
        });
        self.keep_files(at, Some(files));
        self.record_at(at, TimelineEvent::HandedIn);
        Ok(())
    }
}

impl Task {
    /// Whether the files of its latest attempt are the user's.
    pub fn is_by_hand(&self) -> bool {
        self.latest().is_some_and(|attempt| attempt.by_user)
    }

    pub(crate) fn awaits_taking_in(&self) -> bool {
        let is_open = self.latest().is_some_and(|it| it.by_user && it.rejection.is_none());
        is_open && self.status == TaskStatus::InProgress && self.stage == Stage::Implement
    }
}
