//! What llama-server really sent.

use ap_model::{Api, Error, Stop};

use crate::support::*;

macro_rules! on_each_api {
    ($name:literal) => {
        Api::ALL.into_iter().zip([
            Scripted::raw(200, include_str!(concat!("llama/messages-", $name, ".sse"))),
            Scripted::raw(200, include_str!(concat!("llama/responses-", $name, ".sse"))),
            Scripted::raw(200, include_str!(concat!("llama/chat-", $name, ".sse"))),
        ])
    };
}

#[tokio::test]
async fn text() {
    for (api, recording) in on_each_api!("text") {
        let ap_model::Reply { turn, stop, usage } = outcome(api, recording).await.unwrap();
        assert_eq!((turn.text(), stop), ("The capital of France is Paris.", Stop::Finished));
        assert_eq!((usage.input_tokens + usage.cached_tokens, usage.output_tokens), (27, 8));
    }
}

#[tokio::test]
async fn a_call() {
    for (api, recording) in on_each_api!("tool-call") {
        let reply = outcome(api, recording).await.unwrap();
        let [call] = reply.turn.calls() else { panic!("{reply:?}") };
        assert_eq!((&*call.name, &call.input), ("read_file", &path("main.py")));
    }
}

#[tokio::test]
async fn a_call_cut_short() {
    for (api, recording) in on_each_api!("tool-call-truncated") {
        let reply = outcome(api, recording).await.unwrap();
        assert_eq!(reply.stop, Stop::Truncated { dropped_calls: vec!["read_file".into()] });
        assert!(reply.turn.is_empty());
    }
}

#[tokio::test]
async fn overflow() {
    for api in Api::ALL {
        let error = outcome(api, Scripted::raw(400, include_str!("llama/overflow.json"))).await;
        let Err(Error::Overflow { prompt_tokens, window, .. }) = error else { panic!("{error:?}") };
        assert_eq!((prompt_tokens, window), (Some(3_021), Some(2_048)));
    }
}

#[tokio::test]
async fn no_part_of_a_stream_gives_a_call_before_the_server_says_why_it_stopped() {
    for (api, stream, last) in [
        (Api::Anthropic, include_str!("llama/messages-tool-call.sse"), "message_stop"),
        (Api::OpenaiResponses, include_str!("llama/responses-tool-call.sse"), "response.completed"),
        (Api::OpenaiChat, include_str!("llama/chat-tool-call.sse"), "reason\":\"tool_calls"),
    ] {
        for (end, _) in stream[..stream.find(last).unwrap()].match_indices("\n\n") {
            let outcome = outcome(api, Scripted::raw(200, &stream[..end + 2])).await;
            assert!(matches!(outcome, Err(Error::Outage { .. })), "{api:?} at {end}: {outcome:?}");
        }
    }
}
