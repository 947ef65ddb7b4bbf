//! Requests from the user: pauses, notes, and changes to the plan.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::Step;
use super::planning::refuse_any;
use crate::{
    Adjustment, Brief, FreshStart, Note, Pause, Phase, Plan, Receipt, Request, Run, Stage, Subject,
    Task, TaskId, TaskSpec, TaskStatus, TimelineEvent, Work, faults, limits, words,
};

pub(super) const LANDING: &str =
    "a commit is being landed; try again in a moment, after `ap resume` if nothing is running";
pub(super) const ENDED: &str =
    "the run has ended; `ap revise \"TEXT\"` goes on with it, and `ap setup` starts a new one";

impl Run {
    /// Says why the plan cannot be changed at present, if it cannot.
    pub fn require_open_plan(&self) -> Result<(), String> {
        match self.phase {
            Phase::Survey | Phase::Plan => {
                Err("the plan is still being made; try again when it is ready".into())
            }
            Phase::Ended => Err(ENDED.into()),
            _ => Ok(()),
        }
    }
}

impl Step<'_> {
    pub(super) fn receive(&mut self, id: String, request: Request) {
        if self.run.receipts.iter().any(|receipt| receipt.id == id) {
            return;
        }
        let refusal = self.grant(request).err();
        let receipts = &mut self.run.receipts;
        receipts.push(Receipt { id, refusal });
        receipts.drain(..receipts.len().saturating_sub(limits::RECEIPTS));
    }

    fn grant(&mut self, request: Request) -> Result<(), String> {
        match request {
            Request::Answer(answer) => return self.answer(answer),
            Request::HandIn { task, files, text } => self.hand_in(&task, files, &text)?,
            Request::Revise(revision) => return self.revise(*revision),
            Request::Sync { onto } => return self.sync(onto),
            Request::Drop { task, dependents } => return self.drop_task(&task, dependents),
            Request::Pause | Request::Resume | Request::TryAgentsNow if self.run.is_finished() => {}
            _ if self.run.is_finished() => return Err(ENDED.into()),
            Request::Pause => self.pause(Pause::User),
            Request::Resume => self.resume(),
            Request::AnswerPlan { shown, action, text } => {
                self.answer_plan(&shown, action, &text)?
            }
            Request::TryAgentsNow => {
                self.run.holds.clear();
                self.trust_machine();
            }
            Request::Adjust(adjustment) => self.adjust(adjustment)?,
            Request::Note { task, text } => self.add_note(task, text)?,
            Request::AddTasks { tasks } => self.add_tasks(tasks)?,
            Request::EditPlan { before, after } => self.edit_plan(*before, *after)?,
        }
        Ok(())
    }

    pub(super) fn adjust(&mut self, adjustment: Adjustment) -> Result<(), String> {
        let Adjustment { jobs, max_cost_usd, max_seconds } = adjustment;
        if jobs.is_some_and(|jobs| !(1..=limits::JOBS).contains(&jobs)) {
            return Err(format!("jobs must be from 1 to {}", limits::JOBS));
        }
        if max_cost_usd.is_some_and(|cap| !cap.is_finite() || cap <= 0.0) {
            return Err("the cost cap must be a number of dollars above 0".into());
        }
        let (spent, worked) = (self.run.spent_usd(), self.run.worked_millis / 1000);
        if max_cost_usd.is_some_and(|cap| cap <= spent) {
            let spent = words::dollars(spent);
            return Err(format!("the run has already cost {spent}; give a cap above that"));
        }
        if max_seconds.is_some_and(|cap| cap <= worked) {
            let worked = words::duration(Duration::from_secs(worked));
            return Err(format!("the run has already worked for {worked}; give a cap above that"));
        }
        let settings = &mut self.run.settings;
        settings.jobs = jobs.unwrap_or(settings.jobs);
        settings.max_cost_usd = max_cost_usd.or(settings.max_cost_usd);
        settings.max_seconds = max_seconds.or(settings.max_seconds);
        Ok(())
    }

    fn add_note(&mut self, task: Option<TaskId>, text: String) -> Result<(), String> {
        if text.trim().is_empty() {
            return Err("the note is empty".into());
        }
        let at = task.map(|id| self.unfinished(&id)).transpose()?;
        self.record_at(at, TimelineEvent::Noted { note: text.clone() });
        match at {
            Some(at) => self.run.tasks[at].notes.push(Note { text, answers: None }),
            None => self.run.notes.push(text),
        }
        Ok(())
    }

    /// The position of a task that can still be changed.
    pub(super) fn unfinished(&self, id: &str) -> Result<usize, String> {
        let unknown = || format!("there is no task {id:?}; `ap status` lists them");
        self.changeable(self.position(id).ok_or_else(unknown)?)
    }

    fn changeable(&self, at: usize) -> Result<usize, String> {
        let id = self.run.tasks[at].id();
        if self.run.tasks[at].status == TaskStatus::Completed {
            Err(format!("task {id:?} is completed and cannot change; add a task with a new id"))
        } else if self.run.is_landing(id) {
            Err(format!("task {id:?} cannot change: {LANDING}"))
        } else {
            Ok(at)
        }
    }

    fn add_tasks(&mut self, mut tasks: Vec<TaskSpec>) -> Result<(), String> {
        self.run.require_open_plan()?;
        if tasks.is_empty() {
            return Err("there is no task to add".into());
        }
        tasks
            .iter_mut()
            .filter(|spec| spec.id.is_empty())
            .for_each(|spec| spec.id = self.run.unused_task_id());
        let known = self.positions();
        if let Some(taken) = tasks.iter().find(|spec| known.contains_key(&spec.id)) {
            return Err(format!("there is already a task {:?}; choose another id", taken.id));
        }
        let count = tasks.len();
        self.change_tasks_for_user(tasks, &[])?;
        self.record(TimelineEvent::TasksAdded { tasks: count });
        Ok(())
    }

    fn edit_plan(&mut self, before: Plan, after: Plan) -> Result<(), String> {
        self.run.require_open_plan()?;
        // A copied task that kept its id would otherwise pass for a change to the original.
        refuse_any(faults(&after.tasks)).map_err(|faults| faults.join("; "))?;
        let old: HashMap<_, _> = before.tasks.iter().map(|spec| (&spec.id, spec)).collect();
        let ranks: HashMap<_, _> = after.tasks.iter().map(|spec| &spec.id).zip(0..).collect();
        let removed = before.tasks.iter().map(|spec| &spec.id).filter(|id| !ranks.contains_key(id));
        let removed: Vec<TaskId> = removed.cloned().collect();
        let changed = after.tasks.iter().filter(|spec| old.get(&spec.id) != Some(spec));
        let changed: Vec<TaskSpec> = changed.cloned().collect();
        if !changed.is_empty() || !removed.is_empty() {
            self.change_tasks_for_user(changed, &removed)?;
        }
        let rank = |task: &Task| ranks.get(&task.spec.id).copied().unwrap_or(usize::MAX);
        self.run.tasks.sort_by_cached_key(rank);
        if after.brief != before.brief {
            self.replace_brief(after.brief);
        }
        self.run.plan_weaknesses.clear();
        self.record(TimelineEvent::PlanEdited);
        Ok(())
    }

    /// Gates are frozen against agents and configuration, not against the user.
    pub(super) fn replace_brief(&mut self, brief: Brief) {
        self.hand_commands_to_user(&brief);
        let is_kept =
            |gate: &String| brief.gates.contains(gate) || brief.final_gates.contains(gate);
        let run = &mut *self.run;
        run.earlier_ending = None;
        if run.phase > Phase::Approval || run.has_begun_building() {
            run.removed_gates.extend(run.brief.gates.iter().chain(&run.brief.final_gates).cloned());
            run.removed_gates.retain(|gate| !is_kept(gate));
        }
        run.failing_gates.retain(|gate| is_kept(gate) || crate::command::is_hook(gate));
        run.optional_gates.retain(is_kept);
        self.run.brief = brief;
        self.run.quick_gates = None;
        self.drop_jobs(|work| {
            matches!(work, Work::Prepare | Work::TimeFinalGates | Work::Check { .. })
        });
        self.run.inquiries.clear();
        self.withdraw_grant_questions();
        self.withdraw(&Subject::Baseline);
        self.unstack();
        self.reopen();
    }

    fn change_tasks_for_user(
        &mut self,
        changes: Vec<TaskSpec>,
        removed: &[TaskId],
    ) -> Result<(), String> {
        let amendments = self.amendments_by(&changes, removed);
        self.change_tasks(changes, removed).map_err(|faults| faults.join("; "))?;
        self.run.amendments.extend(amendments);
        Ok(())
    }

    /// Adds, replaces and removes tasks, or changes nothing and says why.
    pub(super) fn change_tasks(
        &mut self,
        changes: Vec<TaskSpec>,
        removed: &[TaskId],
    ) -> Result<(), Vec<String>> {
        let known = self.positions();
        let touched = changes.iter().map(|spec| &spec.id).chain(removed);
        let touched = touched.filter_map(|id| known.get(id));
        refuse_any(touched.filter_map(|&at| self.changeable(at).err()).collect())?;
        refuse_any(faults(&self.specs_with(&changes, removed)))?;
        self.note_undoing(&changes, removed);

        for &at in removed.iter().filter_map(|id| known.get(id)) {
            self.stop_task(at, "the task was removed");
        }
        for spec in changes {
            let Some(&at) = known.get(&spec.id) else {
                self.run.tasks.push(Task::new(spec));
                continue;
            };
            self.restart_task(at, "the task was changed");
            if spec.done {
                self.complete_for_user(at);
            }
            self.run.tasks[at].finding_checks.clear();
            self.run.tasks[at].checks_are_retired = false;
            self.run.tasks[at].earlier_commit = None;
            self.run.tasks[at].respecify(spec);
        }
        let removed: HashSet<&TaskId> = removed.iter().collect();
        self.run.tasks.retain(|task| !removed.contains(&task.spec.id));
        self.reopen();
        Ok(())
    }

    fn positions(&self) -> HashMap<TaskId, usize> {
        self.run.tasks.iter().map(|task| task.spec.id.clone()).zip(0..).collect()
    }

    /// The tasks as they would be. A repeated id stays repeated, so that it is reported.
    pub(super) fn specs_with(&self, changes: &[TaskSpec], removed: &[TaskId]) -> Vec<TaskSpec> {
        let replaced: HashSet<_> = changes.iter().map(|spec| &spec.id).chain(removed).collect();
        let specs = self.run.tasks.iter().map(|task| &task.spec);
        let kept = specs.filter(|spec| !replaced.contains(&spec.id));
        kept.chain(changes).cloned().collect()
    }

    /// Takes a task out of whatever it is doing, free of charge.
    pub(super) fn stop_task(&mut self, at: usize, cause: &str) {
        let id = self.run.tasks[at].spec.id.clone();
        let may_be_stacked = self.run.batch.as_ref().is_none_or(|batch| batch.holds(&id));
        if self.run.tasks[at].stage == Stage::Queue && may_be_stacked {
            self.unstack();
        }
        self.drop_jobs(|work| work.task() == Some(&id));
        self.withdraw(&Subject::Task { task: id });
        self.interrupt(at, cause.into());
        self.run.tasks[at].stage = Stage::Implement;
    }

    /// Stops a task and gives it a new allowance of attempts. Its files are kept.
    pub(super) fn restart_task(&mut self, at: usize, cause: &str) {
        self.stop_task(at, cause);
        let task = &mut self.run.tasks[at];
        (task.status, task.clashes) = (TaskStatus::Pending, 0);
        task.fresh_start = FreshStart { attempts: task.attempts, history: task.history.len() };
    }

    pub(super) fn complete_for_user(&mut self, at: usize) {
        self.stop_task(at, "you did it yourself");
        self.run.tasks[at].completed_by_user = true;
        self.complete(at, None, TimelineEvent::DoneByUser);
    }
}
