//! One task of a run.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::command::satisfy;
use crate::{Attempt, Command, CommandResult, Snapshot, TaskSpec, Verdict, is_default};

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
