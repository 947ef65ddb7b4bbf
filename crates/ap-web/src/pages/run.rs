//! What the pages of a run share: its heading and its tabs.

use std::time::Duration;

use ap_core::{Phase, Run, TaskStatus, words};
use ap_engine::report::Spent;
use maud::{Markup, html};

use super::Page;
use crate::app::View;
use crate::widgets::forms;
use crate::widgets::standing::{Standing, progress_bar};
use crate::widgets::words::{clock, project_name};

const TABS: [(&str, &[&str]); 6] = [
    ("Tasks", &[]),
    ("Timeline", &["timeline"]),
    ("Cost", &["cost"]),
    ("Notes", &["notes"]),
    ("Report", &["report"]),
    ("Runs", &["runs"]),
];

pub fn tab(view: &View, name: &str, content: Markup) -> Page {
    let body = html! { (heading(view)) (tabs(view, Some(name))) (content) };
    let title = format!("{name} · {}", project_name(&view.project));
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

fn asks(run: &Run) -> usize {
    run.questions.len() + usize::from(run.phase == Phase::Approval)
}

/// A page with the run in its breadcrumbs.
pub fn below(view: &View, title: &str, body: Markup) -> Page {
    let mut trail = vec![(project_name(&view.project), view.links.of_run(None).run())];
    trail
        .extend(view.is_past.then(|| (format!("Earlier run {}", view.run().id), view.links.run())));
    Page { trail, ..Page::new(title, body) }
}

/// A browser tab's title, which shows how many things wait for the user.
pub fn flagged(asks: usize, title: &str) -> String {
    if asks > 0 { format!("({asks}) {title}") } else { title.into() }
}

/// `None` while no cost is known.
fn cost(run: &Run) -> Option<Markup> {
    let spent: Spent = run.ledger.iter().collect();
    let known = words::dollars(spent.cost_usd?);
    Some(html! { span title=(spent.cost()) { (known) @if spent.jobs_without_cost > 0 { "+" } } })
}

fn heading(view: &View) -> Markup {
    let run = view.run();
    html! {
        header.heading {
            div.titles { h1 { (view.title()) } (Standing::of_run(view)) }
            (forms::switch(view))
            ul.facts {
                @if !run.tasks.is_empty() {
                    li {
                        b { (run.count(TaskStatus::Completed)) }
                        " of " (words::counted(run.tasks.len(), "task"))
                    }
                }
                @if let Some(cost) = cost(run) {
                    li {
                        b { (cost) }
                        @if let Some(cap) = run.settings.max_cost_usd {
                            " of " (words::dollars(cap))
                        }
                    }
                }
                li { b { (words::duration(Duration::from_millis(run.worked_millis))) } " of work" }
                li { "started " (clock(run.created_at)) }
                @if let Some(branch) = &run.branch { li { code { (branch) } } }
            }
            @if run.phase > Phase::Approval && !run.tasks.is_empty() { (progress_bar(run)) }
        }
    }
}

/// A run on one line of `ul.projects`.
pub fn summary(view: &View, name: Markup) -> Markup {
    let run = view.run();
    html! {
        a.name href=(view.links.run()) title=(view.project.root().display()) { (name) }
        (Standing::of_run(view))
        div.figures {
            @if run.phase > Phase::Approval && !run.tasks.is_empty() {
                (progress_bar(run))
                span.done { (run.count(TaskStatus::Completed)) " of " (run.tasks.len()) }
            }
            @if let Some(cost) = cost(run) { span.cost { (cost) } }
            span.when { (clock(run.ended_at.unwrap_or(run.created_at))) }
        }
    }
}
