//! One attempt at a task: its files, what was measured of them, and why it did not land.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::command::describe_failures;
use crate::{AgentRef, CommandResult, Foundation, Inspection, JobId, Review, is_default};

/// A workspace's files, pinned as a commit on top of `base`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub base: String,
    pub commit: String,
    pub tree: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub number: u32,
    pub job: JobId,
    pub agent: AgentRef,
    /// The user handed its files in, and no agent worked on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_user: bool,
    /// Gates that were still failing on the branch when it began.
    #[serde(default, skip_serializing_if = "is_default")]
    pub excused_gates: Vec<String>,
    /// Failures that were found on its base only after it had failed them itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures_on_base: Vec<CommandResult>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub built_on: Vec<Foundation>,
    /// The times that gates or hooks have rewritten its files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rewrites: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub report: Option<Report>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub snapshot: Option<Snapshot>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inspection: Inspection,
    /// `None` until the gates and checks have run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checks: Option<Vec<CommandResult>>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "bite")]
    pub old_code: Option<OldCodeResult>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review_tries: Tries,
    /// The verdict on each part of the diff, until all are in and become `review`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub review_parts: Vec<Option<Review>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub review: Option<Review>,
    /// The criteria that it was made for, if the task has been given others since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_criteria: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub accepted_by_user: bool,
    /// `snapshot` is now the commit that landed, and no longer the files that were checked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_landed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rejection: Option<Rejection>,
}

/// What an Implementer says of its work. The Reviewer never sees it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub status: Claim,
    pub summary: String,
    #[serde(skip_serializing_if = "is_default")]
    pub question: Option<String>,
    /// The commit's subject, for projects that have rules for it.
    #[serde(skip_serializing_if = "is_default")]
    pub commit_subject: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub decisions: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub concerns: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    #[default]
    Done,
    Blocked,
}

/// What a task's tests did on the code as it was before the task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "on_old_code", rename_all = "snake_case")]
pub enum OldCodeResult {
    Failed { command: String, log: String },
    Passed,
    NotShown { reason: String },
}

/// Unusable answers from one role in a row, and what was wrong with the last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tries {
    pub count: u32,
    pub faults: Vec<String>,
}

/// Why an attempt did not land.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Rejection {
    /// Through no fault of its own; never charged.
    Interrupted {
        cause: String,
    },
    AgentFailed {
        cause: String,
    },
    Blocked {
        reason: String,
    },
    NoChange,
    /// The same change as the one that the Reviewer turned down.
    Unchanged,
    Screen {
        violations: Vec<String>,
    },
    Flagged {
        flags: Vec<String>,
    },
    Commands {
        failures: Vec<CommandResult>,
    },
    Review {
        objections: Vec<String>,
    },
    Conflict {
        files: Vec<String>,
    },
    /// It passed alone, but not with the work that landed meanwhile.
    FailedTogether {
        failures: Vec<CommandResult>,
    },
}

impl Attempt {
    pub(crate) fn new(number: u32, job: JobId, agent: AgentRef, excused: Vec<String>) -> Self {
        Self {
            number,
            job,
            agent,
            by_user: false,
            excused_gates: excused,
            failures_on_base: Vec::new(),
            built_on: Vec::new(),
            rewrites: 0,
            review_parts: Vec::new(),
            report: None,
            snapshot: None,
            inspection: Inspection::default(),
            checks: None,
            old_code: None,
            review_tries: Tries::default(),
            review: None,
            earlier_criteria: None,
            accepted_by_user: false,
            has_landed: false,
            rejection: None,
        }
    }

    /// What its review holds against it, if it was reviewed.
    pub fn objections(&self) -> Option<Vec<String>> {
        Some(self.review.as_ref()?.objections_naming(&self.inspection.flags))
    }

    /// Its review, unless that judged other criteria than the task now has.
    pub fn review_of_current_criteria(&self) -> Option<&Review> {
        self.review.as_ref().filter(|_| self.earlier_criteria.is_none())
    }

    pub fn was_interrupted(&self) -> bool {
        matches!(self.rejection, Some(Rejection::Interrupted { .. }))
    }
}

impl OldCodeResult {
    pub fn not_shown(reason: &str) -> Self {
        Self::NotShown { reason: reason.into() }
    }
}

impl Tries {
    /// Counts one more, and says whether that was the last allowed.
    pub(crate) fn spend(&mut self, faults: Vec<String>) -> bool {
        *self = Self { count: self.count + 1, faults };
        self.count >= crate::limits::TRIES
    }
}

impl Rejection {
    /// Whether it shows that the Implementer's work was not good enough.
    pub(crate) fn faults_the_work(&self) -> bool {
        !matches!(self, Self::Interrupted { .. } | Self::Conflict { .. })
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interrupted { cause } => write!(f, "interrupted: {cause}"),
            Self::AgentFailed { cause } => write!(f, "the agent failed: {cause}"),
            Self::Blocked { reason } => write!(f, "the Implementer is blocked: {reason}"),
            Self::NoChange => f.write_str("the agent said that it was done but changed nothing"),
            Self::Unchanged => f.write_str("the same change came back after it was rejected"),
            Self::Screen { violations } => write!(f, "may not land: {}", violations.join("; ")),
            Self::Flagged { flags } => write!(f, "may weaken the tests: {}", flags.join("; ")),
            Self::Commands { failures } => f.write_str(&describe_failures(failures)),
            Self::Review { objections } if objections.is_empty() => {
                f.write_str("rejected in review, with no reason given")
            }
            Self::Review { objections } => {
                write!(f, "rejected in review: {}", objections.join("; "))
            }
            Self::Conflict { files } => {
                write!(f, "conflicts with landed work in {}", files.join(", "))
            }
            Self::FailedTogether { failures } => {
                write!(f, "together with landed work, {}", describe_failures(failures))
            }
        }
    }
}
