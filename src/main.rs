//! Arguments, terminal output and exit codes.

mod commands;
mod exit;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Cli;
use crate::exit::Exit;

fn main() -> ExitCode {
    ap_process::supervise_if_asked();
    let exit = Cli::parse().run().unwrap_or_else(|error| {
        terminal::error(format!("{error:#}"));
        Exit::of_error(&error)
    });
    ExitCode::from(exit as u8)
}
