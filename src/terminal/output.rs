//! The only way to standard output and standard error. What goes through here cannot drive the
//! terminal, and a reader that has gone away is no error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use ap_guard::{is_harmless, printable};
use console::Term;
use serde::Serialize;

use super::{Line, Tone};

static READER_HAS_GONE: AtomicBool = AtomicBool::new(false);

/// Prints text and a newline.
pub fn say(text: impl Display) {
    write(&(printable(&text.to_string()) + "\n"));
}

/// Prints lines, in colour on a terminal unless `NO_COLOR` is set.
pub fn show(lines: impl IntoIterator<Item = Line>) {
    write(&lines.into_iter().map(|line| paint(&line) + "\n").collect::<String>());
}

pub fn json(value: &impl Serialize) -> serde_json::Result<()> {
    let mut text = String::new();
    // JSON allows some characters in a string that a terminal would obey.
    for character in serde_json::to_string_pretty(value)?.chars() {
        if character == '\n' || is_harmless(character) {
            text.push(character);
        } else {
            text += &format!("\\u{:04x}", u32::from(character));
        }
    }
    write(&(text + "\n"));
    Ok(())
}

/// Something to know that is not the command's result.
pub fn note(text: impl Display) {
    remark(Line::of(Tone::Attention, "note:"), text);
}

pub fn error(text: impl Display) {
    remark(Line::of(Tone::Bad, "error:"), text);
}

/// The terminal's columns. Without a terminal nothing should be cut or wrapped.
pub fn width() -> usize {
    Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into())
}

fn remark(label: Line, text: impl Display) {
    let label = label.render(console::colors_enabled_stderr());
    let _ = writeln!(io::stderr(), "{label} {}", printable(text.to_string().trim_end()));
}

pub(super) fn paint(line: &Line) -> String {
    line.render(console::colors_enabled())
}

/// For text that is already safe.
pub(super) fn write(text: &str) {
    let _ = pipe(text.as_bytes());
}

/// Exact bytes, for a program to read. Unless they are `ap`'s own, rule out a terminal first.
pub fn pipe(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            READER_HAS_GONE.store(true, Ordering::Relaxed);
            Ok(())
        }
        written => written,
    }
}

/// Whether a write has found the pipe closed, as `head` leaves it.
pub fn reader_has_gone() -> bool {
    READER_HAS_GONE.load(Ordering::Relaxed)
}
