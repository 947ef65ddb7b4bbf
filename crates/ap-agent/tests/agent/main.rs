//! The agent as a caller sees it, against a scripted model, with real files and processes.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod context;
mod conversations;
mod fixture;
mod mcp;
mod permissions;
mod shell;
mod skills;
mod steering;
mod tools;
mod user;

ap_process::supervisor_in_tests!();
