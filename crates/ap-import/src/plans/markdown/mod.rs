//! Plans in Markdown.

mod checklist;
mod doubts;
mod headed;
mod kiro;
mod line;
mod open_spec;
mod parts;
mod spec_kit;

use std::ops::Range;
use std::path::Path;

use ap_files::outline::{self, Outline};

use super::Format;
use super::draft::{Draft, Fault, distinct};
use line::{Kind, Line};

const CONSTRAINTS: [&str; 2] = ["global constraints", "constraints"];
const GATES: [&str; 2] = ["validation commands", "validation command"];

/// A file that is being read into a draft. What no reader takes becomes the plan's architecture.
struct Sheet<'a> {
    lines: &'a [Line<'a>],
    taken: Vec<bool>,
    draft: Draft,
}

/// `text` less its front matter and comments. Every line keeps its number.
pub fn visible(text: &str) -> Result<String, Fault> {
    if let Some(at) = text.starts_with('\x1b').then_some(0).or(text.find("\n\x1b").map(|at| at + 1))
    {
        return Err(Fault::at(
            at,
            "this line starts with a terminal colour code; remove the codes",
        ));
    }
    let outline = Outline::of(text);
    if let Some((start, mark)) = outline.unclosed_fence(text) {
        let cause = format!("this code block is never closed with {mark}");
        // Models nest code blocks in ways that Markdown does not allow and a reader follows.
        return Err(Fault::at(start, cause).unclear());
    }
    if let Some(open) = outline.comments.iter().find(|&span| !text[span.clone()].ends_with("-->")) {
        let cause = "this comment is never closed, and hides the rest; end it with -->";
        return Err(Fault::at(open.start, cause));
    }
    let (front, body) = text.split_at(front_matter(text).unwrap_or(0));
    let speaks_of_tasks = |line: &str| match line.split_once(':') {
        Some(("status", value)) => doubts::names_status(value),
        key => key.is_some_and(|(key, _)| ["todos", "tasks", "steps", "phases"].contains(&key)),
    };
    if front.lines().any(speaks_of_tasks) {
        return Err(Fault::at(0, "its front matter holds tasks or a status").unclear());
    }
    Ok(front.matches('\n').collect::<String>() + &outline::without_comments(body))
}

/// The length of the YAML block that opens `text`.
fn front_matter(text: &str) -> Option<usize> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    let (key, _) = rest.trim_start().split_once(':').filter(|_| first.trim_end() == "---")?;
    let is_key = key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    let end = rest.find("\n---").filter(|_| is_key)?;
    Some(text.len() - rest.len() + end + "\n---".len())
}

pub fn read(text: &str, path: &Path) -> Result<Draft, Fault> {
    let lines = line::split(text);
    let taken = vec![false; lines.len()];
    let mut sheet = Sheet { lines: &lines, taken, draft: Draft::new(Format::Checklist) };
    if spec_kit::recognises(&lines) {
        spec_kit::read(&mut sheet)?;
    } else if headed::recognises(&lines) {
        headed::read(&mut sheet)?;
    } else if open_spec::recognises(path) || open_spec::has_its_shape(&lines) {
        open_spec::read(&mut sheet)?;
    } else if kiro::recognises(&lines) {
        kiro::read(&mut sheet)?;
    } else {
        checklist::read(&mut sheet)?;
    }
    doubts::check(&mut sheet)?;
    sheet.read_brief();
    Ok(sheet.draft)
}

/// The items of a list and the prose around them, as separate statements.
pub fn listed(text: &str) -> Vec<String> {
    statements(&line::split(text))
}

/// A tracker's text without comments, and the open items under its "Acceptance Criteria".
pub fn with_criteria(text: &str) -> (String, Vec<String>) {
    let text = outline::without_comments(text);
    let lines = line::split(&text);
    let is_criteria = |_, title| parts::is_titled(title, &["acceptance criteria"]).then_some(());
    let mut criteria = Vec::new();
    for ((), range) in parts::sections(&lines, is_criteria) {
        criteria.extend(parts::criteria(&parts::entries(&lines[range]), false));
    }
    (line::render(&lines), criteria)
}

