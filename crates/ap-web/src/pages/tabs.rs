//! A run's other pages: its timeline, cost, notes and report, and the project's earlier runs.

use ap_core::{Entry, EntryKind, TimelineEvent};
use ap_store::Timeline;
use ap_store::notes::Notes;
use ap_view::Tone;
use ap_view::report::{Report, Spending, Spent};
use maud::{Markup, html};

use super::{Page, Params, run};
use crate::app::{App, View};
use crate::error::Problem;
use crate::logs;
use crate::widgets::markdown::{markdown, phrase};
use crate::widgets::names::Names;
use crate::widgets::standing::Drawn;
use crate::widgets::words::{clock, sentence, with_commands};
use crate::widgets::{command, jobs, lanes, listed, panel};

const ENTRIES: usize = 100;
const ENTRY_BYTES: usize = 600;
const NOTES_BYTES: usize = 1 << 20;

pub fn timeline(_: &App, view: &View, params: &Params) -> Result<Page, Problem> {
    let all = Timeline::from_start(&view.folder).read_new();
    let end = params.end.map_or(all.len(), |end| all.len().min(end as usize));
    let start = end.saturating_sub(ENTRIES);
    let events = html! {
        (entries(view, &all[start..end]))
        div.buttons {
            @if end < all.len() { a.button href=(view.links.to(&["timeline"], &[])) { "Newest" } }
            @if start > 0 {
                a.button href=(view.links.to(&["timeline"], &[("end", &start.to_string())])) {
                    "Earlier"
                }
            }
        }
    };
    let logs = logs::files(&view.folder, None);
    let latest_logs = jobs::log_list(view, logs.iter().rev().take(ENTRIES));
    let content = html! {
        @if let Some(lanes) = lanes::draw(view) { (panel("lanes", "Who ran when", lanes)) }
        div.split #split {
            div { (panel("events", "What happened", events)) }
            aside {
                @if !logs.is_empty() {
                    (panel("logs", "Latest logs of the run itself", latest_logs))
                }
            }
        }
    };
    Ok(run::tab(view, "Timeline", content))
}

/// Newest first.
pub fn entries(view: &View, entries: &[Entry]) -> Markup {
    let names = Names::of(view);
    html! { ol.entries { @for one in entries.iter().rev() { (entry(view, &names, one)) } } }
}

fn entry(view: &View, names: &Names, Entry { seq, at, task, event }: &Entry) -> Markup {
    let (kind, text) = (ap_view::event_kind(event), &ap_view::event_text(event));
    let about = task.as_ref().and_then(|id| view.run().task(id));
    let is_unreviewed = |task| view.model().outcome(task).tone() == Tone::Unreviewed;
    let tone = match kind {
        EntryKind::Progress => Tone::Idle,
        EntryKind::Landed if about.is_some_and(is_unreviewed) => Tone::Unreviewed,
        EntryKind::Landed | EntryKind::Completed => Tone::Good,
        EntryKind::Setback | EntryKind::Failed => Tone::Bad,
        EntryKind::NeedsUser => Tone::Asks,
        EntryKind::Waiting | EntryKind::Paused => Tone::Off,
    };
    let shown = &text[..text.floor_char_boundary(ENTRY_BYTES)];
    html! {
        li #{ "entry-" (seq) } {
            (tone.ornament())
            p {
                @if let Some(task) = task { a href=(view.links.task(task)) { (task) } " " }
                @if let TimelineEvent::WaitingForReset { cause, until } = event {
                    (ap_view::hold_text(cause)) " until " (clock(*until))
                } @else {
                    (names.event(shown, event, task.as_deref())) @if shown.len() < text.len() { "…" }
                }
            }
            (clock(*at))
        }
    }
}

pub fn cost(_: &App, view: &View, _: &Params) -> Result<Page, Problem> {
    let Spending { total, by_role, by_model } = report_of(view).spending;
    let roles = by_role.iter().map(|(&role, spent)| (jobs::role_label(Some(role)), spent));
    let models = by_model.iter().map(|(model, spent)| (html! { (model) }, spent));
    let content = html! {
        @if total.agent_jobs == 0 {
            (panel("no-cost", "Cost", html! { p.quiet { "No agent has finished a job yet." } }))
        } @else {
            (panel("by-role", "By role", spending("Role", roles, &total)))
            (panel("by-model", "By model", spending("Model", models, &total)))
        }
        @if let Some(remark) = total.unknown_cost_remark() { p.quiet { (remark) } }
    };
    Ok(run::tab(view, "Cost", content))
}

