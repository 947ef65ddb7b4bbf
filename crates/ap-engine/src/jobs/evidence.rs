//! Keeping what the Auditor leaves in `$AP_EVIDENCE`, such as screenshots and transcripts.

use std::fs;
use std::path::Path;

use ap_store::logs::LOG_BYTES;
use walkdir::{DirEntry, WalkDir};

use super::SharedResources;
use super::log::Log;

const MOST_FILES: usize = 30;
const MOST_BYTES_A_FILE: u64 = LOG_BYTES as u64;
const MOST_BYTES_IN_ALL: u64 = 32 << 20;
/// An agent may unpack a whole tree there, and looking through it must not hold up the run.
const MOST_ENTRIES_SEEN: usize = 1000;
const LONGEST_NAME: usize = 80;

/// Copies the regular files in `folder` to `STEM.evidence/`, and returns their paths under `logs/`.
/// The agent's processes must have ended, so that nothing changes between the look and the copy.
pub(super) fn keep(
    shared: &SharedResources,
    folder: &Path,
    stem: &str,
    log: &mut Log,
) -> Vec<String> {
    let entries = WalkDir::new(folder).follow_root_links(false).min_depth(1).sort_by_file_name();
    let entries = entries.into_iter().take(MOST_ENTRIES_SEEN).flatten();
    let (mut kept, mut room_left) = (Vec::new(), MOST_BYTES_IN_ALL);
    for entry in entries.filter(|entry| !entry.file_type().is_dir()) {
        if kept.len() == MOST_FILES {
            log.write(&format!("[only the first {MOST_FILES} files of evidence were kept]"));
            break;
        }
        let given = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy();
        let name = safe_name(&shared.clean(&given));
        let numbered = (2..).map(|number| format!("{number}-{name}"));
        let paths = [name.clone()].into_iter().chain(numbered);
        // Some file systems take names that differ in case for the same.
        let path = paths
            .map(|name| format!("{stem}.evidence/{name}"))
            .find(|path| !kept.iter().any(|taken: &String| taken.eq_ignore_ascii_case(path)))
            .unwrap_or_default();
        match copy(shared, &entry, &shared.log_path(&path), room_left) {
            Ok(bytes) => {
                room_left = room_left.saturating_sub(bytes);
                kept.push(path);
            }
            Err(reason) => log.write(&format!("[the evidence {given} was not kept: {reason}]")),
        }
    }
    kept
}

/// Returns how many bytes it wrote, or the reason why the file cannot be kept.
fn copy(
    shared: &SharedResources,
    entry: &DirEntry,
    destination: &Path,
    room_left: u64,
) -> Result<u64, Box<dyn std::error::Error>> {
    if !entry.file_type().is_file() {
        return Err("it is not a regular file".into());
    }
    if entry.metadata()?.len() > MOST_BYTES_A_FILE.min(room_left) {
        return Err("it is too large".into());
    }
    let bytes = fs::read(entry.path())?;
    let text = String::from_utf8_lossy(&bytes);
    let content = if !bytes.contains(&0) {
        shared.clean(&text).into_bytes()
    } else if shared.secrets.mask(&text) == text {
        bytes
    } else {
        // Masking would damage an image or an archive.
        return Err("it holds a secret".into());
    };
    destination.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(destination, &content)?;
    Ok(content.len() as u64)
}

/// Makes a name that needs no quoting in a shell, a URL or Markdown. A long name loses its start,
/// since the ending tells what kind of file it is.
fn safe_name(path: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_');
    let parts = path.split(|c| !is_safe(c)).filter(|part| !part.is_empty());
    let name = Vec::from_iter(parts).join("-");
    let name = &name[name.len().saturating_sub(LONGEST_NAME)..];
    if name.starts_with(char::is_alphanumeric) { name.into() } else { format!("file{name}") }
}
