//! What each role learns of the run. What is not picked here cannot reach its prompt.

use std::collections::HashSet;

use ap_core::{
    Attempt, CommandResult, Planning, Preset, Purpose, Rejection, Review, Role, Run, Task,
    TaskStatus, Verdict, Work,
};
use ap_files::text::{one_line, shortened};
use ap_store::notes::Section;
use serde::Serialize;

use super::Briefing;

const SUMMARY_BYTES: usize = 400;
/// For the summaries of a task's dependencies.
const DEPENDENCIES_BYTES: usize = 12 << 10;
/// Other recent work is told of only while all the summaries together stay within this.
const RECENT_BYTES: usize = 1_500;
/// For the choices that other tasks of the run have made.
const DECISIONS_BYTES: usize = 2 << 10;
const OLDER_FINDINGS_BYTES: usize = 8 << 10;
const LIST_BYTES: usize = 2 << 10;
const MOST_OTHER_TASKS: usize = 12;
const OTHER_TASKS_BYTES: usize = 600;
const MOST_MINOR_FINDINGS: usize = 40;

/// Gives an excerpt of the log with this name.
type ReadLog<'a> = &'a dyn Fn(&str) -> String;

#[derive(Serialize)]
struct Trouble {
    what: String,
    outputs: Vec<Output>,
}

#[derive(Serialize)]
struct Output {
    command: String,
    text: String,
}

pub(crate) fn surveyor(run: &Run, section: Section) -> Briefing {
    let goal = (section == Section::GoalArea).then_some(&run.goal);
    Briefing::new(Role::Surveyor, run)
        .with("aspect", section.title())
        .with("goal", goal)
        .with("old_notes", ())
}

pub(crate) fn architect(run: &Run, planning: &Planning, read_log: ReadLog) -> Briefing {
    let stuck = match &planning.purpose {
        Purpose::Replan { tasks } => tasks.iter().filter_map(|id| run.task(id)).collect(),
        Purpose::Start | Purpose::Fix | Purpose::Revision => Vec::new(),
    };
    let stuck = stuck.into_iter().map(|task| {
        let notes: Vec<_> = task.notes.iter().map(|note| &note.text).collect();
        (task.id(), troubles(task.history.iter().rev(), read_log), notes)
    });
    let results = run.ending.results.as_deref().unwrap_or_default();
    let audit = run.ending.audits.last().filter(|_| !results.iter().any(CommandResult::blocks));
    let (chosen, detected) = (&run.settings.chosen, &run.settings.detected);
    Briefing::new(Role::Architect, run)
        .with("purpose", &planning.purpose)
        .with("dispatch", run.settings.preset == Preset::Dispatch)
        .with("converts", run.settings.plan_file.is_some())
        .with("jobs", run.settings.jobs)
        .with("implementer", &run.settings.cast.implementer)
        .with("eco", run.settings.eco)
        .with("new_project", run.settings.new_project)
        .with(
            "commands",
            [
                ("setup", &chosen.setup, &detected.setup),
                ("gates", &chosen.gates, &detected.gates),
                ("final_gates", &chosen.final_gates, &detected.final_gates),
            ],
        )
        .with("remembered", run.settings.known.are_remembered)
        .with("misses_tests", run.settings.known.misses_tests)
        .with("plan", (!run.tasks.is_empty()).then(|| json(&run.plan())))
        .with("landed", landed(run).map(summary).collect::<Vec<_>>())
        .with(
            "unfinished",
            run.tasks
                .iter()
                .filter(|task| task.status != TaskStatus::Completed)
                .map(|task| json(&task.spec))
                .collect::<Vec<_>>(),
        )
        .with("plans_revision", planning.purpose == Purpose::Revision)
        .with(
            "given_up",
            Vec::from_iter(run.tasks.iter().filter(|it| it.status.is_given_up()).map(Task::id)),
        )
        .with(
            "refused",
            run.open_revision
                .as_ref()
                .filter(|it| !it.refused_tasks.is_empty())
                .map(|it| json(&it.refused_tasks)),
        )
        .with("stuck", stuck.collect::<Vec<_>>())
        .with("failures", outputs(results, read_log))
        .with("missing", audit.map(Review::objections))
        .with("comments", &planning.comments)
        .with("faults", &planning.tries.faults)
        .with("draft", planning.draft.as_ref().map(json))
}

