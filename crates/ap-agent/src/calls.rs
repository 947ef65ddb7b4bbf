//! What several modules need to know about tool calls and their results.

use ap_model::{Image, ToolCall, ToolResult};

/// A subagent does not talk to the user, and cannot start subagents of its own.
pub(crate) const NOT_FOR_SUBAGENTS: [&str; 5] =
    ["Agent", "AskUserQuestion", "ExitPlanMode", "SaveSkill", "SendMessage"];
pub(crate) const USER_SAID_NO: &str = "The user said no";
pub(crate) const USER_ANSWERED: &str = "The user answered:";

/// What a tool returns when it succeeds. When it fails, it returns a sentence for the model.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub text: String,
    pub images: Vec<Image>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

pub(crate) fn looks_at_files(call: &ToolCall) -> bool {
    matches!(call.name.as_str(), "Read" | "Grep" | "Glob")
}

pub(crate) fn loads_skill(call: &ToolCall) -> bool {
    let path = call.input["file_path"].as_str().unwrap_or_default();
    call.name == "Skill" || (call.name == "Read" && path.ends_with("SKILL.md"))
}

/// Whether a result passes on something that the user said, which no reducer may remove.
pub(crate) fn quotes_user(result: &ToolResult) -> bool {
    [USER_SAID_NO, USER_ANSWERED].iter().any(|start| result.text.starts_with(start))
}

/// Providers take only names of letters, digits, `_` and `-`.
pub(crate) fn name_char(char: char) -> char {
    if char.is_ascii_alphanumeric() || char == '-' { char } else { '_' }
}
