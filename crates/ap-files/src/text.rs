//! Fitting text into a size, a line or a command.

/// At most `bytes` of `text`, with an ellipsis if there was more.
pub fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}

/// `text` with every run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The length of the longest run of backticks, which a fence around `text` must exceed.
pub fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// One word of a shell command.
pub fn quoted(word: &str) -> String {
    // Only a NUL cannot be quoted, and no file name holds one.
    shlex::try_quote(word).unwrap_or_default().into()
}

/// Text pasted from a web page has no-break spaces, which look like any other.
pub fn plain_spaces(text: &str) -> String {
    text.replace('\u{a0}', " ")
}

/// A code fence that nothing in `text` can close.
pub fn fenced(text: &str) -> String {
    let longest = most_backticks(text);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches('\n'))
}
