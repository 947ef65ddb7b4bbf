//! The queue of goals.

use ap_core::{GoalId, GoalQueue, QueueHold, QueueTurn, Run};
use serde::Serialize;

use crate::words::counted;

/// Also the documented shape of `ap queue --json`.
#[derive(Debug, Serialize)]
pub struct QueueView {
    pub goals: Vec<QueuedGoalView>,
    /// Whether nothing starts until the user acts.
    pub held: bool,
    /// When the next goal starts, or what holds it and what to do. `None` for an empty queue.
    pub text: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct QueuedGoalView {
    pub id: GoalId,
    pub title: String,
}

impl QueueView {
    /// `run` is the project's current run.
    pub fn new(queue: &GoalQueue, run: &Run) -> Self {
        let turn = queue.turn(run);
        let goals = queue.goals.iter();
        let count = counted(queue.goals.len(), "goal");
        Self {
            goals: goals.map(|it| QueuedGoalView { id: it.id, title: it.title.clone() }).collect(),
            held: matches!(turn, QueueTurn::Held(_)),
            text: match turn {
                QueueTurn::Empty => None,
                QueueTurn::Starts(_) => Some(format!("{count} queued; the next is due to start.")),
                QueueTurn::Waits => {
                    Some(format!("{count} queued; the next starts when this run ends."))
                }
                QueueTurn::Held(hold) => Some(format!("{count} queued. {}", hold_text(&hold))),
            },
        }
    }
}

pub(crate) fn hold_text(hold: &QueueHold) -> String {
    let reason = match hold {
        QueueHold::RunIsPaused => "the run is paused; `ap resume` goes on with it",
        QueueHold::RunNeedsUser => "the run needs you; `ap interact` shows what it asks",
        QueueHold::RunIsNotMerged => {
            "the run was to be merged and is not; `ap merge` lets the next goal build on it, and \
             `ap queue start` goes on without it"
        }
        QueueHold::Paused => "you paused it; `ap queue start` goes on",
        QueueHold::CannotStart { goal, cause } => &format!(
            "goal {goal} could not start: {cause}. `ap queue start` tries again, and \
             `ap queue remove {goal}` gives it up"
        ),
    };
    format!("The queue is held because {reason}.")
}
