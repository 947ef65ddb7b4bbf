//! A model of the runner: it saves when the real one must, and may crash after any event.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use ap_core::*;
use jiff::{SignedDuration, Timestamp};

use super::dice::Dice;
use super::rare_paths::{Mark, Story};
use super::world::World;
use super::{promises, rewriting, user};
use crate::support::{answer, steer, strings};

/// Steps that a run may take with no word from the user.
const LONGEST_ALONE: usize = 2_000;
/// Requests after which the user gives up.
const PATIENCE: usize = 20;
const REPLY_USD: f64 = 0.5;

struct Runner {
    run: Run,
    saved: Run,
    world: World,
    now: Timestamp,
    /// How each running job will end.
    running: Vec<(JobId, JobResult)>,
    /// What the agents of running jobs have been paid so far.
    spending: HashMap<JobId, f64>,
    /// Trees with the commands that the run has seen pass on them.
    known_passes: HashSet<(String, Vec<String>)>,
    requests: Vec<Request>,
    steps_alone: usize,
    /// Chances in percent at each step.
    crashes: usize,
    whims: usize,
    through_json: bool,
    verbose: bool,
    story: Story,
    entries: u64,
}

/// Plays one run to its end and returns its story.
pub fn play(seed: u64, verbose: bool) -> Story {
    play_watched(seed, verbose, &mut |_| {}).1
}

/// Like [`play`], but shows the run to `watch` after each step, and also returns it.
pub fn play_watched(seed: u64, verbose: bool, watch: &mut dyn FnMut(&Run)) -> (Run, Story) {
    let mut runner = Runner::new(Dice::new(seed), verbose);
    runner.begin();
    while runner.step() {
        watch(&runner.run);
        runner.steps_alone += 1;
        assert!(runner.steps_alone < LONGEST_ALONE, "the run spins");
    }
    runner.save();
    promises::at_the_end(&runner.run, &runner.world);
    (runner.run, runner.story)
}

impl Runner {
    fn new(mut dice: Dice, verbose: bool) -> Self {
        let (settings, now) = (dice.settings(), Timestamp::UNIX_EPOCH);
        let goal = if settings.preset == Preset::Adopt && dice.percent(10) { "" } else { "Build" };
        let run = Run::new("run".into(), goal.into(), "0".into(), settings, now);
        Self {
            saved: run.clone(),
            run,
            now,
            running: Vec::new(),
            spending: HashMap::new(),
            known_passes: HashSet::new(),
            requests: Vec::new(),
            steps_alone: 0,
            crashes: dice.pick(&[0, 0, 3, 10]),
            whims: dice.pick(&[0, 3, 15]),
            through_json: dice.percent(10),
            verbose,
            story: Story::default(),
            entries: 0,
            world: World::new(dice),
        }
    }

    fn begin(&mut self) {
        let surveys = strings(&["layout", "tests", "style"]);
        let dice = &mut self.world.dice;
        let plan = dice.percent(40).then(|| (dice.plan(), "ap/work".into()));
        self.apply(Event::Began { surveys, plan });
        self.save();
    }

    /// Makes one thing happen. False once the run is over.
    fn step(&mut self) -> bool {
        let wanted = wanted(&self.run, self.now);
        for assignment in wanted.start {
            self.start(assignment);
            if self.crashes_now() {
                return true;
            }
        }
        if self.requests.len() < PATIENCE && self.world.dice.percent(self.whims) {
            self.act_on_a_whim();
        } else if let Some(job) = self.agent_with_a_reply() {
            self.hear_a_reply(&job);
        } else if !self.running.is_empty() {
            self.finish_a_job();
        } else if let Some(time) = wanted.wake_at {
            assert!(time > self.now && self.run.status != Status::WaitingForUser);
            self.now = time;
        } else {
            promises::at_rest(&self.run);
            return self.call_the_user();
        }
        if self.world.dice.percent(10) {
            self.save();
        }
        self.crashes_now();
        true
    }

