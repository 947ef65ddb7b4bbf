//! The paths that some run of the simulator has to take, or the promises would go untested there.

use std::collections::HashSet;

use ap_core::TimelineEvent::*;
use ap_core::{HoldCause, Pause, Question, Reason, Rejection, Shortfall, TimelineEvent};

/// What happened in one run.
#[derive(Default)]
pub struct Story {
    pub events: Vec<TimelineEvent>,
    pub marks: HashSet<Mark>,
}

/// What the model runner sees happen, and the timeline does not show.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    Bisected,
    FellBack,
    LandingRepeatedAfterCrash,
    LimitedElsewhere,
    Reopened,
    RepeatedRequest,
    SetupBlamedOnChange,
    StaleResult,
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
    event!(GateFailsAtStart { .. }),
    event!(Rejected { rejection: Rejection::Conflict { .. } }),
    event!(Rejected { rejection: Rejection::FailedTogether { .. } }),
    event!(Rejected { rejection: Rejection::Unchanged }),
    event!(AcceptedByUser),
    event!(VerifiedWithoutChange),
    event!(AlreadyLanded),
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
    mark!(Bisected),
    mark!(FellBack),
    mark!(LandingRepeatedAfterCrash),
    mark!(LimitedElsewhere),
    mark!(Reopened),
    mark!(RepeatedRequest),
    mark!(SetupBlamedOnChange),
    mark!(StaleResult),
];
