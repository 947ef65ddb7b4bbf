//! Histories go out and come back whole, on every API.

use ap_model::{Api, Client, Config, Error, Image, Message, Part, Request, Stop, ToolCall};
use ap_model::{ToolResult, Turn, strip_thinking};
use ap_testkit::model_server::{Block, ModelServer};
use serde_json::json;

use crate::support::*;

fn thinking_caller() -> ModelServer {
    ModelServer::start(|request| {
        Scripted::thinking(format!("Thought {} takes several deltas.", request.number))
            .and_text("我来读这两个文件。 Reading both files 🙂")
            .and_call("Read", path("一.txt"))
            .and_call("Read", json!({}))
    })
}

fn thoughts(server: &ModelServer) -> usize {
    let last = server.requests().pop().expect("a request");
    let blocks = last.messages.iter().flat_map(|message| &message.blocks);
    blocks.filter(|block| matches!(block, Block::Thinking { .. })).count()
}

#[tokio::test]
async fn streams_thinking_text_and_parallel_calls() {
    for api in Api::ALL {
        let server = thinking_caller();
        let mut chat = Chat::new(&server, api);
        let reply = chat.step().await.unwrap();

        assert_eq!(reply.stop, Stop::Calls);
        assert_eq!(reply.turn.text(), "我来读这两个文件。 Reading both files 🙂");
        let inputs: Vec<_> = reply.turn.calls().iter().map(|call| &call.input).collect();
        assert_eq!(inputs, [&path("一.txt"), &json!({})]);
        assert_eq!(chat.heard.text, ["我来读这两个文件。 Readin", "g both files 🙂"]);
        assert_eq!(chat.heard.thinking, "Thought 0 takes several deltas.");
        assert_eq!(chat.heard.calls, ["Read", "Read"]);
        let request = &server.requests()[0];
        assert_eq!((&*request.system, &*request.user_text()), ("Be brief.", "Go."));
        assert_eq!((request.key(), request.offers("Read")), (Some(KEY), true));
    }
}

#[tokio::test]
async fn a_saved_history_replays_its_thinking() {
    for api in Api::ALL {
        let server = thinking_caller();
        let mut chat = Chat::new(&server, api);
        for _ in 0..3 {
            chat.step().await.unwrap();
            let saved = serde_json::to_string(&chat.history).unwrap();
            chat.history = serde_json::from_str(&saved).unwrap();
        }
        assert_eq!(thoughts(&server), 2, "{api:?}");
        assert_eq!(server.requests()[2].results().len(), 4);
    }
}

#[tokio::test]
async fn an_edited_history_is_accepted_once_its_thinking_is_stripped() {
    for api in Api::ALL {
        let server = thinking_caller();
        let mut chat = Chat::new(&server, api);
        chat.step().await.unwrap();
        chat.history[0] = Message::user("Edited.");
        if api == Api::Anthropic {
            assert!(matches!(chat.step().await, Err(Error::Rejected { .. })));
        }
        strip_thinking(&mut chat.history);
        chat.step().await.unwrap();
        assert_eq!(thoughts(&server), usize::from(api == Api::OpenaiChat), "{api:?}");
        assert!(!server.requests()[1].body.to_string().contains("\"fc_"));
        chat.step().await.unwrap();
    }
}

#[tokio::test]
async fn a_conversation_moves_to_another_api_or_model_without_its_thinking() {
    for (from, to) in Api::ALL.into_iter().flat_map(|from| Api::ALL.map(|to| (from, to))) {
        let server = thinking_caller();
        let mut chat = Chat::new(&server, from);
        chat.step().await.unwrap();
        chat.client = Client::new(config(&server, to)).unwrap().with_model("other");
        chat.step().await.unwrap();
        assert_eq!(thoughts(&server), 0);
        let request = &server.requests()[1];
        assert_eq!((&*request.model, request.calls().len()), ("other", 2));
        assert!(request.mentions("Reading both files"));
    }
}

#[tokio::test]
async fn images_failures_and_reminders_reach_the_model() {
    let image = |base64: &str| Image { media_type: "image/png".into(), base64: base64.into() };
    let call = |id: &str| ToolCall { id: id.into(), name: "Read".into(), input: path(id) };
    let result = |id: &str| ToolResult { call_id: id.into(), ..ToolResult::default() };
    for api in Api::ALL {
        let server = ModelServer::replying([Scripted::text("Seen.")]);
        let mut chat = Chat::new(&server, api);
        chat.history = vec![
            Message::User(vec![Part::Text("Look.".into()), Part::Image(image("AAAA"))]),
            Message::Assistant(Turn::new("", vec![call("a"), call("b")])),
            Message::Results(vec![
                ToolResult { images: vec![image("BBBB")], ..result("a") },
                ToolResult { is_error: true, ..result("b") },
            ]),
            Message::user("A reminder."),
        ];
        chat.step().await.unwrap();

        let request = &server.requests()[0];
        let seen = format!("{:?}", request.messages);
        assert!(seen.contains("data:image/png;base64,AAAA") && seen.contains(";base64,BBBB"));
        let failed = request.results()[1];
        assert!(failed.is_error || failed.text.starts_with("Error"), "{api:?}");
        assert_eq!(request.last_text(), "A reminder.");
    }
}

#[tokio::test]
async fn no_call_of_an_unfinished_turn_is_offered_or_sent_back() {
    let calls = Scripted::thinking("Hm.").and_call("Read", path("a")).and_call("Write", path("b"));
    let dropped_calls = vec!["Read".into(), "Write".into()];
    for (scripted, stop) in [
        (calls.clone().truncated(), Stop::Truncated { dropped_calls }),
        (calls.refused(), Stop::Refused),
        (Scripted::text("Half a").truncated(), Stop::Truncated { dropped_calls: vec![] }),
        (Scripted::thinking("Only this."), Stop::Finished),
        (Scripted::empty(), Stop::Finished),
    ] {
        for api in Api::ALL {
            let server = ModelServer::replying([scripted.clone()]);
            let mut chat = Chat::new(&server, api);
            let reply = chat.step().await.unwrap();
            assert_eq!((&reply.stop, reply.turn.calls()), (&stop, &[][..]), "{api:?}");
            chat.step().await.unwrap();
            assert!(server.requests()[1].calls().is_empty());
        }
    }
}

#[tokio::test]
async fn settings_go_out_in_each_apis_words() {
    let fields = [
        ["/max_tokens", "/output_config/effort"],
        ["/max_output_tokens", "/reasoning/effort"],
        ["/max_tokens", "/reasoning_effort"],
    ];
    for (api, [limit, effort]) in Api::ALL.into_iter().zip(fields) {
        let server = ModelServer::replying([Scripted::text("A summary.")]);
        let client = Client::new(Config { effort: Some("low".into()), ..config(&server, api) });
        let client = client.unwrap();
        let bare =
            Request { messages: &[Message::user("Go.")], forbid_calls: true, ..Request::default() };
        let full = Request { tools: &[read_tool()], max_output_tokens: Some(500), ..bare };
        client.send(bare, |_| {}).await.unwrap();
        client.send(full, |_| {}).await.unwrap();

        let requests = server.requests();
        assert_eq!((requests[0].forbids_calls, requests[1].forbids_calls), (false, true));
        assert_eq!(requests[1].body.pointer(limit), Some(&json!(500)));
        assert_eq!(requests[1].body.pointer(effort), Some(&json!("low")));
    }
}

#[test]
fn apis_are_named_as_in_the_configuration() {
    assert_eq!(json!(Api::ALL), json!(["anthropic", "openai-responses", "openai-chat"]));
}
