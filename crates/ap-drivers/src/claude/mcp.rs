//! Claude Code's MCP servers: those that the user has set up, and those that a job is given.

use std::path::{Path, PathBuf};

use ap_core::Setback;
use ap_files::mcp::{File, Server};
use serde::Deserialize;
use serde_json::{Value, json};

use super::state_file;
use crate::driver::Launch;
use crate::profile::{Profile, read_settings};
use crate::{AgentJob, Unavailable};

/// `claude mcp add` saves a server for one project, or with `--scope user` for all.
pub(crate) fn find(
    profile: &Profile,
    name: &str,
    project: &Path,
) -> Result<Option<(PathBuf, Server)>, Unavailable> {
    let file = state_file(profile);
    let state: Value = read_settings(&file, |text| serde_json::from_str(text))?;
    let top = project.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(project);
    let of_folder = |folder: &Path| &state["projects"][&*folder.to_string_lossy()];
    let scopes = [of_folder(project), of_folder(top), &state];
    let Some(found) = scopes.into_iter().find_map(|scope| scope["mcpServers"].get(name)) else {
        return Ok(None);
    };
    let server = Server::deserialize(found).map_err(|_| {
        let cause = format!("the MCP server {name} in {} cannot be read", file.display());
        Unavailable::new(cause, "add it again with `claude mcp add`")
    })?;
    Ok(Some((file, server)))
}

/// Keeps out every skill, hook, plugin and server, except for the job's own servers.
pub(super) fn pass_on(launch: &mut Launch, job: &mut AgentJob) -> Result<(), Setback> {
    let mut mcp_servers = job.servers_for_tools();
    if mcp_servers.is_empty() {
        launch.args(["--safe-mode"]);
        return Ok(());
    }
    // Safe mode would drop these servers too. That no settings are loaded keeps out the rest.
    job.env.set("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
    job.env.set("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
    for server in mcp_servers.values_mut() {
        if server.url.is_some() {
            server.kind = server.kind.take().filter(|kind| kind == "sse").or(Some("http".into()));
            continue;
        }
        // A server inherits Claude Code's environment.
        for key in super::account::KEYS {
            server.env.entry(key.into()).or_default();
        }
    }
    launch.option_file("--mcp-config", &json!(File { mcp_servers }).to_string(), job)
}
