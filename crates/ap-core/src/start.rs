//! The commit on which each job starts.

use serde::{Deserialize, Serialize};

use crate::{Run, Snapshot, Work, is_default};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StartingPoint {
    pub commit: String,
    /// An attempt's files, which lie uncommitted on top: those to judge, or those to go on from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Option<Snapshot>,
}

impl StartingPoint {
    fn at(commit: &str) -> Self {
        Self { commit: commit.into(), files: None }
    }
}

pub(crate) fn starting_point(run: &Run, work: &Work) -> StartingPoint {
    let task = work.task().and_then(|id| run.task(id));
    let snapshot = task.and_then(|task| task.latest()?.snapshot.as_ref());
    match (work, snapshot, &run.batch) {
        (Work::Survey { .. } | Work::Prepare, ..) => StartingPoint::at(&run.base),
        (Work::TrySetup { commit }, ..) => StartingPoint::at(commit),
        (Work::Implement { .. }, ..) => StartingPoint {
            files: task.and_then(|task| task.carry.clone()),
            ..StartingPoint::at(&run.tip)
        },
        (_, Some(files), _) => {
            StartingPoint { files: Some(files.clone()), ..StartingPoint::at(&files.base) }
        }
        (Work::Gate { depth }, _, Some(batch)) => StartingPoint::at(batch.commit_at(*depth)),
        _ => StartingPoint::at(&run.tip),
    }
}
