//! A model server on loopback that answers from a script and is as strict as the real ones.
//!
//! It speaks Messages, Responses and Chat Completions at once, and shares no code with the client,
//! so that it is an independent check of it.
//!
//! ```text
//! let server = ModelServer::start(|request| match request.results().len() {
//!     0 => Reply::call("Read", json!({"file_path": "a.txt"})),
//!     _ => Reply::text("Done."),
//! });
//! ```

mod cache;
mod chat;
mod messages;
mod prompt;
mod reply;
mod request;
mod responses;
mod routes;
mod rules;
#[cfg(test)]
mod tests;
mod wire;

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::oneshot;

pub use reply::Reply;
pub use request::{Api, Block, Call, Message, Request, Role, ToolResult};

/// Far longer than any wait should take, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone)]
pub struct Options {
    /// A prompt of more tokens is rejected. A token is 3.5 bytes here.
    pub window: u64,
    /// Whether the models and props endpoints give the window.
    pub states_window: bool,
    /// The only key to accept; `None` accepts any, and none.
    pub key: Option<String>,
    /// Off for long conversations, which need only [`Stats`].
    pub keeps_requests: bool,
    /// JSON to serve at these paths, in place of what is built in.
    pub pages: Vec<(&'static str, Value)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            window: 200_000,
            states_window: true,
            key: None,
            keeps_requests: true,
            pages: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stats {
    /// Requests that reached the script.
    pub requests: usize,
    /// Why each of the others did not. A script's panic is listed too.
    pub rejections: Vec<String>,
    /// Stalled replies that the client gave up on.
    pub hang_ups: usize,
    pub prompt_tokens: u64,
    pub cached_tokens: u64,
    pub largest_prompt: u64,
}

impl Stats {
    /// The share of all input that the simulated cache served, from 0 to 1.
    pub fn cache_share(&self) -> f64 {
        self.cached_tokens as f64 / self.prompt_tokens.max(1) as f64
    }
}

/// Stops when dropped.
pub struct ModelServer {
    address: SocketAddr,
    shared: Arc<Shared>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Shared {
    options: Options,
    script: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    record: Mutex<Record>,
    changed: Condvar,
}

#[derive(Default)]
struct Record {
    stats: Stats,
    requests: Vec<Request>,
    cache: cache::Cache,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update<T>(&self, change: impl FnOnce(&mut Record) -> T) -> T {
        let outcome = change(&mut self.lock());
        self.changed.notify_all();
        outcome
    }
}

impl ModelServer {
    /// Each request runs the script on a thread of its own, so the script may block.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start_with(Options::default(), script)
    }

    /// Gives these replies in order, and the last one from then on.
    pub fn replying(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = replies.into();
        Self::start(move |request| replies[request.number.min(replies.len() - 1)].clone())
    }

    pub fn start_with(
        options: Options,
        script: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let address = listener.local_addr().expect("a bound socket has an address");
        let shared = Arc::new(Shared {
            options,
            script: Box::new(script),
            record: Mutex::default(),
            changed: Condvar::new(),
        });
        let (stop, stopped) = oneshot::channel();
        let served = Arc::clone(&shared);
        let thread = thread::spawn(move || {
            routes::serve(listener, served, stopped).expect("the model server runs");
        });
        Self { address, shared, running: Some((stop, thread)) }
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// As that vendor's SDK takes it.
    pub fn base_url(&self, api: Api) -> String {
        match api {
            Api::Messages => self.url(),
            Api::Responses | Api::Chat => format!("{}/v1", self.url()),
        }
    }

    /// Those that reached the script, in order.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.lock().requests.clone()
    }

    pub fn stats(&self) -> Stats {
        self.shared.lock().stats.clone()
    }

    /// Blocks until the condition holds, and panics if it never does.
    pub fn wait_until(&self, condition: impl Fn(&Stats) -> bool) {
        let unmet = |record: &mut Record| !condition(&record.stats);
        let waited = self.shared.changed.wait_timeout_while(self.shared.lock(), PATIENCE, unmet);
        let (record, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        assert!(!wait.timed_out(), "the model server waited in vain: {:?}", record.stats);
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic on that thread has been printed already.
            let _ = thread.join();
        }
    }
}
