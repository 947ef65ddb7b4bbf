//! Taking in the files that the user has written for a task.

use ap_core::{Flag, Outcome, Run, Task, Work};

use super::implement::pin_name;
use super::{JobBody, SharedResources, boxed, in_core, inspect};

pub(super) fn body(shared: &SharedResources, run: &Run, task: &Task) -> Option<JobBody> {
    let (branch, attempt) = (shared.branch(run)?, task.latest()?);
    let (files, report) = (attempt.snapshot.clone()?, attempt.report.clone()?);
    let commands = run.commands_for(&Work::Check { task: task.spec.id.clone() });
    let (id, tip) = (task.spec.id.clone(), run.tip.clone());
    boxed(move |cx| {
        let (shared, tip) = (cx.shared.clone(), branch.with_additions(&tip)?);
        let carried = shared.repo.carry(&files.base, &files.commit, &tip)?;
        let files = in_core(&shared.repo.snapshot_of(carried.tree, &tip)?);
        // A job's number is used again if its runner died before it had saved.
        let pin = format!("{}-{}", pin_name(&shared, &id, cx.job.id), files.commit);
        shared.repo.pin(&pin, &files.commit)?;
        let mut inspection = inspect::snapshot(&shared, &files, None, &commands)?;
        // Some conflicts, such as an edit to a deleted file, leave no marker for the screen to find.
        for file in carried.conflicts {
            inspection.violations.retain(|flag| flag.file != file);
            let problem = "it conflicts with work that has landed meanwhile".into();
            inspection.violations.push(Flag { file, line: None, problem });
        }
        cx.snapshot = Some(files);
        Ok(Outcome::Implemented { report, inspection })
    })
}
