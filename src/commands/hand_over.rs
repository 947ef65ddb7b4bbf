//! What `ap merge` and `ap pr` both say when they take a run's work somewhere.

use ap_core::{Status, Task, TaskStatus};
use ap_view::RunView;

use crate::terminal;

const MOST_NAMED: usize = 10;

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
