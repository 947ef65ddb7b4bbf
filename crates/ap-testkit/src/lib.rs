//! For tests only: scratch repositories, a scripted agent and a strict scripted model server.

pub mod model_server;
mod scratch;
pub mod stage;

pub use scratch::Scratch;
pub use stage::{Call, CommandOutput, Running, Stage, wait_until};

/// The text of an MCP server for `sh`.
pub const MCP_SERVER: &str = include_str!("mcp_server.sh");
