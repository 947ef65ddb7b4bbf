//! Plans, run state and every decision of a run. No I/O and no clock.
//!
//! [`apply`] records a fact in a [`Run`]; [`wanted`] says which jobs should be running. A runner
//! loops over the two, so start-up, waking and crash recovery are one path.

mod agent;
mod amendment;
mod assumption;
mod attempt;
mod audit;
mod batch;
mod casting;
mod clashes;
mod command;
mod ending;
mod fewer_tests;
mod foundation;
mod gates;
mod goal_queue;
mod grant;
mod graph;
mod hold;
mod inputs;
mod inquiry;
mod inspection;
mod job;
mod judging_time;
mod learning;
pub mod limits;
mod lint;
mod mcp;
mod old_failures;
mod plan;
mod preset;
mod question;
mod request;
mod review;
mod revision;
mod rewrite;
mod rules;
mod run;
mod settings;
mod setup;
mod start;
mod task;
mod timeline;
mod wanted;
pub mod words;

pub use agent::*;
pub use amendment::*;
pub use assumption::*;
pub use attempt::*;
pub use batch::*;
pub use command::*;
pub use ending::*;
pub use foundation::*;
pub use goal_queue::*;
pub use grant::*;
pub use graph::*;
pub use hold::*;
pub use inputs::*;
pub use inquiry::*;
pub use inspection::*;
pub use job::*;
pub use learning::*;
pub use lint::*;
pub use mcp::{McpServer, McpServers};
pub use plan::*;
pub use preset::*;
pub use question::*;
pub use request::*;
pub use review::*;
pub use revision::*;
pub use rewrite::*;
pub use rules::{Event, apply};
pub use run::*;
pub use settings::*;
pub use setup::*;
pub use start::*;
pub use task::*;
pub use timeline::*;
pub use wanted::{Wanted, may_go_on, wanted};
pub use words::counted;

/// Keeps `state.json` short: a field at its default is left out.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
