//! What a run asks its user.

use serde::{Deserialize, Serialize};

use crate::{CommandResult, HoldCause, Rejection, Shortfall, TaskId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub reason: Reason,
    /// The answers that make sense, the usual one first.
    pub actions: Vec<Action>,
}

/// Why the user is asked. `ap-view` puts it into words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Reason {
    SurveyKeepsFailing {
        aspect: String,
        cause: String,
    },
    /// `shortfall` is what the plan was to mend, if it was a plan of fixes.
    NoUsablePlan {
        faults: Vec<String>,
        shortfall: Option<Shortfall>,
    },
    /// The Architect has changed commands that the user had approved. They have not run yet.
    CommandsChanged {
        change: crate::CommandChange,
    },
    /// The project has tests, and the Architect found no command for them, for this reason.
    NoGates {
        why: Option<String>,
    },
    /// These gates cannot run on the starting commit.
    ToolMissing {
        failures: Vec<CommandResult>,
    },
    /// These gates fail without the run's work, in a way that would hide a new failure.
    GatesFailAlready {
        failures: Vec<CommandResult>,
    },
    /// Likewise, on the commit to which a sync would move the run's work.
    GatesFailOnNewBase {
        failures: Vec<CommandResult>,
    },
    SandboxRefused {
        failure: CommandResult,
    },
    GrantWanted {
        failure: Box<CommandResult>,
        grant: crate::Grant,
    },
    /// The user says that they did a task, but their work is on the branch `from` and not on `to`.
    WorkElsewhere {
        from: String,
        to: String,
    },
    /// The plan leaves this step to the user.
    UserStep {
        title: String,
        description: String,
        branch: String,
    },
    /// The files that the user handed in cannot land.
    HandInRejected {
        rejection: Rejection,
    },
    ImplementerAsks {
        question: String,
    },
    ReplanningFailed {
        rejection: Rejection,
    },
    /// `disputed` holds the Reviewer's objections when the same change came back in spite of them.
    OutOfAttempts {
        attempts: u32,
        last: Rejection,
        disputed: Vec<String>,
    },
    /// With review off, only the user can rule on a change that may weaken the tests.
    FlaggedWithoutReview {
        rejection: Rejection,
    },
    NoUsableReview {
        fault: String,
    },
    NoUsableAudit {
        fault: String,
    },
    OutOfFixRounds {
        shortfall: Shortfall,
        rounds: u32,
    },
    NoAccess {
        name: String,
        cause: String,
        remedy: String,
    },
    AgentKeepsFailing {
        cause: HoldCause,
        times: u32,
    },
    /// The agent is at its limit again after every reset.
    LimitNeverLifts {
        cause: HoldCause,
    },
    MachineBroken {
        cause: String,
    },
    /// A question of format 1, which stored only its text.
    #[serde(untagged)]
    Worded {
        text: String,
    },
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
    /// The work that has failed for want of this path.
    Grant {
        path: String,
    },
    /// Every job: git, the disk or `setup` keeps failing.
    Machine,
    /// A gate cannot run, or fails in a way that cannot be compared, without any of the run's work.
    Baseline,
    /// A sync or a drop.
    Rewrite,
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
