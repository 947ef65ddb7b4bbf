//! Every project, those that need their user first.

use std::cmp::Reverse;

use ap_core::Phase;
use ap_store::Project;
use ap_view::words;
use axum::http::StatusCode;
use maud::{Markup, html};

use super::{Page, run};
use crate::app::{App, View};
use crate::error::Problem;
use crate::widgets::standing::{Standing, Tone};
use crate::widgets::words::{project_name, sentence, with_commands};
use crate::widgets::{jobs, panel};

const MOST_JOBS: usize = 4;
const QUESTION_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    NeedsYou,
    Unreadable,
    UnderWay,
    Paused,
    Ended,
    Gone,
}

impl Group {
    fn of(view: &Result<View, Problem>) -> Self {
        match view {
            Err(problem) if problem.status == StatusCode::NOT_FOUND => Self::Gone,
            Err(_) => Self::Unreadable,
            Ok(view) if view.run().is_finished() => Self::Ended,
            Ok(view) if !view.run().questions.is_empty() => Self::NeedsYou,
            Ok(view) if Standing::of_run(view).tone == Tone::Asks => Self::NeedsYou,
            Ok(view) if view.run().should_run => Self::UnderWay,
            Ok(_) => Self::Paused,
        }
    }

    fn id_and_title(self) -> (&'static str, &'static str) {
        match self {
            Self::NeedsYou => ("needs-you", "Needs you"),
            Self::Unreadable => ("unreadable", "Cannot be read"),
            Self::UnderWay => ("under-way", "Under way"),
            Self::Paused => ("paused", "Paused"),
            Self::Ended => ("ended", "Ended"),
            Self::Gone => ("gone", "Moved or deleted"),
        }
    }
}

pub fn overview(app: &App) -> Result<Page, Problem> {
    let projects = app.home.projects()?;
    let views = projects.iter().map(|project| (project, app.view(project, None)));
    let mut rows: Vec<_> = views.map(|(project, view)| (Group::of(&view), project, view)).collect();
    rows.sort_by_key(|(group, _, view)| {
        let run = view.as_ref().ok().map(View::run);
        (*group, Reverse(run.map(|run| run.ended_at.unwrap_or(run.created_at))))
    });
    let body = html! {
        header.heading { h1 { "Projects" } }
        @if rows.is_empty() { (welcome()) }
        @for group in rows.chunk_by(|a, b| a.0 == b.0) {
            @let (id, title) = group[0].0.id_and_title();
            (panel(id, html! { (title) span.count { (group.len()) } }, html! {
                ul.projects {
                    @for (group, project, view) in group { (row(*group, project, view)) }
                }
            }))
        }
    };
    let waiting = rows.iter().filter(|row| row.0 == Group::NeedsYou).count();
    Ok(Page::new(run::flagged(waiting, "Projects"), body))
}

fn welcome() -> Markup {
    let text =
        "Start a run with `ap setup \"GOAL\"` in a project's folder. It will show here by itself.";
    panel("welcome", "No runs yet", html! { p { (with_commands(text)) } })
}

fn row(group: Group, project: &Project, view: &Result<View, Problem>) -> Markup {
    html! {
        li #{ "project-" (project.key()) } {
            @match view {
                Ok(view) => { (summary(view)) (detail(group, view)) }
                Err(problem) => {
                    div.name { b { (project_name(project)) } }
                    p.detail.quiet {
                        @if group == Group::Gone {
                            "There is no run in " (project.root().display()) " any more. "
                            code { (project.forget_command()) } " takes it off this list."
                        } @else { (sentence(&problem.text)) }
                    }
                }
            }
        }
    }
}

fn summary(view: &View) -> Markup {
    run::summary(view, html! { b { (project_name(&view.project)) } " " span { (view.title()) } })
}

fn detail(group: Group, view: &View) -> Markup {
    let running: Vec<_> = view.running().collect();
    html! {
        @if group == Group::NeedsYou { (need(view)) }
        @if let Some(countdown) = jobs::countdown(view) { div.detail { (countdown) } }
        @if !running.is_empty() {
            ul.jobs.detail {
                @for job in running.iter().take(MOST_JOBS) { (jobs::running(view, job)) }
                @if running.len() > MOST_JOBS {
                    li.quiet { "and " (running.len() - MOST_JOBS) " more" }
                }
            }
        }
    }
}

fn need(view: &View) -> Markup {
    let run = view.run();
    let (text, verb) = match (run.questions.first(), run.pause) {
        (Some(question), _) => match question.task().and_then(|id| run.task(id)) {
            Some(task) => {
                (format!("{}: {}", task.spec.title, ap_view::question_text(question)), "Answer")
            }
            None => (ap_view::question_text(question), "Answer"),
        },
        _ if run.phase == Phase::Approval => {
            let tasks = words::counted(run.tasks.len(), "task");
            (format!("A plan of {tasks} is ready for you to read."), "Read the plan")
        }
        (None, Some(pause)) => (ap_view::pause_text(pause).into(), "Open"),
        (None, None) => (super::asks::STRANDED.into(), "Open"),
    };
    html! {
        div.detail.need {
            p { (with_commands(&text[..text.floor_char_boundary(QUESTION_BYTES)])) }
            a.button.primary href=(view.links.run()) {
                (verb) @if run.questions.len() > 1 { " " (run.questions.len()) " questions" }
            }
        }
    }
}