impl<'a> Sheet<'a> {
    fn take(&mut self, range: Range<usize>) -> &'a [Line<'a>] {
        self.taken[range.clone()].fill(true);
        &self.lines[range]
    }

    fn notice(&mut self, line: &Line, text: &str) {
        self.draft.notices.push(format!("line {}: {text}", line.number));
    }

    /// The lines of the sections with one of these titles that are no part of a task.
    fn take_sections(&mut self, titles: &[&str]) -> Vec<&'a [Line<'a>]> {
        let mut found = Vec::new();
        for ((), range) in
            parts::sections(self.lines, |_, t| parts::is_titled(t, titles).then_some(()))
        {
            let free = self.taken[range.clone()].iter().take_while(|taken| !**taken).count();
            found.extend(self.take(range.start..range.start + free).get(1..));
        }
        found
    }

    fn read_brief(&mut self) {
        let constraints = self.take_sections(&CONSTRAINTS).into_iter().flat_map(statements);
        self.draft.plan.brief.constraints = constraints.collect();
        let gates = self.take_sections(&GATES).into_iter().flat_map(commands);
        self.draft.plan.brief.gates = distinct(gates);

        let is_title = |line: &Line| line.heading().is_some_and(|(level, _)| level == 1);
        if let Some(at) = self.lines.iter().position(is_title).filter(|&at| !self.taken[at]) {
            let title = self.take(at..at + 1)[0].heading().map(|(_, title)| name_in(title));
            self.draft.plan.brief.name = title.unwrap_or_default().into();
        }
        let rest = self.lines.iter().zip(&self.taken).filter(|(_, taken)| !**taken);
        let rest: Vec<&Line> = rest.map(|(line, _)| line).collect();
        self.draft.plan.brief.documents = rest.iter().copied().filter_map(named_document).collect();
        // The rest of a spec-kit file is its template's boilerplate; the design is in `plan.md`.
        if self.draft.format != Format::SpecKit {
            self.draft.plan.brief.architecture = line::render(background(rest).iter().copied());
        }
    }
}

fn name_in(title: &str) -> &str {
    let prefixes = ["Implementation Plan:", "Plan:", "Tasks:"];
    let name = prefixes.iter().find_map(|prefix| title.strip_prefix(prefix));
    name.or(title.strip_suffix(" Implementation Plan")).unwrap_or(title).trim()
}

/// The lines worth passing on: no heading that the tasks have left empty, and no order to use
/// another tool's skills.
fn background<'a>(lines: Vec<&'a Line<'a>>) -> Vec<&'a Line<'a>> {
    let mut kept = Vec::new();
    // The level of the heading that follows with no text in between; `None` if text follows.
    let mut next_level = Some(0);
    for line in lines.into_iter().rev() {
        match &line.kind {
            Kind::Heading { level, .. } if next_level.is_some_and(|next| next <= *level) => {
                continue;
            }
            Kind::Heading { level, .. } => next_level = Some(*level),
            Kind::Text if line.raw.contains("REQUIRED SUB-SKILL") => continue,
            Kind::Blank => {}
            _ => next_level = None,
        }
        kept.push(line);
    }
    kept.reverse();
    kept
}

/// One for each list item, and one for all the prose.
fn statements<'a>(lines: &'a [Line<'a>]) -> Vec<String> {
    let (mut items, mut prose, mut from) = (Vec::new(), Vec::new(), 0);
    for entry in parts::entries(lines) {
        prose.extend(&lines[from..entry.range.start]);
        from = entry.range.end;
        items.push(format!("{}\n{}", entry.text(), line::render(entry.beneath())).trim().into());
    }
    prose.extend(&lines[from..]);
    items.insert(0, line::render(prose.iter().copied()));
    items.retain(|text: &String| !text.is_empty());
    items
}

fn commands(lines: &[Line]) -> Vec<String> {
    let mut script = String::new();
    for line in lines {
        let text = line.raw.trim();
        let command = match &line.kind {
            Kind::Code if text.starts_with(['`', '~', '#']) => None,
            Kind::Code => Some(text.trim_start_matches("$ ")),
            // Without backticks, a sentence or a label is told from a command by its capital.
            Kind::Item(item) => parts::code_spans(item.text)
                .next()
                .or(Some(item.text).filter(|text| !is_sentence(text))),
            Kind::Text if text.starts_with('`') => parts::code_spans(text).next(),
            _ => None,
        };
        script.extend(command.map(|command| format!("{command}\n")));
    }
    script.replace("\\\n", "").lines().filter(|line| !line.is_empty()).map(String::from).collect()
}

fn is_sentence(text: &str) -> bool {
    let first = text.split(' ').next().unwrap_or_default();
    text.ends_with(':') || (first.starts_with(char::is_uppercase) && !first.contains('='))
}

/// The file in a line such as "**Design spec:** `docs/design.md`".
fn named_document(line: &Line) -> Option<String> {
    let labels = ["spec", "design", "design spec", "design doc", "specification"];
    let text = labels.iter().find_map(|label| line.labelled(label))?;
    let mut words = text.split(|c: char| c.is_whitespace() || "`[]()".contains(c));
    words.rfind(|word| word.ends_with(".md") && !word.contains("://")).map(String::from)
}
