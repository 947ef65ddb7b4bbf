//! Times, messages and names as the pages show them.

use ap_view::words::{between, capitalized};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};

/// How long ago `start` was. The page keeps counting.
pub fn since(start: Timestamp) -> Markup {
    html! {
        time datetime=(start) data-counts="1" { (between(start, Timestamp::now())) }
    }
}

/// How long it is to `end`. The page keeps counting.
pub fn until(end: Timestamp) -> Markup {
    html! { time datetime=(end) data-counts="-1" { (between(Timestamp::now(), end)) } }
}

/// In this machine's time zone, with the day unless it is today.
pub fn clock(time: Timestamp) -> Markup {
    let zone = TimeZone::system();
    let local = zone.to_datetime(time);
    let is_today = local.date() == zone.to_datetime(Timestamp::now()).date();
    let format = if is_today { "%H:%M" } else { "%-d %b %H:%M" };
    html! { time datetime=(time) title=(local.strftime("%F %T")) { (local.strftime(format)) } }
}

/// A message that was written for a terminal, as a sentence on a page.
pub fn sentence(message: &str) -> Markup {
    let is_open = message.ends_with(|last: char| last.is_alphanumeric() || "`)".contains(last));
    html! { (with_commands(&capitalized(message))) @if is_open { "." } }
}

/// Plain text in which a pair of backticks marks a command.
pub fn with_commands(text: &str) -> Markup {
    html! {
        @for (at, part) in split_at_backticks(text).into_iter().enumerate() {
            @if at % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Every second part stood between backticks. A text in which they do not pair up stays whole.
pub(super) fn split_at_backticks(text: &str) -> Vec<&str> {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    if is_paired { text.split('`').collect() } else { vec![text] }
}
