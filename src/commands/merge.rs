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

pub fn run(Context { home, project }: &Context, args: Args) -> Result<Exit> {
    let (folder, run) = args.which.or_last_unmerged(project)?.open(project)?;
    let state = folder.state()?.ok_or_else(|| ap_store::Error::NoRun(project.root().into()))?;
    let current = project.state()?.run.id;
    let repo = project.repository()?;
    let branch = ap_store::branch_with_work(&repo, &run)?;
    let merged = ap_engine::merge(home, project, &state, &branch)?.map_err(anyhow::Error::msg)?;

    let (name, checked_out) = (branch.name(), repo.head()?.branch);
    let target = checked_out.as_deref().unwrap_or("your detached HEAD");
    terminal::say(match merged {
        Merged::AlreadyThere(_) => format!("Nothing to merge: {target} has all that has landed."),
        _ if target == name => format!("Brought {name} up to date."),
        Merged::FastForward(_) => format!("Merged {name} into {target}."),
        Merged::MergeCommit(_) if run.brief.gates.is_empty() => format!(
            "Merged {name} into {target} with a merge commit. There are no gates to try the two together."
        ),
        Merged::MergeCommit(_) => format!(
            "Merged {name} into {target} with a merge commit, after running the gates on it."
        ),
    });
    hand_over::warn_unless_completed(project.view(&run));
    terminal::announce_next_run(project, &current);
    super::unmerged::show_steps_after_merging(project, &run)?;
    Ok(Exit::Done)
}
