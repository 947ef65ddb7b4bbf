//! What makes a plan unusable, and what only makes it weak.

use std::collections::HashSet;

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
                 a single \".\" between them",
                limits::TASK_ID_CHARS
            ));
        }
        if !seen.insert(id) {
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
}

/// What a better plan would mend. `absent` lists the `read_first` files that the repository lacks.
pub fn weaknesses(plan: &Plan, absent: &[String]) -> Vec<String> {
    let graph = Graph::new(&plan.tasks);
    let mut weaknesses = Vec::new();
    for (at, task) in plan.tasks.iter().enumerate().filter(|(_, task)| task.delegate && !task.done)
    {
        let id = &task.id;
        if task.criteria.is_empty() && task.checks.is_empty() && !task.verify_only {
            weaknesses.push(format!("task {id:?} has neither criteria nor checks"));
        }
        for file in task.read_first.iter().filter(|file| absent.contains(file)) {
            let mut earlier = plan.tasks.iter().zip(graph.ancestors(at));
            if !earlier.any(|(other, needed)| needed && other.covers(file)) {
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
    let graph = Graph::new(tasks);
    let order = graph.order().to_vec();
    (0..order.len()).flat_map(move |rank| {
        let later = &tasks[order[rank]];
        let needed = graph.ancestors(order[rank]);
        let unordered = order[..rank].iter().filter(|&&earlier| !needed[earlier]);
        let overlapping = unordered.map(|&earlier| &tasks[earlier]).filter(|t| t.overlaps(later));
        overlapping.map(|earlier| (earlier, later)).collect::<Vec<_>>()
    })
}
