//! What `ap` takes in from a project: other tools' plans, and the commands that build and test it.

mod commit_files;
pub mod detect;
pub mod plans;
mod test_output;

pub use commit_files::{CommitFiles, read_text};
pub use test_output::TestOutput;
