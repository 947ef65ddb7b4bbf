//! The `issues.jsonl` of beads: one issue a line.

use ap_core::TaskSpec;
use jiff::Timestamp;

use super::node::{Node, Object};
use crate::plans::Format;
use crate::plans::draft::{Draft, Fault, distinct, paragraphs};
use crate::plans::markdown::listed;
use crate::plans::tracker::{self, Entry, Status};

/// Beads keeps its agents' mail and bookkeeping among the issues.
const NOT_WORK: [&str; 9] =
    ["message", "event", "agent", "role", "rig", "convoy", "gate", "slot", "merge-request"];

pub fn recognises(text: &str) -> bool {
    let first_lines = text.lines().take(20).filter_map(|line| Node::parse(line).ok());
    let mut objects = first_lines.filter_map(|node| node.object().ok());
    objects.any(|issue| ["id", "title", "issue_type"].iter().all(|key| issue.has(key)))
}

pub fn read(text: &str) -> Result<Draft, Fault> {
    let mut draft = Draft::new(Format::Beads);
    let mut issues = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let issue = Node::parse_part(text, line)?.object()?;
        if is_work(&issue)? {
            let priority = issue.get("priority").and_then(Node::number).unwrap_or(0.0);
            issues.push((priority, entry(&issue)?.without_history()));
        }
    }
    issues.sort_by(|a, b| a.0.total_cmp(&b.0));
    tracker::add(&mut draft, issues.into_iter().map(|(_, entry)| entry).collect())?;
    Ok(draft)
}

fn is_work(issue: &Object) -> Result<bool, Fault> {
    Ok(["", "issue"].contains(&issue.text("_type")?.as_str())
        && !NOT_WORK.contains(&issue.text("issue_type")?.as_str())
        && !["tombstone", "pinned"].contains(&issue.text("status")?.as_str())
        && issue.flag("ephemeral")? != Some(true)
        && issue.flag("is_template")? != Some(true))
}

fn entry(issue: &Object) -> Result<Entry, Fault> {
    let id = issue.require("id")?.text()?;
    let mut task = TaskSpec::new(id, issue.require("title")?.text()?.trim());
    let mut text = vec![issue.text("description")?, issue.text("design")?, issue.text("notes")?];
    for comment in issue.objects("comments")? {
        text.push(comment.text("text")?);
    }
    task.description = paragraphs(text);
    task.criteria = listed(&issue.texts("acceptance_criteria")?.join("\n\n"));
    task.read_first = issue.texts("spec_id")?;

    let mut parent = None;
    for dependency in issue.objects("dependencies")? {
        let other = dependency.require("depends_on_id")?.text()?;
        match dependency.text("type")?.replace('_', "-").as_str() {
            "blocks" | "blocked-by" | "waits-for" => task.depends_on.push(other),
            "parent-child" => parent = Some(other),
            // The others, such as `related` and `discovered-from`, give no order.
            _ => {}
        }
    }
    task.depends_on = distinct(task.depends_on);
    Ok(Entry { parent, ..Entry::new(task, status(issue)?, issue.node.offset()) })
}

fn status(issue: &Object) -> Result<Status, Fault> {
    let status = if issue.text("status")? == "hooked" { Status::Open } else { issue.status()? };
    let until = issue.text("defer_until")?.parse::<Timestamp>();
    let is_put_off = status == Status::Open && until.is_ok_and(|until| until > Timestamp::now());
    Ok(if is_put_off { Status::Deferred } else { status })
}
