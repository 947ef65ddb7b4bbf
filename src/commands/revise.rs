//! `ap revise`: goes on with the last run, on the same branch.

use anyhow::Result;
use ap_core::Preset;
use ap_store::Store;

use super::which_run::WhichRun;
use super::{Context, start};
use crate::exit::{Exit, refusal};
use crate::terminal;

#[derive(clap::Args)]
#[group(id = "revise")]
#[command(
    mut_arg("goal", |arg| arg.value_name("TEXT").help("What should change, in your own words")),
    mut_arg("file", |arg| arg.help("Read the text from a file; `-` is standard input")),
    mut_arg("issue", |arg| arg.help("Take the text from this issue, through gh or glab; TEXT is then added to it")),
    mut_arg("plan", |arg| arg.help("Add the tasks of this plan instead of having them written")),
    mut_arg("no_plan", |arg| arg.help("Make the revision one task, without an Architect")),
    mut_arg("gates", |arg| arg.help("A further command that must pass before any task lands; repeat it for several")),
    mut_arg("max_cost", |arg| arg.help("Pause once the run has cost this many dollars more")),
    mut_arg("max_time", |arg| arg.help("Pause once the run has worked this much longer, such as 90m or 8h")),
    mut_arg("with_changes", |arg| arg.hide(true)),
    mut_arg("queue", |arg| arg.hide(true))
)]
pub struct Args {
    /// Take the text from the pull request's unresolved comments and failing checks; TEXT is then added to it
    #[arg(long, conflicts_with_all = ["file", "issue", "plan"])]
    from_pr: bool,
    #[command(flatten)]
    flags: start::Args,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(context: &Context, Args { from_pr, mut flags, which }: Args) -> Result<Exit> {
    let Context { home, project } = context;
    let (folder, run) = which.open(project)?;
    if flags.queue {
        return Err(refusal("a revision joins the run at once, so leave --queue out"));
    }
    if from_pr {
        let review = ap_forge::review(project, &run)?;
        review.notes.iter().for_each(terminal::note);
        if !review.text.is_empty() {
            terminal::say(format!("{}\n", review.text));
        } else if flags.goal.is_none() {
            let url = review.url;
            terminal::say(format!(
                "Nothing to revise: {url} has no open comment or failing check that counts."
            ));
            return Ok(Exit::Done);
        }
        flags.goal = Some(review.followed_by(flags.goal));
    }
    let detach = flags.detach;
    let (start, notices) = start::read(flags, context, Preset::Setup)?;
    notices.iter().for_each(terminal::note);
    if run.id != project.state()?.run.id {
        Store::bring_back(project, &folder)?;
    }
    project.post(ap_engine::revision(home, project, start)?)?;
    if detach { start::detach(context) } else { terminal::run_in_foreground(home, project) }
}
