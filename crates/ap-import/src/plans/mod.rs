//! Reads plans without a model: `ap`'s own, those of other tools, and plain lists. It never guesses:
//! a file that the rules do not settle is left for the Architect to convert.

mod backlog;
mod documents;
mod draft;
mod json;
mod markdown;
mod steps;
#[cfg(test)]
mod tests;
mod tracker;

use std::fmt;
use std::path::{Path, PathBuf};

use ap_core::{Plan, PlanFile, limits};
use ap_files::outline::Outline;
use ap_files::user_file::{self, FileError, line_at};

use draft::{Draft, Fault};

/// The start of a large Markdown file is read first, so that a flood of tiny tasks is refused
/// before it fills the memory.
const PROBE_BYTES: usize = 512 << 10;
/// Every role is handed a file that the Architect converts, so it must leave room in a context.
const CONVERTED_BYTES: usize = 256 << 10;
/// Their lists and comments look like Markdown's lists and headings.
const OTHER_LANGUAGES: [&str; 9] =
    ["yaml", "yml", "toml", "org", "rst", "adoc", "csv", "html", "xml"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Native,
    TaskMaster,
    Ralph,
    SpecKit,
    Kiro,
    Ralphex,
    Superpowers,
    OpenSpec,
    Backlog,
    Beads,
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
            Format::OpenSpec => "OpenSpec",
            Format::Backlog => "Backlog.md",
            Format::Beads => "beads",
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

/// A file that only the Architect can turn into tasks.
#[derive(Debug, Clone, PartialEq)]
pub struct Unclear {
    /// The first thing that no rule settles, and where it is.
    pub doubt: FileError,
    pub text: String,
    pub file: PlanFile,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    ByRule(Imported),
    ForArchitect(Unclear),
}

/// Reads a plan file, or the folder that a tool keeps its plan in, for a run in `project`.
pub fn read(path: &Path, project: &Path) -> Result<Reading, FileError> {
    let path = &plan_in(path)?;
    let text = if path.is_dir() { None } else { Some(text_of(path)?) };
    let mut imported = match text.filter(|text| !backlog::is_task(text)) {
        None => backlog::read(path)?,
        Some(text) => match by_rule(&text, path) {
            Ok(imported) => imported,
            Err((doubt, true)) => return for_architect(doubt, text, project),
            Err((error, false)) => return Err(error),
        },
    };
    documents::attach(&mut imported, path, project);
    Ok(Reading::ByRule(imported))
}

/// Reads a plan that `ap` wrote out for the user to edit. Its `documents` stay as they are.
pub fn read_edited(path: &Path) -> Result<Imported, FileError> {
    by_rule(&text_of(path)?, path).map_err(|(error, _)| error)
}

/// The file that `path` stands for, or a folder of Backlog.md's tasks.
fn plan_in(path: &Path) -> Result<PathBuf, FileError> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    let files = ["tasks.md", "issues.jsonl", "tasks.json", "tasks/tasks.json"];
    let file = files.iter().map(|name| path.join(name)).find(|file| file.is_file());
    let folders = [path.join("tasks"), path.into()];
    file.or_else(|| folders.into_iter().find(|folder| backlog::holds_tasks(folder))).ok_or_else(
        || FileError::new(path, None, "this folder holds no plan that ap knows; name a file in it"),
    )
}

fn text_of(path: &Path) -> Result<String, FileError> {
    match user_file::read(path, limits::PLAN_BYTES)?.map(unfenced) {
        None => Err(FileError::new(path, None, "there is no such file")),
        Some(text) if text.trim().is_empty() => {
            Err(FileError::new(path, None, "the file is empty"))
        }
        Some(text) => Ok(text),
    }
}

fn for_architect(doubt: FileError, text: String, project: &Path) -> Result<Reading, FileError> {
    if text.len() > CONVERTED_BYTES {
        let cause = format!(
            "{}, and at over {} KiB the file is too long for the Architect to convert; split it",
            doubt.cause,
            CONVERTED_BYTES >> 10
        );
        return Err(FileError { cause, ..doubt });
    }
    let name = doubt.path.file_name().unwrap_or_default().to_string_lossy().into();
    let file = PlanFile { name, documents: documents::beside_unclear(&doubt.path, project) };
    Ok(Reading::ForArchitect(Unclear { doubt, text, file }))
}

/// An error comes with whether the file is merely unclear.
fn by_rule(text: &str, path: &Path) -> Result<Imported, Located> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if extension.starts_with("json") || opens_as_json(text) {
        let draft = json::read(text, path);
        return draft.and_then(Draft::finish).map_err(|fault| located(fault, text, path));
    }
    if OTHER_LANGUAGES.contains(&extension.as_str()) {
        let cause = format!("ap has no rules for a .{extension} file");
        return Err(located(Fault::overall(cause).unclear(), text, path));
    }
    // Text from a web page has no-break spaces, after which `###` is no heading.
    let text = ap_files::text::plain_spaces(text);
    if text.len() > 2 * PROBE_BYTES {
        let start = &text[..text.floor_char_boundary(PROBE_BYTES)];
        let too_many = |(error, _): &Located| error.cause == draft::too_many_tasks();
        read_markdown(start, path).err().filter(too_many).map_or(Ok(()), Err)?;
    }
    read_markdown(&text, path)
}

fn read_markdown(text: &str, path: &Path) -> Result<Imported, Located> {
    let text = markdown::visible(text).map_err(|fault| located(fault, text, path))?;
    let imported = markdown::read(&text, path).and_then(Draft::finish);
    imported.map_err(|fault| located(fault.unclear(), &text, path))
}

type Located = (FileError, bool);

fn located(fault: Fault, text: &str, path: &Path) -> Located {
    (FileError::new(path, fault.offset.map(|at| line_at(text, at)), fault.cause), fault.is_unclear)
}

fn opens_as_json(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    ["{", "//", "/*"].iter().any(|mark| text.starts_with(mark))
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
