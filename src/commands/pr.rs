//! `ap pr`: pushes the run's branch, and opens or updates its pull request.

use anyhow::Result;
use ap_forge::Options;

use super::which_run::WhichRun;
use super::{Context, hand_over};
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The branch to merge into [default: yours if the remote has it, else the remote's default]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Open it as a draft, as is always done for a run that is not completed
    #[arg(long)]
    draft: bool,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { project, .. }: &Context, args: Args) -> Result<Exit> {
    let (_, run) = args.which.open(project)?;
    let options = Options { base: args.base, draft: args.draft };
    let published = ap_forge::publish(project, &run, options)?;
    published.notes.iter().for_each(terminal::note);
    hand_over::warn_unless_completed(project.view(&run));
    terminal::say(format!("Pushed {} to {}.", published.branch, published.remote));
    let done = if published.is_new { "Opened" } else { "Updated" };
    terminal::say(format!("{done} {}", published.url));
    terminal::show_next(&[
        ("revise \"TEXT\"", "have it changed; `ap pr` then updates the request"),
        ("setup \"GOAL\"", "start a new run"),
    ]);
    Ok(Exit::Done)
}
