//! `ap interact`: answers and steering.

use anyhow::Result;
use ap_core::{Action, Answer, Issued, Phase, Request, Run, Task};
use ap_ops::waking;
use ap_store::State;

use super::Context;
use super::adjust::Adjustable;
use crate::exit::{Exit, refusal};
use crate::terminal::{self, Dialogue};

#[derive(clap::Args)]
pub struct Args {
    /// Your answer. Alone it means "try again with this", or "revise the plan like this"
    text: Option<String>,
    /// The question to answer, if several are open
    #[arg(long, short, value_name = "ID", conflicts_with = "task")]
    question: Option<String>,
    /// The task to steer, whether or not it has asked anything
    #[arg(long, short, value_name = "ID")]
    task: Option<String>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    adjustable: Adjustable,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Choice {
    /// Approve the plan, or accept the work as it is
    #[arg(long)]
    approve: bool,
    /// Try again, with TEXT as advice
    #[arg(long)]
    retry: bool,
    /// Have the Architect plan it anew
    #[arg(long)]
    replan: bool,
    /// Give the task up; tasks that need it are blocked
    #[arg(long)]
    skip: bool,
    /// Say that you have done the task yourself; your files from `ap open` go through the gates
    #[arg(long)]
    done: bool,
    /// End the run; what has landed stays on its branch
    #[arg(long)]
    abort: bool,
    /// Give TEXT to the next agents, of one --task or of all; nothing is interrupted
    #[arg(long, requires = "text", conflicts_with = "question")]
    note: bool,
}

impl Choice {
    fn action(&self) -> Option<Action> {
        let flags = [
            (self.approve, Action::Approve),
            (self.retry, Action::Retry),
            (self.replan, Action::Replan),
            (self.skip, Action::Skip),
            (self.done, Action::Done),
            (self.abort, Action::Abort),
        ];
        flags.into_iter().find_map(|(given, action)| given.then_some(action))
    }
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let Context { home, project } = context;
    let Args { text, question, task, choice, adjustable } = args;
    let says_something = text.is_some() || choice.action().is_some();
    let adjustment = adjustable.request();
    if !says_something && task.is_some() {
        return Err(refusal(
            "say what to do with the task: --retry, --skip, --done, --replan or --note",
        ));
    }
    if !says_something && adjustment.is_none() {
        return ask(context, question.as_deref());
    }
    let (text, action) = (text.unwrap_or_default(), choice.action());
    let request = if choice.note {
        Request::Note { task, text }
    } else {
        Request::Answer(Answer { work_elsewhere: None, question, task, action, text })
    };
    let Run { id: run, issued: Issued { job: jobs_before, .. }, .. } = project.state()?.run;
    // A new cap goes first, or the run would meet the old one on its way.
    for request in adjustment.into_iter().chain(says_something.then_some(request)) {
        ap_ops::steer(home, project, request)?;
    }
    let state = project.state_of(&run)?;
    let elsewhere = state
        .run
        .questions
        .iter()
        .find(|it| matches!(it.reason, ap_core::Reason::WorkElsewhere { .. }));
    if let Some(question) = elsewhere.filter(|_| action == Some(Action::Done)) {
        terminal::say(ap_view::question_text(question));
        return Ok(Exit::WaitingForUser);
    }
    let is_being_handed_in =
        |task: &Task| task.latest().is_some_and(|it| it.by_user && it.job > jobs_before);
    let what_happened = match action {
        _ if !says_something => "The settings are changed.",
        _ if choice.note => "Noted, for the agents that start from now on.",
        Some(Action::Done) if state.run.tasks.iter().any(is_being_handed_in) => {
            "Your files are handed in, and land if they pass the gates."
        }
        Some(Action::Approve) => "Approved.",
        Some(Action::Skip) => "Skipped.",
        Some(Action::Abort) => "Whatever has landed stays on the run's branch.",
        _ => "Answered.",
    };
    conclude(context, &state, what_happened)
}

/// Without a terminal it only shows what is open.
fn ask(context: &Context, question: Option<&str>) -> Result<Exit> {
    let Context { home, project } = context;
    let mut state = project.state()?;
    if let Some(id) = question.filter(|_| !is_open(&state, question)) {
        return Err(refusal(format!(
            "question {id:?} is not open; `ap status` lists those that are"
        )));
    }
    if !is_open(&state, question) {
        return conclude(context, &state, "Nothing waits for an answer.");
    }
    let dialogue = Dialogue { project, send: &|request| ap_ops::steer(home, project, request) };
    while terminal::is_interactive() && dialogue.ask(&state, question)? {
        state = project.state_of(&state.run.id)?;
        // An edited plan is shown again; a question that was put off is not.
        if state.run.phase != Phase::Approval {
            return conclude(context, &state, "Answered.");
        }
    }
    if terminal::is_interactive() {
        terminal::say("It stays open; `ap interact` asks again.");
    } else {
        terminal::show_ending(project, &state);
    }
    Ok(Exit::WaitingForUser)
}

fn is_open(State { run, .. }: &State, question: Option<&str>) -> bool {
    match question {
        Some(id) => run.questions.iter().any(|open| open.id == id),
        None => run.phase == Phase::Approval || !run.questions.is_empty(),
    }
}

fn conclude(
    Context { home, project }: &Context,
    state: &State,
    what_happened: &str,
) -> Result<Exit> {
    waking::warning(home).into_iter().for_each(terminal::note);
    terminal::show_receipt(project, state, what_happened);
    terminal::announce_next_run(project, &state.run.id);
    Ok(Exit::Done)
}
