//! The final verification, the audit, rounds of fixes, and the end of a run.

use super::attempts::whole_review;
use super::{Step, counted};
use crate::command::{blocking, describe_failures};
use crate::{
    Action, CommandResult, Delivery, EntryKind, Phase, Purpose, Review, Status, Subject,
    TaskStatus, Tries, Verdict, Work, limits,
};

impl Step<'_> {
    pub(super) fn leave_building(&mut self) {
        let total = self.run.tasks.len();
        let undone = total - self.run.count(TaskStatus::Completed);
        if undone > 0 {
            let text = format!("Ended with {undone} of {} undone", counted(total, "task"));
            return self.end(EntryKind::Failed, text);
        }
        self.run.phase = Phase::Verify;
        self.record(EntryKind::Progress, None, "Verifying the whole result");
    }

    pub(super) fn verified(&mut self, commit: String, results: Vec<CommandResult>) {
        self.adopt(commit);
        let failed = results.iter().any(CommandResult::blocks);
        self.run.ending.results = Some(results);
        if failed {
            self.fall_short();
        } else if self.run.settings.review {
            self.run.phase = Phase::Audit;
            self.run.ending.audit_tries = Tries::default();
            self.record(EntryKind::Progress, None, "The Auditor is reading the result");
        } else {
            self.run.phase = Phase::Deliver;
        }
    }

    pub(super) fn audited(&mut self, parts: Vec<Review>) {
        let audit = match whole_review(parts, 0, 0) {
            Ok(audit) => audit,
            Err(fault) => return self.audit_failed(fault),
        };
        let verdict = audit.verdict;
        self.run.ending.audits.push(audit);
        if verdict == Verdict::Pass {
            self.run.phase = Phase::Deliver;
        } else {
            self.fall_short();
        }
    }

    pub(super) fn audit_failed(&mut self, fault: String) {
        if self.run.ending.audit_tries.spend(vec![fault.clone()]) {
            let text = format!("The Auditor gave no usable verdict: {fault}");
            self.ask(Subject::Ending, text, self.ending_actions());
        }
    }

    /// What the last verification or, if that passed, the last audit held against the result.
    pub(super) fn shortfall(&self) -> Option<String> {
        let failures = blocking(self.run.ending.results.as_ref()?);
        if !failures.is_empty() {
            return Some(format!(
                "The final verification failed: {}",
                describe_failures(&failures)
            ));
        }
        let audit = self.run.ending.audits.last().filter(|audit| audit.verdict != Verdict::Pass)?;
        Some(format!("The Auditor found the goal unmet: {}", audit.objections().join("; ")))
    }

    fn fall_short(&mut self) {
        let text = self.shortfall().unwrap_or_default();
        if self.run.ending.fix_rounds >= limits::FIX_ROUNDS {
            let rounds = counted(self.run.ending.fix_rounds as usize, "round");
            let text = format!("{text} (after {rounds} of fixes)");
            return self.ask(Subject::Ending, text, self.ending_actions());
        }
        self.record(EntryKind::Setback, None, text);
        self.plan_fixes(None);
    }

    pub(super) fn plan_fixes(&mut self, comment: Option<String>) {
        self.run.ending.fix_rounds += 1;
        self.run.phase = Phase::Build;
        self.commission(Purpose::Fix, comment);
    }

    /// The user may overrule the Auditor, but not a failing gate.
    pub(super) fn ending_actions(&self) -> &'static [Action] {
        match &self.run.ending.results {
            Some(results) if blocking(results).is_empty() => {
                &[Action::Replan, Action::Retry, Action::Approve, Action::Abort]
            }
            _ => &[Action::Replan, Action::Retry, Action::Abort],
        }
    }

    /// New work or new gates make whatever was verified out of date.
    pub(super) fn reopen(&mut self) {
        if self.run.planning.as_ref().is_some_and(|planning| planning.purpose == Purpose::Fix) {
            self.dismiss_architect();
        }
        if self.run.phase > Phase::Build {
            self.drop_jobs(|work| matches!(work, Work::Verify | Work::Audit | Work::Deliver));
            self.withdraw(&Subject::Ending);
            self.run.phase = Phase::Build;
            self.run.ended_at = None;
        }
        self.run.ending.results = None;
        self.run.ending.accepted_by_user = false;
    }

    pub(super) fn delivered(&mut self, delivery: Delivery) {
        let tasks = counted(self.run.tasks.len(), "task");
        let branch = self.run.branch.as_deref().unwrap_or_default();
        let text = match &delivery {
            Delivery::OnBranch => format!("Completed: {tasks} on {branch}"),
            Delivery::Merged => format!("Completed: {tasks}, now in your checkout"),
            Delivery::Held { cause } => format!("Completed: {tasks} for {branch}, but {cause}"),
        };
        self.run.ending.delivery = Some(delivery);
        self.end(EntryKind::Completed, text);
    }

    pub(super) fn abort(&mut self) -> Result<(), String> {
        let landing = self.run.batch.as_ref().is_some_and(|batch| batch.is_landing());
        let under_way = self.run.live_jobs().any(|job| *job.work() == Work::Land);
        let cannot_land = self.run.is_asking(&Subject::Machine) || self.run.machine_hold.is_some();
        if under_way || (landing && !cannot_land) {
            return Err(super::steering::LANDING.into());
        }
        self.run.batch = None;
        for at in 0..self.run.tasks.len() {
            if !self.run.tasks[at].status.is_settled() {
                self.stop_task(at, "the run was aborted");
                self.run.tasks[at].status = TaskStatus::Skipped;
            }
        }
        self.run.ending.aborted = true;
        self.end(EntryKind::Failed, "Aborted".into());
        Ok(())
    }

    pub(super) fn end(&mut self, kind: EntryKind, text: String) {
        self.drop_jobs(|_| true);
        self.run.planning = None;
        self.run.questions.clear();
        self.run.phase = Phase::Ended;
        self.run.ended_at = Some(self.now);
        self.run.status =
            if kind == EntryKind::Completed { Status::Completed } else { Status::Failed };
        self.record(kind, None, text);
    }
}
