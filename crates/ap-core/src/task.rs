//! One task of a run, and the record of its attempts.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::command::{describe_failures, satisfy};
use crate::{
    AgentRef, Command, CommandResult, Foundation, Inspection, JobId, Review, TaskSpec, Verdict,
    is_default,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    #[serde(flatten)]
    pub spec: TaskSpec,
    pub status: TaskStatus,
    /// The step that it is at, or will take next.
    pub stage: Stage,
    /// Attempts charged, the current one included.
    pub attempts: u32,
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub completed_by_user: bool,
    /// The files that the next attempt starts from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub carry: Option<Snapshot>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<Note>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fresh_start: FreshStart,
    #[serde(default, skip_serializing_if = "is_default")]
    pub replans: u32,
    /// The checks of findings, which failed on an earlier attempt and must pass on its mend.
    #[serde(default, skip_serializing_if = "is_default")]
    pub finding_checks: Vec<String>,
    /// Its dependencies conflict with each other or with the branch, so it starts once they land.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waits_for_landing: bool,
    /// The times that it has conflicted or failed together with work that landed before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clashes: u32,
    /// It landed, and then the user took its commit off the branch.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped_by_user: bool,
    /// Its commit before a rewrite took it off the branch. It lands again with that message.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_commit: Option<String>,
    /// The user merged it, and the run's base has since moved past it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_in_base: bool,
    /// It landed before a revision or a merge, after which its checks need no longer hold.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checks_are_retired: bool,
    #[serde(default)]
    pub history: Vec<Attempt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Pending,
    InProgress,
    WaitingForUser,
    Completed,
    Failed,
    Skipped,
    /// By a failed or skipped dependency.
    Blocked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Implement,
    Check,
    Review,
    Queue,
    /// Waits for the Architect.
    Replan,
}

/// Where the counts stood when the user or the Architect last gave the task a new allowance.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct FreshStart {
    pub attempts: u32,
    pub history: usize,
}

/// Something that the user said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub text: String,
    /// The Implementer's question that it answers, which the Reviewer never sees.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answers: Option<String>,
}

/// A workspace's files, pinned as a commit on top of `base`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub base: String,
    pub commit: String,
    pub tree: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub number: u32,
    pub job: JobId,
    pub agent: AgentRef,
    /// The user handed its files in, and no agent worked on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_user: bool,
    /// Gates that were still failing on the branch when it began.
    #[serde(default, skip_serializing_if = "is_default")]
    pub excused_gates: Vec<String>,
    /// Failures that were found on its base only after it had failed them itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures_on_base: Vec<CommandResult>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub built_on: Vec<Foundation>,
    /// The times that gates or hooks have rewritten its files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rewrites: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub report: Option<Report>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub snapshot: Option<Snapshot>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inspection: Inspection,
    /// `None` until the gates and checks have run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checks: Option<Vec<CommandResult>>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "bite")]
    pub old_code: Option<OldCodeResult>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review_tries: Tries,
    /// The verdict on each part of the diff, until all are in and become `review`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub review_parts: Vec<Option<Review>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review: Option<Review>,
    /// The criteria that it was made for, if the task has been given others since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_criteria: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub accepted_by_user: bool,
    /// `snapshot` is now the commit that landed, and no longer the files that were checked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_landed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rejection: Option<Rejection>,
}

/// What an Implementer says of its work. The Reviewer never sees it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub status: Claim,
    pub summary: String,
    #[serde(skip_serializing_if = "is_default")]
    pub question: Option<String>,
    /// The commit's subject, for projects that have rules for it.
    #[serde(skip_serializing_if = "is_default")]
    pub commit_subject: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub decisions: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub concerns: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    #[default]
    Done,
    Blocked,
}

/// What a task's tests did on the code as it was before the task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "on_old_code", rename_all = "snake_case")]
pub enum OldCodeResult {
    Failed { command: String, log: String },
    Passed,
    NotShown { reason: String },
}

/// Unusable answers from one role in a row, and what was wrong with the last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tries {
    pub count: u32,
    pub faults: Vec<String>,
}

