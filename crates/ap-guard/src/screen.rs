//! What may never land. A violation cannot be overruled, so each rule leans towards silence.

use std::collections::{BTreeMap, HashMap, HashSet};

use ap_core::{Flag, Inspection};

use crate::bag::surplus;
use crate::secrets::Found;
use crate::{Change, Content, FileChange, MAX_FILE_BYTES, paths};

/// As many links as Linux follows in one path.
const MAX_LINK_HOPS: usize = 40;

/// Gives violations, and flags for what may be a fixture rather than a credential.
pub(crate) fn screen(change: &Change<'_>) -> Inspection {
    let untracked = untracked_dependency_folders(change);
    let has_links = change.files.iter().any(|file| link_target(file).is_some());
    let older_links = if has_links { change.base.links() } else { Vec::new() };
    let links = links_after(change, &older_links);
    let mut found: Vec<Flag> = untracked
        .iter()
        .map(|folder| Flag {
            file: (*folder).to_owned(),
            line: None,
            problem:
                "This folder holds installed dependencies or build output: add it to .gitignore."
                    .into(),
        })
        .collect();
    let mut flags = Vec::new();
    for file in change.files {
        if paths::dependency_folder(&file.path)
            .is_some_and(|folder| untracked.binary_search(&folder).is_ok())
        {
            continue;
        }
        found.extend(huge_file(file));
        found.extend(escaping_link(file, &links));
        found.extend(conflict_marker(file));
        let (violation, flag) = credentials(file, change);
        found.extend(violation);
        flags.extend(flag);
    }
    Inspection { violations: found, flags, ..Inspection::default() }
}

/// In sorted order.
fn untracked_dependency_folders<'a>(change: &Change<'a>) -> Vec<&'a str> {
    let mut tracked = BTreeMap::new();
    for file in change.files.iter().filter(|file| file.new.is_some()) {
        if let Some(folder) = paths::dependency_folder(&file.path) {
            tracked.entry(folder).or_insert_with(|| change.base.tracks(folder));
        }
    }
    tracked.into_iter().filter(|(_, tracked)| !tracked).map(|(folder, _)| folder).collect()
}

fn huge_file(file: &FileChange) -> Option<Flag> {
    let huge_size = |content: &Option<Content>| match content {
        Some(Content::File { size, .. }) if *size > MAX_FILE_BYTES => Some(*size),
        _ => None,
    };
    let size = huge_size(&file.new)?;
    if huge_size(&file.old).is_some() || paths::is_lock_file(&file.path) {
        return None;
    }
    let (size, limit) = (size.div_ceil(1 << 20), MAX_FILE_BYTES >> 20);
    Some(file.flag(None, format!("This file has {size} MiB, over the limit of {limit} MiB: remove it or add it to .gitignore.")))
}

fn link_target(file: &FileChange) -> Option<&str> {
    match &file.new {
        Some(Content::Link { target }) => Some(target),
        _ => None,
    }
}

/// A new link may lead out only by way of one that the repository had before.
fn links_after<'a>(
    change: &Change<'a>,
    older: &'a [(String, String)],
) -> HashMap<&'a str, &'a str> {
    let kept = older.iter().filter(|(path, _)| change.file(path).is_none());
    let changed = change.files.iter().filter_map(|file| Some((&*file.path, link_target(file)?)));
    kept.map(|(path, target)| (&**path, &**target)).chain(changed).collect()
}

fn escaping_link(file: &FileChange, links: &HashMap<&str, &str>) -> Option<Flag> {
    link_target(file)?;
    let problem = "This link leads out of the repository's files: remove it or give it a relative target among them.";
    leaves(&file.path, links).then(|| file.flag(None, problem))
}

/// Walks `path` as the kernel would, since `a/..` is not `.` when `a` is a link.
fn leaves(path: &str, links: &HashMap<&str, &str>) -> bool {
    let mut ahead: Vec<&str> = path.rsplit('/').collect();
    let mut walked: Vec<&str> = Vec::new();
    let mut hops = 0;
    while let Some(step) = ahead.pop() {
        match step {
            "" | "." => continue,
            ".." if walked.pop().is_none() => return true,
            ".." => continue,
            _ if step.eq_ignore_ascii_case(".git") => return true,
            _ => walked.push(step),
        }
        if let Some(target) = links.get(walked.join("/").as_str()) {
            hops += 1;
            if target.starts_with('/') || hops > MAX_LINK_HOPS {
                return target.starts_with('/');
            }
            walked.pop();
            ahead.extend(target.rsplit('/'));
        }
    }
    false
}

fn conflict_marker(file: &FileChange) -> Option<Flag> {
    let new: Vec<_> = marker_lines(file.new_text()?).collect();
    let old: Vec<_> = marker_lines(file.old_text().unwrap_or_default()).collect();
    let &(line, _) = *surplus(&new, &old, |(_, marker)| marker).first()?;
    let problem = "A conflict marker is left here: resolve the conflict, or indent the line if it is meant as text.";
    Some(file.flag(Some(line), problem))
}

/// A row of `=` is no marker by itself: it underlines headings in Markdown and in docstrings.
fn marker_lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| {
        let label = ["<<<<<<<", ">>>>>>>"].iter().find_map(|marker| line.strip_prefix(marker));
        label.is_some_and(|label| label.is_empty() || label.starts_with(' '))
    })
}

/// The first violation and the first doubt in the file, as the remedy is the same for all.
fn credentials(file: &FileChange, change: &Change<'_>) -> (Option<Flag>, Option<Flag>) {
    let text = file.new_text().unwrap_or_default();
    let in_tests = paths::is_test_path(change.local(&file.path));
    let certain = change.secrets.find(text).into_iter().filter(|found| found.certain);
    let (doubtful, refused): (Vec<_>, Vec<_>) =
        certain.partition(|found| in_tests && found.is_usual_in_tests());
    let first = |found: Vec<Found>, advice: &str| {
        // A file may repeat a committed value thousands of times, and each question is a search.
        let mut asked = HashSet::new();
        let mut values = found.iter().map(|found| (found, &text[found.range.clone()]));
        let (found, _) =
            values.find(|(_, value)| asked.insert(*value) && !was_committed(value, change))?;
        let line = u32::try_from(text[..found.range.start].matches('\n').count() + 1).ok();
        Some(file.flag(line, format!("This line holds {}: {advice}.", found.kind)))
    };
    (
        first(refused, "read it from the environment, or use an obvious placeholder"),
        first(doubtful, "it may land only if it was made up for the tests"),
    )
}

/// Keeping or moving what the repository already holds gives nothing away.
fn was_committed(secret: &str, change: &Change<'_>) -> bool {
    change.files.iter().filter_map(FileChange::old_text).any(|text| text.contains(secret))
        || (!secret.contains('\n') && change.base.holds(secret))
}
