//! Permission rules from Claude Code's settings files and from flags.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::rule::Rule;
use crate::front_matter::split_list;
use crate::{Error, Places, disk};

#[derive(Default, Deserialize)]
#[serde(default)]
struct SettingsFile {
    permissions: WrittenRules,
}

/// Rules as people write them, such as `Bash(npm test *)`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct WrittenRules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

impl WrittenRules {
    /// Each flag may hold several rules, with commas or spaces between them.
    pub fn from_flags(allow: &[String], deny: &[String]) -> Self {
        let split = |flags: &[String]| flags.iter().flat_map(|flag| split_list(flag)).collect();
        Self { allow: split(allow), ask: Vec::new(), deny: split(deny) }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Rules {
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
}

impl Rules {
    pub fn parse(written: &WrittenRules, base: &Path, places: &Places) -> Result<Self, String> {
        let parse = |entries: &[String]| -> Result<Vec<_>, _> {
            entries.iter().map(|rule| Rule::parse(rule, base, places)).collect()
        };
        Ok(Self {
            allow: parse(&written.allow)?,
            ask: parse(&written.ask)?,
            deny: parse(&written.deny)?,
        })
    }

    /// A file that cannot be read is an error, since going on would drop its deny rules.
    fn read(path: &Path, base: &Path, places: &Places) -> Result<Self, Error> {
        let file: SettingsFile = disk::read_json(path)?;
        Self::parse(&file.permissions, base, places).map_err(|cause| Error::bad_file(path, cause))
    }

    pub fn of_user(places: &Places) -> Result<Self, Error> {
        Self::read(&users_file(places), &places.home.join(".claude"), places)
    }

    pub fn of_project(places: &Places) -> Result<Self, Error> {
        let mut rules = Self::default();
        for (top, file) in projects_files(places) {
            rules.extend(Self::read(&file, top, places)?);
        }
        Ok(rules)
    }

    pub fn extend(&mut self, other: Self) {
        self.allow.extend(other.allow);
        self.ask.extend(other.ask);
        self.deny.extend(other.deny);
    }
}

/// Returns every settings file that applies here, whether or not it exists.
pub(crate) fn settings_files(places: &Places) -> Vec<PathBuf> {
    projects_files(places).map(|(_, file)| file).chain([users_file(places)]).collect()
}

fn users_file(places: &Places) -> PathBuf {
    places.home.join(".claude/settings.json")
}

/// Gives each file with the folder that it belongs to.
fn projects_files(places: &Places) -> impl Iterator<Item = (&Path, PathBuf)> {
    let tops = places.project_folders().filter(|top| *top != places.home);
    let names = [".claude/settings.json", ".claude/settings.local.json"];
    tops.flat_map(move |top| names.map(|name| (top, top.join(name))))
}
