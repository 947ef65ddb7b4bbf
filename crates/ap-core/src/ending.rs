//! What is known of the whole result: its final verification, its audits and its delivery.

use serde::{Deserialize, Serialize};

use crate::{CommandResult, Delivery, JobId, Review, Tries, is_default};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunEnding {
    pub fix_rounds: u32,
    /// The gates and final gates on the tip; `None` until they have run.
    pub results: Option<Vec<CommandResult>>,
    /// The tree on which they ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verified_tree: Option<String>,
    pub audit_tries: Tries,
    /// Every round, oldest first.
    pub audits: Vec<Review>,
    /// The last job of the Auditor that ended, unless the plan has changed since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audit_job: Option<JobId>,
    /// The tree that it saw. `None` if the unlanded tasks could not be put together for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audited_tree: Option<String>,
    /// The screenshots and transcripts that the Auditor left, as paths under `logs/`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub evidence: Vec<String>,
    /// The completed result was rebased without a conflict, so it is not audited again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audit_stands: bool,
    /// The user accepted the result without the Auditor's consent.
    pub accepted_by_user: bool,
    pub aborted: bool,
    pub delivery: Option<Delivery>,
}

/// What stands against the whole result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shortfall {
    Verification { failures: Vec<CommandResult> },
    Audit { objections: Vec<String> },
}
