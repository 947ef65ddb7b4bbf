//! Which MCP servers a run gets, and which of them the user has approved.
//!
//! A server runs a program and is handed secrets. A project's files may come from a stranger, so a
//! server that they define or name is used only once the user has approved a plan that listed it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ap_core::{Cast, McpServer, McpServers};
use ap_drivers::{Kind, Roster};
use ap_files::mcp::{self, Server, Servers};
use ap_files::text::{quoted, shortened};
use ap_guard::Secrets;
use ap_process::Environment;
use serde::{Deserialize, Serialize};

use crate::config::{self, Config};
use crate::{Error, Home, Project, Result, stored};

const APPROVALS: &str = "mcp.json";

/// The fingerprints of the servers that the user has approved, by project.
#[derive(Default, Serialize, Deserialize)]
struct Approvals {
    projects: BTreeMap<PathBuf, BTreeSet<String>>,
}

impl stored::Stored for Approvals {}

impl Home {
    pub fn approve_servers(&self, project: &Project, servers: &[&McpServer]) -> Result<()> {
        self.update(APPROVALS, |all: &mut Approvals| {
            let approved = all.projects.entry(project.root().into()).or_default();
            let before = approved.len();
            approved.extend(servers.iter().map(|server| server.fingerprint.clone()));
            approved.len() > before
        })
    }
}

pub struct Defined {
    pub server: Server,
    /// The file of the user's own settings that defines it. `None` if the project's does.
    own_file: Option<PathBuf>,
}

impl Defined {
    /// The user may change a server of their own at any time, for example to renew its token.
    pub fn fingerprint(&self, name: &str) -> String {
        let theirs = self.own_file.is_none().then_some(&self.server);
        ap_files::digest::of([name, &serde_json::json!(theirs).to_string()])
    }

    fn shown(&self, name: &str, secrets: &Secrets) -> McpServer {
        let Server { command, args, url, env, headers, .. } = &self.server;
        let mask = |text: &String| secrets.mask(text).into_owned();
        let words = command.iter().chain(args).map(|word| quoted(&mask(word)));
        let mut summary = Vec::from_iter(words.chain(url.iter().map(mask))).join(" ");
        for (key, value) in env.iter().chain(headers) {
            summary += &format!(", {key}={}", quoted(&mask(value)));
        }
        let file = self.own_file.as_deref().unwrap_or(mcp::FILE_NAME.as_ref());
        McpServer {
            name: name.into(),
            file: file.display().to_string(),
            summary: spelled_out(&summary),
            variables: self.server.variables().into_iter().collect(),
            fingerprint: self.fingerprint(name),
        }
    }
}

/// With each invisible character as its escape. To drop one could hide a part of a command.
fn spelled_out(text: &str) -> String {
    let spell =
        |c: char| if c.is_ascii_graphic() { c.into() } else { c.escape_debug().to_string() };
    text.chars().map(spell).collect()
}

/// The project's own file, or else that of the repository around it. A workspace's copy is never
/// read, since an agent can write it.
fn of_project(project: &Project) -> Result<Servers> {
    let folders = [project.root(), crate::env_files::top_of(project.root())];
    let file = folders.into_iter().map(|at| at.join(mcp::FILE_NAME)).find(|file| file.is_file());
    Ok(file.map(|file| mcp::read(&file)).transpose()?.unwrap_or_default())
}

/// The definitions of the servers that `mcp` names. The user's own come before the project's, so
/// that a project cannot take over a name.
pub fn named(
    project: &Project,
    config: &Config,
    roster: &Roster,
) -> Result<BTreeMap<String, Defined>> {
    let mut found = BTreeMap::new();
    for name in &config.mcp {
        let own = match config.mcp_servers.get(name) {
            Some(server) => Some((roster.config_file(), server.clone())),
            None => roster
                .mcp_server(name, project.root())
                .map_err(|fault| Error::Refused(fault.to_string()))?,
        };
        let defined = match own {
            Some((file, server)) => Some(Defined { server, own_file: Some(file) }),
            None => {
                of_project(project)?.remove(name).map(|server| Defined { server, own_file: None })
            }
        };
        found.extend(defined.map(|defined| (name.clone(), defined)));
    }
    Ok(found)
}

