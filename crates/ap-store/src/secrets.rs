//! The secrets that `ap` knows by value, so that logs, reports and diffs mask the same ones.

use std::path::PathBuf;

use ap_files::user_file;
use ap_guard::Secrets;
use ap_process::{Environment, looks_secret};

use crate::config::{self, Config};
use crate::{Home, Project, copies, env_files, mcp};

/// A larger file is data, not a list of secrets.
const LARGEST_ENV_FILE: usize = 256 << 10;

impl Project {
    /// A faulty configuration must not keep a result from being shown: the environment's secrets
    /// and those with a well-known shape are masked even then.
    pub fn secrets(&self) -> Secrets {
        let load = |home: Home| {
            let config = config::load(home.path(), Some(self.root())).ok()?.config;
            Some(config.with_grants(self, &home.grants(self).unwrap_or_default()))
        };
        let config = Home::from_env().ok().and_then(load);
        known(self, &config.unwrap_or_default(), &Environment::inherited())
    }
}

pub fn known(project: &Project, config: &Config, env: &Environment) -> Secrets {
    let mut secrets = Secrets::default();
    copies::texts(project.root(), &config.copy).for_each(|text| secrets.add_file(&text));
    texts(env_files::of_checkout(project.root())).for_each(|text| secrets.add_file(&text));
    texts(env_files::of_neighbours(project.root()))
        .for_each(|text| secrets.add_foreign_file(&text));
    let inherited = env.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    let configured = config.agents.values().flat_map(|agent| &agent.env);
    let variables = inherited.chain(configured.map(|(name, value)| (&**name, &**value)));
    // A path to a secret is not itself one.
    let is_secret = |&(name, value): &(&str, &str)| looks_secret(name) && !value.starts_with('/');
    variables.filter(is_secret).for_each(|(_, value)| secrets.add_value(value));
    mcp::add_secrets(&mut secrets, project, config, env);
    secrets
}

fn texts(files: Vec<PathBuf>) -> impl Iterator<Item = String> {
    files.into_iter().filter_map(|file| user_file::read_lossy(&file, LARGEST_ENV_FILE))
}
