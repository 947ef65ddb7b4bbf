//! The terms on which a run works.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Cast, PlanFile, Preset};

/// Frozen when the run starts; only an [`crate::Adjustment`] changes them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub preset: Preset,
    pub cast: Cast,
    pub jobs: usize,
    pub attempts: u32,
    pub review: bool,
    pub eco: bool,
    pub on_failure: OnFailure,
    pub auto_approve: bool,
    /// Bring the result into the user's checkout.
    pub merge: bool,
    /// The only branch that `merge` may change; `HEAD` if none was checked out. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub began_on: Option<String>,
    /// The project's folder within the repository; empty at its top. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_file: Option<PlanFile>,
    /// The numbers of the issues that the goal and its revisions came from.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub issues: BTreeSet<u64>,
    /// The starting commit holds no files.
    pub new_project: bool,
    pub max_cost_usd: Option<f64>,
    pub max_seconds: Option<u64>,
    pub quota_reserve: f64,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub mcp: crate::McpServers,
    /// From flags and configuration; they override the plan's.
    pub chosen: CommandChoice,
    /// From an earlier run or the project's files; used where the plan has none.
    pub detected: CommandChoice,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub known: crate::KnownCommands,
}

impl Settings {
    /// A run with review and no caps, whose plan needs approval.
    pub fn new(preset: Preset, cast: Cast) -> Self {
        Self {
            preset,
            cast,
            jobs: 4,
            attempts: 3,
            review: true,
            eco: false,
            on_failure: OnFailure::default(),
            auto_approve: false,
            merge: false,
            began_on: None,
            folder: None,
            plan_file: None,
            issues: BTreeSet::new(),
            new_project: false,
            max_cost_usd: None,
            max_seconds: None,
            quota_reserve: 0.0,
            mcp: Default::default(),
            chosen: CommandChoice::default(),
            detected: CommandChoice::default(),
            known: crate::KnownCommands::default(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandChoice {
    pub setup: Option<Vec<String>>,
    pub gates: Option<Vec<String>>,
    pub final_gates: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnFailure {
    #[default]
    Ask,
    Skip,
    Replan,
}
