//! A run that a test moves by hand. Jobs are named like "implement a" or "gate 2".

use ap_core::*;
use jiff::{SignedDuration, Timestamp};

use crate::support::*;

pub struct Story {
    pub run: Run,
    pub now: Timestamp,
    /// Every job that was started, in order.
    pub started: Vec<String>,
}

fn name(work: &Work) -> String {
    match work {
        Work::Review { task, part: part @ 1.. } => format!("review {task} part {part}"),
        Work::Gate { depth } => format!("gate {depth}"),
        _ => [Some(work.name()), work.task()].into_iter().flatten().collect::<Vec<_>>().join(" "),
    }
}

fn combined(start: &StartingPoint) -> String {
    let changes = start.unlanded.iter().map(|files| &files.tree[files.base.len()..]);
    changes.fold(start.commit.clone(), |top, change| top + change)
}

fn audited(start: &StartingPoint, review: Review) -> Outcome {
    Outcome::Audited { review, tree: combined(start), evidence: Vec::new() }
}

impl Story {
    pub fn begin(settings: Settings, plan: Option<Plan>) -> Self {
        let now = Timestamp::UNIX_EPOCH;
        let run = Run::new("run".into(), "Build it".into(), "base".into(), settings, now);
        let mut story = Self { run, now, started: Vec::new() };
        let plan = plan.map(|plan| (plan, "ap/work".into()));
        story.apply(Event::Began { surveys: Vec::new(), plan });
        story
    }

    /// A run whose baseline has passed and whose first Implementers are at work.
    pub fn building(settings: Settings, tasks: Vec<TaskSpec>) -> Self {
        let mut story = Self::begin(settings, Some(plan(tasks)));
        story.pass("prepare");
        story
    }

    pub fn independent(settings: Settings, ids: &[&str]) -> Self {
        Self::building(settings, ids.iter().map(|id| task(id, &[])).collect())
    }

    /// Applies the event and starts whatever is then wanted.
    pub fn apply(&mut self, event: Event) {
        apply(&mut self.run, event, self.now);
        self.wait(0);
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
        for assignment in wanted(&self.run, self.now).start {
            self.started.push(name(&assignment.work));
            apply(&mut self.run, Event::Started(assignment), self.now);
        }
    }

    pub fn running(&self) -> Vec<String> {
        self.run.jobs.iter().filter(|job| !job.stale).map(|job| name(job.work())).collect()
    }

    pub fn started(&self, kind: &str) -> Vec<&str> {
        self.started.iter().map(String::as_str).filter(|job| job.starts_with(kind)).collect()
    }

    pub fn job(&self, wanted: &str) -> &Job {
        let found = self.run.jobs.iter().find(|job| !job.stale && name(job.work()) == wanted);
        found.unwrap_or_else(|| panic!("{wanted:?} is not among {:?}", self.running()))
    }

    pub fn agent(&self, job: &str) -> String {
        self.job(job).assignment.agent.as_ref().unwrap().to_string()
    }

    pub fn task(&self, id: &str) -> &Task {
        self.run.task(id).unwrap()
    }

    pub fn question(&self) -> &Question {
        assert_eq!(self.run.questions.len(), 1, "{:?}", self.run.questions);
        &self.run.questions[0]
    }

    pub fn request(&mut self, request: Request) -> Result<(), String> {
        self.apply(Event::Requested { id: self.run.receipts.len().to_string(), request });
        self.run.receipts.last().unwrap().refusal.clone().map_or(Ok(()), Err)
    }

    pub fn report(&mut self, job: &str, result: JobResult) {
        self.apply(Event::Finished { job: self.job(job).id, result: Box::new(result) });
    }

    pub fn finish(&mut self, job: &str, outcome: Outcome) {
        self.report(job, Ok(outcome).into());
    }

    pub fn set_back(&mut self, job: &str, setback: Setback) {
        self.report(job, Err(setback).into());
    }

    pub fn pass(&mut self, job: &str) {
        self.report(job, self.success(job));
    }

    /// Ends a job with every one of its commands failing.
    pub fn fail_once(&mut self, job: &str) {
        self.report(job, self.result(job, false));
    }

