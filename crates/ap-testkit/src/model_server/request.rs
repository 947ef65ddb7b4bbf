//! A request as a script sees it, whichever API carried it.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Api {
    Messages,
    Responses,
    Chat,
}

impl Api {
    pub const ALL: [Api; 3] = [Api::Messages, Api::Responses, Api::Chat];

    /// The value of `api` in an agent's configuration.
    pub fn name(self) -> &'static str {
        match self {
            Api::Messages => "anthropic",
            Api::Responses => "openai-responses",
            Api::Chat => "openai-chat",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    /// How many requests reached the script before this one.
    pub number: usize,
    pub api: Api,
    pub model: String,
    /// All instructions that come before the conversation.
    pub system: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// `tool_choice` is `none`.
    pub forbids_calls: bool,
    /// Neighbours never have the same role. Tool results are the user's.
    pub messages: Vec<Message>,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// In bytes.
    pub body_size: usize,
    pub prompt_tokens: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub role: Role,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, PartialEq, Hash)]
pub enum Block {
    Text(String),
    /// As a `data:` URL.
    Image(String),
    Thinking {
        text: String,
        signature: String,
    },
    Call(Call),
    Result(ToolResult),
}

#[derive(Debug, Clone, PartialEq, Hash)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub input: Value,
}

#[derive(Debug, Clone, PartialEq, Hash)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    /// As `data:` URLs. Chat Completions carries them in the next user message instead.
    pub images: Vec<String>,
    /// Only Messages can say so.
    pub is_error: bool,
}

impl Message {
    /// Its text blocks, a line apart.
    pub fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Call(call) => Some(call),
            _ => None,
        })
    }

    pub fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Result(result) => Some(result),
            _ => None,
        })
    }
}

impl Request {
    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    /// The key that came with it, in either header.
    pub fn key(&self) -> Option<&str> {
        let bearer = || self.headers.get("authorization")?.strip_prefix("Bearer ");
        self.headers.get("x-api-key").map(String::as_str).or_else(bearer)
    }

    /// Everything that the user wrote, without tool results.
    pub fn user_text(&self) -> String {
        let texts = self.of_user().map(Message::text).filter(|text| !text.is_empty());
        texts.collect::<Vec<_>>().join("\n")
    }

    /// The text of the user's last message; empty if that holds only tool results.
    pub fn last_text(&self) -> String {
        self.of_user().last().map(Message::text).unwrap_or_default()
    }

    /// Whether the system text or any text or result in the conversation holds this.
    pub fn mentions(&self, needle: &str) -> bool {
        self.system.contains(needle)
            || self.messages.iter().any(|message| message.text().contains(needle))
            || self.results().iter().any(|result| result.text.contains(needle))
    }

    pub fn calls(&self) -> Vec<&Call> {
        self.messages.iter().flat_map(Message::calls).collect()
    }

    /// All tool results so far.
    pub fn results(&self) -> Vec<&ToolResult> {
        self.messages.iter().flat_map(Message::results).collect()
    }

    /// The results in the user's last message.
    pub fn last_results(&self) -> Vec<&ToolResult> {
        self.of_user().last().into_iter().flat_map(Message::results).collect()
    }

    fn of_user(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| message.role == Role::User)
    }
}