    fn apply(&mut self, event: Event) {
        if self.verbose {
            println!("{event:?}");
        }
        let was_landing = self.run.batch.as_ref().is_some_and(Batch::is_landing);
        let completed = self.run.count(TaskStatus::Completed);
        let foundations = self.foundations();
        let rewrite = self.run.rewrite.clone().filter(|rewrite| rewrite.is_landing);
        let entries = self.run.timeline.len();
        apply(&mut self.run, event, self.now);
        for Foundation { task, job } in foundations {
            let below = self.run.task(&task);
            self.story.marks.extend(below.and_then(|below| Mark::of_foundation(below, job)));
        }
        self.world.review_was_off |= !self.run.settings.review;
        let is_rewritten =
            |entry: &Entry| matches!(entry.event, TimelineEvent::BranchRewritten { .. });
        if self.run.timeline[entries..].iter().any(is_rewritten) {
            self.world.was_rewritten = true;
            self.known_passes.clear();
            rewriting::only_what_was_asked_is_gone(&self.run, &rewrite.unwrap(), &self.world);
            promises::done_means_landed(&self.run, &self.world);
            let is_at_work = self.run.jobs.iter().any(|job| job.work().task().is_some());
            self.mark(is_at_work, Mark::RewrittenUnderRunningTasks);
            self.mark(self.run.tasks.iter().any(|task| task.is_in_base), Mark::WentOnAfterMerge);
            self.mark(
                self.run.tasks.iter().any(Task::is_users_commit),
                Mark::UsersCommitLandsAgain,
            );
        }
        promises::always(&self.run, &self.world);
        if let Some(batch) = self.run.batch.as_ref().filter(|b| b.is_landing() && !was_landing) {
            promises::fit_to_land(&self.run, batch, &self.world);
        }
        if self.run.count(TaskStatus::Completed) != completed {
            promises::done_means_landed(&self.run, &self.world);
        }
    }

    /// The unlanded attempts on which other work is going on.
    fn foundations(&self) -> Vec<Foundation> {
        let open = self.run.tasks.iter().filter(|task| task.status == TaskStatus::InProgress);
        open.filter_map(Task::latest).flat_map(|attempt| attempt.built_on.clone()).collect()
    }

    fn mark(&mut self, happened: bool, mark: Mark) {
        self.story.marks.extend(happened.then_some(mark));
    }

    fn save(&mut self) {
        for entry in self.run.timeline.drain(..) {
            self.entries += 1;
            assert_eq!(entry.seq, self.entries);
            self.story.events.push(entry.event);
        }
        if self.crashes > 0 {
            self.saved = self.run.clone();
        }
    }

    fn crashes_now(&mut self) -> bool {
        if !self.world.dice.percent(self.crashes) {
            return false;
        }
        if self.through_json {
            let text = serde_json::to_string(&self.saved).unwrap();
            assert_eq!(serde_json::from_str::<Run>(&text).unwrap(), self.saved);
        }
        self.run = self.saved.clone();
        self.running.clear();
        self.known_passes.clear();
        for job in self.run.jobs.clone() {
            self.interrupt(&job);
        }
        self.spending.clear();
        true
    }

    fn start(&mut self, assignment: Assignment) {
        promises::may_start(&self.run, &assignment, &self.world, self.now);
        let work = assignment.work.clone();
        self.mark(assignment.agent.iter().any(|agent| agent.name == "spare"), Mark::FellBack);
        if let Some(batch) = &self.run.batch {
            let (height, top) = (batch.entries.len(), batch.entries.last().unwrap().clone());
            let again = work == Work::Land && self.world.branch.holds(&top.commit);
            self.mark(again && !top.adds_nothing, Mark::LandingRepeatedAfterCrash);
            self.mark(matches!(work, Work::Gate { depth } if depth < height), Mark::Bisected);
        }
        let repeated = self.pass_sought(&work).filter(|pass| self.known_passes.contains(pass));
        assert_eq!(repeated, None, "{work:?} repeats a pass");
        self.mark(
            work == Work::Audit && !assignment.start.unlanded.is_empty(),
            Mark::AuditedBeforeLanding,
        );
        self.mark(matches!(work, Work::Review { part: 1.., .. }), Mark::ReviewedInParts);
        self.apply(Event::Started(assignment.clone()));
        if matches!(work, Work::Implement { .. } | Work::Land) {
            self.save();
        }
        let result = self.world.perform(&self.run, &assignment, self.now);
        self.running.push((self.run.issued.job, result));
    }

