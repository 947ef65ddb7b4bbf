//! What the screens of a run say of the goals that wait behind it.

use ap_core::Run;
use ap_store::Project;
use ap_view::QueueView;

use super::facts::fact;
use super::{Line, Tone, say};

pub(super) fn queue_lines(project: &Project, run: &Run) -> Vec<Line> {
    match project.queue(run).map(|queue| QueueView::new(&queue, run)) {
        Ok(QueueView { held: true, text, .. }) => fact("Queue", Tone::Attention, text),
        Ok(QueueView { text, .. }) => fact("Queue", Tone::Plain, text),
        Err(error) => fact("Queue", Tone::Bad, [error.to_string()]),
    }
}

/// Says so if a queued goal has taken the place of the run with this id.
pub fn announce_next_run(project: &Project, id: &str) {
    let current = project.has_had_a_queue().then(|| project.state().ok()).flatten();
    if let Some(next) = current.filter(|state| state.run.id != id) {
        say(format!("The next goal has started in the background: {}", next.run.title()));
        say("`ap resume` watches it.");
    }
}
