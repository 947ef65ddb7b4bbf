//! OpenSpec's `tasks.md`: groups of small checkboxes under headings. A whole group is one task.

use std::collections::HashSet;
use std::path::Path;

use super::line::{self, Line};
use super::{Fault, Sheet, doubts, kiro, parts};
use crate::plans::Format;
use crate::plans::draft::paragraphs;

pub fn recognises(path: &Path) -> bool {
    path.ends_with("tasks.md") && path.with_file_name("proposal.md").is_file()
}

/// Whether the file has the template's very shape: `## 2. Title` over `- [ ] 2.1 Step`.
pub fn has_its_shape(lines: &[Line]) -> bool {
    let groups =
        parts::sections(lines, |level, title| kiro::numbered(title).filter(|_| level == 2));
    !groups.is_empty()
        && groups.into_iter().all(|((number, _), range)| {
            let first = lines[range].iter().find_map(Line::checkbox);
            first.is_some_and(|item| item.text.starts_with(&format!("{number}.")))
        })
}

pub fn read(sheet: &mut Sheet) -> Result<(), Fault> {
    sheet.draft.format = Format::OpenSpec;
    let lines = sheet.lines;
    let at_level = |wanted| {
        let is_group =
            |level, title| (level == wanted && !doubts::is_aside(title)).then_some(title);
        let mut groups = parts::sections(lines, is_group);
        groups.retain(|(_, range)| parts::all_ticked(&lines[range.clone()]).is_some());
        groups
    };
    // One heading over all the groups, such as "Implementation", is not itself a group.
    let groups = Some(at_level(3)).filter(|inner| inner.len() > 1 && at_level(2).len() < 2);
    let groups = groups.unwrap_or_else(|| at_level(2));
    if groups.is_empty() {
        return super::checklist::read(sheet);
    }
    let numbers: HashSet<_> =
        groups.iter().filter_map(|it| Some(kiro::numbered(it.0)?.0)).collect();
    let (count, has_numbers) = (groups.len(), numbers.len() == groups.len());
    for (at, (heading, range)) in groups.into_iter().enumerate() {
        let (first, body) = (&lines[range.start], &sheet.take(range)[1..]);
        let mut task = match kiro::numbered(heading).filter(|_| has_numbers) {
            Some((number, title)) => parts::task(number, title),
            None => parts::task((at + 1).to_string(), heading),
        };
        task.done = parts::all_ticked(body) == Some(true);
        task.description = paragraphs([task.description, line::render(body)]);
        task.criteria = parts::criteria(&parts::checkboxes(body), task.done);
        if !task.done && at + 1 < count && doubts::ends_with_failing_tests(&task) {
            let cause = "this group may leave tests failing, and then could not land alone";
            return Err(first.unclear(cause));
        }
        sheet.draft.push(task, first.offset)?;
    }
    sheet.draft.chain();
    Ok(())
}
