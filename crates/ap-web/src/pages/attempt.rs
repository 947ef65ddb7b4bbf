//! A task's attempts, each with its gates, its review and why it was sent back.

use std::time::Duration;

use ap_core::{
    Attempt, CommandResult, Finding, OldCodeResult, Rejection, Review, Severity, Task, Verdict,
};
use ap_store::logs::{LogFile, LogKind};
use ap_view::words::{self, capitalized};
use ap_view::{TaskOutcome, Tone};
use maud::{Markup, html};

use crate::app::View;
use crate::comparison::Scope;
use crate::logs::{self, Window};
use crate::widgets::markdown::phrase;
use crate::widgets::standing::Drawn;
use crate::widgets::words::with_commands;
use crate::widgets::{diff, jobs, listed};

const OUTPUT_BYTES: u64 = 3_000;

/// Newest first.
pub fn all(view: &View, task: &Task, logs: &[LogFile]) -> Markup {
    html! {
        (super::review::between_attempts(view, task, Scope::Task(task)))
        @for (at, attempt) in task.history.iter().enumerate().rev() {
            @let next_job = task.history.get(at + 1).map(|next| next.job);
            @let own_jobs = attempt.job..next_job.unwrap_or(u64::MAX);
            @let is_own = |log: &&LogFile| own_jobs.contains(&log.job) && !is_gate_output(log);
            @let (tone, outcome) = outcome(view, task, attempt);
            details.attempt #{ "attempt-" (attempt.job) } open[next_job.is_none()] {
                summary {
                    (tone.ornament())
                    span {
                        b { "Attempt " (attempt.number) }
                        span.outcome { " · " (outcome) } span.count { (attempt.agent) }
                    }
                }
                (record(view, task, attempt, next_job.is_none()))
                @let mut own_logs = logs.iter().filter(is_own).peekable();
                @if own_logs.peek().is_some() { h3 { "Logs" } (jobs::log_links(view, own_logs)) }
            }
        }
    }
}

/// These are linked beside their commands.
fn is_gate_output(log: &LogFile) -> bool {
    log.kind == LogKind::Command && log.work == "check"
}

fn outcome(view: &View, task: &Task, attempt: &Attempt) -> (Tone, &'static str) {
    match &attempt.rejection {
        None if attempt.accepted_by_user => {
            (TaskOutcome::AcceptedByUser.tone(), TaskOutcome::AcceptedByUser.label())
        }
        None if task.status.is_given_up() || task.completed_by_user => (Tone::Off, "Not landed"),
        None => {
            let outcome = view.model().outcome(task);
            (outcome.tone(), outcome.label())
        }
        Some(Rejection::Interrupted { .. }) => (Tone::Off, "Interrupted, which costs no attempt"),
        Some(Rejection::Blocked { .. }) => (Tone::Asks, "Blocked"),
        Some(Rejection::Commands { .. } | Rejection::FailedTogether { .. }) => {
            (Tone::Bad, "Failed a gate")
        }
        Some(Rejection::Review { .. }) => (Tone::Bad, "Rejected in review"),
        Some(Rejection::Conflict { .. }) => (Tone::Off, "Met a conflict"),
        Some(_) => (Tone::Bad, "Sent back"),
    }
}

fn record(view: &View, task: &Task, attempt: &Attempt, is_latest: bool) -> Markup {
    // Others are told in full by the summary, the gates or the review below.
    let is_untold = |why: &&Rejection| match why {
        Rejection::Commands { .. } | Rejection::Review { .. } => false,
        Rejection::Blocked { reason } => {
            attempt.report.as_ref().is_none_or(|report| report.summary != *reason)
        }
        _ => true,
    };
    html! {
        @if let Some(why) = attempt.rejection.as_ref().filter(is_untold) {
            p.text { (with_commands(&capitalized(&why.to_string()))) }
        }
        @if let Some(report) = &attempt.report {
            @if !report.summary.is_empty() {
                h3 { "The Implementer says" } p.text { (with_commands(&report.summary)) }
            }
            (listed("Its decisions", &report.decisions))
            (listed("Its concerns", &report.concerns))
        }
        (files(view, task, attempt))
        @if let Some(results) = &attempt.checks { (commands(view, "Gates and checks", results)) }
        @if let Some(Rejection::FailedTogether { failures }) = &attempt.rejection {
            (commands(view, "Together with landed work", failures))
        }
        @if let Some(old_code) = &attempt.old_code {
            h3 { "New tests on the old code" } p { (on_old_code(old_code)) }
        }
        (flags(attempt))
        @if let Some(review) = &attempt.review {
            (verdict(review))
            @let is_outdated = attempt.earlier_criteria.is_some();
            @if is_outdated { h3 { "The criteria as they were then" } }
            // The latest evidence stands beside the task's own criteria.
            @if is_outdated || !is_latest { (criteria(task.criteria_of(attempt), Some(review))) }
        }
        @if attempt.accepted_by_user { p { "You accepted this change." } }
    }
}

