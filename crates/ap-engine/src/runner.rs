//! The loop that makes reality match what `ap-core` wants.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use ap_core::{Assignment, Event, JobId, JobResult, Request, Wanted, Work};
use ap_ops::{NotifierThread, cleaning, waking};
use ap_process::{Cancel, KeepAwake};
use ap_store::{Home, Live, Project, Result, State, Store, crash};
use jiff::Timestamp;

use crate::jobs::{self, SharedResources};

/// How often the inbox is looked at and the live view is written.
const BEAT: Duration = Duration::from_millis(100);
/// How long a change may stay unsaved, so that one save covers several.
const SAVE_DELAY: Duration = Duration::from_millis(50);
/// A longer gap between two beats means that the machine slept.
const LONGEST_BEAT: Duration = Duration::from_secs(2);
/// How often working time is counted and the disk is checked, if nothing else happens.
const ROUNDS: Duration = Duration::from_secs(1);
/// How often the logs are brought within their bound.
const TRIMMING: Duration = Duration::from_secs(30);

/// What to do when all work waits for a time, such as the reset of a usage limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WhenIdle {
    Wait,
    Return,
}

pub struct Runner {
    store: Store,
    shared: Arc<SharedResources>,
    running: HashMap<JobId, Cancel>,
    messages: Receiver<Message>,
    remote: Remote,
    stopping: bool,
    saved_at: Instant,
    beat_at: Instant,
    uncounted: Duration,
    shown: Live,
    awake: Option<Option<KeepAwake>>,
    trimmed_at: Instant,
    notifier: NotifierThread,
}

/// Reaches a runner from another thread, such as the one that handles signals.
#[derive(Clone)]
pub struct Remote(Sender<Message>);

enum Message {
    Finished(JobId, Box<JobResult>),
    /// An agent is about to act on a reply, and waits to hear whether it may.
    MayGoOn(Sender<bool>),
    Pause,
    Stop,
}

impl Remote {
    /// As `ap kill` does.
    pub fn pause(&self) {
        let _ = self.0.send(Message::Pause);
    }

    fn may_go_on(&self) -> bool {
        let (answer, answered) = channel();
        self.0.send(Message::MayGoOn(answer)).is_ok() && answered.recv().unwrap_or(false)
    }

    /// Ends the jobs and the runner, but leaves the run to be woken.
    pub fn stop(&self) {
        let _ = self.0.send(Message::Stop);
    }
}

impl Runner {
    /// Takes the project's lock. `None` if another runner has it.
    pub fn acquire(home: &Home, project: &Project) -> Result<Option<Self>> {
        let Some(store) = Store::for_runner(project)? else { return Ok(None) };
        let notifier = NotifierThread::start(home, project, store.state());
        let shared = SharedResources::open(home, project, store.state(), home.workspaces(project));
        let shared = Arc::new(shared.inspect_err(|error| notifier.runner_failed(error))?);
        home.register(project)?;
        let (sender, messages) = channel();
        Ok(Some(Self {
            store,
            shared,
            running: HashMap::new(),
            messages,
            remote: Remote(sender),
            stopping: false,
            saved_at: Instant::now(),
            beat_at: Instant::now(),
            uncounted: Duration::ZERO,
            shown: Live::default(),
            awake: None,
            trimmed_at: Instant::now(),
            notifier,
        }))
    }

    pub fn state(&self) -> &State {
        self.store.state()
    }

    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Runs until the run ends, is paused or needs its user. No job outlives the call.
    pub fn run(mut self, when_idle: WhenIdle) -> Result<State> {
        let driven = self.recover().and_then(|()| self.drive(when_idle));
        self.running.values().for_each(Cancel::cancel);
        while !self.running.is_empty() {
            self.receive(BEAT);
        }
        let outcome =
            driven.and(self.save()).inspect_err(|error| self.notifier.runner_failed(error));
        let state = self.leave();
        outcome.map(|()| state)
    }

    /// Gives up the project before it waits for anything slow, so that the next runner need not.
    fn leave(self) -> State {
        let Self { store, shared, notifier, awake, .. } = self;
        shared.tidy_up(store.run());
        let home = shared.home.clone();
        drop((shared, awake));
        let state = store.into_state();
        // If it fails, the wake-up itself tries again, and logs why.
        let _ = waking::retire(&home);
        cleaning::free_abandoned_workspaces(&home);
        drop(notifier);
        state
    }

    /// Whatever the state says is running died with the last runner.
    fn recover(&mut self) -> Result<()> {
        self.shared.recover_workspaces();
        self.shown = self.shared.project.live();
        for job in self.store.run().jobs.clone() {
            let mut result = Box::new(jobs::salvage(&self.shared, &job)?);
            if let Some(last_seen) = self.shown.jobs.get(&job.id) {
                result.spend.usage = last_seen.usage.clone();
            }
            self.store.apply(Event::Finished { job: job.id, result });
        }
        self.check_disk();
        Ok(())
    }

