//! What a run wants from its user, each with the form that answers it.

use std::time::Duration;

use ap_core::{Phase, Question, Subject};
use ap_view::{Standing, words};
use maud::{Markup, html};

use super::approval;
use crate::app::View;
use crate::widgets::forms;
use crate::widgets::names::Names;

const OPEN_QUESTIONS: usize = 2;

/// The page that a question is on.
#[derive(Clone, Copy)]
pub enum Place {
    Run { at: usize },
    OwnTask,
}

pub fn of_run(view: &View) -> Markup {
    html! {
        @if view.is_steerable() {
            @if let Some(way_on) = way_on(view) {
                (card("standstill", view.model().standing().label(), way_on))
            }
            @for (at, asked) in view.run().questions.iter().enumerate() {
                (question(view, asked, Place::Run { at }))
            }
            @if view.run().phase == Phase::Approval { (approval::draw(view)) }
        }
    }
}

pub fn card(id: &str, title: &str, body: Markup) -> Markup {
    html! { section.panel.ask #(id) { h2 { (title) } (body) } }
}

/// What ends a pause that the run has made by itself, if it has made one.
pub fn way_on(view: &View) -> Option<Markup> {
    let (model, standing) = (view.model(), view.model().standing());
    Some(match standing {
        Standing::PausedAtCostCap => {
            let spent = model.spent().cost();
            let label = format!("It has cost {spent}. New cap for the whole run, in US dollars");
            forms::raise_cap(view, "max_cost", &label)
        }
        Standing::PausedAtTimeCap => {
            let worked = words::duration(Duration::from_millis(view.run().worked_millis));
            let label =
                format!("It has worked for {worked}. New cap for the whole run, such as 10h");
            forms::raise_cap(view, "max_time", &label)
        }
        Standing::PausedForDiskSpace => html! {
            p { "Free some space (" code { "ap clean" } " may help), then press Resume." }
        },
        Standing::Interrupted => html! { p { (standing.prospect()) " Resume starts it again." } },
        _ => return None,
    })
}

pub fn question(view: &View, question: &Question, place: Place) -> Markup {
    let task = question.task().and_then(|id| view.run().task(id));
    let about = match &question.subject {
        Subject::Task { task: id } => task.map_or(id, |task| &task.spec.title).clone(),
        Subject::Agent { agent } => format!("The agent {agent}"),
        Subject::Grant { .. } => "What jobs may use".into(),
        Subject::Machine => "This machine".into(),
        Subject::Baseline => "The gates".into(),
        Subject::Rewrite => "The branch".into(),
        Subject::Survey => "The survey".into(),
        Subject::Planning => "The plan".into(),
        Subject::Ending => "The result".into(),
    };
    let (is_open, task_link) = match place {
        Place::Run { at } => (at < OPEN_QUESTIONS, question.task().map(|id| view.links.task(id))),
        Place::OwnTask => (true, None),
    };
    html! {
        details.panel.ask #{ "question-" (question.id) } open[is_open] {
            summary {
                h2 {
                    @match place {
                        Place::Run { .. } => { span.kicker { (Standing::NeedsUser.label()) } " " (about) }
                        Place::OwnTask => span.kicker { "A question for you" }
                    }
                }
            }
            p.text { (Names::of(view).question(question)) }
            @if let Some(link) = task_link {
                p.aside { a href=(link) { "See the task and its attempts" } }
            }
            (forms::answer(view, question))
        }
    }
}