    /// Has a job fail for the sake of its own change: again when it is alone, and not without it.
    pub fn fail(&mut self, job: &str) {
        let work = self.job(job).work().clone();
        self.fail_once(job);
        while self.run.inquiry(&work).is_some() {
            match self.running() {
                _ if self.is_running(job) => self.fail_once(job),
                _ if self.is_running("control") => self.pass("control"),
                others => self.pass(&others[0]),
            }
        }
    }

    pub fn implement(&mut self, task: &str, inspection: Inspection) {
        let job = format!("implement {task}");
        self.report(&job, self.implemented(&job, Report::default(), inspection));
    }

    pub fn block(&mut self, task: &str, question: Option<&str>) {
        let question = question.map(String::from);
        let report = Report { status: Claim::Blocked, question, ..Report::default() };
        let job = format!("implement {task}");
        self.report(&job, self.implemented(&job, report, Inspection::default()));
    }

    /// Takes a new change through its gates to this review.
    pub fn review(&mut self, task: &str, review: Review) {
        self.pass(&format!("implement {task}"));
        self.pass(&format!("check {task}"));
        self.finish(&format!("review {task}"), reviewed(review));
    }

    pub fn audit(&mut self, review: Review) {
        self.finish("audit", audited(&self.job("audit").assignment.start, review));
    }

    /// Lets every job succeed, oldest first, until `job` is running or nothing is.
    pub fn pass_until(&mut self, job: &str) {
        while let Some(next) = self.running().first().filter(|_| !self.is_running(job)) {
            self.pass(next);
        }
    }

    pub fn pass_all(&mut self) {
        while let Some(next) = self.running().first() {
            self.pass(next);
        }
    }

    fn is_running(&self, job: &str) -> bool {
        self.running().iter().any(|running| running == job)
    }

    pub fn success(&self, job: &str) -> JobResult {
        self.result(job, true)
    }

    fn result(&self, job: &str, passes: bool) -> JobResult {
        let job = self.job(job);
        let results = self.run.commands_for(job.work()).iter().map(|c| result(c, passes)).collect();
        let (pass, start) = (review(Verdict::Pass, Vec::new()), &job.assignment.start);
        let outcome = match job.work() {
            Work::Implement { .. } => {
                return self.implemented(
                    &name(job.work()),
                    Report::default(),
                    change(&job.id.to_string()),
                );
            }
            Work::FindCommands => Outcome::FoundCommands(FoundCommands::default()),
            Work::Prepare => Outcome::Prepared(results),
            Work::TryGates { .. } => Outcome::TriedGates(results),
            Work::TrySetup { .. } => Outcome::SetupPassed,
            Work::Check { .. } => Outcome::Checked(results),
            Work::Review { .. } => reviewed(pass),
            Work::TimeFinalGates => Outcome::TimedFinalGates(results),
            Work::Stack { tasks } => self.stacked(tasks),
            Work::Gate { .. } => Outcome::Gated(results),
            Work::Land => Outcome::Landed,
            Work::Verify => Outcome::Verified {
                commit: self.run.tip.clone(),
                tree: Some(self.run.tip.clone()),
                results,
            },
            Work::Audit => audited(start, pass),
            Work::Deliver => Outcome::Delivered(Delivery::OnBranch),
            work => panic!("the story has to say how {work:?} ends"),
        };
        Ok(outcome).into()
    }

    /// A commit and its tree are both named by the changes that they hold.
    fn implemented(&self, job: &str, report: Report, inspection: Inspection) -> JobResult {
        let base = combined(&self.job(job).assignment.start);
        let tree = format!("{base}+{}", inspection.digest);
        let snapshot = Some(Snapshot { base, commit: tree.clone(), tree });
        JobResult { snapshot, ..Ok(Outcome::Implemented { report, inspection }).into() }
    }

    fn stacked(&self, tasks: &[TaskId]) -> Outcome {
        let mut top = self.run.tip.clone();
        let stack = |task: &TaskId| {
            top = format!("{top}+{}", self.task(task).latest().unwrap().inspection.digest);
            let (commit, tree) = (top.clone(), top.clone());
            Stacked { task: task.clone(), commit, tree, adds_nothing: false }
        };
        let entries = tasks.iter().map(stack).collect();
        Outcome::Stacked { base: self.run.tip.clone(), entries, conflicts: Vec::new() }
    }
}
