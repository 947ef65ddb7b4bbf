//! A command that lacks something which only the user can give: one question, and no attempt.

use super::Step;
use crate::{Action, CommandResult, Job, Outcome, Reason, Setback, Snapshot, Subject, Work};

impl Step<'_> {
    /// Says whether the job's work now waits for the user, in which case its result is dropped.
    pub(super) fn waits_for_grant(
        &mut self,
        job: &Job,
        outcome: &Result<Outcome, Setback>,
        snapshot: Option<&Snapshot>,
    ) -> bool {
        let work = job.work();
        let failures: Vec<&CommandResult> = match outcome {
            _ if matches!(work, Work::TestOldCode { .. }) => return false,
            Err(Setback::SetupFailed { failure, .. }) => vec![failure],
            // Other commands may do without an ignored file, so that is asked for later.
            Ok(Outcome::Prepared(results)) => results.iter().filter(|it| it.refused).collect(),
            Ok(
                Outcome::Checked(results)
                | Outcome::Gated(results)
                | Outcome::Verified { results, .. },
            ) => results.iter().filter(|it| it.blocks() && !self.may_be_mended(work, it)).collect(),
            _ => return false,
        };
        let waits = self.ask_for_grant(work, failures);
        if waits && outcome.is_err() {
            self.set_back(job, Setback::Interrupted, snapshot.cloned());
        }
        waits
    }

    /// Where a task's tests fail, the refusal may be beside the point or the task's own doing. Its
    /// Implementer then gets one free try first.
    fn may_be_mended(&self, work: &Work, failure: &CommandResult) -> bool {
        let tests_fail = failure.tests.as_ref().is_some_and(|tests| !tests.failed.is_empty());
        let task = work.task().and_then(|id| self.run.task(id));
        tests_fail && failure.refused && task.is_some_and(|task| !task.was_refused_before())
    }

    /// Says whether one of `failures` wants something on which the user has yet to decide.
    pub(super) fn ask_for_grant<'a>(
        &mut self,
        work: &Work,
        failures: impl IntoIterator<Item = &'a CommandResult>,
    ) -> bool {
        let wanted = failures.into_iter().find_map(|failure| {
            let grant = failure.wants.clone().filter(|it| self.run.grants.is_undecided(it))?;
            Some((Box::new(failure.clone()), *grant))
        });
        let Some((failure, grant)) = wanted else { return false };
        self.run.grants.waiting.push(work.clone());
        let mut actions = [Action::Approve, Action::Skip, Action::Retry, Action::Abort];
        if grant.danger.is_some() {
            actions.swap(0, 1);
        }
        let subject = Subject::Grant { path: grant.path.clone() };
        self.ask(subject, Reason::GrantWanted { failure, grant }, &actions);
        true
    }

    pub(super) fn decide_grant(&mut self, reason: Reason, action: Action, text: Option<String>) {
        let grants = &mut self.run.grants;
        match (reason, action) {
            (Reason::GrantWanted { grant, .. }, Action::Approve) => grants.given.push(grant),
            (Reason::GrantWanted { grant, .. }, Action::Skip) => grants.withheld.push(grant),
            _ => {}
        }
        grants.waiting.clear();
        self.run.notes.extend(text);
    }

    /// Other commands may need nothing.
    pub(super) fn withdraw_grant_questions(&mut self) {
        self.run.questions.retain(|it| !matches!(it.subject, Subject::Grant { .. }));
        self.run.grants.waiting.clear();
    }
}
