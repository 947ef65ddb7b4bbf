//! A conversation in a form that any of the APIs can carry.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Api, wire};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// May follow any message, [`Message::Results`] and another `User` included.
    User(Vec<Part>),
    Assistant(Turn),
    /// Directly follows a turn, and answers each of its calls.
    Results(Vec<ToolResult>),
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Message::User(vec![Part::Text(text.into())])
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    Image(Image),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    pub base64: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// Always an object.
    pub input: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
}

/// What the model said. It cannot be edited, because providers verify what they get back.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    native: Option<Native>,
}

/// A turn as its provider wrote it. Any other model gets the text and calls alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Native {
    pub api: Api,
    pub model: String,
    pub blocks: Vec<Value>,
}

impl Turn {
    /// A turn that no provider wrote.
    pub fn new(text: impl Into<String>, calls: Vec<ToolCall>) -> Self {
        Self { text: text.into(), calls, native: None }
    }

    pub(crate) fn with_native(self, native: Native) -> Self {
        Self { native: Some(native), ..self }
    }

    /// The provider's own blocks, if this very model wrote them.
    pub(crate) fn blocks_for(&self, api: Api, model: &str) -> Option<&[Value]> {
        let native = self.native.as_ref()?;
        (native.api == api && native.model == model).then_some(&native.blocks)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn calls(&self) -> &[ToolCall] {
        &self.calls
    }

    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.calls.is_empty()
    }
}

/// Removes signed thinking for good. Call it on the whole history after any change other than an
/// append, and after a change of system prompt or tools: a signature covers all that came before.
pub fn strip_thinking(history: &mut Vec<Message>) {
    let has_thinking = |message: &Message| match message {
        Message::Assistant(Turn {
            native: Some(Native { api: Api::Anthropic, blocks, .. }),
            ..
        }) => blocks.iter().any(wire::is_signed_thinking),
        _ => false,
    };
    if history.iter().any(has_thinking) {
        end_tool_round(history);
    }
    for message in history {
        if let Message::Assistant(Turn { native: Some(native), .. }) = message {
            wire::strip_thinking(native.api, &mut native.blocks);
        }
    }
}

/// Anthropic wants a round of tool calls to keep its thinking until the model has answered, so a
/// round that is about to lose it is given an answer.
fn end_tool_round(history: &mut Vec<Message>) {
    let last = history.iter().rposition(|message| !matches!(message, Message::User(_)));
    let Some(results) = last.filter(|at| matches!(history[*at], Message::Results(_))) else {
        return;
    };
    if results + 1 == history.len() {
        history.push(Message::user("Go on."));
    }
    let answer = Turn::new("I have these results.", Vec::new());
    history.insert(results + 1, Message::Assistant(answer));
}
