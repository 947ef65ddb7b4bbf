//! Task Master's `tasks.json`, with tags or without.

use std::path::Path;

use ap_core::{Complexity, TaskSpec};
use ap_files::user_file;

use super::native;
use super::node::{Node, Object};
use crate::plans::Format;
use crate::plans::draft::{Draft, Fault, distinct, paragraphs};
use crate::plans::tracker::{self, Entry, Status};

const OWN_KEYS: [&str; 5] = ["dependencies", "details", "testStrategy", "subtasks", "status"];
const TASK_KEYS: [&str; 20] = [
    "id",
    "title",
    "description",
    "details",
    "testStrategy",
    "acceptanceCriteria",
    "status",
    "previousStatus",
    "priority",
    "dependencies",
    "subtasks",
    "complexity",
    "complexityScore",
    "recommendedSubtasks",
    "expansionPrompt",
    "createdAt",
    "updatedAt",
    "completedAt",
    "tags",
    "metadata",
];

pub fn recognises(top: &Object) -> bool {
    let tasks = top.members.iter().find(|(key, node)| key == "tasks" && node.is_list());
    let Some((_, tasks)) = tasks else { return !tags(top).is_empty() };
    let mut objects = tasks.list().into_iter().flatten().flat_map(Node::object);
    !native::has_own_key(top) && objects.any(|task| OWN_KEYS.iter().any(|key| task.has(key)))
}

pub fn read(top: &Object, path: &Path) -> Result<Draft, Fault> {
    let mut draft = Draft::new(Format::TaskMaster);
    let tasks = match top.get("tasks").filter(|node| node.is_list()) {
        Some(tasks) => tasks,
        None => active_tag(top, path, &mut draft)?,
    };
    let is_at_home =
        std::path::absolute(path).is_ok_and(|it| it.iter().any(|it| it == ".taskmaster"));
    let mut entries = Vec::new();
    for node in tasks.list()? {
        let object = node.object()?;
        if !is_at_home {
            object.doubt_keys_but(&TASK_KEYS)?;
        }
        entries.push(entry(&object)?);
    }
    tracker::add(&mut draft, entries)?;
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
    let state: serde_json::Value =
        serde_json::from_str(&super::without_extras(&text)).map_err(|error| {
            Fault::overall(format!("cannot tell the active tag from {}: {error}", path.display()))
        })?;
    Ok(state["currentTag"].as_str().map(String::from))
}

fn entry(object: &Object) -> Result<Entry, Fault> {
    let id = object.require("id")?.text()?.trim().to_string();
    let mut task = TaskSpec::new(&id, object.require("title")?.text()?.trim());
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
    for subtask in object.objects("subtasks")? {
        let title = subtask.text("title")?;
        match subtask.status()? {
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
    Ok(Entry { implied, ..Entry::new(task, object.status()?, object.node.offset()) })
}
