//! All projects at once: bare `ap`, `ap status --all` and `ap tick --all`.

use std::path::Path;

use anyhow::Result;
use ap_ops::waking;
use ap_ops::waking::Tick;
use ap_store::{Home, ListedProject};
use ap_view::StatusView;
use serde::Serialize;

use super::Context;
use crate::exit::Exit;
use crate::terminal::{self, say, show_projects, show_status};

const HOW_TO_START: &str =
    "Start one with `ap setup \"GOAL\"`, try `ap demo`, or see `ap --help` for every command.";

#[derive(Serialize)]
#[serde(untagged)]
enum Listed<'a> {
    Run(Box<StatusView>),
    Trouble { project: &'a Path, status: &'a str, error: String },
}

/// This project's run, and the unfinished runs of the others.
pub fn overview(Context { home, project }: &Context) -> Result<Exit> {
    match project.current().state()? {
        Some(state) => show_status(project, &state),
        None => say(format!("There is no run here. {HOW_TO_START}")),
    }
    let mut others = home.overview()?;
    others.retain(|other| {
        other.project != *project
            && other.state.as_ref().is_ok_and(|state| !state.run.is_finished())
    });
    if !others.is_empty() {
        say("\nUnfinished in other projects:");
        show_projects(&others);
    }
    Ok(Exit::Done)
}

pub fn status(home: &Home, json: bool) -> Result<Exit> {
    let listing = home.overview()?;
    if json {
        terminal::json(&listing.iter().map(listed).collect::<Vec<_>>())?;
    } else if listing.is_empty() {
        say(format!("No project has had a run. {HOW_TO_START}"));
    } else {
        show_projects(&listing);
        say("`ap -C FOLDER status` shows one of them in full.");
    }
    Ok(Exit::Done)
}

fn listed(ListedProject { project, state }: &ListedProject) -> Listed<'_> {
    match state {
        Ok(state) => Listed::Run(Box::new(project.status(state))),
        Err(trouble) => Listed::Trouble {
            project: project.root(),
            status: trouble.name(),
            error: trouble.to_string(),
        },
    }
}

/// Fails only if a run that had work could not be given a runner.
pub fn tick(home: &Home) -> Result<Exit> {
    let Tick { mut listing, woken } = waking::tick(home)?;
    listing.retain(|listed| listed.state.is_err());
    show_projects(&listing);
    for (project, started) in &woken {
        let path = project.root().display();
        match started {
            Ok(()) => say(format!("Woke {path}")),
            Err(error) => terminal::error(format!("cannot wake {path}: {error}")),
        }
    }
    waking::retire(home)?;
    Ok(if woken.iter().all(|(_, started)| started.is_ok()) { Exit::Done } else { Exit::Failed })
}
