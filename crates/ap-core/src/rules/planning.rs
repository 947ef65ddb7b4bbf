//! From the goal to an approved plan and a working baseline, and repairs of the plan later on.

use super::Step;
use super::ending::ENDING_ACTIONS;
use crate::words::counted;
use crate::{
    Action, CommandList, CommandResult, Graph, Phase, Plan, Planning, Preset, Purpose, Reason,
    Stage, Status, Subject, Survey, Task, TaskId, TaskSpec, TaskStatus, TimelineEvent, Tries,
    faults, limits, weaknesses,
};

impl Step<'_> {
    pub(super) fn begin(&mut self, aspects: Vec<String>, plan: Option<(Plan, String)>) {
        let survey = |aspect| Survey { aspect, done: false, tries: Tries::default() };
        if self.run.settings.preset.surveys_first() {
            self.run.surveys = aspects.into_iter().map(survey).collect();
        }
        if !self.run.surveys.is_empty() {
            self.record(TimelineEvent::SurveyStarted);
        }
        if let Some(file) = &self.run.settings.plan_file {
            self.run.brief.documents.clone_from(&file.documents);
        }
        if let Some((mut plan, branch)) = plan {
            let own = [&plan.brief.gates[..], &plan.brief.final_gates].concat();
            let given = plan.brief.clone();
            self.choose_commands(&mut plan);
            self.take_plan(plan, branch, Vec::new());
            self.run.learning.open.retain(|list| given.list(*list).is_empty());
            self.run.optional_gates.retain(|gate| !own.contains(gate));
        }
    }

    pub(super) fn surveyed(&mut self, aspect: &str) {
        let surveys = self.run.surveys.iter_mut();
        surveys.filter(|survey| survey.aspect == aspect).for_each(|survey| survey.done = true);
        self.record(TimelineEvent::Surveyed { aspect: aspect.into() });
    }

    pub(super) fn survey_failed(&mut self, aspect: &str, cause: String) {
        let mut surveys = self.run.surveys.iter_mut();
        let survey = surveys.find(|survey| survey.aspect == aspect);
        if survey.is_some_and(|survey| survey.tries.spend(vec![cause.clone()])) {
            let reason = Reason::SurveyKeepsFailing { aspect: aspect.into(), cause };
            self.ask(Subject::Survey, reason, &[Action::Retry, Action::Skip, Action::Abort]);
        }
    }

    pub(super) fn leave_survey(&mut self) {
        self.withdraw(&Subject::Survey);
        if !self.run.tasks.is_empty() {
            self.complete_and_propose();
        } else if self.run.goal.is_empty() {
            self.end(Status::Completed, TimelineEvent::SurveyCompleted);
        } else {
            self.run.phase = Phase::Plan;
            self.commission(Purpose::Start, None);
        }
    }

    pub(super) fn commission(&mut self, purpose: Purpose, comment: Option<String>) {
        self.record(TimelineEvent::PlanningStarted { purpose: purpose.clone() });
        self.note_comment(comment.as_ref());
        let comments = comment.into_iter().collect();
        self.run.planning = Some(Planning { comments, ..Planning::new(purpose) });
    }

    pub(super) fn planned(
        &mut self,
        mut plan: Plan,
        absent: &[String],
        branch: String,
        unwanted: &[TaskId],
    ) {
        let Some(planning) = self.run.planning.clone() else { return };
        // An agent's word counts for nothing: what it calls done still has to be verified.
        for task in plan.tasks.iter_mut().filter(|task| task.done) {
            let known = self.run.task(&task.id);
            let completed = known.is_some_and(|known| known.status == TaskStatus::Completed);
            task.verify_only |= !completed;
            task.done = completed;
        }
        let accepted = match &planning.purpose {
            Purpose::Start => self.accept_first(plan.clone(), absent, branch, &planning),
            Purpose::Replan { tasks } => self.accept_repair(plan.tasks.clone(), tasks),
            Purpose::Fix => self.accept_repair(plan.tasks.clone(), &[]),
            Purpose::Revision => self.accept_revision(plan.clone(), unwanted),
        };
        match accepted {
            Ok(()) => self.run.planning = None,
            Err(faults) => self.send_plan_back(faults, Some(plan)),
        }
    }

    fn accept_first(
        &mut self,
        mut plan: Plan,
        absent: &[String],
        branch: String,
        planning: &Planning,
    ) -> Result<(), Vec<String>> {
        refuse_any(faults(&plan.tasks))?;
        plan.brief.questions.truncate(limits::PLAN_QUESTIONS);
        let leaves_gates_to_detection =
            plan.brief.gates.is_empty() && self.run.settings.chosen.gates.is_none();
        self.choose_commands(&mut plan);
        let mut weak = weaknesses(&plan, absent);
        if plan.brief.gates.is_empty() && self.run.settings.chosen.gates.is_none() {
            weak.push("the plan has no gates, so nothing would run the tests".into());
        } else if leaves_gates_to_detection && self.run.settings.known.misses_tests {
            weak.push(
                "the plan gives no gates, and the detected ones seem to miss some tests".into(),
            );
        }
        if self.run.settings.preset == Preset::Dispatch {
            weak.extend(too_heavy_to_dispatch(&plan.tasks));
        }
        // A weak plan goes back once. After that the user sees its weaknesses and decides.
        if planning.tries.count == 0 {
            refuse_any(weak.clone())?;
        }
        self.run.plan_before_revision = Some(self.run.plan()).filter(|it| !it.tasks.is_empty());
        plan.brief.documents = std::mem::take(&mut self.run.brief.documents);
        self.take_plan(plan, branch, weak);
        self.propose();
        Ok(())
    }

    fn choose_commands(&self, plan: &mut Plan) {
        let (chosen, detected) = (&self.run.settings.chosen, &self.run.settings.detected);
        for (planned, chosen, detected) in [
            (&mut plan.brief.setup, &chosen.setup, &detected.setup),
            (&mut plan.brief.gates, &chosen.gates, &detected.gates),
            (&mut plan.brief.final_gates, &chosen.final_gates, &detected.final_gates),
        ] {
            if let Some(commands) =
                chosen.as_ref().or(detected.as_ref().filter(|_| planned.is_empty()))
            {
                planned.clone_from(commands);
            }
        }
    }

    fn take_plan(&mut self, plan: Plan, branch: String, weaknesses: Vec<String>) {
        let (chosen, brief) = (&self.run.settings.chosen, &plan.brief);
        let is_users = |gate: &&String| {
            let mut own = [CommandList::Gates, CommandList::FinalGates]
                .into_iter()
                .filter(|list| !self.run.settings.known.from_team.contains(list));
            own.any(|list| chosen.list(list).is_some_and(|it| it.contains(gate)))
        };
        let open = CommandList::ALL.into_iter().filter(|list| chosen.list(*list).is_none());
        self.run.learning = crate::Learning { open: open.collect(), ..Default::default() };
        let all = brief.gates.iter().chain(&brief.final_gates);
        self.run.optional_gates = all.filter(|gate| !is_users(gate)).cloned().collect();
        self.run.brief = plan.brief;
        self.drop_answered_questions();
        self.run.tasks = plan.tasks.into_iter().map(Task::new).collect();
        self.run.branch = Some(branch);
        self.run.plan_weaknesses = weaknesses;
    }

    pub(super) fn propose(&mut self) {
        let tasks = self.run.proposed_task_count();
        if self.run.settings.auto_approve {
            self.record(TimelineEvent::PlanStarted { tasks });
            self.close_revision();
            self.go_to_work();
        } else {
            self.record(TimelineEvent::PlanAwaitsApproval { tasks });
            self.run.phase = Phase::Approval;
        }
    }

    pub(super) fn go_to_work(&mut self) {
        self.run.phase = if self.run.has_begun_building() { Phase::Build } else { Phase::Prepare };
    }

    /// A repair lists only new or changed tasks, and cannot touch the gates.
    fn accept_repair(
        &mut self,
        listed: Vec<TaskSpec>,
        stuck: &[TaskId],
    ) -> Result<(), Vec<String>> {
        let mut changes: Vec<TaskSpec> = listed.into_iter().filter(|task| !task.done).collect();
        changes.retain(|spec| {
            stuck.contains(&spec.id) || self.run.task(&spec.id).is_none_or(|t| t.spec != *spec)
        });
        if changes.is_empty() {
            return Err(vec!["the plan adds no task and changes none".into()]);
        }
        let forgotten = stuck.iter().filter(|id| !changes.iter().any(|spec| spec.id == **id));
        let forgotten = forgotten.filter_map(|id| self.run.task(id));
        let waiting: Vec<_> = forgotten.map(|task| self.behind(&task.spec, &changes)).collect();
        changes.extend(waiting);
        let tasks = changes.len();
        self.change_tasks(changes, &[])?;
        self.record(TimelineEvent::PlanRepaired { tasks });
        Ok(())
    }

    /// A stuck task that the repair does not list tries again after the repair's tasks.
    fn behind(&self, stuck: &TaskSpec, changes: &[TaskSpec]) -> TaskSpec {
        let specs = self.specs_with(changes, &[]);
        let graph = Graph::new(&specs);
        let position = |id: &str| specs.iter().position(|spec| spec.id == id);
        let needs_stuck = |change: &TaskSpec| match (position(&change.id), position(&stuck.id)) {
            (Some(change), Some(stuck)) => graph.ancestors(change)[stuck],
            _ => true,
        };
        let mut spec = stuck.clone();
        let before =
            changes.iter().filter(|c| !needs_stuck(c) && !stuck.depends_on.contains(&c.id));
        spec.depends_on.extend(before.map(|change| change.id.clone()));
        spec
    }

    pub(super) fn send_plan_back(&mut self, faults: Vec<String>, draft: Option<Plan>) {
        let Some(planning) = &mut self.run.planning else { return };
        planning.draft = draft;
        if !planning.tries.spend(faults.clone()) {
            return self.record(TimelineEvent::PlanSentBack { faults });
        }
        let actions: &[Action] = match planning.purpose {
            Purpose::Replan { .. } | Purpose::Revision => {
                &[Action::Retry, Action::Skip, Action::Abort]
            }
            Purpose::Start => &[Action::Retry, Action::Abort],
            Purpose::Fix => ENDING_ACTIONS,
        };
        let for_fixes = self.run.planning.iter().any(|planning| planning.purpose == Purpose::Fix);
        let reason =
            Reason::NoUsablePlan { faults, shortfall: self.shortfall().filter(|_| for_fixes) };
        self.ask(Subject::Planning, reason, actions);
    }

    /// Brings the Architect back for stuck tasks, and sends it away once none is stuck.
    pub(super) fn tend_replanning(&mut self) {
        let stuck = self.run.tasks.iter();
        let stuck = stuck.filter(|t| t.stage == Stage::Replan && t.status == TaskStatus::Pending);
        // The Architect sees only what has landed, and has to see what the task was built on.
        let ran_ahead = |task: &Task| task.latest().is_some_and(|it| !it.built_on.is_empty());
        let stuck =
            stuck.filter(|task| !ran_ahead(task) || self.run.unlanded_below(task).is_empty());
        let stuck: Vec<TaskId> = stuck.map(|task| task.spec.id.clone()).collect();
        if let Some(Planning { purpose: Purpose::Replan { tasks }, .. }) = &self.run.planning
            && !tasks.iter().all(|task| stuck.contains(task))
        {
            self.dismiss_architect();
        }
        if self.run.planning.is_none() && !stuck.is_empty() {
            self.run.replans += 1;
            self.commission(Purpose::Replan { tasks: stuck }, None);
        }
    }

    pub(super) fn dismiss_architect(&mut self) {
        self.run.planning = None;
        self.withdraw(&Subject::Planning);
        self.drop_jobs(|work| *work == crate::Work::Plan);
    }

    pub(super) fn prepared(&mut self, results: Vec<CommandResult>) {
        if self.ask_for_grant(&crate::Work::Prepare, &results) {
            return;
        }
        let those = |test: fn(&CommandResult) -> bool| {
            Vec::from_iter(results.iter().filter(|it| !it.passed() && test(it)).cloned())
        };
        let unable = those(|it| it.tool_missing);
        let unguarded = those(|it| it.refused || !(it.script_missing || it.is_comparable()));
        self.run.baseline = results;
        let reason = match (unable.is_empty(), unguarded.is_empty()) {
            (false, _) => Reason::ToolMissing { failures: unable },
            (true, false) => Reason::GatesFailAlready { failures: unguarded },
            (true, true) => return self.start_building(),
        };
        self.ask(Subject::Baseline, reason, &[Action::Retry, Action::Approve, Action::Abort]);
    }

    pub(super) fn start_building(&mut self) {
        let failing = self.run.baseline.iter().filter(|result| !result.passed());
        self.run.failing_gates = failing.map(|result| result.command.clone()).collect();
        for gate in self.run.failing_gates.clone() {
            self.record(TimelineEvent::GateFailsAtStart {
                required: !self.run.optional_gates.contains(&gate),
                gate,
            });
        }
        (self.run.phase, self.run.is_prepared) = (Phase::Build, true);
    }
}

pub(super) fn refuse_any(faults: Vec<String>) -> Result<(), Vec<String>> {
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

fn too_heavy_to_dispatch(tasks: &[TaskSpec]) -> Vec<String> {
    let count = (tasks.len() > 7)
        .then(|| format!("the plan has {}, and the most is 7", counted(tasks.len(), "task")));
    let wide = tasks.iter().filter(|task| task.files.len() > 3);
    count
        .into_iter()
        .chain(wide.map(|t| format!("task {:?} has more than 3 files", t.id)))
        .collect()
}
