//! The gates and checks that `ap` runs itself.

use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    pub line: String,
    /// It failed before the work began, so its failure is not held against the work.
    pub excused: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandResult {
    pub command: String,
    /// How it failed, such as "exit 1" or "timed out".
    #[serde(skip_serializing_if = "is_default")]
    pub failure: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub excused: bool,
    /// It failed for want of a tool or a dependency, not because of the code.
    #[serde(skip_serializing_if = "is_default")]
    pub tool_missing: bool,
    pub millis: u64,
    /// Its output, as a path under `logs/`.
    pub log: String,
    /// The commit's message as this hook accepted it, with any edits of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub commit_message: Option<String>,
}

impl CommandResult {
    pub fn passed(&self) -> bool {
        self.failure.is_none()
    }

    pub fn blocks(&self) -> bool {
        !self.passed() && !self.excused
    }
}

pub(crate) fn blocking(results: &[CommandResult]) -> Vec<CommandResult> {
    results.iter().filter(|result| result.blocks()).cloned().collect()
}

/// Whether `results` make it needless to run `commands` on the same tree.
pub(crate) fn satisfy(results: &[CommandResult], commands: &[Command]) -> bool {
    let settled = |command: &Command| {
        let mut own = results.iter().filter(|result| result.command == command.line);
        own.any(|result| result.passed() || command.excused)
    };
    commands.iter().all(settled) && !results.iter().any(CommandResult::blocks)
}

/// The gates and then the checks, each once. A check is never excused.
pub(crate) fn line_up(gates: &[String], excused: &[String], checks: &[&String]) -> Vec<Command> {
    let mut commands: Vec<Command> = Vec::new();
    for line in gates.iter().chain(checks.iter().copied()) {
        if !commands.iter().any(|command| command.line == *line) {
            let excused = excused.contains(line) && !checks.contains(&line);
            commands.push(Command { line: line.clone(), excused });
        }
    }
    commands
}

pub fn describe_failures(failures: &[CommandResult]) -> String {
    let describe = |result: &CommandResult| {
        format!("`{}` failed ({})", result.command, result.failure.as_deref().unwrap_or_default())
    };
    failures.iter().map(describe).collect::<Vec<_>>().join("; ")
}
