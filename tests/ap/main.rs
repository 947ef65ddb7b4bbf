//! The `ap` binary from end to end, in scratch projects with a scripted agent.

mod builtin_agent;
mod demo;
#[allow(dead_code)]
mod support;
