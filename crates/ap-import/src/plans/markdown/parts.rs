//! The pieces that all Markdown formats are made of: sections, list entries and labels.

use std::ops::Range;

use ap_core::TaskSpec;
use ap_files::text::one_line;

use super::line::{Item, Kind, Line};

const MAX_TITLE_CHARS: usize = 100;

/// The lines from the heading at `start` up to the next heading that is not beneath it.
pub fn section(lines: &[Line], start: usize) -> Range<usize> {
    let level = lines[start].heading().map_or(0, |(level, _)| level);
    let ends = |line: &Line| line.heading().is_some_and(|(other, _)| other <= level);
    let length = lines[start + 1..].iter().position(ends);
    start..length.map_or(lines.len(), |length| start + 1 + length)
}

/// The outermost sections whose heading `recognise` makes something of.
pub fn sections<'a, T>(
    lines: &'a [Line],
    recognise: impl Fn(usize, &'a str) -> Option<T>,
) -> Vec<(T, Range<usize>)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < lines.len() {
        match lines[at].heading().and_then(|(level, title)| recognise(level, title)) {
            Some(meaning) => {
                let range = section(lines, at);
                at = range.end;
                found.push((meaning, range));
            }
            None => at += 1,
        }
    }
    found
}

/// Whether a heading is one of `names`, whatever its case, number or emoji.
pub fn is_titled(title: &str, names: &[&str]) -> bool {
    let title = title.trim_matches(|c: char| !c.is_alphabetic());
    names.iter().any(|name| title.eq_ignore_ascii_case(name))
}

/// A list item with all that is indented beneath it.
pub struct Entry<'a> {
    pub item: &'a Item<'a>,
    /// The item's own line, then the rest.
    pub lines: &'a [Line<'a>],
    /// Where `lines` are in the slice that was searched.
    pub range: Range<usize>,
}

impl<'a> Entry<'a> {
    fn wrapped(&self) -> usize {
        self.lines[1..].iter().take_while(|line| matches!(line.kind, Kind::Text)).count()
    }

    /// The item's text, with the lines that it wraps onto.
    pub fn text(&self) -> String {
        let rest = self.lines[1..=self.wrapped()].iter().map(|line| line.raw);
        one_line(&[self.item.text].into_iter().chain(rest).collect::<Vec<_>>().join(" "))
    }

    pub fn beneath(&self) -> &'a [Line<'a>] {
        &self.lines[1 + self.wrapped()..]
    }
}

/// The outermost list items.
pub fn entries<'a>(lines: &'a [Line<'a>]) -> Vec<Entry<'a>> {
    let (mut found, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let mut end = start + 1;
        if let Some(item) = lines[start].item() {
            while end < lines.len() && continues(&lines[start], &lines[end - 1], &lines[end]) {
                end += 1;
            }
            found.push(Entry { item, lines: &lines[start..end], range: start..end });
        }
        start = end;
    }
    found
}

fn continues(first: &Line, previous: &Line, line: &Line) -> bool {
    match line.kind {
        Kind::Heading { .. } => false,
        Kind::Blank | Kind::Code => true,
        // One stray space does not make a sub-item.
        Kind::Item(_) => line.indent >= first.indent + 2,
        Kind::Text => {
            let is_label = line.raw.ends_with(':') || line.raw.trim_start().starts_with("**");
            let wraps = matches!(previous.kind, Kind::Item(_) | Kind::Text) && !is_label;
            line.indent > first.indent || wraps
        }
    }
}

/// Every checkbox that has no other above it, however deep it is.
pub fn checkboxes<'a>(lines: &'a [Line<'a>]) -> Vec<Entry<'a>> {
    let mut open = entries(lines);
    open.reverse();
    let mut found = Vec::new();
    while let Some(entry) = open.pop() {
        match entry.item.tick {
            Some(_) => found.push(entry),
            None => open.extend(entries(entry.beneath()).into_iter().rev()),
        }
    }
    found
}

/// Whether every checkbox that is not optional is ticked. `None` if there is no such box.
pub fn all_ticked<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> Option<bool> {
    let required = lines.into_iter().filter_map(Line::checkbox).filter(|item| !item.optional);
    required.map(|item| item.tick == Some(true)).reduce(|all, ticked| all && ticked)
}

/// What the entries ask for. Those that are optional, or ticked in a task that is not, ask nothing.
pub fn criteria(entries: &[Entry], task_is_done: bool) -> Vec<String> {
    let wanted = |entry: &&Entry| {
        let finished = all_ticked(entry.lines) == Some(true);
        !entry.item.optional && (task_is_done || !finished)
    };
    entries.iter().filter(wanted).map(Entry::text).filter(|text| !text.is_empty()).collect()
}

/// A task whose title is `text` without emphasis. Text too long for a title opens the description.
pub fn task(id: impl Into<String>, text: &str) -> TaskSpec {
    let plain = match text.strip_prefix("**").and_then(|rest| rest.split_once("**")) {
        Some((bold, rest)) => format!("{bold}{rest}"),
        None => text.into(),
    };
    let Some((cut, _)) = plain.char_indices().nth(MAX_TITLE_CHARS) else {
        return TaskSpec::new(id, plain);
    };
    let cut = plain[..cut].rfind(' ').filter(|&at| at > cut / 2).unwrap_or(cut);
    TaskSpec { description: text.into(), ..TaskSpec::new(id, format!("{}…", &plain[..cut])) }
}

/// What stands between backticks.
pub fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2).map(str::trim).filter(|span| !span.is_empty())
}
