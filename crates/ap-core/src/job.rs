//! The work that the runner carries out, and what comes of it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    AgentRef, CommandResult, Inspection, OldCodeResult, Plan, Report, Review, Role, Setback,
    Snapshot, Spend, Stacked, StartingPoint, TaskId, Usage, is_default,
};

pub type JobId = u64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "work", rename_all = "snake_case")]
pub enum Work {
    Survey {
        aspect: String,
    },
    Plan,
    /// The Architect finds the project's commands, or mends those that failed on the starting commit.
    FindCommands,
    /// Creates the branch, sets a workspace up and runs the gates on the starting commit.
    Prepare,
    /// Runs `setup` alone, to learn whether a change is to blame for its failure.
    TrySetup {
        commit: String,
    },
    /// Runs these gates without a change, to learn whether it is to blame for their failure.
    TryGates {
        commit: String,
        gates: Vec<String>,
    },
    /// Finds out which final gates pass quickly. It runs beside the first Implementers.
    TimeFinalGates,
    Implement {
        task: TaskId,
    },
    /// Puts the files that the user has handed in on the tip, and screens them.
    TakeIn {
        task: TaskId,
    },
    Check {
        task: TaskId,
    },
    /// Runs a task's tests on the code as it was before the task.
    #[serde(rename = "bite")]
    TestOldCode {
        task: TaskId,
    },
    Review {
        task: TaskId,
        /// Which part of the diff, from 0. The Reviewer of the first also rules on the criteria.
        #[serde(default, skip_serializing_if = "is_default")]
        part: usize,
    },
    /// Stacks these tasks on the tip, one commit each.
    Stack {
        tasks: Vec<TaskId>,
    },
    /// Runs the gates at one depth of the batch.
    Gate {
        depth: usize,
    },
    /// Copies the branch's commits for a sync or a drop, and runs the gates on the copy.
    Replay,
    /// Moves the branch to the top of the batch, or else of the replay. Safe to repeat.
    Land,
    Verify,
    Audit,
    /// Hands the finished branch over.
    Deliver,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    #[serde(flatten)]
    pub work: Work,
    /// Set exactly when the work has a role.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<AgentRef>,
    /// The ledger does not keep it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: StartingPoint,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    #[serde(flatten)]
    pub assignment: Assignment,
    pub started_at: Timestamp,
    /// No longer wanted: its cost will be counted and its result dropped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stale: bool,
    /// What its agent has reported so far. The ledger has the final figure instead.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spent_usd: f64,
    /// It runs gates, and so did another job at the same time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub crowded: bool,
}

/// A line of the ledger: who ran when, and at what cost.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FinishedJob {
    #[serde(flatten)]
    pub job: Job,
    pub ended_at: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
}

#[derive(Debug, Clone, PartialEq)]
pub struct JobResult {
    pub outcome: Result<Outcome, Setback>,
    pub spend: Spend,
    /// An Implementer's files, however it ended.
    pub snapshot: Option<Snapshot>,
    /// If the job found that the user has rewritten the branch, each task that is still on it with
    /// its commit.
    pub rewritten_branch: Option<Vec<(TaskId, String)>>,
}

/// One variant for each kind of [`Work`].
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Surveyed,
    /// `absent` lists the plan's `read_first` files that the repository lacks.
    Planned {
        plan: Plan,
        absent: Vec<String>,
        branch: String,
        /// The unfinished tasks that a revision makes needless.
        unwanted: Vec<TaskId>,
    },
    FoundCommands(crate::FoundCommands),
    Prepared(Vec<CommandResult>),
    /// Instead of `Prepared`, on a retry: the run's branch now starts at this commit, and the user's
    /// files name these commands.
    StartChanged {
        commit: String,
        configured: crate::CommandChoice,
    },
    /// Instead of `Prepared`: another run or the user has the branch's name, and this one is free.
    BranchTaken {
        instead: String,
    },
    /// Instead of `Checked`: the result's snapshot holds the files as this command left them.
    Rewritten {
        by: CommandResult,
        inspection: Inspection,
    },
    SetupPassed,
    TriedGates(Vec<CommandResult>),
    TimedFinalGates(Vec<CommandResult>),
    /// Instead of `Implemented` or `Audited`: the unlanded work of the starting point conflicts.
    CannotStart,
    Implemented {
        report: Report,
        inspection: Inspection,
    },
    Checked(Vec<CommandResult>),
    TestedOldCode(OldCodeResult),
    /// The verdict on one part, and the number of parts that the diff has.
    Reviewed {
        review: Review,
        parts: usize,
    },
    Stacked {
        base: String,
        entries: Vec<Stacked>,
        conflicts: Vec<Conflict>,
    },
    Gated(Vec<CommandResult>),
    Replayed(Box<crate::Replay>),
    Landed,
    /// Instead of `Landed`: the branch is no longer at the batch's base, or git has pruned the batch.
    BranchMoved,
    Verified {
        commit: String,
        tree: Option<String>,
        results: Vec<CommandResult>,
    },
    Audited {
        review: Review,
        tree: String,
        evidence: Vec<String>,
    },
    Delivered(Delivery),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Conflict {
    pub task: TaskId,
    pub files: Vec<String>,
}

/// Where the result of a completed run is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Delivery {
    OnBranch,
    Merged,
    /// The work is safe, but the user's checkout or the visible branch could not be given it.
    Held {
        cause: String,
    },
}

impl Work {
    pub fn role(&self) -> Option<Role> {
        match self {
            Self::Survey { .. } => Some(Role::Surveyor),
            Self::Plan | Self::FindCommands => Some(Role::Architect),
            Self::Implement { .. } => Some(Role::Implementer),
            Self::Review { .. } => Some(Role::Reviewer),
            Self::Audit => Some(Role::Auditor),
            _ => None,
        }
    }

    pub fn task(&self) -> Option<&str> {
        match self {
            Self::Implement { task }
            | Self::TakeIn { task }
            | Self::Check { task }
            | Self::TestOldCode { task }
            | Self::Review { task, .. } => Some(task),
            _ => None,
        }
    }

    /// One word, for log names and the board.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Survey { .. } => "survey",
            Self::Plan => "plan",
            Self::FindCommands => "commands",
            Self::Prepare => "prepare",
            Self::TryGates { .. } => "control",
            Self::TimeFinalGates => "final_gates",
            Self::TrySetup { .. } => "setup",
            Self::Implement { .. } => "implement",
            Self::TakeIn { .. } => "take_in",
            Self::Check { .. } => "check",
            Self::TestOldCode { .. } => "old_code",
            Self::Review { .. } => "review",
            Self::Stack { .. } => "stack",
            Self::Gate { .. } => "gate",
            Self::Replay => "replay",
            Self::Land => "land",
            Self::Verify => "verify",
            Self::Audit => "audit",
            Self::Deliver => "deliver",
        }
    }

    pub(crate) fn runs_gates(&self) -> bool {
        matches!(
            self,
            Self::Check { .. }
                | Self::TestOldCode { .. }
                | Self::Gate { .. }
                | Self::Verify
                | Self::Replay
                | Self::TryGates { .. }
        )
    }

    pub(crate) fn is_queue(&self) -> bool {
        matches!(self, Self::Stack { .. } | Self::Gate { .. } | Self::Replay | Self::Land)
    }
}

impl Job {
    pub fn work(&self) -> &Work {
        &self.assignment.work
    }
}

impl From<Result<Outcome, Setback>> for JobResult {
    fn from(outcome: Result<Outcome, Setback>) -> Self {
        Self { outcome, spend: Spend::default(), snapshot: None, rewritten_branch: None }
    }
}
