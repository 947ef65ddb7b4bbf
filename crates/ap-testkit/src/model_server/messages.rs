//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::prompt::{Prompt, content, list, required, role_of, tool_result, unknown_type};
use super::reply::{Failure, Stop};
use super::wire::{Dialect, Output, Turn, Written, named_event};
use super::{Block, Call, Role};

pub const DIALECT: Dialect =
    Dialect { read, write, error_body, error_event: |failure| named_event(error_body(failure)) };

/// Claude Code opens its system text with a line that varies, and that Anthropic takes out.
const BILLING_LINE: &str = "x-anthropic-billing-header";

fn read(body: &Value) -> Result<Prompt, Failure> {
    let mut prompt = Prompt::default();
    prompt.push_tools(&body["tools"]);
    for (block, source) in content(&body["system"], read_block)? {
        if !matches!(&block, Block::Text(text) if text.starts_with(BILLING_LINE)) {
            prompt.push(Role::System, block, source);
        }
    }
    for message in list(&body["messages"]) {
        let role = role_of(message)?;
        let blocks = content(&message["content"], read_block)?;
        if blocks.is_empty() && role != Role::System {
            return Err(Failure::invalid("all messages must have non-empty content"));
        }
        blocks.into_iter().for_each(|(block, source)| prompt.push(role, block, source));
    }
    Ok(prompt)
}

fn read_block(block: &Value) -> Result<Block, Failure> {
    Ok(match required(block, "type")?.as_str() {
        "text" => Block::Text(required(block, "text")?),
        "image" => {
            let source = &block["source"];
            let (media_type, data) = (required(source, "media_type")?, required(source, "data")?);
            Block::Image(format!("data:{media_type};base64,{data}"))
        }
        "thinking" => Block::Thinking {
            text: required(block, "thinking")?,
            signature: required(block, "signature")?,
        },
        "tool_use" if !block["input"].is_object() => {
            return Err(Failure::invalid("tool_use.input: an object is required"));
        }
        "tool_use" => Block::Call(Call {
            id: required(block, "id")?,
            name: required(block, "name")?,
            input: block["input"].clone(),
        }),
        "tool_result" => tool_result(
            required(block, "tool_use_id")?,
            content(&block["content"], read_block)?,
            block["is_error"] == true,
        ),
        _ => return Err(unknown_type(block)),
    })
}

fn write(turn: &Turn) -> Written {
    let stop_reason = match turn.stop {
        Stop::Natural if turn.has_calls() => "tool_use",
        Stop::Natural => "end_turn",
        Stop::OutOfTokens => "max_tokens",
        Stop::Refusal => "refusal",
    };
    let mut message = json!({
        "id": format!("msg_{}", turn.id), "type": "message", "role": "assistant",
        "model": turn.model, "content": [], "stop_reason": null, "stop_sequence": null,
        "usage": {
            "input_tokens": turn.prompt_tokens - turn.cache.read - turn.cache.written,
            "cache_creation_input_tokens": turn.cache.written,
            "cache_read_input_tokens": turn.cache.read,
            "output_tokens": 1,
        },
    });
    let mut opening =
        vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    opening.extend(turn.outputs.iter().enumerate().flat_map(block_events));
    let closing = [
        json!({
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason, "stop_sequence": null},
            "usage": {"output_tokens": turn.output_tokens()},
        }),
        json!({"type": "message_stop"}),
    ];
    message["content"] = turn.outputs.iter().map(whole_block).collect();
    message["stop_reason"] = stop_reason.into();
    message["usage"]["output_tokens"] = turn.output_tokens().into();
    Written {
        opening: opening.into_iter().map(named_event).collect(),
        closing: closing.map(named_event).into(),
        whole: message,
    }
}

fn block_events((index, output): (usize, &Output)) -> Vec<Value> {
    let (start, kind, field) = match output {
        Output::Text(_) => (json!({"type": "text", "text": ""}), "text_delta", "text"),
        Output::Thinking { .. } => {
            let start = json!({"type": "thinking", "thinking": "", "signature": ""});
            (start, "thinking_delta", "thinking")
        }
        Output::Call { id, name, .. } => {
            let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
            (start, "input_json_delta", "partial_json")
        }
    };
    let mut deltas: Vec<_> =
        output.deltas().into_iter().map(|part| json!({"type": kind, field: part})).collect();
    if let Output::Thinking { signature, .. } = output {
        deltas.push(json!({"type": "signature_delta", "signature": signature}));
    }
    let wrap = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let mut events =
        vec![json!({"type": "content_block_start", "index": index, "content_block": start})];
    events.extend(deltas.into_iter().map(wrap));
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}

fn whole_block(output: &Output) -> Value {
    match output {
        Output::Text(text) => json!({"type": "text", "text": text}),
        Output::Thinking { text, signature } => {
            json!({"type": "thinking", "thinking": text, "signature": signature})
        }
        Output::Call { id, name, arguments } => {
            let input = serde_json::from_str(arguments).unwrap_or(json!({}));
            json!({"type": "tool_use", "id": id, "name": name, "input": input})
        }
    }
}

fn error_body(failure: &Failure) -> Value {
    json!({"type": "error", "error": {"type": failure.kind, "message": failure.message}})
}
