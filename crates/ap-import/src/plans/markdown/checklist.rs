//! A file that is one plain list, with checkboxes or without.

use super::line::{self, Kind, Line};
use super::parts::{self, Entry};
use super::{Fault, Sheet, doubts};
use crate::plans::draft::paragraphs;

/// Checkboxes that come later than this may be a long text's afterthought, such as its test plan.
const MOST_PREFACE_LINES: usize = 6;

pub fn read(sheet: &mut Sheet) -> Result<(), Fault> {
    let (lines, aside) = (sheet.lines, doubts::asides(sheet.lines));
    let mut entries = parts::entries(lines);
    entries.retain(|entry| !aside[entry.range.start]);
    entries.iter().for_each(|entry| sheet.taken[entry.range.clone()].fill(true));
    entries.retain(|entry| !is_empty(entry));
    let Some(first) = entries.first() else {
        return Err(Fault::overall("it has no list of tasks").unclear());
    };
    doubts::require_known_headings(sheet)?;
    require_one_list(&entries)?;

    let start = first.range.start;
    let heading = lines[..start].iter().rev().find_map(Line::heading);
    let is_announced = heading.is_some_and(|(_, title)| doubts::announces_tasks(title));
    for (at, line) in lines.iter().enumerate().filter(|&(at, _)| !sheet.taken[at] && !aside[at]) {
        // "It must be:" may introduce anything, and a bare list after prose may be its details.
        let is_label = line.raw.trim_end_matches(['*', '_', ' ']).ends_with([':', '：']);
        let is_preface = first.item.tick.is_some() && !is_label && start <= MOST_PREFACE_LINES;
        let introduces = at < start && (is_announced || is_preface);
        if matches!(line.kind, Kind::Text | Kind::Code) && !introduces {
            return Err(line.unclear("the text around the list may change what it means"));
        }
    }
    for (at, entry) in entries.iter().enumerate() {
        add(sheet, entry, at + 1)?;
    }
    sheet.draft.chain();
    Ok(())
}

fn require_one_list(entries: &[Entry]) -> Result<(), Fault> {
    let kind = |entry: &Entry| match entry.item.tick {
        Some(_) => None,
        None => Some(entry.item.number.is_some()),
    };
    for (before, entry) in entries.iter().zip(&entries[1..]) {
        let restarts = entry.item.number == Some("1") && before.item.number != Some("1");
        if kind(before) != kind(entry) {
            return Err(entry.lines[0].unclear("this item is of another kind than the one before"));
        } else if restarts && kind(entry).is_some() {
            return Err(entry.lines[0].unclear("a second list begins here"));
        }
    }
    // Kiro means "in progress" by `[-]`, and several editors mean "cancelled".
    let mut lines = entries.iter().flat_map(|entry| entry.lines);
    match lines.find(|line| line.item().is_some_and(|item| item.has_odd_mark)) {
        Some(line) => Err(line.unclear("the mark of this item can mean several things")),
        None => Ok(()),
    }
}

/// A box left over at the end of a list.
fn is_empty(entry: &Entry) -> bool {
    entry.text().is_empty() && line::render(entry.beneath()).is_empty()
}

fn add(sheet: &mut Sheet, entry: &Entry, number: usize) -> Result<(), Fault> {
    let mut task = parts::task(number.to_string(), &entry.text());
    task.done = parts::all_ticked(entry.lines) == Some(true);
    if entry.item.tick == Some(true) && !task.done {
        sheet.notice(&entry.lines[0], "this item is ticked but not all beneath it, so it is open");
    }
    task.description = paragraphs([task.description, line::render(entry.beneath())]);
    task.criteria = parts::criteria(&parts::entries(entry.beneath()), task.done);
    sheet.draft.push(task, entry.lines[0].offset)
}
