//! What the user has granted to each project's jobs by answering a question. It is kept in the
//! user's home, since a project's own files may come from a stranger.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ap_core::{Grant, GrantKind};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::{Home, Project, Result, stored};

const FILE: &str = "grants.json";

#[derive(Default, Serialize, Deserialize)]
struct Granted {
    projects: BTreeMap<PathBuf, Vec<Grant>>,
}

impl stored::Stored for Granted {}

impl Home {
    pub fn grants_path(&self) -> PathBuf {
        self.path().join(FILE)
    }

    pub fn grants(&self, project: &Project) -> Result<Vec<Grant>> {
        let way_out = || "Delete it; a run asks again for what it needs".into();
        let all: Granted = stored::read(&self.grants_path(), way_out)?.unwrap_or_default();
        Ok(all.projects.get(project.root()).cloned().unwrap_or_default())
    }

    pub fn remember_grants(&self, project: &Project, grants: &[Grant]) -> Result<()> {
        let known = if grants.is_empty() { Vec::new() } else { self.grants(project)? };
        let new: Vec<Grant> = grants.iter().filter(|it| !known.contains(it)).cloned().collect();
        if new.is_empty() {
            return Ok(());
        }
        self.update(FILE, |all: &mut Granted| {
            all.projects.entry(project.root().into()).or_default().extend(new);
            true
        })
    }
}

impl Config {
    /// Adds each grant to the setting that has the same effect.
    #[must_use]
    pub fn with_grants(mut self, project: &Project, grants: &[Grant]) -> Self {
        for Grant { kind, path, .. } in grants {
            match kind {
                GrantKind::WriteFolder | GrantKind::WriteFile => {
                    self.sandbox.writable.push(path.into());
                }
                GrantKind::Read => self.sandbox.readable.push(path.into()),
                // The user may have deleted the file since, and has no list to take it off.
                GrantKind::Copy if !project.root().join(path).exists() => {}
                GrantKind::Copy => self.copy.push(path.clone()),
            }
        }
        self
    }
}

/// Linux can grant only what exists. If this fails, the command is refused as before.
pub fn make_missing_paths(grants: &[Grant]) {
    for grant in grants.iter().filter(|grant| !Path::new(&grant.path).exists()) {
        let _ = match (grant.kind, Path::new(&grant.path).parent()) {
            (GrantKind::WriteFolder, _) => fs::create_dir_all(&grant.path),
            (GrantKind::WriteFile, Some(folder)) => fs::create_dir_all(folder)
                .and_then(|()| fs::File::create_new(&grant.path).map(drop)),
            _ => Ok(()),
        };
    }
}
