//! What the model is told of each tool. It is sent with every request, so each word counts.

use ap_model::Tool;
use serde_json::{Value, json};

fn tool(name: &str, description: &str, parameters: &[&str]) -> Tool {
    Tool { name: name.into(), description: description.into(), parameters: schema(parameters) }
}

/// Each field is written `name:type`, or `name` for a string; `?` follows an optional one's name.
fn schema(fields: &[&str]) -> Value {
    let mut schema = json!({"type": "object", "properties": {}});
    let mut required = Vec::new();
    for field in fields {
        let (name, kind) = field.split_once(':').unwrap_or((field, "string"));
        schema["properties"][name.trim_end_matches('?')] = json!({"type": kind});
        required.extend((!name.ends_with('?')).then_some(name));
    }
    schema["required"] = required.into();
    schema
}

pub(crate) fn reading() -> Vec<Tool> {
    vec![
        tool(
            "Read",
            "Read a text file, with line numbers, or an image. offset (from 1) and limit count lines.",
            &["file_path", "offset?:integer", "limit?:integer"],
        ),
        tool(
            "Grep",
            "Search file contents with a regex, as ripgrep does. glob filters files, e.g. *.rs.",
            &["pattern", "path?", "glob?"],
        ),
        tool("Glob", "List files that match a glob, e.g. src/**/*.rs.", &["pattern", "path?"]),
        tool(
            "Bash",
            "Run a command in a new sandboxed shell with no input. What it starts ends with it. \
             timeout is in ms: 120000 by default, 600000 at most.",
            &["command", "timeout?:integer"],
        ),
    ]
}

pub(crate) fn writing() -> Vec<Tool> {
    let mut todos = tool(
        "TodoWrite",
        "Replace your whole todo list. Keep one item in_progress.",
        &["todos:array"],
    );
    let mut item = schema(&["content", "status", "activeForm?"]);
    item["properties"]["status"]["enum"] = json!(["pending", "in_progress", "completed"]);
    todos.parameters["properties"]["todos"]["items"] = item;
    vec![
        tool("Write", "Create a file, or overwrite one you have read.", &["file_path", "content"]),
        tool(
            "Edit",
            "Replace exact text in a file. old_string must occur once, unless replace_all.",
            &["file_path", "old_string", "new_string", "replace_all?:boolean"],
        ),
        todos,
    ]
}

pub(crate) fn skill() -> Tool {
    tool(
        "Skill",
        "Load a skill's instructions. Do so first whenever a listed skill fits the task.",
        &["skill", "args?"],
    )
}

/// For an agent that has a user. `personas` is their catalogue.
pub(crate) fn leading(personas: &str) -> Vec<Tool> {
    let agent = format!(
        "Give a task to a subagent. It sees only prompt, and you only its final answer. \
         description is 3-5 words. Calls made together run in parallel. subagent_type:{personas}"
    );
    vec![
        tool(
            "ExitPlanMode",
            "In plan mode, ask the user to approve your plan (Markdown).",
            &["plan"],
        ),
        tool(
            "Agent",
            &agent,
            &["description", "prompt", "subagent_type?", "run_in_background?:boolean"],
        ),
        tool(
            "SendMessage",
            "Continue a subagent, which keeps its history. to is its id.",
            &["to", "message", "run_in_background?:boolean"],
        ),
        tool(
            "SaveSkill",
            "Save a workflow that worked and will recur, for later conversations. name is \
             kebab-case, description says when to use it, body gives the steps in Markdown.",
            &["name", "description", "body"],
        ),
    ]
}
