//! The commands that make sense next.

use ap_core::{Delivery, Phase, Question, Run, Status, Task, TaskStatus};
use ap_store::{Project, State};

use super::facts::labelled;
use super::{Line, Tone, table};

pub fn next_steps(project: &Project, state: &State) -> Vec<Line> {
    // It is long and explains itself, so it does not set the width of the others' column.
    let answer = state.run.questions.first().map(|first| answer(&state.run, first));
    let others = commands(project, state).into_iter();
    steps(
        answer.map(|command| format!("ap {command}")),
        others.map(|(command, purpose)| (format!("ap {command}"), purpose)),
    )
}

/// Commands to type: one that stands alone, and then a table of others with their purposes.
pub fn steps(
    first: Option<String>,
    others: impl IntoIterator<Item = (String, &'static str)>,
) -> Vec<Line> {
    let typed = |command| Line::of(Tone::Accent, command);
    let row = |(command, purpose)| [typed(command), Line::of(Tone::Faint, purpose)];
    let lines = first.map(typed).into_iter().chain(table(others.into_iter().map(row)));
    let labels = ["Next"].into_iter().chain(std::iter::repeat(""));
    labels.zip(lines).map(|(label, step)| labelled(label).join(step)).collect()
}

/// Each without its `ap`, and with what it is for.
fn commands(project: &Project, state: &State) -> Vec<(String, &'static str)> {
    let run = &state.run;
    let mut commands = match run.phase {
        Phase::Ended => return after_the_end(run),
        Phase::Approval => vec![
            ("interact --approve".into(), "start building"),
            ("interact \"COMMENT\"".into(), "have the plan revised"),
            ("plan show".into(), "read it in full; `ap plan edit` changes it"),
        ],
        _ => Vec::new(),
    };
    if let Some(pause) = run.pause {
        commands.push((ap_view::way_on(pause).into(), "go on"));
    } else if state.needs_runner() {
        let alive = project.runner_is_alive();
        let purpose =
            if alive { "watch it; `ap kill` pauses it" } else { "go on; nothing is running it" };
        commands.push(("resume".into(), purpose));
    }
    commands
}

fn answer(run: &Run, question: &Question) -> String {
    let which =
        if run.questions.len() > 1 { format!(" -q {}", question.id) } else { String::new() };
    let flags: Vec<String> = question.actions.iter().map(|a| format!("--{}", a.name())).collect();
    format!("interact{which} [{}] [TEXT]", flags.join("|"))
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
