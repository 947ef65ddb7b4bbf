//! An agent's definition beside the user's environment: what decides its login and who pays.

use std::fmt;
use std::path::{Path, PathBuf};

use ap_core::Setback;
use ap_files::user_file::{self, FileError};
use ap_process::{Environment, Spec, matches_any};
use serde::{Deserialize, Serialize};

use super::{AgentJob, Definition};

/// Why an agent cannot be used, and what the user can do about it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct Unavailable {
    pub cause: String,
    pub remedy: String,
}

impl Unavailable {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }
}

impl From<Unavailable> for Setback {
    fn from(Unavailable { cause, remedy }: Unavailable) -> Self {
        Setback::NoAccess { cause, remedy }
    }
}

/// Who pays for an agent's work. `Display` gives the line for the approval screen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "billed", rename_all = "snake_case")]
pub enum Billing {
    Subscription { plan: String },
    PerToken { key: String },
    Gateway { through: String },
    Unknown,
}

impl Billing {
    /// Whether the default cost cap applies.
    pub fn is_per_token(&self) -> bool {
        matches!(self, Billing::PerToken { .. } | Billing::Gateway { .. })
    }

    pub(super) fn is_subscription(&self) -> bool {
        matches!(self, Billing::Subscription { .. })
    }

    pub(super) fn key_in(place: &str) -> Self {
        Billing::PerToken { key: format!("the key in {place}") }
    }

    pub(super) fn gateway(url: &str) -> Self {
        Billing::Gateway { through: host_of(url).into() }
    }
}

impl fmt::Display for Billing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Billing::Subscription { plan } => write!(f, "billed to your {plan} subscription"),
            Billing::PerToken { key } => write!(f, "billed per token to {key}"),
            Billing::Gateway { through } => write!(f, "billed through {through}"),
            Billing::Unknown => f.write_str("billing unknown"),
        }
    }
}

/// When an agent says what it has spent, which decides how closely the cost cap can hold it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CostReports {
    #[default]
    AfterEachReply,
    WhenAJobEnds,
    Never,
}

impl CostReports {
    pub(super) fn are_prompt(&self) -> bool {
        *self == Self::AfterEachReply
    }
}

/// With its port, and without the login, path or query that could hold a secret.
pub(super) fn host_of(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    authority.rsplit('@').next().unwrap_or(authority)
}

/// What a probe found.
pub(super) struct Account {
    pub billing: Billing,
    /// The variable that holds the login, if one does.
    pub key_variable: Option<String>,
}

impl From<Billing> for Account {
    fn from(billing: Billing) -> Self {
        Self { billing, key_variable: None }
    }
}

pub(super) struct Profile {
    pub definition: Definition,
    /// The user's whole environment, with the definition's on top. No job gets it as it is.
    pub env: Environment,
    /// A folder of `ap`'s own for logins that agents refresh.
    pub logins: PathBuf,
}

impl Profile {
    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name)?.to_str().filter(|value| !value.is_empty())
    }

    /// The folder that `variable` names, or else `default` in the user's home.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.home().join(default), PathBuf::from)
    }

    pub fn home(&self) -> &Path {
        Path::new(self.variable("HOME").unwrap_or("/"))
    }

    /// The program with the arguments of the definition.
    pub fn command(&self, program: &Path) -> Spec {
        Spec::new(program).args(self.definition.command.iter().skip(1))
    }

    /// The variables that match `patterns`, in which `NAME_*` stands for a prefix.
    pub fn matching<'a>(
        &'a self,
        patterns: &'a [&str],
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let variables =
            self.env.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        variables.filter(|(name, _)| matches_any(name, patterns))
    }

    pub fn model<'a>(&'a self, job: &AgentJob<'a>) -> Option<&'a str> {
        job.model.or(self.definition.model.as_deref())
    }

    /// The variable with the API key: the configured one, or the first of `usual` that is set.
    pub fn key_variable<'a>(&'a self, usual: &[&'a str]) -> Option<&'a str> {
        let configured = self.definition.api_key_env.as_deref();
        configured.or_else(|| usual.iter().copied().find(|name| self.variable(name).is_some()))
    }

    /// Whether the definition itself asks for a key. One that merely lies in the shell does not.
    pub fn prefers_key(&self, usual: &[&str]) -> bool {
        let definition = &self.definition;
        definition.use_api_key
            || definition.api_key_env.is_some()
            || usual.iter().any(|name| definition.env.contains_key(*name))
    }
}

/// Reads a file of an agent's own. A missing or empty one gives the default.
pub(super) fn read_settings<T: Default, E: fmt::Display>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<T, Unavailable> {
    let unreadable =
        |fault: &dyn fmt::Display| Unavailable::new(fault.to_string(), "correct that file");
    let text = user_file::read(path, 4 << 20).map_err(|error| unreadable(&error))?;
    let Some(text) = text.filter(|text| !text.trim().is_empty()) else { return Ok(T::default()) };
    parse(&text).map_err(|error| {
        // Later lines quote the file, which may hold a key.
        let cause = error.to_string().lines().take(1).collect::<String>();
        unreadable(&FileError::new(path, None, cause))
    })
}
