//! What a person is told about a run.
//!
//! Everything here is worked out from a [`RunView`], which is a run and a few facts about the moment.
//! The terminal, the dashboard, the report and notifications only render what this crate says.

pub mod afterwards;
mod amendments;
pub mod annotations;
mod commands;
mod consequences;
mod events;
mod grants;
mod inputs;
pub mod jobs;
mod mcp;
mod news;
mod next_steps;
mod outcome;
pub mod proposal;
mod questions;
mod queue;
pub mod report;
mod run_view;
mod standing;
mod status;
mod waits;
pub mod words;

pub use amendments::{amendment_text, assumption_text};
pub use commands::change_text;
pub use consequences::consequence;
pub use events::{event_kind, event_text, latest_news};
pub use grants::grant_text;
pub use inputs::{attachment_names, users_changes_lines};
pub use mcp::{mcp_lines, mcp_server_text};
pub use news::{News, is_noteworthy};
pub use next_steps::{NextStep, unmerged_text};
pub use outcome::TaskOutcome;
pub use questions::question_text;
pub use queue::{QueueView, QueuedGoalView};
pub use run_view::{BranchFacts, RunView, Tone};
pub use standing::Standing;
pub use status::{QuestionView, StatusView, TaskView};
pub use waits::{Wait, hold_text, pause_text};
