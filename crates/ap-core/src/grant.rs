//! What the user can give jobs that they do not get by default.

use serde::{Deserialize, Serialize};

use crate::{Task, Work};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub kind: GrantKind,
    /// Absolute, except that a file to copy is relative to the project.
    pub path: String,
    /// How it would undo the sandbox, if it would, as the end of a sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub danger: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GrantKind {
    /// Here and in the next, the path is made if it is missing.
    WriteFolder,
    WriteFile,
    Read,
    /// An ignored file of the checkout, which every workspace then gets.
    Copy,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    pub given: Vec<Grant>,
    pub withheld: Vec<Grant>,
    /// The work that failed for want of one, and is run again once the user has answered.
    pub waiting: Vec<Work>,
}

impl Grants {
    pub(crate) fn is_undecided(&self, grant: &Grant) -> bool {
        !self.given.iter().chain(&self.withheld).any(|decided| decided.path == grant.path)
    }
}

impl Task {
    /// Whether the sandbox has failed a check of an attempt before the latest.
    pub(crate) fn was_refused_before(&self) -> bool {
        let mut checks = self.recent().skip(1).flat_map(|attempt| attempt.checks.iter().flatten());
        checks.any(|result| result.blocks() && result.refused)
    }
}