    fn drive(&mut self, when_idle: WhenIdle) -> Result<()> {
        let mut changed = true;
        let mut wake_at = None;
        loop {
            changed |= self.take_requests()?;
            if changed || wake_at.is_some_and(|time| time <= Timestamp::now()) {
                wake_at = self.reconcile()?;
            }
            let waits = wake_at.is_some() && when_idle == WhenIdle::Wait;
            if self.running.is_empty() && !waits {
                return Ok(());
            }
            if self.saved_at.elapsed() >= SAVE_DELAY {
                self.save()?;
            }
            // Only here, where a gap between two jobs cannot pass for a run that is idle.
            changed = self.beat()
                || self.receive(if self.store.has_unsaved() { SAVE_DELAY } else { BEAT });
        }
    }

    /// Stops and starts jobs, and returns when to look again.
    fn reconcile(&mut self) -> Result<Option<Timestamp>> {
        if let Some(shared) = self.shared.with_new_grants(self.store.state())? {
            self.shared = Arc::new(shared);
        }
        let wanted = if self.stopping { Default::default() } else { self.wanted() };
        let unwanted = self.running.iter().filter(|(id, _)| !wanted.keep.contains(id));
        unwanted.for_each(|(_, cancel)| cancel.cancel());

        // These leave traces in git, which recovery can only find by way of the state.
        let traces = |job: &Assignment| {
            matches!(job.work, Work::Prepare | Work::Implement { .. } | Work::Land)
        };
        let must_save = wanted.start.iter().any(traces);
        let known = self.store.run().jobs.len();
        wanted.start.into_iter().for_each(|job| self.store.apply(Event::Started(job)));
        if must_save {
            self.save()?;
        }
        let run = self.store.run();
        for job in &run.jobs[known..] {
            let (id, sender) = (job.id, self.remote.0.clone());
            let report = move |result| drop(sender.send(Message::Finished(id, Box::new(result))));
            let remote = self.remote();
            let may_go_on = move || remote.may_go_on();
            self.running.insert(id, jobs::spawn(&self.shared, run, job, may_go_on, report));
        }
        Ok(wanted.wake_at)
    }

    /// Before an agent gets a job, the core hears whether another project has found it at its limit.
    fn wanted(&mut self) -> Wanted {
        self.count_spending();
        loop {
            let wanted = self.store.state().wanted();
            let mut agents = wanted.start.iter().flat_map(|job| &job.agent);
            let limited = agents.find_map(|agent| {
                let resets_at = self.shared.home.limit_of(&agent.name)?;
                Some(Event::LimitedElsewhere { agent: agent.name.clone(), resets_at })
            });
            let Some(event) = limited else { return wanted };
            self.store.apply(event);
        }
    }

    /// Waits for a message, takes all that have come, and says whether there was one.
    fn receive(&mut self, patience: Duration) -> bool {
        let Ok(first) = self.messages.recv_timeout(patience) else { return false };
        let messages: Vec<Message> = [first].into_iter().chain(self.messages.try_iter()).collect();
        for message in messages {
            match message {
                Message::Finished(job, result) => {
                    crash::point("job-finished");
                    self.running.remove(&job);
                    self.check_disk();
                    self.store.apply(Event::Finished { job, result });
                }
                Message::MayGoOn(answer) => {
                    self.count_spending();
                    let _ = answer.send(ap_core::may_go_on(self.store.run()));
                }
                Message::Pause => {
                    let id = format!("signal-{}", Timestamp::now().as_microsecond());
                    self.store.apply(Event::Requested { id, request: Request::Pause });
                }
                Message::Stop => self.stopping = true,
            }
        }
        true
    }

    /// Tells the core what the running jobs have reported since it last heard.
    fn count_spending(&mut self) {
        for (id, usd) in self.shared.live_costs() {
            if self.store.run().jobs.iter().any(|job| job.id == id && job.spent_usd != usd) {
                self.store.count_spending(id, usd);
            }
        }
    }

    fn take_requests(&mut self) -> Result<bool> {
        Ok(self.store.take_requests()?.inspect(|entries| self.notifier.hear(entries)).is_some())
    }

    fn save(&mut self) -> Result<()> {
        if self.store.has_unsaved() {
            self.notifier.hear(&self.store.save()?);
            self.saved_at = Instant::now();
        }
        Ok(())
    }

    /// The chores that go by the clock. Says whether they changed the run.
    fn beat(&mut self) -> bool {
        let gap = self.beat_at.elapsed();
        if gap < BEAT {
            return false;
        }
        self.beat_at = Instant::now();
        let live = self.shared.live();
        if live != self.shown && self.shared.project.show_live(&live).is_ok() {
            self.shown = live;
        }
        if self.running.is_empty() {
            self.awake = None;
            return false;
        }
        self.awake.get_or_insert_with(|| KeepAwake::start(&self.shared.env, "ap is working"));
        self.uncounted += gap.min(LONGEST_BEAT);
        if self.uncounted < ROUNDS {
            return false;
        }
        self.store.count_work(std::mem::take(&mut self.uncounted));
        if self.trimmed_at.elapsed() >= TRIMMING {
            self.shared.trim_logs(self.store.run());
            self.trimmed_at = Instant::now();
        }
        self.check_disk();
        true
    }

    fn check_disk(&mut self) {
        if self.store.run().should_run && self.shared.is_short_of_disk() {
            self.store.apply(Event::DiskLow);
        }
    }
}
