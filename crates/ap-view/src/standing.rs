//! Where a run stands.

use ap_core::{Pause, Phase, Status, wanted};

use crate::{RunView, Tone, Wait, pause_text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Planning,
    AwaitingApproval,
    Running,
    /// Nothing can move until a question is answered.
    NeedsUser,
    WaitingForLimit,
    /// An agent or the machine has failed, and gets some time to recover.
    WaitingToRetry,
    /// There is work to do and no runner to do it, as after a crash.
    Interrupted,
    PausedByUser,
    PausedAtCostCap,
    PausedAtTimeCap,
    PausedForDiskSpace,
    Completed,
    EndedUndone,
    EndedByUser,
}

impl Standing {
    pub fn label(self) -> &'static str {
        match self {
            Self::Planning => "Planning",
            Self::AwaitingApproval => "Awaiting your approval",
            Self::Running => "Running",
            Self::NeedsUser => "Needs you",
            Self::WaitingForLimit => "Waiting for a usage limit",
            Self::WaitingToRetry => "Waiting to try again",
            Self::Interrupted => "Interrupted",
            Self::PausedByUser => "Paused",
            Self::PausedAtCostCap => "Paused at the cost cap",
            Self::PausedAtTimeCap => "Paused at the time cap",
            Self::PausedForDiskSpace => "Paused for disk space",
            Self::Completed => "Completed",
            Self::EndedUndone => "Ended with work undone",
            Self::EndedByUser => "Ended by you",
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Planning | Self::Running => Tone::Busy,
            Self::WaitingForLimit | Self::WaitingToRetry => Tone::Idle,
            Self::AwaitingApproval
            | Self::NeedsUser
            | Self::Interrupted
            | Self::PausedAtCostCap
            | Self::PausedAtTimeCap
            | Self::PausedForDiskSpace => Tone::Asks,
            Self::PausedByUser | Self::EndedByUser => Tone::Off,
            Self::Completed => Tone::Good,
            Self::EndedUndone => Tone::Bad,
        }
    }

    /// What the user can expect after a request that has left the run in this standing.
    pub fn prospect(self) -> &'static str {
        match self {
            Self::Planning | Self::Running => "The run goes on.",
            Self::WaitingForLimit | Self::WaitingToRetry => "The run goes on after its wait.",
            Self::AwaitingApproval | Self::NeedsUser => "The run waits for you.",
            Self::Interrupted => "There is work to do, but the runner has stopped.",
            Self::PausedByUser
            | Self::PausedAtCostCap
            | Self::PausedAtTimeCap
            | Self::PausedForDiskSpace => "The run is paused.",
            Self::Completed | Self::EndedUndone | Self::EndedByUser => "The run has ended.",
        }
    }
}

impl From<Pause> for Standing {
    fn from(pause: Pause) -> Self {
        match pause {
            Pause::User => Self::PausedByUser,
            Pause::CostCap => Self::PausedAtCostCap,
            Pause::TimeCap => Self::PausedAtTimeCap,
            Pause::LowDisk => Self::PausedForDiskSpace,
        }
    }
}

impl RunView<'_> {
    pub fn standing(self) -> Standing {
        match (self.run.status, self.run.pause) {
            (Status::Completed, _) => Standing::Completed,
            (Status::Failed, _) if self.run.ending.aborted => Standing::EndedByUser,
            (Status::Failed, _) => Standing::EndedUndone,
            (_, Some(pause)) => pause.into(),
            (Status::AwaitingApproval, _) => Standing::AwaitingApproval,
            (Status::WaitingForUser, _) => Standing::NeedsUser,
            (Status::Planning, _) => self.standstill().unwrap_or(Standing::Planning),
            (Status::Running, _) => self.standstill().unwrap_or(Standing::Running),
        }
    }

    /// Why a run that should be moving is not.
    fn standstill(self) -> Option<Standing> {
        let has_work = || !self.run.jobs.is_empty() || !wanted(self.run, self.now).start.is_empty();
        match self.wait() {
            Some(wait) if !has_work() => Some(Wait::standing(wait.cause)),
            _ => (!self.runner_is_alive).then_some(Standing::Interrupted),
        }
    }

    /// The first thing that the run needs from its user, in a sentence. A run can need something
    /// while other tasks go on.
    pub fn need(self) -> Option<String> {
        let run = self.run;
        if run.is_finished() {
            return None;
        }
        if let Some(question) = run.questions.first() {
            let task = question.task().and_then(|id| run.task(id));
            let about = task.map(|task| format!("{}: ", task.spec.title)).unwrap_or_default();
            return Some(about + &crate::question_text(question));
        }
        if run.phase == Phase::Approval {
            let tasks = crate::words::counted(run.proposed_task_count(), "task");
            return Some(format!("A plan of {tasks} is ready for you to read."));
        }
        let standing = Some(self.standing()).filter(|standing| standing.tone() == Tone::Asks)?;
        Some(run.pause.map_or(standing.prospect().into(), pause_text))
    }
}
