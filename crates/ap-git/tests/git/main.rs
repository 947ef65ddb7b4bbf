//! ap-git against real git.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod fixture;
mod landing;
mod workspaces;
