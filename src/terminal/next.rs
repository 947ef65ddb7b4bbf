//! The commands that make sense next.

use ap_store::{Project, State};

use super::facts::labelled;
use super::{Line, Tone, table};

pub fn next_steps(project: &Project, state: &State) -> Vec<Line> {
    let view = project.view(&state.run);
    let others = view.next_steps().into_iter();
    steps(
        // It is long and explains itself, so it does not set the width of the others' column.
        view.answering_step().map(|arguments| format!("ap {arguments}")),
        others.map(|step| (format!("ap {}", step.arguments), step.purpose)),
    )
}

/// Commands to type: one that stands alone, and then a table of others with their purposes.
pub fn steps(
    first: Option<String>,
    others: impl IntoIterator<Item = (String, &'static str)>,
) -> Vec<Line> {
    let typed = |command| Line::of(Tone::Accent, command);
    let row = |(command, purpose)| [typed(command), Line::of(Tone::Faint, purpose)];
    let lines = first.map(typed).into_iter().chain(table(others.into_iter().map(row)));
    let labels = ["Next"].into_iter().chain(std::iter::repeat(""));
    labels.zip(lines).map(|(label, step)| labelled(label).join(step)).collect()
}
