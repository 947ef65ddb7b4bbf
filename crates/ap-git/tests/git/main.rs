//! ap-git against real git.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod changes;
mod delivery;
mod dependencies;
mod fixture;
mod hooks;
mod landing;
mod repositories;
mod workspaces;
