//! Plans with a heading for each task, as ralphex and superpowers write them.

use std::sync::LazyLock;

use ap_core::TaskSpec;
use regex::Regex;

use super::line::{self, Kind, Line};
use super::{Fault, Sheet, doubts, parts};
use crate::plans::Format;
use crate::plans::draft::{distinct, paragraphs};

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^(?i)(task|iteration) #?([0-9]+(?:\.[0-9]+)*[a-z]?)(?:\s*[:：.)–—-]\s*|\s+|$)(.*)";
    Regex::new(pattern).expect("the pattern is a constant")
});

struct Label<'a> {
    kind: &'a str,
    number: &'a str,
    title: &'a str,
    ticked: bool,
}

fn label(heading: &str) -> Option<Label<'_>> {
    let (ticked, rest) = line::checkbox(heading).unwrap_or((false, heading));
    let rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (_, [kind, number, title]) = HEADING.captures(rest)?.extract();
    let marks = ["✅", "(done)", "(DONE)", "[done]", "[DONE]"];
    let unmarked = marks.iter().find_map(|mark| title.strip_suffix(mark));
    let title = unmarked.unwrap_or(title).trim();
    Some(Label { kind, number, title, ticked: ticked || unmarked.is_some() })
}

/// The deepest level at which a heading is not a task. A lone `# Task 12: ...` is the file's title.
fn title_level(lines: &[Line]) -> usize {
    let top = lines.iter().filter_map(Line::heading).filter(|(level, _)| *level == 1);
    usize::from(top.filter_map(|(_, title)| label(title)).count() < 2)
}

pub fn recognises(lines: &[Line]) -> bool {
    let title_level = title_level(lines);
    let mut headings = lines.iter().filter_map(Line::heading);
    headings.any(|(level, title)| level > title_level && label(title).is_some())
}

pub fn read(sheet: &mut Sheet) -> Result<(), Fault> {
    let has_steps = sheet
        .lines
        .iter()
        .any(|line| line.raw.contains("**Step 1") || line.raw.contains("REQUIRED SUB-SKILL"));
    sheet.draft.format = if has_steps { Format::Superpowers } else { Format::Ralphex };
    let title_level = title_level(sheet.lines);
    let sections =
        parts::sections(sheet.lines, |level, title| label(title).filter(|_| level > title_level));
    let first_kind = sections.first().map_or("", |(label, _)| label.kind);
    let mut has_boxes = true;
    for (label, range) in sections {
        let lines = sheet.take(range);
        let id = match label.kind.eq_ignore_ascii_case(first_kind) {
            true => label.number.to_string(),
            false => format!("{}-{}", label.kind.to_lowercase(), label.number),
        };
        sheet.draft.push(task(id, &label, &lines[1..], has_steps), lines[0].offset)?;
        // `#### Task 2.1` is a part of task 2, but `#### Task 3` is a slip of the level.
        let own = format!("{}.", label.number);
        let is_stray = |line: &&Line| {
            let inner = line.heading().and_then(|(_, title)| self::label(title));
            inner.is_some_and(|inner| !inner.number.starts_with(&own))
        };
        if let Some(line) = lines[1..].iter().find(is_stray) {
            return Err(
                line.unclear(format!("this may or may not be a part of task {}", label.number))
            );
        }
        has_boxes &= parts::all_ticked(lines).is_some();
    }
    if !has_steps && !has_boxes {
        doubts::require_known_headings(sheet)?;
    }
    require_none_in_code(sheet)?;
    sheet.draft.chain();
    Ok(())
}

/// A code block inside another ends it too early, and the next fence then swallows a task's heading.
fn require_none_in_code(sheet: &Sheet) -> Result<(), Fault> {
    let has = |number: u32| sheet.draft.plan.tasks.iter().any(|task| task.id == number.to_string());
    let is_swallowed = |line: &&Line| {
        let heading = line.raw.strip_prefix("##").filter(|_| matches!(line.kind, Kind::Code));
        let number = heading.and_then(|title| label(title)?.number.parse::<u32>().ok());
        number.is_some_and(|number| !has(number) && has(number.saturating_sub(1)))
    };
    match sheet.lines.iter().find(is_swallowed) {
        Some(line) => Err(line.unclear("this may be a task, but it is inside a code block")),
        None => Ok(()),
    }
}

