//! The runner: it carries out what `ap-core` decides and reports what happened.
//!
//! [`start`] saves a new run in a project, and a [`Runner`] drives it.

mod answers;
mod jobs;
mod merge;
mod prompts;
mod runner;
mod start;

pub use merge::merge;
pub use runner::{Remote, Runner, WhenIdle};
pub use start::{Start, start};
