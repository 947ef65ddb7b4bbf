//! What `ap` takes in from a project: other tools' plans, and the commands that build and test it.

mod commit_files;
pub mod detect;
pub mod plans;

pub use commit_files::{CommitFiles, read_text};
