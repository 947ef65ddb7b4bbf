//! Sizes in tokens, guessed without a tokeniser.

use crate::{Message, Part, Request, Tool};

/// Providers scale large images down to about this.
const IMAGE_TOKENS: u64 = 1_600;
/// Roles, ids and delimiters around a message, call or result.
const FRAME_TOKENS: u64 = 8;

/// Counts four ASCII characters as a token, and any other character, as in Chinese, as a whole one.
pub fn estimate_tokens(text: &str) -> u64 {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    (ascii.div_ceil(4) + text.chars().count() - ascii) as u64
}

impl Message {
    /// Thinking is left out, since only the server knows its size.
    pub fn estimated_tokens(&self) -> u64 {
        let content: u64 = match self {
            Message::User(parts) => parts
                .iter()
                .map(|part| match part {
                    Part::Text(text) => estimate_tokens(text),
                    Part::Image(_) => IMAGE_TOKENS,
                })
                .sum(),
            Message::Assistant(turn) => {
                let inputs = turn.calls().iter().map(|call| call.input.to_string());
                let calls: u64 = inputs.map(|input| FRAME_TOKENS + estimate_tokens(&input)).sum();
                estimate_tokens(turn.text()) + calls
            }
            Message::Results(results) => results
                .iter()
                .map(|result| {
                    let images = IMAGE_TOKENS * result.images.len() as u64;
                    FRAME_TOKENS + estimate_tokens(&result.text) + images
                })
                .sum(),
        };
        FRAME_TOKENS + content
    }
}

impl Tool {
    pub fn estimated_tokens(&self) -> u64 {
        let schema = self.parameters.to_string();
        FRAME_TOKENS + estimate_tokens(&self.description) + estimate_tokens(&schema)
    }
}

impl Request<'_> {
    pub fn estimated_tokens(&self) -> u64 {
        let tools: u64 = self.tools.iter().map(Tool::estimated_tokens).sum();
        let messages: u64 = self.messages.iter().map(Message::estimated_tokens).sum();
        estimate_tokens(self.system) + tools + messages
    }
}
