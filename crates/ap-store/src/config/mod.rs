//! Settings from the user's `config.toml` and the project's. Flags are applied by the caller.

mod load;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use ap_core::{AgentRef, OnFailure, Role};
use ap_drivers::Definition;
pub(crate) use load::load_commands;
pub use load::{Loaded, load};
use serde::{Deserialize, Serialize};
pub use values::{parse_agent, parse_cost, parse_duration, parse_jobs};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Plays every role that `roles` does not name.
    #[serde(deserialize_with = "values::agent")]
    pub agent: Option<AgentRef>,
    #[serde(deserialize_with = "values::jobs")]
    pub jobs: usize,
    pub review: bool,
    pub eco: bool,
    pub on_failure: OnFailure,
    /// Here and in the next two, `None` leaves the choice to `ap` and an empty list means none.
    #[serde(deserialize_with = "values::commands")]
    pub gates: Option<Vec<String>>,
    #[serde(deserialize_with = "values::commands")]
    pub final_gates: Option<Vec<String>>,
    #[serde(deserialize_with = "values::commands")]
    pub setup: Option<Vec<String>>,
    /// Relative to the project, without `.` or `..`. Whoever copies must not follow links out.
    #[serde(deserialize_with = "values::inner_paths")]
    pub copy: Vec<String>,
    /// The names of the MCP servers that Implementers get.
    pub mcp: Vec<String>,
    pub roles: Roles,
    pub limits: Limits,
    pub sandbox: Sandbox,
    pub schedule: Schedule,
    pub notify: Notify,
    pub serve: Serve,
    #[serde(deserialize_with = "values::definitions")]
    pub agents: BTreeMap<String, Definition>,
    #[serde(deserialize_with = "values::mcp_servers")]
    pub mcp_servers: ap_files::mcp::Servers,
}

impl Config {
    pub fn commands(&self) -> ap_core::CommandChoice {
        let Self { setup, gates, final_gates, .. } = self.clone();
        ap_core::CommandChoice { setup, gates, final_gates }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            agent: None,
            jobs: 4,
            review: true,
            eco: false,
            on_failure: OnFailure::Ask,
            gates: None,
            final_gates: None,
            setup: None,
            copy: Vec::new(),
            mcp: Vec::new(),
            roles: Roles::default(),
            limits: Limits::default(),
            sandbox: Sandbox::default(),
            schedule: Schedule::default(),
            notify: Notify::default(),
            serve: Serve::default(),
            agents: BTreeMap::new(),
            mcp_servers: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [roles] table")]
pub struct Roles {
    #[serde(deserialize_with = "values::agent")]
    pub surveyor: Option<AgentRef>,
    #[serde(deserialize_with = "values::agent")]
    pub architect: Option<AgentRef>,
    #[serde(deserialize_with = "values::agent")]
    pub implementer: Option<AgentRef>,
    #[serde(deserialize_with = "values::agent")]
    pub reviewer: Option<AgentRef>,
    #[serde(deserialize_with = "values::agent")]
    pub auditor: Option<AgentRef>,
    #[serde(deserialize_with = "values::agent")]
    pub light: Option<AgentRef>,
    #[serde(deserialize_with = "values::agent")]
    pub middle: Option<AgentRef>,
    #[serde(deserialize_with = "values::agent")]
    pub fallback: Option<AgentRef>,
}

impl Roles {
    pub fn playing(&self, role: Role) -> Option<&AgentRef> {
        match role {
            Role::Surveyor => self.surveyor.as_ref(),
            Role::Architect => self.architect.as_ref(),
            Role::Implementer => self.implementer.as_ref(),
            Role::Reviewer => self.reviewer.as_ref(),
            Role::Auditor => self.auditor.as_ref(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [limits] table")]
pub struct Limits {
    #[serde(deserialize_with = "values::attempts")]
    pub attempts: u32,
    #[serde(deserialize_with = "values::duration")]
    pub idle_timeout: Duration,
    #[serde(deserialize_with = "values::duration")]
    pub job_timeout: Duration,
    #[serde(deserialize_with = "values::some_duration")]
    pub max_time: Option<Duration>,
    /// As the user set it. [`Limits::cost_cap`] has the cap that applies.
    #[serde(deserialize_with = "values::cost")]
    pub max_cost_usd: Option<f64>,
    pub allow_overage: bool,
    #[serde(deserialize_with = "values::share")]
    pub quota_reserve: f64,
    #[serde(deserialize_with = "values::megabytes")]
    pub min_free_disk_mb: u64,
    /// For the logs of a run, and again for those of all earlier runs together.
    #[serde(deserialize_with = "values::megabytes")]
    pub max_log_mb: u64,
}

impl Limits {
    pub const DEFAULT_COST_USD: f64 = 50.0;

    pub fn cost_cap(&self, billed_per_token: bool) -> Option<f64> {
        self.max_cost_usd.or(billed_per_token.then_some(Self::DEFAULT_COST_USD))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            attempts: 3,
            idle_timeout: Duration::from_mins(15),
            job_timeout: Duration::from_mins(90),
            max_time: None,
            max_cost_usd: None,
            allow_overage: false,
            quota_reserve: 0.0,
            min_free_disk_mb: 500,
            max_log_mb: 256,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [sandbox] table")]
pub struct Sandbox {
    pub enabled: bool,
    /// Here and in `readable` every path is absolute: `~` has been expanded.
    #[serde(deserialize_with = "values::absolute_paths")]
    pub writable: Vec<PathBuf>,
    #[serde(deserialize_with = "values::absolute_paths")]
    pub readable: Vec<PathBuf>,
    pub pass_env: Vec<String>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self { enabled: true, writable: Vec::new(), readable: Vec::new(), pass_env: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [schedule] table")]
pub struct Schedule {
    pub auto: bool,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { auto: true }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [notify] table")]
pub struct Notify {
    /// A program and its arguments.
    pub command: Vec<String>,
    pub desktop: bool,
    #[serde(deserialize_with = "values::url")]
    pub webhook: Option<String>,
    #[serde(deserialize_with = "values::duration")]
    pub timeout: Duration,
}

impl Default for Notify {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            desktop: false,
            webhook: None,
            timeout: Duration::from_secs(10),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [serve] table")]
pub struct Serve {
    #[serde(deserialize_with = "values::hosts")]
    pub allowed_hosts: Vec<String>,
    #[serde(deserialize_with = "values::url")]
    pub public_url: Option<String>,
}
