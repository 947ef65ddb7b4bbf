//! The words for a change to the project's commands.

use ap_core::{CommandChange, ListChange};

use crate::words::masked;

/// One line, such as "`gates` from `make test` to `ctest`. The Makefile only runs a demo".
pub fn change_text(CommandChange { lists, reason }: &CommandChange) -> String {
    let one = |ListChange { list, before, after }: &ListChange| {
        format!("`{}` from {} to {}", list.name(), listed(before), listed(after))
    };
    let lists = lists.iter().map(one).collect::<Vec<_>>().join("; ");
    masked(with_reason(&lists, reason))
}

pub(crate) fn with_reason(text: &str, reason: &str) -> String {
    match reason.trim().trim_end_matches('.') {
        "" => text.into(),
        reason => format!("{text}. {reason}"),
    }
}

pub(crate) fn listed(commands: &[String]) -> String {
    if commands.is_empty() { "none".into() } else { format!("`{}`", commands.join("`, `")) }
}
