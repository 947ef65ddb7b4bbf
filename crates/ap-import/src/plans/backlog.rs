//! Backlog.md: a folder with one Markdown file for each task, whose status is in its front matter.

use std::collections::HashMap;
use std::path::Path;

use ap_core::{TaskId, TaskSpec, limits};
use ap_files::front_matter;
use ap_files::user_file::{self, FileError};
use serde::Deserialize;

use super::documents::files_in;
use super::draft::{Draft, distinct, paragraphs};
use super::tracker::{self, Entry, Status};
use super::{Format, Imported, markdown};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    id: String,
    title: String,
    status: String,
    created_date: Option<String>,
    dependencies: Option<Vec<String>>,
    parent_task_id: Option<String>,
    documentation: Option<Vec<String>>,
    references: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    /// The columns of the board. The last one means done.
    statuses: Vec<String>,
}

pub fn is_task(text: &str) -> bool {
    front_matter::parse::<Header>(text).is_ok_and(|(header, _)| {
        let is_named = [header.id, header.title, header.status].iter().all(|it| !it.is_empty());
        is_named && header.created_date.is_some()
    })
}

pub fn holds_tasks(folder: &Path) -> bool {
    let mut texts =
        files_in(folder).into_iter().filter_map(|it| user_file::read_lossy(&it, 1 << 16));
    texts.any(|text| is_task(&text))
}

/// Reads the tasks in `path`, which is their folder or one file in it.
pub fn read(path: &Path) -> Result<Imported, FileError> {
    let is_folder = path.is_dir();
    let folder = if is_folder { path } else { path.parent().unwrap_or(path) };
    let config = user_file::read_lossy(&folder.join("../config.yml"), 1 << 20).unwrap_or_default();
    let config: Config = front_matter::yaml(&config).unwrap_or_default();

    let mut draft = Draft::new(Format::Backlog);
    let mut entries = Vec::new();
    for file in if is_folder { files_in(path) } else { vec![path.into()] } {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // A link could lead to a file that agents are not meant to read.
        if is_folder && (!name.ends_with(".md") || name == "readme.md" || file.is_symlink()) {
            continue;
        }
        let text = user_file::read(&file, limits::PLAN_BYTES)?.unwrap_or_default();
        let entry = entry(&text, &config).map_err(|cause| FileError::new(&file, None, cause))?;
        entries.push(entry.without_history());
    }
    entries.sort_by_cached_key(|entry| number(&entry.task.id));
    resolve_references(&mut entries, &folder.join("../completed"));
    tracker::add(&mut draft, entries)
        .and_then(|()| draft.finish())
        .map_err(|fault| FileError::new(path, None, fault.cause))
}

fn entry(text: &str, config: &Config) -> Result<Entry, String> {
    let (header, body) = front_matter::parse::<Header>(text)?;
    if header.id.is_empty() || header.title.is_empty() {
        return Err("a task needs an `id` and a `title` in its front matter".into());
    }
    let column = config.statuses.iter().position(|it| it.eq_ignore_ascii_case(&header.status));
    let status = match (Status::named(&header.status), column) {
        (Some(status), _) => status,
        (None, Some(column)) if column + 1 == config.statuses.len() => Status::Done,
        (None, Some(_)) => Status::Open,
        (None, None) => {
            let word = header.status;
            return Err(format!("the status {word:?} is not among the `statuses` of config.yml"));
        }
    };
    let (body, criteria) = markdown::with_criteria(body);
    let named = [header.documentation, header.references].into_iter().flatten().flatten();
    let (links, files): (Vec<_>, Vec<_>) = named.partition(|it| it.contains([':', ' ']));
    let task = TaskSpec {
        description: paragraphs(
            [body].into_iter().chain(links.iter().map(|it| format!("See {it}"))),
        ),
        criteria,
        read_first: files,
        depends_on: header.dependencies.unwrap_or_default(),
        ..TaskSpec::new(header.id, header.title.trim())
    };
    Ok(Entry { parent: header.parent_task_id, ..Entry::new(task, status, 0) })
}

/// `task-24.1` and `BACK-24.01` name one task, since a project may change its prefix and padding.
fn number(id: &str) -> Vec<u64> {
    let digits = id.rsplit('-').next().unwrap_or_default();
    digits.split('.').map_while(|part| part.parse().ok()).collect()
}

/// Spells each reference as its task does, and drops those to tasks that were filed as completed.
fn resolve_references(entries: &mut [Entry], completed: &Path) {
    let ids: HashMap<Vec<u64>, TaskId> =
        entries.iter().map(|entry| (number(&entry.task.id), entry.task.id.clone())).collect();
    let id_in_name = |name: &str| name.split(' ').next().map(number);
    let filed: Vec<Vec<u64>> =
        files_in(completed).iter().filter_map(|it| id_in_name(it.file_name()?.to_str()?)).collect();
    let resolve = |id: String| match (number(&id), ids.get(&number(&id))) {
        (number, _) if number.is_empty() => Some(id),
        (_, Some(known)) => Some(known.clone()),
        (number, None) => (!filed.contains(&number)).then_some(id),
    };
    for entry in entries {
        entry.task.depends_on = distinct(entry.task.depends_on.drain(..).filter_map(resolve));
        entry.parent = entry.parent.take().and_then(resolve);
    }
}
