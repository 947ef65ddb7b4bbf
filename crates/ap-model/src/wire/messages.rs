//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::draft::{Content, Draft, FinishReason, parse_arguments};
use super::{Heard, Outgoing, append, text};
use crate::{Api, Event, Image, Message, Part, ToolCall, ToolResult, Turn, known};

/// This API demands a limit. Every current model allows this many.
const DEFAULT_OUTPUT_TOKENS: u64 = 32_000;
/// Holds a call's arguments in its block until they are whole.
const PARTIAL_JSON: &str = "partial_json";

pub fn body(outgoing: &Outgoing<'_>) -> Value {
    let fitting = outgoing.window.map_or(u64::MAX, |window| (window / 4).max(1));
    let max_tokens = outgoing.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS.min(fitting));
    // Older models and compatible servers may reject adaptive thinking.
    let thinks = outgoing.effort.is_some() || known::find(outgoing.model).is_some();
    let mut body = json!({
        "model": outgoing.model,
        "max_tokens": max_tokens,
        "stream": true,
        "thinking": thinks.then(|| json!({"type": "adaptive"})),
        "output_config": outgoing.effort.map(|effort| json!({"effort": effort})),
        "tool_choice": outgoing.forbids_calls().then(|| json!({"type": "none"})),
        "tools": outgoing.tools(|tool| json!({
            "name": tool.name, "description": tool.description, "input_schema": tool.parameters,
        })),
        // Cached on its own, so that other conversations share it and the tools before it.
        "system": outgoing.system().map(|system| json!([
            {"type": "text", "text": system, "cache_control": breakpoint()},
        ])),
    });
    body["messages"] = conversation(outgoing);
    body
}

fn breakpoint() -> Value {
    json!({"type": "ephemeral"})
}

fn conversation(outgoing: &Outgoing<'_>) -> Value {
    let mut messages: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in outgoing.history() {
        let (role, blocks) = match message {
            Message::User(parts) => ("user", parts.iter().filter_map(part_block).collect()),
            Message::Results(results) => ("user", results.iter().map(result_block).collect()),
            Message::Assistant(turn) => ("assistant", turn_blocks(turn, outgoing.model)),
        };
        match messages.last_mut() {
            Some((last_role, content)) if *last_role == role => content.extend(blocks),
            _ if blocks.is_empty() => {}
            _ => messages.push((role, blocks)),
        }
    }
    // The last breakpoint writes the cache. The one before it reads where the previous request
    // wrote, which after many parallel calls is further back than the server would look.
    for (_, content) in messages.iter_mut().rev().filter(|(role, _)| *role == "user").take(2) {
        if let Some(block) = content.last_mut() {
            block["cache_control"] = breakpoint();
        }
    }
    messages.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect()
}

/// Blank text is rejected.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn image_block(image: &Image) -> Value {
    let source = json!({"type": "base64", "media_type": image.media_type, "data": image.base64});
    json!({"type": "image", "source": source})
}

fn part_block(part: &Part) -> Option<Value> {
    match part {
        Part::Text(text) => text_block(text),
        Part::Image(image) => Some(image_block(image)),
    }
}

fn result_block(result: &ToolResult) -> Value {
    let text = if result.text.trim().is_empty() { "(no output)" } else { &result.text };
    let mut block = json!({"type": "tool_result", "tool_use_id": result.call_id, "content": text});
    if !result.images.is_empty() {
        let images = result.images.iter().map(image_block);
        block["content"] = text_block(&result.text).into_iter().chain(images).collect();
    }
    if result.is_error {
        block["is_error"] = true.into();
    }
    block
}

fn turn_blocks(turn: &Turn, model: &str) -> Vec<Value> {
    if let Some(blocks) = turn.blocks_for(Api::Anthropic, model) {
        return blocks.to_vec();
    }
    let calls = turn.calls().iter().map(
        |call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}),
    );
    text_block(turn.text()).into_iter().chain(calls).collect()
}

pub fn is_signed_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

pub fn read<'a>(event: &'a Value, draft: &mut Draft) -> Heard<'a> {
    match text(&event["type"]) {
        "message_start" => count(&event["message"]["usage"], draft),
        "content_block_start" => {
            let block = event.get("content_block").filter(|block| block.is_object())?;
            draft.blocks.push(block.clone());
            return (block["type"] == "tool_use").then(|| Event::Calling(text(&block["name"])));
        }
        "content_block_delta" => {
            let index = usize::try_from(event["index"].as_u64()?).ok()?;
            return extend(draft.blocks.get_mut(index)?, &event["delta"]);
        }
        "message_delta" => {
            count(&event["usage"], draft);
            draft.finish_reason = Some(match event["delta"]["stop_reason"].as_str()? {
                "max_tokens" | "model_context_window_exceeded" | "schema_enforcement_failed" => {
                    FinishReason::CutShort
                }
                "refusal" => FinishReason::Refusal,
                _ => FinishReason::Natural,
            });
        }
        "message_stop" => draft.is_closed = true,
        _ => {}
    }
    None
}

fn extend<'a>(block: &mut Value, delta: &'a Value) -> Heard<'a> {
    let (field, heard) = match text(&delta["type"]) {
        "text_delta" => ("text", Some(Event::Text(text(&delta["text"])))),
        "thinking_delta" => ("thinking", Some(Event::Thinking(text(&delta["thinking"])))),
        "signature_delta" => ("signature", None),
        "input_json_delta" => (PARTIAL_JSON, None),
        _ => return None,
    };
    append(&mut block[field], text(&delta[field]));
    heard
}

/// Token counts are cumulative, and each event may hold only some of them.
fn count(usage: &Value, draft: &mut Draft) {
    let tokens = &mut draft.tokens;
    for (field, count) in [
        ("input_tokens", &mut tokens.fresh),
        ("cache_read_input_tokens", &mut tokens.cache_read),
        ("cache_creation_input_tokens", &mut tokens.cache_write),
        ("output_tokens", &mut tokens.output),
    ] {
        *count = usage[field].as_u64().unwrap_or(*count);
    }
}

/// Brings the blocks into the form in which they are sent back with the next request.
pub fn settle(blocks: &mut Vec<Value>) -> Content {
    let mut content = Content::default();
    for block in blocks.iter_mut() {
        match text(&block["type"]) {
            "text" => content.text.push_str(text(&block["text"])),
            "tool_use" => {
                let streamed = block.as_object_mut().and_then(|it| it.shift_remove(PARTIAL_JSON));
                if let Some(arguments) = streamed {
                    block["input"] = parse_arguments(&arguments);
                } else if block["input"].is_null() {
                    // llama.cpp starts a call without `input`.
                    block["input"] = json!({});
                }
                let (id, name) = (text(&block["id"]).into(), text(&block["name"]).into());
                content.calls.push(ToolCall { id, name, input: block["input"].clone() });
            }
            _ => {}
        }
    }
    blocks.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
    content
}
