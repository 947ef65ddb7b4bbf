//! The Auditor's verdict, and the tasks that mend what it finds.

use super::Step;
use super::ending::ENDING_ACTIONS;
use crate::{
    Complexity, Job, Phase, Reason, Review, Shortfall, Stage, Subject, Task, TaskSpec, TaskStatus,
    TimelineEvent, Tries, Verdict, Work, limits,
};

impl Step<'_> {
    pub(super) fn audited(
        &mut self,
        job: &Job,
        mut review: Review,
        tree: String,
        evidence: Vec<String>,
    ) {
        // The Auditor has no criteria or flags to rule on, and cannot have the work thrown away.
        (review.criteria, review.flags) = (Vec::new(), Vec::new());
        let mut review = review.weighed();
        review.verdict = review.verdict.min(Verdict::Revise);
        let (run, start) = (&mut *self.run, &job.assignment.start);
        if run.phase == Phase::Audit && start.commit == run.tip && start.unlanded.is_empty() {
            run.ending.verified_tree = Some(tree.clone());
        }
        (run.ending.audit_job, run.ending.audited_tree) = (Some(job.id), Some(tree));
        run.ending.audit_tries = Tries::default();
        run.ending.evidence.extend(evidence);
        run.ending.audits.push(review.clone());

        let is_unjudged = |task: &Task| {
            matches!(task.stage, Stage::Check | Stage::Review) && !task.status.is_settled()
        };
        let goes_back_with_review = run.is_judged_jointly() && run.tasks.iter().all(is_unjudged);
        let can_mend = matches!(run.phase, Phase::Build | Phase::Verify | Phase::Audit)
            && run.planning.is_none()
            && run.ending.fix_rounds < limits::FIX_ROUNDS
            && !run.tasks.iter().any(|task| task.status.is_given_up());
        if review.verdict != Verdict::Pass && can_mend && !goes_back_with_review {
            self.add_fix_task(&review);
        }
    }

    /// The unlanded tasks conflict, so the audit waits for the next attempt or for the end.
    pub(super) fn postpone_audit(&mut self, job: &Job) {
        (self.run.ending.audit_job, self.run.ending.audited_tree) = (Some(job.id), None);
    }

    pub(super) fn audit_failed(&mut self, fault: String) {
        self.run.ending.audit_tries.spend(vec![fault]);
    }

    pub(super) fn forget_audit(&mut self) {
        self.drop_jobs(|work| *work == Work::Audit);
        (self.run.ending.audit_job, self.run.ending.audit_tries) = (None, Tries::default());
        self.run.ending.audit_stands = false;
    }

    /// The result has passed its final verification, and only the Auditor's word is missing.
    pub(super) fn conclude_audit(&mut self) {
        let (run, tries) = (&*self.run, &self.run.ending.audit_tries);
        if run.is_asking(&Subject::Ending) || run.is_auditing() {
            return;
        }
        match run.final_audit().map(|audit| audit.verdict) {
            Some(Verdict::Pass) => self.run.phase = Phase::Deliver,
            _ if run.is_audit_overruled() => {
                (self.run.ending.accepted_by_user, self.run.phase) = (true, Phase::Deliver);
            }
            Some(_) => self.fall_short(),
            None if tries.count >= limits::TRIES => {
                let reason = Reason::NoUsableAudit { fault: tries.faults.join("; ") };
                self.ask(Subject::Ending, reason, ENDING_ACTIONS);
            }
            None => {}
        }
    }

    /// The findings say what to do, so no Architect is needed to turn them into a task.
    fn add_fix_task(&mut self, audit: &Review) {
        let run = &*self.run;
        let mut ids = (run.ending.fix_rounds + 1..).map(|round| format!("audit-fix-{round}"));
        let id = ids.find(|id| run.task(id).is_none()).unwrap_or_default();
        let unlanded = run.tasks.iter().filter(|task| task.status != TaskStatus::Completed);
        let objections = audit.objections();
        let spec = TaskSpec {
            depends_on: unlanded.map(|task| task.spec.id.clone()).collect(),
            criteria: objections
                .iter()
                .map(|finding| format!("This is mended: {finding}"))
                .collect(),
            complexity: Complexity::Hard,
            // A task that was sent back during the audit may have mended the same faults.
            verify_only: !run.has_audited_every_attempt(),
            ..TaskSpec::new(id, "Mend what the audit found")
        };
        self.record(TimelineEvent::FellShort { shortfall: Shortfall::Audit { objections } });
        let finding_checks = audit.confirmed_checks().collect();
        self.run.tasks.push(Task { finding_checks, ..Task::new(spec) });
        self.run.ending.fix_rounds += 1;
        self.reopen();
    }
}
