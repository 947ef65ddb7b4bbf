//! Reads a snapshot's change out of git and puts it before the guard.

use std::cell::OnceCell;
use std::collections::HashMap;

use ap_core::{ChangedFile, Command, Flag, Inspection, Snapshot};
use ap_files::digest;
use ap_git::{Blob, Mode, Repository, Version};
use ap_guard::{Base, Content, FileChange, MAX_FILE_BYTES, Secrets, dependency_folder};
use ap_import::{CommitFiles, read_text};
use ap_store::Result;

use super::diff_parts::PART_BYTES;
use super::{Done, SharedResources, review};

/// A folder of dependencies that slipped in must not swell the state.
const LISTED_FILES: usize = 500;
/// A generous guess at the lines that name a file in a diff.
const HEADER_BYTES: u64 = 500;

pub(super) fn snapshot(
    shared: &SharedResources,
    snapshot: &Snapshot,
    last_reviewed: Option<&Snapshot>,
    commands: &[Command],
) -> Done<Inspection> {
    let Guarded { changes, bytes, found } =
        guard(&shared.repo, &shared.secrets, snapshot, commands)?;
    let listed =
        changes.iter().take(if found.violations.is_empty() { usize::MAX } else { LISTED_FILES });
    let file = |change: &ap_git::Change| ChangedFile {
        path: change.path.clone(),
        added: change.added_lines,
        removed: change.removed_lines,
    };
    let outcomes = changes.iter().map(|change| {
        let new = change.new.as_ref().map(|new| (new.mode == Mode::Executable, &new.id));
        format!("{} {:?} {new:?}", change.path, change.renamed_from)
    });
    // Most changes are small, and their sizes show that without a diff.
    let is_small = bytes * 2 + changes.len() as u64 * HEADER_BYTES < PART_BYTES as u64;
    let diff_parts = if is_small || !found.violations.is_empty() {
        1
    } else {
        review::parts_of(shared, snapshot)?.len()
    };
    let mend = last_reviewed
        .filter(|_| diff_parts > 1)
        .map(|old| review::changes_between(shared, old, snapshot));
    Ok(Inspection {
        files: listed.map(file).collect(),
        digest: digest::of(outcomes),
        diff_parts,
        mend_is_small: mend.transpose()?.is_some_and(|mend| mend.len() <= PART_BYTES),
        ..found
    })
}

/// What in the snapshot may never be committed.
pub(crate) fn violations(
    repo: &Repository,
    secrets: &Secrets,
    snapshot: &Snapshot,
) -> Result<Vec<Flag>> {
    Ok(guard(repo, secrets, snapshot, &[])?.found.violations)
}

struct Guarded {
    changes: Vec<ap_git::Change>,
    /// The size of the changed files, old and new.
    bytes: u64,
    found: Inspection,
}

fn guard(
    repo: &Repository,
    secrets: &Secrets,
    snapshot: &Snapshot,
    commands: &[Command],
) -> Result<Guarded> {
    let changes = repo.changes(&snapshot.base, &snapshot.commit)?;
    let base = BaseCommit { repo, commit: &snapshot.base, files: OnceCell::new() };
    let worth_reading =
        |path: &str| dependency_folder(path).is_none_or(|folder| base.tracks(folder));
    let versions = changes.iter().filter(|change| worth_reading(&change.path));
    let versions = versions.flat_map(|change| change.old.iter().chain(&change.new));
    let ids: Vec<&str> = versions.filter(|v| v.mode != Mode::Submodule).map(|v| &*v.id).collect();
    let blobs = repo.read_blobs(&ids, MAX_FILE_BYTES)?;
    let blobs: HashMap<&str, Blob> =
        ids.into_iter().zip(blobs).filter_map(|(id, blob)| Some((id, blob?))).collect();

    let content = |version: &Version| content(version.mode, blobs.get(&*version.id));
    let describe = |change: &ap_git::Change| FileChange {
        path: change.path.clone(),
        old_path: change.renamed_from.clone(),
        old: change.old.as_ref().map(content),
        new: change.new.as_ref().map(content),
    };
    let found = ap_guard::inspect(&ap_guard::Change {
        files: &changes.iter().map(describe).collect::<Vec<_>>(),
        commands: &commands.iter().map(|command| command.line.clone()).collect::<Vec<_>>(),
        prefix: &repo.prefix().to_string_lossy(),
        secrets,
        base: &base,
    });
    let bytes = blobs.values().map(|blob| blob.size).sum();
    Ok(Guarded { changes, bytes, found })
}

fn content(mode: Mode, blob: Option<&Blob>) -> Content {
    match (mode, blob.and_then(|blob| blob.contents.as_deref())) {
        (Mode::Symlink, Some(target)) => {
            Content::Link { target: String::from_utf8_lossy(target).into() }
        }
        (_, Some(bytes)) => Content::from_bytes(bytes),
        (_, None) => Content::unread(blob.map_or(0, |blob| blob.size)),
    }
}

/// Lists the commit only if it has to, which for a large repository is the dear part.
struct BaseCommit<'a> {
    repo: &'a Repository,
    commit: &'a str,
    files: OnceCell<Option<CommitFiles<'a>>>,
}

impl Base for BaseCommit<'_> {
    fn read(&self, path: &str) -> Option<String> {
        read_text(self.repo, self.commit, path)
    }

    fn holds(&self, text: &str) -> bool {
        self.repo.holds_text(self.commit, text).unwrap_or(false)
    }

    fn links(&self) -> Vec<(String, String)> {
        let mut links = self.repo.list_files(self.commit).unwrap_or_default();
        links.retain(|entry| entry.mode == Mode::Symlink);
        let ids = Vec::from_iter(links.iter().map(|link| &link.id));
        let blobs = self.repo.read_blobs(&ids, MAX_FILE_BYTES).unwrap_or_default();
        let target = |blob: Option<Blob>| Some(String::from_utf8_lossy(&blob?.contents?).into());
        links
            .into_iter()
            .zip(blobs)
            .filter_map(|(link, it)| Some((link.path, target(it)?)))
            .collect()
    }

    fn tracks(&self, folder: &str) -> bool {
        let files = self.files.get_or_init(|| CommitFiles::new(self.repo, self.commit).ok());
        files.as_ref().is_some_and(|files| files.below(folder).next().is_some())
    }
}
