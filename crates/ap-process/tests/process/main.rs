//! Real processes under real supervisors and real confinement.
#![allow(clippy::unwrap_used)]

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
