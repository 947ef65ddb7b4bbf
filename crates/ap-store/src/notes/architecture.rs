//! `architecture.md`, which `ap` and the user both write.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use ap_files::outline::without_comments;
use ap_files::user_file::FileError;
use serde::{Deserialize, Serialize};

use super::budget::{self, Piece};
use super::merge::merge;
use super::sections::{self, Part};
use super::{Notes, read};
use crate::{Error, stored};

const PREAMBLE: &str = "\
<!-- Every agent reads these notes. Edit them freely, or add sections of your own:
     when ap brings its sections up to date, your changes stay. -->
";

/// Surveyors finish side by side. Between processes, the project's lock keeps it to one writer.
static WRITING: Mutex<()> = Mutex::new(());

/// A section that `ap` writes. They stand in the file in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    /// The current plan's.
    Architecture,
    Structure,
    Conventions,
    BuildAndTests,
    GoalArea,
    /// Those of merged runs.
    Decisions,
}

impl Section {
    pub const SURVEYED: [Section; 4] =
        [Section::Structure, Section::Conventions, Section::BuildAndTests, Section::GoalArea];

    pub fn title(self) -> &'static str {
        match self {
            Section::Architecture => "Architecture",
            Section::Structure => "Structure",
            Section::Conventions => "Conventions",
            Section::BuildAndTests => "Build and tests",
            Section::GoalArea => "The area of the goal",
            Section::Decisions => "Decisions of earlier runs",
        }
    }

    fn find(self, parts: &[Part]) -> Option<usize> {
        // A title of the first level names the whole file.
        parts
            .iter()
            .position(|part| part.is_titled(self.title()) && !part.heading.starts_with("# "))
    }
}

/// What `ap` last wrote. Whatever differs from it in the file is the user's.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    sections: BTreeMap<Section, Written>,
    /// The Architect's section as it was before a plan that still awaits approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    before_proposal: Option<Written>,
}

impl stored::Stored for Record {}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Written {
    text: String,
    commit: Option<String>,
}

impl Notes {
    pub fn architecture_path(&self) -> PathBuf {
        self.folder.join("architecture.md")
    }

    fn record_path(&self) -> PathBuf {
        self.folder.join(".architecture.json")
    }

    /// Brings a section up to date with `text`, which describes the project at `commit`. The
    /// user's edits stay, and so does their deletion of the section. Empty text changes nothing.
    pub fn update(
        &self,
        section: Section,
        text: &str,
        commit: Option<&str>,
    ) -> Result<(), FileError> {
        self.write(section, |_| written(section, text, commit))
    }

    /// Like [`Self::update`], with a text that is made from the one that `ap` last wrote.
    pub(super) fn rewrite(
        &self,
        section: Section,
        change: impl FnOnce(&str) -> String,
    ) -> Result<(), FileError> {
        self.write(section, |record| {
            let old = record.sections.get(&section).map_or("", |old| &old.text);
            written(section, &change(old), None)
        })
    }

    /// Takes the last plan's text out of the Architect's section, where it would pass for the next
    /// plan's. What the user wrote there stays.
    pub fn retire_plan(&self) -> Result<(), FileError> {
        self.write(Section::Architecture, |record| {
            let old = record.sections.get(&Section::Architecture);
            old.filter(|old| !old.text.is_empty()).map(|_| Written::default())
        })
    }

    /// Like [`Self::update`] of the Architect's section, until [`Self::settle_proposal`].
    pub fn propose(&self, text: &str, commit: Option<&str>) -> Result<(), FileError> {
        self.write(Section::Architecture, |record| {
            let current = record.sections.get(&Section::Architecture);
            record.before_proposal.get_or_insert(current.cloned().unwrap_or_default());
            written(Section::Architecture, text, commit)
        })
    }

    /// Keeps what was proposed, if anything was, or goes back to what stood before it.
    pub fn settle_proposal(&self, approved: bool) -> Result<(), FileError> {
        self.write(Section::Architecture, |record| {
            let before = record.before_proposal.take()?;
            if approved {
                record.sections.get(&Section::Architecture).cloned()
            } else {
                Some(before)
            }
        })
    }

