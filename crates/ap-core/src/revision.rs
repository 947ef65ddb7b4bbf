//! Going on with a run after the user has seen its result, or part of it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Adjustment, Amendment, Attachment, Brief, Cast, Phase, Run, RunEnding, Settings, Status, Task,
    TaskId, TaskSpec, is_default,
};

/// What the user wants changed, and on which terms. What is not given stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revision {
    pub text: String,
    /// The issue that the text came from.
    pub issue: Option<u64>,
    pub plan: RevisionPlan,
    pub auto_approve: bool,
    pub merge: bool,
    pub no_review: bool,
    pub eco: bool,
    pub cast: Option<Cast>,
    /// These three are added to the run's.
    pub gates: Vec<String>,
    pub documents: Vec<String>,
    pub attachments: Vec<Attachment>,
    /// Its caps count from this revision on.
    pub limits: Adjustment,
    /// The branch into which the run has been merged, from which the work then goes on.
    pub merged_into: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RevisionPlan {
    #[default]
    ByArchitect,
    /// The whole revision is one task.
    OneTask,
    Tasks(Vec<TaskSpec>),
}

/// A revision whose plan is not approved yet, with all that is needed to take it back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenRevision {
    pub settings_before: Settings,
    pub round_before: Round,
    pub amendments_before: usize,
    pub attachments_before: usize,
    pub brief_before: Brief,
    pub added_tasks: Vec<TaskId>,
    /// The tasks that its plan changes or removes, as they were.
    pub replaced_tasks: Vec<Task>,
    /// The tasks of a plan that the user has sent back.
    pub refused_tasks: Vec<TaskSpec>,
}

/// The part of a run since its last revision.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Round {
    /// What was used up when the caps last began to count.
    pub spent_before_usd: f64,
    pub seconds_before: u64,
    /// Review is off for this revision alone.
    #[serde(skip_serializing_if = "is_default")]
    pub review_is_suspended: bool,
}

/// How a run had ended before it was taken up again. If nothing comes of that, it ends so again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EarlierEnding {
    pub status: Status,
    pub ended_at: Option<Timestamp>,
    pub tip: String,
    pub ending: RunEnding,
}

impl Run {
    /// Whether the run has a branch and a baseline.
    pub fn has_begun_building(&self) -> bool {
        // Format 1 lacks the flag.
        self.is_prepared
            || (Phase::Build..Phase::Ended).contains(&self.phase)
            || self.tasks.iter().any(|task| !task.history.is_empty())
    }

    pub fn revision_count(&self) -> usize {
        self.amendments.iter().filter(|it| matches!(it, Amendment::Revised { .. })).count()
    }

    /// The size of the plan that waits for approval. Of a revision, only what is left to do counts.
    pub fn proposed_task_count(&self) -> usize {
        let is_proposed = |task: &&Task| self.open_revision.is_none() || !task.status.is_settled();
        self.tasks.iter().filter(is_proposed).count()
    }

    /// The unfinished tasks that the plan of the open revision does away with.
    pub fn tasks_dropped_by_revision(&self) -> impl Iterator<Item = &Task> {
        let replaced = self.open_revision.iter().flat_map(|open| &open.replaced_tasks);
        replaced.filter(|task| self.task(task.id()).is_none())
    }

    /// `wanted`, or else the first of `wanted-2`, `wanted-3` and so on that is not among `taken`
    /// or the run's tasks.
    pub(crate) fn free_task_id(&self, wanted: &str, taken: &[TaskId]) -> TaskId {
        let is_free = |id: &String| {
            let mut ids = self.tasks.iter().map(|task| &task.spec.id).chain(taken);
            ids.all(|other| other.to_lowercase() != id.to_lowercase())
        };
        let stem: String = wanted.chars().take(crate::limits::TASK_ID_CHARS - 5).collect();
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        [wanted.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }
}
