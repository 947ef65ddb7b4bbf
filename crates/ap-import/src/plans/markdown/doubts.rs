//! What makes a Markdown plan unclear. A doubt never changes how a file is read: it sends the whole
//! file to the Architect, so it may well be raised in vain.

use std::sync::LazyLock;

use ap_core::TaskSpec;
use regex::Regex;

use super::line::{Kind, Line};
use super::{CONSTRAINTS, Fault, GATES, Sheet, parts};
use crate::plans::Format;

/// What stands under these headings says something about the work, but is not the work.
const ASIDES: [&str; 16] = [
    "goal",
    "overview",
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
    "validation checklist",
    "task completeness checklist",
];
/// These headings say that the work follows.
const TASK_LISTS: [&str; 7] = [
    "tasks",
    "steps",
    "todo",
    "to do",
    "checklist",
    "implementation steps",
    "implementation tasks",
];

const PUT_OFF: &str = "future|later|deferred|postponed|out of scope|post-mvp|stretch|nice.to.have|\
    skip|skipped|cancell?ed|dropped|obsolete|superseded|abandoned|won.?t (?:do|fix)|on hold|\
    not needed|someday|follow-ups?|n/a";
const FINISHED: &str = "done|completed?|finished|implemented|shipped|merged|landed";

struct Patterns {
    /// A status beside a step's text, in lower case.
    mark: Regex,
    shouted_mark: Regex,
    /// A status as a word of a heading.
    word: Regex,
    optional: Regex,
    numbered_heading: Regex,
    failing_tests: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile = |pattern: &str| {
        Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("the patterns are constants")
    };
    let status = format!("(?:{PUT_OFF}|{FINISHED})");
    Patterns {
        mark: compile(&format!(
            r"~~|\[x\]|[✅✔✓☑❌🚫⏸⏭]|[(\[][*_ ]*(?:already )?{status}\b|(?:^|[-–—:] )[*_]*{status}[*_]*(?:[:.]| [-–—(]|$)"
        )),
        shouted_mark: compile(&format!(r"\b{}\b", status.to_uppercase())),
        word: compile(&format!(r"\b(?:{PUT_OFF}|done|completed|finished|backlog|ideas)\b")),
        optional: compile(r"(?:^|[(\[:.–—-] ?)[*_]*optional(?:\b|$)"),
        numbered_heading: compile(
            r"^[^a-z0-9]*(?:(?:phase|step|stage|part|milestone|chunk|task|sprint|wave) #?(?:[0-9]|[a-z]\b)|[0-9]+[.)])",
        ),
        failing_tests: compile(
            r"\bfailing\b.*\btests?\b|\btests?\b.*\b(?:first|red)\b|\b(?:confirm|verify|see|watch|observe)\b.*\bfail\b",
        ),
    }
});

pub fn is_aside(title: &str) -> bool {
    [&ASIDES[..], &CONSTRAINTS, &GATES].iter().any(|titles| parts::is_titled(title, titles))
}

pub fn announces_tasks(title: &str) -> bool {
    parts::is_titled(title, &TASK_LISTS)
}

/// For each line, whether it is in an aside.
pub fn asides(lines: &[Line]) -> Vec<bool> {
    let mut aside = vec![false; lines.len()];
    for ((), range) in parts::sections(lines, |level, it| (level > 1 && is_aside(it)).then_some(()))
    {
        aside[range].fill(true);
    }
    aside
}

pub fn ends_with_failing_tests(task: &TaskSpec) -> bool {
    let says_so = |text: &String| PATTERNS.failing_tests.is_match(&text.to_lowercase());
    says_so(&task.title) || task.criteria.last().is_some_and(says_so)
}

/// For a file that no tool's own marks vouch for: any other section might hold more of the work.
pub fn require_known_headings(sheet: &Sheet) -> Result<(), Fault> {
    let aside = asides(sheet.lines);
    let first = sheet.lines.iter().position(|line| line.heading().is_some());
    for (at, line) in sheet.lines.iter().enumerate() {
        let Some((level, title)) = line.heading() else { continue };
        let is_title = Some(at) == first && level == 1 && !sheet.taken[..at].contains(&true);
        if !(sheet.taken[at] || aside[at] || is_title || announces_tasks(title)) {
            return Err(line.unclear(format!("the section {title:?} may or may not be work to do")));
        }
    }
    Ok(())
}

