//! The commands that make sense next.

use ap_store::{Project, State};

use super::facts::labelled;
use super::queue::queue_lines;
use super::{Line, Tone, table};

pub fn next_steps(project: &Project, state: &State) -> Vec<Line> {
    let view = project.view_with_branch(&state.run);
    let is_replaced = project.past(&state.run.id).is_some();
    let others = match is_replaced || project.queue_turn(&state.run).is_due() {
        true => view.steps_once_replaced(),
        false => view.next_steps(),
    };
    let queue = if is_replaced { Vec::new() } else { queue_lines(project, &state.run) };
    let steps = steps(
        // It is long and explains itself, so it does not set the width of the others' column.
        view.answering_step().map(|arguments| format!("ap {arguments}")),
        others.into_iter().map(|step| (format!("ap {}", step.arguments), step.purpose)),
    );
    [queue, steps].concat()
}

/// Ends a command with what to type next: the arguments to `ap`, each with its purpose.
pub fn show_next(next: &[(&str, &'static str)]) {
    super::show(steps(None, next.iter().map(|(typed, purpose)| (format!("ap {typed}"), *purpose))));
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
