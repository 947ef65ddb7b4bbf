//! Arguments, terminal output and exit codes.

mod commands;
mod exit;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::exit::{Exit, refusal};

fn main() -> ExitCode {
    ap_process::supervise_if_asked();
    let exit = parse().and_then(Cli::run).unwrap_or_else(|error| {
        terminal::error(format!("{error:#}"));
        Exit::of_error(&error)
    });
    ExitCode::from(exit as u8)
}

/// clap's own errors quote arguments as they are, so they go the way of every other error.
fn parse() -> anyhow::Result<Cli> {
    Cli::try_parse().map_err(|error| match error.to_string().strip_prefix("error: ") {
        Some(message) => refusal(message),
        None => error.exit(),
    })
}
