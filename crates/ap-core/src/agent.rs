//! The facts that any kind of agent reports, whatever program is behind it.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{CommandResult, is_default};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Surveyor,
    Architect,
    Implementer,
    Reviewer,
    Auditor,
}

impl Role {
    pub const ALL: [Role; 5] =
        [Role::Surveyor, Role::Architect, Role::Implementer, Role::Reviewer, Role::Auditor];

    pub fn name(self) -> &'static str {
        match self {
            Role::Surveyor => "surveyor",
            Role::Architect => "architect",
            Role::Implementer => "implementer",
            Role::Reviewer => "reviewer",
            Role::Auditor => "auditor",
        }
    }

    /// Whether it has a shell and may write in its workspace. Only an Implementer's files are kept.
    pub fn may_write(self) -> bool {
        self == Role::Implementer || self.is_judge()
    }

    pub fn is_judge(self) -> bool {
        matches!(self, Role::Reviewer | Role::Auditor)
    }
}

/// A configured agent, written `NAME` or `NAME:MODEL`. Limits and logins belong to the name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct AgentRef {
    pub name: String,
    pub model: Option<String>,
}

impl From<&str> for AgentRef {
    fn from(text: &str) -> Self {
        match text.split_once(':') {
            Some((name, model)) => Self { name: name.into(), model: Some(model.into()) },
            None => Self { name: text.into(), model: None },
        }
    }
}

impl From<String> for AgentRef {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<AgentRef> for String {
    fn from(agent: AgentRef) -> Self {
        agent.to_string()
    }
}

impl fmt::Display for AgentRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.model.iter().try_for_each(|model| write!(f, ":{model}"))
    }
}

/// Which agent plays which role.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cast {
    pub surveyor: AgentRef,
    pub architect: AgentRef,
    pub implementer: AgentRef,
    pub reviewer: AgentRef,
    pub auditor: AgentRef,
    /// Implements `simple` tasks in eco mode.
    pub light: Option<AgentRef>,
    /// Implements `normal` tasks in eco mode.
    pub middle: Option<AgentRef>,
    /// Stands in while another agent is at its usage limit or down.
    pub fallback: Option<AgentRef>,
}

impl Cast {
    pub fn of_one(agent: AgentRef) -> Self {
        Self {
            surveyor: agent.clone(),
            architect: agent.clone(),
            implementer: agent.clone(),
            reviewer: agent.clone(),
            auditor: agent,
            light: None,
            middle: None,
            fallback: None,
        }
    }

    pub fn playing(&self, role: Role) -> &AgentRef {
        match role {
            Role::Surveyor => &self.surveyor,
            Role::Architect => &self.architect,
            Role::Implementer => &self.implementer,
            Role::Reviewer => &self.reviewer,
            Role::Auditor => &self.auditor,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Input that was not read from the provider's cache.
    #[serde(skip_serializing_if = "is_default")]
    pub input_tokens: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cached_tokens: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub output_tokens: u64,
    /// `None` when unknown, which is not the same as free.
    #[serde(skip_serializing_if = "is_default")]
    pub cost_usd: Option<f64>,
}

impl AddAssign<&Usage> for Usage {
    fn add_assign(&mut self, other: &Usage) {
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.output_tokens += other.output_tokens;
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

impl<'a> Sum<&'a Usage> for Usage {
    fn sum<I: Iterator<Item = &'a Usage>>(parts: I) -> Self {
        let mut total = Usage::default();
        parts.for_each(|part| total += part);
        total
    }
}

/// What one job of an agent consumed, whether or not it succeeded.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Spend {
    /// The model that answered, if the agent says.
    pub model: Option<String>,
    pub usage: Usage,
    pub quota: Option<Quota>,
}

/// The fullest window of a subscription.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quota {
    /// From 0 to 1.
    pub used: f64,
    pub resets_at: Timestamp,
}

/// Why a job gave no result. Only [`Setback::Failed`] is ever held against a task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Setback {
    /// Stopped by `ap`: a pause, a cap, or the runner's death.
    Interrupted,
    /// Killed by a signal that `ap` did not send.
    Crashed {
        cause: String,
    },
    UsageLimit {
        resets_at: Option<Timestamp>,
    },
    /// The provider is down, overloaded or out of reach.
    Outage {
        cause: String,
    },
    /// Only the user can mend it: no login, no credit, an unknown model, a missing program.
    NoAccess {
        cause: String,
        remedy: String,
    },
    /// The job's own failure: an error exit, a timeout, a refusal, a prompt that is too long.
    Failed {
        cause: String,
    },
    /// A `setup` command failed. `output` is a short excerpt of its log.
    SetupFailed {
        failure: Box<CommandResult>,
        output: String,
    },
    /// The machine's failure, not an agent's: git or the disk.
    Broken {
        cause: String,
    },
    /// Like `Broken`, but no wait will mend it: a conflict with the user's commits, a missing secret.
    NeedsUser {
        cause: String,
    },
}

impl fmt::Display for Setback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Interrupted => "the run was stopped",
            Self::UsageLimit { .. } => "the agent reached its usage limit",
            Self::SetupFailed { output: cause, .. }
            | Self::Crashed { cause }
            | Self::Outage { cause }
            | Self::NoAccess { cause, .. }
            | Self::Failed { cause }
            | Self::Broken { cause }
            | Self::NeedsUser { cause } => cause,
        })
    }
}

/// One line of an agent's own to-do list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}
