//! What is known of the commits seen so far. A commit never changes, and each answer from here
//! saves starting git.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
pub(crate) struct Memory(Mutex<HashMap<String, Known>>);

#[derive(Debug)]
struct Known {
    tree: String,
    /// Only if it is known to be the only one.
    parent: Option<String>,
}

impl Memory {
    pub fn note(&self, commit: &str, tree: &str, only_parent: Option<&str>) {
        let known = Known { tree: tree.into(), parent: only_parent.map(Into::into) };
        self.commits().insert(commit.into(), known);
    }

    pub fn tree_of(&self, commit: &str) -> Option<String> {
        self.commits().get(commit).map(|known| known.tree.clone())
    }

    /// Whether a line without merges is known to lead from `commit` back to `ancestor`.
    pub fn leads_back(&self, commit: &str, ancestor: &str) -> bool {
        let commits = self.commits();
        let parent = |commit: &&str| commits.get(*commit)?.parent.as_deref();
        std::iter::successors(Some(commit), parent).any(|commit| commit == ancestor)
    }

    /// Whether `base` is known to be where the histories of `child` and `other` part.
    pub fn parts_at(&self, base: &str, child: &str, other: &str) -> bool {
        let parent = self.commits().get(child).and_then(|known| known.parent.clone());
        parent.as_deref() == Some(base)
            && self.leads_back(other, base)
            && !self.leads_back(other, child)
    }

    fn commits(&self) -> MutexGuard<'_, HashMap<String, Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
