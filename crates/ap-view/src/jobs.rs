//! What each kind of job is called.

use ap_core::{Job, Role, Run, Work};

use crate::words::{capitalized, counted};

/// Who does a job. One without a role is done by the runner itself, with no agent.
pub fn actor(role: Option<Role>) -> String {
    role.map_or("Runner".into(), |role| capitalized(role.name()))
}

/// What a job works on: the title of its task, or else what it does for the whole run.
pub fn subject(run: &Run, work: &Work) -> String {
    match work {
        Work::Implement { task }
        | Work::TakeIn { task }
        | Work::Check { task }
        | Work::TestOldCode { task }
        | Work::Review { task, .. } => run.task(task).map_or(task, |task| &task.spec.title).clone(),
        Work::Survey { aspect } => format!("Surveying: {aspect}"),
        Work::Plan => "Writing the plan".into(),
        Work::FindCommands => "Finding out how the project is built and tested".into(),
        Work::Prepare => "Trying the gates on the starting commit".into(),
        Work::TimeFinalGates => "Timing the final gates".into(),
        Work::TrySetup { .. } => "Finding out why setup failed".into(),
        Work::TryGates { .. } => "Trying a failed gate without the change".into(),
        Work::Stack { tasks } => format!("Preparing {} to land", counted(tasks.len(), "task")),
        Work::Gate { depth } => format!("Testing {} before landing", counted(*depth, "task")),
        Work::Replay => "Rewriting the branch and testing it".into(),
        Work::Land => "Moving the branch".into(),
        Work::Verify => "Verifying the whole result".into(),
        Work::Audit => "Reading the result against the goal".into(),
        Work::Deliver => "Handing the branch over".into(),
    }
}

/// Whether the job is the task's own, or is the merge queue testing it.
pub fn works_on(run: &Run, job: &Job, task: &str) -> bool {
    match job.work() {
        Work::Gate { .. } => run.batch.as_ref().is_some_and(|batch| batch.holds(task)),
        work => work.task() == Some(task),
    }
}
