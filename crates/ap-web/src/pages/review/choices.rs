//! Choosing which change to read.

use ap_core::{Attempt, Task};
use maud::{Markup, html};

use crate::app::View;
use crate::comparison::{Comparison, Scope};

pub fn title(scope: Scope) -> String {
    match scope {
        Scope::Run => "All changes".into(),
        Scope::SinceRequest => "Since your last request".into(),
        Scope::Task(task) => format!("The change of {}", task.id()),
        Scope::Attempt { attempt, against: None, .. } => {
            format!("The change of attempt {}", attempt.number)
        }
        Scope::Attempt { attempt, against: Some(other), .. } => {
            format!("From attempt {} to attempt {}", other.number, attempt.number)
        }
    }
}

pub fn menu(comparison: &Comparison) -> Markup {
    let view = comparison.view;
    let since = comparison.review.last_sent.as_ref().map(|_| Scope::SinceRequest);
    let landed = view.run().tasks.iter().filter(|task| task.commit.is_some());
    html! {
        details.menu #scopes {
            summary.button { span { (title(comparison.scope)) } }
            ul.panel {
                @for scope in [Scope::Run].into_iter().chain(since).chain(landed.map(Scope::Task)) {
                    li {
                        a href=(scope.link(view, &[])) {
                            @match scope.task() {
                                Some(task) => { (task.spec.title) span.count { (task.id()) } }
                                None => b { (title(scope)) },
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Nothing, unless two attempts have left files. It is set to what `shown` compares, or else to the
/// last two.
pub fn between_attempts(view: &View, task: &Task, shown: Scope) -> Markup {
    let attempts: Vec<_> = task.history.iter().filter(|it| it.snapshot.is_some()).collect();
    let [.., before_last, last] = attempts[..] else { return html! {} };
    let (from, to) = match shown {
        Scope::Attempt { attempt, against, .. } => (against, attempt),
        _ => (Some(before_last), last),
    };
    let options = |chosen: Option<&Attempt>| {
        html! {
            @for attempt in &attempts {
                @let is_chosen = chosen.is_some_and(|it| it.job == attempt.job);
                option value=(attempt.job) selected[is_chosen] {
                    "attempt " (attempt.number) @if attempt.was_interrupted() { ", interrupted" }
                }
            }
        }
    };
    html! {
        form #compare action=(Scope::Task(task).link(view, &[])) {
            label {
                "From" select name="against" { option value="0" { "its start" } (options(from)) }
            }
            label { "to" select name="attempt" { (options(Some(to))) } }
            button { "Compare" }
        }
    }
}
