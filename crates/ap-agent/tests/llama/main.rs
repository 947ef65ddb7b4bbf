//! The client and the agent against a real llama-server. Run `check.sh` in this folder.
//!
//! The model is far too small to code; this shows only that the protocols fit.

mod recovery;

use ap_model::{
    Api, Client, Config, Error, Event, Message, Request, Stop, Tool, ToolCall, ToolResult, Turn,
};
use serde_json::json;

/// As `check.sh` starts the server.
const WINDOW: u64 = 2_048;

ap_process::supervisor_in_tests!();

fn config(api: Api) -> Config {
    let url = std::env::var("LLAMA_URL").expect("check.sh starts the server and sets LLAMA_URL");
    Config {
        base_url: Some(if api == Api::Anthropic { url } else { url + "/v1" }),
        model: Some("smollm2".into()),
        max_output_tokens: Some(64),
        ..Config::new(api)
    }
}

fn client(api: Api) -> Client {
    Client::new(config(api)).expect("a valid configuration")
}

#[tokio::test]
async fn a_reply_is_streamed() {
    for api in Api::ALL {
        let messages = &[Message::user("What is the capital of France?")];
        let mut deltas = Vec::new();
        let listen = |event: Event<'_>| {
            if let Event::Text(text) = event {
                deltas.push(text.to_owned());
            }
        };
        let reply = client(api).send(Request { messages, ..Request::default() }, listen).await;
        let reply = reply.unwrap();
        println!("{api:?}: {deltas:?}");
        assert!(deltas.len() > 1 && deltas.concat() == reply.turn.text());
        assert!(reply.turn.text().contains("Paris") && reply.usage.output_tokens > 0);
    }
}

fn result(id: &str) -> Message {
    let text = "print(1)".into();
    Message::Results(vec![ToolResult { call_id: id.into(), text, ..ToolResult::default() }])
}

/// Without examples this model writes Python where it should call the tool.
fn worked_example(file: &str) -> Vec<Message> {
    let call = ToolCall { id: file.into(), name: "read_file".into(), input: json!({"path": file}) };
    vec![
        Message::user(format!("Read the file {file}.")),
        Message::Assistant(Turn::new("", vec![call])),
        result(file),
        Message::Assistant(Turn::new("Done.", Vec::new())),
    ]
}

#[tokio::test]
async fn a_tool_is_called_and_its_result_accepted() {
    let path = json!({"type": "string"});
    let tools = &[Tool {
        name: "read_file".into(),
        description: "Read a file".into(),
        parameters: json!({"type": "object", "properties": {"path": path}, "required": ["path"]}),
    }];
    for api in Api::ALL {
        let client = client(api);
        let mut history = worked_example("a.py");
        history.extend(worked_example("b.py"));
        history.push(Message::user("Read the file main.py."));
        let request = Request { tools, cache_key: Some("check"), ..Request::default() };
        let first = client.send(Request { messages: &history, ..request }, |_| {}).await.unwrap();
        assert_eq!(first.stop, Stop::Calls, "{first:?}");
        let call = first.turn.calls()[0].clone();
        println!("{api:?}: {} {}", call.name, call.input);
        assert_eq!((&*call.name, &call.input), ("read_file", &json!({"path": "main.py"})));

        history.extend([Message::Assistant(first.turn), result(&call.id)]);
        let second = client.send(Request { messages: &history, ..request }, |_| {}).await.unwrap();
        assert!(second.usage.cached_tokens > 0, "{second:?}");
    }
}

#[tokio::test]
async fn overflow_is_recognised_and_the_window_is_stated() {
    for api in Api::ALL {
        let messages = &[Message::user("word ".repeat(3_000))];
        let outcome = client(api).send(Request { messages, ..Request::default() }, |_| {}).await;
        let error = outcome.unwrap_err();
        println!("{api:?}: {error}");
        assert!(matches!(error, Error::Overflow { window: Some(WINDOW), .. }));
        assert_eq!(client(api).window().await, Some(WINDOW));
    }
}
