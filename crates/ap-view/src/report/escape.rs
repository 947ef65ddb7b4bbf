//! Text that stays text in Markdown, also on GitHub and GitLab.
//!
//! Those hosts find mentions, references and addresses after backslashes have been resolved, so
//! escaping does not stop them. A code span does, and reads better in a terminal too.

use std::sync::LazyLock;

use ap_files::text::one_line;
use regex::{Captures, Regex};

/// A stretch of ASCII without spaces, except within backticks.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:`[^`]+`|[!-~])+"));
static CODE_SPAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"`[^`]+`"));
/// Markup, a mention, a reference to an issue, or an address.
static ACTIVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\\`*_\[\]{<>|~#@$]|[&!%][!-~]|://|[wW]{3}\.|[gG][hH]-[0-9]"));
/// What starts a list, a rule or one of GitLab's commands at the start of a line.
static OPENER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-+=/]|[0-9]+[.)]$)"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns above are valid")
}

/// One line. The text's own code spans are kept, and any other word with a meaning becomes one.
pub(super) fn text(text: &str) -> String {
    let inert = |found: &Captures| {
        let (word, start) = (&found[0], found.get_match().start());
        let is_active = word.contains("``") || ACTIVE.is_match(&CODE_SPAN.replace_all(word, "x"));
        if !(is_active || (start == 0 && OPENER.is_match(word))) {
            return word.to_owned();
        }
        // The sentence's own punctuation is no part of a name or a path.
        let name = word.trim_end_matches(['.', ',', ';', ':']);
        code(name) + &word[name.len()..]
    };
    WORD.replace_all(&one_line(text), inert).into()
}

/// A code span that nothing in `text` can close.
pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let ticks = "`".repeat(ap_files::text::most_backticks(&text) + 1);
    let space = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

/// A table's row, from cells that are Markdown already. There a bar counts even in a code span.
pub(super) fn row(cells: &[String]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}
