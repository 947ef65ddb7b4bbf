//! The `prd.json` of Ralph and ralph-tui.

use ap_core::TaskSpec;

use super::node::Object;
use crate::plans::Format;
use crate::plans::draft::{Draft, Fault, distinct, paragraphs};

const STORY_KEYS: [&str; 10] = [
    "id",
    "title",
    "description",
    "acceptanceCriteria",
    "priority",
    "passes",
    "notes",
    "dependsOn",
    "labels",
    "completionNotes",
];

pub fn read(top: &Object) -> Result<Draft, Fault> {
    let mut draft = Draft::new(Format::Ralph);
    draft.plan.brief.name = top.text(if top.has("name") { "name" } else { "project" })?;
    draft.plan.brief.architecture = top.text("description")?;

    let mut stories = Vec::new();
    for node in top.require("userStories")?.list()? {
        let story = node.object()?;
        story.doubt_keys_but(&STORY_KEYS)?;
        stories.push((priority(&story)?, story));
    }
    stories.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (_, story) in &stories {
        draft.push(task(story)?, story.node.offset())?;
    }
    if stories.iter().any(|(_, story)| story.has("dependsOn")) {
        draft.drop_unknown_dependencies();
    } else {
        draft.chain();
    }
    Ok(draft)
}

/// A story without one comes last.
fn priority(story: &Object) -> Result<f64, Fault> {
    let Some(node) = story.get("priority") else { return Ok(f64::INFINITY) };
    node.number().ok_or_else(|| node.fault("expected a number; 1 runs first"))
}

fn task(story: &Object) -> Result<TaskSpec, Fault> {
    Ok(TaskSpec {
        description: paragraphs([story.text("description")?, story.texts("notes")?.join("\n")]),
        criteria: story.texts("acceptanceCriteria")?,
        depends_on: distinct(story.texts("dependsOn")?),
        done: story.flag("passes")?.unwrap_or(false),
        ..TaskSpec::new(story.require("id")?.text()?.trim(), story.require("title")?.text()?.trim())
    })
}
