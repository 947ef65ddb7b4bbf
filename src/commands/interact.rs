//! `ap interact`: answers and steering.

use anyhow::Result;
use ap_core::{Action, Answer, Request};

use super::Context;
use crate::exit::Exit;
use crate::terminal;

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
    /// Say that you have done the task yourself
    #[arg(long)]
    done: bool,
    /// End the run; what has landed stays on its branch
    #[arg(long)]
    abort: bool,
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

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    let answer = Answer {
        question: args.question,
        task: args.task,
        action: args.choice.action(),
        text: args.text.unwrap_or_default(),
    };
    let state = project.steer(home, Request::Answer(answer))?;
    home.wake_up_warning().into_iter().for_each(terminal::note);
    terminal::say(&state.run.orchestrator_notes);
    Ok(Exit::Done)
}
