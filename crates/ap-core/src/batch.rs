//! The merge queue's current batch, and the search for the task that breaks it.

use serde::{Deserialize, Serialize};

use crate::{CommandResult, TaskId};

/// Waiting tasks stacked on the tip. A depth counts entries from the bottom.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub base: String,
    pub entries: Vec<Stacked>,
    /// The greatest depth that passed the gates. Once it covers every entry, the batch is landing.
    pub passed: usize,
    /// The commands that passed at that depth.
    pub passing: Vec<String>,
    /// The gates that failed at that depth, and had failed before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub still_failing: Vec<CommandResult>,
    /// The least depth that failed them.
    pub failed: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stacked {
    pub task: TaskId,
    pub commit: String,
    pub tree: String,
    /// The same change is already below it, so `commit` is not its own.
    pub adds_nothing: bool,
}

impl Batch {
    pub fn is_landing(&self) -> bool {
        self.passed == self.entries.len()
    }

    pub fn commit_at(&self, depth: usize) -> &str {
        self.entries[..depth].last().map_or(&self.base, |entry| &entry.commit)
    }

    pub fn holds(&self, task: &str) -> bool {
        self.entries.iter().any(|entry| entry.task == task)
    }

    /// The top first, then by halves.
    pub(crate) fn depth_to_gate(&self) -> usize {
        self.failed.map_or(self.entries.len(), |failed| (self.passed + failed).div_ceil(2))
    }

    pub(crate) fn record_pass(&mut self, depth: usize, results: &[CommandResult]) {
        let passing = results.iter().filter(|result| result.passed());
        self.passing = passing.map(|result| result.command.clone()).collect();
        self.still_failing = results.iter().filter(|result| !result.passed()).cloned().collect();
        self.passed = depth;
        self.failed = self.failed.filter(|&failed| failed > depth);
    }

    /// Returns the culprit once it is certain, and cuts the batch down to what passed.
    pub(crate) fn record_failure(&mut self, depth: usize) -> Option<TaskId> {
        if depth > self.passed + 1 {
            self.failed = Some(depth);
            return None;
        }
        self.failed = None;
        self.entries.drain(self.passed..).next().map(|culprit| culprit.task)
    }
}