fn task<'a>(id: String, label: &Label, body: &'a [Line<'a>], has_steps: bool) -> TaskSpec {
    let fallback = format!("{} {}", label.kind, label.number);
    let mut task = parts::task(id, if label.title.is_empty() { &fallback } else { label.title });
    task.done = parts::all_ticked(body).unwrap_or(label.ticked);
    task.description = paragraphs([task.description, line::render(body)]);
    list_files(&mut task, body);
    let steps = parts::criteria(&parts::checkboxes(body), task.done);
    if has_steps {
        // Steps say how to work ("see it fail", "commit"); the outcome is in what they expect.
        expectations(&mut task, body);
    } else {
        task.criteria = steps;
    }
    task
}

/// Reads the list under `**Files:**`.
fn list_files(task: &mut TaskSpec, body: &[Line]) {
    let Some(start) = body.iter().position(|line| line.labelled("files").is_some()) else { return };
    let listed = body[start + 1..].iter().filter(|line| !matches!(line.kind, Kind::Blank));
    let items = listed.map_while(|line| line.item().filter(|item| item.tick.is_none()));
    let inline = body[start].labelled("files");
    for text in inline.into_iter().chain(items.map(|item| item.text)) {
        let (verb, rest) =
            text.split_once(": ").filter(|(verb, _)| !verb.contains('`')).unwrap_or(("", text));
        let only_read =
            ["read", "reference"].contains(&verb.trim_matches('*').to_lowercase().as_str());
        if only_read { &mut task.read_first } else { &mut task.files }.extend(paths(rest));
    }
    task.files = distinct(task.files.drain(..));
}

/// The paths that open `text`, without line numbers or the remark after them.
fn paths(text: &str) -> Vec<String> {
    let text = [" (", " — ", " - "]
        .iter()
        .fold(text, |text, mark| text.split(mark).next().unwrap_or(text));
    let mut words: Vec<&str> = parts::code_spans(text).collect();
    if words.is_empty() {
        words.extend(
            text.split([' ', ',']).filter(|word| word.trim_end_matches('.').contains(['/', '.'])),
        );
    }
    let path = |word: &str| {
        let path = word.split(':').next()?;
        // A pattern stands for the folder that it is in.
        let end = path.find(['{', '*']).map_or(Some(path.len()), |at| path[..at].rfind('/'))?;
        Some(path[..end].to_string()).filter(|path| !path.is_empty())
    };
    words.into_iter().filter_map(path).collect()
}

/// Each `Run:` that is expected to pass becomes a check, and any other outcome a criterion. One
/// that is expected to fail comes before the work, and says nothing about the result.
fn expectations(task: &mut TaskSpec, body: &[Line]) {
    let mut run = None;
    for (at, line) in body.iter().enumerate() {
        if line.checkbox().is_some() {
            run = None;
        }
        run = line.labelled("run").or(run);
        let Some(expected) = line.labelled("expected") else { continue };
        let wraps = |line: &&Line| {
            matches!(line.kind, Kind::Text)
                && line.labelled("run").is_none()
                && line.labelled("expected").is_none()
        };
        let wrapped = body[at + 1..].iter().take_while(wraps).map(|line| line.raw);
        let expected = ap_files::text::one_line(
            &[expected].into_iter().chain(wrapped).collect::<Vec<_>>().join(" "),
        );
        let Some(run) = run.take().filter(|_| !expects_failure(&expected)) else { continue };
        let command = run.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
        let passes = expected
            .to_lowercase()
            .trim_start_matches("all ")
            .trim_start_matches("tests ")
            .starts_with("pass");
        match command.filter(|command| passes && !command.contains('`')) {
            Some(command) => task.checks.push(command.into()),
            None => task.criteria.push(format!("Running {run} gives: {expected}")),
        }
    }
    task.checks = distinct(task.checks.drain(..));
}

fn expects_failure(expected: &str) -> bool {
    let lower = expected.to_lowercase();
    expected.contains("FAIL")
        || ["fail", "compile error", "error"].iter().any(|w| lower.starts_with(w))
}
