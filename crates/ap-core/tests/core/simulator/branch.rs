//! A model of git. A tree is the set of changes that it holds.

use std::collections::BTreeSet;

use ap_core::TaskId;

#[derive(Clone, Default)]
pub struct Commit {
    parent: Option<usize>,
    pub task: Option<TaskId>,
    /// Its own change, and all that its tree holds.
    pub change: Option<String>,
    pub changes: BTreeSet<String>,
}

/// A commit's id is its position.
pub struct Branch {
    commits: Vec<Commit>,
    pub tip: String,
    /// The tip of the branch on which the run began.
    pub main: String,
}

impl Branch {
    pub fn new() -> Self {
        Self { commits: vec![Commit::default()], tip: "0".into(), main: "0".into() }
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
        self.commits.push(Commit { parent, task, change: change.map(String::from), changes });
        (self.commits.len() - 1).to_string()
    }

    pub fn commit_as_user(&mut self) {
        let change = format!("user{}", self.commits.len());
        self.tip = self.commit(&self.tip.clone(), None, Some(&change));
    }

    pub fn commit_to_main(&mut self) {
        let change = format!("teammate{}", self.commits.len());
        self.main = self.commit(&self.main.clone(), None, Some(&change));
    }

    /// Says whether it could, which takes a fast-forward.
    pub fn merge_into_main(&mut self) -> bool {
        let can = self.holds(&self.main);
        if can {
            self.main.clone_from(&self.tip);
        }
        can
    }

    pub fn parent_of(&self, id: &str) -> String {
        self.get(id).parent.unwrap().to_string()
    }

    /// The commits of the branch that `other` lacks, oldest first.
    pub fn commits_beyond(&self, other: &str) -> Vec<String> {
        let ids = self.history().map(|at| at.to_string());
        let mut beyond: Vec<String> = ids.take_while(|id| !self.leads_to(other, id)).collect();
        beyond.reverse();
        beyond
    }

    fn history(&self) -> impl Iterator<Item = usize> {
        self.history_of(&self.tip)
    }

    fn history_of(&self, id: &str) -> impl Iterator<Item = usize> {
        std::iter::successors(id.parse().ok(), |&at: &usize| self.commits[at].parent)
    }

    pub fn leads_to(&self, id: &str, ancestor: &str) -> bool {
        self.history_of(id).any(|at| ancestor.parse() == Ok(at))
    }

    pub fn holds(&self, id: &str) -> bool {
        self.leads_to(&self.tip, id)
    }

    pub fn commits_of(&self, task: &str) -> usize {
        self.history().filter(|&at| self.commits[at].task.as_deref() == Some(task)).count()
    }
}
