//! Where a person should look first, and what nobody checked.

use std::collections::HashSet;

use ap_core::{CommandResult, Delivery, Run, TaskId, TaskStatus, Verdict};
use ap_files::text::shortened;
use ap_guard::{is_generated, is_lock_file};
use serde::Serialize;

use super::{FlagReport, Proof, TaskReport};
use crate::words::counted;

const MOST_OF_A_KIND: usize = 4;
const OLD_FAILURES_BYTES: usize = 2_000;

/// One thing to know. What holds for many tasks is said once.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Remark {
    pub text: String,
    /// Empty if it is about the whole run.
    pub tasks: Vec<TaskId>,
}

struct Remarks<'a> {
    tasks: &'a [TaskReport],
    said: Vec<Remark>,
}

impl Remarks<'_> {
    fn say(&mut self, task: Option<&str>, text: impl Into<String>) {
        self.said.push(Remark { text: text.into(), tasks: Vec::from_iter(task.map(Into::into)) });
    }

    fn say_of(&mut self, text: &str, applies: impl Fn(&TaskReport) -> bool) {
        let tasks = self.tasks.iter().filter(|task| applies(task));
        let tasks: Vec<_> = tasks.map(|task| task.id.clone()).collect();
        if !tasks.is_empty() {
            self.said.push(Remark { text: text.into(), tasks });
        }
    }

    /// Each of the tasks' `details`, or `summary` once if they would crowd out all else.
    fn say_each(&mut self, summary: &str, details: impl Fn(&TaskReport) -> Vec<String>) {
        if self.tasks.iter().map(|task| details(task).len()).sum::<usize>() > MOST_OF_A_KIND {
            return self.say_of(summary, |task| !details(task).is_empty());
        }
        for task in self.tasks {
            details(task).into_iter().for_each(|text| self.say(Some(&task.id), text));
        }
    }

    fn say_of_landed(&mut self, text: &str, applies: impl Fn(&TaskReport) -> bool) {
        self.say_of(text, |task| task.commit.is_some() && applies(task));
    }
}

pub(super) fn look_first(run: &Run, tasks: &[TaskReport]) -> Vec<Remark> {
    let mut remarks = Remarks { tasks, said: Vec::new() };
    open_matters(run, &mut remarks);
    undone_work(&mut remarks);
    remarks.say_of_landed("Accepted by you, and landed without a Reviewer's pass", |task| {
        task.accepted_by_user
    });
    flagged_changes(&mut remarks);
    unreviewed_strays(run, &mut remarks);
    remarks.say_of_landed("The new tests also pass on the old code", |task| {
        task.tests_on_old_code == Some(Proof::Passed)
    });
    remarks.say_of_landed("The Implementer has concerns, listed under Follow-ups", |task| {
        !task.concerns.is_empty()
    });
    remarks.say_of_landed("Landed only after being sent back more than once", |task| {
        task.rejections.len() > 1
    });
    largest_change(&mut remarks);
    remarks.said
}

/// What stands between the run and a delivered result.
fn open_matters(run: &Run, remarks: &mut Remarks) {
    if let Some(pause) = run.pause.filter(|_| !run.is_finished()) {
        remarks.say(None, crate::pause_text(pause));
    }
    for question in &run.questions {
        remarks.say(
            question.task(),
            format!("Question {}: {}", question.id, crate::question_text(question)),
        );
    }
    for failed in run.ending.results.iter().flatten().filter(|result| !result.passed()) {
        let old = if failed.excused { ", as it did before this run" } else { "" };
        remarks.say(None, format!("`{}` fails on the result{old}", failed.command));
    }
    let objecting = run.ending.audits.last().filter(|audit| audit.verdict != Verdict::Pass);
    for objection in objecting.iter().flat_map(|audit| audit.objections()) {
        remarks.say(None, format!("The Auditor found the goal unmet: {objection}"));
    }
    if let Some(Delivery::Held { cause }) = &run.ending.delivery {
        remarks.say(None, format!("When the run ended, its work was not handed over: {cause}"));
    }
}

