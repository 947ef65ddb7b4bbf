//! The `ap` binary from end to end, in scratch projects with a scripted agent.

#[allow(dead_code)]
mod support;
