//! `ap sync` and `ap drop`: from the request to a branch that has moved, and the work that then has
//! to land again.

use super::Step;
use super::steering::LANDING;
use crate::command::is_hook;
use crate::{
    Action, Amendment, Attempt, CommandResult, Dependents, FreshStart, Inspection, Reason, Replay,
    Replayed, Rewrite, Snapshot, Stage, Status, Subject, Task, TaskId, TaskSpec, TaskStatus,
    TimelineEvent,
};

const NOTHING_BUILT: &str = "the run ended before it built anything; `ap setup` starts a new one";
const MOST_NAMED: usize = 20;

impl Step<'_> {
    pub(super) fn sync(&mut self, onto: String) -> Result<(), String> {
        self.require_rewritable()?;
        self.take_up_again();
        self.begin_rewrite(Some(onto), Vec::new());
        Ok(())
    }

    pub(super) fn drop_task(
        &mut self,
        id: &str,
        dependents: Option<Dependents>,
    ) -> Result<(), String> {
        let run = &*self.run;
        let task =
            run.task(id).ok_or(format!("there is no task {id:?}; `ap status` lists them"))?;
        if run.open_revision.is_some() {
            return Err(
                "a revision waits for its plan or your approval; drop the task after that".into()
            );
        }
        if !run.is_finished() {
            run.require_open_plan()?;
        }
        self.require_rewritable()?;
        let needing: Vec<TaskId> =
            run.dependents_of(id).into_iter().map(|task| task.spec.id.clone()).collect();
        if !needing.is_empty() && dependents.is_none() {
            return Err(format!(
                "{id} is needed by {}. Drop all of them with --with-dependents, or keep the others \
                 with --keep-dependents",
                first_few(&needing)
            ));
        }
        let mut dropping = vec![task.spec.id.clone()];
        dropping.extend(needing.into_iter().filter(|_| dependents == Some(Dependents::Drop)));
        let tasks = || dropping.iter().filter_map(|id| run.task(id));
        if let Some(merged) = tasks().find(|task| task.is_in_base) {
            return Err(already_merged(merged));
        }
        if tasks().any(|task| run.is_landing(task.id())) {
            return Err(LANDING.into());
        }
        let is_going = |task: &Task| {
            let earlier = run.rewrite.iter().flat_map(|rewrite| &rewrite.dropping);
            earlier.chain(&dropping).any(|id| id == task.id())
        };
        if run.tasks.iter().all(is_going) {
            return Err("that would leave the run without a task. To give all of it up, leave it \
                unmerged, after `ap interact --abort` if it has not ended"
                .into());
        }
        let has_landed = tasks().any(|task| task.commit.is_some());
        self.take_up_again();
        self.run.rewrite_failure = None;
        if has_landed {
            self.begin_rewrite(None, dropping);
        } else {
            self.take_out_of_plan(&dropping);
        }
        Ok(())
    }

    fn require_rewritable(&self) -> Result<(), String> {
        if self.run.is_finished() && !self.run.has_begun_building() {
            return Err(NOTHING_BUILT.into());
        }
        self.run.landing_replay().map_or(Ok(()), |_| Err(LANDING.into()))
    }

    /// Joins any rewrite that is under way, which then starts over.
    pub(super) fn begin_rewrite(&mut self, onto: Option<String>, dropping: Vec<TaskId>) {
        self.unstack();
        if self.run.has_begun_building() {
            self.withdraw(&Subject::Baseline);
        }
        self.record(TimelineEvent::RewriteAsked { onto: onto.clone(), dropping: dropping.clone() });
        self.run.rewrite_failure = None;
        let rewrite = self.run.rewrite.get_or_insert_default();
        rewrite.onto = onto.or(rewrite.onto.take());
        rewrite.dropping.retain(|id| !dropping.contains(id));
        rewrite.dropping.extend(dropping);
    }

    /// Forgets a replay that has not begun to land. It is made again.
    pub(super) fn forget_replay(&mut self) {
        if let Some(rewrite) = &mut self.run.rewrite {
            (rewrite.replay, rewrite.is_landing) = (None, false);
        }
        self.withdraw(&Subject::Rewrite);
    }

    /// Nothing has changed, and the run goes on or ends as it would have.
    pub(super) fn call_off_rewrite(&mut self, cause: String) {
        self.withdraw(&Subject::Rewrite);
        if self.run.rewrite.take().is_some() {
            self.run.rewrite_failure = Some(cause.clone());
            self.record(TimelineEvent::RewriteCalledOff { cause });
        }
    }

    pub(super) fn replayed(&mut self, mut replay: Replay) {
        self.adopt(replay.from.clone());
        if let Some(cause) = self.obstacle_to_dropping(&replay) {
            return self.call_off_rewrite(cause);
        }
        let known = self.failures_without_work(&replay);
        for result in &mut replay.results {
            let earlier = Vec::from_iter(known.iter().filter(|it| it.command == result.command));
            result.excused = !earlier.is_empty();
            result.compare_with(&earlier, true);
        }
        // The merge queue finds out which of the commits is to blame.
        let is_changed = |it: &Replayed| it.copy.iter().any(|copy| *copy != it.original);
        if replay.results.iter().any(CommandResult::blocks)
            && let Some(first) = replay.commits.iter().position(is_changed)
        {
            replay.commits[first..].iter_mut().for_each(|commit| commit.copy = None);
            let last_kept = replay.commits[..first].last().map(|it| &it.original.commit);
            replay.top = last_kept.unwrap_or(&replay.base).clone();
            replay.results.clear();
        }
        let was_unguarded = |gate: &str| {
            self.run.baseline.iter().any(|it| it.command == gate && hides_new_failures(it))
        };
        let mut failures = replay.baseline.clone().unwrap_or_default();
        failures.retain(|it| hides_new_failures(it) && !was_unguarded(&it.command));
        let Some(rewrite) = &mut self.run.rewrite else { return };
        (rewrite.replay, rewrite.is_landing) = (Some(replay), failures.is_empty());
        if !failures.is_empty() {
            let actions = [Action::Retry, Action::Approve, Action::Skip];
            self.ask(Subject::Rewrite, Reason::GatesFailOnNewBase { failures }, &actions);
        }
    }

    pub(super) fn decide_rewrite(&mut self, action: Action) {
        match (action, &mut self.run.rewrite) {
            (Action::Approve, Some(rewrite)) => rewrite.is_landing = true,
            (Action::Skip, _) => self.call_off_rewrite("you called it off".into()),
            _ => self.forget_replay(),
        }
    }

    fn obstacle_to_dropping(&self, replay: &Replay) -> Option<String> {
        let dropping = &self.run.rewrite.as_ref()?.dropping;
        self.run.tasks.iter().find_map(|task| {
            let goes = replay.dropped_commits.contains(task.commit.as_ref()?);
            match (dropping.contains(&task.spec.id), goes) {
                (true, false) => Some(already_merged(task)),
                (false, true) => Some(format!(
                    "the commit to be dropped also holds {}; have the work removed with `ap revise`",
                    task.id()
                )),
                _ => None,
            }
        })
    }

    /// What may fail on the new branch, since it fails without the run's work.
    fn failures_without_work(&self, replay: &Replay) -> Vec<CommandResult> {
        let run = &*self.run;
        let known = match &replay.baseline {
            Some(baseline) => baseline.clone(),
            None => [&run.baseline[..], &run.later_failures].concat(),
        };
        let is_gate =
            |it: &String| run.brief.gates.contains(it) || run.brief.final_gates.contains(it);
        known.into_iter().filter(|it| !it.passed() && is_gate(&it.command)).collect()
    }

    /// The branch is now at the replay's top.
    pub(super) fn branch_replaced(&mut self) {
        let Some(Rewrite { onto, dropping, replay: Some(replay), .. }) = self.run.rewrite.take()
        else {
            return;
        };
        let is_new_base = replay.base != self.run.base;
        if is_new_base || replay.top != replay.from {
            self.remeasure(&replay);
        }
        let run = &mut *self.run;
        (run.base, run.tip) = (replay.base.clone(), replay.top.clone());
        run.settings.new_project &= !(is_new_base && replay.base_holds_code);
        if !dropping.is_empty() {
            self.take_out_of_plan(&dropping);
        }
        let relanding = self.follow_commits(&replay, is_new_base);
        self.record(TimelineEvent::BranchRewritten {
            onto,
            old_tip: replay.from,
            relanding: relanding.len(),
        });
        let is_clean = relanding.is_empty();
        self.run.relanding.splice(..0, relanding);
        self.run.tasks.iter_mut().for_each(|task| task.clashes = 0);

        // No agent has changed anything, so a result that was accepted needs only the gates again.
        let run = &mut *self.run;
        let completed = run.earlier_ending.as_ref().filter(|it| it.status == Status::Completed);
        if let Some(earlier) = completed.filter(|_| is_clean && run.open_revision.is_none()) {
            run.ending.audit_stands = true;
            run.ending.accepted_by_user = earlier.ending.accepted_by_user;
        } else if !is_clean {
            self.reopen();
        }
    }

    fn remeasure(&mut self, replay: &Replay) {
        let known = self.failures_without_work(replay);
        let run = &mut *self.run;
        if let Some(baseline) = &replay.baseline {
            // The hooks are not tried again, since they do not come with the commits.
            run.baseline.retain(|result| is_hook(&result.command));
            run.baseline.extend(baseline.iter().cloned());
            run.later_failures.clear();
        }
        run.failing_gates.retain(|gate| is_hook(gate));
        for CommandResult { command, .. } in known {
            match replay.results.iter().find(|result| result.command == command) {
                Some(result) if result.passed() => {}
                // A test that the work has mended has to stay so.
                Some(result) if result.excused && result.is_comparable() => {
                    run.note_old_failure(result.clone());
                }
                _ if run.failing_gates.contains(&command) => {}
                _ => run.failing_gates.push(command),
            }
        }
        let is_gated = !replay.results.is_empty() && !replay.results.iter().any(|it| it.blocks());
        run.is_tip_ungated = !is_gated && replay.top != replay.base;
    }

    /// Gives each task its new commit. Returns those that have to land again, in order.
    fn follow_commits(&mut self, replay: &Replay, is_new_base: bool) -> Vec<TaskId> {
        for task in self.run.tasks.iter_mut().filter(|task| !task.is_in_base) {
            let Some(old) = &task.commit else { continue };
            match replay.commits.iter().find(|it| it.original.commit == *old) {
                Some(Replayed { copy: None, .. }) => {}
                Some(Replayed { copy: Some(copy), .. }) => task.commit = Some(copy.commit.clone()),
                None if is_new_base => (task.is_in_base, task.checks_are_retired) = (true, true),
                // All that it did was to undo some of what has been dropped.
                None => task.commit = None,
            }
        }
        // `ap merge` knows the user's uncommitted work by its commit.
        if let Some(changes) = &mut self.run.inputs.changes {
            match replay.commits.iter().find(|it| it.original.commit == changes.snapshot.commit) {
                Some(Replayed { copy: Some(copy), .. }) => changes.snapshot = copy.clone(),
                None if is_new_base => self.run.inputs.changes = None,
                _ => {}
            }
        }
        let left = replay.commits.iter().filter(|commit| commit.copy.is_none());
        left.map(|commit| self.queue_again(commit)).collect()
    }

    fn queue_again(&mut self, commit: &Replayed) -> TaskId {
        let tasks = &self.run.tasks;
        let owns = |at: &usize| tasks[*at].commit.as_ref() == Some(&commit.original.commit);
        let at = match (0..tasks.len()).filter(owns).collect::<Vec<_>>()[..] {
            [at] => at,
            _ => self.add_task_for(commit),
        };
        let task = &mut self.run.tasks[at];
        (task.status, task.stage) = (TaskStatus::InProgress, Stage::Queue);
        (task.commit, task.earlier_commit) = (None, Some(commit.original.commit.clone()));
        task.carry = Some(commit.original.clone());
        task.finding_checks.clear();
        task.fresh_start = FreshStart {
            attempts: task.attempts.saturating_sub(1),
            history: task.history.len().saturating_sub(1),
        };
        if let Some(attempt) = task.history.last_mut() {
            (attempt.snapshot, attempt.has_landed) = (task.carry.clone(), true);
            attempt.built_on.clear();
        }
        task.spec.id.clone()
    }

    /// Only tasks go through the merge queue, so a commit that the user made or squashed gets one.
    fn add_task_for(&mut self, Replayed { original, subject, files, .. }: &Replayed) -> usize {
        let run = &mut *self.run;
        let short: String = original.commit.chars().take(7).collect();
        let title = if subject.trim().is_empty() { &short } else { subject };
        let spec = TaskSpec {
            description: "The user put this change on the run's branch. Keep what it does.".into(),
            ..TaskSpec::new(run.free_task_id(&format!("commit-{short}"), &[]), title)
        };
        let attempt = Attempt {
            inspection: Inspection { files: files.clone(), ..Inspection::default() },
            ..Attempt::new(1, run.issued.job, run.settings.cast.implementer.clone(), Vec::new())
        };
        run.tasks.push(Task { attempts: 1, history: vec![attempt], ..Task::new(spec) });
        run.tasks.len() - 1
    }

    /// Called just before the task at `at` is completed with `landed`.
    pub(super) fn relanded(&mut self, at: usize, landed: Snapshot) {
        let Some(old) = self.run.tasks[at].earlier_commit.clone() else { return };
        let squashed = self.run.tasks.iter_mut().filter(|task| task.commit.as_ref() == Some(&old));
        squashed.for_each(|task| task.commit = Some(landed.commit.clone()));
        if let Some(changes) =
            self.run.inputs.changes.as_mut().filter(|it| it.snapshot.commit == old)
        {
            changes.snapshot = landed;
        }
    }

    /// A task leaves the line once it has landed, or cannot land next after all.
    pub(super) fn tend_relanding(&mut self) {
        let is_back = |task: &&Task| task.status == TaskStatus::Completed && task.is_users_commit();
        let back = self.run.relanding.iter().filter_map(|id| self.run.task(id)).filter(is_back);
        self.remove_tasks(&back.map(|task| task.spec.id.clone()).collect::<Vec<_>>());
        let (mut line, run) = (std::mem::take(&mut self.run.relanding), &*self.run);
        let is_open = |task: &Task| !task.status.is_settled() && task.stage != Stage::Replan;
        line.retain(|id| run.task(id).is_some_and(is_open));
        let waits =
            |id: &&TaskId| run.task(id).is_some_and(|it| !run.unlanded_below(it).is_empty());
        line.drain(..line.iter().take_while(waits).count());
        self.run.relanding = line;
    }

    /// The user no longer wants these tasks, and every later role is told so.
    fn take_out_of_plan(&mut self, ids: &[TaskId]) {
        for at in ids.iter().filter_map(|id| self.position(id)).collect::<Vec<_>>() {
            let task = &self.run.tasks[at];
            let files = task.history.iter().rev().find_map(|attempt| attempt.snapshot.as_ref());
            let kept = task.commit.clone().or(files.map(|files| files.commit.clone()));
            let amendment = Amendment::DroppedTask { title: task.spec.title.clone() };
            self.run.amendments.push(amendment);
            self.record_at(at, TimelineEvent::Dropped { kept });
        }
        if let Some(open) = &mut self.run.open_revision {
            open.replaced_tasks.retain(|task| !ids.contains(&task.spec.id));
        }
        self.remove_tasks(ids);
        self.run.earlier_ending = None;
        self.reopen();
    }

    /// A task that needed one of them needs what that one needed instead.
    pub(super) fn remove_tasks(&mut self, ids: &[TaskId]) {
        for id in ids {
            let Some(at) = self.position(id) else { continue };
            if self.run.tasks[at].status != TaskStatus::Completed {
                self.stop_task(at, "the task was dropped");
            }
            let gone = self.run.tasks.remove(at).spec;
            let replaced = self.run.open_revision.iter_mut().flat_map(|it| &mut it.replaced_tasks);
            for Task { spec, .. } in self.run.tasks.iter_mut().chain(replaced) {
                if spec.depends_on.contains(id) {
                    spec.depends_on.retain(|other| other != id && !gone.depends_on.contains(other));
                    spec.depends_on.extend(gone.depends_on.iter().cloned());
                }
            }
        }
    }
}

fn hides_new_failures(result: &CommandResult) -> bool {
    !result.passed() && (result.tool_missing || result.refused || !result.is_comparable())
}

fn already_merged(task: &Task) -> String {
    format!("{} has been merged into your branch; have it removed with `ap revise`", task.id())
}

fn first_few(ids: &[TaskId]) -> String {
    let more = ids.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
    let named = ids[..ids.len().min(MOST_NAMED)].join(", ");
    named + &more.map(|more| format!(" and {more} more")).unwrap_or_default()
}
