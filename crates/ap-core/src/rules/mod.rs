//! How each fact changes a run.

mod amendments;
mod answers;
mod attempts;
mod audits;
mod blame;
mod ending;
mod foundations;
mod grants;
mod hand_ins;
mod learning;
mod planning;
mod queue;
mod reviews;
mod revisions;
mod rewrites;
mod setbacks;
mod settle;
mod steering;

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    Action, Assignment, Entry, FinishedJob, Job, JobId, JobResult, Outcome, Pause, Plan, Question,
    Reason, Request, Run, Snapshot, StartingPoint, Subject, TimelineEvent, Work,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The first event: the aspects of the codebase that the notes lack, and a checked plan with its branch if the user brought one.
    Began {
        surveys: Vec<String>,
        plan: Option<(Plan, String)>,
    },
    /// The job gets the next id, and is the last of [`Run::jobs`].
    Started(Assignment),
    /// After a crash, every job that was running is reported as interrupted.
    Finished {
        job: JobId,
        result: Box<JobResult>,
    },
    /// A request is applied once, however often its id is seen.
    Requested {
        id: String,
        request: Request,
    },
    /// A running job has cost this much in all so far.
    Spent {
        job: JobId,
        usd: f64,
    },
    /// Jobs have run for this much longer.
    Worked(Duration),
    DiskLow,
    /// Another project of the same user has found this agent at its usage limit.
    LimitedElsewhere {
        agent: String,
        resets_at: Timestamp,
    },
}

pub fn apply(run: &mut Run, event: Event, now: Timestamp) {
    let mut step = Step { run, now };
    match event {
        Event::Began { surveys, plan } => step.begin(surveys, plan),
        Event::Started(assignment) => step.start(assignment),
        Event::Finished { job, result } => step.finish(job, *result),
        Event::Requested { id, request } => step.receive(id, request),
        Event::Spent { job, usd } => step.count_spending(job, usd),
        Event::Worked(time) => step.run.worked_millis += time.as_millis() as u64,
        Event::LimitedElsewhere { agent, resets_at } => step.wait_for_limit(&agent, resets_at),
        Event::DiskLow => step.pause(Pause::LowDisk),
    }
    step.settle();
}

/// A run while one event is applied to it. Tasks are named by position in [`Run::tasks`].
struct Step<'a> {
    run: &'a mut Run,
    now: Timestamp,
}

