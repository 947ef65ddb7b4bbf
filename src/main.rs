//! Arguments, terminal output and exit codes.

mod commands;
mod exit;
mod terminal;

use std::process::ExitCode;

use clap::FromArgMatches;
use clap::error::ContextKind;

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
    let matches = commands::with_grouped_help().try_get_matches();
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).map_err(|error| {
        match error.to_string().strip_prefix("error: ") {
            Some(message) => refusal(match tip(&error) {
                Some(tip) => message.replacen("\n\n", &format!("\n\n  tip: {tip}\n\n"), 1),
                None => message.into(),
            }),
            None => error.exit(),
        }
    })
}

/// For the two ways of typing a goal that clap has no advice on.
fn tip(error: &clap::Error) -> Option<&'static str> {
    let given = |kind| error.get(kind).map(ToString::to_string);
    if given(ContextKind::InvalidSubcommand).is_some_and(|command| command.contains(' ')) {
        return Some("to build something, type `ap setup \"GOAL\"`");
    }
    let is_unknown = error.kind() == clap::error::ErrorKind::UnknownArgument;
    let is_word = is_unknown && !given(ContextKind::InvalidArg)?.starts_with('-');
    is_word.then_some("if this is part of a text of several words, put it in quotes")
}
