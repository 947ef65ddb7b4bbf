//! A reply while it streams in, and the decision on what of it may be used.

use serde_json::{Value, json};

use super::{Outgoing, chat, messages, responses};
use crate::history::Native;
use crate::price::Tokens;
use crate::{Api, Stop, ToolCall, Turn};

#[derive(Default)]
pub struct Draft {
    /// The provider's content blocks or output items, or Chat Completions' one message.
    pub(super) blocks: Vec<Value>,
    /// Set once the server says why it stopped. Without it the stream was cut.
    pub(super) finish_reason: Option<FinishReason>,
    /// The stream's last event has arrived.
    pub is_closed: bool,
    pub tokens: Tokens,
    /// What OpenRouter says it charged.
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FinishReason {
    Natural,
    CutShort,
    Refusal,
}

/// What a draft's blocks say.
#[derive(Default)]
pub struct Content {
    pub text: String,
    /// A call's `input` is null if its arguments are broken.
    pub calls: Vec<ToolCall>,
}

impl Draft {
    /// `None` if the stream ended early.
    pub fn finish(mut self, outgoing: &Outgoing<'_>) -> Option<(Turn, Stop)> {
        // Some Chat Completions servers leave out `[DONE]`, and others the reason.
        let finish_reason = match outgoing.api {
            Api::OpenaiChat => {
                self.finish_reason.or(self.is_closed.then_some(FinishReason::Natural))?
            }
            Api::Anthropic | Api::OpenaiResponses => {
                self.finish_reason.filter(|_| self.is_closed)?
            }
        };
        let Content { text, calls } = match outgoing.api {
            Api::Anthropic => messages::settle(&mut self.blocks),
            Api::OpenaiResponses => responses::settle(&self.blocks),
            Api::OpenaiChat => chat::settle(&mut self.blocks),
        };
        // llama.cpp calls a response completed even when it hit the limit.
        let hit_limit = outgoing.max_output_tokens.is_some_and(|most| self.tokens.output >= most);
        let is_broken = calls.iter().any(|call| !call.input.is_object());
        let stop = match finish_reason {
            FinishReason::Refusal => Stop::Refused,
            FinishReason::Natural if !(hit_limit || is_broken) => {
                // Gemini says `stop` in spite of calls, so the calls decide.
                let stop = if calls.is_empty() { Stop::Finished } else { Stop::Calls };
                let (api, model) = (outgoing.api, outgoing.model.into());
                let native = Native { api, model, blocks: self.blocks };
                return Some((Turn::new(text, calls).with_native(native), stop));
            }
            _ => {
                Stop::Truncated { dropped_calls: calls.into_iter().map(|call| call.name).collect() }
            }
        };
        // Unfinished blocks would be rejected when sent back.
        Some((Turn::new(text, Vec::new()), stop))
    }

    /// OpenAI's input counts include what the cache served and took; Anthropic's do not.
    pub(super) fn count_inclusively(&mut self, input: &Value, details: &Value, output: &Value) {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let cache_read = count(&details["cached_tokens"]);
        let cache_write = count(&details["cache_write_tokens"]);
        let fresh = count(input).saturating_sub(cache_read).saturating_sub(cache_write);
        self.tokens = Tokens { fresh, cache_read, cache_write, output: count(output) };
    }
}

/// Broken JSON is never repaired, because a guess at the rest of a cut command must not run.
pub fn parse_arguments(arguments: &Value) -> Value {
    match arguments.as_str().map(str::trim) {
        Some("") => json!({}),
        Some(text) => serde_json::from_str(text).unwrap_or(Value::Null),
        None => arguments.clone(),
    }
}
