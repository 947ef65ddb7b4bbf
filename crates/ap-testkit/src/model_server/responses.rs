//! OpenAI's Responses API, without stored state.

use serde_json::{Value, json};

use super::prompt::{
    Prompt, content, function_call, list, required, role_of, tool_result, unknown_type,
};
use super::reply::{Failure, Stop};
use super::wire::{Dialect, Output, Turn, Written, named_event};
use super::{Block, Call, Role, chat};

pub const DIALECT: Dialect = Dialect { read, write, error_body: chat::error_body, error_event };

fn read(body: &Value) -> Result<Prompt, Failure> {
    let mut prompt = Prompt::default();
    let items = list(&body["input"]);
    prompt.push_tools(&body["tools"]);
    for item in items.iter().filter(|item| item["type"] == "additional_tools") {
        prompt.push_tools(&item["tools"]);
    }
    for (role, field) in [(Role::System, "instructions"), (Role::User, "input")] {
        if let Some(text) = body[field].as_str() {
            prompt.push(role, Block::Text(text.into()), &Value::Null);
        }
    }
    for item in items {
        let (role, blocks) = read_item(item)?;
        blocks.into_iter().for_each(|block| prompt.push(role, block, item));
    }
    Ok(prompt)
}

fn read_item(item: &Value) -> Result<(Role, Vec<Block>), Failure> {
    let call_id = || required(item, "call_id");
    let (role, block) = match item["type"].as_str().unwrap_or("message") {
        "additional_tools" => return Ok((Role::System, Vec::new())),
        "message" => {
            let parts = content(&item["content"], read_part)?;
            return Ok((role_of(item)?, parts.into_iter().map(|(block, _)| block).collect()));
        }
        "reasoning" => {
            let text = list(&item["summary"]).iter().filter_map(|part| part["text"].as_str());
            let signature = required(item, "encrypted_content")?;
            (Role::Assistant, Block::Thinking { text: text.collect(), signature })
        }
        "function_call" => (Role::Assistant, function_call(call_id()?, item)?),
        "custom_tool_call" => {
            let (name, input) = (required(item, "name")?, item["input"].clone());
            (Role::Assistant, Block::Call(Call { id: call_id()?, name, input }))
        }
        "function_call_output" | "custom_tool_call_output" => {
            (Role::User, tool_result(call_id()?, content(&item["output"], read_part)?, false))
        }
        _ => return Err(unknown_type(item)),
    };
    Ok((role, vec![block]))
}

fn read_part(part: &Value) -> Result<Block, Failure> {
    match required(part, "type")?.as_str() {
        "input_text" | "output_text" => required(part, "text").map(Block::Text),
        "refusal" => required(part, "refusal").map(Block::Text),
        "input_image" => required(part, "image_url").map(Block::Image),
        _ => Err(unknown_type(part)),
    }
}

fn write(turn: &Turn) -> Written {
    let mut response = json!({
        "id": format!("resp_{}", turn.id), "object": "response", "created_at": 0,
        "model": turn.model, "status": "in_progress", "output": [],
    });
    let mut opening = vec![json!({"type": "response.created", "response": response})];
    let mut items = Vec::new();
    for (index, output) in turn.outputs.iter().enumerate() {
        let item = item(output, &format!("{}_{index}", turn.id));
        opening.extend(item_events(index, output, &item));
        items.push(item);
    }
    let (status, details) = match turn.stop {
        Stop::Natural => ("completed", Value::Null),
        Stop::OutOfTokens => ("incomplete", json!({"reason": "max_output_tokens"})),
        Stop::Refusal => ("incomplete", json!({"reason": "content_filter"})),
    };
    response["status"] = status.into();
    response["incomplete_details"] = details;
    response["output"] = items.into();
    response["usage"] = json!({
        "input_tokens": turn.prompt_tokens,
        "input_tokens_details":
            {"cached_tokens": turn.cache.read, "cache_write_tokens": turn.cache.written},
        "output_tokens": turn.output_tokens(),
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": turn.prompt_tokens + turn.output_tokens(),
    });
    let last = json!({"type": format!("response.{status}"), "response": response});
    Written {
        opening: opening.into_iter().map(named_event).collect(),
        closing: vec![named_event(last)],
        whole: response,
    }
}

fn item(output: &Output, suffix: &str) -> Value {
    match output {
        Output::Text(text) => json!({
            "type": "message", "id": format!("msg_{suffix}"), "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }),
        Output::Thinking { text, signature } => json!({
            "type": "reasoning", "id": format!("rs_{suffix}"),
            "summary": [{"type": "summary_text", "text": text}], "encrypted_content": signature,
        }),
        Output::Call { id, name, arguments } => json!({
            "type": "function_call", "id": format!("fc_{suffix}"), "status": "completed",
            "call_id": id, "name": name, "arguments": arguments,
        }),
    }
}

fn item_events(index: usize, output: &Output, item: &Value) -> Vec<Value> {
    let (kind, field, nothing) = match output {
        Output::Text(_) => ("output_text", "content", json!([])),
        Output::Thinking { .. } => ("reasoning_summary_text", "summary", json!([])),
        Output::Call { .. } => ("function_call_arguments", "arguments", json!("")),
    };
    let mut begun = item.clone();
    begun[field] = nothing;
    let mut events =
        vec![json!({"type": "response.output_item.added", "output_index": index, "item": begun})];
    events.extend(output.deltas().into_iter().map(|delta| {
        json!({
            "type": format!("response.{kind}.delta"), "item_id": item["id"], "delta": delta,
            "output_index": index, "content_index": 0, "summary_index": 0,
        })
    }));
    events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    events
}

fn error_event(failure: &Failure) -> String {
    let error = json!({"code": failure.kind, "message": failure.message});
    let response = json!({"id": "resp_failed", "status": "failed", "error": error});
    named_event(json!({"type": "response.failed", "response": response}))
}
