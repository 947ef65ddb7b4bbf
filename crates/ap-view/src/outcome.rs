//! How far a task has come, or how it ended.

use std::collections::BTreeMap;

use ap_core::{Attempt, Stage, Task, TaskStatus, Verdict};

use crate::{RunView, Tone};

/// The outcomes are in the order in which a summary lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskOutcome {
    ReviewedAndLanded,
    /// The user let it through without a Reviewer's pass.
    AcceptedByUser,
    DoneByUser,
    LandedWithoutReview,
    CompletedWithoutChange,
    /// The plan already had it marked as done.
    DoneBeforeRun,
    Landing,
    /// Nothing stands against it, but a task that it builds on has not landed yet.
    WaitingForDependency,
    InReview,
    Checking,
    Implementing,
    Replanning,
    /// It has begun, but no job is working on it, as in a paused run.
    OnHold,
    NeedsUser,
    Failed,
    Blocked,
    Skipped,
    /// The plan leaves it to the user, and its turn has not come yet.
    UserStep,
    Pending,
}

impl TaskOutcome {
    pub fn label(self) -> &'static str {
        match self {
            Self::ReviewedAndLanded => "Reviewed and landed",
            Self::AcceptedByUser => "Accepted by you",
            Self::DoneByUser => "Done by you",
            Self::LandedWithoutReview => "Landed without review",
            Self::CompletedWithoutChange => "Completed with no change",
            Self::DoneBeforeRun => "Done before the run",
            Self::Landing => "Landing",
            Self::WaitingForDependency => "Ready once its dependency lands",
            Self::InReview => "In review",
            Self::Checking => "Being checked",
            Self::Implementing => "Being implemented",
            Self::Replanning => "Being replanned",
            Self::OnHold => "On hold",
            Self::NeedsUser => "Needs you",
            Self::Failed => "Failed",
            Self::Blocked => "Blocked",
            Self::Skipped => "Skipped",
            Self::UserStep => "Your step",
            Self::Pending => "Pending",
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::ReviewedAndLanded | Self::CompletedWithoutChange => Tone::Good,
            Self::AcceptedByUser
            | Self::DoneByUser
            | Self::LandedWithoutReview
            | Self::DoneBeforeRun => Tone::Unreviewed,
            Self::Landing
            | Self::WaitingForDependency
            | Self::InReview
            | Self::Checking
            | Self::Implementing
            | Self::Replanning
            | Self::OnHold => Tone::Busy,
            Self::NeedsUser => Tone::Asks,
            Self::Failed => Tone::Bad,
            Self::Blocked | Self::Skipped => Tone::Off,
            Self::UserStep | Self::Pending => Tone::Idle,
        }
    }

    /// Whether the tone's icon is enough where there is no room for the label.
    pub fn goes_without_saying(self) -> bool {
        matches!(self, Self::ReviewedAndLanded | Self::Pending)
    }
}

impl RunView<'_> {
    pub fn outcome(self, task: &Task) -> TaskOutcome {
        match task.status {
            TaskStatus::Completed => how_completed(task),
            TaskStatus::InProgress => self.how_far(task),
            TaskStatus::Pending if task.stage == Stage::Replan => self.how_far(task),
            TaskStatus::Pending if !task.spec.delegate => TaskOutcome::UserStep,
            TaskStatus::Pending => TaskOutcome::Pending,
            TaskStatus::WaitingForUser => TaskOutcome::NeedsUser,
            TaskStatus::Failed => TaskOutcome::Failed,
            TaskStatus::Skipped => TaskOutcome::Skipped,
            TaskStatus::Blocked => TaskOutcome::Blocked,
        }
    }

    /// How many tasks have each outcome.
    pub fn tally(self) -> BTreeMap<TaskOutcome, usize> {
        let mut tally = BTreeMap::new();
        for task in &self.run.tasks {
            *tally.entry(self.outcome(task)).or_default() += 1;
        }
        tally
    }

    /// Such as `Reviewed and landed: 3, Failed: 1`.
    pub fn tally_text(self) -> String {
        let part = |(outcome, count): (TaskOutcome, usize)| format!("{}: {count}", outcome.label());
        self.tally().into_iter().map(part).collect::<Vec<_>>().join(", ")
    }

    fn how_far(self, task: &Task) -> TaskOutcome {
        let has_own_job = self.running_jobs().any(|job| job.work().task() == Some(task.id()));
        // The Architect and the merge queue work on several tasks in one job.
        let run_is_moving = self.running_jobs().next().is_some();
        let (outcome, is_moving) = match task.stage {
            Stage::Implement => (TaskOutcome::Implementing, has_own_job),
            Stage::Check => (TaskOutcome::Checking, has_own_job),
            Stage::Review => (TaskOutcome::InReview, has_own_job),
            Stage::Queue if self.run.waits_to_land(task) => {
                return TaskOutcome::WaitingForDependency;
            }
            Stage::Queue => (TaskOutcome::Landing, run_is_moving),
            Stage::Replan => (TaskOutcome::Replanning, run_is_moving),
        };
        if is_moving { outcome } else { TaskOutcome::OnHold }
    }
}

fn how_completed(task: &Task) -> TaskOutcome {
    let attempt = telling_attempt(task);
    let review = attempt.and_then(|attempt| attempt.review.as_ref());
    if task.completed_by_user || task.is_by_hand() {
        TaskOutcome::DoneByUser
    } else if task.spec.done {
        TaskOutcome::DoneBeforeRun
    } else if attempt.is_some_and(|attempt| attempt.accepted_by_user) {
        TaskOutcome::AcceptedByUser
    } else if task.commit.is_none() {
        TaskOutcome::CompletedWithoutChange
    } else if review.is_some_and(|review| review.verdict == Verdict::Pass) {
        TaskOutcome::ReviewedAndLanded
    } else {
        TaskOutcome::LandedWithoutReview
    }
}

/// The attempt that completed the task, or else the last that gave an answer. An attempt that the
/// user replaced with their own work is no evidence of anything.
pub(crate) fn telling_attempt(task: &Task) -> Option<&Attempt> {
    let mut attempts = task.history.iter().rev().filter(|_| !task.completed_by_user);
    attempts.find(|attempt| attempt.report.is_some())
}
