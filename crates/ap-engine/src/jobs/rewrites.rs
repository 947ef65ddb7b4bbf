//! Notices when a gate or a hook, such as a formatter, rewrites the files of the task that it checks.

use std::time::SystemTime;

use ap_core::{Command, CommandResult, Outcome, Snapshot, Task};
use ap_workspaces::Lease;

use super::{Context, Done, implement, inspect};

pub(super) struct RewriteWatch {
    task: String,
    snapshot: Snapshot,
    last_reviewed: Option<Snapshot>,
    /// Only the task's own files are watched. What a gate does to others is not part of the change.
    paths: Vec<String>,
    seen: Vec<Option<(SystemTime, u64)>>,
}

impl RewriteWatch {
    pub(super) fn new(task: &Task) -> Option<Self> {
        let attempt = task.latest()?;
        Some(Self {
            task: task.id().into(),
            snapshot: attempt.snapshot.clone()?,
            last_reviewed: task.last_reviewed().and_then(|earlier| earlier.snapshot.clone()),
            paths: attempt.inspection.files.iter().map(|file| file.path.clone()).collect(),
            seen: Vec::new(),
        })
    }

    pub(super) fn start(&mut self, lease: &Lease) {
        self.seen = self.look(lease);
    }

    fn look(&self, lease: &Lease) -> Vec<Option<(SystemTime, u64)>> {
        let stamp = |path: &String| {
            let file = lease.workspace.files().join(path).symlink_metadata().ok()?;
            Some((file.modified().ok()?, file.len()))
        };
        self.paths.iter().map(stamp).collect()
    }

    /// Pins and inspects the files as they now are, if they differ from the attempt's.
    pub(super) fn rewritten(
        &self,
        cx: &mut Context,
        lease: &Lease,
        results: &[CommandResult],
        commands: &[Command],
    ) -> Done<Option<Outcome>> {
        let Some(by) = results.last().filter(|_| self.look(lease) != self.seen).cloned() else {
            return Ok(None);
        };
        let (shared, old) = (&cx.shared, &self.snapshot);
        let now = lease.workspace.snapshot(&old.base, &shared.pool.left_out())?;
        let tree = shared.repo.overlay(&old.commit, &now.commit, &self.paths)?;
        if tree == old.tree {
            return Ok(None);
        }
        let ap_git::Snapshot { base, commit, tree } = shared.repo.snapshot_of(tree, &old.base)?;
        shared.repo.pin(
            &format!("{}-{}", implement::pin_name(shared, &self.task, cx.job.id), &commit[..8]),
            &commit,
        )?;
        let snapshot = Snapshot { base, commit, tree };
        let inspection =
            inspect::snapshot(shared, &snapshot, self.last_reviewed.as_ref(), commands)?;
        cx.snapshot = Some(snapshot);
        Ok(Some(Outcome::Rewritten { by, inspection }))
    }
}
