//! The message that opens a history whose older part is gone.

use std::path::Path;

use crate::gauge::Gauge;
use crate::notes::{Notes, PLAN_MODE};
use crate::text::afford;

/// Everything in it is verbatim or, past its budget, named with the way to get it back.
pub(super) fn restate(
    notes: &Notes,
    gauge: &Gauge,
    archived_in: &str,
    read_file: impl Fn(&Path) -> Option<String>,
) -> String {
    let mut sections = vec![format!(
        "This conversation was shortened; what went before is in {archived_in}. \
         Go on from where it stopped."
    )];
    sections.extend(requests(&notes.requests, gauge.share(4)));
    sections.extend(notes.approved_plan.iter().map(|plan| format!("# The approved plan\n{plan}")));

    let mut budget = gauge.share(4).min(25_000);
    sections.extend(notes.loaded.iter().rev().map(|loaded| {
        let text = if afford(&mut budget, &loaded.text) { &loaded.text } else { "Read it again." };
        format!("# Still in force: {}\n{text}", loaded.path.display())
    }));

    let mut budget = gauge.share(16).min(10_000);
    sections.extend(notes.recent_files.iter().rev().map(|path| {
        let text = read_file(path).filter(|text| afford(&mut budget, text));
        format!("# Recently read: {}\n{}", path.display(), text.unwrap_or_default())
    }));

    sections.extend(notes.summary.iter().map(|summary| format!("# Your summary\n{summary}")));
    if !notes.todos.is_empty() {
        sections.push(format!("# Your todo list\n{}", notes.todo_list()));
    }
    if notes.planning {
        sections.push(PLAN_MODE.into());
    }
    sections.join("\n\n")
}

/// The latest is kept at any size; then the first, then the others from new to old.
fn requests(all: &[String], mut budget: u64) -> Vec<String> {
    let Some((latest, earlier)) = all.split_last() else { return Vec::new() };
    let by_worth = (0..earlier.len().min(1)).chain((1..earlier.len()).rev());
    let mut kept: Vec<_> = by_worth.filter(|index| afford(&mut budget, &all[*index])).collect();
    kept.sort_unstable();
    let earlier = kept.iter().map(|index| format!("# An earlier request\n{}", all[*index]));
    earlier.chain([format!("# The current request\n{latest}")]).collect()
}
