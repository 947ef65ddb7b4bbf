//! What a person is told about a run. Everything here is worked out from the run alone.

mod events;
mod questions;
pub mod report;
mod status;
mod waits;
pub mod words;

pub use events::{event_kind, event_text, latest_news};
pub use questions::question_text;
pub use status::{QuestionView, StatusView, TaskView};
pub use waits::{hold_text, pause_text, way_on};
