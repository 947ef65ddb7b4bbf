//! The final verification, the audit, rounds of fixes, and the end of a run.

use super::Step;
use crate::command::blocking;
use crate::{
    Action, CommandResult, Delivery, Phase, Purpose, Reason, Shortfall, Status, Subject,
    TaskStatus, TimelineEvent, Verdict, Work, limits,
};

/// The user can always accept a result, and the report then says what they overruled.
pub(super) const ENDING_ACTIONS: &[Action] =
    &[Action::Replan, Action::Retry, Action::Approve, Action::Abort];

impl Step<'_> {
    pub(super) fn leave_building(&mut self) {
        if self.undone() > 0 && self.run.tasks.iter().all(|task| task.commit.is_none()) {
            return self.end_undone();
        }
        self.drop_jobs(|work| *work == Work::TimeFinalGates);
        self.withdraw(&Subject::Baseline);
        self.run.phase = Phase::Verify;
        self.record(TimelineEvent::VerificationStarted);
    }

    fn undone(&self) -> usize {
        self.run.tasks.len() - self.run.count(TaskStatus::Completed)
    }

    fn end_undone(&mut self) {
        let (undone, tasks) = (self.undone(), self.run.tasks.len());
        self.end(Status::Failed, TimelineEvent::EndedUndone { undone, tasks });
    }

    pub(super) fn verified(
        &mut self,
        commit: String,
        tree: Option<String>,
        results: Vec<CommandResult>,
    ) {
        self.run.ending.verified_tree = tree;
        self.adopt(commit);
        let failed = results.iter().any(CommandResult::blocks);
        self.run.ending.results = Some(results);
        // The user learns whether what landed is sound. Fixes could not complete the run.
        if self.undone() > 0 {
            self.end_undone();
        } else if failed {
            self.fall_short();
        } else if self.run.settings.review && !self.run.ending.audit_stands {
            self.run.phase = Phase::Audit;
        } else {
            self.run.phase = Phase::Deliver;
        }
    }

    /// What the last verification or, if that passed, the last audit held against the result.
    pub(super) fn shortfall(&self) -> Option<Shortfall> {
        let failures = blocking(self.run.ending.results.as_ref()?);
        if !failures.is_empty() {
            return Some(Shortfall::Verification { failures });
        }
        let audit = self.run.ending.audits.last().filter(|audit| audit.verdict != Verdict::Pass)?;
        Some(Shortfall::Audit { objections: audit.objections() })
    }

    pub(super) fn fall_short(&mut self) {
        let Some(shortfall) = self.shortfall() else { return };
        let rounds = self.run.ending.fix_rounds;
        if rounds >= limits::FIX_ROUNDS {
            let reason = Reason::OutOfFixRounds { shortfall, rounds };
            return self.ask(Subject::Ending, reason, ENDING_ACTIONS);
        }
        self.record(TimelineEvent::FellShort { shortfall });
        self.plan_fixes(None);
    }

    pub(super) fn plan_fixes(&mut self, comment: Option<String>) {
        self.run.ending.fix_rounds += 1;
        self.run.phase = Phase::Build;
        self.commission(Purpose::Fix, comment);
    }

    /// New work or new gates make whatever was verified out of date.
    pub(super) fn reopen(&mut self) {
        // The changes to an open revision's plan can still be undone.
        if self.run.open_revision.is_none() {
            self.run.earlier_ending = None;
        }
        if self.run.planning.as_ref().is_some_and(|planning| planning.purpose == Purpose::Fix) {
            self.dismiss_architect();
        }
        if self.run.phase > Phase::Build {
            self.drop_jobs(|work| matches!(work, Work::Verify | Work::Deliver));
            self.withdraw(&Subject::Ending);
            self.run.phase = Phase::Build;
            self.run.ended_at = None;
        }
        self.forget_audit();
        self.run.ending.results = None;
        self.run.ending.accepted_by_user = false;
    }

    pub(super) fn delivered(&mut self, delivery: Delivery) {
        let (tasks, branch) = (self.run.tasks.len(), self.run.branch.clone().unwrap_or_default());
        self.run.ending.delivery = Some(delivery.clone());
        self.end(Status::Completed, TimelineEvent::Completed { tasks, branch, delivery });
    }

    pub(super) fn abort(&mut self) -> Result<(), String> {
        let landing = self.run.is_moving_branch();
        let under_way = self.run.live_jobs().any(|job| *job.work() == Work::Land);
        let cannot_land = self.run.is_asking(&Subject::Machine) || self.run.machine_hold.is_some();
        if under_way || (landing && !cannot_land) {
            return Err(super::steering::LANDING.into());
        }
        (self.run.batch, self.run.rewrite) = (None, None);
        // A run that had ended before loses only what it was taken up again for.
        self.withdraw_revision();
        if self.run.is_finished() || self.end_as_before() {
            return Ok(());
        }
        for at in 0..self.run.tasks.len() {
            if !self.run.tasks[at].status.is_settled() {
                self.stop_task(at, "the run was aborted");
                self.run.tasks[at].status = TaskStatus::Skipped;
            }
        }
        self.run.ending.aborted = true;
        self.end(Status::Failed, TimelineEvent::Aborted);
        Ok(())
    }

    pub(super) fn end(&mut self, status: Status, event: TimelineEvent) {
        self.close(status);
        self.record(event);
    }

    pub(super) fn close(&mut self, status: Status) {
        self.drop_jobs(|_| true);
        (self.run.rewrite, self.run.earlier_ending) = (None, None);
        self.run.relanding.clear();
        self.run.planning = None;
        self.run.questions.clear();
        self.run.phase = Phase::Ended;
        self.run.ended_at = Some(self.now);
        self.run.status = status;
    }
}