/// Why an attempt did not land.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Rejection {
    /// Through no fault of its own; never charged.
    Interrupted {
        cause: String,
    },
    AgentFailed {
        cause: String,
    },
    Blocked {
        reason: String,
    },
    NoChange,
    /// The same change as the one that the Reviewer turned down.
    Unchanged,
    Screen {
        violations: Vec<String>,
    },
    Flagged {
        flags: Vec<String>,
    },
    Commands {
        failures: Vec<CommandResult>,
    },
    Review {
        objections: Vec<String>,
    },
    Conflict {
        files: Vec<String>,
    },
    /// It passed alone, but not with the work that landed meanwhile.
    FailedTogether {
        failures: Vec<CommandResult>,
    },
}

impl Task {
    pub fn new(spec: TaskSpec) -> Self {
        Self {
            status: if spec.done { TaskStatus::Completed } else { TaskStatus::Pending },
            spec,
            stage: Stage::Implement,
            attempts: 0,
            commit: None,
            completed_by_user: false,
            carry: None,
            notes: Vec::new(),
            fresh_start: FreshStart::default(),
            replans: 0,
            finding_checks: Vec::new(),
            waits_for_landing: false,
            clashes: 0,
            dropped_by_user: false,
            earlier_commit: None,
            is_in_base: false,
            checks_are_retired: false,
            history: Vec::new(),
        }
    }

    pub fn id(&self) -> &str {
        &self.spec.id
    }

    pub fn latest(&self) -> Option<&Attempt> {
        self.history.last()
    }

    /// The criteria to which the numbers in the attempt's review refer.
    pub fn criteria_of<'a>(&'a self, attempt: &'a Attempt) -> &'a [String] {
        attempt.earlier_criteria.as_ref().unwrap_or(&self.spec.criteria)
    }

    /// Replaces what the task asks for. Its attempts so far keep the criteria that they had.
    pub(crate) fn respecify(&mut self, spec: TaskSpec) {
        if spec.criteria != self.spec.criteria {
            for attempt in &mut self.history {
                attempt.earlier_criteria.get_or_insert_with(|| self.spec.criteria.clone());
            }
        }
        self.spec = spec;
    }

    /// The attempts before the latest one, newest first.
    pub fn earlier(&self) -> impl Iterator<Item = &Attempt> {
        self.history.iter().rev().skip(1)
    }

    /// The earlier attempt that was reviewed last, if the latest one goes on from its files.
    pub fn last_reviewed(&self) -> Option<&Attempt> {
        let reviewed = self.recent().skip(1).find(|attempt| attempt.review.is_some());
        reviewed.filter(|attempt| attempt.review.iter().all(|it| it.verdict != Verdict::Redo))
    }

    /// Whether one Reviewer reads only what has changed since the last review, because the whole
    /// would take several and has been read.
    pub fn only_mend_is_reviewed(&self) -> bool {
        let is_small_mend =
            |it: &Attempt| it.inspection.diff_parts > 1 && it.inspection.mend_is_small;
        self.last_reviewed().is_some() && self.latest().is_some_and(is_small_mend)
    }

    /// What its latest attempt changed outside the `files` that the plan gave it, if it gave any.
    /// `folder` is the project's, within the repository.
    pub fn stray_files(&self, folder: &str) -> Vec<&str> {
        let is_own = |path: &str| {
            let inside = Path::new(path).strip_prefix(folder).ok().and_then(Path::to_str);
            self.spec.files.is_empty() || inside.is_some_and(|path| self.spec.covers(path))
        };
        let changed = self.latest().into_iter().flat_map(|attempt| &attempt.inspection.files);
        changed.map(|file| file.path.as_str()).filter(|path| !is_own(path)).collect()
    }

    /// The choices that its Implementers reported, over the attempts that its files come from.
    pub fn decisions(&self) -> Vec<&str> {
        let was_redone = |it: &Attempt| it.review.iter().any(|it| it.verdict == Verdict::Redo);
        let kept: Vec<&Attempt> = self.recent().take_while(|it| !was_redone(it)).collect();
        let mut seen = std::collections::HashSet::new();
        let all = kept.into_iter().rev().flat_map(|it| &it.report).flat_map(|it| &it.decisions);
        all.map(String::as_str).filter(|decision| seen.insert(*decision)).collect()
    }

    pub(crate) fn all_checks(&self) -> impl Iterator<Item = &String> {
        self.own_checks().iter().chain(&self.finding_checks)
    }

    pub(crate) fn own_checks(&self) -> &[String] {
        if self.checks_are_retired { &[] } else { &self.spec.checks }
    }

