//! The bottom of the terminal, redrawn in place while lines scroll above it.
//!
//! The cursor rests at the top of the redrawn part, not below it. A terminal that rewraps its lines
//! on a resize then leaves nothing behind, since everything from the cursor down is erased.

use std::io;

use console::Term;
use nix::sys::termios::{LocalFlags, SetArg, Termios, tcgetattr, tcsetattr};

use super::Line;
use super::keyboard::has_the_terminal;
use super::output::{paint, write};

const ERASE_LINE: &str = "\r\x1b[2K";
const ERASE_BELOW: &str = "\x1b[J";
/// Terminals disagree on the width of some emoji. Without wrapping, a line is one row regardless.
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";

#[derive(Debug, Clone, Copy)]
pub struct Size {
    pub rows: usize,
    pub columns: usize,
}

pub struct Screen {
    settings: Termios,
    drawn: String,
}

impl Screen {
    /// `None` where the cursor cannot be moved.
    pub fn open() -> Option<Self> {
        if !has_the_terminal() || console::is_dumb() {
            return None;
        }
        let settings = tcgetattr(io::stdout()).ok()?;
        // An echoed key would move the cursor.
        let mut silent = settings.clone();
        silent.local_flags.remove(LocalFlags::ECHO);
        tcsetattr(io::stdout(), SetArg::TCSANOW, &silent).ok()?;
        Some(Self { settings, drawn: String::new() })
    }

    /// The room for pinned lines. The rest is the cursor's row and the last line that scrolled.
    pub fn room(&self) -> Size {
        let (rows, columns) = Term::stdout().size();
        Size {
            rows: usize::from(rows).saturating_sub(2),
            columns: usize::from(columns).saturating_sub(1),
        }
    }

    /// In one write, so that nothing flickers.
    pub fn draw(&mut self, scrolling: &[Line], pinned: &[Line]) {
        let row = |line: &Line| format!("{ERASE_LINE}{}", paint(line));
        let above: String = scrolling.iter().map(|line| row(line) + "\n").collect();
        // After Ctrl-Z and `bg` the bottom of the terminal is the shell's again.
        if !has_the_terminal() {
            return write(&above);
        }
        let below: String = pinned.iter().map(|line| format!("\n{}", row(line))).collect();
        if above.is_empty() && below == self.drawn {
            return;
        }
        let back = "\x1b[A".repeat(pinned.len());
        write(&format!("{above}{ERASE_LINE}{NO_WRAP}{below}{ERASE_BELOW}{WRAP}{back}\r"));
        self.drawn = below;
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if has_the_terminal() {
            write(ERASE_BELOW);
            let _ = tcsetattr(io::stdout(), SetArg::TCSANOW, &self.settings);
        }
    }
}
