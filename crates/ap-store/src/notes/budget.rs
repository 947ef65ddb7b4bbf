//! Fitting several texts into one budget of bytes.

use super::sections::closed;

const SEPARATOR: &str = "\n\n";

/// A text, and the file in which a reader finds the rest of it.
pub struct Piece {
    pub text: String,
    pub source: String,
}

/// The pieces in their order, in at most `budget` bytes. Short ones stay whole and the long ones
/// share the rest evenly. One that is cut says so.
pub fn fit(pieces: &[Piece], budget: usize) -> String {
    let mut by_length: Vec<usize> = (0..pieces.len()).collect();
    by_length.sort_by_key(|&at| pieces[at].text.len());
    let mut kept = vec![String::new(); pieces.len()];
    let mut left = budget.saturating_sub(SEPARATOR.len() * pieces.len().saturating_sub(1));
    for (served, &at) in by_length.iter().enumerate() {
        match cut(&pieces[at], left / (pieces.len() - served)) {
            Some(text) => kept[at] = text,
            None => return cut(&joined(pieces), budget).unwrap_or_default(),
        }
        left -= kept[at].len();
    }
    kept.join(SEPARATOR)
}

/// For a budget too small to give each piece its own notice.
fn joined(pieces: &[Piece]) -> Piece {
    let texts: Vec<&str> = pieces.iter().map(|piece| piece.text.as_str()).collect();
    let mut sources: Vec<&str> = pieces.iter().map(|piece| piece.source.as_str()).collect();
    sources.dedup();
    Piece { text: texts.join(SEPARATOR), source: sources.join(", ") }
}

/// `None` if `room` does not even hold the notice.
fn cut(piece: &Piece, room: usize) -> Option<String> {
    let Piece { text, source } = piece;
    if text.len() <= room {
        return Some(text.clone());
    }
    let notice = |missing: usize| format!("\n[Cut: {missing} more bytes are in {source}]");
    let room = room.checked_sub(notice(text.len()).len())?;
    let mut end = room;
    loop {
        let start = &text[..text.floor_char_boundary(end)];
        let whole_lines = start.rfind('\n').filter(|&at| at >= end / 2);
        let start = start[..whole_lines.unwrap_or(start.len())].trim_end();
        let kept = closed(start);
        if kept.len() <= room {
            return Some(kept + &notice(text.len() - start.len()));
        }
        end = end.saturating_sub(kept.len() - room);
    }
}
