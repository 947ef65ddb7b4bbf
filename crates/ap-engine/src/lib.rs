//! The runner: it carries out what `ap-core` decides and reports what happened.
//!
//! [`start`] saves a new run in a project, and a [`Runner`] drives it. [`start_or_queue`] is
//! the whole of it for a goal that nobody watches.

mod afterwards;
mod answers;
mod inputs;
mod jobs;
mod known_commands;
mod merge;
mod prompts;
mod queue;
mod remember;
mod runner;
mod start;

pub use afterwards::{Sync, revision, sync};
pub use jobs::try_jobs;
pub use merge::merge;
pub use queue::{Submitted, start_next_goal, start_or_queue};
pub use runner::{Remote, Runner, WhenIdle};
pub use start::{Start, start};
