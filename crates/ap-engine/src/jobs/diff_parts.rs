//! Cuts a diff into parts that each fit a prompt. Nothing is left out without saying so.

use ap_git::FileDiff;
use ap_guard::{is_generated, is_lock_file};

/// Up to this size a lock file's or generated file's change is shown like any other.
const SMALL_PATCH_BYTES: usize = 2 << 10;

/// At least one part, each of at most `budget` bytes and a heading.
pub(super) fn split(diffs: &[FileDiff], budget: usize) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    for diff in diffs {
        let summary = summary(diff);
        let mut rest = summary.as_deref().unwrap_or(&diff.patch);
        if !part.is_empty() && part.len() + rest.len() > budget {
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
    parts
}

fn summary(diff: &FileDiff) -> Option<String> {
    let ap_git::Change { path, added_lines, removed_lines, .. } = &diff.change;
    let kind = match path {
        _ if diff.patch.len() <= SMALL_PATCH_BYTES => return None,
        _ if is_lock_file(path) => "a lock file",
        _ if is_generated(path) => "a generated file",
        _ => return None,
    };
    Some(format!(
        "[{path}: {kind}, summarised and not shown: {added_lines} lines added, {removed_lines} removed]\n"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(path: &str, patch: String) -> FileDiff {
        let change = ap_git::Change {
            path: path.into(),
            renamed_from: None,
            old: None,
            new: None,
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
    fn a_large_lock_file_is_summarised_and_said_to_be() {
        let parts = split(&[diff("Cargo.lock", "+name = \"x\"\n".repeat(500))], 200);

        let said =
            "[Cargo.lock: a lock file, summarised and not shown: 500 lines added, 0 removed]\n";
        assert_eq!(parts, [said]);
    }
}
