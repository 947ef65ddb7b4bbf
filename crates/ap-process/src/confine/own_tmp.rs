//! A job's own `/tmp`, and what of the real one it still sees there.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::places::SOCKETS_IN_TMP;
use super::policy::Policy;

pub(super) const TMP: &str = "/tmp";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OwnTmp {
    /// The job's temporary folder, which takes the place of `/tmp`.
    pub folder: PathBuf,
    /// Paths of the real `/tmp` that stay where they are.
    pub shown: BTreeSet<PathBuf>,
    /// The hidden paths among them.
    pub covered: BTreeSet<PathBuf>,
}

impl OwnTmp {
    /// Each hidden path in `/tmp` takes a mount, so with any there a job gets one only if `needed`.
    pub fn new(folder: &Path, policy: &Policy, needed: bool) -> Option<Self> {
        let (read, write) = (&policy.read, &policy.write);
        let covered = read.denied.iter().filter(|path| path.starts_with(TMP));
        if !needed && (covered.clone().next().is_some() || write.allows(TMP.as_ref())) {
            return None;
        }
        let is_border = |path: &&PathBuf| {
            path.starts_with(TMP)
                && read.allows(path) != path.parent().is_some_and(|it| read.allows(it))
        };
        let ruled = read.allowed.iter().chain(&write.allowed).chain(&write.denied);
        let mut shown: BTreeSet<_> = ruled.filter_map(|path| entry_of_tmp(path)).collect();
        shown.extend(SOCKETS_IN_TMP.iter().map(PathBuf::from));
        shown.extend(read.allowed.iter().filter(is_border).cloned());
        Some(Self {
            folder: folder.into(),
            shown,
            covered: covered.filter(is_border).cloned().collect(),
        })
    }
}

impl Policy {
    /// Keeps in sight what a job's command line and environment name in the real `/tmp`.
    pub(crate) fn showing_what_is_named_in<'a>(
        mut self,
        words: impl Iterator<Item = &'a OsStr>,
    ) -> Self {
        let Some(own_tmp) = &mut self.own_tmp else { return self };
        for word in words.filter_map(OsStr::to_str) {
            let parts = word.split(|c: char| c.is_whitespace() || "\"'`:;=,()<>|&".contains(c));
            own_tmp.shown.extend(parts.chain([word]).filter_map(|it| entry_of_tmp(it.as_ref())));
        }
        self
    }
}

/// The entry of `/tmp` that is `path` or holds it.
fn entry_of_tmp(path: &Path) -> Option<PathBuf> {
    let first = path.strip_prefix(TMP).ok()?.iter().next().filter(|name| *name != "..")?;
    Some(Path::new(TMP).join(first))
}