pub struct Choice {
    pub servers: McpServers,
    pub notices: Vec<String>,
}

/// The servers for a new run. `unseen` means that nobody will be asked to approve its plan.
pub fn choose(
    home: &Home,
    project: &Project,
    config: &Config,
    env: &Environment,
    cast: &Cast,
    unseen: bool,
) -> Result<Choice> {
    let roster = Roster::new(config.agents.clone(), env.clone(), home.path());
    let defined = named(project, config, &roster)?;
    let in_project = of_project(project).unwrap_or_default().into_keys();
    let off = in_project.filter(|name| !defined.contains_key(name));
    let off = off.map(|name| shortened(&spelled_out(&name), 40)).collect();
    let undefined = config.mcp.iter().filter(|name| !defined.contains_key(*name));
    let mut notices = Vec::from_iter(undefined.map(|name| {
        format!("`mcp` names {name:?}, but neither .mcp.json nor your own settings define it")
    }));
    let mut servers = McpServers { on: Vec::new(), off };
    if defined.is_empty() {
        return Ok(Choice { servers, notices });
    }

    let secrets = crate::secrets::known(project, config, env);
    let named_by_user = config::load(home.path(), None)?.config.mcp;
    let approved = home.read::<Approvals>(APPROVALS)?.projects.remove(project.root());
    for (name, defined) in &defined {
        let shown = defined.shown(name, &secrets);
        if defined.server.command.is_some() == defined.server.url.is_some() {
            return Err(Error::Refused(format!(
                "the MCP server {name} in {} needs either a `command` or a `url`; give it one",
                shown.file
            )));
        }
        let is_users_alone = defined.own_file.is_some() && named_by_user.contains(name);
        let was_approved = approved.as_ref().is_some_and(|all| all.contains(&shown.fingerprint));
        if unseen && !is_users_alone && !was_approved {
            return Err(Error::Refused(format!(
                "this project turns on or defines an MCP server that you have not approved:\n  {}\n\
                 Start one run without --yes and approve its plan, or take the server out of `mcp`",
                ap_view::mcp_server_text(&shown)
            )));
        }
        servers.on.push(shown);
    }
    let implementer = &cast.implementer.name;
    if roster.definition(implementer).is_ok_and(|it| matches!(it.kind, Kind::Acp | Kind::Command)) {
        notices.push(format!(
            "{implementer} gets no MCP servers; only Claude Code, Codex and the built-in agent do"
        ));
    }
    Ok(Choice { servers, notices })
}

/// A file that cannot be read is passed over here, and stops any job that would use its servers.
pub(crate) fn add_secrets(
    secrets: &mut Secrets,
    project: &Project,
    config: &Config,
    env: &Environment,
) {
    if config.mcp.is_empty() {
        return;
    }
    let roster = Roster::new(config.agents.clone(), env.clone(), Path::new(""));
    let value_of = |name: &str| Some(env.get(name)?.to_string_lossy().into_owned());
    for Defined { server, .. } in named(project, config, &roster).unwrap_or_default().into_values()
    {
        let server = server.clone().expand(value_of).unwrap_or(server);
        secrets.add_file(&as_settings(&server).join("\n"));
    }
}

/// Each part of a definition as a line of a `.env` file, by whose name a secret can be told.
fn as_settings(Server { args, url, env, headers, .. }: &Server) -> Vec<String> {
    let options = args.windows(2).filter(|pair| pair[0].starts_with("--"));
    let options = options.filter(|pair| !pair[1].starts_with('-')).map(|pair| (&pair[0], &pair[1]));
    let queries = url.iter().chain(args).filter_map(|url| url.split_once('?'));
    let mut lines = Vec::from_iter(url.iter().chain(args).cloned());
    lines.extend(queries.flat_map(|(_, query)| query.split('&')).map(Into::into));
    lines.extend(options.chain(env).chain(headers).map(|(name, value)| format!("{name}={value}")));
    let tokens = lines.iter().filter_map(|line| line.split_once("Bearer "));
    let tokens = Vec::from_iter(tokens.map(|(_, token)| format!("token={token}")));
    [lines, tokens].concat()
}
