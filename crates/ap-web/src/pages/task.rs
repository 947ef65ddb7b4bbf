//! One task: what it asks, what its agent is doing, its criteria, attempts and change.

use ap_core::{Attempt, Job, Task, Todo, TodoStatus};
use ap_store::diffs::Span;
use ap_view::Tone;
use ap_view::jobs::works_on;
use ap_view::words::short_id;
use maud::{Markup, html};

use super::asks::{self, Place};
use super::{Page, Params, afterwards, attempt, run};
use crate::app::{App, View};
use crate::comparison::{Comparison, Scope};
use crate::error::Problem;
use crate::logs::{self, Window};
use crate::widgets::markdown::markdown;
use crate::widgets::standing::{Drawn, task_badge};
use crate::widgets::words::{sentence, since};
use crate::widgets::{code, command, diff, forms, jobs, listed, panel};

const TAIL_BYTES: u64 = 2_000;

pub fn task(app: &App, view: &View, params: &Params) -> Result<Page, Problem> {
    let task = chosen(view, params)?;
    let logs = logs::files(&view.folder, Some(task.id()));
    let questions = view.run().questions.iter().filter(|asked| asked.task() == Some(task.id()));
    let body = html! {
        (heading(view, task))
        (run::tabs(view, None))
        @for asked in questions.filter(|_| view.is_steerable()) {
            (asks::question(view, asked, Place::OwnTask))
        }
        @for job in view.model().running_jobs().filter(|job| works_on(view.run(), job, task.id())) {
            (activity(view, job))
        }
        div.split #split {
            div {
                (assignment(task))
                @if !task.history.is_empty() {
                    (panel("attempts", "Attempts", attempt::all(view, task, &logs)))
                }
            }
            aside {
                @if let Some(forms) = forms::steer_task(view, task) {
                    (panel("steer", "Steer", forms))
                }
                (surroundings(view, task))
                (afterwards::drop_task(view, task))
            }
        }
        @if Span::of_task(task).is_some() {
            @let title = if task.commit.is_some() { "What landed" } else { "The latest change" };
            (panel("change", title, change(app, view, task)))
        }
    };
    Ok(run::below(view, &task.spec.title, body))
}

pub(super) fn chosen<'a>(view: &'a View, params: &Params) -> Result<&'a Task, Problem> {
    let found = params.task.as_deref().and_then(|id| view.run().task(id));
    found.ok_or_else(|| Problem::missing("task in this run"))
}

fn heading(view: &View, task: &Task) -> Markup {
    html! {
        header.heading {
            div.titles { h1 { (task.spec.title) } (task_badge(view.model(), task)) }
            ul.facts {
                li { code { (task.id()) } }
                li { "in " a href=(view.links.run()) { (view.title()) } }
                @if !view.run().should_run && !task.status.is_settled() {
                    li { b { "the run is paused" } }
                }
                @if let Some(commit) = &task.commit {
                    li { "landed as " a href="#change" { code { (short_id(commit)) } } }
                }
            }
        }
    }
}

fn activity(view: &View, job: &Job) -> Markup {
    let log = logs::latest_of(&view.folder, job);
    let tail = log.as_ref().and_then(|log| Window::read(&log.path, None, TAIL_BYTES).ok());
    let activity = view.activity(job);
    let doing = activity.map(|now| &now.doing).filter(|doing| !doing.is_empty());
    let todos = activity.map_or(&[][..], |now| &now.todos);
    let title = html! {
        (jobs::role_label(job.work().role()))
        span.count {
            @if let Some(agent) = &job.assignment.agent { (agent) " · " } (since(job.started_at))
        }
    };
    let body = html! {
        @if let Some(doing) = doing { p.doing { (doing) } }
        div.activity {
            @if !todos.is_empty() {
                ul.marked aria-label="Its to-do list" { @for item in todos { (todo(item)) } }
            }
            @if let Some((log, tail)) = log.as_ref().zip(tail).filter(|(_, it)| !it.text.is_empty()) {
                (attempt::output(&log.name, &tail))
            }
        }
        (jobs::log_links(view, &log))
    };
    panel(&format!("job-{}", job.id), title, body)
}

fn todo(Todo { content, status }: &Todo) -> Markup {
    let icon = match status {
        TodoStatus::Pending => Tone::Idle.icon("To do"),
        TodoStatus::InProgress => Tone::Busy.icon("In progress"),
        TodoStatus::Completed => Tone::Good.icon("Done"),
    };
    html! { li { (icon) div { (content) } } }
}

fn assignment(task: &Task) -> Markup {
    let spec = &task.spec;
    let body = html! {
        @if !spec.description.is_empty() { (markdown(&spec.description)) }
        @if spec.criteria.is_empty() { p.quiet { "It has no criteria." } } @else {
            h3 { "Criteria" }
            (attempt::criteria(&spec.criteria, task.latest().and_then(Attempt::review_of_current_criteria)))
        }
        (listed("Checks", spec.checks.iter().map(command)))
        (listed("Your notes", task.notes.iter().map(|note| &note.text)))
    };
    panel("assignment", "The task", body)
}

fn surroundings(view: &View, task: &Task) -> Markup {
    let (run, spec) = (view.run(), &task.spec);
    let needed = spec.depends_on.iter().filter_map(|id| run.task(id));
    let needing = run.tasks.iter().filter(|other| other.spec.depends_on.contains(&spec.id));
    let body = html! {
        (neighbours(view, "Waits for", needed.collect()))
        (neighbours(view, "Leads to", needing.collect()))
        (listed("Files", spec.files.iter().map(code)))
        (listed("To read first", spec.read_first.iter().map(code)))
    };
    html! { @if !body.0.is_empty() { (panel("surroundings", "In the plan", body)) } }
}

fn neighbours(view: &View, title: &str, tasks: Vec<&Task>) -> Markup {
    html! {
        @if !tasks.is_empty() {
            h3 { (title) }
            ul.marked {
                @for task in tasks {
                    @let outcome = view.model().outcome(task);
                    li {
                        (outcome.tone().icon(outcome.label())) a href=(view.links.task(task.id())) {
                            (task.spec.title)
                        }
                    }
                }
            }
        }
    }
}

fn change(app: &App, view: &View, task: &Task) -> Markup {
    match Comparison::new(app, view, Scope::Task(task)) {
        Ok(comparison) => html! {
            p.chips { a href=(comparison.link(&[])) { "Review this change" } }
            (diff::all(&comparison, diff::Use::Looking))
        },
        Err(problem) => html! { p.quiet { (sentence(&problem.text)) } },
    }
}
