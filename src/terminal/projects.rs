//! Several projects at a glance: a row each, with the next command under those that need one.

use ap_core::{Status, TaskStatus};
use ap_store::{ListedProject, Project, State};
use ap_view::words;
use jiff::Timestamp;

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
    let run = &state.run;
    let (standing, next) = standing(project, state);
    let tasks = Line::plain(format!("{}/{}", run.count(TaskStatus::Completed), run.tasks.len()));
    let cost = Line::plain(run.usage().cost_usd.map(words::dollars).unwrap_or_default());
    let name = Line::of(Tone::Faint, run.title()).cut(40);
    let next = next.map(|next| Line::of(Tone::Accent, project.command_line(next)));
    ([path, standing, tasks, cost, name], next)
}

pub(super) fn standing(project: &Project, state: &State) -> (Line, Option<&'static str>) {
    let run = &state.run;
    let asks = (!run.questions.is_empty()).then_some("interact");
    let attention = |text: &str| Line::of(Tone::Attention, text);
    match (run.status, run.pause) {
        (Status::Completed, _) => (Line::of(Tone::Good, "completed"), None),
        (Status::Failed, _) => (Line::of(Tone::Bad, "failed"), Some("report")),
        (_, Some(pause)) => (attention("paused"), Some(ap_view::way_on(pause))),
        (Status::AwaitingApproval, _) => (attention("awaiting approval"), Some("interact")),
        (Status::WaitingForUser, _) => (attention("waiting for you"), Some("interact")),
        _ if !project.runner_is_alive() => (attention("interrupted"), Some("resume")),
        (status, _) => match state.wanted().wake_at.filter(|_| run.jobs.is_empty()) {
            Some(at) => {
                (Line::plain(format!("resumes {}", times::countdown(Timestamp::now(), at))), asks)
            }
            None => (Line::plain(status.name()), asks),
        },
    }
}
