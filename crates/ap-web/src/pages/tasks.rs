//! A run's first page: what it asks, what is running, and its tasks.

use ap_core::{Phase, Task};
use ap_store::Timeline;
use ap_view::proposal::task_remark;
use ap_view::words::capitalized;
use ap_view::{TaskOutcome, Tone};
use maud::{Markup, html};

use super::{Page, Params, afterwards, asks, run, tabs};
use crate::app::{App, View};
use crate::error::Problem;
use crate::widgets::graph::{self, Picture};
use crate::widgets::markdown::{markdown, phrase};
use crate::widgets::standing::Drawn;
use crate::widgets::words::with_commands;
use crate::widgets::{code, command, forms, jobs, listed, panel};

/// A longer list is grouped by outcome, and a longer group starts folded.
const LONG_LIST: usize = 20;
/// A list of more tasks than this can be searched.
const SHORT_LIST: usize = 8;
const RECENT_ENTRIES: usize = 6;

pub fn tasks(_: &App, view: &View, params: &Params) -> Result<Page, Problem> {
    let has_tasks = !view.run().tasks.is_empty();
    let (cards, map) = match has_tasks.then(|| graph::picture(view)) {
        Some(Picture::Cards(cards)) => (Some(cards), None),
        Some(Picture::Map(map)) => (None, Some(map)),
        None => (None, None),
    };
    let content = html! {
        @if view.run().tasks.len() > SHORT_LIST { a.skip href="#find" { "Find a task" } }
        (asks::of_run(view))
        (now(view))
        @if view.run().is_finished() || view.model().starting_branch_news().is_some() {
            (afterwards::branch(view, true))
        }
        @if let Some(map) = map { (panel("graph", "Plan", map)) }
        div.split #split {
            div {
                @if let Some(cards) = cards { (panel("graph", "Plan", cards)) }
                @if has_tasks { (panel("tasks", "Tasks", findable(view, &params.find))) } @else { (tabs::goal(view)) }
            }
            aside {
                (recent(view))
                @if view.is_steerable() { (panel("steer", "Steer", forms::steer_run(view))) }
                (afterwards::next_goals(view))
            }
        }
    };
    Ok(run::tab(view, "Tasks", content))
}

fn now(view: &View) -> Markup {
    let countdown = jobs::countdown(view);
    let body = html! {
        @if let Some(countdown) = &countdown { (countdown) }
        ul.jobs { @for job in view.model().running_jobs() { (jobs::running(view, job)) } }
    };
    html! {
        @if view.run().is_finished() {
            (panel("now", "Outcome", html! {
                p {
                    (with_commands(&view.run().orchestrator_notes)) " "
                    a href=(view.links.to(&["report"], &[])) { "Read the report" }
                }
            }))
        } @else if countdown.is_some() || view.model().running_jobs().next().is_some() {
            (panel("now", "Now", body))
        }
    }
}

fn recent(view: &View) -> Markup {
    let entries = Timeline::from_start(&view.folder).read_new();
    let latest = &entries[entries.len().saturating_sub(RECENT_ENTRIES)..];
    html! { @if !latest.is_empty() { (panel("recent", "Recently", tabs::entries(view, latest))) } }
}

/// The list, or those of its tasks that hold every one of `words`.
fn findable(view: &View, words: &str) -> Markup {
    let wanted = words.to_lowercase();
    let is_wanted = |&(number, task): &(usize, &Task)| {
        let outcome = view.model().outcome(task).label();
        let known = format!("{number} {} {} {outcome}", task.id(), task.spec.title).to_lowercase();
        wanted.split_whitespace().all(|word| known.contains(word))
    };
    let all = &view.run().tasks;
    html! {
        @if all.len() > SHORT_LIST {
            form #search role="search" {
                input #find type="search" name="find" value=(words) autocomplete="off"
                    aria-label="Find a task" aria-keyshortcuts="/"
                    placeholder="Find by title, id, number or outcome";
            }
        }
        @if words.trim().is_empty() { (list(view)) } @else {
            @let found = Vec::from_iter((1..).zip(all).filter(is_wanted));
            p.found.quiet role="status" { (found.len()) " of " (all.len()) " tasks" }
            ol.tasks { @for (number, task) in found { (row(view, number, task)) } }
        }
    }
}

fn list(view: &View) -> Markup {
    let run = view.run();
    let numbered = || (1..).zip(&run.tasks);
    if run.tasks.len() <= LONG_LIST || run.phase <= Phase::Approval {
        return html! {
            ol.tasks { @for (number, task) in numbered() { (row(view, number, task)) } }
            @if view.is_steerable() && run.phase == Phase::Approval {
                div.buttons.last { a.button href="#approval" { "Go to the approval" } }
            }
        };
    }
    let model = view.model();
    let mut groups = Vec::from_iter(model.tally());
    groups.sort_by_key(|(outcome, _)| outcome.tone());
    html! {
        @for (outcome, count) in groups {
            @let is_open = outcome.tone() <= Tone::Busy || count <= LONG_LIST;
            details.group #{ "group-" (outcome as usize) } open[is_open] {
                summary { (outcome.label()) span.count { (count) } }
                ol.tasks {
                    @let is_member = |(_, task): &(usize, &Task)| model.outcome(task) == outcome;
                    @for (number, task) in numbered().filter(is_member) {
                        (row(view, number, task))
                    }
                }
            }
        }
    }
}

fn row(view: &View, number: usize, task: &Task) -> Markup {
    let outcome = view.model().outcome(task);
    let is_proposed = view.run().phase == Phase::Approval && !task.status.is_settled();
    html! {
        li #{ "task-" (task.id()) } {
            a href=(view.links.task(task.id())) {
                (outcome.tone().ornament())
                span.number { (number) }
                span.title { (task.spec.title) " " span.id { (task.id()) } }
                span.state.(outcome.tone().class()).usual[outcome.goes_without_saying()] {
                    @if !is_proposed || outcome != TaskOutcome::Pending { (outcome.label()) }
                    @if task.attempts > 1 { span.quiet { " · attempt " (task.attempts) } }
                }
            }
            @if is_proposed { (proposal(view, task)) }
        }
    }
}

fn proposal(view: &View, Task { spec, .. }: &Task) -> Markup {
    html! {
        div.proposal {
            @if let Some((tone, remark)) = task_remark(spec) {
                p.remark.(tone.class()) { (capitalized(remark)) }
            }
            @if !spec.description.is_empty() { (markdown(&spec.description)) }
            (listed("Criteria", spec.criteria.iter().map(|text| phrase(text))))
            (listed("Checks", spec.checks.iter().map(command)))
            (in_a_row("After", &spec.depends_on, |id| html! {
                a href=(view.links.task(id)) { (code(id)) }
            }))
            (in_a_row("Files", &spec.files, code))
        }
    }
}

fn in_a_row(title: &str, names: &[String], draw: impl Fn(&String) -> Markup) -> Markup {
    html! {
        @if !names.is_empty() { p.names { b { (title) } @for name in names { " " (draw(name)) } } }
    }
}
