//! One `[agents.NAME]` table of the user's configuration.

use std::collections::BTreeMap;

use ap_model::{Api, Prices};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    pub kind: Kind,
    /// The program and its first arguments. `claude` and `codex` default to their own names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// May hold secrets, so it is never copied into a run's state.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Implements `simple` tasks under `--eco`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub light_model: Option<String>,
    /// Implements `normal` tasks under `--eco`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub middle_model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    /// Bill the API key although a subscription is logged in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub use_api_key: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<Api>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The variable that holds this agent's key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prices: Option<Prices>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Claude,
    Codex,
    Acp,
    Command,
    Builtin,
}

impl Definition {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            command: Vec::new(),
            env: BTreeMap::new(),
            model: None,
            light_model: None,
            middle_model: None,
            effort: None,
            use_api_key: false,
            api: None,
            base_url: None,
            api_key_env: None,
            context_window: None,
            prices: None,
        }
    }
}
