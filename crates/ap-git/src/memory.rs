//! What is known of the commits seen so far. A commit never changes, and each answer from here
//! saves starting git.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::objects::Folder;

/// A task's tree is checked out several times within a moment, and then never again.
const RECENT_TREES: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Memory {
    commits: Mutex<HashMap<String, Known>>,
    folders: Mutex<VecDeque<(String, Arc<[Folder]>)>>,
}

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

    pub fn note_folders(&self, tree: String, folders: &Arc<[Folder]>) {
        let mut recent = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        recent.truncate(RECENT_TREES - 1);
        recent.push_front((tree, folders.clone()));
    }

    pub fn folders_of(&self, tree: &str) -> Option<Arc<[Folder]>> {
        let recent = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        recent.iter().find(|(known, _)| known == tree).map(|(_, folders)| folders.clone())
    }

    fn commits(&self) -> MutexGuard<'_, HashMap<String, Known>> {
        self.commits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
