//! A record of what `Write` and `Edit` changed for each prompt, from which it can be undone.
//!
//! The record is kept in the conversation's folder, as `changes/PROMPT/FILE.json` with both
//! numbered, so it is still there when the conversation is resumed.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ap_process::real_path;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::{Error, Places, disk};

const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the hunks of a unified diff, without the lines that name the files.
pub fn unified_diff(old: &str, new: &str) -> String {
    TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(old, new).unified_diff().to_string()
}

/// What came of an attempt to undo a prompt's changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Undo {
    NothingLeft,
    /// These files are as they were before the prompt.
    Restored(Vec<String>),
    /// Nothing was undone, because something else has changed these files too.
    WouldLose(Vec<String>),
}

#[derive(Default, Serialize, Deserialize)]
struct FileChange {
    path: PathBuf,
    /// This is `None` for a file that the agent created.
    before: Option<String>,
    after: String,
    /// Whether a command or the user changed the file between two of the agent's edits.
    has_other_changes: bool,
}

impl FileChange {
    fn would_lose_work(&self) -> bool {
        let now = fs::read(&self.path).ok();
        let is = |text: Option<&str>| now.as_deref() == text.map(str::as_bytes);
        !is(self.before.as_deref()) && (self.has_other_changes || !is(Some(&self.after)))
    }

    fn revert(&self) -> io::Result<()> {
        // A link made since the edit must not lead this unconfined write elsewhere.
        if real_path(&self.path) != self.path {
            return Err(io::Error::other("its path now leads through a link"));
        }
        match &self.before {
            Some(before) => disk::replace(&self.path, before.as_bytes(), 0o666),
            None => match fs::remove_file(&self.path) {
                Err(error) if disk::is_missing(&error) => Ok(()),
                removed => removed,
            },
        }
    }
}

pub(crate) struct Changes {
    folder: PathBuf,
    /// The current prompt's folder and the record of each file in it, from its first change on.
    current: RefCell<Option<(PathBuf, HashMap<PathBuf, PathBuf>)>>,
}

impl Changes {
    pub fn new(conversation: &Path) -> Self {
        Self { folder: conversation.join("changes"), current: RefCell::default() }
    }

    pub fn begin_prompt(&self) {
        self.current.take();
    }

    pub fn record(&self, path: &Path, old: Option<&str>, new: &str) -> Result<(), Error> {
        let mut current = self.current.borrow_mut();
        let (folder, records) = current.get_or_insert_with(|| {
            let number = disk::children(&self.folder).len() + 1;
            (self.folder.join(format!("{number:06}")), HashMap::new())
        });
        let (record, mut change) = match records.get(path) {
            Some(record) => {
                let mut change: FileChange = disk::read_json(record)?;
                change.has_other_changes |= old != Some(&change.after);
                (record.clone(), change)
            }
            None => (
                folder.join(format!("{:06}.json", records.len() + 1)),
                FileChange { path: path.into(), before: old.map(Into::into), ..Default::default() },
            ),
        };
        change.after = new.into();
        let json = serde_json::to_vec(&change).map_err(io::Error::from);
        json.and_then(|json| disk::replace(&record, &json, 0o600)).map_err(Error::io(&record))?;
        records.insert(path.into(), record);
        Ok(())
    }

    /// Undoes the latest prompt that changed files. Without `force`, it loses no other change.
    pub fn undo(&self, force: bool, places: &Places) -> Result<Undo, Error> {
        let Some(folder) = disk::children(&self.folder).pop() else { return Ok(Undo::NothingLeft) };
        let changes = read_prompt(&folder)?;
        let name = |change: &FileChange| places.show(&change.path);
        let at_risk: Vec<_> = changes.iter().filter(|c| c.would_lose_work()).map(name).collect();
        if !force && !at_risk.is_empty() {
            return Ok(Undo::WouldLose(at_risk));
        }
        for change in &changes {
            change.revert().map_err(Error::io(&change.path))?;
        }
        self.current.take();
        fs::remove_dir_all(&folder).map_err(Error::io(&folder))?;
        Ok(Undo::Restored(changes.iter().map(name).collect()))
    }

    /// Compares each file that the agent has changed with what it was before the first change.
    pub fn diff(&self, places: &Places) -> Result<String, Error> {
        let mut originals = BTreeMap::new();
        for folder in disk::children(&self.folder) {
            for change in read_prompt(&folder)? {
                originals.entry(change.path).or_insert(change.before.unwrap_or_default());
            }
        }
        let diffs = originals.iter().filter_map(|(path, before)| {
            let hunks = unified_diff(before, &fs::read_to_string(path).unwrap_or_default());
            let name = places.show(path);
            (!hunks.is_empty()).then(|| format!("--- {name}\n+++ {name}\n{hunks}"))
        });
        Ok(diffs.collect())
    }
}

fn read_prompt(folder: &Path) -> Result<Vec<FileChange>, Error> {
    let files = disk::children(folder);
    let records = files.iter().filter(|file| file.extension() == Some("json".as_ref()));
    records.map(|record| disk::read_json(record)).collect()
}
