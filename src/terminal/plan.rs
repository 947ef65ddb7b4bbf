//! A plan as the user approves it: its tasks, every command that it runs, and who pays.

use std::time::Duration;

use ap_core::{
    AgentRef, Assumption, Plan, Preset, Role, Run, TaskSpec, unordered_overlaps, weaknesses,
};
use ap_drivers::{CostReports, Resolved};
use ap_store::State;
use ap_view::words;
use ap_view::words::masked;

use super::facts::fact;
use super::{Line, Tone, show, table, width};

/// More warnings of one kind than this would push the plan off the screen.
const MOST_WARNINGS: usize = 5;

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
pub fn proposal(state: &State, depth: Depth) -> Vec<Line> {
    let run = &state.run;
    let in_order = run.settings.preset == Preset::Dispatch;
    // What the Architect left out of the user's own plan is said in the architecture.
    let depth = if run.settings.plan_file.is_some() { Depth::Full } else { depth };
    let mut plan = run.plan();
    // The user has seen the work that a revision builds on.
    if run.revision_count() > 0 {
        let is_open = |id: &String| run.task(id).is_some_and(|task| !task.status.is_settled());
        plan.tasks.retain(|task| is_open(&task.id));
        plan.tasks.iter_mut().for_each(|task| task.depends_on.retain(is_open));
    }
    let dropped = run.tasks_dropped_by_revision().map(|task| task.spec.title.clone());
    let dropped = fact("Drops", Tone::Attention, dropped);
    [outline(&plan, in_order, depth), dropped, terms(state), warnings(&plan, &run.plan_weaknesses)]
        .concat()
}

/// A plan that belongs to no run.
pub fn preview(plan: &Plan) -> Vec<Line> {
    [outline(plan, false, Depth::Full), warnings(plan, &[])].concat()
}

fn outline(plan: &Plan, in_order: bool, depth: Depth) -> Vec<Line> {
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
    lines.extend(fact("Constraints", Tone::Plain, &brief.constraints));
    lines.extend(fact("Documents", Tone::Plain, &brief.documents));
    lines.extend(fact("Setup", Tone::Accent, brief.setup.iter().map(masked)));
    lines.extend(fact("Gates", Tone::Accent, brief.gates.iter().map(masked)));
    if brief.gates.is_empty() {
        lines.extend(fact(
            "Gates",
            Tone::Attention,
            ["no gates, so no tests run before a task lands"],
        ));
    }
    lines.extend(fact("Final gates", Tone::Accent, brief.final_gates.iter().map(masked)));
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
    match (spec.done, spec.delegate) {
        (true, _) => add("", Tone::Good, "done"),
        (false, false) => add("", Tone::Attention, "your step: the run waits for you to do it"),
        (false, true) => {}
    }
    if spec.verify_only && !spec.done {
        add("", Tone::Faint, "only verifies, so it needs no change");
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

/// What a run may do and spend, which is known before there is a plan.
pub fn terms(state: &State) -> Vec<Line> {
    let Run { settings, branch, round, .. } = &state.run;
    let review = if settings.review { "each reviewed" } else { "no review" };
    let attempts = words::counted(settings.attempts as usize, "attempt");
    let pace = format!("{} at a time, up to {attempts} each, {review}", settings.jobs);
    let cost_cap =
        settings.max_cost_usd.map_or("none".into(), |cap| match round.spent_before_usd {
            0.0 => words::dollars(cap),
            spent => {
                format!("{} more, {} in all", words::dollars(cap - spent), words::dollars(cap))
            }
        });
    let time_cap = settings.max_seconds.map(Duration::from_secs).map(words::duration);
    let merged = if settings.merge { ", then brought into your checkout" } else { "" };
    [
        fact("Your changes", Tone::Plain, ap_view::users_changes_lines(&state.run)),
        fact("Attached", Tone::Plain, ap_view::attachment_names(&state.run)),
        fact("Agents", Tone::Plain, agents(state)),
        fact("MCP servers", Tone::Plain, ap_view::mcp_lines(&settings.mcp)),
        fact("Tasks", Tone::Plain, [pace]),
        fact("Cost cap", Tone::Plain, [cost_cap].into_iter().chain(limits_of_cap(state))),
        fact("Time cap", Tone::Plain, time_cap),
        fact("Branch", Tone::Plain, branch.iter().map(|branch| format!("{branch}{merged}"))),
    ]
    .concat()
}

/// Names the agents that the cost cap cannot stop within one reply.
fn limits_of_cap(State { run, launch }: &State) -> impl Iterator<Item = String> {
    let agents = launch.agents.values().filter(|_| run.settings.max_cost_usd.is_some());
    agents.filter_map(|Resolved { name, cost_reports, .. }| match cost_reports {
        CostReports::AfterEachReply => None,
        CostReports::WhenAJobEnds => Some(format!(
            "{name} reports its cost only when a job ends, so each running job may pass the cap"
        )),
        CostReports::Never => Some(format!("{name} reports no cost, so the cap does not hold it")),
    })
}

/// Each agent once, with all that it does.
fn agents(State { run, launch }: &State) -> Vec<String> {
    let (settings, cast) = (&run.settings, &run.settings.cast);
    let plays = |role: &Role| match role {
        Role::Surveyor => !run.surveys.is_empty(),
        Role::Reviewer | Role::Auditor => settings.review,
        Role::Architect | Role::Implementer => true,
    };
    let roles = Role::ALL.into_iter().filter(plays).map(|role| (cast.playing(role), role.name()));
    let stand_ins = [
        (&cast.light, "simple tasks"),
        (&cast.middle, "normal tasks"),
        (&cast.fallback, "fallback"),
    ];
    let stand_ins = stand_ins.into_iter().filter_map(|(agent, part)| Some((agent.as_ref()?, part)));
    let mut parts: Vec<(&AgentRef, Vec<&str>)> = Vec::new();
    for (agent, part) in roles.chain(stand_ins) {
        match parts.iter_mut().find(|(known, _)| *known == agent) {
            Some((_, known)) => known.push(part),
            None => parts.push((agent, vec![part])),
        }
    }
    let described = parts.into_iter().map(|(agent, parts)| {
        let billing = launch.agents.get(&agent.name).map(|known| format!("\n  {}", known.billing));
        format!("{agent}: {}{}", parts.join(", "), billing.unwrap_or_default())
    });
    described.collect()
}

/// The Architect's plan comes with its weaknesses `known`; an imported or edited one does not.
fn warnings(plan: &Plan, known: &[String]) -> Vec<Line> {
    let weak = if known.is_empty() { weaknesses(plan, &[]) } else { known.to_vec() };
    let overlaps = unordered_overlaps(&plan.tasks).filter(|(a, b)| !a.done && !b.done);
    let overlaps =
        overlaps.map(|(a, b)| format!("{} and {} share a file, so they take turns", a.id, b.id));
    let weak = fact("Weaknesses", Tone::Attention, first_few(weak.into_iter()));
    [weak, fact("Overlaps", Tone::Attention, first_few(overlaps))].concat()
}

fn first_few(mut warnings: impl Iterator<Item = String>) -> Vec<String> {
    let mut few: Vec<String> = warnings.by_ref().take(MOST_WARNINGS).collect();
    few.extend(warnings.next().map(|_| "and more".into()));
    few
}
