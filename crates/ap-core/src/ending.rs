//! What is known of the whole result: its final verification, its audits and its delivery.

use serde::{Deserialize, Serialize};

use crate::{CommandResult, Delivery, Review, Tries};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunEnding {
    pub fix_rounds: u32,
    /// The gates and final gates on the tip; `None` until they have run.
    pub results: Option<Vec<CommandResult>>,
    pub audit_tries: Tries,
    /// Every round, oldest first.
    pub audits: Vec<Review>,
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