fn undone_work(remarks: &mut Remarks) {
    let failed = |task: &TaskReport| task.status == TaskStatus::Failed;
    remarks.say_each("Failed, for the reasons listed under Evidence", |task| {
        let last = task.rejections.last().map(|why| format!(". Why the last was sent back: {why}"));
        let attempts = counted(task.attempts as usize, "attempt");
        let text = format!("Failed after {attempts}{}", last.unwrap_or_default());
        Vec::from_iter(failed(task).then_some(text))
    });
    remarks.say_of("Skipped", |task| task.status == TaskStatus::Skipped);
    remarks.say_of("Blocked by a task that failed or was skipped", |task| {
        task.status == TaskStatus::Blocked
    });
}

fn flagged_changes(remarks: &mut Remarks) {
    remarks.say_each("May weaken the tests; each flag and its ruling is under Evidence", |task| {
        let flags = task.flags.iter().filter(|_| task.commit.is_some());
        let describe = |flag: &FlagReport| {
            format!("May weaken the tests ({}): {}", flag.ruling.describe(), flag.problem)
        };
        flags.map(describe).collect()
    });
}

/// With review on, the Reviewer is told of these and judges them.
fn unreviewed_strays(run: &Run, remarks: &mut Remarks) {
    let Some(folder) = run.settings.folder.as_deref().filter(|_| !run.settings.review) else {
        return;
    };
    const SUMMARY: &str = "Changed files that are not its own, and nobody reviewed that";
    remarks.say_each(SUMMARY, |task| {
        let landed = run.task(&task.id).filter(|_| task.commit.is_some());
        let strays = landed.map(|task| task.stray_files(folder)).unwrap_or_default();
        let named: Vec<String> = strays.iter().map(|path| format!("`{path}`")).collect();
        Vec::from_iter((!named.is_empty()).then(|| format!("{SUMMARY}: {}", named.join(", "))))
    });
}

fn largest_change(remarks: &mut Remarks) {
    let landed = remarks.tasks.iter().filter(|task| task.commit.is_some());
    let files = landed.flat_map(|task| task.files.iter().map(move |file| (task, file)));
    let written = files.filter(|(_, file)| !is_machine_made(&file.path));
    if let Some((task, file)) = written.max_by_key(|(_, file)| file.added + file.removed) {
        let text =
            format!("The largest change is `{}` (+{} -{})", file.path, file.added, file.removed);
        remarks.say(Some(&task.id), text);
    }
}

pub(super) fn not_checked(run: &Run, tasks: &[TaskReport]) -> Vec<Remark> {
    let mut remarks = Remarks { tasks, said: Vec::new() };
    if tasks.is_empty() {
        return remarks.said;
    }
    gaps_of_the_run(run, &mut remarks);
    remarks.say_of("Not completed, so not part of the result", |task| {
        task.status != TaskStatus::Completed
    });
    remarks.say_of("Taken off the branch by you, so not part of the result", |task| {
        run.task(&task.id).is_some_and(|task| task.dropped_by_user)
    });
    remarks.say_of(
        "Landed before a revision or a merge, so its own checks were not run again",
        |task| {
            run.task(&task.id)
                .is_some_and(|task| task.checks_are_retired && !task.spec.checks.is_empty())
        },
    );
    remarks.say_of("Done by you, so not reviewed as a task", |task| task.done_by_user);
    remarks.say_of("Marked as done in the plan, and taken on trust", |task| task.done_before);
    if run.settings.review {
        remarks.say_of("Landed while review was off", |task| {
            task.outcome == crate::TaskOutcome::LandedWithoutReview
        });
        remarks.say_of_landed("Reviewed with no criteria to meet", |task| task.criteria.is_empty());
        remarks.say_of("Completed with no change, so no Reviewer judged the criteria", |task| {
            let unjudged = task.criteria.iter().any(|criterion| criterion.met.is_none());
            let by_ap = task.status == TaskStatus::Completed && task.agent.is_some();
            by_ap && task.commit.is_none() && unjudged
        });
        remarks.say_of_landed(
            "Lock files or generated files changed; if large, they were reviewed only as a summary",
            |task| task.files.iter().any(|file| is_machine_made(&file.path)),
        );
    }
    remarks.say_of_landed("The new tests were not shown to fail on the old code", |task| {
        matches!(task.tests_on_old_code, Some(Proof::NotShown { .. }))
    });
    remarks.say_of_landed(
        "Tests share a file with the code, so they could not be tried on the old code",
        |task| !task.inline_tests.is_empty(),
    );
    remarks.say_of_landed("No test was added or changed", |task| {
        task.tests_on_old_code.is_none() && task.inline_tests.is_empty()
    });
    remarks.said
}

