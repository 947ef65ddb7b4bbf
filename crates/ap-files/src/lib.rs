//! Plumbing for files and text: reading what people write, and writing what must survive a crash.

pub mod digest;
pub mod durable;
pub mod front_matter;
pub mod json;
pub mod links;
pub mod mcp;
pub mod outline;
pub mod suggest;
pub mod text;
pub mod user_file;
