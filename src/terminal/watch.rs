//! Watching one runner until it stops, be it a thread of this process or another process.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use ap_engine::{Remote, Runner, WhenIdle};
use ap_store::{Project, State};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::view::View;
use crate::exit::Exit;

/// How often the view is refreshed. The runner's end never waits for it.
const FRAME: Duration = Duration::from_millis(100);

pub enum Stop {
    /// By itself, or because it was paused from elsewhere.
    Ended(State),
    /// By a signal to this process, so no other runner should be started.
    Signalled(State),
    /// The user did not wait for it.
    Left,
}

enum Message {
    Ended(Box<Result<State>>),
    Signalled,
    Leave,
}

/// Ctrl-C pauses the run. Any other signal only ends the runner, and a wake-up may go on.
pub fn run(runner: Runner, idle: WhenIdle, signals: Signals, view: &mut View) -> Result<Stop> {
    let remote = runner.remote();
    let work = move || match catch_unwind(AssertUnwindSafe(|| runner.run(idle))) {
        Ok(ended) => Ok(ended?),
        Err(_) => Err(anyhow!("the runner crashed, which is a bug in ap; `ap resume` goes on")),
    };
    watch(work, Some(remote), signals, view)
}

/// A signal ends the watching, and leaves the other process alone.
pub fn follow(project: &Project, signals: Signals, view: &mut View) -> Result<Stop> {
    let (project, run) = (project.clone(), project.state()?.run.id);
    let work = move || {
        project.wait_for_runner()?;
        Ok(project.state_of(&run)?)
    };
    watch(work, None, signals, view)
}

fn watch(
    work: impl FnOnce() -> Result<State> + Send + 'static,
    remote: Option<Remote>,
    signals: Signals,
    view: &mut View,
) -> Result<Stop> {
    let hint = match remote {
        Some(_) => "Ctrl-C pauses the run",
        None => "Ctrl-C stops watching, and the run goes on; `ap kill` pauses it",
    };
    let (sender, messages) = channel();
    let (listening, relay_sender) = (signals.handle(), sender.clone());
    thread::spawn(move || relay(signals, remote, &relay_sender));
    thread::spawn(move || drop(sender.send(Message::Ended(Box::new(work())))));
    let stop = show_until_stop(&messages, view, hint);
    listening.close();
    view.close_board();
    stop
}

fn show_until_stop(messages: &Receiver<Message>, view: &mut View, hint: &str) -> Result<Stop> {
    let mut signalled = false;
    loop {
        view.refresh(if signalled { "Stopping the agents; Ctrl-C again leaves now" } else { hint });
        match messages.recv_timeout(FRAME) {
            Ok(Message::Ended(state)) if signalled => return state.map(Stop::Signalled),
            Ok(Message::Ended(state)) => return state.map(Stop::Ended),
            Ok(Message::Signalled) => signalled = true,
            Ok(Message::Leave) => return Ok(Stop::Left),
            Err(_) => {}
        }
    }
}

/// On a thread of its own, since printing blocks for as long as a pipe is full.
fn relay(mut signals: Signals, remote: Option<Remote>, messages: &Sender<Message>) {
    const TIME_TO_TIDY_UP: Duration = Duration::from_secs(1);
    for (earlier, signal) in signals.forever().enumerate() {
        let Some(remote) = remote.as_ref().filter(|_| earlier == 0 || signal != SIGINT) else {
            let _ = messages.send(Message::Leave);
            thread::sleep(TIME_TO_TIDY_UP);
            signal_hook::low_level::exit(Exit::Paused as i32);
        };
        let _ = messages.send(Message::Signalled);
        if signal == SIGINT { remote.pause() } else { remote.stop() }
    }
}
