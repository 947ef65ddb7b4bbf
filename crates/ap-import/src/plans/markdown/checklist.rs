//! Any list of checkboxes or numbered items.

use super::line::{self, Line};
use super::parts::{self, Entry};
use super::{CONSTRAINTS, Fault, GATES, Sheet};
use crate::plans::draft::paragraphs;

/// Lists under these headings say something about the work, but are not the work.
const ASIDES: [&str; 12] = [
    "notes",
    "background",
    "context",
    "assumptions",
    "risks",
    "references",
    "open questions",
    "out of scope",
    "non-goals",
    "acceptance criteria",
    "success criteria",
    "definition of done",
];

pub fn read(sheet: &mut Sheet) -> Result<(), Fault> {
    let lines = sheet.lines;
    let mut entries = parts::entries(lines);
    let mut aside = vec![false; lines.len()];
    let titles = [&ASIDES[..], &CONSTRAINTS, &GATES].concat();
    let is_aside = |level, title| (level > 1 && parts::is_titled(title, &titles)).then_some(());
    parts::sections(lines, is_aside).into_iter().for_each(|((), range)| aside[range].fill(true));
    entries.retain(|entry| !aside[entry.range.start]);

    let has_box = |entry: &Entry| entry.lines.iter().any(|line| line.checkbox().is_some());
    let any_ticks = entries.iter().any(|entry| entry.item.tick.is_some());
    let is_task = |entry: &Entry| has_box(entry) || (!any_ticks && entry.item.number.is_some());
    let (tasks, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_task);

    let (mut heading, mut from) = (None, 0);
    for (at, entry) in tasks.iter().filter(|entry| !is_empty(entry)).enumerate() {
        let above = lines[from..entry.range.start].iter().rev().find_map(Line::heading);
        (heading, from) = (above.or(heading), entry.range.start);
        let group =
            heading.filter(|(level, title)| *level > 1 && !parts::is_titled(title, &["tasks"]));
        add(sheet, entry, at + 1, group.map(|(_, title)| title))?;
    }
    tasks.iter().for_each(|entry| sheet.taken[entry.range.clone()].fill(true));
    // One that touches a task, or is numbered, may have been meant as a task.
    let touches = |at: Option<usize>| at.and_then(|at| sheet.taken.get(at)) == Some(&true);
    let doubtful = others.iter().filter(|entry| {
        entry.item.number.is_some()
            || touches(entry.range.start.checked_sub(1))
            || touches(Some(entry.range.end))
    });
    for entry in doubtful.collect::<Vec<_>>() {
        sheet.notice(&entry.lines[0], "this item has no checkbox, so it is not a task");
    }
    sheet.draft.chain();
    Ok(())
}

/// A box left over at the end of a list.
fn is_empty(entry: &Entry) -> bool {
    entry.text().is_empty() && line::render(entry.beneath()).is_empty()
}

fn add(sheet: &mut Sheet, entry: &Entry, number: usize, group: Option<&str>) -> Result<(), Fault> {
    let mut task = parts::task(number.to_string(), &entry.text());
    task.done = parts::all_ticked(entry.lines) == Some(true);
    if entry.item.tick == Some(true) && !task.done {
        sheet.notice(&entry.lines[0], "this item is ticked but not all beneath it, so it is open");
    }
    let group = group.map(|title| format!("Part of: {title}")).unwrap_or_default();
    task.description = paragraphs([task.description, group, line::render(entry.beneath())]);
    task.criteria = parts::criteria(&parts::entries(entry.beneath()), task.done);
    sheet.draft.push(task, entry.lines[0].offset)
}
