//! The paths that some run of the simulator has to take, or the promises would go untested there.

use std::collections::HashSet;

use ap_core::TimelineEvent::*;
use ap_core::{
    Amendment, HoldCause, JobId, Pause, Question, Reason, Rejection, Shortfall, Task, TaskStatus,
    TimelineEvent, Verdict,
};

/// What happened in one run.
#[derive(Default)]
pub struct Story {
    pub events: Vec<TimelineEvent>,
    pub marks: HashSet<Mark>,
}

/// What the model runner sees happen, and the timeline does not show.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    AuditedBeforeLanding,
    Bisected,
    FoundationInterrupted,
    FoundationRedone,
    FoundationRejected,
    FoundationSkipped,
    ReviewedInParts,
    FellBack,
    LandingRepeatedAfterCrash,
    LimitedElsewhere,
    StoppedByTheSpendingOfOthers,
    Reopened,
    RepeatedRequest,
    SetupBlamedOnChange,
    StaleResult,
    RewrittenUnderRunningTasks,
    UsersCommitLandsAgain,
    WentOnAfterMerge,
}

impl Mark {
    /// What has become of the attempt with this `job`, on which other work was going on.
    pub fn of_foundation(task: &Task, job: JobId) -> Option<Self> {
        let attempt = task.history.iter().find(|attempt| attempt.job == job)?;
        Some(match (attempt.rejection.as_ref()?, attempt.review.as_ref().map(|it| it.verdict)) {
            _ if task.status == TaskStatus::Skipped => Self::FoundationSkipped,
            (Rejection::Interrupted { .. }, _) => Self::FoundationInterrupted,
            (_, Some(Verdict::Redo)) => Self::FoundationRedone,
            _ => Self::FoundationRejected,
        })
    }
}

type Path = (&'static str, fn(&Story) -> bool);

macro_rules! event {
    ($event:pat) => {
        (stringify!($event), |story| story.events.iter().any(|event| matches!(event, $event)))
    };
}

macro_rules! question {
    ($reason:pat) => {
        event!(Asked { question: Question { reason: $reason, .. } })
    };
}

macro_rules! mark {
    ($mark:ident) => {
        (stringify!($mark), |story| story.marks.contains(&Mark::$mark))
    };
}

pub const RARE_PATHS: &[Path] = &[
    event!(Completed { .. }),
    event!(EndedUndone { .. }),
    event!(Aborted),
    event!(SurveyCompleted),
    event!(PlanSentBack { .. }),
    event!(PlanRepaired { .. }),
    event!(PlanEdited),
    event!(FellShort { shortfall: Shortfall::Audit { .. } }),
    event!(CommandsChanged { .. }),
    event!(CommandsSentBack { .. }),
    event!(GateFailsAtStart { .. }),
    event!(HandedIn),
    question!(Reason::HandInRejected { rejection: Rejection::Commands { .. } }),
    event!(Rejected { rejection: Rejection::Conflict { .. } }),
    event!(Rejected { rejection: Rejection::FailedTogether { .. } }),
    event!(Rejected { rejection: Rejection::Unchanged }),
    event!(AcceptedByUser),
    event!(VerifiedWithoutChange),
    event!(AlreadyLanded),
    question!(Reason::WorkElsewhere { .. }),
    event!(PassedOnSecondTry { gates_take_turns: true }),
    event!(PassedOnSecondTry { gates_take_turns: false }),
    event!(GateFailsOnUserCommits { .. }),
    question!(Reason::GatesFailAlready { .. }),
    question!(Reason::SandboxRefused { .. }),
    question!(Reason::GrantWanted { .. }),
    event!(FoundationLost),
    event!(UserCommitsAdopted),
    event!(WaitingForReset { cause: HoldCause::Reserve { .. }, .. }),
    event!(BackingOff { cause: HoldCause::Machine { .. }, .. }),
    event!(Paused { pause: Pause::CostCap }),
    event!(Paused { pause: Pause::TimeCap }),
    question!(Reason::SurveyKeepsFailing { .. }),
    question!(Reason::NoUsablePlan { .. }),
    question!(Reason::ReplanningFailed { .. }),
    question!(Reason::NoUsableReview { .. }),
    question!(Reason::NoUsableAudit { .. }),
    question!(Reason::OutOfFixRounds { .. }),
    question!(Reason::ToolMissing { .. }),
    question!(Reason::FlaggedWithoutReview { .. }),
    question!(Reason::UserStep { .. }),
    question!(Reason::MachineBroken { .. }),
    mark!(AuditedBeforeLanding),
    mark!(Bisected),
    mark!(FoundationInterrupted),
    mark!(FoundationRedone),
    mark!(FoundationRejected),
    mark!(FoundationSkipped),
    mark!(ReviewedInParts),
    mark!(FellBack),
    mark!(LandingRepeatedAfterCrash),
    mark!(LimitedElsewhere),
    mark!(StoppedByTheSpendingOfOthers),
    mark!(Reopened),
    mark!(RepeatedRequest),
    mark!(SetupBlamedOnChange),
    mark!(StaleResult),
    event!(Amended { amendment: Amendment::Revised { number: 2, .. } }),
    event!(RevisionWithdrawn),
    event!(BranchRewritten { onto: Some(_), relanding: 0, .. }),
    event!(BranchRewritten { onto: Some(_), relanding: 2.., .. }),
    event!(BranchRewritten { onto: None, relanding: 1.., .. }),
    event!(RewriteCalledOff { .. }),
    event!(Dropped { kept: None }),
    question!(Reason::GatesFailOnNewBase { .. }),
    mark!(RewrittenUnderRunningTasks),
    mark!(UsersCommitLandsAgain),
    mark!(WentOnAfterMerge),
];
