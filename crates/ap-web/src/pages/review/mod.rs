//! Reviewing a change: the run's whole one, a task's, or that between two attempts.

mod choices;
mod file_list;

use ap_core::Task;
use ap_view::Tone;
use ap_view::words::counted;
use maud::{Markup, html};

use super::{Page, Params, afterwards, run, task};
use crate::app::{App, View};
use crate::comparison::{Comparison, Note, Said, Scope};
use crate::error::Problem;
use crate::widgets::diff::{self, Detail, Use, notes};
use crate::widgets::forms;
use crate::widgets::standing::Drawn;

pub use self::choices::between_attempts;

pub fn of_run(app: &App, view: &View, params: &Params) -> Result<Page, Problem> {
    let scope = if params.since.is_some() { Scope::SinceRequest } else { Scope::Run };
    let comparison = Comparison::new(app, view, scope)?;
    if let Some(path) = &params.file {
        return one_file(&comparison, path, params);
    }
    let content = html! {
        (afterwards::branch(view, false))
        @if view.run().tip == view.run().base {
            p.quiet { "Nothing has landed yet. A task's page shows its latest attempt." }
        } @else { (whole(&comparison)) }
    };
    Ok(run::tab(view, "Review", content))
}

pub fn of_task(app: &App, view: &View, params: &Params) -> Result<Page, Problem> {
    let task = task::chosen(view, params)?;
    let comparison = Comparison::new(app, view, scope_in(task, params)?)?;
    if let Some(path) = &params.file {
        return one_file(&comparison, path, params);
    }
    let body = html! {
        header.heading { h1 { (task.spec.title) } }
        (run::tabs(view, None))
        (between_attempts(view, task, comparison.scope))
        (whole(&comparison))
    };
    let mut page = run::below(view, &choices::title(comparison.scope), body);
    page.trail.push((task.id().into(), view.links.task(task.id())));
    Ok(page)
}

fn scope_in<'a>(task: &'a Task, params: &Params) -> Result<Scope<'a>, Problem> {
    let find = |job| {
        let found = task.history.iter().find(|attempt| attempt.job == job);
        found.ok_or_else(|| Problem::missing("attempt"))
    };
    let Some(attempt) = params.attempt.map(find).transpose()? else { return Ok(Scope::Task(task)) };
    // The form gives 0 for the attempt's own starting point.
    let against = params.against.filter(|&job| job != 0).map(find).transpose()?;
    Ok(Scope::Attempt { task, attempt, against })
}

fn usage(view: &View) -> Use {
    if view.is_past { Use::Looking } else { Use::Reviewing }
}

/// A browser takes the parts of a long page from here. Without JavaScript it is opened as a page.
fn one_file(comparison: &Comparison, path: &str, params: &Params) -> Result<Page, Problem> {
    let (view, index) = (comparison.view, comparison.file(path)?);
    let detail = match params.plain {
        Some(_) => Detail::Plain,
        None => Detail::full(params.open.as_deref().unwrap_or_default()),
    };
    let whole = format!("{}#{}", comparison.link(&[]), comparison.files[index].anchor);
    let body = html! {
        header.heading { h1 { (choices::title(comparison.scope)) } }
        (run::tabs(view, None))
        p { a href=(whole) { "See all of its files" } }
        (diff::one(comparison, index, Use::Looking, params.part.unwrap_or(0), detail))
    };
    Ok(run::below(view, path, body))
}

fn whole(comparison: &Comparison) -> Markup {
    let view = comparison.view;
    html! {
        (verdicts(comparison))
        div #review {
            (toolbar(comparison))
            (file_list::draw(comparison))
            div #files { (diff::all(comparison, usage(view))) }
            @if usage(view) == Use::Reviewing { (forms::review::marks(view)) }
        }
    }
}

/// All that the judges said, with what is not in any file of the change.
fn verdicts(comparison: &Comparison) -> Markup {
    let tone = |note: &Note| match &note.said {
        Said::Judge(said) => Some(said.tone),
        Said::User(_) => None,
    };
    let kinds = [
        (Tone::Bad, "fault", "faults"),
        (Tone::Asks, "minor finding", "minor findings"),
        (Tone::Idle, "file from the Auditor", "files from the Auditor"),
        (Tone::Good, "criterion met", "criteria met"),
    ];
    let of = |wanted: Tone| comparison.notes.iter().filter(move |note| tone(note) == Some(wanted));
    html! {
        @if comparison.notes.iter().any(|note| tone(note).is_some()) {
            details.panel #verdicts {
                summary {
                    h2 { "What the judges say" }
                    @for (tone, one, many) in kinds {
                        @let count = of(tone).count();
                        @if count > 0 {
                            @let noun = if count == 1 { one } else { many };
                            span.counted { (tone.ornament()) (count) " " (noun) }
                        }
                    }
                }
                ul.marked {
                    @for note in kinds.iter().flat_map(|kind| of(kind.0)) {
                        (notes::item(comparison, note))
                    }
                }
            }
        }
    }
}

fn toolbar(comparison: &Comparison) -> Markup {
    let files = &comparison.files;
    let added = files.iter().map(|file| file.change.added_lines).sum();
    let removed = files.iter().map(|file| file.change.removed_lines).sum();
    let read = files.iter().filter(|file| comparison.is_read(file)).count();
    html! {
        div #toolbar {
            button.for-narrow popovertarget="file-list" { (counted(files.len(), "file")) }
            (choices::menu(comparison))
            span.for-wide { b { (counted(files.len(), "file")) } " " (diff::tally(added, removed)) }
            @if usage(comparison.view) == Use::Reviewing {
                label.for-wide #files-read {
                    (read) " of " (files.len()) " read"
                    progress value=(read) max=(files.len().max(1)) {}
                }
                (comments(comparison))
            }
        }
    }
}

fn comments(comparison: &Comparison) -> Markup {
    let is_unsent = |note: &&Note| note.comment().is_some_and(|comment| !comment.is_sent);
    let unsent: Vec<_> = comparison.notes.iter().filter(is_unsent).collect();
    html! {
        details.menu #your-review {
            summary.button.primary[!unsent.is_empty()] {
                span.for-wide { "Ask for changes" } span.for-narrow { "Revise" }
                @if !unsent.is_empty() { span.badge { (unsent.len()) } }
            }
            div.panel {
                @if unsent.is_empty() { p.quiet { "Tap a line's number to comment on that line." } }
                ul.marked { @for note in &unsent { (notes::item(comparison, note)) } }
                (forms::afterwards::revise(comparison.view, !unsent.is_empty()))
                (forms::review::new_comment(comparison.view))
            }
        }
    }
}
