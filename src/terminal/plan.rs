//! A plan that awaits approval, as the terminal draws it.

use ap_core::{Assumption, Plan, Preset, TaskSpec};
use ap_store::State;
use ap_view::proposal::{self, Fact, FactKind, Proposal};
use ap_view::words;
use ap_view::words::masked;

use super::facts::fact;
use super::{Line, Tone, show, table, width};

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Brief,
    /// With the architecture, and each task's description, criteria and files.
    Full,
}

pub fn show_proposal(state: &State) {
    show([Line::default()].into_iter().chain(proposal(state, Depth::Brief)));
}

/// The run's plan and the terms on which it runs.
pub fn proposal(State { run, launch }: &State, depth: Depth) -> Vec<Line> {
    let in_order = run.settings.preset == Preset::Dispatch;
    // What the Architect left out of the user's own plan is said in the architecture.
    let depth = if run.settings.plan_file.is_some() { Depth::Full } else { depth };
    draw(&Proposal::of_run(run, &launch.agents), in_order, depth)
}

/// A plan that belongs to no run.
pub fn preview(plan: &Plan) -> Vec<Line> {
    draw(&Proposal::of_plan(plan.clone()), false, Depth::Full)
}

/// What a run may do and spend, which is known before there is a plan.
pub fn terms(State { run, launch }: &State) -> Vec<Line> {
    proposal::terms(run, &launch.agents).iter().flat_map(fact_lines).collect()
}

fn fact_lines(Fact { label, kind, values }: &Fact) -> Vec<Line> {
    let tone = match kind {
        FactKind::Plain => Tone::Plain,
        FactKind::Commands => Tone::Accent,
        FactKind::Warning => Tone::Attention,
    };
    fact(label, tone, values)
}

fn draw(Proposal { plan, changes, facts }: &Proposal, in_order: bool, depth: Depth) -> Vec<Line> {
    let brief = &plan.brief;
    let name = if brief.name.is_empty() { "Plan".into() } else { format!("Plan: {}", brief.name) };
    let title = format!("{name} ({})", words::counted(plan.tasks.len(), "task"));
    let mut lines = Line::default().hanging(Tone::Strong, &title, width());
    lines.extend(questions(&brief.questions));
    if depth == Depth::Full && !brief.architecture.is_empty() {
        lines.push(Line::default());
        lines.extend(Line::default().hanging(Tone::Plain, &brief.architecture, width()));
    }
    lines.push(Line::default());
    lines.extend(tasks(&plan.tasks, in_order, depth));
    lines.push(Line::default());
    lines.extend(fact("Revised", Tone::Attention, changes));
    lines.extend(facts.iter().flat_map(fact_lines));
    lines
}

fn questions(questions: &[Assumption]) -> Vec<Line> {
    if questions.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![Line::default(), Line::of(Tone::Attention, "The Architect asks")];
    for (question, number) in questions.iter().zip(1..) {
        let start = Line::of(Tone::Faint, format!("{number:>2}  "));
        let indent = Line::default().padded(start.width()).then(Tone::Faint, "assumed: ");
        lines.extend(start.hanging(Tone::Plain, &question.text, width()));
        lines.extend(indent.hanging(Tone::Plain, &question.default, width()));
    }
    let how = "Another answer revises the plan: ap interact \"1: your answer\"";
    lines.extend(Line::default().padded(4).hanging(Tone::Faint, how, width()));
    lines
}

/// Numbered by the step at which each can start, so tasks that share a number run side by side.
fn tasks(tasks: &[TaskSpec], in_order: bool, depth: Depth) -> Vec<Line> {
    let steps =
        if in_order { (0..tasks.len()).collect() } else { ap_core::Graph::new(tasks).depths() };
    let mut tasks: Vec<(usize, &TaskSpec)> = steps.into_iter().zip(tasks).collect();
    tasks.sort_by_key(|&(step, _)| step);
    let starts = table(tasks.iter().map(|(step, task)| {
        let id = Line::of(Tone::Accent, &task.id);
        [Line::of(Tone::Faint, format!("{:>2}", step + 1)), id, Line::default()]
    }));
    let described = starts.into_iter().zip(&tasks);
    described.flat_map(|(start, (_, spec))| task(start, spec, depth)).collect()
}

/// `start` goes before the title; what else there is to say aligns under it.
pub fn task(start: Line, spec: &TaskSpec, depth: Depth) -> Vec<Line> {
    let indent = Line::default().padded(start.width());
    let mut lines = start.hanging(Tone::Plain, &spec.title, width());
    let mut add = |label: &str, tone, text: &str| {
        if !text.is_empty() {
            lines.extend(indent.clone().then(Tone::Faint, label).hanging(tone, text, width()));
        }
    };
    if let Some((tone, remark)) = proposal::task_remark(spec) {
        add("", tone.into(), remark);
    }
    add("after ", Tone::Faint, &spec.depends_on.join(", "));
    spec.checks.iter().for_each(|check| add("check ", Tone::Accent, &masked(check)));
    if depth == Depth::Full {
        add("files ", Tone::Faint, &spec.files.join(", "));
        add("", Tone::Plain, &spec.description);
        spec.criteria.iter().for_each(|criterion| add("- ", Tone::Plain, criterion));
    }
    lines
}
