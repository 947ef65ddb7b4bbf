//! The last rows of the terminal, which are redrawn in place while finished lines scroll above.

use std::cell::RefCell;
use std::fmt::Write;

use console::Term;

pub struct Footer {
    term: Term,
    drawn: RefCell<Vec<String>>,
}

impl Footer {
    pub fn new(term: Term) -> Self {
        Self { term, drawn: RefCell::default() }
    }

    /// Prints whole lines and then `rows`, each of which must fit the terminal's width. The cursor
    /// stays at the end of the last row. All goes out in one write, so that nothing flickers.
    pub fn print(&self, lines: &str, mut rows: Vec<String>) {
        let can_redraw = self.term.is_term() && !console::is_dumb();
        let room = if can_redraw { usize::from(self.term.size().0).saturating_sub(1) } else { 0 };
        rows.drain(..rows.len().saturating_sub(room));
        let mut drawn = self.drawn.borrow_mut();
        if lines.is_empty() && rows == *drawn {
            return;
        }
        let mut output = String::new();
        if let Some(above) = drawn.len().checked_sub(1) {
            let _ = write!(output, "\r{}\x1b[J", "\x1b[A".repeat(above));
        }
        // If the terminal is gone, there is nobody to tell.
        let _ = self.term.write_str(&(output + lines + &rows.join("\n")));
        *drawn = rows;
    }
}
