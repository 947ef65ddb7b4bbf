//! What a user can ask of a run, from the command line or the dashboard.

use serde::{Deserialize, Serialize};

use crate::{Action, Dependents, Plan, Revision, TaskId, TaskSpec};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request {
    Pause,
    Resume,
    /// Stop waiting for agents: the user has changed account, or a limit has lifted early.
    TryAgentsNow,
    Adjust(Adjustment),
    Answer(Answer),
    /// Approves or revises the plan, unless it is no longer the one that the user read.
    AnswerPlan {
        shown: Box<Plan>,
        action: Option<Action>,
        text: String,
    },
    /// The user's own files for a task, which are to go through the gates. `text` sums them up.
    HandIn {
        task: TaskId,
        files: crate::Snapshot,
        text: String,
    },
    /// A task with an empty id is given one.
    AddTasks {
        tasks: Vec<TaskSpec>,
    },
    /// Only what differs between the two is applied, so the run may move on during the edit.
    EditPlan {
        before: Box<Plan>,
        after: Box<Plan>,
    },
    /// These three also take up a run that has ended.
    Revise(Box<Revision>),
    /// Rebases the run's branch onto the branch with this name.
    Sync {
        onto: String,
    },
    /// Without `dependents` it is refused if the task has any, and the refusal names them.
    Drop {
        task: TaskId,
        dependents: Option<Dependents>,
    },
    /// For one task or for all. It reaches the next job, not one that is running.
    Note {
        task: Option<TaskId>,
        text: String,
    },
}

/// New values for some of a run's settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    pub jobs: Option<usize>,
    pub max_cost_usd: Option<f64>,
    pub max_seconds: Option<u64>,
}

/// With neither `question` nor `task` it answers the only thing that is open.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub question: Option<String>,
    /// Any task, whether or not it has asked anything.
    pub task: Option<TaskId>,
    /// Without one, text means "retry with this", or "revise" for a plan.
    pub action: Option<Action>,
    pub text: String,
    /// For `done`: the branch of the user's checkout, if that has work which the run's branch lacks.
    #[serde(default)]
    pub work_elsewhere: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub id: String,
    /// Why the request changed nothing, with the next step.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub refusal: Option<String>,
}
