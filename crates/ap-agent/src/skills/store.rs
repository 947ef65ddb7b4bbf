//! `$AP_HOME/skills`: the skills that `ap` saved, how often each skill is used, and the archive.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FILE_NAME, Skill, Skills};
use crate::disk::{self, Ledger};
use crate::{Error, text};

const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1_024;

pub struct Store {
    pub(super) folder: PathBuf,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Use {
    pub count: u64,
    /// When it was last used, saved or restored.
    pub active_at: Option<Timestamp>,
    /// Only such skills are ever archived.
    pub made_by_ap: bool,
    /// The user sets this to keep it out of the archive.
    pub pinned: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct UsageFile {
    skills: BTreeMap<String, Use>,
}

impl Store {
    /// The days without use after which the curator archives a skill.
    pub const IDLE_DAYS: u32 = 30;

    pub fn new(ap_home: &Path) -> Self {
        Self { folder: ap_home.join("skills") }
    }

    fn ledger(&self) -> Ledger {
        Ledger(self.folder.join(".usage.json"))
    }

    fn archive(&self) -> PathBuf {
        self.folder.join(".archive")
    }

    pub fn uses(&self) -> Result<BTreeMap<String, Use>, Error> {
        Ok(self.ledger().read::<UsageFile>()?.skills)
    }

    pub(crate) fn count_use(&self, name: &str, now: Timestamp) -> Result<(), Error> {
        self.ledger().update(|usage: &mut UsageFile| {
            let used = usage.skills.entry(name.into()).or_default();
            used.count += 1;
            used.active_at = Some(now);
            Ok(())
        })
    }

    /// Where a skill would be saved, and the file's text.
    pub(crate) fn draft(
        &self,
        name: &str,
        description: &str,
        body: &str,
    ) -> Result<(PathBuf, String), Error> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
        };
        if name.len() > LONGEST_NAME || !name.split('-').all(is_word) {
            return Err(Error::BadInput(format!(
                "a skill's name is up to {LONGEST_NAME} lowercase letters, digits and inner hyphens"
            )));
        }
        let description = text::one_line(description);
        if !(1..=LONGEST_DESCRIPTION).contains(&description.chars().count()) {
            let limit = format!("a skill's description has 1 to {LONGEST_DESCRIPTION} characters");
            return Err(Error::BadInput(limit));
        }
        let (quoted_name, description) = (Value::from(name), Value::from(description));
        let file = format!("---\nname: {quoted_name}\ndescription: {description}\n---\n\n{body}\n");
        Ok((self.folder.join(name).join(FILE_NAME), file))
    }

    /// A skill that `ap` made is replaced, and its old form archived. The user's own never is.
    pub fn save(
        &self,
        name: &str,
        description: &str,
        body: &str,
        now: Timestamp,
    ) -> Result<PathBuf, Error> {
        let (path, file) = self.draft(name, description, body)?;
        self.ledger().update(|usage: &mut UsageFile| {
            let used = usage.skills.entry(name.into()).or_default();
            if path.exists() {
                if !used.made_by_ap {
                    let taken = format!("the user has a skill called {name}; choose another name");
                    return Err(Error::BadInput(taken));
                }
                let copy = self.vacate_archive(name)?.join(FILE_NAME);
                move_to(&path, &copy)?;
            }
            disk::replace(&path, file.as_bytes(), 0o666).map_err(Error::io(&path))?;
            *used = Use { made_by_ap: true, active_at: Some(now), ..used.clone() };
            Ok(path.clone())
        })
    }

    /// The skills that [`Store::curate`] would archive.
    pub fn idle(&self, days: u32, now: Timestamp) -> Result<Vec<String>, Error> {
        let limit = SignedDuration::from_hours(24 * i64::from(days));
        let is_idle = |used: &Use| used.active_at.is_some_and(|at| now.duration_since(at) >= limit);
        let mut uses = self.uses()?;
        uses.retain(|_, used| used.made_by_ap && !used.pinned && is_idle(used));
        Ok(names_in(&self.folder).into_iter().filter(|name| uses.contains_key(name)).collect())
    }

    /// Archives the skills that `ap` made and nobody has used for `days`. Nothing is deleted.
    pub fn curate(&self, days: u32, now: Timestamp) -> Result<Vec<String>, Error> {
        if self.idle(days, now)?.is_empty() {
            return Ok(Vec::new());
        }
        self.ledger().update(|usage: &mut UsageFile| {
            let idle = self.idle(days, now)?;
            for name in &idle {
                move_to(&self.folder.join(name), &self.vacate_archive(name)?)?;
                // The name is free again, and a skill that the user puts there is theirs.
                usage.skills.entry(name.clone()).or_default().made_by_ap = false;
            }
            Ok(idle)
        })
    }

    /// Returns the archived skills, each under the name by which it can be restored.
    pub fn archived(&self, warnings: &mut Vec<String>) -> Skills {
        let skills = names_in(&self.archive()).into_iter().filter_map(|name| {
            let skill = Skill::read(self.archive().join(&name).join(FILE_NAME), false);
            let skill = skill.map_err(|error| warnings.push(error.to_string())).ok()?;
            Some((name.clone(), Skill { name, ..skill }))
        });
        Skills(skills.collect())
    }

    pub fn restore(&self, name: &str, now: Timestamp) -> Result<PathBuf, Error> {
        if !names_in(&self.archive()).iter().any(|archived| archived == name) {
            return Err(Error::BadInput(format!(
                "no archived skill is called {name}; see `ap skills list --archived`"
            )));
        }
        let live_name = name.split('.').next().unwrap_or(name);
        let target = self.folder.join(live_name);
        self.ledger().update(|usage: &mut UsageFile| {
            if target.exists() {
                let taken = format!("{} exists; move it away first", target.display());
                return Err(Error::BadInput(taken));
            }
            move_to(&self.archive().join(name), &target)?;
            let used = usage.skills.entry(live_name.into()).or_default();
            *used = Use { made_by_ap: true, active_at: Some(now), ..used.clone() };
            Ok(target.join(FILE_NAME))
        })
    }

    /// Frees a name in the archive. What held it becomes `NAME.1`, `NAME.2` and so on.
    fn vacate_archive(&self, name: &str) -> Result<PathBuf, Error> {
        let place = self.archive().join(name);
        let mut spare = (1..).map(|number| self.archive().join(format!("{name}.{number}")));
        if place.exists()
            && let Some(spare) = spare.find(|spare| !spare.exists())
        {
            move_to(&place, &spare)?;
        }
        Ok(place)
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let skills = disk::children(folder).into_iter().filter(|child| child.join(FILE_NAME).exists());
    skills.filter_map(|skill| Some(skill.file_name()?.to_str()?.to_owned())).collect()
}

fn move_to(from: &Path, to: &Path) -> Result<(), Error> {
    to.parent().map_or(Ok(()), disk::make_private_folder)?;
    fs::rename(from, to).map_err(Error::io(from))
}
