//! The goals that wait for a project's run to end, and when the first of them may start.
//!
//! A goal starts in two writes: its run is saved, and then it leaves the queue. The run names its
//! goal, so [`GoalQueue::forget_started`] makes up for a crash between the two.

use serde::{Deserialize, Serialize};

use crate::{Delivery, Run, Status, is_default};

pub type GoalId = u64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GoalQueue {
    /// In the order in which they start.
    pub goals: Vec<QueuedGoal>,
    last_id: GoalId,
    /// The user paused the project while it was between two runs.
    #[serde(default, skip_serializing_if = "is_default")]
    is_paused: bool,
    /// The run whose missing merge no longer holds the queue.
    #[serde(default, skip_serializing_if = "is_default")]
    released_from: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueuedGoal {
    pub id: GoalId,
    pub title: String,
    /// Why it could not start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure: Option<String>,
}

/// What happens to the first goal of a queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum QueueTurn {
    Empty,
    Starts(GoalId),
    /// The run goes on by itself, and the goal starts when it ends.
    Waits,
    /// Nothing starts until the user acts.
    Held(QueueHold),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum QueueHold {
    RunIsPaused,
    RunNeedsUser,
    /// The run was to be merged and is not, so the next goal would be built without its work.
    RunIsNotMerged,
    Paused,
    CannotStart {
        goal: GoalId,
        cause: String,
    },
}

impl GoalQueue {
    /// `run` is the project's current run, here and below.
    pub fn turn(&self, run: &Run) -> QueueTurn {
        let mut waiting = self.goals.iter().filter(|goal| Some(goal.id) != run.queued_as);
        let Some(first) = waiting.next() else { return QueueTurn::Empty };
        QueueTurn::Held(match (run.status, &first.failure) {
            _ if !run.is_finished() && !run.should_run => QueueHold::RunIsPaused,
            (Status::AwaitingApproval | Status::WaitingForUser, _) => QueueHold::RunNeedsUser,
            (Status::Planning | Status::Running, _) => return QueueTurn::Waits,
            // An aborted run has yet to take in what its stopped jobs left.
            _ if run.should_run && !run.jobs.is_empty() => return QueueTurn::Waits,
            _ if self.is_paused => QueueHold::Paused,
            _ if self.awaits_merge_of(run) => QueueHold::RunIsNotMerged,
            (_, Some(cause)) => QueueHold::CannotStart { goal: first.id, cause: cause.clone() },
            (_, None) => return QueueTurn::Starts(first.id),
        })
    }

    fn awaits_merge_of(&self, run: &Run) -> bool {
        let was_due = run.settings.merge && !run.tasks.is_empty() && !run.ending.aborted;
        was_due
            && run.ending.delivery != Some(Delivery::Merged)
            && self.released_from.as_ref() != Some(&run.id)
    }

    pub fn add(&mut self, run: &Run, title: String) -> GoalId {
        // The run's own id is still taken if the user has deleted the queue's file.
        self.last_id = self.last_id.max(run.queued_as.unwrap_or(0)) + 1;
        self.goals.push(QueuedGoal { id: self.last_id, title, failure: None });
        self.last_id
    }

    pub fn remove(&mut self, id: GoalId) -> Option<QueuedGoal> {
        let goal = self.goals.remove(self.goals.iter().position(|goal| goal.id == id)?);
        self.is_paused &= !self.goals.is_empty();
        Some(goal)
    }

    /// It must be saved before another run replaces this one, which alone shows that it started.
    pub fn forget_started(&mut self, run: &Run) {
        run.queued_as.map(|id| self.remove(id));
    }

    /// Holds the queue until [`Self::release`], since later goals may build on this one.
    pub fn could_not_start(&mut self, id: GoalId, cause: &str) {
        let goal = self.goals.iter_mut().find(|goal| goal.id == id);
        goal.into_iter().for_each(|goal| goal.failure = Some(cause.into()));
    }

    /// Says whether there was a goal to hold back. An unfinished run is paused itself instead.
    pub fn pause(&mut self, run: &Run) -> bool {
        self.is_paused = run.is_finished() && !self.goals.is_empty();
        self.is_paused
    }

    pub fn unpause(&mut self) {
        self.is_paused = false;
    }

    /// The user has merged `run` themselves.
    pub fn merged(&mut self, run: &Run) {
        if run.is_finished() {
            self.released_from = Some(run.id.clone());
        }
    }

    /// The user wants the queue to go on, whatever holds it other than an unfinished run.
    pub fn release(&mut self, run: &Run) {
        self.merged(run);
        self.unpause();
        self.goals.iter_mut().for_each(|goal| goal.failure = None);
    }
}

impl QueueTurn {
    pub fn is_due(&self) -> bool {
        matches!(self, Self::Starts(_))
    }
}