    /// The tree and the commands of a job that runs the gates on a change.
    fn pass_sought(&self, work: &Work) -> Option<(String, Vec<String>)> {
        let changes_something = match work {
            Work::Check { task } => !self.run.task(task)?.latest()?.inspection.files.is_empty(),
            Work::Gate { depth } => !self.run.batch.as_ref()?.entries[depth - 1].adds_nothing,
            _ => false,
        };
        changes_something.then(|| {
            let lines = self.run.commands_for(work).into_iter().map(|command| command.line);
            (self.world.tree_under_test(&self.run, work), lines.collect())
        })
    }

    fn agent_with_a_reply(&mut self) -> Option<Job> {
        let agents =
            Vec::from_iter(self.run.jobs.iter().filter(|it| it.assignment.agent.is_some()));
        let dice = &mut self.world.dice;
        let replies =
            self.run.settings.max_cost_usd.is_some() && !agents.is_empty() && dice.percent(50);
        replies.then(|| dice.pick(&agents).clone())
    }

    /// The agent is paid for a reply that asks for a tool, and stops unless the core lets it go on.
    fn hear_a_reply(&mut self, job: &Job) {
        let spent = self.spending.entry(job.id).or_default();
        *spent += REPLY_USD;
        let usd = *spent;
        self.apply(Event::Spent { job: job.id, usd });
        let total = self.run.usage().cost_usd.unwrap_or(0.0) + self.spending.values().sum::<f64>();
        let is_within_cap = self.run.settings.max_cost_usd.is_none_or(|cap| total < cap);
        assert_eq!(may_go_on(&self.run), is_within_cap, "at ${total}");
        if !is_within_cap {
            self.mark(self.spending.len() > 1, Mark::StoppedByTheSpendingOfOthers);
            self.running.retain(|(id, _)| *id != job.id);
            self.interrupt(job);
        }
    }

    fn finish_a_job(&mut self) {
        self.now += SignedDuration::from_secs(1);
        if self.run.settings.max_seconds.is_some() {
            self.apply(Event::Worked(Duration::from_secs(1)));
        }
        let (id, result) = self.running.remove(self.world.dice.below(self.running.len()));
        let job = self.run.jobs.iter().find(|job| job.id == id).unwrap().clone();
        let doubtful = job.stale || !self.run.should_run;
        let unwanted = doubtful && !wanted(&self.run, self.now).keep.contains(&id);
        // A job that is told to stop may still get its result in first.
        if unwanted && self.world.dice.percent(60) {
            self.interrupt(&job);
        } else {
            self.report(&job, result);
        }
    }

    fn interrupt(&mut self, job: &Job) {
        let mut result = JobResult::from(Err(Setback::Interrupted));
        if matches!(job.work(), Work::Implement { .. }) && self.world.dice.percent(50) {
            result.snapshot = Some(self.world.snapshot(&job.assignment.start, None));
        }
        self.report(job, result);
    }

    fn report(&mut self, job: &Job, mut result: JobResult) {
        if let Some(usd) = self.spending.remove(&job.id) {
            result.spend.usage += &Usage { cost_usd: Some(usd), ..Usage::default() };
        }
        let finished = |result| Event::Finished { job: job.id, result: Box::new(result) };
        if job.stale {
            self.mark(result.outcome.is_ok(), Mark::StaleResult);
            // It may hand in a stopped attempt's files, and nothing else.
            let decided = |run: &Run| {
                let mut tasks = run.tasks.clone();
                for task in &mut tasks {
                    let stopped = task.history.last_mut().filter(|last| last.job == job.id);
                    if let Some(attempt) = stopped.filter(|attempt| attempt.was_interrupted()) {
                        (attempt.snapshot, task.carry) = (None, None);
                    }
                }
                (tasks, run.batch.clone(), run.phase)
            };
            let before = decided(&self.run);
            self.apply(finished(result));
            return assert_eq!(before, decided(&self.run));
        }
        self.track_passes(job.work(), &result);
        let cleared =
            self.run.inquiry(job.work()).is_some_and(|it| it.next == InquiryStep::SetUpAgain);
        let broke_setup = cleared && matches!(result.outcome, Err(Setback::SetupFailed { .. }));
        self.mark(broke_setup, Mark::SetupBlamedOnChange);
        let blameless = !broke_setup
            && result.outcome.as_ref().is_err_and(|s| !matches!(s, Setback::Failed { .. }));
        let rejections = |run: &Run| {
            let attempts = run.tasks.iter().flat_map(|task| &task.history);
            attempts
                .filter(|attempt| attempt.rejection.is_some() && !attempt.was_interrupted())
                .count()
        };
        let rejected_before = rejections(&self.run);
        let charged = |run: &Run| run.tasks.iter().map(|task| task.attempts).sum::<u32>();
        let refund = u32::from(matches!(job.work(), Work::Implement { .. }));
        let (before, files) = (charged(&self.run), result.snapshot.clone());
        self.apply(finished(result));
        if blameless {
            assert_eq!(charged(&self.run), before - refund, "a setback was charged");
            assert_eq!(
                rejections(&self.run),
                rejected_before,
                "a setback was held against the work"
            );
        }
        if let (Some(task), Some(_)) = (job.work().task(), &files) {
            assert_eq!(self.run.task(task).unwrap().latest().unwrap().snapshot, files);
        }
    }

