//! What one task did, and the evidence for it.

use ap_core::{Attempt, ChangedFile, Flag, OldCodeResult, Review, Task, TaskId, TaskStatus};
use serde::Serialize;

use super::{Check, Cleaner, Spent};
use crate::TaskOutcome;
use crate::outcome::telling_attempt;

/// From `summary` on, it is about the attempt that completed the task, or else the last one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TaskReport {
    pub id: TaskId,
    pub title: String,
    pub status: TaskStatus,
    /// Scripts read `status` and the flags below instead.
    #[serde(skip)]
    pub outcome: TaskOutcome,
    pub commit: Option<String>,
    pub attempts: u32,
    /// Why attempts were sent back, oldest first.
    pub rejections: Vec<String>,
    /// What the user told it.
    pub notes: Vec<String>,
    pub spent: Spent,
    /// The user says that they did it.
    pub done_by_user: bool,
    /// The imported plan had it as done.
    pub done_before: bool,
    /// The user let it land without a Reviewer's pass.
    pub accepted_by_user: bool,
    /// This, `decisions` and `concerns` are the Implementer's own words.
    pub summary: String,
    pub decisions: Vec<String>,
    pub concerns: Vec<String>,
    pub agent: Option<String>,
    pub files: Vec<ChangedFile>,
    pub checks: Vec<Check>,
    pub criteria: Vec<Criterion>,
    pub flags: Vec<FlagReport>,
    /// `None` if no tests in files of their own were added or changed.
    pub tests_on_old_code: Option<Proof>,
    /// Files whose tests cannot be parted from the code that they test.
    pub inline_tests: Vec<String>,
    pub minor_findings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Criterion {
    pub text: String,
    /// `None` if no Reviewer has judged it.
    pub met: Option<bool>,
    pub evidence: String,
}

/// Something that may have weakened the tests.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FlagReport {
    pub problem: String,
    pub ruling: Ruled,
    /// The Reviewer's, if there is one.
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruled {
    Justified,
    NotJustified,
    AcceptedByUser,
    NotRuled,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Proof {
    /// As they should.
    Failed {
        command: String,
    },
    Passed,
    NotShown {
        reason: String,
    },
}

impl TaskReport {
    pub(super) fn new(task: &Task, outcome: TaskOutcome, spent: Spent, clean: Cleaner) -> Self {
        let attempt = telling_attempt(task);
        let said = attempt.and_then(|attempt| attempt.report.clone()).unwrap_or_default();
        let found = attempt.map(|attempt| attempt.inspection.clone()).unwrap_or_default();
        let review = attempt.and_then(|attempt| attempt.review.as_ref());
        let accepted_by_user = attempt.is_some_and(|attempt| attempt.accepted_by_user);
        let charged = task.history.iter().filter(|attempt| !attempt.was_interrupted());
        let file = |file: ChangedFile| ChangedFile { path: clean.text(&file.path), ..file };
        Self {
            id: task.spec.id.clone(),
            title: clean.text(&task.spec.title),
            status: task.status,
            outcome,
            commit: task.commit.clone(),
            attempts: task.attempts,
            rejections: clean.all(charged.filter_map(|attempt| attempt.rejection.as_ref())),
            notes: clean.all(task.notes.iter().map(|note| &note.text)),
            spent,
            done_by_user: outcome == TaskOutcome::DoneByUser,
            done_before: task.spec.done && !task.completed_by_user,
            accepted_by_user,
            summary: clean.text(&said.summary),
            decisions: clean.all(task.decisions()),
            concerns: clean.all(&said.concerns),
            agent: attempt
                .filter(|attempt| !attempt.by_user)
                .map(|attempt| clean.text(&attempt.agent)),
            files: found.files.into_iter().map(file).collect(),
            checks: clean.checks(attempt.and_then(|a| a.checks.as_deref()).unwrap_or_default()),
            criteria: criteria(
                &task.spec.criteria,
                attempt.and_then(Attempt::review_of_current_criteria),
                clean,
            ),
            flags: flags(&found.flags, review, accepted_by_user, clean),
            tests_on_old_code: attempt.and_then(|attempt| proof(attempt, clean)),
            inline_tests: clean.all(&found.tests.inline),
            minor_findings: clean.all(review.into_iter().flat_map(Review::minor)),
        }
    }
}

fn criteria(texts: &[String], review: Option<&Review>, clean: Cleaner) -> Vec<Criterion> {
    let criterion = |(text, number)| {
        let all = review.iter().flat_map(|review| &review.criteria);
        let own = all.filter(|evidence| evidence.criterion == number);
        let worst = own.min_by_key(|evidence| (evidence.met, evidence.evidence.is_empty()));
        Criterion {
            text: clean.text(text),
            met: worst.map(|evidence| evidence.met),
            evidence: worst.map(|evidence| clean.text(&evidence.evidence)).unwrap_or_default(),
        }
    };
    texts.iter().zip(1..).map(criterion).collect()
}

fn flags(
    flags: &[Flag],
    review: Option<&Review>,
    accepted_by_user: bool,
    clean: Cleaner,
) -> Vec<FlagReport> {
    let report = |(flag, number)| {
        let all = review.iter().flat_map(|review| &review.flags);
        let worst = all.filter(|ruling| ruling.flag == number).min_by_key(|r| r.justified);
        let ruling = match worst {
            Some(ruling) if ruling.justified => Ruled::Justified,
            _ if accepted_by_user => Ruled::AcceptedByUser,
            Some(_) => Ruled::NotJustified,
            None => Ruled::NotRuled,
        };
        let reason = worst.map(|ruling| clean.text(&ruling.reason)).unwrap_or_default();
        FlagReport { problem: clean.text(flag), ruling, reason }
    };
    flags.iter().zip(1..).map(report).collect()
}

fn proof(attempt: &Attempt, clean: Cleaner) -> Option<Proof> {
    Some(match &attempt.old_code {
        Some(OldCodeResult::Failed { command, .. }) => {
            Proof::Failed { command: clean.text(command) }
        }
        Some(OldCodeResult::Passed) => Proof::Passed,
        Some(OldCodeResult::NotShown { reason }) => Proof::NotShown { reason: clean.text(reason) },
        None if attempt.inspection.tests.separate.is_empty() => return None,
        None => Proof::NotShown { reason: "they were not run there".into() },
    })
}

impl Ruled {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Justified => "the Reviewer found it justified",
            Self::NotJustified => "the Reviewer found it not justified",
            Self::AcceptedByUser => "you accepted it",
            Self::NotRuled => "nobody has ruled on it",
        }
    }
}
