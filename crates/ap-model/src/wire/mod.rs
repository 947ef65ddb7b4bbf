//! The three APIs: each module writes a request and reads a stream's events into a [`Draft`].

mod chat;
mod draft;
mod messages;
mod responses;

use serde_json::Value;

pub use draft::Draft;

pub use self::messages::is_signed_thinking;
use crate::endpoint::Host;
use crate::failure::Failure;
use crate::{Api, Event, Image, Message, Request, Tool, ToolResult};

/// A request, with what the client adds to it.
pub struct Outgoing<'a> {
    pub request: Request<'a>,
    pub api: Api,
    pub host: Host,
    pub model: &'a str,
    pub effort: Option<&'a str>,
    pub max_output_tokens: Option<u64>,
    pub window: Option<u64>,
}

/// What an event means to the caller.
type Heard<'a> = Option<Event<'a>>;

impl Outgoing<'_> {
    pub fn path(&self) -> &'static [&'static str] {
        match self.api {
            Api::Anthropic => &["messages"],
            Api::OpenaiResponses => &["responses"],
            Api::OpenaiChat => &["chat", "completions"],
        }
    }

    pub fn body(&self) -> Value {
        let mut body = match self.api {
            Api::Anthropic => messages::body(self),
            Api::OpenaiResponses => responses::body(self),
            Api::OpenaiChat => chat::body(self),
        };
        // The bodies leave null what does not apply, and some servers reject a null.
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        body
    }

    /// Takes in the data of one event.
    pub fn read(
        &self,
        data: &str,
        draft: &mut Draft,
        on_event: &mut impl FnMut(Event<'_>),
    ) -> Result<(), Failure> {
        if data == "[DONE]" {
            draft.is_closed = true;
            return Ok(());
        }
        let event: Value = serde_json::from_str(data)
            .map_err(|error| Failure::outage(format!("an event is no JSON ({error}): {data}")))?;
        let subject = if event["type"] == "response.failed" { &event["response"] } else { &event };
        if event["type"] == "error" || subject["status"] == "failed" || !subject["error"].is_null()
        {
            return Err(Failure::of_event(subject, self.model));
        }
        match self.api {
            Api::Anthropic => messages::read(&event, draft).into_iter().for_each(on_event),
            Api::OpenaiResponses => responses::read(&event, draft).into_iter().for_each(on_event),
            Api::OpenaiChat => chat::read(&event, draft)?.into_iter().for_each(on_event),
        }
        Ok(())
    }

    /// Returns the history without empty turns, which servers reject.
    fn history(&self) -> impl Iterator<Item = &Message> {
        let is_empty =
            |message: &Message| matches!(message, Message::Assistant(turn) if turn.is_empty());
        self.request.messages.iter().filter(move |message| !is_empty(message))
    }

    /// Returns `None` if there are no tools, since servers reject an empty list.
    fn tools(&self, write: impl Fn(&Tool) -> Value) -> Option<Vec<Value>> {
        let tools = self.request.tools;
        (!tools.is_empty()).then(|| tools.iter().map(write).collect())
    }

    fn forbids_calls(&self) -> bool {
        self.request.forbid_calls && !self.request.tools.is_empty()
    }

    fn system(&self) -> Option<&str> {
        Some(self.request.system).filter(|system| !system.trim().is_empty())
    }
}

pub fn strip_thinking(api: Api, blocks: &mut Vec<Value>) {
    match api {
        Api::Anthropic => blocks.retain(|block| !is_signed_thinking(block)),
        Api::OpenaiResponses => responses::strip_thinking(blocks),
        Api::OpenaiChat => blocks.iter_mut().for_each(chat::strip_thinking),
    }
}

fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.base64)
}

/// Only Messages has a flag for failure, so the others get it in words.
fn result_text(result: &ToolResult) -> String {
    if result.is_error { format!("Error: {}", result.text) } else { result.text.clone() }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds a streamed piece to a string that may not exist yet.
fn append(field: &mut Value, piece: &str) {
    match field {
        Value::String(text) => text.push_str(piece),
        _ => *field = piece.into(),
    }
}
