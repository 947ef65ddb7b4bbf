//! Chat Completions, as OpenAI and the many compatible servers speak it.

use serde_json::{Value, json};

use super::draft::{Content, Draft, FinishReason, parse_arguments};
use super::{Outgoing, append, data_url, list, result_text, text};
use crate::endpoint::Host;
use crate::failure::Failure;
use crate::{Api, Event, Image, Message, Part, ToolCall, ToolResult, Turn};

/// DeepSeek and llama.cpp use the first name; vLLM, Ollama and OpenRouter the second.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

pub fn body(outgoing: &Outgoing<'_>) -> Value {
    let host = outgoing.host;
    let limit_field = if host == Host::Openai { "max_completion_tokens" } else { "max_tokens" };
    // Through OpenRouter, Claude caches only when asked to.
    let asks_for_cache = host == Host::OpenRouter && outgoing.model.starts_with("anthropic/");
    let mut body = json!({
        "model": outgoing.model,
        "stream": true,
        "stream_options": {"include_usage": true},
        limit_field: outgoing.max_output_tokens,
        "reasoning_effort": outgoing.effort,
        "prompt_cache_key": outgoing.request.cache_key.filter(|_| host != Host::Other),
        "cache_control": asks_for_cache.then(|| json!({"type": "ephemeral"})),
        "tool_choice": outgoing.forbids_calls().then_some("none"),
        "tools": outgoing.tools(|tool| json!({"type": "function", "function": tool})),
    });
    let system = outgoing.system().map(|system| json!({"role": "system", "content": system}));
    let history = outgoing.history().flat_map(|message| match message {
        Message::User(parts) => vec![user_message(parts)],
        Message::Assistant(turn) => turn_messages(turn, outgoing.model),
        Message::Results(results) => result_messages(results),
    });
    body["messages"] = system.into_iter().chain(history).collect();
    body
}

/// A plain string where possible, since servers of text-only models may take nothing else.
fn user_message(parts: &[Part]) -> Value {
    let texts = parts.iter().map(|part| match part {
        Part::Text(text) => Some(text.as_str()),
        Part::Image(_) => None,
    });
    let content = match texts.collect::<Option<Vec<_>>>() {
        Some(texts) => texts.join("\n\n").into(),
        None => Value::from_iter(parts.iter().map(|part| match part {
            Part::Text(text) => json!({"type": "text", "text": text}),
            Part::Image(image) => image_part(image),
        })),
    };
    json!({"role": "user", "content": content})
}

fn image_part(image: &Image) -> Value {
    json!({"type": "image_url", "image_url": {"url": data_url(image)}})
}

/// A tool's message cannot hold images, so they follow as the user's.
fn result_messages(results: &[ToolResult]) -> Vec<Value> {
    let answers = results.iter().map(|result| {
        json!({"role": "tool", "tool_call_id": result.call_id, "content": result_text(result)})
    });
    let images: Vec<_> = results.iter().flat_map(|result| &result.images).map(image_part).collect();
    let images = (!images.is_empty()).then(|| json!({"role": "user", "content": images}));
    answers.chain(images).collect()
}

fn turn_messages(turn: &Turn, model: &str) -> Vec<Value> {
    if let Some(messages) = turn.blocks_for(Api::OpenaiChat, model) {
        return messages.to_vec();
    }
    let mut message = json!({"role": "assistant", "content": turn.text()});
    for call in turn.calls() {
        let function = json!({"name": call.name, "arguments": call.input.to_string()});
        let call = json!({"id": call.id, "type": "function", "function": function});
        array(&mut message["tool_calls"]).push(call);
    }
    vec![message]
}

/// Only Claude's thinking, by way of OpenRouter, is bound to the history. DeepSeek and Gemini
/// reject a call that comes back without its reasoning or signature, so those stay.
pub fn strip_thinking(message: &mut Value) {
    let is_bound = |detail: &Value| text(&detail["format"]).starts_with("anthropic");
    if list(&message["reasoning_details"]).iter().any(is_bound)
        && let Some(fields) = message.as_object_mut()
    {
        fields.retain(|name, _| !name.starts_with("reasoning"));
    }
}

pub fn read<'a>(chunk: &'a Value, draft: &mut Draft) -> Result<Vec<Event<'a>>, Failure> {
    count(&chunk["usage"], draft);
    let choice = &chunk["choices"][0];
    let finish_reason = match text(&choice["finish_reason"]) {
        "" => None,
        "length" | "model_length" => Some(FinishReason::CutShort),
        "content_filter" => Some(FinishReason::Refusal),
        reason @ ("error" | "abort" | "insufficient_system_resource") => {
            return Err(Failure::outage(format!("the reply ended with `{reason}`")));
        }
        _ => Some(FinishReason::Natural),
    };
    if draft.blocks.is_empty() {
        draft.blocks.push(json!({"role": "assistant", "content": ""}));
    }
    draft.finish_reason = draft.finish_reason.or(finish_reason);
    Ok(extend(&mut draft.blocks[0], &choice["delta"]))
}

