//! Everything that `ap` shows on a terminal, or writes to a pipe in its place.

mod foreground;
mod line;
mod output;
mod projects;
mod status;
pub mod times;

pub use foreground::{run_in_foreground, run_unattended};
pub use line::{Line, Tone, table};
pub use output::{error, json, note, pipe, reader_has_gone, say, show, width};
pub use projects::show_projects;
pub use status::show_status;
