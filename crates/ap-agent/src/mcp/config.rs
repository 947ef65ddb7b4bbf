//! The servers that a project's `.mcp.json` names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ap_process::Environment;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::{Error, Places, disk};

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z0-9_]+)(?::-([^}]*))?\}").expect("a valid pattern"));

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    mcp_servers: BTreeMap<String, Server>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Server {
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
    disabled: bool,
}

pub(crate) fn read(places: &Places) -> Result<BTreeMap<String, Server>, Error> {
    let mut servers = disk::read_json::<File>(&places.project.join(".mcp.json"))?.mcp_servers;
    servers.retain(|_, server| !server.disabled);
    Ok(servers)
}

impl Server {
    /// Fills in each `${VAR}` and `${VAR:-default}`.
    pub(super) fn expand(mut self, env: &Environment) -> Result<Self, String> {
        let texts = self.command.iter_mut().chain(&mut self.url).chain(&mut self.args);
        let mut missing = None;
        for text in texts.chain(self.env.values_mut()).chain(self.headers.values_mut()) {
            let value = |found: &Captures| {
                let set = env.get(&found[1]).map(|value| value.to_string_lossy().into_owned());
                set.or_else(|| Some(found.get(2)?.as_str().into())).unwrap_or_else(|| {
                    missing = Some(format!("{} is not set, or holds the model's key", &found[1]));
                    String::new()
                })
            };
            *text = VARIABLE.replace_all(text, value).into_owned();
        }
        missing.map_or(Ok(self), Err)
    }
}
