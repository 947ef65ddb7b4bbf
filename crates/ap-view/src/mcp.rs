//! The MCP servers of a run, for the user who approves it.

use ap_core::{McpServer, McpServers};

const MOST_NAMED: usize = 8;

/// A line for each server that is on, and one for all that are off.
pub fn mcp_lines(McpServers { on, off }: &McpServers) -> Vec<String> {
    on.iter().map(mcp_server_text).chain(off_text(off)).collect()
}

pub fn mcp_server_text(McpServer { name, file, summary, variables, .. }: &McpServer) -> String {
    let given = match variables.as_slice() {
        [] => String::new(),
        names => format!(" and given your {}", names.join(", ")),
    };
    format!("{name}, defined in {file}{given}: {summary}")
}

fn off_text(off: &[String]) -> Option<String> {
    let mut names = Vec::from_iter(off.iter().take(MOST_NAMED).map(String::as_str));
    names.extend((off.len() > MOST_NAMED).then_some("and more"));
    let names = names.join(", ");
    (!off.is_empty()).then(|| format!("off until you name them under `mcp`: {names}"))
}
