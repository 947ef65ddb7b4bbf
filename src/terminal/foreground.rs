//! Seeing a run through: running or following it, and asking whatever it stops for.

use std::ops::ControlFlow;

use anyhow::Result;
use ap_core::{Phase, Run};
use ap_engine::{Runner, WhenIdle};
use ap_store::{Home, Project, State};

use super::dialogue::Dialogue;
use super::next::next_steps;
use super::queue::announce_next_run;
use super::status::show_ending_with;
use super::view::View;
use super::watch::{self, Stop};
use super::{Line, is_interactive, say, signals};
use crate::exit::Exit;

/// What to type next, which closes a run's ending.
type Advice<'a> = &'a dyn Fn(&Project, &State) -> Vec<Line>;

/// Runs a started project until it ends, is paused or needs an answer that is not given here.
pub fn run_in_foreground(home: &Home, project: &Project) -> Result<Exit> {
    run_advising(home, project, &next_steps)
}

/// Like [`run_in_foreground`], where the usual commands would not reach the run.
pub fn run_advising(home: &Home, project: &Project, advice: Advice) -> Result<Exit> {
    Ok(attend(home, project, advice, |_| false)?.break_value().unwrap_or(Exit::Done))
}

/// Like [`run_in_foreground`], but hands the run back once its plan is approved.
pub fn run_until_approved(home: &Home, project: &Project) -> Result<ControlFlow<Exit>> {
    attend(home, project, &next_steps, |run| run.phase > Phase::Approval && !run.is_finished())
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

fn attend(
    home: &Home,
    project: &Project,
    advice: Advice,
    enough: fn(&Run) -> bool,
) -> Result<ControlFlow<Exit>> {
    let conclude = |state: &State| {
        show_ending_with(project, state, advice(project, state));
        ap_ops::tend_queue(home, project)?;
        announce_next_run(project, &state.run.id);
        Ok(ControlFlow::Break(Exit::of_run(&state.run)))
    };
    let mut state = project.state()?;
    let mut view = View::new(project, &state);
    let dialogue = Dialogue { project, send: &|request| ap_ops::post(home, project, request) };
    loop {
        view.catch_up();
        if enough(&state.run) {
            return Ok(ControlFlow::Continue(()));
        }
        if state.needs_runner() {
            // Queued goals are to start even if this terminal is closed.
            ap_ops::tend_queue(home, project)?;
            match run_or_follow(home, project, &mut view)? {
                Stop::Ended(ended) => state = ended,
                Stop::Signalled(stopped) => return conclude(&stopped),
                Stop::Left => {
                    say("No longer watching. `ap status` shows where the run stands.");
                    return Ok(ControlFlow::Break(Exit::Paused));
                }
            }
        } else if state.run.should_run && is_interactive() && dialogue.ask(&state, None)? {
            state = project.state()?;
        } else {
            return conclude(&state);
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