fn files(view: &View, task: &Task, attempt: &Attempt) -> Markup {
    let files = &attempt.inspection.files;
    let (added, removed) =
        files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    let link = view.links.to(&["t", task.id(), "diff"], &[("attempt", &attempt.job.to_string())]);
    html! {
        @if attempt.snapshot.is_some() {
            p.chips {
                a href=(link) {
                    @if files.is_empty() { "What it left" } @else {
                        (words::counted(files.len(), "file")) " changed "
                        (diff::tally(added, removed))
                    }
                }
            }
        }
    }
}

fn commands(view: &View, title: &str, results: &[CommandResult]) -> Markup {
    html! {
        @if !results.is_empty() {
            h3 { (title) }
            ul.marked { @for result in results { li { (command(view, result)) } } }
        }
    }
}

fn command(view: &View, result: &CommandResult) -> Markup {
    let tone = match (result.passed(), result.excused) {
        (true, _) => Tone::Good,
        (false, true) => Tone::Off,
        (false, false) => Tone::Bad,
    };
    let log = result.blocks().then(|| logs::locate(&view.folder, &result.log)).flatten();
    let tail = log.and_then(|log| Window::read(&log.path, None, OUTPUT_BYTES).ok());
    html! {
        (tone.ornament())
        div {
            code { (result.command) } " "
            span.quiet {
                (result.failure.as_deref().unwrap_or("passed"))
                @if tone == Tone::Off { ", as before the run" }
                " · " (words::duration(Duration::from_millis(result.millis))) " · "
            }
            a href=(view.links.log(&result.log)) { "output" }
            @if let Some(tail) = tail.filter(|tail| !tail.text.is_empty()) { (output(&result.log, &tail)) }
        }
    }
}

/// The end of a log, scrolled to its last line.
pub fn output(name: &str, Window { text, range, .. }: &Window) -> Markup {
    html! {
        div.output tabindex="0" { pre #{ "tail-" (name) } data-follow data-end=(range.end) { (text) } }
    }
}

fn on_old_code(old_code: &OldCodeResult) -> Markup {
    match old_code {
        OldCodeResult::Failed { command, .. } => {
            html! { code { (command) } " failed there, as it should." }
        }
        OldCodeResult::Passed => {
            html! { "They passed there too, so they do not show that the change was needed." }
        }
        OldCodeResult::NotShown { reason } => {
            html! { "Not shown to fail: " (with_commands(reason)) }
        }
    }
}

fn flags(attempt: &Attempt) -> Markup {
    let rulings = attempt.review.iter().flat_map(|review| &review.flags);
    let flags = (1..).zip(&attempt.inspection.flags).map(|(number, flag)| {
        html! {
            (flag)
            @for ruling in rulings.clone().filter(|ruling| ruling.flag == number) {
                p.quiet {
                    @if ruling.justified {
                        "Justified: "
                    } @else {
                        "Not justified: "
                    } (ruling.reason)
                }
            }
        }
    });
    listed("May weaken the tests", flags)
}

fn verdict(review: &Review) -> Markup {
    let verdict = match review.verdict {
        Verdict::Pass => "pass",
        Verdict::Revise => "revise",
        Verdict::Redo => "redo",
    };
    html! {
        h3 { "Review: " (verdict) }
        @if review.findings.is_empty() { p.quiet { "No findings." } }
        ul.marked { @for one in review.blocking().chain(review.minor()) { (finding(one)) } }
    }
}

fn finding(finding: &Finding) -> Markup {
    let icon = match finding.severity {
        Severity::Blocking => Tone::Bad.icon("Blocking"),
        Severity::Minor => Tone::Off.icon("Minor"),
    };
    html! {
        li {
            (icon)
            div {
                (with_commands(&finding.problem))
                p.quiet {
                    @if finding.severity == Severity::Minor { "minor" } @else { "blocking" }
                    @if let Some(file) = finding.file.as_ref().filter(|file| !file.is_empty()) {
                        " · " (file) @if let Some(line) = finding.line { ":" (line) }
                    }
                }
            }
        }
    }
}

/// Each criterion with what the review says of it.
pub fn criteria(criteria: &[String], review: Option<&Review>) -> Markup {
    let evidence = review.map_or(&[][..], |review| &review.criteria);
    html! {
        ol.marked {
            @for (number, criterion) in (1..).zip(criteria) {
                @let own = evidence.iter().filter(|evidence| evidence.criterion == number);
                li {
                    @match own.clone().map(|evidence| evidence.met).min() {
                        Some(true) => (Tone::Good.icon("Met")),
                        Some(false) => (Tone::Bad.icon("Not met")),
                        None => (Tone::Idle.icon("Not judged")),
                    }
                    div {
                        (phrase(criterion))
                        @for evidence in own { p.quiet { (with_commands(&evidence.evidence)) } }
                    }
                }
            }
        }
    }
}
