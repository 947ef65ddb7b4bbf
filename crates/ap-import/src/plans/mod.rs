//! Reads plans without a model: `ap`'s own, and those of other tools.

mod documents;
mod draft;
mod json;
mod markdown;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;

use ap_core::{Plan, limits};
use ap_files::outline::Outline;
use ap_files::user_file::{self, FileError, line_at};

use draft::{Draft, Fault};

/// The start of a large Markdown file is read first, so that a flood of tiny tasks is refused
/// before it fills the memory.
const PROBE_BYTES: usize = 512 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Native,
    TaskMaster,
    Ralph,
    SpecKit,
    Kiro,
    Ralphex,
    Superpowers,
    Checklist,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Format::Native => "ap",
            Format::TaskMaster => "Task Master",
            Format::Ralph => "Ralph",
            Format::SpecKit => "spec-kit",
            Format::Kiro => "Kiro",
            Format::Ralphex => "ralphex",
            Format::Superpowers => "superpowers",
            Format::Checklist => "checklist",
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Imported {
    /// Has no [`ap_core::faults`]. Its `documents` are absolute paths, and may be uncommitted.
    pub plan: Plan,
    pub format: Format,
    /// What was left out or had to be decided, for the user to see before approving.
    pub notices: Vec<String>,
}

/// Reads a plan file of any known format, for a run in `project`.
pub fn read(path: &Path, project: &Path) -> Result<Imported, FileError> {
    let mut imported = read_edited(path)?;
    documents::attach(&mut imported, path, project);
    Ok(imported)
}

/// Reads a plan that `ap` wrote out for the user to edit. Its `documents` stay as they are.
pub fn read_edited(path: &Path) -> Result<Imported, FileError> {
    let text = user_file::read(path, limits::PLAN_BYTES)?;
    let text = text.ok_or_else(|| FileError::new(path, None, "there is no such file"))?;
    let text = unfenced(text);
    if is_json(&text, path) {
        let draft = json::read(&text, path);
        return draft.and_then(Draft::finish).map_err(|fault| located(fault, &text, path));
    }
    // Text from a web page has no-break spaces, after which `###` is no heading.
    let text = text.replace('\u{a0}', " ");
    if text.len() > 2 * PROBE_BYTES {
        let start = &text[..text.floor_char_boundary(PROBE_BYTES)];
        let too_many = |error: &FileError| error.cause == draft::too_many_tasks();
        read_markdown(start, path).err().filter(too_many).map_or(Ok(()), Err)?;
    }
    read_markdown(&text, path)
}

fn read_markdown(text: &str, path: &Path) -> Result<Imported, FileError> {
    let text = markdown::visible(text).map_err(|fault| located(fault, text, path))?;
    markdown::read(&text).and_then(Draft::finish).map_err(|fault| located(fault, &text, path))
}

fn located(fault: Fault, text: &str, path: &Path) -> FileError {
    FileError::new(path, fault.offset.map(|at| line_at(text, at)), fault.cause)
}

fn is_json(text: &str, path: &Path) -> bool {
    text.trim_start_matches(|c: char| c == '[' || c.is_whitespace()).starts_with('{')
        || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// A plan pasted from a chat is one code block. Every line keeps its number.
fn unfenced(text: String) -> String {
    let block = text.trim();
    if !block.starts_with("```") || !block.ends_with("```") {
        return text;
    }
    let outline = Outline::of(&text);
    let whole = outline.fences.first().filter(|span| span.len() >= block.len());
    let inside = whole.and_then(|span| {
        let (start, end) = (text[span.start..].find('\n')?, text.trim_end().rfind('\n')?);
        Some(format!("{}{}", &text[..span.start], text.get(span.start + start..end)?))
    });
    inside.unwrap_or(text)
}
