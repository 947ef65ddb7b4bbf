//! Which events are worth a notification, and what it says of them.

use ap_core::{Delivery, Entry, EntryKind, Phase, QueueHold, TimelineEvent};
use jiff::SignedDuration;

use crate::next_steps::way_on;
use crate::{RunView, Standing, Wait, event_kind, event_text};

/// A wait that began longer ago than this, and was never told, is no longer news.
const FRESH: SignedDuration = SignedDuration::from_mins(10);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct News {
    /// What the event means. The run as a whole may still be running, since a question or a wait
    /// can hold up one task while the others go on.
    pub headline: Standing,
    pub text: String,
    /// The id of the question that the event asks.
    pub question: Option<String>,
    /// The arguments to `ap` that deal with it.
    pub next: String,
}

pub fn is_noteworthy(event: &TimelineEvent) -> bool {
    use EntryKind::{Completed, Failed, Landed, NeedsUser, Paused, Progress, Setback, Waiting};
    match event_kind(event) {
        NeedsUser | Waiting | Completed | Failed => true,
        Progress | Landed | Setback | Paused => false,
    }
}

impl News {
    pub fn of_runner_failure(cause: &str) -> Self {
        let text = format!("The run cannot go on: {cause}");
        Self { headline: Standing::Interrupted, text, question: None, next: "doctor".into() }
    }

    pub fn of_held_queue(hold: &QueueHold) -> Self {
        let text = crate::queue::hold_text(hold);
        Self { headline: Standing::NeedsUser, text, question: None, next: "queue".into() }
    }
}

impl RunView<'_> {
    /// `None` for an entry that is routine, or has been dealt with since.
    pub fn news_of(self, entry: &Entry) -> Option<News> {
        let run = self.run;
        let mut question = None;
        let (headline, next) = match (&entry.event, event_kind(&entry.event)) {
            (TimelineEvent::Asked { question: asked }, _) if run.questions.contains(asked) => {
                question = Some(asked.id.clone());
                (Standing::NeedsUser, format!("interact --question {}", asked.id))
            }
            (&TimelineEvent::Paused { pause }, EntryKind::NeedsUser)
                if run.pause == Some(pause) =>
            {
                (pause.into(), way_on(pause).into())
            }
            (TimelineEvent::PlanAwaitsApproval { .. }, _) if run.phase == Phase::Approval => {
                (Standing::AwaitingApproval, "interact".into())
            }
            // An entry of format 1 does not say what it asks, only that something does.
            (TimelineEvent::Worded { .. }, EntryKind::NeedsUser)
                if entry.seq == run.issued.entry =>
            {
                (Standing::NeedsUser, "status".into())
            }
            (event, EntryKind::Waiting) if entry.at.duration_until(self.now) < FRESH => {
                let cause = match event {
                    TimelineEvent::WaitingForReset { cause, .. }
                    | TimelineEvent::BackingOff { cause, .. } => Some(cause),
                    _ => None,
                };
                (Wait::standing(cause), "status".into())
            }
            (_, EntryKind::Completed) => {
                // A delivery that was held back has a cause, which the user should read first.
                let is_ready = run.ending.delivery == Some(Delivery::OnBranch);
                let next = if is_ready && self.awaits_merging() { "merge" } else { "report" };
                (Standing::Completed, next.into())
            }
            (_, EntryKind::Failed) if run.ending.aborted => {
                (Standing::EndedByUser, "report".into())
            }
            (_, EntryKind::Failed) => (Standing::EndedUndone, "report".into()),
            _ => return None,
        };
        Some(News { headline, text: event_text(&entry.event), question, next })
    }
}
