//! `ap`'s own format.

use ap_core::{Brief, TaskSpec};

use super::node::{Node, Object};
use crate::plans::Format;
use crate::plans::draft::{Draft, Fault, distinct};

/// A user's unknown key is a typo that would cost them a criterion or a dependency. An Architect's
/// is chatter, and it has no say in what is done or which files agents are handed.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    User,
    Architect,
}

pub fn read(top: &Object, author: Author) -> Result<Draft, Fault> {
    let mut draft = Draft::new(Format::Native);
    let tasks = top.require("tasks")?;
    draft.plan.brief = Brief {
        name: top.text("name")?,
        architecture: top.text("architecture")?,
        constraints: top.texts("constraints")?,
        setup: top.texts("setup")?,
        gates: top.texts("gates")?,
        final_gates: top.texts("final_gates")?,
        documents: if author == Author::User { top.texts("documents")? } else { Vec::new() },
    };
    if author == Author::User {
        top.deny_unknown()?;
    }
    for (at, node) in tasks.list()?.into_iter().enumerate() {
        let placed =
            |fault: Fault| Fault { cause: format!("task {}: {}", at + 1, fault.cause), ..fault };
        draft.push(task(node, author).map_err(placed)?, node.offset())?;
    }
    Ok(draft)
}

fn task(node: Node, author: Author) -> Result<TaskSpec, Fault> {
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
        done: author == Author::User && object.flag("done")?.unwrap_or(false),
    };
    if author == Author::User {
        object.deny_unknown()?;
    } else if !object.has("depends_on") {
        // Ignored, one of these would start the task before the work that it needs.
        let misnamed = ["dependencies", "dependsOn", "deps"].map(|key| object.get(key));
        if let Some(node) = misnamed.into_iter().flatten().next() {
            return Err(node.fault("name this key \"depends_on\""));
        }
    }
    Ok(task)
}
