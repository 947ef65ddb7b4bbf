//! Cuts a diff into parts that each fit a prompt. Nothing is left out without saying so.

use ap_git::FileDiff;
use ap_guard::{is_generated, is_lock_file};

/// About 20,000 tokens: what one Reviewer can read with care in a couple of minutes.
pub(super) const PART_BYTES: usize = 80 << 10;
/// The changes that are not worth a reading are still shown while they are this small in all.
const SHOWN_BULK_BYTES: usize = 4 << 10;
const MOST_LISTED_FILES: usize = 60;
/// From this size on, a file in a general format is taken for data and not for configuration.
const DATA_BYTES: usize = 32 << 10;

/// At least one part, each of at most `budget` bytes and a heading. The parts are of about the same
/// size, since they are read side by side and the longest is waited for.
pub(super) fn split(diffs: &[FileDiff], budget: usize) -> Vec<String> {
    let (shown, list) = without_bulk(diffs);
    let total: usize = shown.iter().map(|diff| diff.patch.len()).sum();
    let share = total.div_ceil(total.div_ceil(budget).max(1));
    let mut parts = Vec::new();
    let mut part = String::new();
    for diff in shown {
        let mut rest = diff.patch.as_str();
        if !part.is_empty() && (part.len() >= share || part.len() + rest.len() > budget) {
            parts.push(std::mem::take(&mut part));
        }
        while rest.len() > budget {
            let fits = &rest[..rest.floor_char_boundary(budget)];
            let cut = fits.rfind('\n').map_or(fits.len(), |line_end| line_end + 1);
            parts.push(std::mem::take(&mut part) + &rest[..cut]);
            part = format!("[the diff of {} goes on]\n", diff.change.path);
            rest = &rest[cut..];
        }
        part += rest;
    }
    parts.push(part);
    parts[0] += &list;
    parts
}

/// The diffs to show, and a list of the others.
fn without_bulk(diffs: &[FileDiff]) -> (Vec<&FileDiff>, String) {
    let (mut shown, mut listed, mut room) = (Vec::new(), Vec::new(), SHOWN_BULK_BYTES);
    for diff in diffs {
        match bulk_kind(diff) {
            Some(kind) if diff.patch.len() > room => listed.push((&diff.change, kind)),
            kind => {
                room -= kind.map_or(0, |_| diff.patch.len());
                shown.push(diff);
            }
        }
    }
    let line = |(change, kind): &(&ap_git::Change, &str)| {
        let ap_git::Change { path, added_lines, removed_lines, .. } = change;
        format!(
            "[{path}: {kind}, listed and not shown: {added_lines} lines added, {removed_lines} removed]\n"
        )
    };
    let mut list: String = listed.iter().take(MOST_LISTED_FILES).map(line).collect();
    if let Some(more @ 1..) = listed.len().checked_sub(MOST_LISTED_FILES) {
        list += &format!("[and {more} more such files, which `git status` lists]\n");
    }
    (shown, list)
}

/// What the file is, if its size says nothing about how much there is to judge.
fn bulk_kind(diff: &FileDiff) -> Option<&'static str> {
    const FIXTURE_FOLDERS: [&str; 5] =
        ["fixtures", "__fixtures__", "__snapshots__", "testdata", "golden"];
    let path = diff.change.path.as_str();
    let is_data = match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "csv" | "tsv" | "jsonl" | "ndjson" | "geojson" | "svg" | "snap" => true,
        "json" | "xml" | "txt" | "dat" => diff.patch.len() > DATA_BYTES,
        _ => false,
    };
    match path {
        _ if diff.change.new.is_none() => Some("a deleted file"),
        _ if is_lock_file(path) => Some("a lock file"),
        _ if is_generated(path) => Some("a generated file"),
        _ if path.split('/').any(|folder| FIXTURE_FOLDERS.contains(&folder)) => Some("a fixture"),
        _ => is_data.then_some("a data file"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(path: &str, patch: String) -> FileDiff {
        let change = ap_git::Change {
            path: path.into(),
            renamed_from: None,
            old: None,
            new: Some(ap_git::Version { mode: ap_git::Mode::File, id: String::new() }),
            added_lines: patch.lines().count() as u64,
            removed_lines: 0,
            binary: false,
        };
        FileDiff { change, patch }
    }

    #[test]
    fn every_byte_is_in_exactly_one_part() {
        let diffs = [
            diff("small.rs", "+one\n".into()),
            diff("long.rs", "+第二行\n".repeat(90)),
            diff("wide.rs", format!("+{}\n", "宽".repeat(200))),
            diff("last.rs", "+end\n".into()),
        ];
        let parts = split(&diffs, 200);

        assert!(parts.iter().all(|part| part.len() <= 240), "{parts:?}");
        let shown = parts.concat().replace("[the diff of long.rs goes on]\n", "");
        let shown = shown.replace("[the diff of wide.rs goes on]\n", "");
        assert_eq!(shown, diffs.map(|diff| diff.patch).concat());
    }

    #[test]
    fn a_large_lock_file_is_listed_and_said_to_be() {
        let parts = split(&[diff("Cargo.lock", "+name = \"x\"\n".repeat(500))], 200);

        let said = "[Cargo.lock: a lock file, listed and not shown: 500 lines added, 0 removed]\n";
        assert_eq!(parts, [said]);
    }

    #[test]
    fn deleted_files_fixtures_and_data_fill_one_part_however_many_and_large_they_are() {
        let mut diffs: Vec<_> =
            (0..5_000).map(|n| diff(&format!("old/{n}.rs"), "-x\n".repeat(400))).collect();
        diffs.iter_mut().for_each(|diff| diff.change.new = None);
        for path in ["tests/fixtures/page.html", "towns.csv", "towns.json"] {
            diffs.insert(0, diff(path, "+data\n".repeat(100_000)));
        }
        diffs.push(diff("main.rs", "+code\n".into()));

        let [part] = &split(&diffs, PART_BYTES)[..] else { panic!("several parts") };
        assert!(part.len() < 12_000 && part.contains("+code") && !part.contains("+data"));
        assert!(part.contains("[towns.json: a data file") && part.contains("and 4940 more"));
    }
}
