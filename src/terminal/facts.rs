//! Labelled values, aligned across every screen that shows them.

use super::{Line, Tone, width};

/// Each value on a line of its own, wrapped and never cut. Without values there is no label either.
pub fn fact(label: &str, tone: Tone, values: impl IntoIterator<Item: AsRef<str>>) -> Vec<Line> {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    let lines = labels
        .zip(values)
        .flat_map(|(label, value)| labelled(label).hanging(tone, value.as_ref(), width()));
    lines.collect()
}

pub fn labelled(label: &str) -> Line {
    const LABEL_COLUMNS: usize = 14;
    Line::of(Tone::Faint, label).padded(LABEL_COLUMNS)
}
