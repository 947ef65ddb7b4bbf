//! The commands that make sense next.

use ap_core::{Delivery, Phase, Question, Run, Status, Task, TaskStatus};
use ap_engine::{Project, State};

use super::facts::labelled;
use super::{Line, Tone, table};

pub fn next_steps(project: &Project, state: &State) -> Vec<Line> {
    let steps = commands(project, state).into_iter().map(|(command, purpose)| {
        [Line::of(Tone::Accent, format!("ap {command}")), Line::of(Tone::Faint, purpose)]
    });
    let labels = ["Next"].into_iter().chain(std::iter::repeat(""));
    labels.zip(table(steps)).map(|(label, step)| labelled(label).join(step)).collect()
}

/// Each without its `ap`, and with what it is for.
fn commands(project: &Project, state: &State) -> Vec<(String, &'static str)> {
    let run = &state.run;
    let mut commands = match run.status {
        Status::Completed | Status::Failed => return after_the_end(run),
        _ if run.phase == Phase::Approval => vec![
            ("interact --approve".into(), "start building"),
            ("interact \"COMMENT\"".into(), "have the plan revised"),
            ("plan show".into(), "read it in full; `ap plan edit` changes it"),
        ],
        _ => run.questions.first().map(|first| answers(run, first)).unwrap_or_default(),
    };
    if let Some(pause) = run.pause {
        commands.push((pause.way_on().into(), "go on"));
    } else if project.runner_is_alive() {
        commands.push(("resume".into(), "watch it run; `ap kill` pauses it"));
    } else if state.needs_runner() {
        commands.push(("resume".into(), "go on; nothing is running it"));
    }
    commands
}

fn answers(run: &Run, question: &Question) -> Vec<(String, &'static str)> {
    let which =
        if run.questions.len() > 1 { format!(" -q {}", question.id) } else { String::new() };
    let flags: Vec<String> = question.actions.iter().map(|a| format!("--{}", a.name())).collect();
    vec![(format!("interact{which} [{}] [TEXT]", flags.join("|")), "")]
}

fn after_the_end(run: &Run) -> Vec<(String, &'static str)> {
    if run.tasks.is_empty() || run.ending.aborted && run.tip == run.base {
        return vec![("setup \"GOAL\"".into(), "start a new run")];
    }
    let mut commands = vec![("report".into(), "what was done, and where to look first")];
    if run.tip != run.base {
        commands.push(("diff".into(), "what changed"));
    }
    let stuck = |task: &&Task| matches!(task.status, TaskStatus::Failed | TaskStatus::Skipped);
    if let Some(task) = run.tasks.iter().find(stuck).filter(|_| !run.ending.aborted) {
        commands.push((format!("interact --task {} --retry", task.id()), "try it again"));
    }
    let waits = run.status == Status::Completed && run.ending.delivery != Some(Delivery::Merged);
    if waits && run.tip != run.base {
        commands.push(("merge".into(), "bring it into your branch; or `ap pr`"));
    }
    commands
}
