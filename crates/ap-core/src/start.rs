//! The commit on which each job starts.

use serde::{Deserialize, Serialize};

use crate::{Run, Snapshot, Task, Work, is_default};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StartingPoint {
    pub commit: String,
    /// The changes of tasks that have not landed, to be put on `commit` in this order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unlanded: Vec<Snapshot>,
    /// An attempt's files, which lie uncommitted on top: those to judge, or those to go on from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Option<Snapshot>,
}

impl StartingPoint {
    fn at(commit: &str) -> Self {
        Self { commit: commit.into(), ..Self::default() }
    }

    fn on_top_of<'a>(run: &Run, tasks: impl IntoIterator<Item = &'a Task>) -> Self {
        let unlanded = tasks.into_iter().filter_map(Task::gated_files).cloned().collect();
        Self { unlanded, ..Self::at(&run.tip) }
    }
}

pub(crate) fn starting_point(run: &Run, work: &Work) -> StartingPoint {
    let task = work.task().and_then(|id| run.task(id));
    let snapshot = task.and_then(|task| task.latest()?.snapshot.as_ref());
    match (work, snapshot, &run.batch) {
        (Work::Survey { .. } | Work::Prepare, ..) => StartingPoint::at(&run.base),
        (Work::TrySetup { commit } | Work::TryGates { commit, .. }, ..) => {
            StartingPoint::at(commit)
        }
        (Work::Implement { .. }, ..) => StartingPoint {
            files: task.and_then(|task| task.carry.clone()),
            ..StartingPoint::on_top_of(
                run,
                task.into_iter().flat_map(|task| run.unlanded_below(task)),
            )
        },
        (Work::Audit, ..) => {
            StartingPoint::on_top_of(run, run.graph().order().iter().map(|&at| &run.tasks[at]))
        }
        (_, Some(files), _) => {
            StartingPoint { files: Some(files.clone()), ..StartingPoint::at(&files.base) }
        }
        (Work::Gate { depth }, _, Some(batch)) => StartingPoint::at(batch.commit_at(*depth)),
        _ => StartingPoint::at(&run.tip),
    }
}
