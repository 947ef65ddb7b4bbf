//! A scripted turn made ready for any API to write out, and what the writing gives.

use serde_json::Value;

use super::cache::CacheUse;
use super::prompt::{Prompt, hash, text_tokens};
use super::reply::{Failure, Piece, Stop};
use super::{Api, Request, chat, messages, responses, rules};

/// Characters in one delta: few enough that most texts and arguments are split.
const DELTA_LENGTH: usize = 16;

/// How one API is read and written.
pub struct Dialect {
    pub read: fn(&Value) -> Result<Prompt, Failure>,
    pub write: fn(&Turn) -> Written,
    pub error_body: fn(&Failure) -> Value,
    pub error_event: fn(&Failure) -> String,
}

impl Api {
    pub(super) fn dialect(self) -> Dialect {
        match self {
            Api::Messages => messages::DIALECT,
            Api::Responses => responses::DIALECT,
            Api::Chat => chat::DIALECT,
        }
    }
}

pub struct Turn {
    /// Differs between requests, even those of two servers that carry on one conversation.
    pub id: String,
    pub model: String,
    pub outputs: Vec<Output>,
    pub stop: Stop,
    pub prompt_tokens: u64,
    pub cache: CacheUse,
    /// Chat Completions streams usage only when asked.
    pub streams_usage: bool,
}

pub enum Output {
    Thinking { text: String, signature: String },
    Text(String),
    Call { id: String, name: String, arguments: String },
}

pub struct Written {
    /// The stream up to the end of the content.
    pub opening: Vec<String>,
    /// The rest of it.
    pub closing: Vec<String>,
    /// The body for a client that does not stream.
    pub whole: Value,
}

impl Turn {
    pub fn new(
        request: &Request,
        prompt: &Prompt,
        cache: CacheUse,
        pieces: Vec<Piece>,
        stop: Stop,
    ) -> Self {
        let id = format!("{:x}", hash((request.number, request.body_size, request.prompt_tokens)));
        let outputs = pieces.into_iter().enumerate().map(|(at, piece)| match piece {
            Piece::Thinking(text) => {
                Output::Thinking { signature: rules::sign(prompt, &text), text }
            }
            Piece::Text(text) => Output::Text(text),
            Piece::Call { name, input } => {
                Output::Call { id: format!("call_{id}_{at}"), name, arguments: input.to_string() }
            }
        });
        let mut outputs: Vec<_> = outputs.collect();
        if let (Stop::OutOfTokens, Some(Output::Call { arguments, .. })) =
            (stop, outputs.last_mut())
        {
            arguments.truncate(arguments.floor_char_boundary(arguments.len() / 2));
        }
        Self {
            id,
            model: request.model.clone(),
            outputs,
            stop,
            prompt_tokens: request.prompt_tokens,
            cache,
            streams_usage: request.body["stream_options"]["include_usage"] == true,
        }
    }

    pub fn has_calls(&self) -> bool {
        self.outputs.iter().any(|output| matches!(output, Output::Call { .. }))
    }

    pub fn output_tokens(&self) -> u64 {
        self.outputs.iter().map(|output| text_tokens(output.streamed())).sum()
    }
}

impl Output {
    fn streamed(&self) -> &str {
        match self {
            Output::Thinking { text, .. } | Output::Text(text) => text,
            Output::Call { arguments, .. } => arguments,
        }
    }

    pub fn deltas(&self) -> Vec<String> {
        let characters: Vec<char> = self.streamed().chars().collect();
        characters.chunks(DELTA_LENGTH).map(String::from_iter).collect()
    }
}

/// An event that is named after its `type`, as in Messages and Responses.
pub fn named_event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap_or_default())
}
