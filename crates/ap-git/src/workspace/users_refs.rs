//! The user's tags, branches and remote-tracking refs, as a workspace's `packed-refs` holds them.
//!
//! Every job needs them, so they are read from git's files and kept until those change.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::private_git::BRANCH;
use crate::error::Result;
use crate::repository::Repository;

const FOLDERS: [&str; 3] = ["refs/heads/", "refs/remotes/", "refs/tags/"];

/// A fetch, a commit, a new tag and `git gc`, which may prune what a ref named, each change one.
const WITNESSES: [&str; 5] = ["packed-refs", "FETCH_HEAD", "refs/heads", "refs/tags", "reftable"];

type Changes = [Option<SystemTime>; WITNESSES.len()];

#[derive(Debug, Default)]
pub(crate) struct KnownRefs(Mutex<Option<(Changes, Arc<str>)>>);

impl Repository {
    pub(super) fn packed_refs_for_workspaces(&self) -> Result<Arc<str>> {
        let changed_at = |name| self.common_dir().join(name).metadata().ok()?.modified().ok();
        let now = WITNESSES.map(changed_at);
        let mut known = self.known_refs.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, text)) = known.as_ref().filter(|(seen, _)| *seen == now) {
            return Ok(text.clone());
        }
        let refs = self.users_refs()?;
        // `origin/HEAD` names another ref.
        let lines = refs.iter().filter(|(name, _)| is_shown(name)).filter_map(|(name, value)| {
            let id = value.strip_prefix("ref: ").map_or(Some(value), |other| refs.get(other))?;
            self.is_object_id(id).then(|| format!("{id} {name}\n"))
        });
        let text: Arc<str> = lines.collect::<String>().into();
        *known = Some((now, text.clone()));
        Ok(text)
    }

    fn users_refs(&self) -> Result<BTreeMap<String, String>> {
        if self.setting("extensions.refstorage") == Some("reftable") {
            return Ok(self.list_refs(&FOLDERS)?.into_iter().collect());
        }
        // Loose ones first: git removes a loose ref only after it has packed it.
        let mut refs = BTreeMap::new();
        FOLDERS.iter().for_each(|folder| self.read_loose_refs(folder, &mut refs));
        let packed = fs::read(self.common_dir().join("packed-refs")).unwrap_or_default();
        let lines = packed.split(|byte| *byte == b'\n').flat_map(str::from_utf8);
        for (id, name) in lines.filter_map(|line| line.split_once(' ')) {
            refs.entry(name.into()).or_insert_with(|| id.into());
        }
        Ok(refs)
    }

    fn read_loose_refs(&self, folder: &str, refs: &mut BTreeMap<String, String>) {
        for entry in fs::read_dir(self.common_dir().join(folder)).into_iter().flatten().flatten() {
            let Some(name) = entry.file_name().to_str().map(|name| format!("{folder}{name}"))
            else {
                continue;
            };
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.read_loose_refs(&format!("{name}/"), refs);
            } else if let Ok(value) = fs::read_to_string(entry.path()) {
                refs.insert(name, value.trim_end().into());
            }
        }
    }
}

/// The branches of runs are left out, and so is whatever would clash with the workspace's own.
fn is_shown(name: &str) -> bool {
    let clashes = name.strip_prefix(BRANCH).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    let is_no_ref = name.ends_with(".lock")
        || name.contains("/.")
        || name.contains(|c: char| c == ' ' || c.is_control());
    let is_left_out = clashes || is_no_ref || name.starts_with("refs/heads/ap/");
    FOLDERS.iter().any(|folder| name.starts_with(folder)) && !is_left_out
}
