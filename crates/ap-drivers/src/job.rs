//! One piece of work for an agent, and what comes of it.

use std::path::Path;
use std::time::Duration;

use ap_core::{Role, Setback, Spend, Todo};
use ap_files::mcp::Servers;
use ap_process::{Cancel, Environment, Lock, PolicyBuilder, Scratch};
use serde_json::Value;

pub struct AgentJob<'a> {
    pub role: Role,
    /// `None` when the job is not about one task.
    pub task: Option<&'a str>,
    pub attempt: u32,
    /// The `MODEL` of `NAME:MODEL`; `None` is the agent's strong model.
    pub model: Option<&'a str>,
    /// The role's fixed text. Providers cache it as long as it is byte-identical across tasks.
    pub instructions: &'a str,
    pub prompt: &'a str,
    /// A strict JSON schema of the answer, for agents that can be held to one.
    pub schema: Option<&'a Value>,
    /// With their variables filled in. ACP and `command` agents get none.
    pub mcp_servers: Servers,
    pub folder: &'a Path,
    /// The job's own temporary folder, which `policy` makes writable.
    pub scratch: &'a Scratch,
    /// Already scrubbed. The adapter adds the agent's own variables and `AP_ROLE` and the like.
    pub env: Environment,
    /// `None` when confinement is off. The adapter adds what the agent itself must write.
    pub policy: Option<PolicyBuilder>,
    pub lock: Option<&'a Lock>,
    pub idle_timeout: Duration,
    pub total_timeout: Duration,
    pub cancel: &'a Cancel,
    /// What was left under the run's cap as the job began, for an agent that takes a limit itself.
    pub budget_usd: Option<f64>,
    /// Asked whenever the agent is about to act on a reply, after [`Progress::Spent`] has told of
    /// its cost. An agent that is refused is [`Setback::Interrupted`].
    pub may_go_on: &'a dyn Fn() -> bool,
    pub allow_overage: bool,
}

impl AgentJob<'_> {
    /// Under names that can be part of a tool's.
    pub(super) fn servers_for_tools(&self) -> Servers {
        let is_unfit = |c: char| !c.is_ascii_alphanumeric() && c != '-';
        let servers = self.mcp_servers.iter();
        servers.map(|(name, server)| (name.replace(is_unfit, "_"), server.clone())).collect()
    }

    /// For agents that take no system prompt.
    pub(super) fn whole_prompt(&self) -> String {
        match self.instructions.trim_end() {
            "" => self.prompt.into(),
            instructions => format!("{instructions}\n\n{}", self.prompt),
        }
    }
}

/// News from a running job. Its text is the agent's own: neither masked nor free of escapes.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// What the agent is doing now, in one short line.
    Activity(String),
    /// Replaces the earlier list.
    Todos(Vec<Todo>),
    /// One or more whole lines for the log, without the last line ending.
    Transcript(String),
    /// All that the job has used so far.
    Spent(ap_core::Usage),
}

impl Progress {
    pub(super) fn activity(text: &str) -> Self {
        const LONGEST: usize = 160;
        let line = text.trim_start().lines().next().unwrap_or_default();
        Self::Activity(line.chars().take(LONGEST).collect())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct AgentResult {
    pub spend: Spend,
    pub result: Result<Answer, Setback>,
}

impl From<Setback> for AgentResult {
    fn from(setback: Setback) -> Self {
        Self { spend: Spend::default(), result: Err(setback) }
    }
}

/// Neither part has been checked against the job's schema.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The agent's last message, which may be empty.
    pub text: String,
    pub structured: Option<Value>,
}

impl Answer {
    pub(super) fn text(text: &str) -> Self {
        Self { text: text.into(), structured: None }
    }
}
