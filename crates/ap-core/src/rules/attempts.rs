//! A task's way from its Implementer to the merge queue.

use super::Step;
use crate::command::blocking;
use crate::wanted::needs_old_code_test;
use crate::{
    Action, Attempt, Claim, CommandResult, Flag, Foundation, GatesResult, Inspection, Job,
    OldCodeResult, OnFailure, Reason, Rejection, Report, Run, Snapshot, Stage, Subject, Task,
    TaskStatus, TimelineEvent, Work, limits,
};

impl Step<'_> {
    pub(super) fn start_task_job(&mut self, at: usize, job: &Job) {
        self.run.tasks[at].status = TaskStatus::InProgress;
        let (Work::Implement { .. }, Some(agent)) = (job.work(), &job.assignment.agent) else {
            return;
        };
        let foundation =
            |task: &Task| Some(Foundation { task: task.spec.id.clone(), job: task.latest()?.job });
        let below = self.run.unlanded_below(&self.run.tasks[at]);
        // A gate that the work below has mended is no longer excused.
        let results = || below.iter().flat_map(|task| task.latest()?.checks.as_ref()).flatten();
        let mut excused = self.run.failing_gates.clone();
        excused.retain(|gate| !results().any(|result| result.command == *gate && result.passed()));
        let built_on = below.into_iter().filter_map(foundation).collect();
        let task = &mut self.run.tasks[at];
        task.attempts += 1;
        let (number, title) = (task.attempts, task.spec.title.clone());
        task.history
            .push(Attempt { built_on, ..Attempt::new(number, job.id, agent.clone(), excused) });
        self.record_at(at, TimelineEvent::AttemptStarted { number, title });
    }

    pub(super) fn attempt(&mut self, at: usize) -> Option<&mut Attempt> {
        self.run.tasks[at].history.last_mut()
    }

    pub(super) fn keep_files(&mut self, at: usize, snapshot: Option<Snapshot>) {
        let task = &mut self.run.tasks[at];
        if let (Some(snapshot), Some(attempt)) = (snapshot, task.history.last_mut()) {
            attempt.snapshot = Some(snapshot.clone());
            task.carry = Some(snapshot);
        }
    }

    /// The files of an Implementer that the user stopped arrive after its attempt has ended.
    pub(super) fn keep_late_files(&mut self, job: &Job, snapshot: Option<Snapshot>) {
        let is_its = |task: &Task| {
            task.status != TaskStatus::Completed && task.latest().is_some_and(|a| a.job == job.id)
        };
        if let Some(at) = self.run.tasks.iter().position(is_its) {
            self.keep_files(at, snapshot);
        }
    }

    /// Ends the current attempt free of charge.
    pub(super) fn interrupt(&mut self, at: usize, cause: String) {
        let task = &mut self.run.tasks[at];
        let Some(mut attempt) = task.history.pop_if(|attempt| attempt.rejection.is_none()) else {
            return;
        };
        // A night of limits and crashes must not grow the state: one such record is enough.
        if task.history.len() > task.fresh_start.history {
            task.history.pop_if(|earlier| earlier.was_interrupted());
        }
        attempt.rejection = Some(Rejection::Interrupted { cause });
        task.history.push(attempt);
        task.attempts -= 1;
        task.status = TaskStatus::Pending;
        task.stage = Stage::Implement;
    }

    pub(super) fn implemented(
        &mut self,
        at: usize,
        report: Report,
        inspection: Inspection,
        snapshot: Option<Snapshot>,
    ) {
        self.keep_files(at, snapshot);
        let Some(attempt) = self.attempt(at) else { return };
        attempt.report = Some(report.clone());
        attempt.inspection = inspection;
        if report.status == Claim::Blocked {
            return self.blocked(at, report);
        }
        match screen(self.run, &self.run.tasks[at]) {
            Some(Rejection::NoChange) if self.run.tasks[at].is_by_hand() => {
                self.complete_for_user(at)
            }
            Some(Rejection::Unchanged) => self.escalate(at, Rejection::Unchanged),
            Some(rejection) => self.reject(at, rejection),
            None => {
                self.run.tasks[at].stage = Stage::Check;
                self.spare_pointless_old_code_test(at);
                if let Some(results) = self.earlier_pass(at) {
                    self.checked(at, results);
                }
            }
        }
    }

    /// What a gate or a hook has rewritten becomes part of the change, which is then checked again.
    pub(super) fn rewritten(
        &mut self,
        at: usize,
        by: CommandResult,
        inspection: Inspection,
        snapshot: Option<Snapshot>,
    ) {
        let id = self.run.tasks[at].spec.id.clone();
        self.drop_jobs(|work| work.task() == Some(&id));
        let Some(attempt) = self.attempt(at) else { return };
        (attempt.rewrites, attempt.old_code) = (attempt.rewrites + 1, None);
        let report = attempt.report.clone().unwrap_or_default();
        if attempt.rewrites > limits::REWRITES {
            let failure = Some("it changes the task's files every time that it runs".into());
            self.keep_files(at, snapshot);
            return self.reject(
                at,
                Rejection::Commands { failures: vec![CommandResult { failure, ..by }] },
            );
        }
        self.record_at(at, TimelineEvent::RewrittenByGate);
        self.implemented(at, report, inspection, snapshot);
    }

    fn blocked(&mut self, at: usize, report: Report) {
        let rejection = Rejection::Blocked { reason: report.summary };
        if self.is_on_outdated_work(at) {
            return self.reject(at, rejection);
        }
        let question = report.question.filter(|question| !question.trim().is_empty());
        self.close_attempt(at, &rejection);
        match question {
            Some(question) => self.ask_about_task(at, Reason::ImplementerAsks { question }),
            None => self.replan_or_ask(at, Reason::ReplanningFailed { rejection }),
        }
    }

    fn spare_pointless_old_code_test(&mut self, at: usize) {
        let (run, task) = (&*self.run, &self.run.tasks[at]);
        let Some(attempt) = task.latest().filter(|_| needs_old_code_test(run, task)) else {
            return;
        };
        let Inspection { files, tests, .. } = &attempt.inspection;
        let on_empty_base = attempt.snapshot.iter().any(|files| files.base == run.base);
        let reason =
            if run.commands_for(&Work::TestOldCode { task: task.spec.id.clone() }).is_empty() {
                "no gate or check runs them"
            } else if run.settings.new_project && on_empty_base {
                "there is no earlier code"
            } else if files.iter().all(|file| tests.separate.contains(&file.path)) {
                "only tests changed"
            } else {
                return;
            };
        self.tested_old_code(at, OldCodeResult::not_shown(reason));
    }

    /// Results of an earlier attempt with the very same tree, if they still suffice.
    fn earlier_pass(&self, at: usize) -> Option<Vec<CommandResult>> {
        let task = &self.run.tasks[at];
        let commands = self.run.commands_for(&Work::Check { task: task.spec.id.clone() });
        task.pass_on(&task.latest()?.snapshot.as_ref()?.tree, &commands)
    }

    pub(super) fn checked(&mut self, at: usize, results: Vec<CommandResult>) {
        let failures = blocking(&results);
        let Some(attempt) = self.attempt(at) else { return };
        attempt.checks = Some(results);
        if failures.is_empty() {
            self.leave_checks(at);
        } else if let Some(failure) = failures.iter().find(|failure| failure.refused).cloned() {
            // The refusal may not be why the gate failed, and the Implementer may find another way,
            // so it gets one free try. After that only the user can grant what is refused.
            let is_repeated = self.run.tasks[at].was_refused_before();
            self.refund(at);
            self.close_attempt(at, &Rejection::Commands { failures });
            if is_repeated || self.run.tasks[at].is_by_hand() {
                self.ask_about_task(at, Reason::SandboxRefused { failure });
            }
        } else {
            self.reject(at, Rejection::Commands { failures });
        }
    }

    pub(super) fn tested_old_code(&mut self, at: usize, old_code: OldCodeResult) {
        let Some(attempt) = self.attempt(at) else { return };
        attempt.old_code = Some(old_code);
        self.leave_checks(at);
    }

    fn leave_checks(&mut self, at: usize) {
        let task = &self.run.tasks[at];
        let Some(attempt) = task.latest().filter(|attempt| attempt.checks.is_some()) else {
            return;
        };
        if needs_old_code_test(self.run, task) {
            return;
        }
        if attempt.inspection.files.is_empty() && attempt.built_on.is_empty() {
            self.complete(at, None, TimelineEvent::VerifiedWithoutChange);
        } else if attempt.inspection.files.is_empty() {
            // It has verified work that may yet change, so the queue looks again once that lands.
            self.run.tasks[at].stage = Stage::Queue;
        } else if attempt.by_user {
            self.run.tasks[at].stage = Stage::Queue;
        } else if self.run.settings.review {
            let gates = match attempt.checks.as_deref().unwrap_or_default() {
                [] => GatesResult::NoGates,
                results if results.iter().all(CommandResult::passed) => GatesResult::Passed,
                _ => GatesResult::FailedAsBefore,
            };
            self.begin_review(at);
            self.record_at(at, TimelineEvent::ReviewStarted { gates });
        } else if attempt.inspection.flags.is_empty() {
            self.run.tasks[at].stage = Stage::Queue;
        } else {
            let rejection = Rejection::Flagged { flags: in_words(&attempt.inspection.flags) };
            self.close_attempt(at, &rejection);
            self.ask_about_task(at, Reason::FlaggedWithoutReview { rejection });
        }
    }

    /// Sends the task back to an Implementer while it has attempts left.
    pub(super) fn reject(&mut self, at: usize, rejection: Rejection) {
        let task = &self.run.tasks[at];
        if task.is_by_hand() && task.latest().is_some_and(|attempt| !attempt.has_landed) {
            // No agent may change the user's work unasked.
            self.close_attempt(at, &rejection);
            self.ask_about_task(at, Reason::HandInRejected { rejection });
        } else if self.is_on_outdated_work(at) {
            // The fault may be that of the work below, so the attempt is not charged.
            self.refund(at);
            self.close_attempt(at, &rejection);
        } else if task.attempts.saturating_sub(task.fresh_start.attempts)
            >= self.run.settings.attempts
        {
            self.escalate(at, rejection);
        } else {
            self.close_attempt(at, &rejection);
        }
    }

    /// Takes back the charge for the current attempt.
    pub(super) fn refund(&mut self, at: usize) {
        let task = &mut self.run.tasks[at];
        task.attempts = task.attempts.saturating_sub(1).max(task.fresh_start.attempts);
    }

    /// Another attempt of the same kind would not help, or none is left.
    pub(super) fn escalate(&mut self, at: usize, rejection: Rejection) {
        if self.is_on_outdated_work(at) {
            return self.reject(at, rejection);
        }
        self.close_attempt(at, &rejection);
        let task = &self.run.tasks[at];
        // The user cannot settle a dispute without hearing what it is about.
        let disputed = task
            .earlier()
            .find_map(Attempt::objections)
            .filter(|_| rejection == Rejection::Unchanged);
        let (attempts, disputed) = (task.attempts, disputed.unwrap_or_default());
        let reason = Reason::OutOfAttempts { attempts, last: rejection, disputed };
        match self.run.settings.on_failure {
            OnFailure::Ask => self.ask_about_task(at, reason),
            OnFailure::Replan => self.replan_or_ask(at, reason),
            OnFailure::Skip => {
                self.run.tasks[at].status = TaskStatus::Failed;
                self.record_at(at, TimelineEvent::TaskFailed { attempts });
            }
        }
    }

    fn close_attempt(&mut self, at: usize, rejection: &Rejection) {
        let id = self.run.tasks[at].spec.id.clone();
        self.drop_jobs(|work| work.task() == Some(&id));
        self.run.tasks[at].stage = Stage::Implement;
        if let Some(attempt) = self.attempt(at) {
            attempt.rejection = Some(rejection.clone());
        }
        self.record_at(at, TimelineEvent::Rejected { rejection: rejection.clone() });
    }

    fn replan_or_ask(&mut self, at: usize, reason: Reason) {
        let task = &mut self.run.tasks[at];
        if task.replans >= limits::REPLANS_PER_TASK || self.run.replans >= limits::REPLANS {
            return self.ask_about_task(at, reason);
        }
        task.replans += 1;
        task.status = TaskStatus::Pending;
        task.stage = Stage::Replan;
    }

    pub(super) fn ask_about_task(&mut self, at: usize, reason: Reason) {
        let task = &mut self.run.tasks[at];
        task.status = TaskStatus::WaitingForUser;
        let mut actions = vec![Action::Retry, Action::Replan, Action::Skip, Action::Done];
        actions.extend(can_be_accepted(task).then_some(Action::Approve));
        actions.push(Action::Abort);
        let subject = Subject::Task { task: task.spec.id.clone() };
        self.ask(subject, reason, &actions);
    }

    pub(super) fn complete(&mut self, at: usize, commit: Option<String>, event: TimelineEvent) {
        let task = &mut self.run.tasks[at];
        task.status = TaskStatus::Completed;
        task.commit = commit;
        (task.carry, task.earlier_commit) = (None, None);
        self.record_at(at, event);
    }
}

