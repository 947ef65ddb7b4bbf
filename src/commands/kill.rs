//! `ap kill`: pauses a run.

use std::time::Duration;

use anyhow::Result;
use ap_core::Request;
use ap_ops::waking;

use super::Context;
use crate::exit::Exit;
use crate::terminal;

pub fn run(Context { home, project }: &Context) -> Result<Exit> {
    // A damaged queue starts nothing, and must not keep the run from being paused.
    let pause_queue = || project.change_queue(|queue, run| Ok(queue.pause(run))).unwrap_or(false);
    if project.has_had_a_queue() && pause_queue() {
        let _ = waking::retire(home);
        terminal::say("The run has ended, and the queue is now paused. To go on, run `ap resume`.");
        return Ok(Exit::Done);
    }
    if project.state()?.run.is_finished() {
        terminal::say("The run has ended, so there is nothing to pause. `ap report` sums it up.");
        return Ok(Exit::Done);
    }
    project.post(Request::Pause)?;
    // No agent outlives its runner. Someone may resume meanwhile, and then the runner stays.
    while project.runner_is_alive() && !project.state()?.run.should_run {
        std::thread::sleep(Duration::from_millis(10));
    }
    // If this fails, the wake-up finds nothing to do and tries again.
    let _ = waking::retire(home);
    terminal::say(
        "Paused. No agent is running and all progress is kept. To go on, run `ap resume`.",
    );
    Ok(Exit::Done)
}
