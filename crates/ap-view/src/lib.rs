//! What a person is told about a run. Everything here is worked out from the run alone.

pub mod report;
mod status;

pub use status::{QuestionView, StatusView, TaskView};
