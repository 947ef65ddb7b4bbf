//! `Write` and `Edit`.

use std::fs;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;

use super::nearest;
use crate::permissions::{Decision, Need};
use crate::session::{HIDDEN_KEY, Session};
use crate::{Event, disk, unified_diff};

const LARGEST_FILE: u64 = 64 << 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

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
        self.change("Write", &file_path, |path, old| {
            let Some(old) = old.filter(|old| !old.is_empty()) else { return Ok(content) };
            if let Some(why) = self.ignorance_of(path) {
                return Err(format!("{file_path} {why}. Read it first."));
            }
            if content.contains(HIDDEN_KEY) && self.shared.hide_key(old.into()) != old {
                return Err(format!("That would put {HIDDEN_KEY} in the key's place. Use Edit."));
            }
            Ok(in_the_form_of(old, content))
        })?;
        Ok(format!("Wrote {file_path}."))
    }

    pub(super) fn edit(&self, edit: Edit) -> Result<String, String> {
        let mut replaced = 1;
        self.change("Edit", &edit.file_path, |path, old| match old {
            // The nearest match is part of the file, which a rule may keep from the model.
            Some(old) => {
                let may_show = self.shared.permissions.borrow().readable().allows(path);
                replaced = occurrences(old, &edit.old_string).len();
                edit.apply(old, may_show)
            }
            None if edit.old_string.is_empty() => Ok(edit.new_string.clone()),
            None => Err(format!(
                "{} does not exist.{}",
                edit.file_path,
                self.hint_at_shell_folder(&edit.file_path)
            )),
        })?;
        Ok(match replaced {
            1 => format!("Edited {}.", edit.file_path),
            _ => format!("Edited {} in {replaced} places.", edit.file_path),
        })
    }

    /// `rewrite` gets the file's real path and its content, if it exists.
    fn change(
        &self,
        tool: &str,
        written: &str,
        rewrite: impl FnOnce(&Path, Option<&str>) -> Result<String, String>,
    ) -> Result<(), String> {
        let file = self.locate(written);
        let (need, path) = (Need::Write(file.clone()), &file.real);
        // Whether an edit matches reveals something about the file, so a refusal must come first.
        if let Decision::Deny(why) =
            self.shared.permissions.borrow().decide(tool, &need, self.only_reads)
        {
            return Err(format!("Refused: {why}."));
        }
        let old = content_of(path)?;
        let new = rewrite(path, old.as_deref())?;
        let diff = || Some(unified_diff(old.as_deref().unwrap_or_default(), &new));
        self.permit(tool, &need, &self.shared.places.show(path), diff)?;
        if content_of(path)? != old {
            return Err(format!("{written} changed while the user was asked. Read it again."));
        }
        // An edit shows the agent nothing of what others have changed elsewhere in the file.
        let knows_it =
            old.as_ref().is_none_or(|old| old.is_empty()) || self.ignorance_of(path).is_none();
        disk::replace(path, new.as_bytes(), 0o666)
            .map_err(|error| format!("Cannot write {written}: {error}."))?;
        if knows_it {
            self.saw(path);
        }
        self.touched(path);
        let changes = self.shared.changes.as_ref();
        if let Some(Err(error)) = changes.map(|all| all.record(path, old.as_deref(), &new)) {
            self.report(Event::Warning(&format!("/undo cannot take this change back: {error}")));
        }
        self.report(Event::Changed { old: old.as_deref().unwrap_or_default(), new: &new });
        Ok(())
    }
}

fn content_of(path: &Path) -> Result<Option<String>, String> {
    let cannot = |why: &dyn std::fmt::Display| format!("Cannot change {}: {why}.", path.display());
    match fs::metadata(path) {
        Err(error) if disk::is_missing(&error) => Ok(None),
        Ok(file) if !file.is_file() => Err(cannot(&"it is not a file")),
        Ok(file) if file.permissions().readonly() => Err(cannot(&"it is read-only")),
        Ok(file) if file.len() > LARGEST_FILE => Err(cannot(&"it is over 64 MiB")),
        _ => String::from_utf8(fs::read(path).map_err(|error| cannot(&error))?)
            .map(Some)
            .map_err(|_| cannot(&"it is not UTF-8 text and would be garbled; use Bash")),
    }
}

