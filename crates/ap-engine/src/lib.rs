//! The runner: it carries out what `ap-core` decides and reports what happened.
//!
//! [`start`] saves a new run in a [`Project`], a [`Runner`] drives it, [`Project::state`] reads it
//! and [`Project::post`] steers it, from any process.

pub mod agents;
mod background;
mod cleaning;
mod commit_files;
pub mod config;
mod crash;
mod detect;
pub mod diffs;
pub mod digest;
pub mod doctor;
pub mod durable;
mod error;
mod home;
pub mod import;
mod jobs;
mod launch;
pub mod logs;
pub mod notes;
mod notify;
mod outline;
mod overview;
mod project;
mod prompts;
pub mod report;
mod runner;
mod secrets;
mod start;
mod state;
mod status;
mod stored;
pub mod suggest;
mod text;
pub mod user_file;
mod waking;

pub use cleaning::{Clean, Item, Size};
pub use error::{Error, Result};
pub use home::Home;
pub use launch::Launch;
pub use overview::{Sighting, Trouble};
pub use project::{Project, RunFolder, log_stem};
pub use runner::{Remote, Runner, WhenIdle};
pub use start::{Start, start};
pub use state::{Activity, Live, State, Timeline};
pub use status::{QuestionView, StatusView, TaskView};
pub use waking::{Tick, WakeUp};

#[cfg(test)]
ap_process::supervisor_in_tests!();
