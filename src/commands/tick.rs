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

fn wake(home: &Home, project: &Project) -> Result<Exit> {
    let due = |state: ap_store::State| state.run.should_run && state.has_work_now();
    if project.runner_is_alive() || !project.current().state()?.is_some_and(due) {
        return Ok(Exit::Done);
    }
    Ok(match terminal::run_unattended(home, project, WhenIdle::Return)? {
        Some(state) if !state.needs_runner() => Exit::of_run(&state.run),
        _ => Exit::Done,
    })
}
