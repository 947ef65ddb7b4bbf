//! What an Implementer gets of its team's tools: the project's skills, and the run's MCP servers.

use std::path::Path;

use ap_agent::{Places, Skills};
use ap_core::{McpServer, Role};
use ap_drivers::Kind;
use ap_files::mcp::Servers;
use ap_store::mcp::{self, Defined};
use ap_workspaces::Lease;

use super::{Context, Done, Stop};

const SKILLS_TOKENS: u64 = 2_000;

impl Context {
    /// A line for each skill in the workspace. It is empty for the built-in agent, which lists
    /// them by itself.
    pub(super) fn skills(&self, lease: &Lease) -> String {
        let shared = &self.shared;
        let agent = self.job.assignment.agent.as_ref();
        let definition = agent.and_then(|agent| shared.roster.definition(&agent.name).ok());
        if definition.is_some_and(|definition| definition.kind == Kind::Builtin) {
            return String::new();
        }
        let home = Path::new(shared.env.get("HOME").unwrap_or("/".as_ref()));
        let places = Places::new(&lease.workspace.project_dir(), home, shared.home.path());
        Skills::of_project(&places).listing(&places, SKILLS_TOKENS)
    }

    /// The servers for a job in `folder`, with their variables filled in.
    ///
    /// Only an Implementer gets any. Other roles work before the user has approved the servers, or
    /// on files in which an Implementer may have rewritten one.
    pub(super) fn mcp_servers(&self, role: Role, folder: &Path) -> Done<Servers> {
        let shared = &self.shared;
        let is_still_named = |server: &&McpServer| shared.config.mcp.contains(&server.name);
        let approved = Vec::from_iter(shared.mcp_servers.iter().filter(is_still_named));
        if role != Role::Implementer || approved.is_empty() {
            return Ok(Servers::new());
        }
        let mut defined = mcp::named(&shared.project, &shared.config, &shared.roster)
            .map_err(|fault| Stop::needs_user(fault.to_string()))?;
        let value_of = |name: &str| match name {
            "CLAUDE_PROJECT_DIR" | "PWD" => Some(folder.to_string_lossy().into()),
            _ => Some(shared.env.get(name)?.to_string_lossy().into()),
        };
        let mut servers = Servers::new();
        for McpServer { name, file, fingerprint, .. } in &approved {
            let is_unchanged = |now: &Defined| now.fingerprint(name) == *fingerprint;
            let Defined { server, .. } = defined.remove(name).filter(is_unchanged).ok_or_else(|| {
                Stop::needs_user(format!(
                    "the MCP server {name} is no longer defined as it was in {file} when this run \
                     began; restore it or take it out of `mcp`, and retry"
                ))
            })?;
            let server = server.expand(value_of).map_err(|variable| {
                Stop::needs_user(format!(
                    "the MCP server {name} needs {variable}, which this runner lacks; run \
                     `ap interact --retry` from a shell that has it"
                ))
            })?;
            servers.insert(name.clone(), server);
        }
        shared.home.approve_servers(&shared.project, &approved)?;
        Ok(servers)
    }
}
