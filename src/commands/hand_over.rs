//! What `ap merge` and `ap pr` both need before they take a run's work somewhere.

use anyhow::Result;
use ap_core::{Run, Status, Task, TaskStatus};
use ap_git::{Repository, RunBranch};
use ap_view::RunView;

use crate::exit::refusal;
use crate::terminal;

const MOST_NAMED: usize = 10;

pub fn branch_with_work(repo: &Repository, run: &Run) -> Result<RunBranch> {
    let name = run.branch.as_ref().filter(|_| run.tip != run.base);
    let name =
        name.ok_or_else(|| refusal("nothing has landed in this run; `ap report` says why"))?;
    let branch = repo.run_branch(&run.id, name);
    branch.restore(&run.tip)?;
    Ok(branch)
}

pub fn warn_unless_completed(view: RunView) {
    let run = view.run;
    if run.status == Status::Completed {
        return;
    }
    let undone = run.tasks.iter().filter(|task| task.status != TaskStatus::Completed);
    let mut ids: Vec<&str> = undone.map(Task::id).take(MOST_NAMED + 1).collect();
    if let Some(last) = ids.get_mut(MOST_NAMED) {
        *last = "and more";
    }
    let standing = view.standing().label();
    let missing =
        if ids.is_empty() { String::new() } else { format!("; not done: {}", ids.join(", ")) };
    terminal::note(format!(
        "the run has not completed ({standing}{missing}). This is only what has landed, and it has \
         not been accepted as a whole. `ap report` has the details."
    ));
}
