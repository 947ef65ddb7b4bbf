//! `ap resume`: goes on with a run, or follows it.

use std::time::Duration;

use anyhow::Result;
use ap_core::{Adjustment, Request};
use ap_engine::config::{parse_cost, parse_duration, parse_jobs};

use super::Context;
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Run in the background, where closing the terminal does no harm
    #[arg(long, short)]
    detach: bool,
    /// Stop waiting for a usage limit, as after a change of account
    #[arg(long)]
    now: bool,
    /// Change how many tasks may be in progress at once
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<usize>,
    /// Change the cap on the whole run's cost, in dollars
    #[arg(long, value_name = "USD", value_parser = parse_cost)]
    max_cost: Option<f64>,
    /// Change the cap on the whole run's working time, such as 90m or 8h
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    max_time: Option<Duration>,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let Context { home, project } = context;
    let state = project.state()?;
    if state.run.is_finished() {
        terminal::say(&state.run.orchestrator_notes);
        return Ok(Exit::of_run(&state.run));
    }
    let adjustment = Adjustment {
        jobs: args.jobs,
        max_cost_usd: args.max_cost,
        max_seconds: args.max_time.map(|time| time.as_secs()),
    };
    // First, or the run would meet its old cap again.
    if adjustment != Adjustment::default() {
        project.post(Request::Adjust(adjustment))?;
    }
    if args.now {
        project.try_agents_now(home)?;
    }
    project.post(Request::Resume)?;
    if args.detach { detach(context) } else { terminal::run_in_foreground(home, project) }
}

/// Leaves the run to a background runner.
pub fn detach(context: &Context) -> Result<Exit> {
    context.project.run_in_background(&context.home)?;
    context.home.wake_up_warning().into_iter().for_each(terminal::note);
    terminal::say("Running in the background. `ap status` shows how far it is.");
    Ok(Exit::Done)
}
