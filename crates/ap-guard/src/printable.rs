//! Text that cannot drive a terminal.

/// Removes escape sequences, control characters and the marks that reorder text. Newlines and
/// tabs stay. Mask secrets afterwards, since a colour code may have split one in two.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    // Line by line, so that a sequence which is never closed hides one line at most.
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            safe.push('\n');
        }
        let pieces = anstream::adapter::strip_str(line);
        safe.extend(pieces.flat_map(str::chars).filter(|&c| is_harmless(c)));
    }
    safe
}

/// Whether a terminal shows the character, as opposed to obeying it.
pub fn is_harmless(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c == '\t' || !(c.is_control() || reorders)
}
