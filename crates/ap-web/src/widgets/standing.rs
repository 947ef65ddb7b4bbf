//! Where a run or a task stands, as a word, a colour and a shape.

use ap_core::{Pause, Run, Stage, Status, Task, TaskStatus};
use maud::{Markup, Render, html};

use crate::app::View;

/// In the order in which they deserve the user's eye.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Asks,
    Bad,
    Busy,
    Idle,
    Off,
    Good,
}

impl Tone {
    pub const ALL: [Tone; 6] =
        [Self::Asks, Self::Bad, Self::Busy, Self::Idle, Self::Off, Self::Good];

    pub fn class(self) -> &'static str {
        match self {
            Self::Asks => "asks",
            Self::Bad => "bad",
            Self::Busy => "busy",
            Self::Idle => "idle",
            Self::Off => "off",
            Self::Good => "good",
        }
    }

    /// Drawn inside a circle on a grid of 16, so that colour is never the only sign.
    pub fn shape(self) -> &'static str {
        match self {
            Self::Asks => "M8 4.5v4M8 11.3v.2",
            Self::Bad => "M5.5 5.5l5 5M10.5 5.5l-5 5",
            Self::Busy => "M6.6 5.4v5.2L10.8 8z",
            Self::Idle => "",
            Self::Off => "M5.2 8h5.6",
            Self::Good => "M4.9 8.3l2.1 2.1 4.1-4.6",
        }
    }

    pub fn of_result(passed: bool) -> Self {
        if passed { Self::Good } else { Self::Bad }
    }

    pub fn of_task(status: TaskStatus) -> Self {
        match status {
            TaskStatus::Pending => Self::Idle,
            TaskStatus::InProgress => Self::Busy,
            TaskStatus::WaitingForUser => Self::Asks,
            TaskStatus::Completed => Self::Good,
            TaskStatus::Failed => Self::Bad,
            TaskStatus::Skipped | TaskStatus::Blocked => Self::Off,
        }
    }

    /// An icon that a screen reader calls `label`.
    pub fn icon(self, label: &str) -> Markup {
        html! { svg.icon.(self.class()) role="img" aria-label=(label) { (self.symbol()) } }
    }

    /// An icon beside words that say the same.
    pub fn ornament(self) -> Markup {
        html! { svg.icon.(self.class()) aria-hidden="true" { (self.symbol()) } }
    }

    fn symbol(self) -> Markup {
        html! { use href={ "#icon-" (self.class()) } {} }
    }
}

#[derive(Clone, Copy)]
pub struct Standing {
    pub tone: Tone,
    pub label: &'static str,
}

impl Standing {
    pub fn of_run(view: &View) -> Self {
        let run = view.run();
        let (tone, label) = match (run.status, run.pause) {
            (Status::Completed, _) => (Tone::Good, "Completed"),
            (Status::Failed, _) if run.ending.aborted => (Tone::Off, "Ended by you"),
            (Status::Failed, _) => (Tone::Bad, "Failed"),
            (Status::AwaitingApproval, _) => (Tone::Asks, "Awaits approval"),
            (_, Some(Pause::User)) => (Tone::Off, "Paused"),
            (_, Some(Pause::CostCap)) => (Tone::Asks, "At the cost cap"),
            (_, Some(Pause::TimeCap)) => (Tone::Asks, "At the time cap"),
            (_, Some(Pause::LowDisk)) => (Tone::Asks, "Disk nearly full"),
            (Status::WaitingForUser, _) => (Tone::Asks, "Needs you"),
            _ if is_stranded(view) => (Tone::Asks, "Stopped"),
            _ if run.jobs.is_empty() && view.state.wanted().wake_at.is_some() => {
                (Tone::Idle, "Waiting")
            }
            (Status::Planning, _) => (Tone::Busy, "Planning"),
            (Status::Running, _) => (Tone::Busy, "Running"),
        };
        Self { tone, label }
    }

    pub fn of_task(view: &View, task: &Task) -> Self {
        let label = match (task.status, task.stage) {
            (TaskStatus::InProgress, _) if view.running().next().is_none() => "On hold",
            (TaskStatus::Pending | TaskStatus::InProgress, Stage::Replan) => "Being replanned",
            (TaskStatus::InProgress, Stage::Implement) => "Implementing",
            (TaskStatus::InProgress, Stage::Check) => "At the gates",
            (TaskStatus::InProgress, Stage::Review) => "In review",
            (TaskStatus::InProgress, Stage::Queue) => "Landing",
            (status, _) => status_word(status),
        };
        Self { tone: Tone::of_task(task.status), label }
    }
}

impl Render for Standing {
    fn render(&self) -> Markup {
        html! { span.standing.(self.tone.class()) { (self.tone.ornament()) (self.label) } }
    }
}

/// It has work to do and no runner to do it, as after a crash.
pub fn is_stranded(view: &View) -> bool {
    view.run().should_run && !view.runner_is_alive && view.state.has_work_now()
}

pub const STATUSES: [TaskStatus; 7] = [
    TaskStatus::Completed,
    TaskStatus::InProgress,
    TaskStatus::WaitingForUser,
    TaskStatus::Failed,
    TaskStatus::Blocked,
    TaskStatus::Skipped,
    TaskStatus::Pending,
];

pub fn status_word(status: TaskStatus) -> &'static str {
    match status {
        TaskStatus::Pending => "Pending",
        TaskStatus::InProgress => "In progress",
        TaskStatus::WaitingForUser => "Needs you",
        TaskStatus::Completed => "Completed",
        TaskStatus::Failed => "Failed",
        TaskStatus::Skipped => "Skipped",
        TaskStatus::Blocked => "Blocked",
    }
}

/// One stretch for each status. The numbers always stand beside it in words.
pub fn progress_bar(run: &Run) -> Markup {
    let stretches = STATUSES.into_iter().scan(0, |end, status| {
        let (start, count) = (*end, run.count(status));
        *end += count;
        Some((Tone::of_task(status), start, count))
    });
    let whole = format!("0 0 {} 1", run.tasks.len().max(1));
    html! {
        svg.progress viewBox=(whole) preserveAspectRatio="none" aria-hidden="true" {
            @for (tone, start, count) in stretches.filter(|&(_, _, count)| count > 0) {
                rect.(tone.class()) x=(start) width=(count) height="1" {}
            }
        }
    }
}
