//! Seeing a run through: running or following it, and asking whatever it stops for.

use std::ops::ControlFlow;

use anyhow::Result;
use ap_core::{Phase, Run};
use ap_engine::{Home, Project, Runner, State, WhenIdle};

use super::dialogue::Dialogue;
use super::view::View;
use super::watch::{self, Stop};
use super::{is_interactive, say, show_ending, signals};
use crate::exit::Exit;

/// Runs a started project until it ends, is paused or needs an answer that is not given here.
pub fn run_in_foreground(home: &Home, project: &Project) -> Result<Exit> {
    Ok(attend(home, project, |_| false)?.break_value().unwrap_or(Exit::Done))
}

/// Like [`run_in_foreground`], but hands the run back once its plan is approved.
pub fn run_until_approved(home: &Home, project: &Project) -> Result<ControlFlow<Exit>> {
    attend(home, project, |run| run.phase > Phase::Approval && !run.is_finished())
}

/// Runs without a board or a question. `None` if another runner is alive, or the user left.
pub fn run_unattended(home: &Home, project: &Project, idle: WhenIdle) -> Result<Option<State>> {
    let signals = signals::catch()?;
    let Some(runner) = Runner::acquire(home, project)? else { return Ok(None) };
    let mut view = View::new(project, runner.state());
    Ok(match watch::run(runner, idle, signals, &mut view)? {
        Stop::Ended(state) | Stop::Signalled(state) => Some(state),
        Stop::Left => None,
    })
}

fn attend(home: &Home, project: &Project, enough: fn(&Run) -> bool) -> Result<ControlFlow<Exit>> {
    let mut state = project.state()?;
    let mut view = View::new(project, &state);
    let dialogue = Dialogue { project, send: &|request| project.post(request) };
    loop {
        view.catch_up();
        if enough(&state.run) {
            return Ok(ControlFlow::Continue(()));
        }
        if state.needs_runner() {
            match run_or_follow(home, project, &mut view)? {
                Stop::Ended(ended) => state = ended,
                Stop::Signalled(stopped) => return Ok(conclude(project, &stopped)),
                Stop::Left => {
                    say("No longer watching. `ap status` shows where the run stands.");
                    return Ok(ControlFlow::Break(Exit::Paused));
                }
            }
        } else if state.run.should_run && is_interactive() && dialogue.ask(&state, None)? {
            state = project.state()?;
        } else {
            return Ok(conclude(project, &state));
        }
    }
}

fn run_or_follow(home: &Home, project: &Project, view: &mut View) -> Result<Stop> {
    let signals = signals::catch()?;
    let runner = Runner::acquire(home, project)?;
    if runner.is_none() {
        say("Following the run, which another process is running.");
    }
    view.open_board();
    match runner {
        Some(runner) => watch::run(runner, WhenIdle::Wait, signals, view),
        None => watch::follow(project, signals, view),
    }
}

fn conclude(project: &Project, state: &State) -> ControlFlow<Exit> {
    show_ending(project, state);
    ControlFlow::Break(Exit::of_run(&state.run))
}
