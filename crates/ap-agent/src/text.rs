//! Cutting text to a size.

use ap_model::estimate_tokens;

/// The longest start of `text` that fits in about `tokens`.
pub(crate) fn head(text: &str, tokens: u64) -> &str {
    &text[..fitting_bytes(text.chars(), tokens)]
}

/// The longest end of `text` that fits in about `tokens`.
pub(crate) fn tail(text: &str, tokens: u64) -> &str {
    &text[text.len() - fitting_bytes(text.chars().rev(), tokens)..]
}

/// [`head`], with an ellipsis where something is missing.
pub(crate) fn shorten(text: &str, tokens: u64) -> String {
    let kept = head(text, tokens);
    if kept.len() == text.len() { text.to_owned() } else { format!("{}…", kept.trim_end()) }
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Takes from `budget` what `text` costs, unless there is too little left.
pub(crate) fn afford(budget: &mut u64, text: &str) -> bool {
    let left = budget.checked_sub(estimate_tokens(text) + 1);
    left.inspect(|left| *budget = *left).is_some()
}

fn fitting_bytes(chars: impl Iterator<Item = char>, tokens: u64) -> usize {
    let mut quarters = 0;
    let fitting = chars.take_while(|char| {
        quarters += if char.is_ascii() { 1 } else { 4 };
        quarters <= tokens.saturating_mul(4)
    });
    fitting.map(char::len_utf8).sum()
}

/// Marks text as coming from `ap` itself. The system prompt tells the model what the tags mean.
pub(crate) fn reminder(text: &str) -> String {
    format!("<reminder>\n{}\n</reminder>", text.trim_end())
}

pub(crate) fn is_reminder(text: &str) -> bool {
    text.starts_with("<reminder>\n")
}
