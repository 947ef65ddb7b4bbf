//! The user's answers: to the plan, to a question, or about any task.

use super::Step;
use super::steering::ENDED;
use crate::{
    Action, Answer, Note, Phase, Plan, Planning, Purpose, Question, Reason, Rejection, Stage,
    Status, Subject, TaskStatus, TimelineEvent, Tries, Work,
};

fn said(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

impl Step<'_> {
    pub(super) fn answer_plan(
        &mut self,
        shown: &Plan,
        action: Option<Action>,
        text: &str,
    ) -> Result<(), String> {
        if self.run.phase != Phase::Approval {
            return Err("the plan no longer waits for approval".into());
        }
        if *shown != self.run.plan() {
            return Err("the plan has changed since it was shown; read it again".into());
        }
        match action {
            Some(Action::Abort) => self.abort(),
            _ => self.decide_plan(action, said(text)),
        }
    }

    pub(super) fn answer(&mut self, answer: Answer) -> Result<(), String> {
        let text = said(&answer.text);
        if answer.action.is_none() && text.is_none() {
            return Err("the answer is empty; give some text or an action such as --retry".into());
        }
        let can_reopen = self.run.status == Status::Failed && !self.run.ending.aborted;
        if self.run.is_finished() && !(can_reopen && answer.task.is_some()) {
            return Err(ENDED.into());
        }
        if answer.action == Some(Action::Abort) {
            // An answer to a question that has closed meanwhile must not end the run.
            if answer.question.is_some() {
                self.question_for(&answer)?;
            }
            return self.abort();
        }
        let question = self.question_for(&answer)?;
        let task = question.as_ref().and_then(Question::task).or(answer.task.as_deref());
        let was_told =
            question.as_ref().is_some_and(|it| matches!(it.reason, Reason::WorkElsewhere { .. }));
        if let (Some(Action::Done), Some(task), Some(from)) =
            (answer.action, task, &answer.work_elsewhere)
            && !was_told
            && self.run.has_begun_building()
        {
            return self.unfinished(task).map(|at| self.ask_for_work(at, from.clone()));
        }
        match (question, answer.task) {
            (Some(question), _) => self.answer_question(question, answer.action, text),
            (None, Some(task)) => self.decide_task(
                self.unfinished(&task)?,
                answer.action.unwrap_or(Action::Retry),
                text,
            ),
            (None, None) if self.run.phase == Phase::Approval => {
                self.decide_plan(answer.action, text)
            }
            (None, None) => {
                Err("nothing waits for an answer; to steer a task, name it with --task ID".into())
            }
        }
    }

    fn question_for(&self, answer: &Answer) -> Result<Option<Question>, String> {
        let open = &self.run.questions;
        let decides_plan = self.run.phase == Phase::Approval
            && matches!(answer.action, Some(Action::Approve | Action::Skip));
        match (&answer.question, &answer.task) {
            (Some(id), _) => match open.iter().find(|question| question.id == *id) {
                None => {
                    Err(format!("question {id:?} is not open; `ap status` lists those that are"))
                }
                found => Ok(found.cloned()),
            },
            (None, Some(task)) => Ok(open.iter().find(|q| q.task() == Some(task)).cloned()),
            (None, None) if decides_plan => Ok(None),
            (None, None) if open.len() > 1 => {
                let ids: Vec<&str> = open.iter().map(|question| question.id.as_str()).collect();
                Err(format!(
                    "several questions are open ({}); choose one with --question ID",
                    ids.join(", ")
                ))
            }
            (None, None) => Ok(open.first().cloned()),
        }
    }

    fn decide_plan(&mut self, action: Option<Action>, text: Option<String>) -> Result<(), String> {
        let is_revision = self.run.open_revision.is_some();
        match (action, text) {
            (Some(Action::Approve), note) => {
                let note = self.take_answers(&note.unwrap_or_default());
                self.run.notes.extend(said(&note));
                self.run.plan_before_revision = None;
                self.close_revision();
                self.go_to_work();
                self.record(TimelineEvent::PlanApproved);
            }
            (Some(Action::Skip), _) if is_revision => self.withdraw_revision(),
            (None | Some(Action::Replan | Action::Retry), Some(comment)) if is_revision => {
                let comment = self.take_answers(&comment);
                self.run.plan_before_revision = Some(self.run.plan());
                self.plan_revision(said(&comment));
            }
            (None | Some(Action::Replan | Action::Retry), Some(comment)) => {
                let comment = self.take_answers(&comment);
                self.run.phase = Phase::Plan;
                self.commission(Purpose::Start, said(&comment));
            }
            _ => {
                return Err(
                    "the plan takes --approve, --abort, or a comment to revise it by".into()
                );
            }
        }
        Ok(())
    }

    fn answer_question(
        &mut self,
        question: Question,
        action: Option<Action>,
        text: Option<String>,
    ) -> Result<(), String> {
        let usual = if question.subject == Subject::Ending
            || matches!(question.reason, Reason::CommandsChanged { .. })
        {
            Action::Replan
        } else {
            Action::Retry
        };
        let action = action.unwrap_or(usual);
        if !question.actions.contains(&action) {
            let flags: Vec<_> =
                question.actions.iter().map(|a| format!("--{}", a.name())).collect();
            return Err(format!("{} takes one of {}", question.id, flags.join(", ")));
        }
        match (&question.subject, action) {
            (Subject::Task { task }, _) => {
                self.decide_task(self.unfinished(task)?, action, text)?
            }
            (Subject::Agent { agent }, _) => drop(self.run.holds.remove(agent)),
            (Subject::Machine, _) => {
                self.trust_machine();
                self.retry_start(text);
            }
            (Subject::Baseline, Action::Replan) => self.refuse_commands(text),
            (Subject::Grant { .. }, _) => self.decide_grant(question.reason, action, text),
            (Subject::Baseline, Action::Approve) => match question.reason {
                Reason::GatesFailAlready { failures } if self.run.phase > Phase::Prepare => {
                    self.excuse_user_commits(failures)
                }
                Reason::CommandsChanged { .. } => self.run.notes.extend(text),
                _ => self.start_building(),
            },
            (Subject::Baseline, _) => self.retry_start(text),
            (Subject::Rewrite, _) => self.decide_rewrite(action),
            (Subject::Survey, _) => self.decide_surveys(action),
            (Subject::Planning | Subject::Ending, Action::Approve) => {
                self.dismiss_architect();
                self.run.ending.accepted_by_user = true;
                self.run.phase = Phase::Deliver;
            }
            (Subject::Planning, _) => self.decide_planning(action, text)?,
            (Subject::Ending, Action::Replan) => self.plan_fixes(text),
            (Subject::Ending, _) => {
                self.run.notes.extend(text);
                self.forget_audit();
                self.run.phase = Phase::Verify;
            }
        }
        self.withdraw(&question.subject);
        Ok(())
    }

    fn decide_surveys(&mut self, action: Action) {
        for survey in &mut self.run.surveys {
            survey.done |= action == Action::Skip;
            survey.tries = Tries::default();
        }
        if action == Action::Skip {
            self.drop_jobs(|work| matches!(work, Work::Survey { .. }));
        }
    }

    fn decide_planning(&mut self, action: Action, text: Option<String>) -> Result<(), String> {
        match &mut self.run.planning {
            Some(Planning { purpose: Purpose::Replan { tasks }, .. }) if action == Action::Skip => {
                for task in tasks.clone() {
                    self.decide_task(self.unfinished(&task)?, Action::Skip, None)?;
                }
            }
            Some(Planning { purpose: Purpose::Revision, .. }) if action == Action::Skip => {
                self.withdraw_revision();
            }
            // The user may have mended the branch by hand, so look before planning again.
            Some(Planning { purpose: Purpose::Fix, .. })
                if action == Action::Retry && text.is_none() =>
            {
                self.reopen();
            }
            Some(planning) => {
                planning.tries.count = 0;
                planning.comments.extend(text.clone());
                self.note_comment(text.as_ref());
            }
            None => {}
        }
        Ok(())
    }

    fn decide_task(
        &mut self,
        at: usize,
        action: Action,
        text: Option<String>,
    ) -> Result<(), String> {
        let task = &self.run.tasks[at];
        let waiting = task.status == TaskStatus::WaitingForUser;
        if self.run.open_revision.is_some() && !waiting {
            return Err(
                "a revision waits for its plan or your approval; steer the task after that".into(),
            );
        }
        if !self.run.has_begun_building() {
            return Err("the tasks have not started; change them with `ap plan edit`".into());
        }
        if action == Action::Approve && !waiting {
            return Err(format!("task {:?} has nothing that waits for approval", task.id()));
        }
        if action == Action::Retry && task.status == TaskStatus::Blocked {
            return Err(format!(
                "task {:?} waits for a task that failed or was skipped; retry that one",
                task.id()
            ));
        }
        let blocked =
            task.latest().filter(|a| matches!(a.rejection, Some(Rejection::Blocked { .. })));
        let answers = blocked.and_then(|attempt| attempt.report.as_ref()?.question.clone());
        // The answer may overrule a finding's check. The next Reviewer hears it, and can insist.
        if blocked.is_some() && text.is_some() {
            self.run.tasks[at].finding_checks.clear();
        }
        self.run.tasks[at].notes.extend(text.map(|text| Note { text, answers }));
        self.run.earlier_ending = None;
        self.reopen();
        match action {
            Action::Approve => self.accept_attempt(at),
            Action::Retry if waiting && self.run.tasks[at].stage == Stage::Review => {
                self.run.tasks[at].status = TaskStatus::InProgress;
                self.attempt(at).into_iter().for_each(|attempt| attempt.review_tries.count = 0);
            }
            Action::Retry => {
                self.restart_task(at, "you asked for a new attempt");
                self.run.tasks[at].spec.delegate = true;
                self.record_at(at, TimelineEvent::RetriedByUser);
            }
            Action::Replan => {
                self.restart_task(at, "you asked for a replan");
                self.run.tasks[at].stage = Stage::Replan;
            }
            Action::Skip | Action::Abort => {
                self.stop_task(at, "you skipped it");
                self.run.tasks[at].status = TaskStatus::Skipped;
                self.record_at(at, TimelineEvent::SkippedByUser);
            }
            Action::Done => self.complete_for_user(at),
        }
        Ok(())
    }

    /// Later tasks would be built without the user's work, so they are told where to put it.
    fn ask_for_work(&mut self, at: usize, from: String) {
        self.reopen();
        self.stop_task(at, "you did it yourself");
        let to = self.run.branch.clone().unwrap_or_default();
        self.ask_about_task(at, Reason::WorkElsewhere { from, to });
    }

    fn accept_attempt(&mut self, at: usize) {
        let task = &mut self.run.tasks[at];
        let Some(attempt) = task.history.last_mut() else { return };
        attempt.accepted_by_user = true;
        attempt.rejection = None;
        task.carry = attempt.snapshot.clone();
        task.finding_checks.clear();
        task.status = TaskStatus::InProgress;
        task.stage = Stage::Queue;
        self.record_at(at, TimelineEvent::AcceptedByUser);
    }
}