fn spending<'a>(
    by: &str,
    rows: impl Iterator<Item = (Markup, &'a Spent)>,
    total: &Spent,
) -> Markup {
    let share =
        |spent: &Spent| Some(100.0 * spent.cost_usd? / total.cost_usd.filter(|&all| all > 0.0)?);
    html! {
        table.spending {
            thead {
                tr {
                    @for head in [by, "Jobs", "Time", "Tokens", "Share", "Cost"] {
                        th scope="col" { (head) }
                    }
                }
            }
            tbody { @for (label, spent) in rows { (spending_row(label, spent, share(spent))) } }
            tfoot { (spending_row(html! { b { "Total, with gates" } }, total, None)) }
        }
    }
}

fn spending_row(label: Markup, spent: &Spent, percent: Option<f64>) -> Markup {
    html! {
        tr {
            th scope="row" { (label) }
            td { (spent.agent_jobs) span.for-phones { " job" @if spent.agent_jobs != 1 { "s" } } }
            td { (spent.time()) }
            td { (spent.tokens()) }
            td {
                @if let Some(share) = percent.map(|percent| format!("{percent:.0}%")) {
                    svg.progress role="img" aria-label=(share) { rect.busy width=(share) height="100%" {} }
                }
            }
            td { b { (spent.cost()) } }
        }
    }
}

pub fn goal(view: &View) -> Markup {
    html! {
        @if !view.run().goal.is_empty() { (panel("goal", "Goal", markdown(&view.run().goal))) }
    }
}

pub fn notes(_: &App, view: &View, _: &Params) -> Result<Page, Problem> {
    let (run, brief) = (view.run(), &view.run().brief);
    // The project's notes describe it as it is now, not as an earlier run found it.
    let notes = if view.is_past {
        String::new()
    } else {
        Notes::new(view.project.root()).architecture(NOTES_BYTES).map_err(ap_store::Error::from)?
    };
    let notes = if notes.is_empty() { &brief.architecture } else { &notes };
    let architecture = if notes.is_empty() {
        html! { p.quiet { "None yet." } }
    } else {
        markdown(notes)
    };
    let terms = html! {
        @if !run.orchestrator_notes.is_empty() {
            h3 { "Where it stands" }
            p { (with_commands(&run.orchestrator_notes)) }
        }
        (listed("Your notes to every task", &run.notes))
        (listed("Constraints", brief.constraints.iter().map(|text| phrase(text))))
        (listed("Setup", brief.setup.iter().map(command)))
        (listed("Gates", brief.gates.iter().map(command)))
        (listed("Gates that already failed", run.failing_gates.iter().map(command)))
        (listed("Final gates", brief.final_gates.iter().map(command)))
        h3 { "Folder" }
        p { code { (view.project.root().display()) } }
    };
    let content = html! {
        div.split #split {
            div { (goal(view)) (panel("notes", "Notes on the project", architecture)) }
            aside { (panel("terms", "This run", terms)) }
        }
    };
    Ok(run::tab(view, "Notes", content))
}

fn report_of(view: &View) -> Report {
    Report::new(view.model(), &view.project.secrets())
}

pub fn report(_: &App, view: &View, _: &Params) -> Result<Page, Problem> {
    let text = report_of(view).markdown();
    // The page already has the report's title.
    let untitled = text.split_once('\n').map_or("", |(_, rest)| rest);
    Ok(run::tab(view, "Report", panel("report", "Report", Names::of(view).report(untitled))))
}

pub fn runs(app: &App, view: &View, _: &Params) -> Result<Page, Problem> {
    let past = view.project.past_runs();
    let ids = [None].into_iter().chain(past.iter().map(|id| Some(id.as_str())));
    let list = html! {
        ul.projects {
            @for id in ids {
                li {
                    @match app.view(&view.project, id) {
                        Ok(view) => (run_row(&view)),
                        Err(problem) => p.detail.quiet {
                            (sentence(&problem.text))
                        },
                    }
                }
            }
        }
    };
    Ok(run::tab(view, "Runs", panel("runs", "This project's runs", list)))
}

fn run_row(view: &View) -> Markup {
    let name = html! { b { (view.title()) } " " @if !view.is_past { span { "latest" } } };
    run::summary(view, name)
}
