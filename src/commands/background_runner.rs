//! The runner that `--detach` and answers start. Its output goes to `logs/runner.log`.

use anyhow::Result;
use ap_engine::WhenIdle;

use super::Context;
use crate::exit::Exit;
use crate::terminal;

/// How the run went is in its state; a failure here means that the runner itself failed.
pub fn run(Context { home, project }: &Context) -> Result<Exit> {
    if ap_engine::start_next_goal(home, project)? {
        // This process writes to the log of the run before, so the new run gets another.
        ap_ops::run_in_background(home, project)?;
    } else if project.state()?.needs_runner()
        && terminal::run_unattended(home, project, WhenIdle::Wait)?.is_some()
    {
        ap_ops::tend_queue(home, project)?;
    }
    Ok(Exit::Done)
}
