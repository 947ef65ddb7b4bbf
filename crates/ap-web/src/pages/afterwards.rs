//! What can be done with a run's result, and what comes after the run.

use ap_core::{QueueHold, QueueTurn, Task};
use ap_store::hand_overs::{HandOver, Progress};
use ap_view::{QueueView, Tone};
use maud::{Markup, html};

use crate::app::View;
use crate::widgets::forms::afterwards as forms;
use crate::widgets::names::Names;
use crate::widgets::panel;
use crate::widgets::standing::Drawn;
use crate::widgets::words::with_commands;

/// Where the run's branch stands, with the buttons that take it somewhere. `to_review` is set on a
/// page that does not show the change.
pub fn branch(view: &View, to_review: bool) -> Markup {
    let (run, model) = (view.run(), view.model());
    let moved = model.starting_branch_news().filter(|_| !view.is_past);
    let has_work = run.tip != run.base;
    if !has_work && moved.is_none() && !model.branch.is_merged {
        return html! {};
    }
    let [merge, request] = HandOver::ALL.map(|kind| view.folder.hand_over(kind));
    let is_busy = [&merge, &request].contains(&&Some(Progress::UnderWay));
    let has_request = matches!(&request, Some(Progress::Ended { ending, .. }) if ending.succeeded);
    let can_hand_over = has_work && !model.branch.is_merged && !is_busy;
    let target = can_hand_over.then(|| view.checked_out()).flatten();
    html! {
        section.panel.merged[model.branch.is_merged] #branch {
            ul.marked {
                (state(view, to_review))
                @if let Some(news) = &moved { (item(Tone::Asks, html! { (news) "." })) }
                @if let Some(cause) = &run.rewrite_failure {
                    @let cause = Names::of(view).text(cause, None);
                    (item(Tone::Bad, html! { "The branch was left as it was: " (cause) }))
                }
                @for (kind, progress) in HandOver::ALL.into_iter().zip([&merge, &request]) {
                    @if let Some(progress) = progress { (hand_over(view, kind, progress)) }
                }
            }
            div.buttons {
                @if to_review && has_work {
                    a.button href=(view.links.to(&["review"], &[])) { "Review the change" }
                }
                @if moved.is_some() && !is_busy { (forms::sync(view)) }
                @if can_hand_over { (forms::publish(view, has_request)) }
                @if let Some(target) = target { (forms::merge(view, &target)) }
            }
        }
    }
}

fn item(tone: Tone, text: Markup) -> Markup {
    html! { li { (tone.ornament()) div { (text) } } }
}

fn state(view: &View, to_review: bool) -> Markup {
    let model = view.model();
    let (tone, text) = model.readiness();
    let link = match model.need() {
        _ if to_review => None,
        Some(_) => Some((view.links.run(), "See what it asks")),
        None => {
            view.run().is_finished().then(|| (view.links.to(&["report"], &[]), "Read the report"))
        }
    };
    item(
        tone,
        html! { b { (text) } @if let Some((to, name)) = link { " " a href=(to) { (name) } } },
    )
}

fn hand_over(view: &View, kind: HandOver, progress: &Progress) -> Markup {
    let is_merge = kind == HandOver::Merge;
    let is_moot = is_merge && view.model().branch.is_merged;
    match progress {
        Progress::UnderWay if is_merge => {
            item(Tone::Busy, html! { "Merging. That takes a while if the gates have to run." })
        }
        Progress::UnderWay => item(Tone::Busy, html! { "Pushing the branch." }),
        Progress::Interrupted if is_moot => html! {},
        Progress::Interrupted => item(
            Tone::Bad,
            html! { code { "ap " (kind.command()) } " was interrupted. It is safe to try again." },
        ),
        // A pull request is still there when more has landed; anything else is old news by then.
        Progress::Ended { ending, output } if ending.tip != view.run().tip => html! {
            @if ending.succeeded && !is_merge {
                @let outdated = html! { p { "The pull request lacks the latest work." } };
                (item(Tone::Asks, html! { (outdated) (said(view, output)) }))
            }
        },
        Progress::Ended { ending, output } if ending.succeeded => {
            item(Tone::Good, said(view, output))
        }
        Progress::Ended { .. } if is_moot => html! {},
        Progress::Ended { output, .. } => item(Tone::Bad, said(view, output)),
    }
}

/// What a command printed. It names a pull request by an address at the end of a line.
fn said(view: &View, output: &str) -> Markup {
    let names = Names::of(view);
    let is_address = |word: &str| word.starts_with("https://") || word.starts_with("http://");
    // The page has buttons for these.
    let is_next_step = |line: &str| line.trim_start_matches("Next").trim_start().starts_with("ap ");
    html! {
        @for line in output.lines().filter(|line| !is_next_step(line)) {
            @let line = line.trim_start_matches("error: ").trim_start_matches("note: ");
            @match line.rsplit_once(' ').filter(|(_, last)| is_address(last)) {
                Some((words, address)) => p { (words) " " a href=(address) { (address) } },
                None => p { (names.text(&ap_view::words::capitalized(line), None)) },
            }
        }
    }
}

/// The goals that wait, and the form for one more.
pub fn next_goals(view: &View) -> Markup {
    if view.is_past {
        return html! {};
    }
    let run = view.run();
    let queue = view.project.queue(run).unwrap_or_default();
    let QueueView { goals, text, .. } = QueueView::new(&queue, run);
    let can_release = matches!(
        queue.turn(run),
        QueueTurn::Held(
            QueueHold::Paused | QueueHold::RunIsNotMerged | QueueHold::CannotStart { .. }
        )
    );
    let body = html! {
        @if let Some(text) = &text { p.quiet { (with_commands(text)) } }
        ol.goals {
            @for goal in &goals { li { span { (goal.title) } (forms::remove_goal(view, goal.id)) } }
        }
        @if can_release { (forms::release_queue(view)) }
        @if view.model().awaits_merging() {
            p.quiet { "This run is not merged, so a new one would start without its work." }
        }
        (forms::goal(view, !run.is_finished() || !goals.is_empty()))
    };
    panel("next-goals", "Next", body)
}

pub fn drop_task(view: &View, task: &Task) -> Markup {
    let is_merged = task.is_in_base || (task.commit.is_some() && view.model().branch.is_merged);
    html! {
        @if !view.is_past && !is_merged && view.run().tasks.len() > 1 {
            div #drop { (forms::drop_task(view, task)) }
        }
    }
}
