//! A request's content as one flat run of blocks, which is how caches and signatures see it.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::reply::Failure;
use super::{Block, Call, Message, Role, ToolResult};

const IMAGE_TOKENS: u64 = 1_000;
const FRAME_TOKENS: u64 = 3;

#[derive(Default)]
pub struct Prompt {
    pub tools: Vec<String>,
    /// Tool definitions, then system text, then the conversation.
    pub entries: Vec<Entry>,
    tool_entries: usize,
}

pub struct Entry {
    pub role: Role,
    pub block: Block,
    /// Carries `cache_control`.
    pub is_breakpoint: bool,
}

impl Prompt {
    /// `source` is the JSON that the block was read from.
    pub fn push(&mut self, role: Role, block: Block, source: &Value) {
        self.entries.push(Entry {
            role,
            block,
            is_breakpoint: source["cache_control"].is_object(),
        });
    }

    /// Codex groups tools in namespaces, and Chat Completions wraps each in a `function`.
    pub fn push_tools(&mut self, tools: &Value) {
        for tool in list(tools) {
            if tool["tools"].is_array() {
                self.push_tools(&tool["tools"]);
                continue;
            }
            let names = [&tool["name"], &tool["function"]["name"], &tool["type"]];
            self.tools.extend(names.into_iter().find_map(Value::as_str).map(String::from));
            let mut definition = tool.clone();
            definition.as_object_mut().map(|fields| fields.shift_remove("cache_control"));
            self.push(Role::System, Block::Text(definition.to_string()), tool);
            self.tool_entries += 1;
        }
    }

    pub fn tokens(&self) -> u64 {
        self.entries.iter().map(|entry| block_tokens(&entry.block)).sum()
    }

    /// The system text, and the conversation with neighbours of one role joined.
    pub fn split(&self) -> (String, Vec<Message>) {
        let runs = self.entries[self.tool_entries..].chunk_by(|a, b| a.role == b.role);
        let mut messages = runs
            .map(|run| Message {
                role: run[0].role,
                blocks: run.iter().map(|entry| entry.block.clone()).collect(),
            })
            .peekable();
        let system = messages.next_if(|message| message.role == Role::System);
        (system.map(|message| message.text()).unwrap_or_default(), messages.collect())
    }
}

impl Entry {
    /// Extends the hash of everything before this entry.
    pub fn hash_after(&self, before: u64) -> u64 {
        hash((before, self.role, &self.block))
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// 3.5 bytes each: a client that trusts the usual guess of 4 is found out.
pub fn text_tokens(text: &str) -> u64 {
    (text.len() as u64 * 2).div_ceil(7)
}

pub fn block_tokens(block: &Block) -> u64 {
    FRAME_TOKENS
        + match block {
            Block::Text(text) | Block::Thinking { text, .. } => text_tokens(text),
            Block::Image(_) => IMAGE_TOKENS,
            Block::Call(call) => text_tokens(&call.name) + text_tokens(&call.input.to_string()),
            Block::Result(result) => {
                text_tokens(&result.text) + IMAGE_TOKENS * result.images.len() as u64
            }
        }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string field that must be there.
pub fn required(object: &Value, field: &str) -> Result<String, Failure> {
    let missing = || Failure::invalid(format!("{field}: a string is required in {object}"));
    object[field].as_str().map(String::from).ok_or_else(missing)
}

pub fn role_of(message: &Value) -> Result<Role, Failure> {
    match required(message, "role")?.as_str() {
        "system" | "developer" => Ok(Role::System),
        "user" => Ok(Role::User),
        "assistant" => Ok(Role::Assistant),
        other => Err(Failure::invalid(format!("unknown role {other}"))),
    }
}

/// Content is a string or a list of parts in all three APIs; `read_part` knows one API's parts.
pub fn content(
    value: &Value,
    read_part: fn(&Value) -> Result<Block, Failure>,
) -> Result<Vec<(Block, &Value)>, Failure> {
    match value.as_str() {
        Some(text) => Ok(vec![(Block::Text(text.into()), value)]),
        None => list(value).iter().map(|part| Ok((read_part(part)?, part))).collect(),
    }
}

pub fn tool_result(call_id: String, content: Vec<(Block, &Value)>, is_error: bool) -> Block {
    let mut result = ToolResult { call_id, text: String::new(), images: Vec::new(), is_error };
    for (block, _) in content {
        match block {
            Block::Image(url) => result.images.push(url),
            Block::Text(text) => result.text.push_str(&text),
            _ => {}
        }
    }
    Block::Result(result)
}

/// A call whose arguments are JSON in a string, as in both of OpenAI's APIs.
pub fn function_call(id: String, function: &Value) -> Result<Block, Failure> {
    let input = serde_json::from_str(&required(function, "arguments")?)
        .map_err(|error| Failure::invalid(format!("the arguments of {id} are no JSON: {error}")))?;
    Ok(Block::Call(Call { id, name: required(function, "name")?, input }))
}

pub fn unknown_type(part: &Value) -> Failure {
    Failure::invalid(format!("unknown type {}", part["type"]))
}
