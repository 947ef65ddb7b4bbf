//! A run at a glance.

use ap_engine::{Project, State};
use jiff::Timestamp;

use super::{Line, Tone, show, table, times, width};

pub fn show_status(_: &Project, state: &State) {
    let run = &state.run;
    let title = Line::of(Tone::Strong, run.status.name()).then(Tone::Plain, ": ");
    show(title.hanging(Tone::Plain, &run.orchestrator_notes, width()));
    show(state.wanted().wake_at.map(|at| Line::plain(times::countdown(Timestamp::now(), at))));
    show(run.ended_at.map(|at| Line::plain(format!("Ended at {}", times::clock(at)))));
    let rows = run.tasks.iter().map(|task| {
        let status = Line::of(Tone::Faint, task.status.name());
        [Line::of(Tone::Accent, task.id()), status, Line::plain(&task.spec.title)]
    });
    show(table(rows).into_iter().map(|line| line.cut(width())));
    for question in &run.questions {
        show(Line::of(Tone::Good, format!("{}: ", question.id)).hanging(
            Tone::Plain,
            &question.text,
            width(),
        ));
    }
}
