//! How each run stands to its user's branch. Git is asked again only when a ref may have moved,
//! since a live overview would otherwise start it for every project at every update.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use ap_core::Run;
use ap_store::Project;
use ap_view::BranchFacts;

use crate::app::FileStamp;

/// By project and run, each with the digest of what it was worked out from.
#[derive(Default)]
pub(crate) struct Branches(Mutex<HashMap<(PathBuf, String), (u64, BranchFacts)>>);

impl Branches {
    pub fn facts(&self, project: &Project, run: &Run) -> BranchFacts {
        let stored = BranchFacts::stored(run);
        let Some(stamps) = ref_stamps(project, run) else { return stored };
        let mut hasher = DefaultHasher::new();
        (stamps, stored, &run.tip, &run.base, run.fork_point(), run.has_begun_building())
            .hash(&mut hasher);
        let (key, digest) = ((project.root().into(), run.id.clone()), hasher.finish());
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, facts)) = known().get(&key).filter(|known| known.0 == digest) {
            return facts;
        }
        let facts = project.view_with_branch(run).branch;
        known().insert(key, (digest, facts));
        facts
    }
}

/// Of the files in which git keeps the refs that matter to a run. `None` outside a repository.
pub fn ref_stamps(project: &Project, run: &Run) -> Option<Vec<Option<FileStamp>>> {
    let top = project.root().ancestors().find(|folder| folder.join(".git").exists())?;
    // In a linked worktree `.git` names the real folder, which in turn names the one with the refs.
    let link = fs::read_to_string(top.join(".git")).unwrap_or(".git".into());
    let own = top.join(link.trim_start_matches("gitdir:").trim());
    let common = own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim());
    let branches = run.starting_branch().into_iter().chain(run.branch.as_deref());
    let files = [own.join("HEAD"), own.join("logs/HEAD")].into_iter();
    let files = files
        .chain(["packed-refs", "reftable/tables.list"].map(|name| common.join(name)))
        .chain(branches.map(|name| common.join("refs/heads").join(name)));
    Some(files.map(|path| FileStamp::of(&path)).collect())
}
