//! The MCP servers of a run, as its user is shown them. Nothing here is secret.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct McpServers {
    /// Implementers get these.
    pub on: Vec<McpServer>,
    /// The names of the project's servers that the user has not turned on.
    pub off: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct McpServer {
    pub name: String,
    /// The file that defines it.
    pub file: String,
    /// Its command line or its address, then its environment and headers.
    pub summary: String,
    /// The variables that it takes from the user's environment.
    pub variables: Vec<String>,
    /// It differs once the project has redefined the server.
    pub fingerprint: String,
}
