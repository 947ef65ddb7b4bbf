//! `Write` and `Edit`.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use similar::TextDiff;

use crate::disk;
use crate::permissions::{Decision, Need};
use crate::session::Session;

const LARGEST_FILE: u64 = 64 << 20;
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
pub(super) struct Write {
    file_path: String,
    content: String,
}

#[derive(Deserialize)]
pub(super) struct Edit {
    file_path: String,
    old_string: String,
    new_string: String,
    #[serde(default, deserialize_with = "super::unquoted")]
    replace_all: Option<bool>,
}

impl Session {
    pub(super) fn write(&self, Write { file_path, content }: Write) -> Result<String, String> {
        self.change("Write", &file_path, |path, _| {
            let changed = fs::metadata(path).and_then(|file| file.modified()).ok();
            match (self.round.seen.borrow().get(path), changed) {
                (Some(seen), Some(changed)) if *seen != changed => {
                    Err(format!("{file_path} has changed since you saw it. Read it again first."))
                }
                _ => Ok(content),
            }
        })?;
        Ok(format!("Wrote {file_path}."))
    }

    pub(super) fn edit(&self, edit: Edit) -> Result<String, String> {
        self.change("Edit", &edit.file_path, |_, old| match old {
            Some(old) => {
                edit.apply(str::from_utf8(old).map_err(|_| "The file is not UTF-8 text.")?)
            }
            None if edit.old_string.is_empty() => Ok(edit.new_string.clone()),
            None => Err(format!("{} does not exist.", edit.file_path)),
        })?;
        Ok(format!("Edited {}.", edit.file_path))
    }

    /// `rewrite` gets the file's real path and its content, if it exists.
    fn change(
        &self,
        tool: &str,
        written: &str,
        rewrite: impl FnOnce(&Path, Option<&[u8]>) -> Result<String, String>,
    ) -> Result<(), String> {
        let file = self.shared.places.locate(written);
        let (need, path) = (Need::Write(file.clone()), &file.real);
        // Whether an edit applies tells something of the file, so a refusal must come first.
        if let Decision::Deny(why) =
            self.shared.permissions.borrow().decide(tool, &need, self.only_reads)
        {
            return Err(format!("Refused: {why}."));
        }
        let old = content_of(path)?;
        let new = rewrite(path, old.as_deref())?;
        let diff = || Some(diff(&String::from_utf8_lossy(old.as_deref().unwrap_or(b"")), &new));
        self.permit(tool, &need, &self.shared.places.show(path), diff)?;
        if content_of(path)? != old {
            return Err(format!("{written} changed while the user was asked. Read it again."));
        }
        disk::replace(path, new.as_bytes(), 0o666)
            .map_err(|error| format!("Cannot write {written}: {error}."))?;
        self.saw(path);
        Ok(())
    }
}

fn content_of(path: &Path) -> Result<Option<Vec<u8>>, String> {
    let cannot = |why: &dyn std::fmt::Display| format!("Cannot change {}: {why}.", path.display());
    match fs::metadata(path) {
        Err(error) if disk::is_missing(&error) => Ok(None),
        Ok(file) if !file.is_file() => Err(cannot(&"it is not a file")),
        Ok(file) if file.permissions().readonly() => Err(cannot(&"it is read-only")),
        Ok(file) if file.len() > LARGEST_FILE => Err(cannot(&"it is over 64 MiB")),
        _ => fs::read(path).map(Some).map_err(|error| cannot(&error)),
    }
}

pub(super) fn diff(old: &str, new: &str) -> String {
    TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(old, new).unified_diff().to_string()
}

impl Edit {
    fn apply(&self, text: &str) -> Result<String, String> {
        if self.old_string == self.new_string {
            return Err("old_string and new_string are the same.".into());
        }
        if self.old_string.is_empty() && !text.is_empty() {
            return Err("old_string is empty. Use Write to replace a whole file.".into());
        }
        // `Read` shows no carriage returns, so the model writes none.
        let with_crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
        let (old, new) = match with_crlf(&self.old_string) {
            old if text.contains("\r\n") && text.contains(&old) => {
                (old, with_crlf(&self.new_string))
            }
            _ => (self.old_string.clone(), self.new_string.clone()),
        };
        match text.matches(&old).count() {
            0 => {
                Err("old_string is not in the file. Copy it exactly, without line numbers.".into())
            }
            count if count > 1 && self.replace_all != Some(true) => Err(format!(
                "old_string occurs {count} times. Add lines around it, or set replace_all."
            )),
            _ => Ok(text.replace(&old, &new)),
        }
    }
}
