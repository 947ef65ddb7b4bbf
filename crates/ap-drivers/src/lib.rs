//! Drivers: how each kind of agent is configured, started and understood.
//!
//! A [`Roster`] knows the agents by name. [`Roster::resolve`] checks one at the start of a run and
//! gives the [`Resolved`] record to keep; [`Roster::run`] then does one [`AgentJob`] with it.
//!
//! Each kind prepares a `Launch` and reads its output with a pure `Protocol`; `driver` alone
//! handles processes.

mod acp;
pub mod builtin;
mod catalog;
mod claude;
mod codex;
mod command;
mod definition;
mod driver;
mod endpoint;
mod job;
mod login;
mod objects;
mod profile;
mod protocol;

mod roster;
#[cfg(test)]
mod tests;

pub use ap_model::{Api, Prices};
pub use definition::{Definition, Kind};
pub use job::{AgentJob, AgentResult, Answer, Progress};
pub use objects::{Candidate, find_objects};
pub use profile::{Billing, CostReports, Unavailable};
pub use roster::{Resolved, Roster};

#[cfg(test)]
ap_process::supervisor_in_tests!();
