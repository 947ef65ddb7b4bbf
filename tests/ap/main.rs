//! The `ap` binary from end to end, in scratch projects with a scripted agent.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod afterwards;
mod builtin_agent;
mod by_hand;
mod cleaning;
mod cli;
mod dashboard;
mod demo;
mod doctor;
mod flows;
mod inputs;
mod notifications;
mod queued_goals;
mod results;
mod support;
#[cfg(target_os = "linux")]
mod trust;
mod unattended;
mod unmerged;
mod upgrade;
mod waking;
mod wording;
