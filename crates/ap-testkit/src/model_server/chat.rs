//! OpenAI's Chat Completions API, with the `reasoning_content` of compatible servers.

use serde_json::{Value, json};

use super::prompt::{
    Prompt, content, function_call, list, required, role_of, tool_result, unknown_type,
};
use super::reply::{Failure, Stop};
use super::wire::{Dialect, Output, Turn, Written};
use super::{Block, Role};

pub const DIALECT: Dialect =
    Dialect { read, write, error_body, error_event: |failure| event(error_body(failure)) };

fn read(body: &Value) -> Result<Prompt, Failure> {
    if body["tools"] == json!([]) || (body["tools"].is_null() && !body["tool_choice"].is_null()) {
        return Err(Failure::invalid("tools cannot be empty, and tool_choice needs them"));
    }
    let mut prompt = Prompt::default();
    prompt.push_tools(&body["tools"]);
    for message in list(&body["messages"]) {
        let (role, blocks) = read_message(message)?;
        blocks.into_iter().for_each(|block| prompt.push(role, block, message));
    }
    Ok(prompt)
}

fn read_message(message: &Value) -> Result<(Role, Vec<Block>), Failure> {
    let parts = content(&message["content"], read_part)?;
    if message["role"] == "tool" {
        if parts.iter().any(|(block, _)| matches!(block, Block::Image(_))) {
            return Err(Failure::invalid("images are only allowed in messages of the user"));
        }
        return Ok((
            Role::User,
            vec![tool_result(required(message, "tool_call_id")?, parts, false)],
        ));
    }
    let calls = list(&message["tool_calls"]);
    if parts.is_empty() && calls.is_empty() {
        return Err(Failure::invalid("a message needs content or tool_calls"));
    }
    let thinking = message["reasoning_content"].as_str();
    let thinking = thinking.map(|text| Block::Thinking { text: text.into(), signature: "".into() });
    let mut blocks = Vec::from_iter(thinking);
    blocks.extend(parts.into_iter().map(|(block, _)| block));
    blocks.retain(|block| *block != Block::Text(String::new()));
    for call in calls {
        blocks.push(function_call(required(call, "id")?, &call["function"])?);
    }
    Ok((role_of(message)?, blocks))
}

fn read_part(part: &Value) -> Result<Block, Failure> {
    match required(part, "type")?.as_str() {
        "text" => required(part, "text").map(Block::Text),
        "image_url" => required(&part["image_url"], "url").map(Block::Image),
        _ => Err(unknown_type(part)),
    }
}

fn write(turn: &Turn) -> Written {
    let finish = match turn.stop {
        Stop::Natural if turn.has_calls() => "tool_calls",
        Stop::Natural => "stop",
        Stop::OutOfTokens => "length",
        Stop::Refusal => "content_filter",
    };
    let usage = json!({
        "prompt_tokens": turn.prompt_tokens,
        "prompt_tokens_details":
            {"cached_tokens": turn.cache.read, "cache_write_tokens": turn.cache.written},
        "completion_tokens": turn.output_tokens(),
        "total_tokens": turn.prompt_tokens + turn.output_tokens(),
    });
    let envelope = |object: &str, choices: Value, usage: &Value| {
        json!({
            "id": format!("chatcmpl-{}", turn.id), "object": object, "created": 0,
            "model": turn.model, "choices": choices, "usage": usage,
        })
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish}]);
        event(envelope("chat.completion.chunk", choices, &Value::Null))
    };
    let mut closing = vec![chunk(json!({}), Some(finish))];
    if turn.streams_usage {
        closing.push(event(envelope("chat.completion.chunk", json!([]), &usage)));
    }
    closing.push("data: [DONE]\n\n".into());
    let choices = json!([{"index": 0, "message": whole_message(turn), "finish_reason": finish}]);
    Written {
        opening: deltas(turn).into_iter().map(|delta| chunk(delta, None)).collect(),
        closing,
        whole: envelope("chat.completion", choices, &usage),
    }
}

fn deltas(turn: &Turn) -> Vec<Value> {
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    let mut index = 0;
    for output in &turn.outputs {
        let parts = output.deltas().into_iter();
        match output {
            Output::Text(_) => deltas.extend(parts.map(|part| json!({"content": part}))),
            Output::Thinking { .. } => {
                deltas.extend(parts.map(|part| json!({"reasoning_content": part})));
            }
            Output::Call { id, name, .. } => {
                let mut head = whole_call(id, name, "");
                head["index"] = index.into();
                let rest =
                    parts.map(|part| json!({"index": index, "function": {"arguments": part}}));
                deltas.extend(
                    [head].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})),
                );
                index += 1;
            }
        }
    }
    deltas
}

fn whole_message(turn: &Turn) -> Value {
    let (mut content, mut calls) = (String::new(), Vec::new());
    for output in &turn.outputs {
        match output {
            Output::Text(text) => content.push_str(text),
            Output::Call { id, name, arguments } => calls.push(whole_call(id, name, arguments)),
            Output::Thinking { .. } => {}
        }
    }
    let calls = (!calls.is_empty()).then_some(calls);
    json!({"role": "assistant", "content": content, "tool_calls": calls})
}

fn whole_call(id: &str, name: &str, arguments: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

pub fn error_body(failure: &Failure) -> Value {
    let kind = if failure.resets_at.is_some() { "usage_limit_reached" } else { &failure.kind };
    let mut error = json!({"message": failure.message, "type": kind, "code": kind, "param": null});
    if let Some(resets_at) = failure.resets_at {
        error["resets_at"] = resets_at.into();
    }
    json!({"error": error})
}

fn event(data: Value) -> String {
    format!("data: {data}\n\n")
}
