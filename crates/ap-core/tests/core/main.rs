//! The core's tests: stories for particular rules, and a simulator for the promises.

#![allow(clippy::unwrap_used)]

mod agents;
mod attempts;
mod ending;
mod machine;
mod plans;
mod queue;
mod scheduling;
mod simulator;
mod steering;
mod story;
mod support;
