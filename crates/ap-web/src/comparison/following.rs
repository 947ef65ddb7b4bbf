//! Where a line of one version of a file is in another. A judge or the user saw the one, and later
//! work may have moved the line since.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use ap_store::{Project, Result};
use similar::{Algorithm, DiffOp, DiffTag};

use super::TEXT_BYTES;

/// After this long, a comparison of two versions settles for a coarser answer.
const PATIENCE: Duration = Duration::from_millis(200);

/// Each version is a blob's id, or `COMMIT:PATH`.
#[derive(PartialEq)]
pub struct Trail {
    pub seen: String,
    pub number: u32,
    pub shown: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Followed {
    pub number: u32,
    /// The line itself is gone, and `number` is what stands in its place.
    pub has_changed: bool,
}

/// `None` for a line that never was, or whose version of the file is gone.
pub fn follow(project: &Project, trails: &[Trail]) -> Result<Vec<Option<Followed>>> {
    let moved = trails.iter().filter(|trail| trail.seen != trail.shown);
    let names = BTreeSet::from_iter(moved.flat_map(|trail| [&*trail.seen, &*trail.shown]));
    let names = Vec::from_iter(names);
    let blobs = match names.is_empty() {
        true => Vec::new(),
        false => project.repository()?.read_blobs(&names, TEXT_BYTES)?,
    };
    let contents = |name: &str| blobs[names.binary_search(&name).ok()?].as_ref()?.contents.as_ref();
    let mut compared = HashMap::new();
    let followed = trails.iter().map(|Trail { seen, number, shown }| {
        if seen == shown {
            return Some(Followed { number: *number, has_changed: false });
        }
        let (old, new) = (contents(seen)?, contents(shown)?);
        through(compared.entry((seen, shown)).or_insert_with(|| edits(old, new)), *number)
    });
    Ok(followed.collect())
}

fn edits(old: &[u8], new: &[u8]) -> Vec<DiffOp> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive(|&b| b == b'\n')));
    let deadline = Some(Instant::now() + PATIENCE);
    similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline)
}

fn through(edits: &[DiffOp], number: u32) -> Option<Followed> {
    let index = (number as usize).checked_sub(1)?;
    let (tag, old, new) = edits.iter().find(|it| it.old_range().contains(&index))?.as_tag_tuple();
    // A deleted line is put at the line above it.
    let number = (new.start + (index - old.start) + 1).min(new.end).max(1);
    Some(Followed { number: number as u32, has_changed: tag != DiffTag::Equal })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_past_insertions_and_to_what_replaced_it() {
        let edits = edits(b"a\n}\nb\nc\n}\ngone\n", b"new\nnew\na\n}\nB\nc\n}\n");
        let at = |number| through(&edits, number).map(|it| (it.number, it.has_changed));
        assert_eq!([2, 5].map(at), [Some((4, false)), Some((7, false))]);
        assert_eq!([3, 6].map(at), [Some((5, true)), Some((7, true))]);
        assert_eq!([0, 7].map(at), [None, None]);
    }
}
