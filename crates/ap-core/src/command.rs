//! The gates and checks that `ap` runs itself.

use serde::{Deserialize, Serialize};

use crate::{Grant, is_default};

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
    /// It failed because the sandbox refused it something.
    #[serde(skip_serializing_if = "is_default")]
    pub refused: bool,
    /// What the user could grant, for want of which it seems to have failed.
    #[serde(skip_serializing_if = "is_default")]
    pub wants: Option<Box<Grant>>,
    /// It failed because the script that it runs is yet to be written.
    #[serde(skip_serializing_if = "is_default")]
    pub script_missing: bool,
    /// What its output says of each test, if it is the output of a known runner or linter.
    #[serde(skip_serializing_if = "is_default")]
    pub tests: Option<TestResults>,
    pub millis: u64,
    /// Its output, as a path under `logs/`.
    pub log: String,
    /// The commit's message as this hook accepted it, with any edits of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub commit_message: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    /// `None` if the program does not count what passes.
    pub passed: Option<u64>,
    /// The names of the failed tests, or a linter's errors without their line numbers.
    pub failed: Vec<String>,
    /// How many of those names are not tests of their own, but suites or parts of a test.
    #[serde(default, skip_serializing_if = "is_default")]
    pub surplus_names: u64,
}

impl TestResults {
    pub fn ran(&self) -> Option<u64> {
        Some((self.passed? + self.failed.len() as u64).saturating_sub(self.surplus_names))
    }
}

/// How the failure of a command that ran out of time begins.
pub const TIMED_OUT: &str = "timed out";

impl CommandResult {
    pub fn timed_out(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.starts_with(TIMED_OUT))
    }

    /// Its runner found no test to run, so a pass shows nothing.
    pub fn ran_no_test(&self) -> bool {
        self.tests.as_ref().is_some_and(|tests| tests.passed == Some(0) && tests.failed.is_empty())
    }

    pub fn is_hook(&self) -> bool {
        is_hook(&self.command)
    }

    pub fn passed(&self) -> bool {
        self.failure.is_none()
    }

    pub fn blocks(&self) -> bool {
        !self.passed() && !self.excused
    }
}

/// What stands for one of the repository's hooks where a command is named.
pub fn hook_command(name: &str) -> String {
    format!("{name} hook")
}

pub(crate) fn is_hook(command: &str) -> bool {
    matches!(command.strip_suffix(" hook"), Some("pre-commit" | "commit-msg"))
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
