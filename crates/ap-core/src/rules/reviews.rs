//! A task's review: its parts, and what follows from the verdict.

use super::Step;
use crate::{Reason, Rejection, Review, Stage, TaskStatus, TimelineEvent, Tries, Verdict, limits};

impl Step<'_> {
    pub(super) fn begin_review(&mut self, at: usize) {
        let task = &mut self.run.tasks[at];
        task.stage = Stage::Review;
        let only_mend = task.only_mend_is_reviewed();
        let Some(attempt) = task.history.last_mut() else { return };
        let parts = attempt.inspection.diff_parts;
        // Past the limit, one job is enough to find that out and say so.
        let at_once = if only_mend || parts > limits::REVIEW_PARTS { 1 } else { parts.max(1) };
        attempt.review_parts = vec![None; at_once];
    }

    pub(super) fn part_reviewed(
        &mut self,
        at: usize,
        part: usize,
        parts: usize,
        mut review: Review,
    ) {
        let task = &self.run.tasks[at];
        let flags = task.latest().map_or(0, |attempt| attempt.inspection.flags.len());
        let review = if part == 0 {
            review.weighed().validated(task.spec.criteria.len(), flags)
        } else {
            // It was not asked about these, and could not know.
            (review.criteria, review.flags) = (Vec::new(), Vec::new());
            Ok(review.weighed())
        };
        let Some(attempt) = self.attempt(at) else { return };
        match review {
            Ok(review) => {
                attempt.review_tries = Tries::default();
                attempt.review_parts.resize(attempt.review_parts.len().max(parts), None);
                attempt.review_parts[part] = Some(review);
            }
            Err(fault) => self.review_failed(at, fault),
        }
    }

    pub(super) fn review_failed(&mut self, at: usize, fault: String) {
        let Some(attempt) = self.attempt(at) else { return };
        if attempt.review_tries.spend(vec![fault.clone()]) {
            let id = self.run.tasks[at].spec.id.clone();
            self.drop_jobs(|work| work.task() == Some(&id));
            self.ask_about_task(at, Reason::NoUsableReview { fault });
        } else {
            self.record_at(at, TimelineEvent::ReviewAskedAgain { fault });
        }
    }

    /// Acts on each review whose parts are all in, unless it has to wait for the Auditor.
    pub(super) fn conclude_reviews(&mut self) {
        for at in 0..self.run.tasks.len() {
            let task = &self.run.tasks[at];
            let in_review = task.status == TaskStatus::InProgress && task.stage == Stage::Review;
            let Some(attempt) = task.latest().filter(|_| in_review) else { continue };
            if attempt.review_parts.iter().any(Option::is_none) || self.run.review_awaits_audit() {
                continue;
            }
            let parts = attempt.review_parts.iter().flatten().cloned();
            let Some(review) = parts.reduce(Review::join) else { continue };
            match self.run.current_audit().filter(|_| self.run.is_judged_jointly()) {
                Some(audit) => {
                    // Its minor findings are in the report already, as those of the audit.
                    let findings = audit.blocking().cloned().collect();
                    self.reviewed(at, review.join(Review { findings, ..audit.clone() }));
                }
                None => self.reviewed(at, review),
            }
        }
    }

    fn reviewed(&mut self, at: usize, review: Review) {
        let earlier = self.run.tasks[at].recent().find(|attempt| attempt.review.is_some());
        let earlier =
            earlier.filter(|it| !self.run.is_outdated(it)).and_then(|it| it.review.as_ref());
        let repeats = earlier.is_some_and(|earlier| review.repeats(earlier));
        let (verdict, checks) = (review.verdict, Vec::from_iter(review.confirmed_checks()));
        let Some(attempt) = self.attempt(at) else { return };
        (attempt.review, attempt.review_parts) = (Some(review), Vec::new());
        let objections = attempt.objections().unwrap_or_default();

        let task = &mut self.run.tasks[at];
        match verdict {
            Verdict::Pass => return task.stage = Stage::Queue,
            Verdict::Revise => task.finding_checks.extend(checks),
            // The checks may name parts of the approach that is given up.
            Verdict::Redo => {
                (task.carry, task.earlier_commit, task.finding_checks) = (None, None, Vec::new())
            }
        }
        if repeats {
            self.escalate(at, Rejection::Review { objections });
        } else {
            self.reject(at, Rejection::Review { objections });
        }
    }
}
