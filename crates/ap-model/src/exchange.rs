//! The types of one exchange: the request, the events while it runs, and the reply.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Message, Turn, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema of an object.
    pub parameters: Value,
}

/// Keep `system` and `tools` the same for a whole conversation: the provider's cache and its
/// signatures on thinking both cover them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [Tool],
    pub messages: &'a [Message],
    /// Asks for text alone while `tools` stays as it is, as a summary needs.
    pub forbid_calls: bool,
    /// The same for every request of a conversation, so that they reach the same cache.
    pub cache_key: Option<&'a str>,
    /// Overrides the configured limit.
    pub max_output_tokens: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event<'a> {
    Text(&'a str),
    Thinking(&'a str),
    /// The model began to write a call of this tool.
    Calling(&'a str),
    /// What has streamed so far does not count. Retry `number` of `of` follows after `wait`.
    Retrying {
        number: u32,
        of: u32,
        wait: Duration,
        cause: &'a Error,
    },
    /// Something that the user should know, though the request went through.
    Warning(&'a str),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// Always safe to append to the history, even when empty.
    pub turn: Turn,
    pub stop: Stop,
    /// The prompt's size is `input_tokens + cached_tokens`; both are 0 if the server says nothing.
    pub usage: Usage,
}

/// Only with [`Stop::Calls`] does the turn hold any calls.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    Finished,
    /// Answer every call of the turn in the next message.
    Calls,
    /// The output was cut short, or a call's arguments were not a whole JSON object.
    Truncated {
        /// The tools of the calls that were taken out of the turn.
        dropped_calls: Vec<String>,
    },
    Refused,
}
