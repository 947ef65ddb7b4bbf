//! Sends requests and retries them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::endpoint::Endpoint;
use crate::failure::Failure;
use crate::price::Tokens;
use crate::wire::Outgoing;
use crate::{Config, Error, Event, Message, Part, Reply, Request, Usage};
use crate::{attempt, known, retry, window};

/// Below this size, our estimate is too rough to conclude that the server drops part of a prompt.
const LEAST_SUSPECT_PROMPT: u64 = 2_000;

/// Clones share their connections. Needs a tokio runtime with I/O and time, of any flavour.
#[derive(Clone)]
pub struct Client {
    config: Config,
    endpoint: Arc<Endpoint>,
    learned: Arc<Learned>,
}

/// What the server has shown about the model.
#[derive(Default)]
struct Learned {
    window: OnceLock<u64>,
    drops_input: AtomicBool,
}

impl Client {
    /// Checks the configuration; sends nothing.
    pub fn new(config: Config) -> Result<Self, Error> {
        let endpoint = Arc::new(Endpoint::new(&config)?);
        Ok(Self { config, endpoint, learned: Arc::default() })
    }

    /// The same server and key with another model, as for a subagent. The configured prices and
    /// window describe the configured model, and are left behind.
    pub fn with_model(&self, model: &str) -> Self {
        if model == self.model() {
            return self.clone();
        }
        let model = Some(model.into());
        let config = Config { model, prices: None, context_window: None, ..self.config.clone() };
        Self { config, endpoint: Arc::clone(&self.endpoint), learned: Arc::default() }
    }

    pub fn model(&self) -> &str {
        self.config.model.as_deref().unwrap_or(self.config.api.default_model())
    }

    /// The context window in tokens: as configured, else as the server says, else as listed.
    /// Costs a round trip, so ask once the first reply is in, or when a prompt may be too large.
    pub async fn window(&self) -> Option<u64> {
        if let Some(window) = self.window_so_far() {
            return Some(window);
        }
        match window::ask(&self.endpoint, self.config.api, self.model()).await {
            Some(stated) => Some(*self.learned.window.get_or_init(|| stated)),
            None => known::find(self.model()).map(|known| known.window),
        }
    }

    /// Streams one reply, retrying as the server asks. Dropping the future cancels the request.
    pub async fn send(
        &self,
        request: Request<'_>,
        mut on_event: impl FnMut(Event<'_>),
    ) -> Result<Reply, Error> {
        let outgoing = Outgoing {
            request,
            api: self.config.api,
            host: self.endpoint.host,
            model: self.model(),
            effort: self.config.effort.as_deref(),
            max_output_tokens: request.max_output_tokens.or(self.config.max_output_tokens),
            window: self.window_so_far(),
        };
        let patience = &self.config.patience;
        let mut number = 0;
        loop {
            let mut failure = match self.try_once(&outgoing, &mut on_event).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            self.endpoint.make_safe(&mut failure.error);
            if let Error::Overflow { window: Some(window), .. } = failure.error {
                self.learned.window.get_or_init(|| window);
            }
            number += 1;
            let wait = retry::next_wait(&failure, number, patience)?;
            on_event(Event::Retrying { number, of: patience.retries, wait, cause: &failure.error });
            tokio::time::sleep(wait).await;
        }
    }

    async fn try_once(
        &self,
        outgoing: &Outgoing<'_>,
        on_event: &mut impl FnMut(Event<'_>),
    ) -> Result<Reply, Failure> {
        let draft = attempt::run(&self.endpoint, outgoing, on_event).await?;
        let (tokens, charged) = (draft.tokens, draft.cost_usd);
        let (turn, stop) = draft
            .finish(outgoing)
            .ok_or_else(|| Failure::outage("the stream ended before the reply was complete"))?;
        if let Some(warning) = self.dropped_input(&outgoing.request, tokens.prompt()) {
            on_event(Event::Warning(&warning));
        }
        Ok(Reply { turn, stop, usage: self.usage(tokens, charged) })
    }

    fn window_so_far(&self) -> Option<u64> {
        self.config.context_window.or(self.learned.window.get().copied())
    }

    fn usage(&self, tokens: Tokens, charged: Option<f64>) -> Usage {
        let listed = || tokens.cost(known::find(self.model())?.prices(tokens.prompt()));
        Usage {
            input_tokens: tokens.fresh + tokens.cache_write,
            cached_tokens: tokens.cache_read,
            output_tokens: tokens.output,
            cost_usd: match self.config.prices {
                Some(prices) => tokens.cost(prices),
                None => charged.or_else(listed),
            },
        }
    }

    /// Ollama drops old messages without a word, and a chat template may drop the tools. Warns once.
    fn dropped_input(&self, request: &Request<'_>, counted: u64) -> Option<String> {
        let sent = request.estimated_tokens();
        let is_suspect = sent >= LEAST_SUSPECT_PROMPT
            && (1..sent / 2).contains(&counted)
            && !request.messages.iter().any(has_image);
        (is_suspect && !self.learned.drops_input.swap(true, Ordering::Relaxed)).then(|| {
            format!(
                "the server read only {counted} of about {sent} tokens, so it may be dropping part \
                 of the prompt; enlarge its context (for Ollama, OLLAMA_CONTEXT_LENGTH=64000)"
            )
        })
    }
}

/// An image's size in tokens varies too much between models to guess.
fn has_image(message: &Message) -> bool {
    match message {
        Message::User(parts) => parts.iter().any(|part| matches!(part, Part::Image(_))),
        Message::Results(results) => results.iter().any(|result| !result.images.is_empty()),
        Message::Assistant(_) => false,
    }
}
