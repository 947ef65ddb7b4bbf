//! Jobs that gave no result: who waits, who pays, and when the user is asked.

use jiff::{SignedDuration, Timestamp};

use super::Step;
use crate::{
    Action, Delivery, Hold, HoldCause, Job, OldCodeResult, Outcome, Pause, Quota, Reason,
    Rejection, Setback, Snapshot, Subject, TimelineEvent, Work, limits,
};

impl Step<'_> {
    /// What a job's end says about its agent, which holds even if the job is stale.
    pub(super) fn note_health(
        &mut self,
        job: &Job,
        outcome: &Result<Outcome, Setback>,
        quota: Option<Quota>,
    ) {
        // While the queue's gates fail, they may be failing for the machine's sake.
        let gates_fail = matches!(outcome, Ok(Outcome::Gated(results) | Outcome::TriedGates(results)) if results.iter().any(|it| !it.passed()));
        if outcome.is_ok() && !gates_fail {
            self.trust_machine();
        }
        let Some(agent) = job.assignment.agent.as_ref().map(|agent| agent.name.as_str()) else {
            return;
        };
        if self.run.is_finished() {
            return;
        }
        match outcome {
            Err(Setback::UsageLimit { resets_at }) => {
                let cause = HoldCause::UsageLimit { agent: agent.into() };
                match *resets_at {
                    Some(reset) if reset > self.now => self.wait_for_reset(agent, reset, cause),
                    // It passed while the job was ending, or the provider's clock is behind ours.
                    Some(_) => self.back_off(agent, cause, 1_000, limits::WAITS),
                    None => self.back_off(agent, cause, 60_000, limits::WAITS),
                }
            }
            Err(Setback::Outage { cause }) => {
                let cause = HoldCause::Outage { agent: agent.into(), cause: cause.clone() };
                self.back_off(agent, cause, 5_000, limits::WAITS);
            }
            Err(Setback::Crashed { cause }) => {
                let cause = HoldCause::Crash { agent: agent.into(), cause: cause.clone() };
                self.back_off(agent, cause, 100, limits::CRASHES);
            }
            Err(Setback::NoAccess { cause, remedy }) => {
                let (name, cause, remedy) = (agent.into(), cause.clone(), remedy.clone());
                self.ask_about_agent(agent, Reason::NoAccess { name, cause, remedy });
            }
            Err(
                Setback::Interrupted
                | Setback::SetupFailed { .. }
                | Setback::Broken { .. }
                | Setback::NeedsUser { .. },
            ) => {}
            Ok(_) | Err(Setback::Failed { .. }) => {
                self.run.holds.retain(|name, hold| name != agent || hold.until > self.now);
                let reserve = self.run.settings.quota_reserve;
                let low = |quota: &Quota| 1.0 - quota.used < reserve && quota.resets_at > self.now;
                if let Some(quota) = quota.filter(|quota| reserve > 0.0 && low(quota)) {
                    let cause = HoldCause::Reserve { agent: agent.into() };
                    self.wait_for_reset(agent, quota.resets_at, cause);
                }
            }
        }
    }

    pub(super) fn wait_for_limit(&mut self, agent: &str, resets_at: Timestamp) {
        self.wait_for_reset(agent, resets_at, HoldCause::UsageLimit { agent: agent.into() });
    }

    fn wait_for_reset(&mut self, agent: &str, until: Timestamp, cause: HoldCause) {
        let hold = self.run.holds.get(agent);
        if hold.is_some_and(|hold| hold.until >= until) {
            return;
        }
        let known = hold.is_some_and(|hold| hold.until > self.now && hold.cause == cause);
        let setbacks = hold.map_or(0, |hold| hold.setbacks) + u32::from(!known);
        if setbacks > limits::WAITS {
            return self.ask_about_agent(agent, Reason::LimitNeverLifts { cause });
        }
        if !known {
            self.record(TimelineEvent::WaitingForReset { cause: cause.clone(), until });
        }
        self.run.holds.insert(agent.into(), Hold { until, cause, setbacks });
    }

    fn back_off(&mut self, agent: &str, cause: HoldCause, first_millis: i64, allowed: u32) {
        let hold = self.run.holds.get(agent);
        // Parallel jobs that hit the same trouble count as one.
        if hold.is_some_and(|hold| hold.until > self.now) {
            return;
        }
        let earlier = hold.map_or(0, |hold| hold.setbacks);
        if earlier >= allowed {
            return self
                .ask_about_agent(agent, Reason::AgentKeepsFailing { cause, times: earlier });
        }
        let wait = doubled(first_millis, earlier);
        self.record(TimelineEvent::BackingOff { cause: cause.clone(), wait, earlier });
        self.run
            .holds
            .insert(agent.into(), Hold { until: self.now + wait, cause, setbacks: earlier + 1 });
    }

    fn ask_about_agent(&mut self, agent: &str, reason: Reason) {
        self.ask(Subject::Agent { agent: agent.into() }, reason, &[Action::Retry, Action::Abort]);
    }

    /// What a job's setback means for the work itself.
    pub(super) fn set_back(&mut self, job: &Job, setback: Setback, snapshot: Option<Snapshot>) {
        if let Setback::SetupFailed { failure, output } = setback {
            return self.setup_failed(job, *failure, &output);
        }
        let work = job.work();
        let task = work.task().and_then(|id| self.position(id));
        if let (Work::Implement { .. }, Some(at)) = (work, task) {
            self.keep_files(at, snapshot);
            if !matches!(setback, Setback::Failed { .. }) {
                self.interrupt(at, setback.to_string());
            }
        }
        // The pause has already named the cause. A landing alone goes on, so it must stay bounded.
        let out_of_disk = self.run.pause == Some(Pause::LowDisk) && *work != Work::Land;
        match (setback, work, task) {
            (Setback::Broken { .. } | Setback::NeedsUser { .. }, ..) if out_of_disk => {}
            (
                Setback::Failed { cause }
                | Setback::Broken { cause }
                | Setback::NeedsUser { cause },
                Work::TestOldCode { .. },
                Some(at),
            ) => {
                self.tested_old_code(at, OldCodeResult::NotShown { reason: cause });
            }
            (Setback::Failed { cause } | Setback::NeedsUser { cause }, Work::Replay, _) => {
                self.call_off_rewrite(cause)
            }
            (Setback::Failed { cause }, Work::Deliver, _) => {
                self.delivered(Delivery::Held { cause })
            }
            (Setback::Failed { cause }, Work::Implement { .. }, Some(at)) => {
                self.reject(at, Rejection::AgentFailed { cause });
            }
            (Setback::Failed { cause }, Work::Review { .. }, Some(at)) => {
                self.review_failed(at, cause)
            }
            (Setback::Failed { cause }, Work::Survey { aspect }, _) => {
                self.survey_failed(aspect, cause)
            }
            (Setback::Failed { cause }, Work::Plan, _) => self.send_plan_back(vec![cause], None),
            (Setback::Failed { cause }, Work::FindCommands, _) => {
                self.send_commands_back(vec![cause])
            }
            (Setback::Failed { cause }, Work::Audit, _) => self.audit_failed(cause),
            (Setback::Failed { cause } | Setback::Broken { cause }, ..) => self.broke(cause),
            (Setback::NeedsUser { cause }, ..) => self.retry_or_ask(cause),
            (Setback::Crashed { cause }, ..) if work.role().is_none() => self.broke(cause),
            // The work is still wanted, and starts again when it can.
            _ => {}
        }
    }

    /// At first the user is likely still there, and the cause a mistake. Later it is more likely
    /// to pass by itself, and a question would stall the night.
    pub(super) fn broke(&mut self, cause: String) {
        let hold = self.run.machine_hold.as_ref();
        // Parallel jobs that hit the same trouble count as one.
        if hold.is_some_and(|hold| hold.until > self.now) {
            return;
        }
        let waits = hold.map_or(0, |hold| hold.setbacks);
        let retried = self.run.breakdowns + 1 >= limits::BREAKDOWNS;
        let asking = self.run.is_asking(&Subject::Machine);
        if !retried || asking || waits >= limits::MACHINE_WAITS || !self.an_implementer_has_run() {
            return self.retry_or_ask(cause);
        }
        let (wait, cause) = (doubled(5_000, waits), HoldCause::Machine { cause });
        self.record(TimelineEvent::BackingOff { cause: cause.clone(), wait, earlier: waits });
        self.run.machine_hold = Some(Hold { until: self.now + wait, cause, setbacks: waits + 1 });
    }

    pub(super) fn retry_or_ask(&mut self, cause: String) {
        self.run.breakdowns += 1;
        if self.run.breakdowns < limits::BREAKDOWNS {
            self.record(TimelineEvent::TryingAgain { cause });
        } else {
            self.run.machine_hold = None;
            self.ask(
                Subject::Machine,
                Reason::MachineBroken { cause },
                &[Action::Retry, Action::Abort],
            );
        }
    }

    pub(super) fn trust_machine(&mut self) {
        (self.run.breakdowns, self.run.machine_hold) = (0, None);
    }

    fn an_implementer_has_run(&self) -> bool {
        let mut attempts = self.run.tasks.iter().flat_map(|task| &task.history);
        attempts.any(|attempt| attempt.snapshot.is_some())
    }
}

/// The wait that follows `earlier` others.
fn doubled(first_millis: i64, earlier: u32) -> SignedDuration {
    const LONGEST: SignedDuration = SignedDuration::from_mins(15);
    SignedDuration::from_millis(first_millis << earlier.min(20)).min(LONGEST)
}
