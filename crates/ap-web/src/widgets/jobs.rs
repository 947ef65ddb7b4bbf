//! Jobs: who does what, and the logs that they leave.

use ap_core::{Job, Role};
use ap_store::logs::{LogFile, LogKind};
use ap_view::jobs::{actor, subject};
use ap_view::words::capitalized;
use maud::{Markup, html};

use super::lanes;
use super::words::{clock, since, until, with_commands};
use crate::app::View;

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
            a.what href=(link) { (subject(view.run(), job.work())) }
            span.quiet { (since(job.started_at)) }
            @if let Some(activity) = view.activity(job).filter(|now| !now.doing.is_empty()) {
                span.doing { (activity.doing) }
            }
        }
    }
}

/// The wait for a usage limit to reset or an outage to pass, if there is one.
pub fn countdown(view: &View) -> Option<Markup> {
    let wait = view.model().wait()?;
    Some(html! {
        p.countdown {
            "Next try in " b { (until(wait.until)) } ", at " (clock(wait.until))
            span.quiet { " · " (with_commands(&wait.reason())) }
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
    capitalized(&format!("{} {kind}{number}", log.work.replace('_', " ")))
}

pub fn log_links<'a>(view: &View, logs: impl IntoIterator<Item = &'a LogFile>) -> Markup {
    html! {
        p.chips { @for log in logs { a href=(view.links.log(&log.name)) { (log_label(log)) } " " } }
    }
}
