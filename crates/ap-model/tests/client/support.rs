use std::time::Duration;

use ap_model::{Api, Client, Config, Error, Event, Message, Patience, Reply, Request, Tool};
use ap_model::{ToolResult, Turn};
use ap_testkit::model_server::{self, ModelServer};
use serde_json::{Value, json};

pub use model_server::Reply as Scripted;

pub const KEY: &str = "made-up-7Qx91LmZp04";
pub const RETRIES: u32 = 2;

pub fn config(server: &ModelServer, api: Api) -> Config {
    let path = if api == Api::Anthropic { "" } else { "/v1" };
    Config {
        base_url: Some(server.url() + path),
        api_key: Some(KEY.into()),
        model: Some("scripted".into()),
        patience: Patience {
            retries: RETRIES,
            first_backoff: Duration::from_millis(1),
            ..Patience::default()
        },
        ..Config::new(api)
    }
}

/// A history that grows as an agent's does.
pub struct Chat {
    pub client: Client,
    pub system: String,
    pub history: Vec<Message>,
    pub heard: Heard,
}

#[derive(Debug, Default)]
pub struct Heard {
    pub text: Vec<String>,
    pub thinking: String,
    pub calls: Vec<String>,
    pub retries: Vec<(Duration, Error)>,
    pub warnings: Vec<String>,
}

impl Chat {
    pub fn new(server: &ModelServer, api: Api) -> Self {
        Self::with(config(server, api))
    }

    pub fn with(config: Config) -> Self {
        Self {
            client: Client::new(config).expect("a valid configuration"),
            system: "Be brief.".into(),
            history: vec![Message::user("Go.")],
            heard: Heard::default(),
        }
    }

    /// Appends the reply, and after it a result for each call or else more words of the user.
    pub async fn step(&mut self) -> Result<Reply, Error> {
        let request = Request {
            system: &self.system,
            tools: &[read_tool()],
            messages: &self.history,
            cache_key: Some("conversation"),
            ..Request::default()
        };
        let reply = self.client.send(request, |event| self.heard.note(event)).await?;
        self.history.extend([Message::Assistant(reply.turn.clone()), answer(&reply.turn)]);
        Ok(reply)
    }
}

impl Heard {
    fn note(&mut self, event: Event<'_>) {
        match event {
            Event::Text(text) => self.text.push(text.into()),
            Event::Thinking(text) => self.thinking.push_str(text),
            Event::Calling(name) => self.calls.push(name.into()),
            Event::Retrying { wait, cause, .. } => self.retries.push((wait, cause.clone())),
            Event::Warning(text) => self.warnings.push(text.into()),
        }
    }
}

fn answer(turn: &Turn) -> Message {
    let results = turn.calls().iter().map(|call| ToolResult {
        call_id: call.id.clone(),
        text: format!("read {}", call.input),
        ..ToolResult::default()
    });
    if turn.calls().is_empty() {
        Message::user("More.")
    } else {
        Message::Results(results.collect())
    }
}

pub fn read_tool() -> Tool {
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}});
    Tool { name: "Read".into(), description: "Reads a file.".into(), parameters }
}

pub fn path(path: &str) -> Value {
    json!({"path": path})
}

/// The outcome of one request to a server that always answers like this.
pub async fn outcome(api: Api, scripted: Scripted) -> Result<Reply, Error> {
    Chat::new(&ModelServer::replying([scripted]), api).step().await
}

/// A stream of exactly these events.
pub fn events(events: &[Value]) -> Scripted {
    Scripted::raw(200, events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>())
}
