//! What the model is told about each tool. This is sent with every request, so it is kept short.

use ap_model::Tool;
use serde_json::{Value, json};

/// Models that know Claude Code send these arguments unasked. They are honoured, but listing them
/// would only make every request longer.
const UNLISTED_ARGUMENTS: [(&str, &str); 4] = [
    ("Bash", "description"),
    ("BashOutput", "filter"),
    ("BashOutput", "shell_id"),
    ("KillShell", "bash_id"),
];

fn tool(name: &str, description: &str, parameters: &[&str]) -> Tool {
    Tool { name: name.into(), description: description.into(), parameters: schema(parameters) }
}

/// Each field is written `name:type`, or `name` for a string. A `?` follows an optional name.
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

/// Refuses a call with an argument that its tool does not have. Running it anyway could do harm,
/// as when a command's `cwd` is ignored.
pub(super) fn check_arguments(tool: &Tool, input: &Value) -> Result<(), String> {
    let names = tool.parameters["properties"].as_object().into_iter().flat_map(|all| all.keys());
    let names: Vec<_> = names.map(String::as_str).collect();
    let is_known =
        |name: &str| names.contains(&name) || UNLISTED_ARGUMENTS.contains(&(&tool.name, name));
    let given = input.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let unknown: Vec<_> = given.map(|(name, _)| name.as_str()).filter(|n| !is_known(n)).collect();
    if unknown.is_empty() {
        return Ok(());
    }
    let (tool, unknown, names) = (&tool.name, unknown.join(" or "), names.join(", "));
    Err(format!("Not run: {tool} has no argument {unknown}. It takes: {names}."))
}

/// The tools that every agent has.
pub(crate) fn reading() -> Vec<Tool> {
    let mut grep = tool(
        "Grep",
        "Search files with a regex, as ripgrep does.",
        &[
            "pattern",
            "path?",
            "glob?",
            "type?",
            "output_mode?",
            "-i?:boolean",
            "-n?:boolean",
            "-A?:integer",
            "-B?:integer",
            "-C?:integer",
            "multiline?:boolean",
            "head_limit?:integer",
            "offset?:integer",
        ],
    );
    grep.parameters["properties"]["output_mode"]["enum"] =
        json!(["content", "files_with_matches", "count"]);
    vec![
        tool(
            "Read",
            "Read a text file or an image. offset (from 1) and limit count lines.",
            &["file_path", "offset?:integer", "limit?:integer"],
        ),
        grep,
        tool("Glob", "List files that match a glob, e.g. src/**/*.rs.", &["pattern", "path?"]),
        tool(
            "Bash",
            "Run a command, sandboxed, with no input. cd persists, variables do not. Servers need \
             run_in_background. timeout: ms (default 120000, max 600000).",
            &["command", "timeout?:integer", "run_in_background?:boolean"],
        ),
        tool(
            "BashOutput",
            "Read a background command. timeout (ms) awaits its end.",
            &["bash_id", "timeout?:integer"],
        ),
        tool("KillShell", "Stop a background command.", &["shell_id"]),
    ]
}

/// The tools of an agent that may change files.
pub(crate) fn writing() -> Vec<Tool> {
    let mut todos =
        tool("TodoWrite", "Replace your todo list. Keep one item in_progress.", &["todos:array"]);
    let mut item = schema(&["content", "status"]);
    item["properties"]["status"]["enum"] = json!(["pending", "in_progress", "completed"]);
    todos.parameters["properties"]["todos"]["items"] = item;
    vec![
        tool("Write", "Create a file, or overwrite one you have read.", &["file_path", "content"]),
        tool(
            "Edit",
            "Replace exact text. old_string must be unique, unless replace_all.",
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

pub(crate) fn ask_user_question() -> Tool {
    let mut ask = tool(
        "AskUserQuestion",
        "Ask the user 1-4 questions, when a choice is theirs to make and the code does not settle \
         it. They pick from the options or answer in their own words.",
        &["questions:array"],
    );
    let mut question = schema(&["question", "header?", "options?:array", "multiSelect?:boolean"]);
    question["properties"]["options"]["items"] = schema(&["label", "description?"]);
    ask.parameters["properties"]["questions"]["items"] = question;
    ask
}

/// The tools of an agent that works for a user directly. `personas` is the catalogue of subagents.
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
