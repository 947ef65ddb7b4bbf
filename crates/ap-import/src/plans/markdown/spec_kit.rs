//! spec-kit's `tasks.md`. Its items are tiny, and some leave the tests failing on purpose, so a
//! whole phase is one task.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use ap_core::{TaskId, TaskSpec};
use regex::Regex;

use super::line::{self, Line};
use super::{Fault, Sheet, parts};
use crate::plans::Format;
use crate::plans::draft::{distinct, paragraphs};

struct Patterns {
    phase: Regex,
    /// What may stand before an item's text: `T014 [P] [US1]`.
    tags: Regex,
    /// An item's id or a story's.
    name: Regex,
    needs: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile = |pattern| Regex::new(pattern).expect("the patterns are constants");
    Patterns {
        phase: compile(r"^(?:[Pp]hase ([0-9A-Z][0-9A-Za-z.]*)|Final [Pp]hase)[ :–—-]*(.*)"),
        tags: compile(r"^[*\[]*(T(?:[0-9]+[a-z]?|XXX))[*\]:]* +(?:\[(?:P|US[0-9]+)\] *)*"),
        name: compile(r"(?-u:\b)(?:T[0-9]+[a-z]?|(?:US|User Story )[0-9]+)"),
        needs: compile(r"(?:[Dd]epends on|[Rr]equires|[Aa]fter) (.*?)(?:[;)]| - |\. |$)"),
    }
});

struct Phase {
    id: TaskId,
    title: String,
    range: Range<usize>,
}

pub fn recognises(lines: &[Line]) -> bool {
    let is_item =
        |line: &Line| line.checkbox().is_some_and(|item| PATTERNS.tags.is_match(item.text));
    let may_be = lines.iter().filter_map(Line::heading).any(|(_, title)| title.contains("hase"));
    may_be && phases(lines).into_iter().any(|phase| lines[phase.range].iter().any(is_item))
}

fn phases(lines: &[Line]) -> Vec<Phase> {
    let named = |_, heading: &str| {
        let found =
            PATTERNS.phase.captures(heading.trim_start_matches(|c: char| !c.is_alphabetic()))?;
        let label = found.get(1).map_or("final", |label| label.as_str().trim_end_matches('.'));
        let title = if found[2].is_empty() { heading } else { &found[2] };
        Some((format!("phase-{}", label.to_lowercase()), title.to_string()))
    };
    let mut phases: Vec<Phase> = Vec::new();
    for ((id, title), range) in parts::sections(lines, named) {
        if parts::all_ticked(&lines[range.clone()]).is_none() {
            continue;
        }
        // A phase of failing tests could never pass the gates, so it joins the one that mends them.
        match phases.pop_if(|last| last.title.to_lowercase().starts_with("tests first")) {
            Some(tests) => phases.push(Phase { id, title, range: tests.range.start..range.end }),
            None => phases.push(Phase { id, title, range }),
        }
    }
    phases
}

pub fn read(sheet: &mut Sheet) -> Result<(), Fault> {
    sheet.draft.format = Format::SpecKit;
    let mut story_needs = story_needs(sheet.lines);
    // The phase of each item and story so far.
    let mut homes: HashMap<String, TaskId> = HashMap::new();
    // Stories run side by side, between the phases that are no story.
    let (mut barrier, mut stories): (Option<TaskId>, Vec<TaskId>) = (None, Vec::new());
    for phase in phases(sheet.lines) {
        let lines = sheet.take(phase.range.clone());
        let items = || lines.iter().filter_map(Line::checkbox).map(|item| item.text);
        let story = names(&phase.title).find(|name| name.starts_with("US"));
        let mut needed: Vec<String> = items().flat_map(needs).collect();
        needed
            .extend(story.as_ref().and_then(|story| story_needs.remove(story)).unwrap_or_default());

        let mut waits: Vec<TaskId> = barrier.iter().cloned().collect();
        if story.is_some() {
            stories.push(phase.id.clone());
        } else {
            waits.append(&mut stories);
            barrier = Some(phase.id.clone());
        }
        waits.extend(needed.iter().filter_map(|name| homes.get(name).cloned()));
        let own = items().filter_map(|text| Some(PATTERNS.tags.captures(text)?[1].to_string()));
        homes.extend(own.chain(story).map(|name| (name, phase.id.clone())));
        let task = TaskSpec { depends_on: distinct(waits), ..task(phase, &lines[1..]) };
        if let Some(name) = needed.iter().find(|name| !task.done && !homes.contains_key(*name)) {
            let cause = format!("this phase may need {name}, which is in no earlier one");
            return Err(lines[0].unclear(cause));
        }
        sheet.draft.push(task, lines[0].offset)?;
    }
    sheet.draft.wait_past_done();
    Ok(())
}

fn task<'a>(phase: Phase, body: &'a [Line<'a>]) -> TaskSpec {
    let mut task = parts::task(phase.id, &phase.title);
    task.done = parts::all_ticked(body) == Some(true);
    task.description = paragraphs([task.description, line::render(body)]);
    let items = parts::criteria(&parts::checkboxes(body), task.done);
    task.files = distinct(items.iter().flat_map(|text| paths(text)));
    let test = body.iter().find_map(|line| line.labelled("independent test"));
    task.criteria.extend(test.filter(|text| !text.is_empty()).map(String::from));
    task.criteria.extend(items.iter().map(|text| PATTERNS.tags.replace(text, "$1 ").into()));
    task
}

/// Items' ids and stories', the latter as `US1`.
fn names(text: &str) -> impl Iterator<Item = String> {
    PATTERNS.name.find_iter(text).map(|name| name.as_str().replace("User Story ", "US"))
}

fn needs(text: &str) -> Vec<String> {
    let clauses = PATTERNS.needs.captures_iter(text).filter_map(|found| found.get(1));
    clauses.flat_map(|clause| names(clause.as_str())).collect()
}

/// From lines such as "**User Story 2 (P2)**: Depends on US1".
fn story_needs(lines: &[Line]) -> HashMap<String, Vec<String>> {
    let mut found: HashMap<String, Vec<String>> = HashMap::new();
    for item in lines.iter().filter_map(Line::item).filter(|item| item.tick.is_none()) {
        let Some((label, rest)) = item.text.split_once(':') else { continue };
        if let Some(story) = names(label).next() {
            found.entry(story).or_default().extend(needs(rest));
        }
    }
    found
}

/// The words that look like a file in a folder, or like a folder.
fn paths(text: &str) -> Vec<String> {
    let words = text.split(' ').map(|word| word.trim_end_matches(['.', ',', ';', ':', ')']));
    let is_path = |word: &&str| {
        let is_relative = word.starts_with(|c: char| c.is_alphanumeric() || c == '.');
        let ends_well =
            word.rsplit_once('/').is_some_and(|(_, name)| name.is_empty() || name.contains('.'));
        is_relative && ends_well && !word.contains(':')
    };
    words.map(|word| word.trim_matches(['`', '('])).filter(is_path).map(String::from).collect()
}
