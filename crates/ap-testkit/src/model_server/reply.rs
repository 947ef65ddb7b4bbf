//! What a script answers, whichever API carries it.

use std::time::Duration;

use serde_json::Value;

/// Start with a constructor, then chain: `Reply::thinking("Hm.").and_call("Read", input).cut()`.
#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub(super) content: Content,
    pub(super) stop: Stop,
    pub(super) ending: ReplyEnd,
    pub(super) headers: Vec<(String, String)>,
    pub(super) delay: Duration,
}

#[derive(Debug, Clone)]
pub(super) enum Content {
    Turn(Vec<Piece>),
    Failure(Failure),
    Raw { status: u16, body: String },
}

impl Default for Content {
    fn default() -> Self {
        Content::Turn(Vec::new())
    }
}

#[derive(Debug, Clone)]
pub(super) enum Piece {
    Thinking(String),
    Text(String),
    Call { name: String, input: Value },
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Stop {
    #[default]
    Natural,
    OutOfTokens,
    Refusal,
}

/// What follows the content of a turn.
#[derive(Debug, Clone, Default)]
pub(super) enum ReplyEnd {
    #[default]
    Proper,
    Cut,
    Stall,
    Failure(Failure),
}

/// An error, before it is put in one API's shape.
#[derive(Debug, Clone)]
pub(super) struct Failure {
    pub status: u16,
    pub kind: String,
    pub message: String,
    /// In Unix seconds.
    pub resets_at: Option<i64>,
}

impl Failure {
    pub fn new(status: u16, kind: &str, message: impl Into<String>) -> Self {
        Self { status, kind: kind.into(), message: message.into(), resets_at: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "invalid_request_error", message)
    }
}

impl Reply {
    /// A turn with nothing in it.
    pub fn empty() -> Self {
        Self::default()
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::empty().and_text(text)
    }

    pub fn call(name: &str, input: Value) -> Self {
        Self::empty().and_call(name, input)
    }

    /// Signed, so that the server notices a change to it or to the history under it.
    pub fn thinking(text: impl Into<String>) -> Self {
        Self::empty().and(Piece::Thinking(text.into()))
    }

    /// An HTTP error in the shape of the API that was called. `kind` is its `type` and `code`.
    pub fn error(status: u16, kind: &str, message: impl Into<String>) -> Self {
        Self::of(Content::Failure(Failure::new(status, kind, message)))
    }

    /// Exactly this body: a recorded stream, a proxy's error page.
    pub fn raw(status: u16, body: impl Into<String>) -> Self {
        Self::of(Content::Raw { status, body: body.into() })
    }

    /// A subscription's five hours are used up until `resets_at`, in Unix seconds. Claude Code
    /// reads that from the headers, Codex from the body.
    pub fn usage_limit(resets_at: i64) -> Self {
        let failure = Failure::new(429, "rate_limit_error", "The usage limit has been reached");
        Self::of(Content::Failure(Failure { resets_at: Some(resets_at), ..failure }))
            .quota(1.0, resets_at)
    }

    pub fn and_text(self, text: impl Into<String>) -> Self {
        self.and(Piece::Text(text.into()))
    }

    pub fn and_call(self, name: &str, input: Value) -> Self {
        self.and(Piece::Call { name: name.into(), input })
    }

    /// The output limit is hit; if the turn ends in a call, in the middle of its arguments.
    pub fn truncated(self) -> Self {
        Self { stop: Stop::OutOfTokens, ..self }
    }

    pub fn refused(self) -> Self {
        Self { stop: Stop::Refusal, ..self }
    }

    /// The connection breaks after the content, before the events that close the stream.
    pub fn cut(self) -> Self {
        Self { ending: ReplyEnd::Cut, ..self }
    }

    /// Nothing follows the content, and the connection stays open.
    pub fn stalled(self) -> Self {
        Self { ending: ReplyEnd::Stall, ..self }
    }

    /// An error event follows the content, though the status was 200.
    pub fn then_error(self, kind: &str, message: impl Into<String>) -> Self {
        Self { ending: ReplyEnd::Failure(Failure::new(500, kind, message)), ..self }
    }

    /// Sends nothing, not even the status, for this long.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    /// Tells Claude Code how much of a subscription's five hours is `used`, from 0 to 1.
    pub fn quota(self, used: f64, resets_at: i64) -> Self {
        let status = match used {
            1.0.. => "rejected",
            0.9.. => "allowed_warning",
            _ => "allowed",
        };
        let fields = [
            ("status", status.to_string()),
            ("reset", resets_at.to_string()),
            ("representative-claim", "five_hour".into()),
            ("5h-status", status.into()),
            ("5h-reset", resets_at.to_string()),
            ("5h-utilization", used.to_string()),
            ("overage-status", "rejected".into()),
            ("overage-disabled-reason", "org_level_disabled".into()),
        ];
        fields.into_iter().fold(self, |reply, (name, value)| {
            reply.header(&format!("anthropic-ratelimit-unified-{name}"), value)
        })
    }

    fn of(content: Content) -> Self {
        Self { content, ..Self::default() }
    }

    fn and(mut self, piece: Piece) -> Self {
        match &mut self.content {
            Content::Turn(pieces) => pieces.push(piece),
            _ => panic!("only a turn can hold text, thinking or calls"),
        }
        self
    }
}