/// `Read` shows neither carriage returns nor a byte-order mark, so the model writes neither.
fn in_the_form_of(old: &str, mut new: String) -> String {
    let is_mostly_crlf = 2 * old.matches("\r\n").count() > old.matches('\n').count();
    if is_mostly_crlf && !new.contains('\r') {
        new = new.replace('\n', "\r\n");
    }
    if old.starts_with(BYTE_ORDER_MARK) && !new.starts_with(BYTE_ORDER_MARK) {
        new.insert(0, BYTE_ORDER_MARK);
    }
    new
}

impl Edit {
    fn apply(&self, text: &str, may_show: bool) -> Result<String, String> {
        if self.old_string == self.new_string {
            return Err("old_string and new_string are the same.".into());
        }
        if self.old_string.is_empty() && !text.is_empty() {
            return Err("old_string is empty. Use Write to replace a whole file.".into());
        }
        let places = occurrences(text, &self.old_string);
        match places.len() {
            0 => Err(match may_show.then(|| nearest::describe(text, &self.old_string)).flatten() {
                Some(nearest) => format!("old_string is not in the file. {nearest}"),
                None => "old_string is not in the file. Read the file and copy it exactly, \
                    without line numbers."
                    .into(),
            }),
            count if count > 1 && self.replace_all != Some(true) => Err(format!(
                "old_string occurs {count} times, starting in lines {}. Add lines around it, or \
                 set replace_all.",
                line_numbers(text, &places)
            )),
            _ => {
                let (mut new, mut taken) = (String::new(), 0);
                for place in places {
                    new += &text[taken..place.start];
                    new += &self.replacement(text, place.start);
                    taken = place.end;
                }
                Ok(new + &text[taken..])
            }
        }
    }

    /// New lines end like the line that they join, unless the model spells out line ends itself.
    fn replacement(&self, text: &str, at: usize) -> String {
        let Self { old_string, new_string, .. } = self;
        if !new_string.contains('\n') || new_string.contains('\r') || old_string.contains('\r') {
            return new_string.clone();
        }
        let line_end = text[at..].find('\n').map(|ahead| at + ahead).or_else(|| text.rfind('\n'));
        let is_crlf = line_end.is_some_and(|end| text[..end].ends_with('\r'));
        new_string.replace('\n', if is_crlf { "\r\n" } else { "\n" })
    }
}

fn line_numbers(text: &str, places: &[Range<usize>]) -> String {
    const MOST_NAMED: usize = 10;
    let number = |place: &Range<usize>| (text[..place.start].matches('\n').count() + 1).to_string();
    let named: Vec<_> = places.iter().take(MOST_NAMED).map(number).collect();
    named.join(", ") + if places.len() > MOST_NAMED { " and more" } else { "" }
}

/// Finds `wanted` in `text`. Unless it holds a carriage return, its LF also matches CRLF.
fn occurrences(text: &str, wanted: &str) -> Vec<Range<usize>> {
    if wanted.contains('\r') || !text.contains('\r') {
        return text.match_indices(wanted).map(|(at, _)| at..at + wanted.len()).collect();
    }
    let plain = text.replace("\r\n", "\n");
    let returns = text.match_indices("\r\n").enumerate();
    let dropped_at: Vec<_> = returns.map(|(earlier, (at, _))| at - earlier).collect();
    let in_text = |at: usize| at + dropped_at.partition_point(|dropped| *dropped < at);
    plain.match_indices(wanted).map(|(at, _)| in_text(at)..in_text(at + wanted.len())).collect()
}
