//! The ways of particular servers, in streams written after their documentation.

use ap_model::{Api, Config, Error, Message, Stop, strip_thinking};
use ap_testkit::model_server::ModelServer;
use serde_json::{Value, json};

use crate::support::*;

fn chunks(deltas: &[Value]) -> Scripted {
    let chunks = deltas.iter().map(|delta| json!({"choices": [{"delta": delta}]}));
    let last = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    events(&chunks.chain([last]).collect::<Vec<_>>())
}

fn call(id: &str, arguments: &str) -> Value {
    json!({"id": id, "type": "function", "function": {"name": "Read", "arguments": arguments}})
}

/// The assistant's message as it is sent back: at once, and after thinking was stripped.
async fn replayed(deltas: &[Value]) -> [Value; 2] {
    let server = ModelServer::replying([chunks(deltas), Scripted::text("Done.")]);
    let mut chat = Chat::new(&server, Api::OpenaiChat);
    assert_eq!(chat.step().await.expect("a reply").stop, Stop::Calls);
    chat.step().await.expect("the turn is accepted");
    strip_thinking(&mut chat.history);
    chat.step().await.expect("the stripped turn is accepted");
    [1, 2].map(|number| server.requests()[number].body["messages"][2].clone())
}

#[tokio::test]
async fn deepseek_gets_its_reasoning_back_even_when_empty() {
    let deltas = [json!({"reasoning_content": ""}), json!({"tool_calls": [call("a", "{}")]})];
    for message in replayed(&deltas).await {
        assert_eq!(message["reasoning_content"], "");
    }
}

#[tokio::test]
async fn gemini_gets_its_signature_back_on_calls_that_had_no_index() {
    let mut signed = call("a", r#"{"path":"a"}"#);
    signed["extra_content"] = json!({"google": {"thought_signature": "sealed"}});
    let calls = [signed, call("b", r#"{"path":"b"}"#)];
    for message in replayed(&calls.each_ref().map(|call| json!({"tool_calls": [call]}))).await {
        assert_eq!(message["tool_calls"], json!(calls));
    }
}

#[tokio::test]
async fn openrouter_gets_claudes_reasoning_back_whole_until_it_is_stripped() {
    let detail = |text: &str, signature: Option<&str>| {
        json!([{"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1",
            "text": text, "signature": signature}])
    };
    let [kept, stripped] = replayed(&[
        json!({"reasoning": "Let ", "reasoning_details": detail("Let ", None)}),
        json!({"reasoning": "me.", "reasoning_details": detail("me.", None)}),
        json!({"reasoning_details": detail("", Some("sealed"))}),
        json!({"tool_calls": [call("a", "{}")]}),
    ])
    .await;
    assert_eq!(kept["reasoning_details"], detail("Let me.", Some("sealed")));
    assert_eq!(
        stripped,
        json!({"role": "assistant", "content": "", "tool_calls": [call("a", "{}")]})
    );
}

#[tokio::test]
async fn calls_that_share_an_index_or_lack_an_id_stay_apart() {
    for (index, ids) in [(json!(0), ["a", "b"]), (Value::Null, ["", ""])] {
        let deltas = ids.map(|id| {
            let mut call = call(id, "");
            call["index"] = index.clone();
            json!({"tool_calls": [call]})
        });
        let [message, _] = replayed(&deltas).await;
        assert_eq!(message["tool_calls"].as_array().unwrap().len(), 2);
    }
}

#[tokio::test]
async fn interleaved_calls_join_by_index() {
    let piece = |index: u8, name: Option<&str>, arguments: &str| json!({"tool_calls": [{"index": index, "function": {"name": name, "arguments": arguments}}]});
    let opening = |index| piece(index, Some("Read"), "{\"path\":");
    let deltas = [opening(0), opening(1), piece(0, None, "\"a\"}"), piece(1, None, "\"b\"}")];
    let reply = outcome(Api::OpenaiChat, chunks(&deltas)).await.unwrap();
    let inputs: Vec<_> = reply.turn.calls().iter().map(|call| call.input.clone()).collect();
    assert_eq!(inputs, [path("a"), path("b")]);
}

#[tokio::test]
async fn vllms_malformed_arguments_never_run() {
    for arguments in ["{'path': 'a'}", "[1]", "null", "{} {}"] {
        let scripted = chunks(&[json!({"tool_calls": [call("a", arguments)]})]);
        let reply = outcome(Api::OpenaiChat, scripted).await.unwrap();
        assert_eq!(reply.stop, Stop::Truncated { dropped_calls: vec!["Read".into()] });
    }
}

#[tokio::test]
async fn openrouters_error_in_a_stream_is_sorted_by_its_code() {
    let stream = ": OPENROUTER PROCESSING\r\n\r\n\
        data: {\"error\":{\"code\":402,\"message\":\"Out of credits\"},\"choices\":[]}\r\n\r\n";
    let outcome = outcome(Api::OpenaiChat, Scripted::raw(200, stream)).await;
    assert!(matches!(outcome, Err(Error::Account { .. })), "{outcome:?}");
}

#[tokio::test]
async fn ollamas_silent_truncation_gives_one_warning() {
    let truncating = events(&[
        json!({"choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 4_096}}),
    ]);
    for (scripted, warnings) in [(truncating, 1), (Scripted::text("Read it all."), 0)] {
        let server = ModelServer::replying([scripted]);
        let mut chat = Chat::new(&server, Api::OpenaiChat);
        chat.history.push(Message::user("word ".repeat(10_000)));
        chat.step().await.unwrap();
        chat.step().await.unwrap();
        assert_eq!(chat.heard.warnings.len(), warnings);
    }
}

#[tokio::test]
async fn llamas_completed_response_at_the_output_limit_is_truncated() {
    let server =
        ModelServer::replying([Scripted::raw(200, include_str!("llama/responses-text.sse"))]);
    let config = Config { max_output_tokens: Some(8), ..config(&server, Api::OpenaiResponses) };
    let reply = Chat::with(config).step().await.unwrap();
    assert_eq!(reply.stop, Stop::Truncated { dropped_calls: vec![] });
}

#[tokio::test]
async fn anthropics_redacted_and_empty_thinking_is_kept_in_order() {
    let blocks = [
        json!({"type": "redacted_thinking", "data": "sealed"}),
        json!({"type": "text", "text": "Hi."}),
        json!({"type": "thinking", "thinking": "", "signature": "signed"}),
    ];
    let starts =
        blocks.iter().map(|it| json!({"type": "content_block_start", "content_block": it}));
    let rest = [
        json!({"type": "an_event_of_the_future"}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
        json!({"type": "message_stop"}),
    ];
    let reply = outcome(Api::Anthropic, events(&starts.chain(rest).collect::<Vec<_>>())).await;
    assert_eq!(json!(reply.unwrap().turn)["native"]["blocks"], json!(blocks));
}

#[tokio::test]
async fn llamas_call_without_any_input_has_an_empty_one() {
    let block = json!({"type": "tool_use", "id": "a", "name": "List"});
    let stream = events(&[
        json!({"type": "content_block_start", "content_block": block}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
        json!({"type": "message_stop"}),
    ]);
    assert_eq!(outcome(Api::Anthropic, stream).await.unwrap().turn.calls()[0].input, json!({}));
}
