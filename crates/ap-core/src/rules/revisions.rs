//! A revision, from the user's words to an approved plan. Until then it can be taken back.

use super::Step;
use super::planning::refuse_any;
use crate::{
    Adjustment, Amendment, Brief, EarlierEnding, OpenRevision, Phase, Plan, Purpose, Question,
    Reason, Revision, RevisionPlan, Round, RunEnding, Subject, Task, TaskId, TaskSpec, TaskStatus,
    TimelineEvent, limits,
};

impl Step<'_> {
    pub(super) fn revise(&mut self, revision: Revision) -> Result<(), String> {
        let before = self.run.clone();
        self.try_to_revise(revision).inspect_err(|_| *self.run = before)
    }

    fn try_to_revise(&mut self, revision: Revision) -> Result<(), String> {
        let text = revision.text.trim().to_owned();
        if text.is_empty() && !matches!(revision.plan, RevisionPlan::Tasks(_)) {
            return Err("say what should change, in quotes or with --file".into());
        }
        if text.len() > limits::GOAL_BYTES {
            return Err("the text is over the limit of 1 MiB; shorten it".into());
        }
        if self.run.tasks.is_empty() && (self.run.is_finished() || self.run.goal.is_empty()) {
            return Err("this run has no plan to go on from; `ap setup` starts a new one".into());
        }
        let asks_consent = |it: &&Question| matches!(it.reason, Reason::CommandsChanged { .. });
        if let Some(Question { id, .. }) = self.run.questions.iter().find(asks_consent) {
            return Err(format!(
                "first answer {id}, about the project's commands, with `ap interact`"
            ));
        }
        // Any search for the project's commands is made again once there is a plan.
        self.hand_commands_to_user(&self.run.brief.clone());
        if self.run.phase <= Phase::Approval && self.run.open_revision.is_none() {
            return self.revise_first_plan(revision, text);
        }
        self.open_revision(&revision)?;
        let number = self.run.revision_count() + 1;
        let amendment = Amendment::Revised { number, text: text.clone() };
        self.run.amendments.push(amendment.clone());
        self.record(TimelineEvent::Amended { amendment });
        let tasks = match revision.plan {
            RevisionPlan::ByArchitect => {
                self.plan_revision(None);
                return Ok(());
            }
            RevisionPlan::OneTask => vec![self.whole_revision(number, &text)],
            RevisionPlan::Tasks(tasks) => tasks,
        };
        self.accept_revision(Plan { tasks, ..Plan::default() }, &[])
            .map_err(|faults| faults.join("; "))
    }

    /// Nothing is built yet, so the text is a comment on the plan.
    fn revise_first_plan(&mut self, revision: Revision, text: String) -> Result<(), String> {
        if revision.plan != RevisionPlan::ByArchitect {
            return Err(
                "the run's first plan is not approved yet; change it with `ap plan edit`, \
                or revise it without --plan and --no-plan"
                    .into(),
            );
        }
        self.take_terms(&revision, false)?;
        if !revision.gates.is_empty() {
            self.run.settings.chosen.gates.get_or_insert_default().extend(revision.gates);
        }
        if self.run.phase == Phase::Survey {
            self.note_comment(Some(&text));
        } else {
            self.dismiss_architect();
            self.run.phase = Phase::Plan;
            self.commission(Purpose::Start, Some(text));
        }
        Ok(())
    }

    /// Running jobs may finish, but no task takes another step until the plan is approved.
    fn open_revision(&mut self, revision: &Revision) -> Result<(), String> {
        let had_ended = self.run.is_finished();
        let open = self.run.open_revision.take().unwrap_or_else(|| OpenRevision {
            settings_before: self.run.settings.clone(),
            round_before: self.run.round.clone(),
            amendments_before: self.run.amendments.len(),
            attachments_before: self.run.inputs.attachments.len(),
            brief_before: self.run.brief.clone(),
            added_tasks: Vec::new(),
            replaced_tasks: Vec::new(),
            refused_tasks: Vec::new(),
        });
        self.take_up_again();
        self.take_terms(revision, had_ended)?;
        self.dismiss_architect();
        self.drop_jobs(|work| *work == crate::Work::Prepare);
        self.withdraw(&Subject::Baseline);
        self.unstack();
        let mut brief = self.run.brief.clone();
        add_missing(&mut brief.gates, &revision.gates);
        add_missing(&mut brief.documents, &revision.documents);
        brief.questions.clear();
        self.put_brief(brief);
        if had_ended && revision.merged_into.is_some() && self.run.has_begun_building() {
            self.begin_rewrite(revision.merged_into.clone(), Vec::new());
        }
        self.run.open_revision = Some(open);
        self.run.phase = Phase::Plan;
        Ok(())
    }

    fn put_brief(&mut self, brief: Brief) {
        if brief.gates == self.run.brief.gates && brief.final_gates == self.run.brief.final_gates {
            self.run.brief = brief;
        } else {
            self.keeping_earlier_ending(|step| step.replace_brief(brief));
        }
    }

    fn take_terms(&mut self, revision: &Revision, had_ended: bool) -> Result<(), String> {
        let (old, round) = (self.run.settings.clone(), self.run.round.clone());
        self.adjust(Adjustment { jobs: revision.limits.jobs, ..Adjustment::default() })?;
        let run = &mut *self.run;
        let (spent, seconds) = (run.spent_usd(), run.worked_millis / 1000);
        // A run that has ended gets its whole allowance again, as a new run would.
        let Adjustment { max_cost_usd, max_seconds, .. } = revision.limits;
        if max_cost_usd.is_some_and(|cap| !cap.is_finite() || cap <= 0.0) {
            return Err("the cost cap must be a number of dollars above 0".into());
        }
        let old_cost = old.max_cost_usd.map(|cap| cap - round.spent_before_usd);
        if let Some(usd) = max_cost_usd.or(old_cost.filter(|usd| had_ended && *usd > 0.0)) {
            (run.settings.max_cost_usd, run.round.spent_before_usd) = (Some(spent + usd), spent);
        }
        let old_time = old.max_seconds.and_then(|cap| cap.checked_sub(round.seconds_before));
        if let Some(more) = max_seconds.or(old_time.filter(|_| had_ended)) {
            run.settings.max_seconds = Some(seconds.saturating_add(more));
            run.round.seconds_before = seconds;
        }

        let Round { review_is_suspended, .. } = round;
        let reviews = old.review || (review_is_suspended && had_ended);
        run.settings.review = reviews && !revision.no_review;
        run.round.review_is_suspended = (old.review || review_is_suspended) && !run.settings.review;
        run.settings.auto_approve = revision.auto_approve;
        run.settings.merge |= revision.merge;
        add_missing(&mut run.inputs.attachments, &revision.attachments);
        run.settings.eco |= revision.eco;
        run.settings.issues.extend(revision.issue);
        run.settings.cast = revision.cast.clone().unwrap_or(old.cast);
        self.resume();
        Ok(())
    }

    fn whole_revision(&self, number: usize, text: &str) -> TaskSpec {
        let mut spec = Plan::of_goal(text).tasks.remove(0);
        spec.id = self.run.free_task_id(&format!("revision-{number}"), &[]);
        spec.description = format!(
            "Make the change that the user asked for in revision {number}. The title is only the \
             start of their words, so the commit needs a subject of its own."
        );
        spec
    }

    /// The Architect plans from the run as it was, and is shown any plan that the user has refused.
    pub(super) fn plan_revision(&mut self, comment: Option<String>) {
        let is_proposed = |task: &&Task| {
            self.run.open_revision.iter().any(|open| {
                open.added_tasks.contains(&task.spec.id)
                    || open.replaced_tasks.iter().any(|old| old.id() == task.id())
            })
        };
        let refused = self.run.tasks.iter().filter(is_proposed).map(|task| task.spec.clone());
        let refused = refused.collect();
        self.restore_tasks();
        if let Some(open) = &mut self.run.open_revision {
            open.refused_tasks = refused;
        }
        self.run.phase = Phase::Plan;
        self.commission(Purpose::Revision, comment);
    }

    /// The plan's tasks are new tasks, or replace unfinished ones. `unwanted` are unfinished ones to remove.
    pub(super) fn accept_revision(
        &mut self,
        Plan { brief, tasks: mut listed }: Plan,
        unwanted: &[TaskId],
    ) -> Result<(), Vec<String>> {
        let is_repeated = |spec: &TaskSpec| {
            self.run.task(&spec.id).is_some_and(|known| match known.status {
                TaskStatus::Completed => {
                    (&known.spec.title, &known.spec.description) == (&spec.title, &spec.description)
                }
                status => !status.is_given_up() && known.spec == *spec,
            })
        };
        listed.retain(|spec| !is_repeated(spec));
        self.rename_taken_ids(&mut listed);
        let mut unwanted = unwanted.to_vec();
        unwanted.retain(|id| listed.iter().all(|spec| spec.id != *id));
        let unknown = unwanted.iter().filter(|id| self.run.task(id).is_none());
        refuse_any(unknown.map(|id| format!("there is no task {id:?} to drop")).collect())?;
        if listed.is_empty() && unwanted.is_empty() {
            return Err(vec!["the plan adds no task and changes none".into()]);
        }
        self.change_tasks(listed, &unwanted)?;
        self.run.plan_weaknesses.clear();
        self.run.brief.questions =
            brief.questions.into_iter().take(limits::PLAN_QUESTIONS).collect();
        self.drop_answered_questions();
        self.propose();
        Ok(())
    }

    /// A new task may well have the id of a completed one, since its author need not know them.
    fn rename_taken_ids(&self, specs: &mut [TaskSpec]) {
        for at in 0..specs.len() {
            let old = specs[at].id.clone();
            if self.run.task(&old).is_some_and(|task| task.status != TaskStatus::Completed) {
                continue;
            }
            let others = specs.iter().map(|spec| spec.id.clone()).filter(|id| *id != old);
            let new = self.run.free_task_id(&old, &others.collect::<Vec<_>>());
            for spec in specs.iter_mut().filter(|spec| spec.id != old) {
                spec.depends_on
                    .iter_mut()
                    .filter(|id| **id == old)
                    .for_each(|id| *id = new.clone());
            }
            specs[at].id = new;
        }
    }

    /// Notes how to undo a change of tasks that is about to be made, if a revision is open.
    pub(super) fn note_undoing(&mut self, changes: &[TaskSpec], removed: &[TaskId]) {
        let Some(mut open) = self.run.open_revision.take() else { return };
        for id in changes.iter().map(|spec| &spec.id).chain(removed) {
            if open.added_tasks.contains(id) || open.replaced_tasks.iter().any(|it| it.id() == id) {
                continue;
            }
            let Some(at) = self.position(id) else {
                open.added_tasks.push(id.clone());
                continue;
            };
            if !self.run.tasks[at].status.is_given_up() {
                self.restart_task(at, "the plan was revised");
            }
            open.replaced_tasks.push(self.run.tasks[at].clone());
        }
        self.run.open_revision = Some(open);
    }

    fn restore_tasks(&mut self) {
        let Some(open) = &mut self.run.open_revision else { return };
        let added = std::mem::take(&mut open.added_tasks);
        for old in std::mem::take(&mut open.replaced_tasks) {
            match self.position(old.id()) {
                Some(at) => {
                    self.stop_task(at, "the revision was taken back");
                    self.run.tasks[at] = old;
                }
                None => self.run.tasks.push(old),
            }
        }
        self.remove_tasks(&added);
    }

    /// The approved plan takes effect.
    pub(super) fn close_revision(&mut self) {
        let Some(open) = self.run.open_revision.take() else { return };
        // The report lists what every plan has assumed.
        self.run.brief.questions.splice(..0, open.brief_before.questions);
        self.forget_audit();
        let run = &mut *self.run;
        (run.ending, run.earlier_ending, run.replans) = (RunEnding::default(), None, 0);
        // A revision may rightly undo what an earlier task's check looks for.
        for task in &mut run.tasks {
            task.checks_are_retired |=
                task.status == TaskStatus::Completed || task.earlier_commit.is_some();
        }
    }

    pub(super) fn withdraw_revision(&mut self) {
        self.restore_tasks();
        let Some(open) = self.run.open_revision.take() else { return };
        self.dismiss_architect();
        self.run.plan_before_revision = None;
        let removed_gates = self.run.removed_gates.clone();
        self.put_brief(open.brief_before);
        self.run.removed_gates.retain(|gate| removed_gates.contains(gate));
        let run = &mut *self.run;
        let mut since = run.amendments.split_off(open.amendments_before);
        since.retain(|it| {
            matches!(it, Amendment::RewroteBranch { .. } | Amendment::DroppedTask { .. })
        });
        run.amendments.extend(since);
        let new_project = run.settings.new_project;
        run.settings = crate::Settings { new_project, ..open.settings_before };
        run.round = open.round_before;
        run.inputs.attachments.truncate(open.attachments_before);
        self.record(TimelineEvent::RevisionWithdrawn);
        self.go_to_work();
        if self.run.rewrite.is_none() {
            self.end_as_before();
        }
    }

    /// Opens a run that has ended, or is about to, for more work. It gets new rounds of fixes.
    pub(super) fn take_up_again(&mut self) {
        let run = &mut *self.run;
        run.is_prepared = run.has_begun_building();
        if run.is_finished() {
            let (status, ended_at, tip) = (run.status, run.ended_at, run.tip.clone());
            let ending = run.ending.clone();
            run.earlier_ending = Some(Box::new(EarlierEnding { status, ended_at, tip, ending }));
            // `--merge` holds until it has been carried out.
            run.settings.merge &= run.ending.delivery.take() != Some(crate::Delivery::Merged);
            (run.ending.aborted, run.ending.fix_rounds, run.replans) = (false, 0, 0);
            (run.should_run, run.pause) = (true, None);
            self.trust_machine();
        }
        self.keeping_earlier_ending(Self::reopen);
    }

    fn keeping_earlier_ending(&mut self, change: impl FnOnce(&mut Self)) {
        let earlier = self.run.earlier_ending.take();
        change(self);
        self.run.earlier_ending = earlier;
    }

    /// Ends a run that was taken up again as it ended before, if it has nothing new to verify. Says
    /// whether it did.
    pub(super) fn end_as_before(&mut self) -> bool {
        let run = &mut *self.run;
        let is_settled = run.tasks.iter().all(|task| task.status.is_settled());
        let is_same = |earlier: &mut Box<EarlierEnding>| {
            is_settled && (run.tip == earlier.tip || run.tip == run.base)
        };
        let Some(earlier) = run.earlier_ending.take_if(is_same) else { return false };
        self.close(earlier.status);
        (self.run.ended_at, self.run.ending) = (earlier.ended_at, earlier.ending);
        true
    }
}

fn add_missing<T: Clone + PartialEq>(list: &mut Vec<T>, items: &[T]) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
