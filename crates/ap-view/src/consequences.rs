//! What follows from the answers that leave work undone by the run, to be said before they are given.

use ap_core::{Action, Planning, Purpose, Run, Subject, TaskId, TaskStatus};

use crate::words::counted;

const MOST_NAMED: usize = 5;

/// `None` for an answer that needs no confirmation.
pub fn consequence(run: &Run, subject: &Subject, action: Action) -> Option<String> {
    match (action, subject, &run.planning) {
        (Action::Done, Subject::Task { task }, _) => Some(of_done(run, task)),
        (Action::Skip, Subject::Task { task }, _) => Some(of_skip(run, std::slice::from_ref(task))),
        (
            Action::Skip,
            Subject::Planning,
            Some(Planning { purpose: Purpose::Replan { tasks }, .. }),
        ) => Some(of_skip(run, tasks)),
        (Action::Skip, Subject::Planning, Some(Planning { purpose: Purpose::Revision, .. })) => {
            Some("The revision is withdrawn, and the run is as it was before.".into())
        }
        (Action::Skip, Subject::Survey, _) => {
            Some("The run goes on without the rest of the survey.".into())
        }
        _ => None,
    }
}

fn of_done(run: &Run, task: &TaskId) -> String {
    let branch = run.branch.as_deref().unwrap_or_default();
    let later = match dependents(run, std::slice::from_ref(task)) {
        Some(later) => format!("Then {later} will be built on whatever is on that branch."),
        None => "No other task waits for it.".into(),
    };
    format!(
        "If you worked on it with `ap open`, those files go through the gates and land unreviewed. \
         Otherwise it counts as completed for good and none of its attempts lands, so commit your \
         work to `{branch}` first. {later}"
    )
}

fn of_skip(run: &Run, tasks: &[TaskId]) -> String {
    let skipped = tasks.iter().filter_map(|id| run.task(id)).map(|task| &task.spec.title);
    let later = match dependents(run, tasks) {
        Some(later) => format!("This blocks {later}."),
        None => "No other task is blocked by that.".into(),
    };
    format!(
        "{} will not be built, so the run ends with work undone unless you retry later. {later}",
        named(skipped.collect())
    )
}

/// The unfinished tasks that need any of `tasks`, directly or not, as `2 tasks ("A", "B")`.
fn dependents(run: &Run, tasks: &[TaskId]) -> Option<String> {
    let graph = run.graph();
    let is_given = |at: usize| tasks.contains(&run.tasks[at].spec.id);
    let mut needs_them = vec![false; run.tasks.len()];
    for &at in graph.order() {
        needs_them[at] = run.tasks[at].status != TaskStatus::Completed
            && graph.dependencies(at).iter().any(|&below| is_given(below) || needs_them[below]);
    }
    let later = run.tasks.iter().zip(needs_them).filter(|&(_, needs_them)| needs_them);
    let titles: Vec<_> = later.map(|(task, _)| &task.spec.title).collect();
    (!titles.is_empty()).then(|| format!("{} ({})", counted(titles.len(), "task"), named(titles)))
}

pub(crate) fn named(titles: Vec<&String>) -> String {
    let few: Vec<_> = titles.iter().take(MOST_NAMED).map(|title| format!("\"{title}\"")).collect();
    match titles.len() - few.len() {
        0 => few.join(", "),
        more => format!("{} and {more} more", few.join(", ")),
    }
}
