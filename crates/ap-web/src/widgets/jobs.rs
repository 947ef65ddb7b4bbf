//! Jobs: who does what, and the logs that they leave.

use ap_core::{Job, Role};
use ap_store::logs::{LogFile, LogKind};
use ap_view::jobs::{actor, subject};
use ap_view::words::capitalized;
use jiff::Timestamp;
use maud::{Markup, html};

use super::words::{clock, since, until, with_commands};
use super::{forms, lanes};
use crate::app::View;
use crate::logs;

pub fn role_label(role: Option<Role>) -> Markup {
    html! { span.role { span.swatch.(lanes::class(role)) {} (actor(role)) } }
}

/// One running job as an item of `ul.jobs`.
pub fn running(view: &View, job: &Job) -> Markup {
    let link = match job.work().task() {
        Some(task) => view.links.task(task),
        None => match logs::latest_of(&view.folder, job) {
            Some(log) => view.links.log(&log.name),
            None => view.links.to(&["timeline"], &[]) + "#logs",
        },
    };
    html! {
        li #{ "running-" (view.project.key()) "-" (job.id) } {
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
        div.countdown {
            p {
                "Next try in " b { (until(wait.until)) } ", at " (clock(wait.until))
                span.quiet { " · " (with_commands(&wait.reason())) }
            }
            @if view.is_steerable() { (forms::try_now(view)) }
        }
    })
}

/// Such as "Review prompt" or "Gate: cargo test".
pub fn log_label(log: &LogFile) -> String {
    let work = capitalized(&log.work.replace('_', " "));
    if let Some(command) = logs::command_of(log) {
        return format!("{work}: {command}");
    }
    let kind = match log.kind {
        LogKind::Agent => "log",
        LogKind::Prompt => "prompt",
        LogKind::Command => "output",
    };
    let number = if log.number > 1 { format!(" {}", log.number) } else { String::new() };
    format!("{work} {kind}{number}")
}

pub fn log_links<'a>(view: &View, logs: impl IntoIterator<Item = &'a LogFile>) -> Markup {
    html! {
        p.chips { @for log in logs { a href=(view.links.log(&log.name)) { (log_label(log)) } " " } }
    }
}

/// The logs of many jobs, which may run the same command, so each has its job's number and a time.
pub fn log_list<'a>(view: &View, logs: impl IntoIterator<Item = &'a LogFile>) -> Markup {
    let written =
        |log: &LogFile| Timestamp::try_from(log.path.metadata().ok()?.modified().ok()?).ok();
    html! {
        ol.entries {
            @for log in logs {
                li #{ "log-" (log.name) } {
                    a href=(view.links.log(&log.name)) {
                        (log_label(log)) " " span.number { "job " (log.job) }
                    }
                    @if let Some(time) = written(log) { (clock(time)) }
                }
            }
        }
    }
}
