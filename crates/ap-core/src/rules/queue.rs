//! The merge queue: stack, gate the top, bisect on failure, land.

use super::Step;
use crate::command::blocking;
use crate::{
    Batch, CommandResult, Conflict, Rejection, Snapshot, Stacked, TaskId, TimelineEvent, Work,
};

impl Step<'_> {
    pub(super) fn stacked(
        &mut self,
        order: &[TaskId],
        base: String,
        mut entries: Vec<Stacked>,
        conflicts: Vec<Conflict>,
    ) {
        self.adopt(base.clone());
        // Above the bottom entry a conflict may be with a task that never lands, so it waits.
        let bottom =
            entries.first().and_then(|entry| order.iter().position(|id| *id == entry.task));
        let on_tip = &order[..bottom.unwrap_or(order.len())];
        // Commits that land again keep their order, since a later one may need an earlier one.
        if !self.run.relanding.is_empty() {
            entries
                .truncate(entries.iter().zip(order).take_while(|(it, id)| it.task == **id).count());
        }
        let on_tip =
            if self.run.relanding.is_empty() { on_tip } else { &on_tip[..on_tip.len().min(1)] };
        for conflict in conflicts.into_iter().filter(|conflict| on_tip.contains(&conflict.task)) {
            self.clashed(&conflict.task, Rejection::Conflict { files: conflict.files });
        }
        if entries.is_empty() {
            return;
        }
        let height = entries.len();
        self.run.batch = Some(Batch {
            base,
            entries,
            passed: 0,
            passing: Vec::new(),
            still_failing: Vec::new(),
            failed: None,
        });
        if self.run.commands_for(&Work::Gate { depth: height }).is_empty() {
            self.gated(height, &[]);
        } else if let Some((depth, results)) = (1..=height).rev().find_map(|d| self.known_pass(d)) {
            self.gated(depth, &results);
        }
    }

    pub(super) fn adopt(&mut self, tip: String) {
        if self.run.tip != tip {
            self.record(TimelineEvent::UserCommitsAdopted);
            (self.run.tip, self.run.is_tip_ungated) = (tip, true);
        }
    }

    /// A task's own results, when stacking left its tree as it was.
    fn known_pass(&self, depth: usize) -> Option<(usize, Vec<CommandResult>)> {
        let entry = self.run.batch.as_ref()?.entries.get(depth - 1)?;
        let commands = self.run.commands_for(&Work::Gate { depth });
        let mut results = self.run.task(&entry.task)?.pass_on(&entry.tree, &commands)?;
        self.compare_with_old_failures(&Work::Gate { depth }, &mut results);
        blocking(&results).is_empty().then_some((depth, results))
    }

    fn clashed(&mut self, task: &str, rejection: Rejection) {
        let Some(at) = self.position(task) else { return };
        // On outdated work nothing is charged, which `reject` sees to.
        if !self.is_on_outdated_work(at) && !self.run.tasks[at].must_go_alone() {
            self.run.tasks[at].clashes += 1;
            self.refund(at);
        }
        self.reject(at, rejection);
    }

    pub(super) fn gated(&mut self, depth: usize, results: &[CommandResult]) {
        let Some(batch) = &mut self.run.batch else { return };
        let failures = blocking(results);
        if failures.is_empty() {
            return batch.record_pass(depth, results);
        }
        let Some(culprit) = batch.record_failure(depth) else { return };
        self.run.batch.take_if(|batch| batch.entries.is_empty());
        self.clashed(&culprit, Rejection::FailedTogether { failures });
    }

    pub(super) fn landed(&mut self) {
        let Some(batch) = self.run.batch.take() else { return };
        self.run.tip = batch.commit_at(batch.entries.len()).into();
        self.run.failing_gates.retain(|gate| !batch.passing.contains(gate));
        // A test that has been mended has to stay so.
        for failure in batch.still_failing {
            if self.run.failing_gates.contains(&failure.command) && failure.is_comparable() {
                self.run.note_old_failure(failure);
            }
        }
        self.run.is_tip_ungated = false;
        let mut below = batch.base;
        for entry in batch.entries {
            let base = std::mem::replace(&mut below, entry.commit.clone());
            let Some(at) = self.position(&entry.task) else { continue };
            self.relanded(at, Snapshot { base, commit: entry.commit.clone(), tree: entry.tree });
            if self.run.tasks[at].latest().is_some_and(|it| it.inspection.files.is_empty()) {
                self.complete(at, None, TimelineEvent::VerifiedWithoutChange);
            } else if entry.adds_nothing {
                self.complete(at, None, TimelineEvent::AlreadyLanded);
            } else {
                let event = TimelineEvent::Landed { commit: entry.commit.clone() };
                self.complete(at, Some(entry.commit), event);
            }
        }
    }

    /// Forgets a batch or a replay that has not begun to land. Its tasks stay in the queue.
    pub(super) fn unstack(&mut self) {
        if !self.run.is_moving_branch() {
            self.forget_replay();
            self.run.batch = None;
            self.drop_jobs(Work::is_queue);
        }
    }
}