fn count(usage: &Value, draft: &mut Draft) {
    if !usage.is_object() {
        return;
    }
    let deepseek = json!({"cached_tokens": usage["prompt_cache_hit_tokens"]});
    let details = usage.get("prompt_tokens_details").filter(|it| it.is_object());
    let details = details.unwrap_or(&deepseek);
    draft.count_inclusively(&usage["prompt_tokens"], details, &usage["completion_tokens"]);
    draft.cost_usd = usage["cost"].as_f64();
}

fn extend<'a>(message: &mut Value, delta: &'a Value) -> Vec<Event<'a>> {
    let mut heard = Vec::new();
    // Kept even when empty: DeepSeek wants the field back.
    let mut reasoning = REASONING_FIELDS.iter().filter_map(|&it| Some((it, delta[it].as_str()?)));
    if let Some((field, piece)) = reasoning.next() {
        append(&mut message[field], piece);
        heard.push(Event::Thinking(piece));
    }
    for detail in list(&delta["reasoning_details"]) {
        extend_details(array(&mut message["reasoning_details"]), detail);
    }
    for piece in [&delta["content"], &delta["refusal"]].into_iter().filter_map(Value::as_str) {
        append(&mut message["content"], piece);
        heard.push(Event::Text(piece));
    }
    for fragment in list(&delta["tool_calls"]) {
        extend_calls(array(&mut message["tool_calls"]), fragment, &mut heard);
    }
    heard.retain(|event| !matches!(event, Event::Text("") | Event::Thinking("")));
    heard
}

/// OpenRouter streams one piece of reasoning as many details, the last with the signature.
fn extend_details(details: &mut Vec<Value>, fragment: &Value) {
    let Some(fields) = fragment.as_object() else { return };
    let is_same = |last: &&mut Value| {
        fragment["type"] != "reasoning.encrypted"
            && (&last["type"], &last["index"]) == (&fragment["type"], &fragment["index"])
            && text(&last["signature"]).is_empty()
    };
    let Some(last) = details.last_mut().filter(is_same) else {
        return details.push(fragment.clone());
    };
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        match name.as_str() {
            "text" | "summary" => append(&mut last[name], text(value)),
            _ => last[name] = value.clone(),
        }
    }
}

/// Fragments join by `index`, but Gemini gives none and Ollama has given every call the same.
fn extend_calls<'a>(calls: &mut Vec<Value>, fragment: &'a Value, heard: &mut Vec<Event<'a>>) {
    let (id, index) = (text(&fragment["id"]), &fragment["index"]);
    let name = text(&fragment["function"]["name"]);
    let open = calls.iter().rposition(|call| index.is_null() || call["index"] == *index);
    let goes_on = |&at: &usize| {
        name.is_empty() || if id.is_empty() { !index.is_null() } else { calls[at]["id"] == id }
    };
    let at = open.filter(goes_on).unwrap_or_else(|| {
        let function = json!({"name": name, "arguments": ""});
        calls.push(json!({"index": index, "id": id, "type": "function", "function": function}));
        heard.push(Event::Calling(name));
        calls.len() - 1
    });
    let arguments = &mut calls[at]["function"]["arguments"];
    match &fragment["function"]["arguments"] {
        whole @ Value::Object(_) => append(arguments, &whole.to_string()),
        piece => append(arguments, text(piece)),
    }
    // Gemini's thought signature.
    if let Some(extra) = fragment.get("extra_content").filter(|extra| !extra.is_null()) {
        calls[at]["extra_content"] = extra.clone();
    }
}

/// Brings the message into the form in which it goes back.
pub fn settle(messages: &mut [Value]) -> Content {
    let Some(message) = messages.first_mut() else { return Content::default() };
    let mut content = Content { text: text(&message["content"]).into(), calls: Vec::new() };
    for call in message.get_mut("tool_calls").map(array).into_iter().flatten() {
        call.as_object_mut().map(|fields| fields.shift_remove("index"));
        if call["id"] == "" || content.calls.iter().any(|other| call["id"] == other.id) {
            call["id"] = format!("call_{:016x}", fastrand::u64(..)).into();
        }
        let function = &mut call["function"];
        if text(&function["arguments"]).trim().is_empty() {
            function["arguments"] = "{}".into();
        }
        let (name, input) =
            (text(&function["name"]).into(), parse_arguments(&function["arguments"]));
        content.calls.push(ToolCall { id: text(&call["id"]).into(), name, input });
    }
    content
}

/// The list in a field that may not exist yet.
fn array(field: &mut Value) -> &mut Vec<Value> {
    match field {
        Value::Array(items) => items,
        _ => {
            *field = json!([]);
            array(field)
        }
    }
}
