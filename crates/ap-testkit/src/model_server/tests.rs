//! The rules and the cache, on bodies written by hand. The client's tests cover the streams.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::cache::Cache;
use super::prompt::Prompt;
use super::{Api, Options, Request, routes, rules};

fn read(api: Api, mut body: Value) -> Result<(Request, Prompt), String> {
    body["model"] = "m".into();
    body["max_tokens"] = 100.into();
    let mut headers = HeaderMap::new();
    headers.insert("anthropic-version", "2023-06-01".parse().unwrap());
    routes::read(api, &headers, body.to_string().as_bytes()).map_err(|failure| failure.message)
}

fn verdict(api: Api, body: Value) -> Result<(), String> {
    let (request, prompt) = read(api, body)?;
    let options = Options { window: 1_000, ..Options::default() };
    rules::check(&request, &prompt, &options).map_err(|failure| failure.message)
}

#[track_caller]
fn assert_rejected(api: Api, body: Value, reason: &str) {
    let message = verdict(api, body).unwrap_err();
    assert!(message.contains(reason), "{api:?}: {message}");
}

fn conversation(api: Api, items: &[&Value]) -> Value {
    if api == Api::Responses { json!({"input": items}) } else { json!({"messages": items}) }
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn call_and_result(api: Api) -> (Value, Value) {
    match api {
        Api::Messages => (
            json!({"role": "assistant", "content":
                [{"type": "tool_use", "id": "c", "name": "Read", "input": {}}]}),
            json!({"role": "user", "content":
                [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]}),
        ),
        Api::Responses => (
            json!({"type": "function_call", "call_id": "c", "name": "Read", "arguments": "{}"}),
            json!({"type": "function_call_output", "call_id": "c", "output": "ok"}),
        ),
        Api::Chat => (
            json!({"role": "assistant", "tool_calls":
                [{"id": "c", "function": {"name": "Read", "arguments": "{}"}}]}),
            json!({"role": "tool", "tool_call_id": "c", "content": "ok"}),
        ),
    }
}

#[test]
fn a_call_needs_exactly_one_result() {
    for api in Api::ALL {
        let (ask, (call, result)) = (user("go"), call_and_result(api));
        assert_eq!(verdict(api, conversation(api, &[&ask, &call, &result])), Ok(()));
        assert_rejected(api, conversation(api, &[&ask, &call, &ask]), "no tool result");
        assert_rejected(api, conversation(api, &[&ask, &result]), "no tool call");
        assert_rejected(api, conversation(api, &[&ask, &call, &result, &result]), "no tool call");
        assert_rejected(api, conversation(api, &[&ask, &call, &result, &call, &result]), "unique");
    }
}

#[test]
fn text_may_come_before_a_result_only_in_responses() {
    for api in Api::ALL {
        let (ask, (call, result)) = (user("go"), call_and_result(api));
        let verdict = verdict(api, conversation(api, &[&ask, &call, &ask, &result]));
        assert_eq!(verdict.is_ok(), api == Api::Responses, "{api:?}");
    }
}

#[test]
fn overflow_is_told_in_each_vendors_words() {
    let reasons = ["prompt is too long", "exceeds the context window", "maximum context length"];
    for (api, reason) in Api::ALL.into_iter().zip(reasons) {
        assert_rejected(api, conversation(api, &[&user(&"x".repeat(3_600))]), reason);
    }
}

fn marked(text: &str) -> Value {
    json!({"role": "user", "content":
        [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]})
}

#[test]
fn a_fifth_breakpoint_is_rejected() {
    let body = |count| json!({"messages": vec![marked("a"); count]});
    assert_eq!(verdict(Api::Messages, body(4)), Ok(()));
    assert_rejected(Api::Messages, body(5), "Found 5");
}

/// Three turns that each open with thinking, at 1, 3 and 5.
fn signed_conversation() -> Value {
    let mut messages = vec![user("go")];
    for text in ["first", "second", "third"] {
        let (_, prompt) =
            read(Api::Messages, json!({"system": "s", "messages": messages})).unwrap();
        messages.push(json!({"role": "assistant", "content": [
            {"type": "thinking", "thinking": text, "signature": rules::sign(&prompt, text)},
            {"type": "text", "text": "well"},
        ]}));
        messages.push(user("more"));
    }
    json!({"system": "s", "messages": messages})
}

#[test]
fn signed_thinking_binds_itself_and_all_before_it() {
    let edited = |pointer: &str| {
        let mut body = signed_conversation();
        *body.pointer_mut(pointer).unwrap() = "other".into();
        body
    };
    assert_eq!(verdict(Api::Messages, edited("/messages/6/content")), Ok(()));
    assert_rejected(Api::Messages, edited("/messages/1/content/0/thinking"), "Invalid signature");
    assert_rejected(Api::Messages, edited("/messages/2/content"), "different conversation");
    assert_rejected(Api::Messages, edited("/system"), "different conversation");
}

#[test]
fn thinking_may_go_from_either_end_but_not_from_the_middle() {
    let without = |turns: &[usize]| {
        let mut body = signed_conversation();
        for &at in turns {
            body["messages"][at]["content"].as_array_mut().unwrap().remove(0);
        }
        body
    };
    for turns in [&[1][..], &[5], &[1, 3, 5]] {
        assert_eq!(verdict(Api::Messages, without(turns)), Ok(()), "{turns:?}");
    }
    assert_rejected(Api::Messages, without(&[3]), "different conversation");
}

#[test]
fn reasoning_is_sealed_and_needs_what_followed_it() {
    let (ask, (call, result)) = (user("go"), call_and_result(Api::Responses));
    let reasoning = |text: &str| {
        let sealed = rules::sign(&Prompt::default(), "hm");
        json!({"type": "reasoning", "summary": [{"text": text}], "encrypted_content": sealed})
    };
    let body = |reasoning| json!({"input": [ask, reasoning, call, result]});
    assert_eq!(verdict(Api::Responses, body(reasoning("hm"))), Ok(()));
    assert_rejected(Api::Responses, body(reasoning("altered")), "could not be verified");
    assert_rejected(Api::Responses, json!({"input": [ask, reasoning("hm"), ask]}), "following");
}

/// The tokens that the second request reads from what the first one wrote.
fn cached(api: Api, first: &[&Value], second: &[&Value]) -> u64 {
    let mut cache = Cache::default();
    let mut serve = |items| {
        let (request, prompt) = read(api, conversation(api, items)).unwrap();
        cache.serve(&request, &prompt).read
    };
    assert_eq!(serve(first), 0);
    serve(second)
}

#[test]
fn anthropic_caches_long_prefixes_near_a_breakpoint() {
    let text = "x".repeat(7_000);
    let (long, written, filler, end) = (user(&text), marked(&text), user("a"), marked("end"));
    let after = |fillers| [vec![&long], vec![&filler; fillers], vec![&end]].concat();
    assert_eq!(cached(Api::Messages, &[&written], &after(19)), 2_003);
    assert_eq!(cached(Api::Messages, &[&written], &after(20)), 0);
    assert_eq!(cached(Api::Messages, &[&long], &after(0)), 0);
    assert_eq!(cached(Api::Messages, &[&end], &[&end]), 0);
}

#[test]
fn openai_caches_the_longest_unchanged_prefix() {
    let (long, short, other) = (user(&"x".repeat(7_000)), user("a"), user("b"));
    for api in [Api::Responses, Api::Chat] {
        assert_eq!(cached(api, &[&long, &short], &[&long, &other]), 2_003);
        assert_eq!(cached(api, &[&short, &long], &[&other, &long]), 0);
    }
}
