//! A plan on its way in, which still knows where in the file each task stands.

use std::collections::{BTreeSet, HashMap, HashSet};

use ap_core::{Plan, TaskId, TaskSpec, limits};

use super::{Format, Imported, steps};

const MAX_FAULTS_SHOWN: usize = 10;
const MAX_NOTICES: usize = 30;

/// Why a text cannot be read by rule, and the byte at which that shows.
#[derive(Debug)]
pub struct Fault {
    pub offset: Option<usize>,
    pub cause: String,
    /// The file is not broken, but only a reader who understands it can tell what it means.
    pub is_unclear: bool,
}

impl Fault {
    pub fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset: Some(offset), ..Self::overall(cause) }
    }

    pub fn overall(cause: impl Into<String>) -> Self {
        Self { offset: None, cause: cause.into(), is_unclear: false }
    }

    /// A plan with too many tasks stays refused, since the Architect could not mend that.
    pub fn unclear(self) -> Self {
        Self { is_unclear: self.cause != too_many_tasks(), ..self }
    }
}

pub struct Draft {
    pub plan: Plan,
    pub format: Format,
    pub notices: Vec<String>,
    offsets: Vec<usize>,
}

impl Draft {
    pub fn new(format: Format) -> Self {
        Self { plan: Plan::default(), format, notices: Vec::new(), offsets: Vec::new() }
    }

    pub fn push(&mut self, task: TaskSpec, offset: usize) -> Result<(), Fault> {
        if self.plan.tasks.len() == limits::TASKS {
            return Err(Fault::at(offset, too_many_tasks()));
        }
        self.plan.tasks.push(task);
        self.offsets.push(offset);
        Ok(())
    }

    /// Where the tasks that are still to do begin.
    pub fn open_offsets(&self) -> impl Iterator<Item = usize> {
        self.plan.tasks.iter().zip(&self.offsets).filter(|(task, _)| !task.done).map(|(_, at)| *at)
    }

    /// Makes each task wait for the one before it.
    pub fn chain(&mut self) {
        let tasks = &mut self.plan.tasks;
        for at in 1..tasks.len() {
            tasks[at].depends_on = vec![tasks[at - 1].id.clone()];
        }
        self.wait_past_done();
    }

    /// A done task holds nothing back, so what follows it must wait for the open tasks before it.
    /// Dependencies must point backwards.
    pub fn wait_past_done(&mut self) {
        let mut open_behind: HashMap<TaskId, BTreeSet<TaskId>> = HashMap::new();
        for task in &mut self.plan.tasks {
            let behind = |id: &TaskId| open_behind.get(id).cloned().unwrap_or([id.clone()].into());
            let mut open: BTreeSet<TaskId> = task.depends_on.iter().flat_map(behind).collect();
            if task.done {
                open_behind.insert(task.id.clone(), open);
            } else {
                task.depends_on.iter().for_each(|id| drop(open.take(id)));
                task.depends_on.extend(open);
            }
        }
    }

    /// Other tools let a task be deleted while others still name it.
    pub fn drop_unknown_dependencies(&mut self) {
        let ids: HashSet<TaskId> = self.plan.tasks.iter().map(|task| task.id.clone()).collect();
        for task in &mut self.plan.tasks {
            let id = &task.id;
            for unknown in task.depends_on.extract_if(.., |needed| !ids.contains(needed)) {
                self.notices.push(format!(
                    "task {id:?} depends on {unknown:?}, which is not in the plan; the dependency \
                     is dropped"
                ));
            }
        }
    }

    pub fn finish(mut self) -> Result<Imported, Fault> {
        let faults = ap_core::faults(&self.plan.tasks);
        if let Some(first) = faults.first() {
            let offset = self.blamed(first);
            let cause = at_most(MAX_FAULTS_SHOWN, faults).join("; ");
            return Err(Fault { offset, ..Fault::overall(cause) });
        }
        if self.format != Format::Native {
            for task in self.plan.tasks.iter_mut().filter(|task| !task.done) {
                task.verify_only |= steps::only_verifies(task);
            }
        }
        let notices = at_most(MAX_NOTICES, self.notices);
        Ok(Imported { plan: self.plan, format: self.format, notices })
    }

    /// Where the task that a fault names first stands. Of two with one id, it is the later.
    fn blamed(&self, fault: &str) -> Option<usize> {
        let quoted = fault.find('"').map(|at| &fault[at..]);
        let named = |task: &TaskSpec| match quoted {
            Some(quoted) => quoted.starts_with(&format!("{:?}", task.id)),
            None => fault.contains(&format!(": {} ->", task.id)),
        };
        self.plan.tasks.iter().rposition(named).map(|at| self.offsets[at])
    }
}

pub fn too_many_tasks() -> String {
    format!("a plan has at most {} tasks; split it", limits::TASKS)
}

fn at_most(limit: usize, mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > limit {
        let more = lines.split_off(limit).len();
        lines.push(format!("and {more} more"));
    }
    lines
}

/// The paragraphs that are not empty, as one text.
pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<String> = parts.into_iter().filter(|part| !part.trim().is_empty()).collect();
    parts.iter().map(|part| part.trim()).collect::<Vec<_>>().join("\n\n")
}

/// `items` in their order, each once.
pub fn distinct(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
