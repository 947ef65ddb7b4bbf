//! `ap`'s own format.

use ap_core::{Assumption, Brief, TaskSpec, limits};
use ap_files::suggest;

use super::node::{Node, Object};
use crate::plans::Format;
use crate::plans::draft::{Draft, Fault, distinct};

/// Only `ap` has these. In a file with one of them, a key of another tool's is a mistake.
const OWN_KEYS: [&str; 9] = [
    "architecture",
    "setup",
    "gates",
    "final_gates",
    "criteria",
    "checks",
    "read_first",
    "delegate",
    "verify_only",
];
const COMMON_KEYS: [&str; 12] = [
    "name",
    "questions",
    "constraints",
    "documents",
    "tasks",
    "id",
    "title",
    "description",
    "depends_on",
    "files",
    "complexity",
    "done",
];

fn keys(top: &Object) -> Vec<String> {
    let tasks = top.objects("tasks").unwrap_or_default();
    tasks.iter().chain([top]).flat_map(|it| &it.members).map(|(key, _)| key.clone()).collect()
}

pub fn has_own_key(top: &Object) -> bool {
    let is_own = |key: &String| OWN_KEYS.contains(&key.as_str()) || key == "depends_on";
    keys(top).iter().any(is_own)
}

/// Whether the file is meant to be in this format, so that what is wrong with it is a slip.
pub fn recognises(top: &Object) -> bool {
    let keys = keys(top);
    let is_known = |key: &String| suggest::nearest(key, OWN_KEYS.into_iter().chain(COMMON_KEYS));
    keys.iter().any(|key| OWN_KEYS.contains(&key.as_str()))
        || keys.iter().all(|key| is_known(key).is_some())
}

/// An unknown key is refused: it is a typo that would cost the user a criterion or a dependency.
pub fn read(top: &Object) -> Result<Draft, Fault> {
    let mut draft = Draft::new(Format::Native);
    let tasks = top.require("tasks")?;
    draft.plan.brief = Brief {
        name: top.text("name")?,
        questions: top.get("questions").map(questions).transpose()?.unwrap_or_default(),
        architecture: top.text("architecture")?,
        constraints: top.texts("constraints")?,
        setup: top.texts("setup")?,
        gates: top.texts("gates")?,
        final_gates: top.texts("final_gates")?,
        documents: top.texts("documents")?,
    };
    top.deny_unknown()?;
    for (at, node) in tasks.list()?.into_iter().enumerate() {
        let placed =
            |fault: Fault| Fault { cause: format!("task {}: {}", at + 1, fault.cause), ..fault };
        draft.push(task(node).map_err(placed)?, node.offset())?;
    }
    Ok(draft)
}

fn questions(node: Node) -> Result<Vec<Assumption>, Fault> {
    let question = |node: Node| {
        let object = node.object()?;
        let (text, default) = (object.require("text")?.text()?, object.require("default")?.text()?);
        object.deny_unknown().map(|()| Assumption { text, default })
    };
    let listed = node.list()?;
    if listed.len() > limits::PLAN_QUESTIONS {
        let most = limits::PLAN_QUESTIONS;
        return Err(node.fault(&format!("a plan has at most {most} questions; answer the others")));
    }
    listed.into_iter().map(question).collect()
}

fn task(node: Node) -> Result<TaskSpec, Fault> {
    let object = node.object()?;
    let task = TaskSpec {
        id: object.require("id")?.text()?.trim().into(),
        title: object.require("title")?.text()?.trim().into(),
        description: object.text("description")?,
        depends_on: distinct(object.texts("depends_on")?),
        criteria: object.texts("criteria")?,
        checks: object.texts("checks")?,
        files: object.texts("files")?,
        read_first: object.texts("read_first")?,
        complexity: object.get("complexity").map(Node::choice).transpose()?.unwrap_or_default(),
        delegate: object.flag("delegate")?.unwrap_or(true),
        verify_only: object.flag("verify_only")?.unwrap_or(false),
        done: object.flag("done")?.unwrap_or(false),
    };
    object.deny_unknown()?;
    Ok(task)
}
