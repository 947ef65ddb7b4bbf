//! The runner: it carries out what `ap-core` decides and reports what happened.

pub mod agents;
pub mod config;
pub mod detect;
pub mod durable;
pub mod import;
pub mod notes;
mod outline;
pub mod suggest;
pub mod user_file;

#[cfg(test)]
ap_process::supervisor_in_tests!();
