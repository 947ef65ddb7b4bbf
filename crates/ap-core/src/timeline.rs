//! What happened, in words, for people and notifiers.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::TaskId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Counts from 1 without gaps.
    pub seq: u64,
    pub at: Timestamp,
    pub kind: EntryKind,
    pub task: Option<TaskId>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Progress,
    Landed,
    Setback,
    NeedsUser,
    /// For a usage limit to reset.
    Waiting,
    Paused,
    Completed,
    Failed,
}
