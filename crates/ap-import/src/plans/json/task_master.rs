//! Task Master's `tasks.json`, with tags or without.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ap_core::{Complexity, Graph, TaskId, TaskSpec};
use ap_files::user_file;

use super::node::{Node, Object};
use crate::plans::Format;
use crate::plans::draft::{Draft, Fault, distinct, paragraphs};

const OWN_KEYS: [&str; 5] = ["dependencies", "details", "testStrategy", "subtasks", "status"];
/// A file with one of these is `ap`'s own, and a key of Task Master's in it is a mistake.
const NATIVE_KEYS: [&str; 12] = [
    "architecture",
    "constraints",
    "setup",
    "gates",
    "final_gates",
    "depends_on",
    "criteria",
    "checks",
    "read_first",
    "delegate",
    "verify_only",
    "done",
];

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Open,
    Done,
    Cancelled,
    Deferred,
}

struct Entry {
    task: TaskSpec,
    status: Status,
    /// The other tasks whose subtasks this one's subtasks wait for.
    implied: Vec<TaskId>,
    offset: usize,
}

pub fn recognises(top: &Object) -> bool {
    let tasks = top.members.iter().find(|(key, node)| key == "tasks" && node.is_list());
    let Some((_, tasks)) = tasks else { return !tags(top).is_empty() };
    let has_any = |object: &Object, keys: &[&str]| keys.iter().any(|key| object.has(key));
    let objects = || tasks.list().into_iter().flatten().flat_map(Node::object);
    !has_any(top, &NATIVE_KEYS)
        && objects().any(|task| has_any(&task, &OWN_KEYS))
        && !objects().any(|task| has_any(&task, &NATIVE_KEYS))
}

pub fn read(top: &Object, path: &Path) -> Result<Draft, Fault> {
    let mut draft = Draft::new(Format::TaskMaster);
    let tasks = match top.get("tasks").filter(|node| node.is_list()) {
        Some(tasks) => tasks,
        None => active_tag(top, path, &mut draft)?,
    };
    let entries = tasks.list()?.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?;
    let held_back = held_back(&entries);
    let mut implied = Vec::new();
    for (at, entry) in entries.into_iter().enumerate() {
        let why_not = match entry.status {
            Status::Cancelled => "is cancelled",
            Status::Deferred => "is deferred",
            _ if held_back.contains(&at) => "waits for a deferred task",
            _ => {
                implied.push(entry.implied);
                draft.push(entry.task, entry.offset)?;
                continue;
            }
        };
        draft.notices.push(format!("task {:?} {why_not}, and is left out", entry.task.id));
    }
    add_implied(&mut draft, implied);
    draft.drop_unknown_dependencies();
    Ok(draft)
}

fn tags<'a>(top: &'a Object<'a>) -> Vec<(&'a str, Node<'a>)> {
    let tasks = |node: &Node<'a>| node.object().ok()?.get("tasks").filter(|node| node.is_list());
    top.members.iter().filter_map(|(tag, node)| Some((tag.as_str(), tasks(node)?))).collect()
}

fn active_tag<'a>(top: &'a Object<'a>, path: &Path, draft: &mut Draft) -> Result<Node<'a>, Fault> {
    let tags = tags(top);
    let names = tags.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let wanted = match (current_tag(path)?, &tags[..]) {
        (Some(current), _) => current,
        (None, [(only, _)]) => only.to_string(),
        (None, _) => "master".into(),
    };
    let Some((_, tasks)) = tags.iter().find(|(name, _)| *name == wanted) else {
        return Err(Fault::overall(format!(
            "there is no tag {wanted:?}; set currentTag in .taskmaster/state.json to one of: {names}"
        )));
    };
    if tags.len() > 1 {
        draft.notices.push(format!("only the tag {wanted:?} is read; the file has: {names}"));
    }
    if wanted != "master" {
        draft.plan.brief.name = wanted;
    }
    Ok(*tasks)
}

fn current_tag(plan: &Path) -> Result<Option<String>, Fault> {
    let folder = std::path::absolute(plan).ok().and_then(|plan| Some(plan.parent()?.to_owned()));
    let Some(folder) = folder.filter(|folder| folder.ends_with("tasks")) else { return Ok(None) };
    let path = folder.join("../state.json");
    let Some(text) = user_file::read_lossy(&path, 1 << 20) else { return Ok(None) };
    let state: serde_json::Value = serde_json::from_str(&text).map_err(|error| {
        Fault::overall(format!("cannot tell the active tag from {}: {error}", path.display()))
    })?;
    Ok(state["currentTag"].as_str().map(String::from))
}