/// The Architect, when it is asked only about the project's commands.
pub(crate) fn command_finder(
    run: &Run,
    request: &ap_core::CommandRequest,
    read_log: ReadLog,
) -> Briefing {
    let learning = &run.learning;
    let lists = ap_core::CommandList::ALL
        .map(|it| (it.name(), run.brief.list(it), learning.open.contains(&it)));
    let failures = request.failures.iter().map(|it| (&it.command, &it.failure, read_log(&it.log)));
    Briefing { template: "commands", ..Briefing::new(Role::Architect, run) }
        .with("lists", lists)
        .with("changes", Vec::from_iter(learning.changes.iter().map(ap_view::change_text)))
        .with("failures", Vec::from_iter(failures))
        .with("advice", &learning.advice)
        .with("faults", &request.tries.faults)
}

pub(crate) fn implementer(run: &Run, task: &Task, read_log: ReadLog) -> Briefing {
    let dispatch = run.settings.preset == Preset::Dispatch;
    let needed = |other: &&Task| dispatch || task.spec.depends_on.contains(&other.spec.id);
    let (dependencies, mut others): (Vec<&Task>, Vec<&Task>) =
        landed(run).chain(run.unlanded_below(task)).partition(needed);
    others.sort_by_key(|other| std::cmp::Reverse(other.latest().map(|attempt| attempt.job)));
    let decisions = dependencies.iter().chain(&others).flat_map(|task| task.decisions());
    let decisions = first_within(decisions.map(one_line), DECISIONS_BYTES);
    let mut used = 0;
    let mut within = |tasks: Vec<&Task>, budget: usize| -> Vec<String> {
        let fits = |line: &String| {
            used += line.len() + 3;
            used <= budget
        };
        tasks.into_iter().map(summary).take_while(fits).collect()
    };
    let commands = run.commands_for(&Work::Check { task: task.spec.id.clone() });
    Briefing::new(Role::Implementer, run)
        .with("task", &task.spec)
        .with(
            "notes",
            task.notes.iter().map(|note| (&note.answers, &note.text)).collect::<Vec<_>>(),
        )
        .with("alone", run.tasks.len() == 1)
        .with("others", other_tasks(run, task))
        .with("commands", commands.iter().map(|it| (&it.line, it.excused)).collect::<Vec<_>>())
        .with(
            "final_gates",
            Vec::from_iter(
                run.brief
                    .final_gates
                    .iter()
                    .filter(|gate| commands.iter().all(|it| it.line != **gate)),
            ),
        )
        .with("dependencies", within(dependencies, DEPENDENCIES_BYTES))
        .with("recent", within(others, RECENT_BYTES))
        .with("decisions", decisions)
        .with("troubles", troubles(task.earlier(), read_log))
        .with("older_findings", older_findings(task))
        .with("has_landed_before", task.earlier_commit.is_some())
        .with("carried", task.carry.is_some())
}

/// Takes nothing from the Implementer's report, nor the questions that it asked.
pub(crate) fn reviewer(
    run: &Run,
    task: &Task,
    prefix: &str,
    read_log: ReadLog,
) -> Option<Briefing> {
    let attempt = task.latest()?;
    let results = attempt.checks.iter().flatten().map(|result| {
        let mut known =
            attempt.failures_on_base.iter().chain(&run.later_failures).chain(&run.baseline);
        let before = known.find(|it| it.command == result.command).map(|it| read_log(&it.log));
        let outputs =
            (!result.passed()).then(|| [before.unwrap_or_default(), read_log(&result.log)]);
        (&result.command, result.ran_no_test(), outputs)
    });
    let briefing = Briefing::new(Role::Reviewer, run)
        .with("has_landed_before", task.earlier_commit.is_some())
        .with("task", &task.spec)
        .with("notes", task.notes.iter().map(|note| ((), &note.text)).collect::<Vec<_>>())
        .with("results", results.collect::<Vec<_>>())
        .with("strays", shortened(&task.stray_files(prefix).join(", "), LIST_BYTES))
        .with("alone", run.tasks.len() == 1)
        .with("others", other_tasks(run, task))
        .with("minutes", minutes(run.judging_time(Some(task))))
        .with("flags", attempt.inspection.flags.iter().map(ToString::to_string).collect::<Vec<_>>())
        .with("old_code", &attempt.old_code)
        .with("inline_tests", &attempt.inspection.tests.inline)
        .with("earlier_findings", task.last_reviewed().and_then(Attempt::objections))
        .with("faults", &attempt.review_tries.faults);
    Some(briefing)
}

