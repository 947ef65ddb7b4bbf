//! A plan as the user approves it: its tasks, every command that it runs, and who pays.

mod changes;
mod terms;

use ap_core::{Brief, Plan, Run, TaskSpec, unordered_overlaps, weaknesses};

use crate::Tone;
use crate::words::masked;

pub use terms::{Agents, terms};

/// More warnings of one kind than this would push the plan off the screen.
const MOST_WARNINGS: usize = 5;

pub struct Proposal {
    /// With only the tasks that the user is asked about.
    pub plan: Plan,
    /// What the Architect's last revision changed, one line for each change.
    pub changes: Vec<String>,
    /// All that holds beside the tasks, in the order in which it is shown.
    pub facts: Vec<Fact>,
}

/// One without values is not shown.
pub struct Fact {
    pub label: &'static str,
    pub kind: FactKind,
    pub values: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FactKind {
    Plain,
    Commands,
    Warning,
}

fn fact(label: &'static str, kind: FactKind, values: impl IntoIterator<Item: ToString>) -> Fact {
    Fact { label, kind, values: values.into_iter().map(|value| value.to_string()).collect() }
}

impl Proposal {
    pub fn of_run(run: &Run, agents: &Agents) -> Self {
        let mut plan = run.plan();
        let before = run.plan_before_revision.as_ref();
        let changes = before.map(|before| changes::between(before, &plan)).unwrap_or_default();
        // The user has seen the work that `ap revise` builds on.
        if run.revision_count() > 0 {
            let is_open = |id: &String| run.task(id).is_some_and(|task| !task.status.is_settled());
            plan.tasks.retain(|task| is_open(&task.id));
            plan.tasks.iter_mut().for_each(|task| task.depends_on.retain(is_open));
        }
        let mut facts = of_brief(&plan.brief);
        let mended = run.learning.changes.iter().map(crate::change_text);
        facts.push(fact("Changed", FactKind::Plain, mended));
        let dropped = run.tasks_dropped_by_revision().map(|task| &task.spec.title);
        facts.push(fact("Drops", FactKind::Warning, dropped));
        facts.extend(terms(run, agents));
        facts.extend(warnings(&plan, &run.plan_weaknesses));
        Self { plan, changes, facts }
    }

    /// A plan that belongs to no run.
    pub fn of_plan(plan: Plan) -> Self {
        let facts = of_brief(&plan.brief).into_iter().chain(warnings(&plan, &[])).collect();
        Self { plan, changes: Vec::new(), facts }
    }
}

/// What sets a task apart from one that an agent builds, if anything does.
pub fn task_remark(spec: &TaskSpec) -> Option<(Tone, &'static str)> {
    if spec.done {
        Some((Tone::Good, "done"))
    } else if !spec.delegate {
        Some((Tone::Asks, "your step: the run waits for you to do it"))
    } else {
        spec.verify_only.then_some((Tone::Idle, "only verifies, so it needs no change"))
    }
}

fn of_brief(brief: &Brief) -> Vec<Fact> {
    let commands =
        |label, lines: &[String]| fact(label, FactKind::Commands, lines.iter().map(masked));
    let gates = if brief.gates.is_empty() {
        fact("Gates", FactKind::Warning, ["no gates, so no tests run before a task lands"])
    } else {
        commands("Gates", &brief.gates)
    };
    vec![
        fact("Constraints", FactKind::Plain, &brief.constraints),
        fact("Documents", FactKind::Plain, &brief.documents),
        commands("Setup", &brief.setup),
        gates,
        commands("Final gates", &brief.final_gates),
    ]
}

/// The Architect's plan comes with its weaknesses `known`; an imported or edited one does not.
fn warnings(plan: &Plan, known: &[String]) -> [Fact; 2] {
    let weak = if known.is_empty() { weaknesses(plan, &[]) } else { known.to_vec() };
    let overlaps = unordered_overlaps(&plan.tasks).filter(|(a, b)| !a.done && !b.done);
    let overlaps =
        overlaps.map(|(a, b)| format!("{} and {} share a file, so they take turns", a.id, b.id));
    let weak = fact("Weaknesses", FactKind::Warning, first_few(weak.into_iter()));
    [weak, fact("Overlaps", FactKind::Warning, first_few(overlaps))]
}

fn first_few(mut warnings: impl Iterator<Item = String>) -> Vec<String> {
    let mut few: Vec<String> = warnings.by_ref().take(MOST_WARNINGS).collect();
    few.extend(warnings.next().map(|_| "and more".into()));
    few
}
