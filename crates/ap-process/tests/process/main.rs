//! Real processes under real supervisors and real confinement.
#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

#[cfg(target_os = "linux")]
mod confinement;
#[cfg(target_os = "linux")]
mod crashes;
mod desktop;
mod environment;
#[cfg(target_os = "linux")]
mod homes;
#[cfg(target_os = "linux")]
mod leftovers;
mod log;
#[cfg(target_os = "linux")]
mod mounts;
mod output;
#[cfg(target_os = "linux")]
mod processes;
mod schedule;
mod supervision;
mod support;

ap_process::supervisor_in_tests!();
