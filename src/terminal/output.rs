//! The only way to standard output and standard error. What goes through here cannot drive the
//! terminal, and a reader that has gone away is no error.

use std::fmt::Display;
use std::io::{self, Write};

use ap_guard::printable;
use serde::Serialize;

/// Prints text and a newline.
pub fn say(text: impl Display) {
    let _ = writeln!(io::stdout(), "{}", printable(&text.to_string()));
}

pub fn json(value: &impl Serialize) -> serde_json::Result<()> {
    let _ = writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Something to know that is not the command's result.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "note: {}", printable(&text.to_string()));
}

pub fn error(text: impl Display) {
    let _ = writeln!(io::stderr(), "error: {}", printable(&text.to_string()));
}
