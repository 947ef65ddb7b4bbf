//! `ap queue`: the goals that wait for the run to end.

use anyhow::Result;
use ap_core::GoalId;
use ap_engine::{Start, Submitted};
use ap_ops::waking;
use ap_store::Error;
use ap_view::QueueView;

use super::Context;
use crate::exit::Exit;
use crate::terminal::{self, Line, Tone, say};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the goals in the order in which they start; the default
    List,
    /// Take goals out of the queue
    #[command(visible_alias = "rm")]
    Remove {
        /// The numbers that `ap queue` shows
        #[arg(value_name = "ID", required = true)]
        ids: Vec<GoalId>,
    },
    /// Let the next goal start after a pause, a refused merge or a failed start
    Start,
}

pub fn run(context: &Context, args: Args) -> Result<Exit> {
    let Context { home, project } = context;
    let before = project.state()?.run.id;
    let mut receipts = Vec::new();
    match args.action.unwrap_or(Action::List) {
        Action::List => return show(context, args.json),
        Action::Remove { ids } => project.change_queue(|queue, _| {
            ids.iter().try_for_each(|&id| {
                let absent = format!("no goal {id} is waiting; `ap queue` lists those that are");
                let goal = queue.remove(id).ok_or(Error::Refused(absent))?;
                receipts.push(format!("Removed goal {id}: {}", goal.title));
                Ok(())
            })
        })?,
        Action::Start => project.change_queue(|queue, run| {
            queue.release(run);
            Ok(())
        })?,
    }
    ap_ops::tend_queue(home, project)?;
    // If this fails, the wake-up finds nothing to do and tries again.
    let _ = waking::retire(home);
    if !args.json {
        receipts.iter().for_each(say);
        terminal::announce_next_run(project, &before);
    }
    show(context, args.json)
}

/// `ap setup --queue`.
pub fn add(context: &Context, start: Start) -> Result<Exit> {
    let Context { home, project } = context;
    let will_ask = !start.approve;
    let unmerged = super::unmerged::before_starting(project, false)?;
    let Submitted { notices, queued_as } = ap_engine::start_or_queue(home, project, start)?;
    notices.iter().chain(&waking::warning(home)).for_each(terminal::note);
    if will_ask {
        terminal::note("without --yes, its plan will wait for your approval and hold the queue");
    }
    let Some(id) = queued_as else {
        unmerged.iter().for_each(terminal::note);
        say("No run was in the way, so the goal has started in the background.");
        say(super::resume::HOW_TO_WATCH);
        return Ok(Exit::Done);
    };
    say(format!("Queued as goal {id}."));
    show(context, false)
}

fn show(Context { project, .. }: &Context, json: bool) -> Result<Exit> {
    let run = project.state()?.run;
    let view = QueueView::new(&project.queue(&run)?, &run);
    if json {
        terminal::json(&view)?;
        return Ok(Exit::Done);
    }
    let rows = view
        .goals
        .iter()
        .map(|goal| [Line::of(Tone::Accent, format!("  {}", goal.id)), Line::plain(&goal.title)]);
    terminal::show(terminal::table(rows).into_iter().map(|line| line.cut(terminal::width())));
    say(view.text.as_deref().unwrap_or("No goal is queued."));
    let mut steps = vec![("setup --queue --yes \"GOAL\"", "queue a goal")];
    steps.extend(view.text.map(|_| ("queue remove ID", "take one out")));
    terminal::show_next(&steps);
    Ok(Exit::Done)
}
