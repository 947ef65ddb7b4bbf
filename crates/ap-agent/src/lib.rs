//! The built-in coding agent. It knows nothing of runs or terminals: a [`Host`] shows what it does
//! and answers its questions.
//!
//! Read `turns` first: it is the loop. `session` supplies what the loop asks for, by way of
//! `context` (fitting the window) and `tools` (which consult `permissions`).

mod agent;
mod context;
mod disk;
mod error;
mod front_matter;
mod globs;
mod host;
mod instructions;
mod journal;
mod mcp;
mod notes;
mod permissions;
mod personas;
mod places;
mod sandbox;
mod session;
mod setup;
mod skills;
mod subagents;
mod text;
mod tools;
mod trust;
mod turns;

pub use agent::{Agent, ContextUse};
pub use context::Reduction;
pub use error::Error;
pub use host::{Answer, Event, Host, PromptOutcome, Question};
pub use journal::Conversation;
pub use permissions::{Mode, WrittenRules};
pub use places::Places;
pub use sandbox::{Confinement, SandboxSettings};
pub use setup::{Duty, Options};
pub use skills::{Skill, Skills, Store, Use};
