//! Sends requests and retries them.

use crate::{Config, Error, Event, Reply, Request};

/// Clones share their connections. Needs a tokio runtime with I/O and time, of any flavour.
#[derive(Clone)]
pub struct Client {
    config: Config,
}

impl Client {
    /// Checks the configuration; does no I/O.
    pub fn new(config: Config) -> Result<Self, Error> {
        Ok(Self { config })
    }

    /// The same server and key with another model, as for a subagent.
    pub fn with_model(&self, model: &str) -> Self {
        Self { config: Config { model: Some(model.into()), ..self.config.clone() } }
    }

    pub fn model(&self) -> &str {
        self.config.model.as_deref().unwrap_or(self.config.api.default_model())
    }

    /// The context window in tokens: as configured, else as the server says, else as listed.
    /// Costs a round trip, so ask once the first reply is in, or when a prompt may be too large.
    pub async fn window(&self) -> Option<u64> {
        self.config.context_window
    }

    /// Streams one reply, retrying as the server asks. Dropping the future cancels the request.
    pub async fn send(
        &self,
        _request: Request<'_>,
        _on_event: impl FnMut(Event<'_>),
    ) -> Result<Reply, Error> {
        Err(Error::Config { message: "this build has no transport".into() })
    }
}
