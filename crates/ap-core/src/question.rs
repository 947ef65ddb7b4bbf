//! What a run asks its user.

use serde::{Deserialize, Serialize};

use crate::TaskId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    #[serde(flatten)]
    pub subject: Subject,
    pub text: String,
    /// The answers that make sense, the usual one first.
    pub actions: Vec<Action>,
}

/// What waits for the answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "about", rename_all = "snake_case")]
pub enum Subject {
    Task {
        task: TaskId,
    },
    /// Every job of that agent.
    Agent {
        agent: String,
    },
    /// Every job: git, the disk or `setup` keeps failing.
    Machine,
    /// A gate cannot run on the starting commit.
    Baseline,
    Survey,
    Planning,
    /// The final verification or the audit.
    Ending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Approve,
    Retry,
    Replan,
    Skip,
    Done,
    Abort,
}

impl Question {
    pub fn task(&self) -> Option<&str> {
        match &self.subject {
            Subject::Task { task } => Some(task),
            _ => None,
        }
    }
}

impl Action {
    /// Also the name of its flag in `ap interact`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Retry => "retry",
            Self::Replan => "replan",
            Self::Skip => "skip",
            Self::Done => "done",
            Self::Abort => "abort",
        }
    }
}
