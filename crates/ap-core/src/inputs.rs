//! What the user gives a run besides its goal.

use serde::{Deserialize, Serialize};

use crate::{Snapshot, is_default};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    #[serde(skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "is_default")]
    pub changes: Option<UsersChanges>,
}

/// A file that every role may read, and that is never committed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// A plain file name, which no other attachment of the run has.
    pub name: String,
    /// Names the stored copy.
    pub digest: String,
}

/// The user's uncommitted work, which the run's branch holds as a commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UsersChanges {
    /// The work on top of the user's own branch.
    pub snapshot: Snapshot,
    pub files: Vec<String>,
}
