//! What a run records of the shell that started it, so that cron's bare environment is enough.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};

use ap_drivers::Resolved;
use ap_process::{Environment, looks_secret, matches_any};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// Every agent of the cast, by name.
    pub agents: BTreeMap<String, Resolved>,
    /// PATH, and the other variables that say where tools are. Never a secret.
    pub variables: BTreeMap<String, String>,
    /// The names, without their values, of what `sandbox.pass_env` let through.
    pub passed: Vec<String>,
}

impl Launch {
    pub fn new(agents: BTreeMap<String, Resolved>, env: &Environment, pass_env: &[String]) -> Self {
        let mut launch = Self { agents, ..Self::default() };
        let text = env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
        for (name, value) in text {
            // Signing needs the key agent. Its socket's name only sounds like a secret.
            if (sets_up_tools(name) && may_be_stored(name, value)) || name == "SSH_AUTH_SOCK" {
                launch.variables.insert(name.into(), value.into());
            } else if matches_any(name, pass_env) {
                launch.passed.push(name.into());
            }
        }
        launch
    }

    /// The names that jobs were given at the start, should still be given, and `env` lacks.
    pub fn missing(&self, env: &Environment, pass_env: &[String]) -> Vec<String> {
        let lacking = |name: &&String| env.get(name).is_none() && matches_any(name, pass_env);
        self.passed.iter().filter(lacking).cloned().collect()
    }

    /// `current`, with what it lacks filled in. The recorded PATH comes first.
    pub fn restore(&self, current: &Environment) -> Environment {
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

/// Whether the variable says where a tool is or how it behaves.
fn sets_up_tools(name: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "LANG", "SHELL", "TZ", "USER", "EMAIL", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "CC", "CXX",
        "GOPRIVATE", "GOSUMDB", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME",
        "GIT_COMMITTER_EMAIL", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
    ];
    const STARTS: &[&str] =
        &["LC_", "CARGO_", "RUST", "NODE_", "NPM_CONFIG_", "YARN_", "PIP_", "UV_", "PYTHON"];
    #[rustfmt::skip]
    const ENDINGS: &[&str] = &[
        "PATH", "HOME", "ROOT", "_DIR", "PROXY", "_CERT", "_CERTS", "_CERT_FILE", "_BUNDLE",
        "_INDEX_URL", "_REGISTRY", "TOOLCHAIN", "FLAGS",
    ];
    let upper = name.to_uppercase();
    let by_pattern = STARTS.iter().any(|start| upper.starts_with(start))
        || ENDINGS.iter().any(|end| upper.ends_with(end));
    NAMES.contains(&name) || (by_pattern && !name.starts_with("GIT_"))
}

fn may_be_stored(name: &str, value: &str) -> bool {
    let has_login = value.contains("://") && value.contains(['@', '?']);
    !looks_secret(name) && !has_login
}
