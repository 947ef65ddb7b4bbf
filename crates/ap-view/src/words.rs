//! Counts, times, costs and commits as people read them, the same wherever they are shown.

pub use ap_core::words::{counted, dollars, duration};
use jiff::Timestamp;

/// The [`duration`] from one moment to a later one. It is never less than `0s`.
pub fn between(from: Timestamp, to: Timestamp) -> String {
    duration(to.duration_since(from).try_into().unwrap_or_default())
}

/// Turns a message that was written to follow "error:" into the start of a sentence.
pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The start of a commit's id.
pub fn short_id(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(8)]
}

/// For text that may be read in any time zone.
pub fn utc(time: Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}

/// A command, or a text that quotes one, with any password in it masked. Commands are stored and run
/// as they were written.
pub fn masked(text: impl AsRef<str>) -> String {
    ap_guard::Secrets::default().mask(text.as_ref()).into()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_duration_keeps_its_two_largest_units() {
        let shown = [0, 59, 60, 3599, 3600, 100_800].map(Duration::from_secs).map(duration);
        assert_eq!(shown, ["0s", "59s", "1m 00s", "59m 59s", "1h 00m", "1d 4h"]);
    }

    #[test]
    fn a_small_cost_does_not_look_free() {
        assert_eq!([0.0, 0.001, 1.426].map(dollars), ["$0.00", "<$0.01", "$1.43"]);
    }
}
