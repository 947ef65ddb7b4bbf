//! Waits that keep an agent, or the whole machine, from getting jobs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// An agent, or the machine, that gets no job before `until`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub until: Timestamp,
    pub cause: HoldCause,
    /// Waits since it last worked.
    pub setbacks: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldCause {
    UsageLimit {
        agent: String,
    },
    /// Only the share of the subscription that the user keeps for themselves is left.
    Reserve {
        agent: String,
    },
    Outage {
        agent: String,
        cause: String,
    },
    Crash {
        agent: String,
        cause: String,
    },
    Machine {
        cause: String,
    },
    /// A hold of format 1, which stored only a sentence.
    #[serde(untagged)]
    Worded(String),
}
