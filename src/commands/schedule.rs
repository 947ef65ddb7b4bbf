//! `ap schedule`: the wake-up that revives runs after a crash or a restart.

use anyhow::Result;
use ap_ops::waking;
use ap_store::Home;
use clap::Subcommand;

use super::Context;
use crate::exit::Exit;
use crate::terminal::{note, say};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Have `ap tick --all` run every five minutes, until the last run that needs it ends
    Install,
    /// Remove the wake-up; your other entries stay as they are
    Remove,
    /// Show whether it is installed, and which runs need it (the default)
    Status,
}

pub fn run(Context { home, .. }: &Context, args: Args) -> Result<Exit> {
    match args.action.unwrap_or(Action::Status) {
        Action::Install => say(format!(
            "Installed with {}: unfinished runs are woken every five minutes. It is removed when \
             the last run that needs it ends, or by `ap schedule remove`.",
            waking::install(home)?
        )),
        Action::Remove => remove(home)?,
        Action::Status => status(home)?,
    }
    Ok(Exit::Done)
}

fn remove(home: &Home) -> Result<()> {
    say(if waking::remove(home)? { "Removed the wake-up." } else { "No wake-up was installed." });
    say("`ap schedule install` installs one.");
    if home.overview().is_ok_and(|all| all.iter().any(waking::is_needed_by)) {
        note("runs go on, but after a crash they wait for `ap resume`; `ap kill` pauses one");
    }
    Ok(())
}

fn status(home: &Home) -> Result<()> {
    let schedule = waking::schedule(home);
    match (schedule.status()?, schedule.available()) {
        (Some(scheduler), _) => say(format!(
            "Installed with {scheduler}, every five minutes. Its latest output goes to {}",
            schedule.log().display()
        )),
        (None, Some(scheduler)) => {
            say(format!("Not installed. `ap schedule install` would use {scheduler}."));
        }
        (None, None) => say(format!("Not installed: {}", ap_process::Error::NoScheduler)),
    }
    for listed in home.overview()?.iter().filter(|listed| waking::is_needed_by(listed)) {
        say(format!("Needed by {}", listed.project.root().display()));
    }
    Ok(())
}
