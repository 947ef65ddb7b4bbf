//! The steps of an inquiry into a failed command, and what follows from each answer.

use super::Step;
use crate::command::{blocking, describe_failures};
use crate::{
    Action, CommandResult, Inquiry, InquiryStep, Job, OldCodeResult, Outcome, Reason, Setback,
    Subject, TimelineEvent, Work,
};

impl Step<'_> {
    pub(super) fn setup_failed(&mut self, job: &Job, failure: CommandResult, output: &str) {
        let (work, start) = (job.work(), &job.assignment.start);
        if *work == Work::Prepare && self.setup_failed_at_start(&failure) {
            return;
        }
        let (earlier, verdict) = match (work, &self.run.batch) {
            (Work::Check { .. }, _) => (&start.commit, Outcome::Checked(vec![failure])),
            (Work::Gate { .. }, Some(batch)) => (&batch.base, Outcome::Gated(vec![failure])),
            (Work::Verify, _) => {
                let commit = start.commit.clone();
                (&self.run.base, Outcome::Verified { commit, tree: None, results: vec![failure] })
            }
            (Work::TestOldCode { .. }, _) => {
                let result = OldCodeResult::not_shown("`setup` failed on the old code");
                return self.conclude(job, Outcome::TestedOldCode(result), None);
            }
            // These files have passed before, so the failure can only be the machine's.
            _ => {
                let cause = format!(
                    "the setup command `{}` failed ({}); `ap plan edit` can change it.{}\n{output}",
                    failure.command,
                    failure.failure.unwrap_or_default(),
                    self.remedy_at_start(),
                );
                return self.set_back(job, Setback::Broken { cause }, None);
            }
        };
        if self.run.inquiry(work).is_some_and(|it| it.next == InquiryStep::SetUpAgain) {
            self.conclude(job, verdict, None);
        } else {
            self.inquire(work, earlier.clone(), InquiryStep::SetUpEarlier);
        }
    }

    pub(super) fn setup_passed_on(&mut self, commit: &str) {
        let waiting =
            self.run.inquiries.iter_mut().filter(|it| it.next == InquiryStep::SetUpEarlier);
        waiting.filter(|it| it.earlier == commit).for_each(|it| it.next = InquiryStep::SetUpAgain);
    }

    fn inquire(&mut self, work: &Work, earlier: String, next: InquiryStep) {
        self.run.inquiries.retain(|inquiry| inquiry.suspect != *work);
        self.run.inquiries.push(Inquiry { suspect: work.clone(), earlier, next });
    }

    /// Returns the outcome if it can be acted on, and otherwise takes the inquiry a step further.
    pub(super) fn weigh(&mut self, job: &Job, mut outcome: Outcome) -> Option<Outcome> {
        let work = job.work();
        if let Outcome::Verified { commit, tree, .. } = &outcome {
            self.adopt(commit.clone());
            self.run.ending.verified_tree.clone_from(tree);
        }
        let (Outcome::Checked(results)
        | Outcome::Gated(results)
        | Outcome::Verified { results, .. }) = &mut outcome
        else {
            return Some(outcome);
        };
        self.compare_with_old_failures(work, results);
        let (failures, step) =
            (blocking(results), self.run.inquiry(work).map(|it| it.next.clone()));
        let earlier = match (work, &self.run.batch) {
            // The search goes on until one suspect is left.
            (Work::Gate { depth }, Some(batch)) if *depth > batch.passed + 1 => {
                return Some(outcome);
            }
            (Work::Gate { depth }, Some(batch)) => batch.commit_at(depth - 1).to_owned(),
            (Work::Verify, _) => self.run.base.clone(),
            _ => job.assignment.start.commit.clone(),
        };
        let next = match step {
            Some(InquiryStep::RunAlone { crowded }) if failures.is_empty() => {
                self.run.gates_take_turns |= crowded;
                let task = work.task().and_then(|id| self.position(id));
                self.record_at(
                    task,
                    TimelineEvent::PassedOnSecondTry { gates_take_turns: crowded },
                );
                return Some(outcome);
            }
            _ if failures.is_empty() => return Some(outcome),
            Some(InquiryStep::RunAlone { .. }) => {
                let gates = self.worth_trying_on(&earlier, work, &failures);
                if gates.is_empty() {
                    return Some(outcome);
                }
                InquiryStep::RunEarlier { gates, results: results.clone() }
            }
            _ => InquiryStep::RunAlone { crowded: job.crowded },
        };
        self.inquire(work, earlier, next);
        None
    }

    pub(super) fn compare_with_old_failures(&self, work: &Work, results: &mut [CommandResult]) {
        let run = &*self.run;
        let has_flags = |id: &str| {
            run.task(id)
                .and_then(|task| task.latest())
                .is_some_and(|it| !it.inspection.flags.is_empty())
        };
        let Some(attempt) = work.task().and_then(|id| run.task(id)?.latest()) else {
            let mut stacked = run.batch.iter().flat_map(|batch| &batch.entries);
            // The user's own commits may have removed tests too.
            let tests_removed = run.is_tip_ungated || stacked.any(|entry| has_flags(&entry.task));
            return run.compare_with_branch(results, tests_removed);
        };
        // The attempt may be older than a mend that has landed since. The queue holds it to that.
        let tests_removed = !attempt.inspection.flags.is_empty()
            || attempt.built_on.iter().any(|it| has_flags(&it.task));
        for result in results {
            let known =
                run.baseline.iter().chain(&run.later_failures).chain(&attempt.failures_on_base);
            let earlier: Vec<_> =
                known.filter(|it| it.command == result.command && !it.passed()).collect();
            result.compare_with(&earlier, tests_removed);
        }
    }

    /// The failed commands that should pass on `earlier`. A task's own checks are not meant to.
    fn worth_trying_on(
        &self,
        earlier: &str,
        work: &Work,
        failures: &[CommandResult],
    ) -> Vec<String> {
        let (run, brief) = (&*self.run, &self.run.brief);
        let mut gates: Vec<String> = failures.iter().map(|it| it.command.clone()).collect();
        let checks: Vec<&String> = run.tasks.iter().flat_map(|task| task.all_checks()).collect();
        gates.retain(|gate| {
            !checks.contains(&gate)
                && match work {
                    // The other gates were tried there at the start.
                    Work::Verify => {
                        !brief.gates.contains(gate)
                            && run.optional_gates.contains(gate)
                            && !run.failing_gates.contains(gate)
                    }
                    _ => brief.gates.contains(gate) || brief.final_gates.contains(gate),
                }
        });
        if run.settings.new_project && earlier == run.base { Vec::new() } else { gates }
    }

    pub(super) fn tried_gates(&mut self, trial: &Work, on_earlier: &[CommandResult]) {
        let old: Vec<_> = on_earlier.iter().filter(|result| !result.passed()).cloned().collect();
        while let Some(at) =
            self.run.inquiries.iter().position(|it| it.trial().as_ref() == Some(trial))
        {
            let Inquiry { suspect, next: InquiryStep::RunEarlier { results, .. }, .. } =
                self.run.inquiries.remove(at)
            else {
                continue;
            };
            let task = suspect.task().and_then(|id| self.position(id));
            match (&suspect, task) {
                (_, Some(at)) => self.judge_check(at, results, &old),
                (Work::Gate { depth }, _) => self.judge_gate(*depth, &results, &old),
                _ => self.judge_verification(results, &old),
            }
        }
    }

    /// A gate that also fails on the attempt's base is left to the merge queue, which tries it on the
    /// branch as it then stands.
    fn judge_check(&mut self, at: usize, results: Vec<CommandResult>, old: &[CommandResult]) {
        let Some(attempt) = self.attempt(at) else { return };
        let is_news = |failure: &&CommandResult| {
            !attempt.failures_on_base.iter().any(|it| it.command == failure.command)
        };
        let news: Vec<_> = old.iter().filter(is_news).cloned().collect();
        if news.is_empty() {
            return self.checked(at, results);
        }
        // The check is wanted again, and this time goes on past these gates.
        attempt.excused_gates.extend(news.iter().map(|failure| failure.command.clone()));
        attempt.failures_on_base.extend(news);
    }

    fn judge_gate(&mut self, depth: usize, results: &[CommandResult], old: &[CommandResult]) {
        let mut on_earlier = old.to_vec();
        on_earlier
            .iter_mut()
            .for_each(|it| it.excused = self.run.failing_gates.contains(&it.command));
        self.run.compare_with_branch(&mut on_earlier, true);
        let failures = blocking(&on_earlier);
        if failures.is_empty() {
            self.gated(depth, results);
        } else if !self.run.is_tip_ungated || depth > 1 {
            // These very files have passed before, so something outside them has changed.
            self.broke(format!("without the task's change too, {}", describe_failures(&failures)));
        } else if failures.iter().all(CommandResult::is_comparable) {
            self.excuse_user_commits(failures);
        } else {
            self.unstack();
            let actions = [Action::Retry, Action::Approve, Action::Abort];
            self.ask(Subject::Baseline, Reason::GatesFailAlready { failures }, &actions);
        }
    }

    pub(super) fn excuse_user_commits(&mut self, failures: Vec<CommandResult>) {
        for failure in failures {
            self.record(TimelineEvent::GateFailsOnUserCommits { gate: failure.command.clone() });
            self.run.note_old_failure(failure);
        }
    }

    fn judge_verification(&mut self, mut results: Vec<CommandResult>, old: &[CommandResult]) {
        for failure in old {
            self.run.note_old_failure(failure.clone());
            for result in results.iter_mut().filter(|result| result.command == failure.command) {
                result.excused = true;
                result.compare_with(&[failure], false);
            }
        }
        self.verified(self.run.tip.clone(), self.run.ending.verified_tree.clone(), results);
    }
}
