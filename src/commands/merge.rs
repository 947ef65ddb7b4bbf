//! `ap merge`: brings the run's work into the user's checkout.

use anyhow::Result;
use ap_git::Merged;

use super::which_run::WhichRun;
use super::{Context, hand_over};
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { project, .. }: &Context, args: Args) -> Result<Exit> {
    let (_, run) = args.which.open(project)?;
    let repo = project.repository()?;
    let branch = hand_over::branch_with_work(&repo, &run)?;
    let merged = branch.merge_into_checkout()?;

    let (name, checked_out) = (branch.name(), repo.head()?.branch);
    let target = checked_out.as_deref().unwrap_or("your detached HEAD");
    terminal::say(match merged {
        Merged::AlreadyThere(_) => format!("Nothing to merge: {target} has all that has landed."),
        _ if target == name => format!("Brought {name} up to date."),
        Merged::FastForward(_) => format!("Merged {name} into {target}."),
        Merged::MergeCommit(_) => format!(
            "Merged {name} into {target} with a merge commit. The gates have not run on the two together."
        ),
    });
    hand_over::warn_unless_completed(project.view(&run));
    Ok(Exit::Done)
}
