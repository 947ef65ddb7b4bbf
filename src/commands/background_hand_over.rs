//! `ap merge` or `ap pr` as the dashboard starts them. Each may take minutes and must outlive the
//! server, so it runs in a process of its own and records how it ended.

use anyhow::{Context as _, Result};
use ap_store::hand_overs::{Ending, HandOver};
use clap::Parser;

use super::which_run::WhichRun;
use super::{Cli, Context};
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    command: String,
    #[command(flatten)]
    which: WhichRun,
}

pub fn run(Context { project, .. }: &Context, Args { command, which }: Args) -> Result<Exit> {
    let kind = HandOver::ALL.into_iter().find(|kind| kind.command() == command);
    let (folder, run) = which.open(project)?;
    let record = folder.begin_hand_over(kind.context("no such hand-over")?)?;
    let outcome = Cli::try_parse_from(["ap", &command, "--run", &run.id])?.run();
    if let Err(error) = &outcome {
        terminal::error(project.secrets().mask(&format!("{error:#}")));
    }
    record.end(&Ending { tip: run.tip, succeeded: matches!(outcome, Ok(Exit::Done)) })?;
    Ok(Exit::Done)
}
