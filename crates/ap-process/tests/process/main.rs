//! Real processes under real supervisors and real confinement.
#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod confinement;
mod crashes;
mod desktop;
mod environment;
mod log;
mod output;
mod schedule;
mod supervision;
mod support;

ap_process::supervisor_in_tests!();
