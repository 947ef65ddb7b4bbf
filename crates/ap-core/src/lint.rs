//! What makes a plan unusable, and what only makes it weak.

use std::collections::{HashMap, HashSet};

use crate::plan::bare_path;
use crate::{Graph, Plan, TaskSpec, limits};

/// Why these tasks cannot be run. Each fault is one sentence, for a user or the Architect.
pub fn faults(tasks: &[TaskSpec]) -> Vec<String> {
    if tasks.is_empty() {
        return vec!["the plan has no tasks".into()];
    }
    if tasks.len() > limits::TASKS {
        let (count, limit) = (tasks.len(), limits::TASKS);
        return vec![format!("the plan has {count} tasks; the limit is {limit}, so split it")];
    }
    let ids: HashSet<&str> = tasks.iter().map(|task| task.id.as_str()).collect();
    let mut seen = HashSet::new();
    let mut faults = Vec::new();
    for task in tasks {
        let id = &task.id;
        if !is_valid_id(id) {
            faults.push(format!(
                "the id {id:?} is not usable: give 1 to {} letters or digits, with \"-\", \"_\" or \
                 a single \".\" between them, and no \".lock\" at the end",
                limits::TASK_ID_CHARS
            ));
        }
        // Some file systems cannot tell two names apart by case.
        if !seen.insert(id.to_lowercase()) {
            faults.push(format!("the id {id:?} is used twice"));
        }
        if task.title.trim().is_empty() {
            faults.push(format!("task {id:?} has no title"));
        }
        for unknown in task.depends_on.iter().filter(|needed| !ids.contains(needed.as_str())) {
            faults.push(format!("task {id:?} depends on {unknown:?}, which is not in the plan"));
        }
    }
    if let Some(cycle) = Graph::new(tasks).cycle() {
        let chain: Vec<&str> = cycle.iter().map(|&task| tasks[task].id.as_str()).collect();
        faults.push(format!("the dependencies form a cycle: {}", chain.join(" -> ")));
    }
    faults
}

/// Ids end up in file names, refs and commit trailers.
fn is_valid_id(id: &str) -> bool {
    id.starts_with(char::is_alphanumeric)
        && id.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
        && id.chars().count() <= limits::TASK_ID_CHARS
        && !id.contains("..")
        && !id.ends_with('.')
        && !id.ends_with(".lock")
}

/// What a better plan would mend. `absent` lists the `read_first` files that the repository lacks.
pub fn weaknesses(plan: &Plan, absent: &[String]) -> Vec<String> {
    let (ancestry, owners) = (Graph::new(&plan.tasks).ancestry(), Owners::new(&plan.tasks));
    let absent: HashSet<&String> = absent.iter().collect();
    let mut weaknesses = Vec::new();
    for (at, task) in plan.tasks.iter().enumerate().filter(|(_, task)| task.delegate && !task.done)
    {
        let id = &task.id;
        if task.criteria.is_empty() && task.checks.is_empty() && !task.verify_only {
            weaknesses.push(format!("task {id:?} has neither criteria nor checks"));
        }
        for file in task.read_first.iter().filter(|file| absent.contains(file)) {
            if !owners.of(file).any(|owner| ancestry.needs(at, owner)) {
                weaknesses.push(format!(
                    "task {id:?} reads {file:?} first, but it does not exist and none of the \
                     task's dependencies lists it in `files`"
                ));
            }
        }
    }
    weaknesses
}

/// Pairs of tasks that list the same file although neither waits for the other.
pub fn unordered_overlaps(tasks: &[TaskSpec]) -> impl Iterator<Item = (&TaskSpec, &TaskSpec)> {
    let (ancestry, owners) = (Graph::new(tasks).ancestry(), Owners::new(tasks));
    let mut seen = HashSet::new();
    tasks.iter().enumerate().flat_map(move |(at, task)| {
        let others =
            task.files.iter().flat_map(|file| owners.of(file)).filter(|&other| other != at);
        let unordered = others.filter(|&o| !ancestry.needs(at, o) && !ancestry.needs(o, at));
        let pairs = unordered.map(|other| (at.min(other), at.max(other)));
        let new = pairs.filter(|&pair| seen.insert(pair));
        new.map(|(first, second)| (&tasks[first], &tasks[second])).collect::<Vec<_>>()
    })
}

/// For each path in some task's `files`, the tasks that list it.
struct Owners<'a>(HashMap<&'a str, Vec<usize>>);

impl<'a> Owners<'a> {
    fn new(tasks: &'a [TaskSpec]) -> Self {
        let mut owners: HashMap<_, Vec<_>> = HashMap::new();
        for (at, task) in tasks.iter().enumerate() {
            task.files.iter().for_each(|file| owners.entry(bare_path(file)).or_default().push(at));
        }
        Self(owners)
    }

    /// The tasks that list `path` or a folder above it.
    fn of(&self, path: &str) -> impl Iterator<Item = usize> {
        let path = bare_path(path);
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([path]).filter_map(|listed| self.0.get(listed)).flatten().copied()
    }
}
