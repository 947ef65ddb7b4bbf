//! What `ap` finds out about a change by reading it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inspection {
    pub files: Vec<ChangedFile>,
    /// Equal for two attempts that made the same change, even on different bases.
    pub digest: String,
    /// What may never land: conflict markers, credentials, huge files, links that leave.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<Flag>,
    /// What may have weakened the tests. The Reviewer or the user rules on each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub tests: TestChanges,
    /// The number of prompts that its diff fills.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub diff_parts: usize,
    /// What has changed since the task's last review fits in one prompt.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub mend_is_small: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub added: u64,
    pub removed: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub file: String,
    pub line: Option<u32>,
    /// One sentence, which never holds a secret.
    pub problem: String,
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))?;
        write!(f, ": {}", self.problem)
    }
}

/// Where a change adds or alters tests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestChanges {
    /// Tests and their fixtures in files of their own, which can be run on the old code.
    pub separate: Vec<String>,
    /// Files that hold both the tests and the code, so the two cannot be parted.
    pub inline: Vec<String>,
}
