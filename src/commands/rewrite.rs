//! `ap sync` and `ap drop`, which both make the run's branch anew.

use std::time::Duration;

use anyhow::Result;
use ap_core::{Dependents, Request, Subject, Task};
use ap_engine::Sync;
use ap_store::{State, Timeline};

use super::Context;
use super::which_run::find_task;
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub struct SyncArgs {
    /// Run in the background, where closing the terminal does no harm
    #[arg(long, short)]
    detach: bool,
}

#[derive(clap::Args)]
pub struct DropArgs {
    /// The task's id, as `ap status` lists it
    task: String,
    /// Drop the tasks that depend on it too
    #[arg(long)]
    with_dependents: bool,
    /// Keep the tasks that depend on it; an Implementer mends any that no longer fits
    #[arg(long, conflicts_with = "with_dependents")]
    keep_dependents: bool,
    /// Run in the background, where closing the terminal does no harm
    #[arg(long, short)]
    detach: bool,
}

pub fn sync(context: &Context, args: SyncArgs) -> Result<Exit> {
    let said = match ap_engine::sync(&context.project)? {
        Sync::Needed(request) => return see_through(context, request, args.detach),
        Sync::UpToDate(name) => format!("The run is up to date with your {name}."),
        Sync::Merged(name) => format!("Nothing to do: {name} has all of the run's work."),
    };
    terminal::show_receipt(&context.project, &context.project.state()?, &said);
    Ok(Exit::Done)
}

pub fn drop_task(context: &Context, args: DropArgs) -> Result<Exit> {
    let run = context.project.state()?.run;
    let task = find_task(&run, &args.task)?.spec.id.clone();
    let needing: Vec<&str> = run.dependents_of(&task).into_iter().map(Task::id).collect();
    let dependents = match (args.with_dependents, args.keep_dependents) {
        (true, _) => Some(Dependents::Drop),
        (_, keep) => keep.then_some(Dependents::Keep),
    };
    if args.keep_dependents && !needing.is_empty() {
        terminal::note(format!("these tasks depend on {task}, and stay: {}", needing.join(", ")));
    }
    see_through(context, Request::Drop { task, dependents }, args.detach)
}

/// A run that had ended is run to its end again. One that is under way is left to go on once its
/// branch has moved.
fn see_through(context: &Context, request: Request, detach: bool) -> Result<Exit> {
    let Context { home, project } = context;
    let had_ended = project.state()?.run.is_finished();
    let mut timeline = Timeline::from_start(&project.current());
    timeline.read_new();
    let mut state = project.post(request)?;
    let id = state.run.id.clone();
    terminal::show_entries(&timeline.read_new());
    let exit = if had_ended && detach {
        super::resume::detach(context)?
    } else if had_ended {
        terminal::run_in_foreground(home, project)?
    } else {
        ap_ops::run_in_background(home, project)?;
        while !detach && is_rewriting(&state) && project.runner_is_alive() {
            std::thread::sleep(Duration::from_millis(50));
            state = project.state_of(&id)?;
        }
        conclude(context, &project.state_of(&id)?, &mut timeline)
    };
    match project.state_of(&id)?.run.rewrite_failure {
        Some(cause) => Err(anyhow::anyhow!("nothing was changed: {cause}")),
        None => Ok(exit),
    }
}

fn is_rewriting(State { run, .. }: &State) -> bool {
    let is_asked = run.questions.iter().any(|question| question.subject == Subject::Rewrite);
    run.rewrite.is_some() && !is_asked
}

fn conclude(Context { project, .. }: &Context, state: &State, timeline: &mut Timeline) -> Exit {
    terminal::show_entries(&timeline.read_new());
    let is_pending = state.run.rewrite.is_some();
    let said = match is_pending {
        true => "The branch changes when the run gets to it.",
        false if state.run.rewrite_failure.is_some() => "The branch is as it was.",
        false => "Done.",
    };
    terminal::show_receipt(project, state, said);
    if is_pending && !is_rewriting(state) { Exit::WaitingForUser } else { Exit::Done }
}