/// The checks that cost nothing, so that they come before the gates.
fn screen(run: &Run, task: &Task) -> Option<Rejection> {
    let inspection = &task.latest()?.inspection;
    let mut earlier = task.recent().skip(1).filter(|attempt| !attempt.was_interrupted());
    if !inspection.violations.is_empty() {
        return Some(Rejection::Screen { violations: in_words(&inspection.violations) });
    }
    if inspection.files.is_empty() {
        return (!task.spec.verify_only).then_some(Rejection::NoChange);
    }
    if task.is_by_hand() {
        return None;
    }
    if run.settings.review {
        // A change may have been turned down for a fault in the work below it, which is now mended.
        let same = |attempt: &Attempt| {
            matches!(attempt.rejection, Some(Rejection::Review { .. }))
                && attempt.inspection.digest == inspection.digest
                && !run.is_outdated(attempt)
        };
        return earlier.any(same).then_some(Rejection::Unchanged);
    }
    let warned =
        earlier.any(|attempt| matches!(attempt.rejection, Some(Rejection::Flagged { .. })));
    (!inspection.flags.is_empty() && !warned)
        .then(|| Rejection::Flagged { flags: in_words(&inspection.flags) })
}

/// The user may overrule a Reviewer or the tamper guard, but never the screen.
/// The merge queue still runs the gates on whatever has not passed them.
pub(super) fn can_be_accepted(task: &Task) -> bool {
    task.latest().is_some_and(|attempt| match &attempt.rejection {
        // A finding's check is a Reviewer's word too, and may be as wrong.
        Some(Rejection::Commands { failures }) => {
            failures.iter().all(|it| task.finding_checks.contains(&it.command))
        }
        Some(Rejection::Review { .. } | Rejection::Flagged { .. } | Rejection::Unchanged) => true,
        None => task.stage == Stage::Review,
        Some(_) => false,
    })
}

fn in_words(flags: &[Flag]) -> Vec<String> {
    flags.iter().map(Flag::to_string).collect()
}
