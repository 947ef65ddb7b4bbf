//! An agent's subagents, and the limits on how many there may be.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use tokio::sync::{Mutex, Semaphore};
use tokio::task::{JoinError, JoinSet};

const MOST_AT_ONCE: usize = 4;
const MOST_PER_PROMPT: u32 = 20;
const STOPPED: &str = "A background subagent was stopped before it finished.";

pub(crate) struct Team<Member> {
    pub members: RefCell<BTreeMap<String, Rc<Mutex<Member>>>>,
    pub background: RefCell<JoinSet<String>>,
    pub seats: Rc<Semaphore>,
    /// This counts the tasks and messages sent since the user's last prompt.
    pub sent: Cell<u32>,
}

impl<Member> Default for Team<Member> {
    fn default() -> Self {
        Self {
            members: RefCell::default(),
            background: RefCell::default(),
            seats: Rc::new(Semaphore::new(MOST_AT_ONCE)),
            sent: Cell::new(0),
        }
    }
}

impl<Member> Team<Member> {
    /// Returns the reports of the background work that has ended since the last call.
    pub fn finished(&mut self) -> Vec<String> {
        std::iter::from_fn(|| self.background.get_mut().try_join_next()).map(report).collect()
    }

    /// Waits for the next report. Returns `None` at once if nothing runs in the background.
    pub async fn next_to_finish(&mut self) -> Option<String> {
        self.background.get_mut().join_next().await.map(report)
    }

    /// Stops all background work, and returns what the parent should be told about it.
    pub fn dismiss(&mut self) -> Vec<String> {
        let mut reports = self.finished();
        let stopped = self.background.take().len();
        reports.extend(std::iter::repeat_n(STOPPED.to_owned(), stopped));
        reports
    }

    pub fn check_allowance(&self) -> Result<(), String> {
        if self.sent.get() < MOST_PER_PROMPT {
            return Ok(());
        }
        Err(format!("The limit of {MOST_PER_PROMPT} delegations is reached. Do the rest yourself."))
    }
}

fn report(joined: Result<String, JoinError>) -> String {
    joined.unwrap_or_else(|_| STOPPED.into())
}