    fn track_passes(&mut self, work: &Work, result: &JobResult) {
        match &result.outcome {
            Ok(Outcome::Checked(results) | Outcome::Gated(results))
                if results.iter().all(CommandResult::passed) =>
            {
                self.known_passes.extend(self.pass_sought(work));
            }
            // A changed task takes its batch apart, and what that batch had passed is forgotten.
            Ok(Outcome::Planned { .. }) => self.known_passes.clear(),
            _ => {}
        }
    }

    fn act_on_a_whim(&mut self) {
        match self.world.dice.below(20) {
            0 => self.apply(Event::DiskLow),
            1 | 2 => self.world.branch.commit_as_user(),
            7 => self.world.branch.commit_to_main(),
            4 => {
                let resets_at = self.now + SignedDuration::from_mins(5);
                self.apply(Event::LimitedElsewhere { agent: "strong".into(), resets_at });
                self.mark(true, Mark::LimitedElsewhere);
            }
            5 | 6 => {
                let task = format!("t{}", self.world.dice.below(4));
                let files = self.world.files_on_the_tip(&self.run, None);
                self.request(Request::HandIn { task, files, text: String::new() });
            }
            3 if !self.requests.is_empty() => self.repeat_a_request(),
            _ => {
                let request = user::whim(&mut self.world.dice, &self.run);
                self.request(request);
            }
        }
    }

    fn repeat_a_request(&mut self) {
        let at = self.world.dice.below(self.requests.len());
        let before = self.run.clone();
        self.apply(Event::Requested { id: at.to_string(), request: self.requests[at].clone() });
        assert_eq!(self.run, before);
        self.mark(true, Mark::RepeatedRequest);
    }

    /// Returns the refusal, if there is one.
    fn request(&mut self, request: Request) -> Option<String> {
        let before = self.run.clone();
        let id = self.requests.len().to_string();
        let is_moving =
            before.landing_replay().is_some() || before.batch.iter().any(Batch::is_landing);
        let gives_up_landing = is_moving && request == answer(Action::Abort);
        self.requests.push(request.clone());
        self.apply(Event::Requested { id, request });
        let refusal = self.run.receipts.last().unwrap().refusal.clone();
        if refusal.is_some() {
            assert_eq!(self.run, Run { receipts: self.run.receipts.clone(), ..before });
        } else {
            // Only real git can make sense of a landing that was given up halfway.
            if gives_up_landing {
                self.world.branch.tip.clone_from(&before.tip);
            }
            self.mark(before.is_finished() && !self.run.is_finished(), Mark::Reopened);
            self.known_passes.clear();
            self.steps_alone = 0;
        }
        self.save();
        refusal
    }

    /// False if the user has nothing more to say.
    fn call_the_user(&mut self) -> bool {
        let patient = self.requests.len() < PATIENCE;
        if self.run.is_finished() {
            let undone = self.run.tasks.iter().find(|task| task.status.is_given_up());
            let retry = undone.map(|task| steer(task.id(), Action::Retry));
            promises::done_means_landed(&self.run, &self.world);
            let World { dice, branch, .. } = &mut self.world;
            let request = dice.percent(45).then(|| {
                let is_merged = dice.percent(25) && branch.merge_into_main();
                (0..dice.below(2)).for_each(|_| branch.commit_to_main());
                user::afterthought(dice, &self.run, is_merged)
            });
            return request.or(retry).is_some_and(|it| patient && self.request(it).is_none());
        }
        let step = user::next_step(&mut self.world.dice, &self.run);
        assert_eq!(self.request(if patient { step } else { answer(Action::Abort) }), None);
        true
    }
}
