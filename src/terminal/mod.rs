//! Everything that `ap` shows on a terminal, or writes to a pipe in its place.

mod board;
mod dialogue;
mod editor;
mod facts;
mod foreground;
mod keyboard;
mod latest;
mod line;
mod next;
mod output;
pub mod plan;
mod projects;
mod queue;
mod screen;
mod signals;
mod status;
pub mod times;
mod view;
mod watch;

pub use dialogue::Dialogue;
pub use editor::edit_plan;
pub use facts::fact;
pub use foreground::{run_advising, run_in_foreground, run_unattended, run_until_approved};
pub use keyboard::{confirm, discard_typed_ahead, is_interactive, wait_for_enter};
pub use line::{Line, Tone, table};
pub use next::{show_next, steps};
pub use output::{error, json, note, pipe, reader_has_gone, say, show, width};
pub use projects::show_projects;
pub use queue::announce_next_run;
pub use status::{show_ending, show_receipt, show_status};
pub use view::show_entries;
