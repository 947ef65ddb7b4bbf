//! What a run, a landed task or an attempt changed.

use ap_core::{Attempt, Run, Task};
use ap_git::{FileDiff, Git, Repository};
use ap_guard::{LineMasker, Secrets, printable};

use crate::Project;
use crate::error::Result;

/// Two revisions to compare.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub from: String,
    pub to: String,
}

impl Span {
    /// All that has landed.
    pub fn of_run(run: &Run) -> Self {
        Self { from: run.base.clone(), to: run.tip.clone() }
    }

    /// Its commit, or else its last attempt that left files. `None` if there is neither.
    pub fn of_task(task: &Task) -> Option<Self> {
        match &task.commit {
            Some(commit) => Some(Self { from: format!("{commit}^"), to: commit.clone() }),
            None => task.history.iter().rev().find_map(Self::of_attempt),
        }
    }

    /// `None` until its files have been pinned.
    pub fn of_attempt(attempt: &Attempt) -> Option<Self> {
        let snapshot = attempt.snapshot.as_ref()?;
        Some(Self { from: snapshot.base.clone(), to: snapshot.commit.clone() })
    }
}

impl Project {
    pub fn repository(&self) -> Result<Repository> {
        Ok(Repository::discover(&Git::new(std::env::vars_os()), self.root())?)
    }

    /// A diff for people: printable, and with secrets masked, since an attempt may have been sent
    /// back for holding one. [`Repository::patch`] gives the exact bytes.
    pub fn diff(&self, span: &Span) -> Result<Vec<FileDiff>> {
        let secrets = self.secrets();
        let mut files = self.repository()?.diff(&span.from, &span.to)?;
        for FileDiff { change, patch } in &mut files {
            *patch = fit_to_show(patch, &secrets);
            for path in change.renamed_from.iter_mut().chain([&mut change.path]) {
                *path = fit_to_show(path, &secrets).replace('\n', " ");
            }
        }
        Ok(files)
    }
}

fn fit_to_show(text: &str, secrets: &Secrets) -> String {
    let (text, mut masker) = (printable(text), LineMasker::default());
    text.split('\n').map(|line| masker.mask(secrets, line)).collect::<Vec<_>>().join("\n")
}