/// What every format must pass once its tasks are taken.
pub fn check(sheet: &mut Sheet) -> Result<(), Fault> {
    nothing_is_left_over(sheet)?;
    let is_plain_list = sheet.draft.format == Format::Checklist;
    let mut above: Vec<&Line> = Vec::new();
    let open: Vec<usize> = sheet.draft.open_offsets().collect();
    for (line, &taken) in sheet.lines.iter().zip(&sheet.taken) {
        if let Some((level, _)) = line.heading() {
            above.retain(|outer| outer.heading().is_some_and(|(outer, _)| outer < level));
            above.push(line);
        }
        let opens_task = open.binary_search(&line.offset).is_ok();
        let is_open_step =
            taken && line.item().is_some_and(|it| it.tick.map_or(is_plain_list, |tick| !tick));
        let heading = above.iter().find(|heading| {
            (opens_task || is_open_step) && heading_has_status(heading, opens_task)
        });
        let step = line.item().filter(|_| opens_task || is_open_step);
        let is_marked = step.is_some_and(|step| has_mark(step.text, opens_task))
            || (!open.is_empty() && states_status(line));
        if let Some(marked) = heading.copied().or(is_marked.then_some(line)) {
            return Err(marked.unclear("this line may mark work as done, optional or put off"));
        }
    }
    Ok(())
}

fn nothing_is_left_over(sheet: &mut Sheet) -> Result<(), Fault> {
    let (lines, aside) = (sheet.lines, asides(sheet.lines));
    let mut boxes_aside = Vec::new();
    // How deep the headings are that hold tasks. A plan's other phases or steps are as deep.
    let holds_tasks = |at: usize| sheet.taken[parts::section(lines, at)].contains(&true);
    let numbered = |line: &Line| {
        let (level, title) = line.heading()?;
        PATTERNS.numbered_heading.is_match(&title.to_lowercase()).then_some(level)
    };
    let headings = || lines.iter().enumerate().filter_map(|(at, it)| Some((at, numbered(it)?)));
    let depth = headings().filter(|&(at, _)| holds_tasks(at)).map(|(_, level)| level).min();
    // Sections of the first two levels may follow the last task, as in every tool's template.
    let last_taken = sheet.taken.iter().rposition(|taken| *taken).unwrap_or(0);
    let is_among_tasks = |at: usize| {
        let level = lines[at].heading().filter(|_| sheet.taken[..at].last() == Some(&true));
        level.is_some_and(|(level, _)| at < last_taken || level > 2)
    };
    for (at, line) in lines.iter().enumerate().filter(|&(at, _)| !sheet.taken[at]) {
        let is_open = line.checkbox().is_some_and(|item| item.tick == Some(false));
        if is_open && aside[at] {
            boxes_aside.push(line);
        } else if is_open {
            return Err(line.unclear("this open checkbox is in no task"));
        } else if numbered(line).is_some_and(|level| level <= depth.unwrap_or(6))
            && !aside[at]
            && !holds_tasks(at)
        {
            return Err(line.unclear("this part of the plan has no task in it"));
        } else if is_among_tasks(at) && !aside[at] && !(holds_tasks(at) && numbered(line).is_some())
        {
            return Err(line.unclear("this section stands among the tasks, but is not one"));
        }
    }
    if let Some(first) = boxes_aside.first() {
        let count = boxes_aside.len();
        sheet.notice(first, &format!("open checkboxes here are notes, not tasks ({count})"));
    }
    Ok(())
}

/// A step that is merely optional stays in its task, whose Implementer reads that it is.
fn has_mark(text: &str, opens_task: bool) -> bool {
    let prose: String = text.split('`').step_by(2).collect();
    let lower = prose.trim().to_lowercase();
    PATTERNS.mark.is_match(&lower)
        || PATTERNS.shouted_mark.is_match(&prose)
        || (opens_task && PATTERNS.optional.is_match(&lower))
}

fn heading_has_status(heading: &Line, opens_task: bool) -> bool {
    let Some((level, title)) = heading.heading() else { return false };
    // The file's title names a feature, which may be called anything.
    let is_name = level == 1 && title.split(' ').count() > 2;
    has_mark(title, opens_task) || (!is_name && PATTERNS.word.is_match(&title.to_lowercase()))
}

/// A line such as "**Status:** Done".
fn states_status(line: &Line) -> bool {
    let text = line.raw.trim_start_matches(['>', '-', '*', '_', ' ']).to_lowercase();
    let value = text.strip_prefix("status").filter(|_| !matches!(line.kind, Kind::Code));
    let value = value.and_then(|rest| rest.trim_start_matches(['*', '_']).strip_prefix(':'));
    value.is_some_and(names_status)
}

pub fn names_status(value: &str) -> bool {
    has_mark(&format!("({}", value.trim_matches(['"', '\'', ' '])), false)
}
