//! Codex's MCP servers: those that the user has set up, and those that a job is given.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use ap_files::mcp::Server;
use ap_process::looks_secret;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{CONFIG, Settings, home};
use crate::profile::Profile;
use crate::{AgentJob, Unavailable};

/// This is long enough for `npx` to fetch a server.
const SECONDS_TO_START: u32 = 60;

/// What Codex says in other words than `.mcp.json` does.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    #[serde(flatten)]
    server: Server,
    env_vars: Vec<String>,
    http_headers: BTreeMap<String, String>,
    env_http_headers: BTreeMap<String, String>,
    bearer_token_env_var: Option<String>,
}

pub(crate) fn find(
    profile: &Profile,
    name: &str,
) -> Result<Option<(PathBuf, Server)>, Unavailable> {
    let Some(table) = Settings::read(profile)?.mcp_servers.remove(name) else { return Ok(None) };
    let file = home(profile).join(CONFIG);
    let unusable = |fault: &str| {
        let cause = format!("the MCP server {name} in {} {fault}", file.display());
        Unavailable::new(
            cause,
            format!("define it as `[mcp_servers.{name}]` in ap's configuration"),
        )
    };
    // Leaving these out would give Implementers more than the user gives Codex.
    let unsupported = ["enabled_tools", "disabled_tools", "cwd"];
    if let Some(key) = unsupported.iter().find(|key| table.get(key).is_some()) {
        return Err(unusable(&format!("has `{key}`, which ap cannot pass on")));
    }
    let entry: Entry = table.try_into().map_err(|_| unusable("cannot be read"))?;
    let Entry { mut server, env_vars, http_headers, env_http_headers, bearer_token_env_var } =
        entry;
    let if_set = |variable: &str| format!("${{{variable}:-}}");
    server.env.extend(env_vars.iter().map(|name| (name.clone(), if_set(name))));
    server.headers.extend(http_headers);
    server.headers.extend(env_http_headers.into_iter().map(|(name, from)| (name, if_set(&from))));
    let bearer = |variable| ("Authorization".into(), format!("Bearer ${{{variable}}}"));
    server.headers.extend(bearer_token_env_var.map(bearer));
    Ok(Some((file, server)))
}

/// Adds the job's servers to the settings in its throwaway `home`. On the command line their
/// secrets would show in the list of processes.
pub(super) fn pass_on(home: &Path, job: &AgentJob) -> io::Result<()> {
    let file = home.join(CONFIG);
    let text = ap_files::user_file::read(&file, 4 << 20).map_err(io::Error::other)?;
    let mut settings: toml::Table = text.unwrap_or_default().parse().map_err(io::Error::other)?;
    let servers = job.servers_for_tools().into_iter().map(|(name, it)| (name, entry(it, job)));
    let servers = toml::Value::try_from(Value::from_iter(servers)).map_err(io::Error::other)?;
    settings.insert("mcp_servers".into(), servers);
    // Otherwise the model would begin without the tools of a server that is slow to start.
    settings.insert("mcp_optional_startup_grace_ms".into(), (SECONDS_TO_START * 1_000).into());
    // It may be a link to the user's own file.
    if file.is_symlink() {
        std::fs::remove_file(&file)?;
    }
    std::fs::write(file, settings.to_string())
}

fn entry(Server { command, args, env, url, headers, .. }: Server, job: &AgentJob) -> Value {
    // Codex gives a server only a few variables, and no proxy or cache is among them.
    let names = job.env.iter().filter_map(|(name, _)| name.to_str());
    let env_vars = Vec::from_iter(names.filter(|name| !looks_secret(name)));
    let mut entry = match url {
        Some(url) => json!({"url": url, "http_headers": headers}),
        None => json!({"command": command, "args": args, "env": env, "env_vars": env_vars}),
    };
    entry["startup_timeout_sec"] = SECONDS_TO_START.into();
    entry["default_tools_approval_mode"] = "approve".into();
    entry
}
