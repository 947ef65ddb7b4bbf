//! What has happened in a run. `ap-view` puts each event into words.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    Amendment, Delivery, HoldCause, Pause, Purpose, Question, Rejection, Shortfall, TaskId,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Counts from 1 without gaps.
    pub seq: u64,
    pub at: Timestamp,
    pub task: Option<TaskId>,
    #[serde(flatten)]
    pub event: TimelineEvent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum TimelineEvent {
    SurveyStarted,
    Surveyed {
        aspect: String,
    },
    PlanningStarted {
        purpose: Purpose,
    },
    PlanSentBack {
        faults: Vec<String>,
    },
    PlanAwaitsApproval {
        tasks: usize,
    },
    /// The plan needed no approval.
    PlanStarted {
        tasks: usize,
    },
    PlanApproved,
    PlanEdited,
    /// The Architect added or changed this many tasks.
    PlanRepaired {
        tasks: usize,
    },
    TasksAdded {
        tasks: usize,
    },
    /// `failing` is empty if the trouble is that too few tests are run.
    FindingCommands {
        failing: Vec<String>,
    },
    CommandsChanged {
        change: crate::CommandChange,
    },
    CommandsKept {
        reason: String,
    },
    CommandsSentBack {
        faults: Vec<String>,
    },
    /// The changed commands did worse than those before them.
    CommandsTakenBack,
    /// A retry found that the user's files now give this list.
    CommandsConfigured {
        list: crate::CommandList,
    },
    /// A retry took in the user's new commits.
    StartMoved {
        commit: String,
    },
    GateFailsAtStart {
        gate: String,
        /// The user gave this gate, so it has to pass at the end.
        #[serde(default)]
        required: bool,
    },

    AttemptStarted {
        number: u32,
        title: String,
    },
    /// The work that the task was built on is gone, so it starts again from its own files.
    FoundationLost,
    /// A gate or a hook changed the task's files, and that change was taken in.
    RewrittenByGate,
    Amended {
        amendment: Amendment,
    },
    ReviewStarted {
        gates: GatesResult,
    },
    ReviewAskedAgain {
        fault: String,
    },
    Rejected {
        rejection: Rejection,
    },
    TaskFailed {
        attempts: u32,
    },
    RetriedByUser,
    SkippedByUser,
    AcceptedByUser,
    DoneByUser,
    HandedIn,
    Landed {
        commit: String,
    },
    /// The task's change was on the branch before the task landed.
    AlreadyLanded,
    VerifiedWithoutChange,
    UserCommitsAdopted,
    /// A gate failed, and then passed on the same files.
    PassedOnSecondTry {
        gates_take_turns: bool,
    },
    GateFailsOnUserCommits {
        gate: String,
    },

    RevisionWithdrawn,
    RewriteAsked {
        onto: Option<String>,
        dropping: Vec<TaskId>,
    },
    RewriteCalledOff {
        cause: String,
    },
    /// `relanding` counts the commits that have to go through the merge queue again.
    BranchRewritten {
        onto: Option<String>,
        old_tip: String,
        relanding: usize,
    },
    /// `kept` is the pinned commit that holds the task's work, if it has any.
    Dropped {
        kept: Option<String>,
    },

    Asked {
        question: Question,
    },
    Noted {
        note: String,
    },
    Paused {
        pause: Pause,
    },
    Resumed,
    /// An agent gets no job until its usage limit resets.
    WaitingForReset {
        cause: HoldCause,
        until: Timestamp,
    },
    /// An agent or the machine is tried again after `wait`. `earlier` counts the waits before it.
    BackingOff {
        cause: HoldCause,
        wait: SignedDuration,
        earlier: u32,
    },
    /// The machine failed, and the work is tried again at once.
    TryingAgain {
        cause: String,
    },

    VerificationStarted,
    AuditStarted,
    FellShort {
        shortfall: Shortfall,
    },
    /// A run with no goal ends when its survey is written.
    SurveyCompleted,
    Completed {
        tasks: usize,
        branch: String,
        delivery: Delivery,
    },
    EndedUndone {
        undone: usize,
        tasks: usize,
    },
    Aborted,

    /// An entry of format 1, which stored only a sentence.
    #[serde(untagged)]
    Worded {
        kind: EntryKind,
        text: String,
    },
}

/// How an attempt that goes to review did at its gates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GatesResult {
    NoGates,
    Passed,
    /// It fails only gates that failed before the work began.
    FailedAsBefore,
}

/// The broad sort of an event, by which it is coloured and notified.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Progress,
    Landed,
    Setback,
    NeedsUser,
    /// For a usage limit to reset.
    Waiting,
    Paused,
    Completed,
    Failed,
}
