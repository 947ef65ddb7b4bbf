//! What the task trackers share: each task has a status, and names the tasks that it needs.

use std::collections::{HashMap, HashSet};

use ap_core::{Graph, TaskId, TaskSpec, limits};

use super::draft::{Draft, Fault, distinct};

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Open,
    Done,
    Cancelled,
    Deferred,
}

impl Status {
    /// `None` for a word that is not known. Taken for open, it would have finished work done again.
    pub fn named(word: &str) -> Option<Self> {
        let word: String = word.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        match word.as_str() {
            "done" | "completed" | "complete" | "closed" => Some(Self::Done),
            "cancelled" | "canceled" | "wontdo" | "wontfix" => Some(Self::Cancelled),
            "deferred" | "draft" | "onhold" | "icebox" => Some(Self::Deferred),
            "open" | "pending" | "todo" | "notstarted" | "ready" | "inprogress" | "review"
            | "inreview" | "blocked" => Some(Self::Open),
            _ => None,
        }
    }
}

pub struct Entry {
    pub task: TaskSpec,
    pub status: Status,
    /// The tasks that it waits for because of its subtasks or its parent.
    pub implied: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub offset: usize,
}

impl Entry {
    pub fn new(task: TaskSpec, status: Status, offset: usize) -> Self {
        Self { task, status, implied: Vec::new(), parent: None, offset }
    }

    /// A tracker holds years of finished work, of which a run needs only the names.
    pub fn without_history(self) -> Self {
        match self.status {
            Status::Done => Self { task: TaskSpec::new(self.task.id, self.task.title), ..self },
            _ => self,
        }
    }
}

/// Adds what can run and what is done, and gives a notice of the rest.
pub fn add(draft: &mut Draft, mut entries: Vec<Entry>) -> Result<(), Fault> {
    join_families(&mut entries);
    if entries.len() > limits::TASKS {
        let done = entries.extract_if(.., |entry| entry.status == Status::Done);
        let done: HashSet<TaskId> = done.map(|entry| entry.task.id).collect();
        for entry in &mut entries {
            entry.task.depends_on.retain(|id| !done.contains(id));
            entry.implied.retain(|id| !done.contains(id));
        }
        draft.notices.push(format!("the tasks that are done are left out ({})", done.len()));
    }
    let held_back = held_back(&entries);
    let mut implied = Vec::new();
    for (at, entry) in entries.into_iter().enumerate() {
        let why_not = match entry.status {
            Status::Cancelled => "is cancelled",
            Status::Deferred => "is deferred",
            _ if held_back.contains(&at) => "waits for a deferred task",
            status => {
                implied.push(entry.implied);
                draft
                    .push(TaskSpec { done: status == Status::Done, ..entry.task }, entry.offset)?;
                continue;
            }
        };
        draft.notices.push(format!("task {:?} {why_not}, and is left out", entry.task.id));
    }
    add_implied(draft, implied);
    draft.drop_unknown_dependencies();
    Ok(())
}

/// A parent's work is in its children. They wait for what it waits for, and it then checks the whole.
fn join_families(entries: &mut [Entry]) {
    let places: HashMap<TaskId, usize> =
        entries.iter().enumerate().map(|(at, entry)| (entry.task.id.clone(), at)).collect();
    for child in 0..entries.len() {
        let parent = entries[child].parent.as_ref().and_then(|id| places.get(id));
        let Some(Ok([child, parent])) = parent.map(|&at| entries.get_disjoint_mut([child, at]))
        else {
            continue;
        };
        let is_open = child.status == Status::Open;
        match parent.status {
            Status::Cancelled | Status::Deferred if is_open => child.status = parent.status,
            Status::Open if !child.task.depends_on.contains(&parent.task.id) => {
                parent.task.verify_only = true;
                if is_open && !parent.task.depends_on.contains(&child.task.id) {
                    child.implied.extend(parent.task.depends_on.iter().cloned());
                    parent.implied.push(child.task.id.clone());
                }
            }
            _ => {}
        }
    }
}

/// The positions of the open tasks that need a deferred one, directly or not.
fn held_back(entries: &[Entry]) -> HashSet<usize> {
    let mut dependents: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, entry) in entries.iter().enumerate().filter(|(_, e)| e.status == Status::Open) {
        for id in entry.task.depends_on.iter().chain(&entry.implied) {
            dependents.entry(id).or_default().push(at);
        }
    }
    let mut next: Vec<&Entry> = entries.iter().filter(|e| e.status == Status::Deferred).collect();
    let mut held = HashSet::new();
    while let Some(entry) = next.pop() {
        let waiting = dependents.remove(entry.task.id.as_str()).unwrap_or_default();
        next.extend(waiting.into_iter().filter(|&at| held.insert(at)).map(|at| &entries[at]));
    }
    held
}

/// Subtasks of two tasks may wait for each other in turn, which whole tasks cannot.
fn add_implied(draft: &mut Draft, implied: Vec<Vec<TaskId>>) {
    if implied.iter().all(Vec::is_empty) {
        return;
    }
    let mut tasks = draft.plan.tasks.clone();
    for (task, implied) in tasks.iter_mut().zip(implied) {
        task.depends_on = distinct(task.depends_on.drain(..).chain(implied));
    }
    if Graph::new(&tasks).cycle().is_none() {
        draft.plan.tasks = tasks;
    } else {
        let notice =
            "dependencies between subtasks would make tasks wait for each other, and are dropped";
        draft.notices.push(notice.into());
    }
}