fn entry(node: Node) -> Result<Entry, Fault> {
    let object = node.object()?;
    let id = object.require("id")?.text()?.trim().to_string();
    let status = status(&object)?;
    let mut task = TaskSpec::new(&id, object.require("title")?.text()?.trim());
    task.done = status == Status::Done;
    task.complexity = match object.get("complexity").and_then(Node::number) {
        Some(score) if score <= 3.0 => Complexity::Simple,
        Some(score) if score >= 8.0 => Complexity::Hard,
        _ => Complexity::Normal,
    };
    // "3.1" is a subtask of task 3, and lands with it.
    let owner = |needed: &str| needed.split('.').next().map(String::from).filter(|t| *t != id);
    task.depends_on = distinct(object.texts("dependencies")?.iter().filter_map(|n| owner(n)));
    task.criteria = [object.texts("testStrategy")?, object.texts("acceptanceCriteria")?].concat();

    let mut description = vec![object.text("description")?, object.text("details")?];
    let mut implied = Vec::new();
    for subtask in object.get("subtasks").map(Node::list).transpose()?.unwrap_or_default() {
        let subtask = subtask.object()?;
        let title = subtask.text("title")?;
        match self::status(&subtask)? {
            Status::Cancelled | Status::Deferred => {}
            Status::Done => description.push(format!("### {title} (already done)")),
            Status::Open => {
                description.push(format!("### {title}"));
                for key in ["description", "details", "testStrategy", "acceptanceCriteria"] {
                    description.extend(subtask.texts(key)?);
                }
                task.criteria.extend((!title.trim().is_empty()).then_some(title));
                // A bare number names a sibling.
                let needed = subtask.texts("dependencies")?;
                implied.extend(needed.iter().filter(|n| n.contains('.')).filter_map(|n| owner(n)));
            }
        }
    }
    task.description = paragraphs(description);
    Ok(Entry { task, status, implied, offset: node.offset() })
}

/// A word that is not known is refused: taken for open, it would have finished work done again.
fn status(object: &Object) -> Result<Status, Fault> {
    let Some(node) = object.get("status") else { return Ok(Status::Open) };
    let word = node.text()?.trim().to_lowercase().replace(['_', ' '], "-");
    match word.as_str() {
        "done" | "completed" | "complete" => Ok(Status::Done),
        "cancelled" | "canceled" => Ok(Status::Cancelled),
        "deferred" => Ok(Status::Deferred),
        "" | "pending" | "todo" | "not-started" | "in-progress" | "review" | "blocked" => {
            Ok(Status::Open)
        }
        _ => Err(node.fault(&format!(
            "{word:?} is not known; use pending, in-progress, review, done, deferred or cancelled"
        ))),
    }
}

/// The positions of the open tasks that need a deferred one, directly or not.
fn held_back(entries: &[Entry]) -> HashSet<usize> {
    let mut dependents: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, entry) in entries.iter().enumerate().filter(|(_, e)| e.status == Status::Open) {
        entry.task.depends_on.iter().for_each(|id| dependents.entry(id).or_default().push(at));
    }
    let mut next: Vec<&Entry> = entries.iter().filter(|e| e.status == Status::Deferred).collect();
    let mut held = HashSet::new();
    while let Some(entry) = next.pop() {
        let waiting = dependents.remove(entry.task.id.as_str()).unwrap_or_default();
        next.extend(waiting.into_iter().filter(|&at| held.insert(at)).map(|at| &entries[at]));
    }
    held
}

/// Subtasks of two tasks may wait for each other in turn, which whole tasks cannot.
fn add_implied(draft: &mut Draft, implied: Vec<Vec<TaskId>>) {
    if implied.iter().all(Vec::is_empty) {
        return;
    }
    let mut tasks = draft.plan.tasks.clone();
    for (task, implied) in tasks.iter_mut().zip(implied) {
        task.depends_on = distinct(task.depends_on.drain(..).chain(implied));
    }
    if Graph::new(&tasks).cycle().is_none() {
        draft.plan.tasks = tasks;
    } else {
        let notice =
            "dependencies between subtasks would make tasks wait for each other, and are dropped";
        draft.notices.push(notice.into());
    }
}