    /// It only stands for a commit of the user's that has to land again, and no agent has touched it.
    pub fn is_users_commit(&self) -> bool {
        self.latest().is_some_and(|attempt| attempt.has_landed && attempt.report.is_none())
    }

    /// Results of any attempt with this very tree that make it needless to run `commands`.
    pub(crate) fn pass_on(&self, tree: &str, commands: &[Command]) -> Option<Vec<CommandResult>> {
        let same =
            |it: &&Attempt| !it.has_landed && it.snapshot.iter().any(|files| files.tree == tree);
        let mut known = self.history.iter().filter(same).filter_map(|a| a.checks.as_ref());
        known.rfind(|results| satisfy(results, commands)).cloned()
    }

    /// The attempts since its last fresh start, newest first.
    pub(crate) fn recent(&self) -> impl Iterator<Item = &Attempt> {
        self.history.iter().skip(self.fresh_start.history).rev()
    }
}

impl TaskStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in_progress",
            Self::WaitingForUser => "waiting_for_user",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Blocked => "blocked",
        }
    }

    pub fn is_given_up(self) -> bool {
        matches!(self, Self::Failed | Self::Skipped | Self::Blocked)
    }

    pub fn is_settled(self) -> bool {
        self == Self::Completed || self.is_given_up()
    }
}

impl Attempt {
    pub(crate) fn new(number: u32, job: JobId, agent: AgentRef, excused: Vec<String>) -> Self {
        Self {
            number,
            job,
            agent,
            by_user: false,
            excused_gates: excused,
            failures_on_base: Vec::new(),
            built_on: Vec::new(),
            rewrites: 0,
            review_parts: Vec::new(),
            report: None,
            snapshot: None,
            inspection: Inspection::default(),
            checks: None,
            old_code: None,
            review_tries: Tries::default(),
            review: None,
            earlier_criteria: None,
            accepted_by_user: false,
            has_landed: false,
            rejection: None,
        }
    }

    /// What its review holds against it, if it was reviewed.
    pub fn objections(&self) -> Option<Vec<String>> {
        Some(self.review.as_ref()?.objections_naming(&self.inspection.flags))
    }

    /// Its review, unless that judged other criteria than the task now has.
    pub fn review_of_current_criteria(&self) -> Option<&Review> {
        self.review.as_ref().filter(|_| self.earlier_criteria.is_none())
    }

    pub fn was_interrupted(&self) -> bool {
        matches!(self.rejection, Some(Rejection::Interrupted { .. }))
    }
}

impl OldCodeResult {
    pub fn not_shown(reason: &str) -> Self {
        Self::NotShown { reason: reason.into() }
    }
}

impl Tries {
    /// Counts one more, and says whether that was the last allowed.
    pub(crate) fn spend(&mut self, faults: Vec<String>) -> bool {
        *self = Self { count: self.count + 1, faults };
        self.count >= crate::limits::TRIES
    }
}

impl Rejection {
    /// Whether it shows that the Implementer's work was not good enough.
    pub(crate) fn faults_the_work(&self) -> bool {
        !matches!(self, Self::Interrupted { .. } | Self::Conflict { .. })
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interrupted { cause } => write!(f, "interrupted: {cause}"),
            Self::AgentFailed { cause } => write!(f, "the agent failed: {cause}"),
            Self::Blocked { reason } => write!(f, "the Implementer is blocked: {reason}"),
            Self::NoChange => f.write_str("the agent said that it was done but changed nothing"),
            Self::Unchanged => f.write_str("the same change came back after it was rejected"),
            Self::Screen { violations } => write!(f, "may not land: {}", violations.join("; ")),
            Self::Flagged { flags } => write!(f, "may weaken the tests: {}", flags.join("; ")),
            Self::Commands { failures } => f.write_str(&describe_failures(failures)),
            Self::Review { objections } if objections.is_empty() => {
                f.write_str("rejected in review, with no reason given")
            }
            Self::Review { objections } => {
                write!(f, "rejected in review: {}", objections.join("; "))
            }
            Self::Conflict { files } => {
                write!(f, "conflicts with landed work in {}", files.join(", "))
            }
            Self::FailedTogether { failures } => {
                write!(f, "together with landed work, {}", describe_failures(failures))
            }
        }
    }
}
