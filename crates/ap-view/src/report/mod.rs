//! The report of a run: its outcome, the evidence for it, and what nobody checked.
//!
//! Every string in a [`Report`] is plain text, printable and masked. It becomes Markdown only in
//! [`Report::markdown`].

mod escape;
mod markdown;
mod remarks;
mod spending;
mod task;
#[cfg(test)]
mod tests;

use ap_core::{Assumption, CommandResult, Run, Status, Verdict};
use ap_guard::{Secrets, printable};
use jiff::Timestamp;
use serde::Serialize;

use crate::words::counted;
use crate::{RunView, Standing};

pub use remarks::Remark;
pub use spending::{Spending, Spent};
pub use task::{Criterion, FlagReport, Proof, Ruled, TaskReport};

/// The documented shape of `ap report --json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub run: String,
    /// The plan's name, or the start of the goal while there is none.
    pub name: String,
    pub goal: String,
    /// What the user said or did later, which overrules the goal.
    pub amendments: Vec<String>,
    /// The plan's questions that the user did not answer, with the answers that were assumed.
    pub assumed: Vec<Assumption>,
    /// What the Architect changed in `setup` and the gates, and why.
    pub command_changes: Vec<String>,
    pub status: Status,
    /// One or two sentences.
    pub outcome: String,
    pub branch: Option<String>,
    pub base: String,
    pub tip: String,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// Time with at least one job running.
    pub worked_seconds: u64,
    /// The most pressing first.
    pub look_first: Vec<Remark>,
    pub not_checked: Vec<Remark>,
    /// The gates and final gates on the tip; `None` if they have not run.
    pub verification: Option<Vec<Check>>,
    /// Every round, oldest first.
    pub audits: Vec<Audit>,
    /// The screenshots and transcripts that the Auditor left, as paths under `logs/`.
    pub audit_evidence: Vec<String>,
    pub spending: Spending,
    pub tasks: Vec<TaskReport>,
}

/// A command that `ap` ran itself.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    pub command: String,
    /// `None` if it passed.
    pub failure: Option<String>,
    /// It failed before the work began, so its failure was not held against the work.
    pub excused: bool,
    /// A path under `logs/`.
    pub log: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Audit {
    pub passed: bool,
    pub missing: Vec<String>,
    pub minor_findings: Vec<String>,
}

impl Report {
    /// For a run in any state. `secrets` are those of the project.
    pub fn new(view: RunView, secrets: &Secrets) -> Self {
        let (run, clean) = (view.run, Cleaner(secrets));
        let spending = Spending::new(run, clean);
        let spent = spending::by_task(run);
        let task = |task: &ap_core::Task| {
            let spent = spent.get(task.id()).cloned().unwrap_or_default();
            TaskReport::new(task, view.outcome(task), spent, clean)
        };
        let tasks: Vec<_> = run.tasks.iter().map(task).collect();
        let audit = |audit: &ap_core::Review| Audit {
            passed: audit.verdict == Verdict::Pass,
            missing: clean.all(audit.objections()),
            minor_findings: clean.all(audit.minor()),
        };
        let assumption = |it: &Assumption| Assumption {
            text: clean.text(&it.text),
            default: clean.text(&it.default),
        };
        Self {
            run: run.id.clone(),
            name: Self::name_of(run, secrets),
            goal: clean.text(&run.goal),
            amendments: clean.all(
                run.amendments.iter().map(crate::amendment_text).chain(run.notes.iter().cloned()),
            ),
            assumed: run.brief.questions.iter().map(assumption).collect(),
            command_changes: clean.all(run.learning.changes.iter().map(crate::change_text)),
            status: run.status,
            outcome: clean.text(outcome(view)),
            branch: run.branch.clone(),
            base: run.base.clone(),
            tip: run.tip.clone(),
            created_at: run.created_at,
            ended_at: run.ended_at,
            worked_seconds: run.worked_millis / 1000,
            look_first: clean.remarks(remarks::look_first(run, &tasks)),
            not_checked: clean.remarks(remarks::not_checked(run, &tasks)),
            verification: run.ending.results.as_deref().map(|results| clean.checks(results)),
            audits: run.ending.audits.iter().map(audit).collect(),
            audit_evidence: clean.all(&run.ending.evidence),
            spending,
            tasks,
        }
    }

    /// [`Report::name`], without the rest.
    pub fn name_of(run: &Run, secrets: &Secrets) -> String {
        ap_files::text::shortened(Cleaner(secrets).text(run.title()).trim(), 120)
    }
}

fn outcome(view: RunView) -> String {
    let (run, standing) = (view.run, view.standing());
    let details = match standing {
        Standing::Completed if run.tasks.is_empty() => {
            "the survey is in `.ap/context/architecture.md`.".into()
        }
        Standing::Completed => counted(run.tasks.len(), "task") + &assurance(view),
        _ if run.is_finished() && run.ending.results.is_some() && !run.ending.aborted => {
            format!("{}. {}.", view.progress().unwrap_or_default(), verification(run))
        }
        _ => view.progress().unwrap_or("no plan".into()) + ".",
    };
    format!("{}: {details}", standing.label())
}

/// Claims no more than what was done.
fn verification(run: &Run) -> &'static str {
    match run.ending.results.as_deref() {
        None | Some([]) => "No gate ran on the result",
        Some(results) if results.iter().any(CommandResult::blocks) => "The result fails its gates",
        Some(results) if !results.iter().all(CommandResult::passed) => {
            "The result has only failures that this run did not cause"
        }
        Some(_) if !run.removed_gates.is_empty() => {
            "The result passed the gates that you did not remove"
        }
        Some(results) if results.iter().all(CommandResult::ran_no_test) => "The gates ran no test",
        Some(_) => "The result passed its gates",
    }
}

fn assurance(RunView { run, branch, .. }: RunView) -> String {
    let gates = verification(run);
    let audit = match run.ending.audits.last() {
        Some(audit) if audit.verdict == Verdict::Pass && !run.ending.accepted_by_user => {
            "the Auditor found the goal met"
        }
        _ if run.ending.accepted_by_user => "you accepted it as it is",
        _ => "it was not audited",
    };
    let merged = branch.is_merged;
    format!("{}. {gates}, and {audit}.", if merged { ", merged" } else { "" })
}

/// The way by which text from users, agents and repositories gets into a report.
#[derive(Clone, Copy)]
struct Cleaner<'a>(&'a Secrets);

impl Cleaner<'_> {
    fn text(self, text: impl ToString) -> String {
        self.0.mask(&printable(&text.to_string())).into()
    }

    fn all(self, texts: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
        texts.into_iter().map(|text| self.text(text)).collect()
    }

    fn checks(self, results: &[CommandResult]) -> Vec<Check> {
        let check = |result: &CommandResult| Check {
            command: self.text(&result.command),
            failure: result.failure.as_ref().map(|failure| self.text(failure)),
            excused: result.excused && !result.passed(),
            log: result.log.clone(),
        };
        results.iter().map(check).collect()
    }

    fn remarks(self, remarks: Vec<Remark>) -> Vec<Remark> {
        let clean = |remark: Remark| Remark { text: self.text(&remark.text), ..remark };
        remarks.into_iter().map(clean).collect()
    }
}
