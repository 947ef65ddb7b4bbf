//! Every project, those that need their user first.

use std::cmp::Reverse;

use ap_store::Project;
use axum::http::StatusCode;
use maud::{Markup, html};

use super::{Page, asks, run};
use crate::app::{App, View};
use crate::error::Problem;
use crate::widgets::words::{sentence, with_commands};
use crate::widgets::{forms, jobs, panel};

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
            Ok(view) if view.model().need().is_some() => Self::NeedsYou,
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
    let projects = app.projects()?;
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
                    @for (group, project, view) in group { (row(app, *group, project, view)) }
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

fn row(app: &App, group: Group, project: &Project, view: &Result<View, Problem>) -> Markup {
    html! {
        li #{ "project-" (project.key()) } {
            @match view {
                Ok(view) => { (summary(view)) (detail(view)) }
                Err(problem) => {
                    div.name { b { (app.name_of(project)) } }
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
    run::summary(view, html! { b { (view.project_name) } " " span { (view.title()) } })
}

fn detail(view: &View) -> Markup {
    let running: Vec<_> = view.model().running_jobs().collect();
    html! {
        @let way_on = asks::way_on(view);
        @let asks_more = way_on.is_none() || run::asks(view.run()) > 0;
        @if view.model().awaits_merging() {
            div.detail { a.button href=(view.links.to(&["review"], &[])) { "Review the change" } }
        }
        @if let Some(text) = view.model().need().filter(|_| asks_more) { (need(view, &text)) }
        @if let Some(way_on) = way_on { div.detail.need { (way_on) (forms::switch(view)) } }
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

fn need(view: &View, text: &str) -> Markup {
    let run = view.run();
    let verb = if run.questions.is_empty() { "Read the plan" } else { "Answer" };
    html! {
        div.detail.need {
            p { (with_commands(&text[..text.floor_char_boundary(QUESTION_BYTES)])) }
            a.button.primary href=(view.links.run()) {
                (verb) @if run.questions.len() > 1 { " " (run.questions.len()) " questions" }
            }
        }
    }
}
