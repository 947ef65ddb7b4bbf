//! The agents and models that need no configuration.

use super::{Api, Definition, Kind};

pub(super) const READY_MADE: [&str; 6] =
    ["claude", "codex", "opencode", "gemini", "anthropic", "openai"];

pub(super) fn ready_made(name: &str) -> Option<Definition> {
    let acp = |command: [&str; 2]| Definition {
        command: command.map(Into::into).into(),
        ..Definition::new(Kind::Acp)
    };
    let builtin = |api: Api, models: &Models| Definition {
        api: Some(api),
        api_key_env: Some(api.default_key_env().into()),
        model: Some(models.strong.into()),
        ..Definition::new(Kind::Builtin)
    };
    Some(match name {
        "claude" => Definition::new(Kind::Claude),
        "codex" => Definition::new(Kind::Codex),
        "opencode" => acp(["opencode", "acp"]),
        "gemini" => acp(["gemini", "--acp"]),
        "anthropic" => builtin(Api::Anthropic, &ANTHROPIC),
        "openai" => builtin(Api::OpenaiResponses, &OPENAI),
        _ => return None,
    })
}

pub(super) struct Models {
    pub light: &'static str,
    pub middle: &'static str,
    pub strong: &'static str,
}

/// Aliases, which Claude Code maps to its newest models or to a gateway's.
pub(super) const CLAUDE_CODE: Models = Models { light: "haiku", middle: "sonnet", strong: "opus" };
pub(super) const ANTHROPIC: Models =
    Models { light: "claude-haiku-5-5", middle: "claude-sonnet-5-6", strong: "claude-opus-5-6" };
pub(super) const OPENAI: Models =
    Models { light: "gpt-6-luna", middle: "gpt-6.2-sol", strong: "gpt-6.3-astra" };
