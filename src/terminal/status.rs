//! Where a run stands, what it has made, and what to type next.

use std::time::Duration;

use ap_core::{Delivery, Phase, Question, Run, Task, TaskStatus};
use ap_store::{Project, State};
use ap_view::words;

use super::board::cost;
use super::facts::fact;
use super::next::next_steps;
use super::plan::show_proposal;
use super::projects::standing;
use super::{Line, Tone, is_interactive, show, table, width};

pub fn show_status(project: &Project, state: &State) {
    let run = &state.run;
    let notes = Line::default().hanging(Tone::Plain, &run.orchestrator_notes, width());
    show_paragraphs([
        [headline(project, state), notes].concat(),
        task_lines(run.tasks.iter()),
        run.questions.iter().flat_map(question_lines).collect(),
        [results(project, run, None), next_steps(project, state)].concat(),
    ]);
}

/// What a run that has stopped leaves on the screen.
pub fn show_ending(project: &Project, state: &State) {
    show_ending_with(project, state, next_steps(project, state));
}

pub(super) fn show_ending_with(project: &Project, state: &State, advice: Vec<Line>) {
    const MOST_TASKS: usize = 10;
    let run = &state.run;
    let given_up = run.tasks.iter().filter(|task| task.status.is_given_up() && !run.ending.aborted);
    // On a terminal it has just been shown, above the prompt.
    if run.phase == Phase::Approval && !is_interactive() {
        show_proposal(state);
    }
    show([Line::default()]);
    show_paragraphs([
        headline(project, state),
        task_lines(given_up.take(MOST_TASKS)),
        run.questions.iter().flat_map(question_lines).collect(),
        [results(project, run, diff_size(project, run)), advice].concat(),
    ]);
}

/// After a request: what came of it, and what to type next.
pub fn show_receipt(project: &Project, state: &State, what_happened: &str) {
    let run = &state.run;
    let outcome = match run.is_finished() {
        true => "The run has ended.",
        false if !run.should_run => "The run is paused.",
        false if state.needs_runner() => "The run goes on.",
        false => "The run waits for you.",
    };
    show(Line::default().hanging(Tone::Plain, &format!("{what_happened} {outcome}"), width()));
    show(next_steps(project, state));
}

pub(super) fn question_lines(question: &Question) -> Vec<Line> {
    let about = question.task().map(|task| format!(", about {task}")).unwrap_or_default();
    let title = Line::of(Tone::Attention, format!("Question {}{about}", question.id));
    [
        vec![title],
        Line::plain("  ").hanging(Tone::Plain, &ap_view::question_text(question), width()),
    ]
    .concat()
}

fn show_paragraphs<const N: usize>(paragraphs: [Vec<Line>; N]) {
    let paragraphs: Vec<_> = paragraphs.into_iter().filter(|lines| !lines.is_empty()).collect();
    show(paragraphs.join(&Line::default()));
}

fn headline(project: &Project, state: &State) -> Vec<Line> {
    let run = &state.run;
    let name = Line::of(Tone::Strong, run.title()).cut(40);
    let mut line = name.then(Tone::Plain, ": ").join(standing(project, state).0);
    if !run.tasks.is_empty() {
        let all = words::counted(run.tasks.len(), "task");
        line =
            line.then(Tone::Plain, format!(", {} of {all} done", run.count(TaskStatus::Completed)));
    }
    vec![line]
}

fn task_lines<'a>(tasks: impl Iterator<Item = &'a Task>) -> Vec<Line> {
    let rows = tasks.map(|task| {
        let (status, tone) = match task.status {
            TaskStatus::Pending => ("pending", Tone::Faint),
            TaskStatus::InProgress => ("in progress", Tone::Strong),
            TaskStatus::WaitingForUser => ("needs you", Tone::Attention),
            TaskStatus::Completed => ("completed", Tone::Good),
            TaskStatus::Failed => ("failed", Tone::Bad),
            TaskStatus::Skipped | TaskStatus::Blocked => (task.status.name(), Tone::Attention),
        };
        let attempts = (task.attempts > 1).then(|| format!("attempt {}", task.attempts));
        [
            Line::of(Tone::Accent, format!("  {}", task.id())),
            Line::of(tone, status),
            Line::of(Tone::Faint, attempts.unwrap_or_default()),
            Line::plain(&task.spec.title),
        ]
    });
    let width = width();
    table(rows).into_iter().map(|line| line.cut(width)).collect()
}

fn results(project: &Project, run: &Run, changes: Option<String>) -> Vec<Line> {
    let merged = run.ending.delivery == Some(Delivery::Merged);
    let branch = run.branch.iter().filter(|_| run.tip != run.base);
    let branch =
        branch.map(|name| format!("{name}{}", if merged { ", now in your checkout" } else { "" }));
    let used_agents = run.ledger.iter().any(|done| done.job.assignment.agent.is_some());
    let cost =
        cost(run, &run.usage()).or_else(|| used_agents.then(|| "not reported by the agent".into()));
    let time = (run.worked_millis >= 1000).then(|| Duration::from_millis(run.worked_millis));
    let report =
        Some(project.current().summary_path()).filter(|path| run.is_finished() && path.exists());
    let here = std::env::current_dir().unwrap_or_default();
    let report = report.map(|path| path.strip_prefix(here).unwrap_or(&path).display().to_string());
    [
        fact("Branch", Tone::Plain, branch),
        fact("Changes", Tone::Plain, changes),
        fact("Cost", Tone::Plain, cost),
        fact("Working time", Tone::Plain, time.map(words::duration)),
        fact("Report", Tone::Plain, report),
    ]
    .concat()
}

/// Left out if git cannot say: it is no reason to fail a finished run.
fn diff_size(project: &Project, run: &Run) -> Option<String> {
    if run.tip == run.base {
        return None;
    }
    let changes = project.repository().ok()?.changes(&run.base, &run.tip).ok()?;
    let added: u64 = changes.iter().map(|change| change.added_lines).sum();
    let removed: u64 = changes.iter().map(|change| change.removed_lines).sum();
    Some(format!("{}, +{added} -{removed} lines", words::counted(changes.len(), "file")))
}
