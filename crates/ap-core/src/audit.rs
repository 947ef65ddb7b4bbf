//! When the Auditor works, and for which files its verdict counts.
//!
//! The audit starts as soon as every task has passed its gates, beside the last reviews. Its pass
//! counts only if the tree that it saw is the tree that is finally verified.

use crate::{Phase, Review, Run, Subject, Task, TaskStatus, Verdict, Work, limits};

impl Run {
    /// Whether an audit should start before the final verification has passed.
    pub(crate) fn wants_early_audit(&self) -> bool {
        let is_ready =
            |task: &Task| task.status == TaskStatus::Completed || task.gated_files().is_some();
        self.audits_early()
            && self.planning.is_none()
            && self.rewrite.is_none()
            && self.relanding.is_empty()
            && self.earlier_ending.is_none()
            && !self.ending.audit_stands
            && !self.is_asking(&Subject::Ending)
            && self.tasks.iter().all(is_ready)
            && !self.has_audited_every_attempt()
            && !self.is_audit_overruled()
    }

    /// A user who allows one job at a time gets one agent at a time.
    fn audits_early(&self) -> bool {
        self.settings.review
            && self.settings.jobs > 1
            && self.ending.audit_tries.count < limits::TRIES
    }

    /// In a run of one task that task answers for the whole goal, so the findings of the Reviewer
    /// and of the Auditor go back to it together.
    pub(crate) fn is_judged_jointly(&self) -> bool {
        self.tasks.len() == 1
    }

    /// Whether a review that is complete has to wait for the Auditor's verdict.
    pub(crate) fn review_awaits_audit(&self) -> bool {
        self.is_judged_jointly() && (self.is_auditing() || self.wants_early_audit())
    }

    pub(crate) fn is_auditing(&self) -> bool {
        self.live_jobs().any(|job| *job.work() == Work::Audit)
    }

    /// Whether no attempt has begun since the last audit did.
    pub(crate) fn has_audited_every_attempt(&self) -> bool {
        let mut attempts = self.tasks.iter().filter_map(Task::latest);
        self.ending.audit_job.is_some_and(|audit| attempts.all(|attempt| attempt.job < audit))
    }

    /// The verdict on the latest attempts, if there is one.
    pub(crate) fn current_audit(&self) -> Option<&Review> {
        let is_current = self.has_audited_every_attempt() && self.ending.audited_tree.is_some();
        self.ending.audits.last().filter(|_| is_current)
    }

    /// The verdict on the very tree that passed the final verification, if there is one.
    pub(crate) fn final_audit(&self) -> Option<&Review> {
        let saw_result = self.ending.audited_tree == self.ending.verified_tree;
        self.current_audit().filter(|_| self.phase == Phase::Audit && saw_result)
    }

    /// The user has accepted the run's only task in spite of the Auditor's findings.
    pub(crate) fn is_audit_overruled(&self) -> bool {
        let accepted = |task: &Task| task.latest().is_some_and(|attempt| attempt.accepted_by_user);
        self.is_judged_jointly()
            && self.tasks.iter().all(accepted)
            && self.ending.audits.last().is_some_and(|audit| audit.verdict != Verdict::Pass)
    }
}
