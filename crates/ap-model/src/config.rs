//! Which server to talk to, and how.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Prices;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    Anthropic,
    OpenaiResponses,
    OpenaiChat,
}

impl Api {
    pub const ALL: [Api; 3] = [Api::Anthropic, Api::OpenaiResponses, Api::OpenaiChat];

    /// The vendor's own server. Anthropic's SDK takes a URL without `/v1`, OpenAI's with it.
    pub fn default_base_url(self) -> &'static str {
        match self {
            Api::Anthropic => "https://api.anthropic.com",
            Api::OpenaiResponses | Api::OpenaiChat => "https://api.openai.com/v1",
        }
    }

    pub fn default_model(self) -> &'static str {
        match self {
            Api::Anthropic => "claude-sonnet-5-6",
            Api::OpenaiResponses | Api::OpenaiChat => "gpt-6.2-sol",
        }
    }

    /// The variable in which the vendor's SDK looks for the key.
    pub fn default_key_env(self) -> &'static str {
        match self {
            Api::Anthropic => "ANTHROPIC_API_KEY",
            Api::OpenaiResponses | Api::OpenaiChat => "OPENAI_API_KEY",
        }
    }
}

/// Has no `Debug`, so that the key cannot be printed by accident.
#[derive(Clone)]
pub struct Config {
    pub api: Api,
    /// As the vendor's SDK takes it; `None` is the vendor's own server.
    pub base_url: Option<String>,
    /// Local servers need no key.
    pub api_key: Option<String>,
    pub model: Option<String>,
    /// The window is in tokens. With `None`, the server is asked for it.
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u64>,
    /// How hard the model thinks, in the provider's words: `low`, `medium`, `high`.
    pub effort: Option<String>,
    /// Overrides the built-in price list.
    pub prices: Option<Prices>,
    pub patience: Patience,
}

impl Config {
    pub fn new(api: Api) -> Self {
        Self {
            api,
            base_url: None,
            api_key: None,
            model: None,
            context_window: None,
            max_output_tokens: None,
            effort: None,
            prices: None,
            patience: Patience::default(),
        }
    }
}

/// How long a request is worth waiting for.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    pub retries: u32,
    /// Doubles with each retry for which the server names no wait.
    pub first_backoff: Duration,
    /// A server that asks for more gives [`Error::UsageLimit`](crate::Error::UsageLimit).
    pub longest_wait: Duration,
    /// A server that sends nothing for this long has stalled.
    pub silence: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            retries: 6,
            first_backoff: Duration::from_millis(500),
            longest_wait: Duration::from_secs(60),
            silence: Duration::from_secs(300),
        }
    }
}
