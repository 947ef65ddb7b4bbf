//! `ap tick`: one wake-up.

use anyhow::Result;
use ap_engine::WhenIdle;
use ap_store::{Home, Project};

use super::Context;
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Wake the runs of all projects, each in the background
    #[arg(long, short)]
    all: bool,
}

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    if args.all { super::projects::tick(home) } else { wake(home, project) }
}

/// Queued goals run in this process too, since a scheduler may end whatever it leaves behind.
fn wake(home: &Home, project: &Project) -> Result<Exit> {
    let mut exit = Exit::Done;
    let due = |state: ap_store::State| project.has_work_now(&state);
    while !project.runner_is_alive() && project.current().state()?.is_some_and(due) {
        ap_engine::start_next_goal(home, project)?;
        match terminal::run_unattended(home, project, WhenIdle::Return)? {
            Some(state) if state.needs_runner() => break,
            Some(state) if exit == Exit::Done => exit = Exit::of_run(&state.run),
            Some(_) => {}
            None => break,
        }
    }
    Ok(exit)
}
