//! The core's tests: stories for particular rules, and a simulator for the promises.

#![allow(clippy::unwrap_used)]

mod simulator;
mod support;
