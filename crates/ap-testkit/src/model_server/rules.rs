//! What the real servers reject in a request that is well formed.

use std::collections::HashSet;

use super::prompt::{Entry, Prompt, hash};
use super::reply::Failure;
use super::{Api, Block, Message, Options, Request, Role};

const MOST_BREAKPOINTS: usize = 4;

pub fn check(request: &Request, prompt: &Prompt, options: &Options) -> Result<(), Failure> {
    if options.key.as_deref().is_some_and(|key| request.key() != Some(key)) {
        // OpenAI's server repeats the key like this.
        let message = format!("Incorrect API key provided: {}", request.key().unwrap_or(""));
        return Err(Failure::new(401, "authentication_error", message));
    }
    if request.messages.is_empty() {
        return Err(Failure::invalid("at least one message is required"));
    }
    match request.api {
        Api::Messages => {
            check_messages_form(request, prompt)?;
            check_answered_at_once(&request.messages)?;
            check_signatures(prompt)?;
        }
        Api::Responses => check_reasoning(&request.messages)?,
        Api::Chat => check_answered_at_once(&request.messages)?,
    }
    check_pairs(prompt)?;
    check_size(request, options.window)
}

fn check_messages_form(request: &Request, prompt: &Prompt) -> Result<(), Failure> {
    let breakpoints = prompt.entries.iter().filter(|entry| entry.is_breakpoint).count()
        + usize::from(request.body["cache_control"].is_object());
    if breakpoints > MOST_BREAKPOINTS {
        return Err(Failure::invalid(format!(
            "A maximum of {MOST_BREAKPOINTS} blocks with cache_control may be provided. \
             Found {breakpoints}."
        )));
    }
    let block_fault = prompt.entries.iter().find_map(|entry| match &entry.block {
        Block::Text(text) if text.trim().is_empty() => Some("text blocks must be non-empty"),
        Block::Thinking { .. } if entry.is_breakpoint => Some("thinking takes no cache_control"),
        Block::Result(result) if result.is_error && result.text.is_empty() => {
            Some("tool_result: content cannot be empty if is_error is true")
        }
        _ => None,
    });
    let fault = if !request.headers.contains_key("anthropic-version") {
        Some("anthropic-version: header is required")
    } else if request.body["max_tokens"].as_u64().unwrap_or(0) == 0 {
        Some("max_tokens: a positive number is required")
    } else if request.messages.last().is_some_and(|last| last.role == Role::Assistant) {
        Some("This model does not support prefill. The conversation must end with a user message.")
    } else {
        block_fault
    };
    fault.map_or(Ok(()), |fault| Err(Failure::invalid(fault)))
}

/// Each call has an id of its own and exactly one result, somewhere after it.
fn check_pairs(prompt: &Prompt) -> Result<(), Failure> {
    let (mut seen, mut open) = (HashSet::new(), HashSet::new());
    for entry in &prompt.entries {
        match &entry.block {
            Block::Call(call) if !(seen.insert(&call.id) && open.insert(&call.id)) => {
                return Err(Failure::invalid(format!("call ids must be unique: {}", call.id)));
            }
            Block::Result(result) if !open.remove(&result.call_id) => {
                let id = &result.call_id;
                return Err(Failure::invalid(format!("no tool call found for the result {id}")));
            }
            _ => {}
        }
    }
    open.into_iter().next().map_or(Ok(()), |id| Err(unanswered(id)))
}

/// The results open the very next message.
fn check_answered_at_once(messages: &[Message]) -> Result<(), Failure> {
    for pair in messages.windows(2) {
        let leading = pair[1].blocks.iter().map_while(|block| match block {
            Block::Result(result) => Some(&result.call_id),
            _ => None,
        });
        let answered: HashSet<_> = leading.collect();
        if let Some(call) = pair[0].calls().find(|call| !answered.contains(&call.id)) {
            return Err(unanswered(&call.id));
        }
    }
    Ok(())
}

fn unanswered(id: &str) -> Failure {
    Failure::invalid(format!("no tool result found immediately after the call {id}"))
}

fn check_size(request: &Request, window: u64) -> Result<(), Failure> {
    let tokens = request.prompt_tokens;
    let exceeded = |message: String| Failure::new(400, "context_length_exceeded", message);
    match request.api {
        _ if tokens <= window => Ok(()),
        Api::Messages => {
            Err(Failure::invalid(format!("prompt is too long: {tokens} tokens > {window} maximum")))
        }
        Api::Responses => {
            Err(exceeded("Your input exceeds the context window of this model.".into()))
        }
        Api::Chat => Err(exceeded(format!(
            "This model's maximum context length is {window} tokens. However, your messages \
             resulted in {tokens} tokens."
        ))),
    }
}

/// OpenAI seals the reasoning alone, but wants the item that it led to.
fn check_reasoning(messages: &[Message]) -> Result<(), Failure> {
    for message in messages {
        for (at, block) in message.blocks.iter().enumerate() {
            let Block::Thinking { text, signature } = block else { continue };
            if Signature::parse(signature).is_none_or(|signed| signed.text != hash(text)) {
                let message = "The encrypted content could not be verified.";
                return Err(Failure::new(400, "invalid_encrypted_content", message));
            }
            if at + 1 == message.blocks.len() {
                return Err(Failure::invalid("reasoning came without its required following item"));
            }
        }
    }
    Ok(())
}

/// Anthropic lets the oldest or the newest thinking go, but allows no gap and no other change.
fn check_signatures(prompt: &Prompt) -> Result<(), Failure> {
    let mut context = Context::default();
    for entry in &prompt.entries {
        if let Block::Thinking { text, signature } = &entry.block {
            let signed = Signature::parse(signature).filter(|signed| signed.text == hash(text));
            let signed = signed.ok_or(Failure::invalid("Invalid signature in thinking block"))?;
            let has_gap =
                context.last_thinking != 0 && context.last_thinking != signed.last_thinking;
            if has_gap || signed.history != context.history {
                return Err(Failure::invalid(
                    "thinking block is bound to a different conversation",
                ));
            }
        }
        context.pass(entry);
    }
    Ok(())
}

/// Signs thinking that opens the reply to this prompt.
pub fn sign(prompt: &Prompt, text: &str) -> String {
    let mut context = Context::default();
    prompt.entries.iter().for_each(|entry| context.pass(entry));
    format!("{:x}-{:x}-{:x}", hash(text), context.history, context.last_thinking)
}

/// Hashes of what came before a block.
#[derive(Default)]
struct Context {
    /// Of everything but thinking.
    history: u64,
    /// 0 if there was none.
    last_thinking: u64,
}

impl Context {
    fn pass(&mut self, entry: &Entry) {
        match &entry.block {
            Block::Thinking { signature, .. } => self.last_thinking = hash(signature),
            _ => self.history = entry.hash_after(self.history),
        }
    }
}

struct Signature {
    text: u64,
    history: u64,
    last_thinking: u64,
}

impl Signature {
    fn parse(signature: &str) -> Option<Self> {
        let mut fields = signature.split('-').map(|field| u64::from_str_radix(field, 16).ok());
        let (text, history, last_thinking) = (fields.next()??, fields.next()??, fields.next()??);
        Some(Self { text, history, last_thinking })
    }
}
