//! The built-in coding agent. It knows nothing of runs or terminals: a [`Host`] shows what it does
//! and answers its questions.
//!
//! Read `turns` first: it is the loop. `work` supplies what the loop asks for, by way of
//! `context` (fitting the window) and `tools` (which consult `permissions`). All of these act on
//! the state in `session`, which imports none of them.

mod agent;
mod approval;
mod archive;
mod background;
mod calls;
mod changes;
mod commands;
mod context;
mod disk;
mod error;
mod front_matter;
mod gauge;
mod globs;
mod hooks;
mod host;
mod images;
mod instructions;
mod journal;
mod mcp;
mod notes;
mod permissions;
mod personas;
mod places;
mod process;
mod repeats;
mod sandbox;
mod session;
mod setup;
mod skill_loading;
mod skills;
mod subagents;
mod surroundings;
mod team;
mod text;
mod tools;
mod trust;
mod turns;
mod work;

pub use agent::{Agent, ContextUse};
pub use changes::{Undo, unified_diff};
pub use error::Error;
pub use host::{
    Answer, Event, Host, ModelQuestion, OfferedAnswer, PromptOutcome, Question, Reduction,
};
pub use journal::{Conversation, SavedConversation, saved_conversations};
pub use permissions::{Mode, WrittenRules};
pub use places::Places;
pub use sandbox::{Confinement, SandboxSettings};
pub use setup::{Duty, Options};
pub use skills::{Skill, Skills, Store, Use};
