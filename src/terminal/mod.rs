//! Everything that `ap` shows on a terminal, or writes to a pipe in its place.

mod foreground;
mod output;
mod status;

pub use foreground::{run_in_foreground, run_unattended};
pub use output::{error, json, note, say};
pub use status::show_status;
