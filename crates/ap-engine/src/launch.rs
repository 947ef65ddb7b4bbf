//! What a run records of the shell that started it, so that cron's bare environment is enough.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};

use ap_process::{Environment, looks_secret};
use serde::{Deserialize, Serialize};

use crate::agents::Resolved;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// Every agent of the cast, by name.
    pub agents: BTreeMap<String, Resolved>,
    /// PATH, and the other variables that say where tools are. Never a secret.
    pub variables: BTreeMap<String, String>,
}

impl Launch {
    pub(crate) fn new(agents: BTreeMap<String, Resolved>, env: &Environment) -> Self {
        let text = env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
        let kept = text.filter(|(name, value)| locates_tools(name, value));
        Self { agents, variables: kept.map(|(name, value)| (name.into(), value.into())).collect() }
    }

    /// `current`, with what it lacks filled in. The recorded PATH comes first.
    pub(crate) fn restore(&self, current: &Environment) -> Environment {
        let mut env: Environment = self.variables.iter().collect();
        env.extend(current.iter());
        let mut folders: Vec<_> = self.variables.get("PATH").iter().flat_map(split_paths).collect();
        for folder in current.get("PATH").iter().flat_map(split_paths) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        env.extend(join_paths(folders).map(|path| ("PATH", path)));
        env
    }
}

fn locates_tools(name: &str, value: &str) -> bool {
    const NAMES: [&str; 6] = ["LANG", "SHELL", "TZ", "USER", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS"];
    const ENDINGS: [&str; 13] = [
        "PATH",
        "HOME",
        "ROOT",
        "_DIR",
        "_PROXY",
        "_CERT",
        "_CERTS",
        "_CERT_FILE",
        "_BUNDLE",
        "_INDEX_URL",
        "_REGISTRY",
        "_TOOLCHAIN",
        "GOPROXY",
    ];
    let upper = name.to_uppercase();
    let known = NAMES.contains(&name)
        || name.starts_with("LC_")
        || ENDINGS.iter().any(|end| upper.ends_with(end));
    let has_login = value.contains("://") && value.contains(['@', '?']);
    known && !looks_secret(name) && !has_login && !name.starts_with("GIT_")
}