impl Step<'_> {
    fn start(&mut self, assignment: Assignment) {
        self.run.issued.job += 1;
        let mut crowded = false;
        for other in self.run.jobs.iter_mut().filter(|job| job.work().runs_gates()) {
            other.crowded |= assignment.work.runs_gates();
            crowded |= assignment.work.runs_gates();
        }
        let job = Job {
            id: self.run.issued.job,
            assignment,
            started_at: self.now,
            stale: false,
            spent_usd: 0.0,
            crowded,
        };
        if let Some(at) = job.work().task().and_then(|id| self.position(id)) {
            self.start_task_job(at, &job);
        }
        if *job.work() == Work::Audit {
            self.record(TimelineEvent::AuditStarted);
        }
        self.run.jobs.push(job);
    }

    fn count_spending(&mut self, id: JobId, usd: f64) {
        self.run.jobs.iter_mut().filter(|job| job.id == id).for_each(|job| job.spent_usd = usd);
    }

    fn finish(&mut self, id: JobId, result: JobResult) {
        let Some(at) = self.run.jobs.iter().position(|job| job.id == id) else { return };
        let mut job = self.run.jobs.remove(at);
        let JobResult { outcome, spend, snapshot, rewritten_branch } = result;
        rewritten_branch.into_iter().for_each(|tasks| self.branch_rewritten(&tasks));
        self.note_health(&job, &outcome, spend.quota);
        if job.stale {
            self.keep_late_files(&job, snapshot);
        } else if !self.waits_for_grant(&job, &outcome, snapshot.as_ref()) {
            match outcome {
                Ok(outcome) => {
                    if let Some(outcome) = self.weigh(&job, outcome) {
                        self.conclude(&job, outcome, snapshot)
                    }
                }
                Err(setback) => self.set_back(&job, setback, snapshot),
            }
        }
        if job.assignment.agent.is_some() || self.now.duration_since(job.started_at).as_secs() > 0 {
            (job.assignment.start, job.crowded) = (StartingPoint::default(), false);
            let (model, mut usage) = (spend.model, spend.usage);
            // A job that died with its runner may have no figure of its own to give.
            let so_far = std::mem::take(&mut job.spent_usd);
            usage.cost_usd = usage.cost_usd.or((so_far > 0.0).then_some(so_far));
            self.run.ledger.push(FinishedJob { job, ended_at: self.now, model, usage });
        }
    }

    fn conclude(&mut self, job: &Job, outcome: Outcome, snapshot: Option<Snapshot>) {
        let work = job.work();
        let task = work.task().and_then(|id| self.position(id));
        self.run.inquiries.retain(|inquiry| inquiry.suspect != *work);
        match (outcome, work, task) {
            (Outcome::TriedGates(results), ..) => self.tried_gates(work, &results),
            (Outcome::BranchTaken { instead }, ..) => self.run.branch = Some(instead),
            (Outcome::Rewritten { by, inspection }, _, Some(at)) => {
                self.rewritten(at, by, inspection, snapshot)
            }
            (Outcome::SetupPassed, Work::TrySetup { commit }, _) => self.setup_passed_on(commit),
            (Outcome::Surveyed, Work::Survey { aspect }, _) => self.surveyed(aspect),
            (Outcome::Planned { plan, absent, branch, unwanted }, ..) => {
                self.planned(plan, &absent, branch, &unwanted)
            }
            (Outcome::FoundCommands(found), ..) => self.found_commands(found),
            (Outcome::Prepared(results), ..) => self.tried_commands(results),
            (Outcome::StartChanged { commit, configured }, ..) => {
                self.start_changed(commit, configured)
            }
            (Outcome::Implemented { report, inspection }, _, Some(at)) => {
                self.implemented(at, report, inspection, snapshot);
            }
            (Outcome::Checked(results), _, Some(at)) => self.checked(at, results),
            (Outcome::TestedOldCode(old_code), _, Some(at)) => self.tested_old_code(at, old_code),
            (Outcome::Reviewed { review, parts }, Work::Review { part, .. }, Some(at)) => {
                self.part_reviewed(at, *part, parts, review)
            }
            (Outcome::CannotStart, _, Some(at)) => self.wait_for_landing(at),
            (Outcome::CannotStart, ..) => self.postpone_audit(job),
            (Outcome::TimedFinalGates(results), ..) => {
                let quick = results.into_iter().filter(|result| result.passed());
                self.run.quick_gates = Some(quick.map(|result| result.command).collect());
            }
            (Outcome::Stacked { base, entries, conflicts }, Work::Stack { tasks }, _) => {
                self.stacked(tasks, base, entries, conflicts);
            }
            (Outcome::Gated(results), Work::Gate { depth }, _) => self.gated(*depth, &results),
            (Outcome::Replayed(replay), ..) => self.replayed(*replay),
            (Outcome::Landed, ..) if self.run.batch.is_none() => self.branch_replaced(),
            (Outcome::BranchMoved, ..) if self.run.batch.is_none() => self.forget_replay(),
            (Outcome::Landed, ..) => self.landed(),
            (Outcome::BranchMoved, ..) => self.run.batch = None,
            (Outcome::Verified { commit, tree, results }, ..) => {
                self.verified(commit, tree, results)
            }
            (Outcome::Audited { review, tree, evidence }, ..) => {
                self.audited(job, review, tree, evidence)
            }
            (Outcome::Delivered(delivery), ..) => self.delivered(delivery),
            (outcome, ..) => self.retry_or_ask(format!("{work:?} ended in {outcome:?}")),
        }
    }

    fn position(&self, id: &str) -> Option<usize> {
        self.run.tasks.iter().position(|task| task.id() == id)
    }

    fn drop_jobs(&mut self, unwanted: impl Fn(&Work) -> bool) {
        let jobs = self.run.jobs.iter_mut().filter(|job| unwanted(job.work()));
        jobs.for_each(|job| job.stale = true);
        self.run.inquiries.retain(|inquiry| !unwanted(&inquiry.suspect));
    }

    fn record(&mut self, event: TimelineEvent) {
        self.record_at(None, event);
    }

    /// Records an event about the task at this position, or with `None` about the run.
    fn record_at(&mut self, task: impl Into<Option<usize>>, event: TimelineEvent) {
        self.run.issued.entry += 1;
        let task = task.into().map(|at| self.run.tasks[at].spec.id.clone());
        self.run.timeline.push(Entry { seq: self.run.issued.entry, at: self.now, task, event });
    }

    /// Asks once for each subject, however many jobs run into it.
    fn ask(&mut self, subject: Subject, reason: Reason, actions: &[Action]) {
        if self.run.is_asking(&subject) {
            return;
        }
        self.run.issued.question += 1;
        let id = format!("q{}", self.run.issued.question);
        let question = Question { id, subject, reason, actions: actions.to_vec() };
        let task = question.task().and_then(|id| self.position(id));
        self.run.questions.push(question.clone());
        self.record_at(task, TimelineEvent::Asked { question });
    }

    fn withdraw(&mut self, subject: &Subject) {
        self.run.questions.retain(|question| question.subject != *subject);
    }

    fn resume(&mut self) {
        if !std::mem::replace(&mut self.run.should_run, true) {
            self.run.pause = None;
            self.record(TimelineEvent::Resumed);
        }
    }

    fn pause(&mut self, reason: Pause) {
        if self.run.should_run && !self.run.is_finished() {
            self.run.should_run = false;
            self.run.pause = Some(reason);
            self.record(TimelineEvent::Paused { pause: reason });
        }
    }
}
