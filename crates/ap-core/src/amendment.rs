//! What the user has said or done since they gave the goal. It overrules the goal for every role.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "did", rename_all = "snake_case")]
pub enum Amendment {
    /// A comment by which a plan was to be revised, or an answer to the Architect.
    Commented {
        comment: String,
    },
    /// An answer to one of the plan's questions.
    Answered {
        question: String,
        answer: String,
    },
    AddedTask {
        title: String,
        description: String,
    },
    ChangedTask {
        title: String,
        description: String,
    },
    RemovedTask {
        title: String,
    },
    /// `ap revise`. The text is empty if the user gave only a plan.
    Revised {
        number: usize,
        text: String,
    },
    /// `ap drop`.
    DroppedTask {
        title: String,
    },
    /// The user amended, rebased or dropped commits. `dropped` are the titles of the tasks that went.
    RewroteBranch {
        dropped: Vec<String>,
    },
}
