//! The model of a sync or a drop, and what must hold once the branch has moved.

use ap_core::*;

use super::world::World;
use crate::support::{change, result};

impl World {
    pub fn replay(&mut self, run: &Run) -> Replay {
        let rewrite = run.rewrite.as_ref().unwrap();
        let from = self.branch.tip.clone();
        // A drop leaves alone what the user has merged.
        let unmerged = self.branch.commits_beyond(&self.branch.main);
        let shared = unmerged.first().map_or(from.clone(), |first| self.branch.parent_of(first));
        let base = if rewrite.onto.is_some() { self.branch.main.clone() } else { shared };
        let mut replay = Replay { top: base.clone(), from, base, ..Replay::default() };
        replay.base_holds_code = self.dice.percent(80);
        let mut has_conflict = false;
        for id in self.branch.commits_beyond(&replay.base) {
            let old = self.branch.get(&id).clone();
            if old.task.as_ref().is_some_and(|task| rewrite.dropping.contains(task)) {
                replay.dropped_commits.push(id);
                continue;
            }
            let parent = self.branch.parent_of(&id);
            let stays = parent == replay.top;
            has_conflict |= !stays && self.dice.percent(20);
            let copy = (!has_conflict).then(|| match stays {
                true => id.clone(),
                false => {
                    self.branch.commit(&replay.top, old.task.as_deref(), old.change.as_deref())
                }
            });
            let on_top = |commit: String| Snapshot {
                base: replay.top.clone(),
                tree: self.branch.tree(&commit),
                commit,
            };
            let copy = copy.map(on_top);
            replay.top = copy.as_ref().map_or(replay.top, |copy| copy.commit.clone());
            let original = Snapshot { base: parent, tree: self.branch.tree(&id), commit: id };
            let (subject, files) = ("A commit".into(), change("").files);
            replay.commits.push(Replayed { original, subject, files, copy });
        }
        if replay.base != run.base {
            let mut baseline = self.run_gates(run, &replay.base);
            for failed in baseline.iter_mut().filter(|result| !result.passed()) {
                failed.tests.take_if(|_| self.dice.percent(30));
                self.failed_without_change.insert(failed.command.clone());
            }
            replay.baseline = Some(baseline);
        }
        if replay.top != replay.base {
            replay.results = self.run_gates(run, &replay.top);
        }
        replay
    }

    fn run_gates(&mut self, run: &Run, commit: &str) -> Vec<CommandResult> {
        let run_one = |command: &Command| {
            let passes = !self.dice.percent(self.failures);
            self.passes.extend(passes.then(|| (self.branch.tree(commit), command.line.clone())));
            result(command, passes)
        };
        run.commands_for(&Work::Replay).iter().map(run_one).collect()
    }

    pub fn replace(&mut self, replay: &Replay) -> Outcome {
        if self.branch.tip == replay.from {
            self.branch.tip.clone_from(&replay.top);
        }
        let is_grown =
            self.branch.holds(&replay.from) && !self.branch.leads_to(&replay.top, &replay.from);
        if self.branch.holds(&replay.top) && !is_grown {
            Outcome::Landed
        } else {
            Outcome::BranchMoved
        }
    }
}

/// Checked when the run has recorded that its branch was replaced, as `rewrite` asked.
pub fn only_what_was_asked_is_gone(run: &Run, rewrite: &Rewrite, world: &World) {
    let (replay, branch) = (rewrite.replay.as_ref().unwrap(), &world.branch);
    assert!(branch.holds(&run.tip) && branch.leads_to(&run.tip, &run.base));
    for task in &rewrite.dropping {
        assert!(run.task(task).is_none() && branch.commits_of(task) == 0, "{task} is still there");
    }
    let waiting = run.tasks.iter().filter_map(|task| task.earlier_commit.as_ref());
    let accounted = Vec::from_iter(waiting.chain(&replay.dropped_commits));
    for change in branch.get(&replay.from).changes.difference(&branch.get(&run.tip).changes) {
        let holds_it = |commit: &&String| branch.get(commit).change.as_ref() == Some(change);
        assert!(accounted.iter().any(holds_it), "{change} is lost");
    }
    // New commits get onto the branch only with gates that pass, or that fail without them too.
    if replay.commits.iter().any(|it| it.copy.iter().any(|copy| *copy != it.original)) {
        for Command { line, .. } in run.commands_for(&Work::Replay) {
            let was_run = replay.results.iter().any(|result| result.command == line);
            let passed = world.passes.contains(&(branch.tree(&run.tip), line.clone()));
            assert!(
                !was_run || passed || world.failed_without_change.contains(&line),
                "`{line}` fails"
            );
        }
    }
}
