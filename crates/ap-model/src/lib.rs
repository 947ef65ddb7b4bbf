//! One streaming client for the Messages, Responses and Chat Completions APIs.
//!
//! The caller keeps a history of [`Message`]s, lends it to [`Client::send`] in a [`Request`], and
//! appends the [`Turn`] that comes back.

mod account;
mod attempt;
mod client;
mod config;
mod endpoint;
mod error;
mod estimate;
mod exchange;
mod failure;
mod history;
mod known;
mod price;
mod retry;
mod window;
mod wire;

pub use account::AccountFault;
pub use ap_core::Usage;
pub use client::Client;
pub use config::{Api, Config, Patience};
pub use endpoint::connector;
pub use error::Error;
pub use estimate::estimate_tokens;
pub use exchange::{Event, Reply, Request, Stop, Tool};
pub use failure::causes;
pub use history::{Image, Message, Part, ToolCall, ToolResult, Turn, strip_thinking};
pub use price::{Prices, estimate_cost};
