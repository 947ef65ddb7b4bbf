//! The plan that awaits approval, with all that the terminal says of it. Its tasks follow on the page.

use ap_view::proposal::{Fact, FactKind, Proposal};
use ap_view::words::counted;
use maud::{Markup, html};

use super::asks::card;
use crate::app::View;
use crate::widgets::markdown::{markdown, phrase};
use crate::widgets::words::with_commands;
use crate::widgets::{code, forms, listed};

/// A longer goal starts folded.
const SHORT_GOAL_BYTES: usize = 1_200;

pub fn draw(view: &View) -> Markup {
    let run = view.run();
    let Proposal { plan, changes, facts } = Proposal::of_run(run, &view.state.launch.agents);
    let architecture = &plan.brief.architecture;
    let body = html! {
        p.quiet { "Nothing is built before you approve. The tasks and their checks follow below." }
        div.halves {
            div {
                @if run.goal.len() > SHORT_GOAL_BYTES {
                    (folded("whole-goal", "Goal", &run.goal, false))
                } @else if !run.goal.is_empty() {
                    h3 { "Goal" } (markdown(&run.goal))
                }
                (listed("Amended by you", run.amendments.iter().map(ap_view::amendment_text)))
                (listed("What the revision changed", changes.iter().map(|it| with_commands(it))))
            }
            dl.terms { @for one in facts.iter().filter(|it| !it.values.is_empty()) { (fact(one)) } }
        }
        @if !architecture.is_empty() {
            // It says what the Architect left out of a plan that the user brought.
            (folded("architecture", "Architecture", architecture, run.settings.plan_file.is_some()))
        }
        (forms::approval(view))
    };
    let title = format!("A plan of {} awaits your approval", counted(plan.tasks.len(), "task"));
    card("approval", &title, body)
}

fn folded(id: &str, title: &str, text: &str, is_open: bool) -> Markup {
    html! { details.action #(id) open[is_open] { summary { (title) } (markdown(text)) } }
}

fn fact(Fact { label, kind, values }: &Fact) -> Markup {
    html! {
        dt { (label) }
        @for value in values {
            dd.text.warning[*kind == FactKind::Warning] {
                @if *kind == FactKind::Commands { (code(value)) } @else { (phrase(value)) }
            }
        }
    }
}
