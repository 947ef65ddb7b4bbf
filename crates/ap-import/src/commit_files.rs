//! The files of a commit, for code that asks about them by path.

use std::collections::BTreeSet;

use ap_git::Repository;

use crate::detect;

pub struct CommitFiles<'a> {
    repo: &'a Repository,
    commit: &'a str,
    paths: BTreeSet<String>,
}

impl<'a> CommitFiles<'a> {
    pub fn new(repo: &'a Repository, commit: &'a str) -> ap_git::Result<Self> {
        let paths = repo.list_files(commit)?.into_iter().map(|entry| entry.path).collect();
        Ok(Self { repo, commit, paths })
    }

    /// Whether there is anything here that a gate could already fail on.
    pub fn hold_code(&self) -> bool {
        !self.paths.iter().all(|path| is_paperwork(path))
    }

    /// The paths in `folder` at any depth, relative to it.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.paths.range(prefix.clone()..).map_while(move |path| path.strip_prefix(&prefix))
    }
}

impl detect::Files for CommitFiles<'_> {
    fn read(&self, path: &str) -> Option<String> {
        read_text(self.repo, self.commit, self.paths.get(path)?)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let names: BTreeSet<&str> =
            self.below(folder).filter_map(|path| path.split('/').next()).collect();
        names.into_iter().map(Into::into).collect()
    }
}

/// What a repository has before its first line of code: a host's starter files, and specifications.
fn is_paperwork(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_notice = ["readme", "license", "licence", "copying"].iter().any(|n| stem.starts_with(n));
    match extension {
        "md" | "gitignore" | "gitattributes" | "gitkeep" | "editorconfig" => true,
        "" | "txt" | "rst" => is_notice,
        _ => false,
    }
}

pub fn read_text(repo: &Repository, commit: &str, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&repo.read_file(commit, path).ok()??).into())
}
