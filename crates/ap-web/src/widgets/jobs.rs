//! Jobs: who does what, and the logs that they leave.

use ap_core::{Job, Role, Run, Work};
use ap_store::logs::{LogFile, LogKind};
use ap_view::words;
use maud::{Markup, html};

use super::lanes;
use super::words::{capitalized, clock, since, until, with_commands};
use crate::app::View;

pub fn actor(role: Option<Role>) -> String {
    role.map_or("Gates".into(), |role| capitalized(role.name()))
}

pub fn subject(run: &Run, job: &Job) -> String {
    match job.work() {
        Work::Implement { task }
        | Work::Check { task }
        | Work::TestOldCode { task }
        | Work::Review { task, .. } => run.task(task).map_or(task, |task| &task.spec.title).clone(),
        Work::Survey { aspect } => format!("Surveying: {aspect}"),
        Work::Plan => "Making the plan".into(),
        Work::Prepare => "Trying the gates on the starting commit".into(),
        Work::TimeFinalGates => "Timing the final gates".into(),
        Work::TrySetup { .. } => "Finding out why `setup` failed".into(),
        Work::Stack { tasks } => format!("Stacking {}", words::counted(tasks.len(), "task")),
        Work::Gate { depth } => {
            format!("Testing {} before landing", words::counted(*depth, "task"))
        }
        Work::Land => "Moving the branch".into(),
        Work::Verify => "Final verification".into(),
        Work::Audit => "Reading the result against the goal".into(),
        Work::Deliver => "Handing the branch over".into(),
    }
}

pub fn role_label(role: Option<Role>) -> Markup {
    html! { span.role { span.swatch.(lanes::class(role)) {} (actor(role)) } }
}

/// One running job as an item of `ul.jobs`.
pub fn running(view: &View, job: &Job) -> Markup {
    let link = match job.work().task() {
        Some(task) => view.links.task(task),
        None => view.links.to(&["timeline"], &[]) + "#logs",
    };
    html! {
        li {
            (role_label(job.work().role()))
            a.what href=(link) { (subject(view.run(), job)) }
            span.quiet { (since(job.started_at)) }
            @if let Some(activity) = view.activity(job).filter(|now| !now.doing.is_empty()) {
                span.doing { (activity.doing) }
            }
        }
    }
}

/// The wait for a usage limit to reset or an outage to pass, if there is one.
pub fn countdown(view: &View) -> Option<Markup> {
    let has_holds = view.run().should_run && view.run().all_holds().next().is_some();
    let wake_at = has_holds.then(|| view.state.wanted().wake_at)??;
    let hold = view.run().all_holds().find(|hold| hold.until == wake_at);
    Some(html! {
        p.countdown {
            "Goes on in " b { (until(wake_at)) } ", at " (clock(wake_at))
            @if let Some(hold) = hold { span.quiet { " · " (with_commands(&ap_view::hold_text(&hold.cause))) } }
        }
    })
}

/// Such as "review prompt" or "check output 2".
pub fn log_label(log: &LogFile) -> String {
    let kind = match log.kind {
        LogKind::Agent => "log",
        LogKind::Prompt => "prompt",
        LogKind::Command => "output",
    };
    let number = if log.number > 1 { format!(" {}", log.number) } else { String::new() };
    capitalized(&format!("{} {kind}{number}", log.work))
}

pub fn log_links<'a>(view: &View, logs: impl IntoIterator<Item = &'a LogFile>) -> Markup {
    html! {
        p.chips { @for log in logs { a href=(view.links.log(&log.name)) { (log_label(log)) } " " } }
    }
}
