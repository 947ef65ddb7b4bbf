//! `ap resume`: goes on with a run, or follows it.

use anyhow::Result;
use ap_core::{Phase, QueueTurn, Request};
use ap_ops::waking;

use super::Context;
use super::adjust::Adjustable;
use crate::exit::Exit;
use crate::terminal;

pub const HOW_TO_WATCH: &str =
    "`ap status` shows how far it is, `ap resume` watches it, `ap kill` pauses it.";

#[derive(clap::Args)]
pub struct Args {
    /// Run in the background, where closing the terminal does no harm
    #[arg(long, short)]
    detach: bool,
    /// Stop waiting for a usage limit or an outage, as after a change of account
    #[arg(long)]
    now: bool,
    #[command(flatten)]
    adjustable: Adjustable,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let Context { home, project } = context;
    if project.queue_turn(&project.state()?.run) != QueueTurn::Empty {
        project.change_queue(|queue, _| {
            queue.unpause();
            Ok(())
        })?;
        ap_engine::start_next_goal(home, project)?;
    }
    let state = project.state()?;
    if state.run.is_finished() {
        terminal::say(&state.run.orchestrator_notes);
        terminal::show_ending(project, &state);
        return Ok(Exit::of_run(&state.run));
    }
    // First, or the run would meet its old cap again.
    if let Some(adjustment) = args.adjustable.request() {
        project.post(adjustment)?;
    }
    if args.now {
        ap_ops::try_agents_now(home, project)?;
    }
    if !project.state()?.run.should_run {
        project.post(Request::Resume)?;
    }
    if args.detach { detach(context) } else { terminal::run_in_foreground(home, project) }
}

/// Leaves the run to a background runner, unless it cannot move without its user.
pub fn detach(Context { home, project }: &Context) -> Result<Exit> {
    let state = project.state()?;
    if !state.needs_runner() {
        return terminal::run_in_foreground(home, project);
    }
    ap_ops::run_in_background(home, project)?;
    waking::warning(home).into_iter().for_each(terminal::note);
    let will_ask = state.run.phase < Phase::Approval && !state.run.settings.auto_approve;
    let until = if will_ask { ", until it needs your approval" } else { "" };
    terminal::say(format!("Running in the background{until}."));
    terminal::say(HOW_TO_WATCH);
    Ok(Exit::Done)
}
