//! A run on disk. Anyone may read it; whoever holds the project's lock may change it.

mod inbox;
mod live;
mod lock;
mod store;
#[cfg(test)]
mod tests;
mod timeline;

use std::path::PathBuf;

use ap_core::{Run, Wanted, wanted};
use ap_view::{RunView, StatusView};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use inbox::new_request_id;
pub use live::{Activity, Live};
pub use store::Store;
pub use timeline::Timeline;

use crate::error::{Error, Result};
use crate::{Launch, Project, RunFolder, stored};
use ap_files::text::quoted;

/// The contents of `state.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    #[serde(flatten)]
    pub run: Run,
    pub launch: Launch,
}

impl stored::Stored for State {
    const FORMAT: u32 = 2;
}

impl State {
    /// What a runner would do now.
    pub fn wanted(&self) -> Wanted {
        wanted(&self.run, Timestamp::now())
    }

    /// Whether a runner would do something at once.
    pub fn has_work_now(&self) -> bool {
        !self.run.jobs.is_empty() || !self.wanted().start.is_empty()
    }

    /// Whether the run can move, now or after a wait, without its user.
    pub fn needs_runner(&self) -> bool {
        self.run.should_run && (self.has_work_now() || self.wanted().wake_at.is_some())
    }
}

impl RunFolder {
    /// `None` if no run has been started.
    pub fn state(&self) -> Result<Option<State>> {
        stored::read(&self.state_path(), || {
            let (good, path) = (self.last_good_path(), self.state_path());
            if stored::read::<State>(&good, String::new).is_ok_and(|state| state.is_some()) {
                let [good, path] = [good, path].map(|path| quoted(&path.to_string_lossy()));
                format!(
                    "The last good copy is beside it; to go on from there, run `cp {good} {path}`"
                )
            } else {
                "Move it away to start a new run; landed work is still on the run's branch".into()
            }
        })
    }

    fn last_good_path(&self) -> PathBuf {
        self.0.join("state.last-good.json")
    }
}

impl Project {
    /// One of this project's runs as it is at this moment.
    pub fn view<'a>(&self, run: &'a Run) -> RunView<'a> {
        let runner_is_alive = !run.is_finished() && self.runner_is_alive();
        RunView {
            run,
            runner_is_alive,
            now: Timestamp::now(),
            branch: ap_view::BranchFacts::stored(run),
        }
    }

    /// Whether a runner would do something at once: for the run, or by starting a queued goal.
    pub fn has_work_now(&self, state: &State) -> bool {
        (state.run.should_run && state.has_work_now()) || self.queue_turn(&state.run).is_due()
    }

    pub fn status(&self, state: &State) -> StatusView {
        // Scripts are told of a runner for as long as it lives, also after the run's end.
        let view = RunView {
            runner_is_alive: self.runner_is_alive(),
            ..self.view_with_branch(&state.run)
        };
        StatusView::new(self.root(), view, &self.queue(&state.run).unwrap_or_default())
    }

    /// The run with this id, which the next goal of the queue may have just sent to the history.
    pub fn state_of(&self, id: &str) -> Result<State> {
        let current = self.state()?;
        let past = self.past(id).filter(|_| current.run.id != id);
        Ok(past.map(|folder| folder.state()).transpose()?.flatten().unwrap_or(current))
    }

    /// The current run, or an error that says how to start one.
    pub fn state(&self) -> Result<State> {
        self.current().state()?.ok_or_else(|| Error::NoRun(self.root().into()))
    }
}
