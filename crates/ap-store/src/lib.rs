//! A project and a home on disk: the state, the inbox, the lock, the notes and the configuration.
//!
//! [`Project::state`] reads a run and [`Project::post`] steers it, from any process. Only a
//! [`Store`] writes the state, and it holds the project's lock for as long as it lives.

mod attachments;
pub mod commands;
pub mod config;
pub mod copies;
pub mod crash;
pub mod diffs;
pub mod env_files;
mod error;
pub mod grants;
pub mod hand_overs;
mod home;
mod landed;
mod launch;
pub mod logs;
pub mod mcp;
pub mod notes;
mod overview;
mod project;
mod queue;
pub mod secrets;
mod starting_branch;
mod state;
pub mod stored;
mod unmerged;
pub mod user_review;

pub use attachments::NewAttachment;
pub use error::{At, Error, Result, if_present};
pub use home::Home;
pub use landed::branch_with_work;
pub use launch::Launch;
pub use overview::{ListedProject, Trouble};
pub use project::{Project, RunFolder, log_stem};
pub use starting_branch::{commits_to_catch_up, merged_into};
pub use state::{Activity, Live, State, Store, Timeline, new_request_id};
pub use unmerged::is_unmerged;
