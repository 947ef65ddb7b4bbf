//! Running a project in this process, or following the process that does.

use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use ap_engine::{Home, Project, Runner, State, Timeline, WhenIdle};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{say, show_status};
use crate::exit::Exit;

/// Runs a started project until it stops.
pub fn run_in_foreground(home: &Home, project: &Project) -> Result<Exit> {
    let state = loop {
        match run_unattended(home, project, WhenIdle::Wait)? {
            Some(state) => break state,
            None => thread::sleep(Duration::from_millis(50)),
        }
    };
    show_status(project, &state);
    Ok(Exit::of_run(&state.run))
}

/// Runs without asking anything. `None` if another runner is alive.
pub fn run_unattended(home: &Home, project: &Project, idle: WhenIdle) -> Result<Option<State>> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let Some(runner) = Runner::acquire(home, project)? else { return Ok(None) };
    let remote = runner.remote();
    let mut timeline = Timeline::from_start(&project.current());
    let running = thread::spawn(move || runner.run(idle));
    loop {
        let finished = running.is_finished();
        timeline.read_new().iter().for_each(|entry| {
            say(format!("{} {}", super::times::date_and_clock(entry.at), entry.text))
        });
        if finished {
            return Ok(Some(running.join().map_err(|_| anyhow!("the runner crashed"))??));
        }
        for signal in signals.pending() {
            if signal == SIGINT { remote.pause() } else { remote.stop() }
        }
        thread::sleep(Duration::from_millis(20));
    }
}
