//! Kiro's `tasks.md`: numbered checkboxes, whose numbers say which belong together.

use std::collections::HashSet;
use std::ops::Range;

use super::line::{self, Line};
use super::parts::{self, Entry};
use super::{Fault, Sheet, doubts};
use crate::plans::draft::paragraphs;
use crate::plans::{Format, steps};

pub fn recognises(lines: &[Line]) -> bool {
    let boxes: Vec<_> =
        parts::entries(lines).into_iter().filter(|e| e.item.tick.is_some()).collect();
    let numbers: HashSet<&str> =
        boxes.iter().filter_map(|e| Some(numbered(e.item.text)?.0)).collect();
    !numbers.is_empty() && (numbers.len() == boxes.len() || cites_requirements(lines))
}

/// Kiro's own mark: `_Requirements: 1.1_` under a task.
fn cites_requirements(lines: &[Line]) -> bool {
    lines.iter().any(|line| line.indent > 0 && line.labelled("requirements").is_some())
}

/// Splits `2.1 Text` or `2. Text`, but not `2 more tests`.
pub fn numbered(text: &str) -> Option<(&str, &str)> {
    let (label, rest) = text.trim_start_matches("**").split_once(char::is_whitespace)?;
    let number = label.trim_end_matches(['.', ')', '*']);
    let is_part = |part: &str| part.starts_with(|c: char| c.is_ascii_digit()) && part.len() <= 4;
    (label.contains(['.', ')']) && number.split('.').all(is_part)).then_some((number, rest.trim()))
}

struct Family<'a> {
    id: String,
    parent: Entry<'a>,
    /// Also holds the children that are not indented.
    range: Range<usize>,
}

pub fn read(sheet: &mut Sheet) -> Result<(), Fault> {
    sheet.draft.format = Format::Kiro;
    let mut families: Vec<Family> = Vec::new();
    for entry in parts::entries(sheet.lines).into_iter().filter(|e| e.item.tick.is_some()) {
        let Some((number, _)) = numbered(entry.item.text) else { continue };
        let owns = |family: &&mut Family| number.starts_with(&format!("{}.", family.id));
        match families.last_mut().filter(owns) {
            Some(family) => family.range.end = entry.range.end,
            None => families.push(Family {
                id: number.into(),
                range: entry.range.clone(),
                parent: entry,
            }),
        }
    }
    families.into_iter().try_for_each(|family| add(sheet, family))?;
    if !cites_requirements(sheet.lines) {
        doubts::require_known_headings(sheet)?;
    }
    sheet.draft.chain();
    Ok(())
}

fn add(sheet: &mut Sheet, Family { id, parent, range }: Family) -> Result<(), Fault> {
    let family = Entry { lines: sheet.take(range), ..parent };
    let (first, beneath) = (&family.lines[0], family.beneath());
    let ticked = family.item.tick == Some(true);
    if family.item.optional && !ticked {
        sheet.notice(
            first,
            &format!("task {id} is optional and left out; remove its * to have it done"),
        );
        return Ok(());
    }
    let text = family.text();
    let title = numbered(&text).map_or(&text[..], |(_, title)| title);
    let mut task = parts::task(
        &id,
        &if text.starts_with("**") { title.replacen("**", "", 1) } else { title.into() },
    );
    task.done = parts::all_ticked(beneath).unwrap_or(ticked);
    if task.done != ticked {
        let state = if task.done { "done" } else { "open" };
        sheet.notice(
            first,
            &format!("task {id} disagrees with its sub-tasks, by which it is {state}"),
        );
    }
    task.description = paragraphs([task.description, line::render(beneath)]);
    let mut entries = parts::entries(beneath);
    entries.retain(|entry| !is_remark(entry));
    task.criteria = parts::criteria(&entries, task.done);
    if task.criteria.is_empty() && !steps::only_verifies(&task) {
        // All beneath it may be optional, but the task itself is not.
        task.criteria.push(task.title.clone());
    }
    sheet.draft.push(task, first.offset)
}

/// A pointer into `requirements.md`, or Kiro's stock invitation to stop and ask.
fn is_remark(entry: &Entry) -> bool {
    ["requirements", "validates"].iter().any(|label| entry.lines[0].labelled(label).is_some())
        || entry.item.text.starts_with("Ask the user")
}
