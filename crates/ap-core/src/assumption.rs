//! What the Architect would have asked, and the answers on which it planned instead.

use serde::{Deserialize, Serialize};

/// A question of a plan. Until the user gives another answer, `default` holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assumption {
    pub text: String,
    pub default: String,
}

/// The line of a comment on a plan that answers the question at `index`.
pub fn answer_line(index: usize, answer: &str) -> String {
    format!("{}: {}\n", index + 1, answer.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Reads what [`answer_line`] writes, and people type: `2: Use SQLite`.
pub(crate) fn read_answer_line(line: &str) -> Option<(usize, &str)> {
    let (number, answer) = line.split_once([':', '：'])?;
    let index = number.trim().parse::<usize>().ok()?.checked_sub(1)?;
    // "1:30 is too long a wait" is no answer.
    let is_figure = answer.starts_with(|next: char| next.is_ascii_digit());
    Some((index, answer.trim())).filter(|(_, answer)| !is_figure && !answer.is_empty())
}