    fn write(
        &self,
        section: Section,
        choose: impl FnOnce(&mut Record) -> Option<Written>,
    ) -> Result<(), FileError> {
        let _writing = WRITING.lock().unwrap_or_else(PoisonError::into_inner);
        let (before, mut record) = self.load()?;
        let Some(Written { text: fresh, commit }) = choose(&mut record) else { return Ok(()) };
        let mut parts = sections::split(if before.is_empty() { PREAMBLE } else { &before });
        let base = record.sections.get(&section).map(|written| written.text.as_str());
        match (section.find(&parts), base) {
            (Some(_), Some(base)) if base == fresh => {}
            (Some(at), _) => {
                let edited = parts[at].body.trim_matches('\n').trim_end();
                let merged = merge(base.unwrap_or_default(), edited, &fresh);
                set_body(&mut parts, at, &sections::closed(&merged));
            }
            (None, Some(_)) => {}
            (None, None) => insert(&mut parts, section, &fresh),
        }
        let after: String = parts.iter().map(Part::text).collect();
        // The notes go first: after a crash in between, new lines pass for the user's and stay.
        if after != before {
            self.save(&self.architecture_path(), &after)?;
        }
        record.sections.insert(section, Written { text: fresh, commit });
        self.save_json(&self.record_path(), &record)
    }

    /// The commit that a section describes, if `ap` has written it.
    pub fn surveyed_at(&self, section: Section) -> Result<Option<String>, FileError> {
        let (_, mut record) = self.load()?;
        Ok(record.sections.remove(&section).and_then(|written| written.commit))
    }

    /// One section as it stands, with the user's edits.
    pub fn section(&self, section: Section) -> Result<Option<String>, FileError> {
        let parts = sections::split(&read(&self.architecture_path())?.unwrap_or_default());
        Ok(section.find(&parts).map(|at| parts[at].body.trim().into()))
    }

    /// The notes for a prompt, in at most `budget` bytes. Empty if there are none.
    pub fn architecture(&self, budget: usize) -> Result<String, FileError> {
        let path = self.architecture_path();
        let parts = sections::split(&without_comments(&read(&path)?.unwrap_or_default()));
        let piece = |part: &Part| Piece {
            text: part.text().trim().into(),
            source: path.display().to_string(),
        };
        let filled = parts.iter().filter(|part| !part.body.trim().is_empty());
        Ok(budget::fit(&filled.map(piece).collect::<Vec<_>>(), budget))
    }

    /// The notes and their record. To delete or empty the notes is to start afresh.
    fn load(&self) -> Result<(String, Record), FileError> {
        let Some(text) = read(&self.architecture_path())?.filter(|t| !t.trim().is_empty()) else {
            return Ok(Default::default());
        };
        let path = self.record_path();
        let refuse = |cause: &str| {
            let way_out = "delete it, and all of architecture.md will be kept as your own text";
            FileError::new(&path, None, format!("{cause} {way_out}"))
        };
        match stored::read(&path, String::new) {
            Ok(record) => Ok((text, record.unwrap_or_default())),
            Err(Error::TooNew { .. }) => Err(refuse("a newer ap wrote this file: upgrade ap or")),
            Err(Error::Io { cause, .. }) => {
                Err(FileError::new(&path, None, format!("cannot read it: {cause}")))
            }
            Err(_) => Err(refuse("the file is damaged:")),
        }
    }
}

/// `None` for empty text.
fn written(section: Section, text: &str, commit: Option<&str>) -> Option<Written> {
    let text = sections::nested(text, section.title());
    (!text.is_empty()).then(|| Written { text, commit: commit.map(String::from) })
}

fn set_body(parts: &mut [Part], at: usize, body: &str) {
    let gap = if at + 1 < parts.len() { "\n" } else { "" };
    let part = &mut parts[at];
    part.heading = format!("{}\n", part.heading.trim_end());
    part.body = format!("\n{}\n{gap}", body.trim_matches('\n'));
}

fn insert(parts: &mut Vec<Part>, section: Section, body: &str) {
    let later =
        Section::SURVEYED.into_iter().chain([Section::Decisions]).filter(|other| *other > section);
    let at = later.filter_map(|other| other.find(parts)).min().unwrap_or(parts.len());
    let previous = &mut parts[at - 1];
    if !previous.text().is_empty() {
        previous.body = sections::closed(previous.body.trim_end()) + "\n\n";
    }
    let title = section.title();
    parts.insert(at, Part { title: title.into(), heading: format!("## {title}"), body: "".into() });
    set_body(parts, at, body);
}
