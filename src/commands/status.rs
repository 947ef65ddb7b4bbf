//! `ap status`: where a run stands.

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args, Default)]
pub struct Args {
    /// List every project that has had a run
    #[arg(long, short)]
    all: bool,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    if args.all {
        return super::projects::status(home, args.json);
    }
    // A script that asks about this folder must not be given a list in place of a run.
    if !args.json && project.current().state()?.is_none() && !home.projects()?.is_empty() {
        terminal::say("There is no run here. These projects have one:");
        return super::projects::status(home, false);
    }
    let state = project.state()?;
    if args.json {
        terminal::json(&project.status(&state))?;
    } else {
        terminal::show_status(project, &state);
    }
    Ok(Exit::Done)
}
