//! Several projects at a glance: a row each, with the next command under those that need one.

use ap_store::ListedProject;
use ap_view::QueueView;

use super::status::standing;
use super::{Line, Tone, show, table, times};

pub fn show_projects(listing: &[ListedProject]) {
    let (rows, advice): (Vec<_>, Vec<_>) = listing.iter().map(describe).unzip();
    let indented = |advice: Line| Line::plain("  ").join(advice);
    let pairs = table(rows).into_iter().zip(advice);
    show(pairs.flat_map(|(row, advice)| [row].into_iter().chain(advice.map(indented))));
}

fn describe(ListedProject { project, state }: &ListedProject) -> ([Line; 5], Option<Line>) {
    let path = Line::of(Tone::Strong, project.root().display());
    let state = match state {
        Ok(state) => state,
        Err(trouble) => {
            let advice = Line::plain(format!("{trouble}. To forget it: "));
            let [tasks, cost, name] = Default::default();
            let row = [path, Line::of(Tone::Bad, trouble.name()), tasks, cost, name];
            return (row, Some(advice.then(Tone::Accent, project.forget_command())));
        }
    };
    let view = project.view(&state.run);
    let mut standing = standing(view);
    if let Some(wait) = view.wait() {
        let countdown = times::countdown(view.now, wait.until);
        standing = standing.then(Tone::Plain, format!(" (next try {countdown})"));
    }
    let tasks = Line::plain(view.progress().unwrap_or_default());
    let cost = Line::plain(view.spent().known_cost().unwrap_or_default());
    let queue = QueueView::new(&project.queue(&state.run).unwrap_or_default(), &state.run);
    if !queue.goals.is_empty() {
        let held = if queue.held { " and held" } else { "" };
        standing = standing.then(Tone::Plain, format!(", {} queued{held}", queue.goals.len()));
    }
    let name = Line::of(Tone::Faint, view.run.title()).cut(40);
    let next = view.pressing_step().or(queue.held.then_some("queue"));
    let next = next.map(|next| Line::of(Tone::Accent, project.command_line(next)));
    ([path, standing, tasks, cost, name], next)
}
