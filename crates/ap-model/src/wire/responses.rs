//! OpenAI's Responses API, with nothing stored on the server.

use serde_json::{Value, json};

use super::draft::{Content, Draft, FinishReason, parse_arguments};
use super::{Heard, Outgoing, data_url, list, result_text, text};
use crate::{Api, Event, Image, Message, Part, ToolCall, ToolResult, Turn};

pub fn body(outgoing: &Outgoing<'_>) -> Value {
    let mut body = json!({
        "model": outgoing.model,
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "max_output_tokens": outgoing.max_output_tokens,
        "reasoning": outgoing.effort.map(|effort| json!({"effort": effort})),
        "prompt_cache_key": outgoing.request.cache_key,
        "tool_choice": outgoing.forbids_calls().then_some("none"),
        // Strict is the default here, and would make every optional parameter required.
        "tools": outgoing.tools(|tool| json!({
            "type": "function", "name": tool.name, "description": tool.description,
            "parameters": tool.parameters, "strict": false,
        })),
        "instructions": outgoing.system(),
    });
    body["input"] = outgoing.history().flat_map(|message| items(message, outgoing.model)).collect();
    body
}

fn items(message: &Message, model: &str) -> Vec<Value> {
    match message {
        Message::User(parts) => {
            let parts = parts.iter().map(|part| match part {
                Part::Text(text) => text_part(text),
                Part::Image(image) => image_part(image),
            });
            vec![json!({"type": "message", "role": "user", "content": Value::from_iter(parts)})]
        }
        Message::Assistant(turn) => turn_items(turn, model),
        Message::Results(results) => results.iter().map(result_item).collect(),
    }
}

fn text_part(text: &str) -> Value {
    json!({"type": "input_text", "text": text})
}

fn image_part(image: &Image) -> Value {
    json!({"type": "input_image", "image_url": data_url(image), "detail": "auto"})
}

fn result_item(result: &ToolResult) -> Value {
    let text = result_text(result);
    let output: Value = match result.images.as_slice() {
        [] => text.into(),
        images => [text_part(&text)].into_iter().chain(images.iter().map(image_part)).collect(),
    };
    json!({"type": "function_call_output", "call_id": result.call_id, "output": output})
}

fn turn_items(turn: &Turn, model: &str) -> Vec<Value> {
    if let Some(items) = turn.blocks_for(Api::OpenaiResponses, model) {
        return items.to_vec();
    }
    let message = (!turn.text().is_empty()).then(|| {
        let part = json!({"type": "output_text", "text": turn.text(), "annotations": []});
        json!({"type": "message", "role": "assistant", "content": [part]})
    });
    let calls = turn.calls().iter().map(|call| {
        json!({
            "type": "function_call", "call_id": call.id, "name": call.name,
            "arguments": call.input.to_string(),
        })
    });
    message.into_iter().chain(calls).collect()
}

/// An item's id ties it to the reasoning before it, so the ids go too.
pub fn strip_thinking(items: &mut Vec<Value>) {
    items.retain(|item| item["type"] != "reasoning");
    for item in items.iter_mut().filter_map(Value::as_object_mut) {
        item.shift_remove("id");
    }
}

pub fn read<'a>(event: &'a Value, draft: &mut Draft) -> Heard<'a> {
    let (item, delta) = (&event["item"], text(&event["delta"]));
    match text(&event["type"]).strip_prefix("response.")? {
        "output_text.delta" | "refusal.delta" => return Some(Event::Text(delta)),
        "reasoning_summary_text.delta" | "reasoning_text.delta" => {
            return Some(Event::Thinking(delta));
        }
        "output_item.added" if item["type"] == "function_call" => {
            return Some(Event::Calling(text(&item["name"])));
        }
        "output_item.done" if item.is_object() => draft.blocks.push(item.clone()),
        "completed" => close(&event["response"], FinishReason::Natural, draft),
        "incomplete" => close(&event["response"], FinishReason::CutShort, draft),
        _ => {}
    }
    None
}

fn close(response: &Value, finish_reason: FinishReason, draft: &mut Draft) {
    // An item that was cut short may never have been announced as done.
    let output = list(&response["output"]);
    if output.len() > draft.blocks.len() {
        draft.blocks = output.to_vec();
    }
    let mut parts = draft.blocks.iter().flat_map(|item| list(&item["content"]));
    let is_refusal = response["incomplete_details"]["reason"] == "content_filter"
        || parts.any(|part| part["type"] == "refusal");
    draft.finish_reason = Some(if is_refusal { FinishReason::Refusal } else { finish_reason });
    draft.is_closed = true;
    let usage = &response["usage"];
    let details = &usage["input_tokens_details"];
    draft.count_inclusively(&usage["input_tokens"], details, &usage["output_tokens"]);
    draft.cost_usd = usage["cost"].as_f64();
}

pub fn settle(items: &[Value]) -> Content {
    let mut content = Content::default();
    for item in items {
        match text(&item["type"]) {
            "message" => {
                let parts = list(&item["content"]).iter();
                content.text.extend(parts.flat_map(|it| [text(&it["text"]), text(&it["refusal"])]));
            }
            "function_call" => content.calls.push(ToolCall {
                id: text(&item["call_id"]).into(),
                name: text(&item["name"]).into(),
                input: parse_arguments(&item["arguments"]),
            }),
            _ => {}
        }
    }
    content
}
