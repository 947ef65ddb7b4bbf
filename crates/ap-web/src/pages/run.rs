//! What the pages of a run share: its heading and its tabs.

use std::time::Duration;

use ap_core::{Phase, Run, TaskStatus};
use ap_view::words;
use maud::{Markup, html};

use super::Page;
use crate::app::{App, View};
use crate::widgets::forms;
use crate::widgets::standing::{progress_bar, run_badge};
use crate::widgets::words::{clock, sentence};

const TABS: [(&str, &[&str]); 7] = [
    ("Tasks", &[]),
    ("Review", &["review"]),
    ("Timeline", &["timeline"]),
    ("Cost", &["cost"]),
    ("Notes", &["notes"]),
    ("Report", &["report"]),
    ("Runs", &["runs"]),
];

pub fn tab(view: &View, name: &str, content: Markup) -> Page {
    let body = html! { (heading(view)) (tabs(view, Some(name))) (content) };
    let title = format!("{name} · {}", view.project_name);
    below(view, &flagged(asks(view.run()), &title), body)
}

/// On a page that is none of them, only a phone shows them, as the way back for a thumb.
pub fn tabs(view: &View, current: Option<&str>) -> Markup {
    let asks = asks(view.run());
    html! {
        nav.tabs.for-phones[current.is_none()] aria-label="This run" {
            @for (label, path) in TABS {
                @let is_current = Some(label) == current;
                a href=(view.links.to(path, &[])) aria-current=[is_current.then_some("page")] {
                    (label)
                    @if path.is_empty() && asks > 0 {
                        span.badge { (asks) span.unseen { " waiting for you" } }
                    }
                }
            }
        }
    }
}

/// How many answers the run waits for.
pub fn asks(run: &Run) -> usize {
    run.questions.len() + usize::from(run.phase == Phase::Approval)
}

/// A page with the run in its breadcrumbs.
pub fn below(view: &View, title: &str, body: Markup) -> Page {
    let latest = if view.is_past { view.links.latest_run().into() } else { view.links.run() };
    let mut trail = vec![(view.project_name.clone(), latest)];
    trail.extend(view.is_past.then(|| ("Earlier run".into(), view.links.run())));
    Page { trail, ..Page::new(title, body) }
}

/// Any page of a run can start it in the background, so each says if nothing would revive it.
pub fn with_wake_up_warning(app: &App, view: &View, page: Page) -> Page {
    let goes_on =
        view.is_steerable() && view.run().should_run && view.run().phase != Phase::Approval;
    let Some(warning) = ap_ops::waking::warning(&app.home).filter(|_| goes_on) else { return page };
    let body = html! {
        details.panel.ask #wake-up {
            summary { b { "This run will not restart by itself" } }
            p { (sentence(&warning)) }
        }
        (page.body)
    };
    Page { body, ..page }
}

/// A browser tab's title, which shows how many things wait for the user.
pub fn flagged(asks: usize, title: &str) -> String {
    if asks > 0 { format!("({asks}) {title}") } else { title.into() }
}

/// Whether there is progress to show.
fn has_begun(run: &Run) -> bool {
    run.phase > Phase::Approval && !run.tasks.is_empty()
}

fn heading(view: &View) -> Markup {
    let (run, model) = (view.run(), view.model());
    let worked = Duration::from_millis(run.worked_millis);
    html! {
        header.heading {
            div.titles { h1 { (view.title()) } (run_badge(model)) }
            (forms::switch(view))
            ul.facts {
                @if let Some(progress) = model.progress().filter(|_| has_begun(run)) {
                    li { b { (progress) } }
                }
                @if let Some(cost) = model.cost_against_cap(&model.spent()) { li { b { (cost) } } }
                @if worked.as_secs() > 0 { li { b { (words::duration(worked)) } " of work" } }
                li { "started " (clock(run.created_at)) }
                @if let Some(branch) = &run.branch { li { code { (branch) } } }
                @if view.is_past {
                    li { a href=(view.links.latest_run()) { "See the latest run" } }
                }
            }
            @if has_begun(run) { (progress_bar(model)) }
        }
    }
}

/// A run on one line of `ul.projects`.
pub fn summary(view: &View, name: Markup) -> Markup {
    let (run, model) = (view.run(), view.model());
    html! {
        a.name href=(view.links.run()) title=(view.project.root().display()) { (name) }
        (run_badge(model))
        div.figures {
            @if has_begun(run) {
                (progress_bar(model))
                span.done { (run.count(TaskStatus::Completed)) " of " (run.tasks.len()) }
            }
            @if let Some(cost) = model.spent().known_cost() { span.cost { (cost) } }
            span.when {
                @if run.ended_at.is_some() { "ended " } @else { "started " }
                (clock(run.ended_at.unwrap_or(run.created_at)))
            }
        }
    }
}
