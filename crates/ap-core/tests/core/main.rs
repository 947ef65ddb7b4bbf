//! The core's tests: stories for particular rules, and a simulator for the promises.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod agents;
mod attempts;
mod blame;
mod ending;
mod foundations;
mod grants;
mod judging;
mod learning;
mod machine;
mod plans;
mod queue;
mod revisions;
mod scheduling;
mod simulator;
mod steering;
mod story;
mod support;
