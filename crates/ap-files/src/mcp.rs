//! MCP servers, as `.mcp.json` defines them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::user_file::{self, FileError};

pub const FILE_NAME: &str = ".mcp.json";

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z0-9_]+)(?::-([^}]*))?\}").expect("a valid pattern"));

/// By name.
pub type Servers = BTreeMap<String, Server>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct File {
    pub mcp_servers: Servers,
}

/// Any of its parts may hold a secret.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing)]
    pub disabled: bool,
    /// Each agent has keys of its own, none of which is passed on.
    #[serde(flatten, skip_serializing)]
    pub other_keys: BTreeMap<String, IgnoredAny>,
}

/// The servers of a `.mcp.json` that it does not disable. A missing or blank file has none.
pub fn read(path: &Path) -> Result<Servers, FileError> {
    // Opening a named pipe, to which a repository could link, would wait for ever.
    let text = if path.is_file() { user_file::read(path, 1 << 20)? } else { None };
    let Some(text) = text.filter(|text| !text.trim().is_empty()) else { return Ok(Servers::new()) };
    let File { mut mcp_servers } = serde_json::from_str(&text).map_err(|error| {
        // The message about a value of the wrong type quotes that value, which may be a secret.
        let cause = match error.is_data() {
            true => "a value has the wrong type; `args` is a list, and the rest is text".into(),
            false => format!("not valid JSON: {error}"),
        };
        FileError::new(path, Some(error.line()), cause)
    })?;
    mcp_servers.retain(|_, server| !server.disabled);
    Ok(mcp_servers)
}

impl Server {
    /// Fills in each `${VAR}` and `${VAR:-default}`. The error is a variable that has no value.
    pub fn expand(
        mut self,
        mut value_of: impl FnMut(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let texts = self.command.iter_mut().chain(&mut self.url).chain(&mut self.args);
        let mut missing = None;
        for text in texts.chain(self.env.values_mut()).chain(self.headers.values_mut()) {
            let value = |found: &Captures| {
                let default = || Some(found.get(2)?.as_str().into());
                value_of(&found[1]).or_else(default).unwrap_or_else(|| {
                    missing = Some(found[1].to_owned());
                    String::new()
                })
            };
            *text = VARIABLE.replace_all(text, value).into_owned();
        }
        missing.map_or(Ok(self), Err)
    }

    /// The names of the variables that it takes from its user's environment.
    pub fn variables(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        let _ = self.clone().expand(|name| {
            names.insert(name.into());
            None
        });
        names
    }
}
