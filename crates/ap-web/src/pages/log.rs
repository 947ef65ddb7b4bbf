//! One log, a part at a time. Its last part follows what is added.

use ap_store::logs::LogKind;
use axum::http::StatusCode;
use maud::{Markup, html};

use super::{Page, Params, run};
use crate::app::{App, View};
use crate::error::Problem;
use crate::logs::{self, Window};
use crate::widgets::jobs::log_label;

const PART_BYTES: u64 = 128 << 10;

pub fn log(_: &App, view: &View, params: &Params) -> Result<Page, Problem> {
    let found = params.name.as_deref().and_then(|name| logs::locate(&view.folder, name));
    let log = found.ok_or_else(|| Problem::missing("log; `ap clean` may have removed it"))?;
    let window = Window::read(&log.path, params.end, PART_BYTES).map_err(|cause| {
        let text = format!("cannot read {}: {cause}", log.path.display());
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, text)
    })?;
    let title = log_label(&log);
    let follows = params.end.is_none() && log.kind != LogKind::Prompt;
    let body = html! {
        header.heading {
            div.titles { h1 { (title) } }
            ul.facts { li { code { (log.path.display()) } } }
        }
        pre.panel.log tabindex="0" data-follow[follows] data-end=(window.range.end) {
            @if window.size == 0 {
                span.quiet { "Nothing has been written." }
            } @else {
                (window.text)
            }
        }
        (pager(view, &log.name, &window))
        (run::tabs(view, None))
    };
    let mut page = run::below(view, &title, body);
    page.trail.extend(logs::task_of(&log.name).map(|task| (task.into(), view.links.task(task))));
    Ok(page)
}

fn pager(view: &View, name: &str, Window { range, size, .. }: &Window) -> Markup {
    let ending_at =
        |end: u64| view.links.to(&["log"], &[("name", name), ("end", &end.to_string())]);
    let kilobytes = |bytes: u64| bytes.div_ceil(1024);
    html! {
        @if *range != (0..*size) {
            div.buttons.pager {
                @if range.start > 0 {
                    a.button href=(ending_at(PART_BYTES)) { "Start" }
                    a.button href=(ending_at(range.start)) { "Earlier" }
                }
                @if range.end < *size {
                    a.button href=(ending_at(range.end + PART_BYTES - Window::LEEWAY)) { "Later" }
                    a.button href=(view.links.log(name)) { "End" }
                }
                span.quiet {
                    (kilobytes(range.start)) " to " (kilobytes(range.end))
                    " of " (kilobytes(*size)) " KB"
                }
            }
        }
    }
}
