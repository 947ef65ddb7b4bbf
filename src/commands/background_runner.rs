//! The runner that `--detach` and answers start. Its output goes to `logs/runner.log`.

use anyhow::Result;
use ap_engine::WhenIdle;

use super::Context;
use crate::exit::Exit;
use crate::terminal;

/// How the run went is in its state; a failure here means that the runner itself failed.
pub fn run(Context { home, project }: &Context) -> Result<Exit> {
    terminal::run_unattended(home, project, WhenIdle::Wait)?;
    Ok(Exit::Done)
}