fn gaps_of_the_run(run: &Run, remarks: &mut Remarks) {
    if let Some(changes) = &run.inputs.changes {
        let files = counted(changes.files.len(), "file");
        remarks.say(
            None,
            format!("Your own uncommitted work in {files} is on the branch, and was not reviewed"),
        );
    }
    if run.brief.gates.is_empty() {
        remarks
            .say(None, "There are no gates, so no test suite stood between a task and the branch");
    }
    if run.ending.audit_stands && run.settings.review {
        remarks.say(
            None,
            "The branch was rebased after the audit, and only the gates have run on it since",
        );
    }
    if run.round.review_is_suspended {
        remarks.say(None, "Review is off for the last revision: no Reviewer read its changes, and no Auditor read the result");
    } else if !run.settings.review {
        remarks.say(
            None,
            "Review is off: no Reviewer read the changes, and no Auditor read the whole result",
        );
    } else if run.ending.accepted_by_user
        && run.ending.audits.last().is_none_or(|it| it.verdict != Verdict::Pass)
    {
        remarks.say(None, "You accepted the result without the Auditor's consent");
    } else if run.ending.audits.is_empty() {
        remarks.say(None, "No Auditor has held the result against the goal");
    }
    if run.ending.results.is_none() {
        remarks.say(None, "The final verification has not run on the result");
    }
    gaps_in_the_gates(run, remarks);
}

/// Every gate that was removed, excused or overruled, or that had nothing to test.
fn gaps_in_the_gates(run: &Run, remarks: &mut Remarks) {
    for gate in &run.removed_gates {
        remarks.say(None, format!("You removed the gate `{gate}`, so the result may not pass it"));
    }
    let old = run.later_failures.iter().chain(&run.baseline).filter(|result| !result.passed());
    let mut told = HashSet::new();
    for failure in old.filter(|failure| told.insert(&failure.command)) {
        let command = &failure.command;
        let text = match &failure.tests {
            Some(tests) if failure.is_comparable() && !tests.failed.is_empty() => {
                let names = shortened(&tests.failed.join(", "), OLD_FAILURES_BYTES);
                format!(
                    "`{command}` had {} that this run did not cause, and that held no task back: {names}",
                    counted(tests.failed.len(), "failure")
                )
            }
            _ => format!(
                "`{command}` already failed without this run's work, and held no task back while it did"
            ),
        };
        remarks.say(None, text);
    }
    for result @ CommandResult { command, .. } in run.ending.results.iter().flatten() {
        if result.blocks() && run.ending.accepted_by_user {
            remarks.say(None, format!("You accepted the result although `{command}` fails"));
        } else if result.ran_no_test() {
            remarks.say(None, format!("`{command}` ran no test, so it is no evidence"));
        }
    }
}

fn is_machine_made(path: &str) -> bool {
    is_lock_file(path) || is_generated(path)
}