pub(crate) fn auditor(run: &Run) -> Briefing {
    let reviews = run.tasks.iter().filter_map(|task| task.latest()?.review.as_ref());
    let minor = reviews.flat_map(Review::minor).take(MOST_MINOR_FINDINGS).map(ToString::to_string);
    let agreed =
        run.tasks.iter().filter(|task| task.completed_by_user).map(|task| &task.spec.title);
    let task_notes = run
        .tasks
        .iter()
        .flat_map(|task| task.notes.iter().map(|note| (&task.spec.title, &note.text)));
    let asked = run
        .tasks
        .iter()
        .filter(|task| !task.spec.done && !task.dropped_by_user)
        .map(|task| &task.spec);
    Briefing::new(Role::Auditor, run)
        .with("asked", run.goal.is_empty().then(|| asked.collect::<Vec<_>>()))
        .with("minutes", minutes(run.judging_time(None)))
        .with("done_by_user", agreed.collect::<Vec<_>>())
        .with("task_notes", task_notes.collect::<Vec<_>>())
        .with("minor_findings", minor.collect::<Vec<_>>())
        .with("earlier_findings", run.ending.audits.last().map(Review::objections))
        .with("faults", &run.ending.audit_tries.faults)
}

fn minutes(time: std::time::Duration) -> String {
    ap_core::counted((time.as_secs() as usize + 30) / 60, "minute")
}

/// Who owns what, so that a task that sees the whole goal keeps to its own part of it.
fn other_tasks(run: &Run, task: &Task) -> String {
    let others =
        run.tasks.iter().filter(|other| other.id() != task.id() && !other.status.is_settled());
    let titles: Vec<&str> = others.take(MOST_OTHER_TASKS).map(|other| &*other.spec.title).collect();
    shortened(&titles.join("; "), OTHER_TASKS_BYTES)
}

fn landed(run: &Run) -> impl Iterator<Item = &Task> {
    run.tasks.iter().filter(|task| task.status == TaskStatus::Completed && !task.dropped_by_user)
}

fn summary(task: &Task) -> String {
    let report =
        task.latest().filter(|attempt| attempt.rejection.is_none()).and_then(|a| a.report.as_ref());
    let said = report.map_or("", |report| &report.summary);
    shortened(&one_line(&format!("{} ({}). {said}", task.spec.title, task.id())), SUMMARY_BYTES)
}

/// Newest first: back to the last attempt that was judged, and any review that still stands.
fn troubles<'a>(attempts: impl Iterator<Item = &'a Attempt>, read_log: ReadLog) -> Vec<Trouble> {
    let mut troubles = Vec::new();
    let (mut judged, mut last_kind) = (false, None);
    for attempt in attempts {
        let Some(rejection) = &attempt.rejection else { continue };
        let standing =
            attempt.review.as_ref().is_some_and(|review| review.verdict != Verdict::Pass);
        let repeats = last_kind.replace(std::mem::discriminant(rejection))
            == Some(std::mem::discriminant(rejection));
        if standing || !(judged || repeats) {
            let failures = match rejection {
                Rejection::Commands { failures } | Rejection::FailedTogether { failures } => {
                    &failures[..]
                }
                _ => &[],
            };
            troubles.push(Trouble {
                what: rejection.to_string(),
                outputs: outputs(failures, read_log),
            });
        }
        if attempt.review.is_some() {
            break;
        }
        judged |=
            !matches!(rejection, Rejection::Interrupted { .. } | Rejection::AgentFailed { .. });
    }
    troubles
}

/// What was found in the rounds before the last review, which [`troubles`] stops at. A mend of one
/// finding can bring an older one back.
fn older_findings(task: &Task) -> Vec<String> {
    let mut rounds = task.earlier().filter_map(Attempt::objections);
    let mut told: HashSet<String> = rounds.next().into_iter().flatten().collect();
    first_within(rounds.flatten().filter(|it| told.insert(it.clone())), OLDER_FINDINGS_BYTES)
}

fn first_within(lines: impl Iterator<Item = String>, bytes: usize) -> Vec<String> {
    let mut used = 0;
    let lines = lines.map(|line| shortened(&line, bytes / 4));
    let fits = |line: &String| {
        used += line.len();
        used <= bytes
    };
    lines.take_while(fits).collect()
}

fn outputs(results: &[CommandResult], read_log: ReadLog) -> Vec<Output> {
    let output = |result: &CommandResult| Output {
        command: result.command.clone(),
        text: read_log(&result.log),
    };
    results.iter().filter(|result| result.blocks()).map(output).collect()
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
