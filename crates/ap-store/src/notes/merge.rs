//! A three-way merge of lines that never stops at a conflict: the user's text wins.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

/// How alike two lines must be to count as wordings of one statement.
const SAME_STATEMENT: f64 = 0.6;
/// Past this many pairs of lines in one conflict, only equal lines count as alike.
const MAX_COMPARISONS: usize = 10_000;

struct Edit<'a> {
    replaced: Range<usize>,
    lines: &'a [&'a str],
}

/// `fresh`, with the changes that the user made to `base` in `edited`.
pub fn merge(base: &str, edited: &str, fresh: &str) -> String {
    if base == edited || edited == fresh {
        return fresh.into();
    }
    let [base, edited, fresh] = [base, edited, fresh].map(|text| text.lines().collect::<Vec<_>>());
    let (theirs, ours) = (edits(&base, &edited), edits(&base, &fresh));
    let mut overruled = vec![false; base.len()];
    theirs.iter().for_each(|edit| overruled[edit.replaced.clone()].fill(true));
    let added: HashSet<&str> = theirs.iter().flat_map(|edit| edit.lines).copied().collect();

    let mut gone = overruled.clone();
    let mut inserted = vec![Vec::new(); base.len() + 1];
    for edit in &ours {
        gone[edit.replaced.clone()].fill(true);
        let rejected = edit.replaced.clone().filter(|&at| overruled[at]).map(|at| base[at]);
        let rejected: Vec<&str> = rejected.collect();
        let wholly = !rejected.is_empty() && rejected.len() == edit.replaced.len();
        if wholly || edit.lines.iter().all(|line| added.contains(line)) {
            continue;
        }
        let compare = rejected.len() * edit.lines.len() <= MAX_COMPARISONS;
        let rewords = |line: &str| {
            compare && rejected.iter().any(|old| strsim::sorensen_dice(old, line) >= SAME_STATEMENT)
        };
        let wanted = |line: &&str| !is_statement(line) || !(added.contains(line) || rewords(line));
        inserted[edit.replaced.start].extend(edit.lines.iter().copied().filter(wanted));
    }
    theirs.iter().for_each(|edit| inserted[edit.replaced.start].extend(edit.lines));

    let mut merged: Vec<&str> = Vec::new();
    for (at, lines) in inserted.into_iter().enumerate() {
        merged.extend(lines);
        merged.extend(base.get(at).filter(|_| !gone[at]));
    }
    merged.join("\n")
}

/// Blank lines and fences recur everywhere, so that the user has one says nothing about another.
fn is_statement(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !line.trim_start().starts_with(['`', '~'])
}

fn edits<'a>(base: &[&str], changed: &'a [&'a str]) -> Vec<Edit<'a>> {
    let (mut old, mut edits) = (0, Vec::new());
    for operation in similar::capture_diff_slices(Algorithm::Patience, base, changed) {
        let replaced = old..old + operation.old_range().len();
        old = replaced.end;
        if operation.tag() != DiffTag::Equal {
            edits.push(Edit { replaced, lines: &changed[operation.new_range()] });
        }
    }
    edits
}
