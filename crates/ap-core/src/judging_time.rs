//! How long a judge is asked to take. The user waits for it, so it follows from the work judged.

use std::time::Duration;

use crate::{Run, Task, Work};

/// Judging may take this share of the time that the work took.
const SHARE: u32 = 6;
const LEAST: Duration = Duration::from_secs(60);
const MOST: Duration = Duration::from_secs(600);

impl Run {
    /// For the review of `task`, or with `None` for the audit. Only work that no judge of that kind
    /// has seen counts, so that a small mend gets a short look.
    pub fn judging_time(&self, task: Option<&Task>) -> Duration {
        let judged = match task {
            Some(task) => task.last_reviewed().map(|attempt| attempt.job),
            None => self.ending.audits.last().and_then(|_| {
                self.ledger
                    .iter()
                    .filter(|done| *done.job.work() == Work::Audit)
                    .map(|done| done.job.id)
                    .max()
            }),
        };
        let mut unjudged: Vec<_> = self
            .ledger
            .iter()
            .filter(|done| {
                let work = done.job.work();
                matches!(work, Work::Implement { .. })
                    && task.is_none_or(|task| work.task() == Some(task.id()))
                    && Some(done.job.id) > judged
            })
            .collect();
        unjudged.sort_by_key(|done| done.job.started_at);
        // Implementers that worked side by side count once.
        let (mut worked, mut counted_until) = (Duration::ZERO, jiff::Timestamp::MIN);
        for done in unjudged {
            let from = done.job.started_at.max(counted_until);
            worked += from.duration_until(done.ended_at).try_into().unwrap_or_default();
            counted_until = counted_until.max(done.ended_at);
        }
        (worked / SHARE).clamp(LEAST, MOST)
    }
}
