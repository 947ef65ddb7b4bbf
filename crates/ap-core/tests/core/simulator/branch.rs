//! A model of git. A tree is the set of changes that it holds.

use std::collections::BTreeSet;

use ap_core::TaskId;

#[derive(Clone, Default)]
pub struct Commit {
    parent: Option<usize>,
    pub task: Option<TaskId>,
    pub changes: BTreeSet<String>,
}

/// A commit's id is its position.
pub struct Branch {
    commits: Vec<Commit>,
    pub tip: String,
}

impl Branch {
    pub fn new() -> Self {
        Self { commits: vec![Commit::default()], tip: "0".into() }
    }

    pub fn get(&self, id: &str) -> &Commit {
        &self.commits[id.parse::<usize>().unwrap()]
    }

    pub fn tree(&self, id: &str) -> String {
        Vec::from_iter(self.get(id).changes.iter().map(String::as_str)).join("+")
    }

    pub fn commit(&mut self, parent: &str, task: Option<&str>, change: Option<&str>) -> String {
        let mut changes = self.get(parent).changes.clone();
        changes.extend(change.map(String::from));
        let (parent, task) = (parent.parse().ok(), task.map(String::from));
        self.commits.push(Commit { parent, task, changes });
        (self.commits.len() - 1).to_string()
    }

    pub fn commit_as_user(&mut self) {
        let change = format!("user{}", self.commits.len());
        self.tip = self.commit(&self.tip.clone(), None, Some(&change));
    }

    fn history(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.tip.parse().ok(), |&at: &usize| self.commits[at].parent)
    }

    pub fn holds(&self, id: &str) -> bool {
        self.history().any(|at| id.parse() == Ok(at))
    }

    pub fn commits_of(&self, task: &str) -> usize {
        self.history().filter(|&at| self.commits[at].task.as_deref() == Some(task)).count()
    }
}
