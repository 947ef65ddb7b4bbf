//! Where a run stands, what it has made, and what to type next.

use std::time::Duration;

use ap_core::{Phase, Question, Run, Task};
use ap_store::{Project, State};
use ap_view::{RunView, words};

use super::facts::fact;
use super::next::next_steps;
use super::plan::show_proposal;
use super::{Line, Tone, is_interactive, show, table, times, width};

pub fn show_status(project: &Project, state: &State) {
    let (run, view) = (&state.run, project.view_with_branch(&state.run));
    let notes = Line::default().hanging(Tone::Plain, &run.orchestrator_notes, width());
    show_paragraphs([
        [headline(view), notes].concat(),
        task_lines(view, run.tasks.iter()),
        run.questions.iter().flat_map(question_lines).collect(),
        [results(project, view, None), next_steps(project, state)].concat(),
    ]);
}

/// What a run that has stopped leaves on the screen.
pub fn show_ending(project: &Project, state: &State) {
    show_ending_with(project, state, next_steps(project, state));
}

pub(super) fn show_ending_with(project: &Project, state: &State, advice: Vec<Line>) {
    const MOST_TASKS: usize = 10;
    let (run, view) = (&state.run, project.view_with_branch(&state.run));
    let given_up = run.tasks.iter().filter(|task| task.status.is_given_up() && !run.ending.aborted);
    // On a terminal it has just been shown, above the prompt.
    if run.phase == Phase::Approval && !is_interactive() {
        show_proposal(state);
    }
    show([Line::default()]);
    show_paragraphs([
        headline(view),
        task_lines(view, given_up.take(MOST_TASKS)),
        run.questions.iter().flat_map(question_lines).collect(),
        [results(project, view, diff_size(project, run)), advice].concat(),
    ]);
}

/// After a request: what came of it, and what to type next.
pub fn show_receipt(project: &Project, state: &State, what_happened: &str) {
    let prospect = project.view(&state.run).standing().prospect();
    show(Line::default().hanging(Tone::Plain, &format!("{what_happened} {prospect}"), width()));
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

pub(super) fn standing(view: RunView) -> Line {
    let standing = view.standing();
    Line::of(standing.tone().into(), standing.label())
}

/// Why some work is put off, and for how long.
pub(super) fn wait_text(view: RunView) -> Option<String> {
    let wait = view.wait()?;
    Some(format!("Next try {}: {}", times::countdown(view.now, wait.until), wait.reason()))
}

fn headline(view: RunView) -> Vec<Line> {
    let name = Line::of(Tone::Strong, view.run.title()).cut(40);
    let progress = view.progress().map(|progress| format!(", {progress}")).unwrap_or_default();
    let line = name.then(Tone::Plain, ": ").join(standing(view)).then(Tone::Plain, progress);
    let wait = wait_text(view).map(|text| Line::default().hanging(Tone::Attention, &text, width()));
    [vec![line], wait.unwrap_or_default()].concat()
}

fn task_lines<'a>(view: RunView, tasks: impl Iterator<Item = &'a Task>) -> Vec<Line> {
    let rows = tasks.map(|task| {
        let outcome = view.outcome(task);
        let attempts = (task.attempts > 1).then(|| format!("attempt {}", task.attempts));
        [
            Line::of(Tone::Accent, format!("  {}", task.id())),
            Line::of(outcome.tone().into(), outcome.label()),
            Line::of(Tone::Faint, attempts.unwrap_or_default()),
            Line::plain(&task.spec.title),
        ]
    });
    let width = width();
    table(rows).into_iter().map(|line| line.cut(width)).collect()
}

fn results(project: &Project, view: RunView, changes: Option<String>) -> Vec<Line> {
    let (run, spent) = (view.run, view.spent());
    let merged = view.branch.is_merged;
    let branch = run.branch.iter().filter(|_| run.tip != run.base);
    let branch =
        branch.map(|name| format!("{name}{}", if merged { ", now in your checkout" } else { "" }));
    let cost = view.cost_against_cap(&spent).or((spent.agent_jobs > 0).then(|| spent.cost()));
    let time = (run.worked_millis >= 1000).then(|| Duration::from_millis(run.worked_millis));
    let report =
        Some(project.current().summary_path()).filter(|path| run.is_finished() && path.exists());
    let tally = Some(view.tally_text()).filter(|_| run.is_finished() && !run.tasks.is_empty());
    let here = std::env::current_dir().unwrap_or_default();
    let report = report.map(|path| path.strip_prefix(here).unwrap_or(&path).display().to_string());
    [
        fact("Branch", Tone::Plain, branch),
        fact("Behind", Tone::Attention, view.starting_branch_news()),
        fact("Tasks", Tone::Plain, tally),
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
