//! The scheduler: which jobs should be running now.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;

use crate::casting::{Availability, cast};
use crate::start::starting_point;
use crate::{
    Assignment, Inquiry, JobId, Phase, Preset, Run, Stage, Subject, Task, TaskStatus, Work,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wanted {
    /// Running jobs that should go on. All others are to be stopped.
    pub keep: Vec<JobId>,
    pub start: Vec<Assignment>,
    /// When the machine, or an agent that some work waits for, is worth trying again.
    pub wake_at: Option<Timestamp>,
}

pub fn wanted(run: &Run, now: Timestamp) -> Wanted {
    let mut wanted = possible(run, now);
    wanted.keep = run.live_jobs().map(|job| job.id).collect();
    if !run.should_run {
        // A landing is seen through, so that the state and the branch agree.
        let landing = run.live_jobs().filter(|job| *job.work() == Work::Land);
        wanted.keep = landing.map(|job| job.id).collect();
        wanted.start.retain(|assignment| assignment.work == Work::Land);
        wanted.wake_at = None;
    } else if is_out_of_money(run) {
        wanted.start.retain(|assignment| assignment.agent.is_none());
    }
    wanted
}

/// Whether a running agent may act on its last reply, which leads to another. An agent whose reply
/// ends its job does not ask, so work that has been paid for is kept.
pub fn may_go_on(run: &Run) -> bool {
    !is_out_of_money(run)
}

pub(crate) fn is_out_of_money(run: &Run) -> bool {
    run.budget_left().is_some_and(|left| left <= 0.0)
}

/// What could start, were there no pause and no cap.
pub(crate) fn possible(run: &Run, now: Timestamp) -> Wanted {
    let mut offer = Offer { run, now, wanted: Wanted::default() };
    if run.is_asking(&Subject::Machine) {
        return offer.wanted;
    }
    if run.phase != Phase::Survey && run.planning.is_some() && !run.is_rewriting() {
        offer.unless_asking(&Subject::Planning, Work::Plan);
    }
    match run.phase {
        Phase::Survey => {
            let open = run.surveys.iter().filter(|survey| !survey.done);
            for survey in open.take(run.settings.jobs) {
                let aspect = survey.aspect.clone();
                offer.unless_asking(&Subject::Survey, Work::Survey { aspect });
            }
        }
        Phase::Plan | Phase::Prepare if run.learning.request.is_some() => {
            offer.work(Work::FindCommands);
        }
        Phase::Prepare => offer.unless_asking(&Subject::Baseline, Work::Prepare),
        Phase::Build => {
            if run.has_untimed_final_gates() {
                offer.work(Work::TimeFinalGates);
            }
            offer.queue();
            offer.tasks();
        }
        Phase::Verify => offer.unless_asking(&Subject::Ending, Work::Verify),
        Phase::Audit => offer.unless_asking(&Subject::Ending, Work::Audit),
        Phase::Deliver => drop(offer.work(Work::Deliver)),
        // While a revision waits for its plan, the branch may still have to move.
        Phase::Plan | Phase::Approval if run.is_moving_branch() || run.is_rewriting() => {
            offer.queue()
        }
        Phase::Plan | Phase::Approval | Phase::Ended => {}
    }
    if matches!(run.phase, Phase::Build | Phase::Verify) && run.wants_early_audit() {
        offer.work(Work::Audit);
    }
    match &run.machine_hold {
        Some(hold) if hold.until > now && !offer.wanted.start.is_empty() => {
            Wanted { wake_at: Some(hold.until), ..Wanted::default() }
        }
        _ => offer.wanted,
    }
}

struct Offer<'a> {
    run: &'a Run,
    now: Timestamp,
    wanted: Wanted,
}

impl<'a> Offer<'a> {
    /// Adds the work unless it is running or its agent is not free. Says whether it did.
    fn work(&mut self, work: Work) -> bool {
        if self.run.live_jobs().any(|job| *job.work() == work) {
            return false;
        }
        if self.run.grants.waiting.contains(&work) {
            return false;
        }
        if let Some(trial) = self.run.inquiry(&work).and_then(Inquiry::trial) {
            return !self.wanted.start.iter().any(|job| job.work == trial) && self.work(trial);
        }
        if self.run.waits_for_other_gates(&work, self.wanted.start.iter().map(|job| &job.work)) {
            return false;
        }
        let agent = match work.role().map(|role| cast(self.run, &work, role, self.now)) {
            None => None,
            Some(Availability::Now(agent)) => Some(agent.clone()),
            Some(Availability::At(time)) => {
                self.wanted.wake_at = Some(self.wanted.wake_at.map_or(time, |at| at.min(time)));
                return false;
            }
            Some(Availability::AfterAnswer) => return false,
        };
        let start = starting_point(self.run, &work);
        self.wanted.start.push(Assignment { work, agent, start });
        true
    }

    fn unless_asking(&mut self, subject: &Subject, work: Work) {
        if !self.run.is_asking(subject) {
            self.work(work);
        }
    }

    fn queue(&mut self) {
        let run = self.run;
        if run.is_asking(&Subject::Baseline) || run.live_jobs().any(|job| job.work().is_queue()) {
            return;
        }
        let work = match &run.batch {
            _ if run.is_moving_branch() => Work::Land,
            _ if run.is_asking(&Subject::Rewrite) || run.rewrite_awaits_stopped_jobs() => return,
            _ if run.is_rewriting() => Work::Replay,
            Some(batch) => Work::Gate { depth: batch.depth_to_gate() },
            None if !run.relanding.is_empty() => match run.ready_to_reland() {
                tasks if tasks.is_empty() => return,
                tasks => Work::Stack { tasks },
            },
            None => {
                let mut waiting: Vec<&Task> = in_progress(run).collect();
                waiting.retain(|task| task.stage == Stage::Queue && !run.waits_to_land(task));
                if let Some(alone) = run.going_alone() {
                    waiting.retain(|task| task.id() == alone.id());
                }
                // First come, first served: the later of two clashing tasks is the one sent back.
                waiting.sort_by_key(|task| task.latest().map(|attempt| attempt.job));
                if waiting.is_empty() {
                    return;
                }
                Work::Stack { tasks: waiting.iter().map(|task| task.spec.id.clone()).collect() }
            }
        };
        self.work(work);
    }

    fn tasks(&mut self) {
        // A task that only waits for its dependencies to land must not keep them from a turn.
        let active: Vec<&Task> =
            in_progress(self.run).filter(|task| !self.run.waits_to_land(task)).collect();
        self.carry_on(&active);
        if active.len() < self.run.settings.jobs {
            self.take_up(active);
        }
    }

    /// An answer or a lower `jobs` can leave more tasks in progress than may work at once.
    fn carry_on(&mut self, active: &[&Task]) {
        let run = self.run;
        let mut busy: HashSet<&str> = run.live_jobs().filter_map(|job| job.work().task()).collect();
        for task in active {
            let has_room = busy.contains(task.id()) || busy.len() < run.settings.jobs;
            if has_room && self.next_steps(task) {
                busy.insert(task.id());
            }
        }
    }

    fn take_up(&mut self, mut active: Vec<&'a Task>) {
        // Untried tasks of one complexity get the same agent, so one refusal stands for them all.
        let mut held = Vec::new();
        for task in due_tasks(self.run).into_iter().filter(|task| task.spec.delegate) {
            if active.len() >= self.run.settings.jobs {
                break;
            }
            let kind = task.history.is_empty().then_some(task.spec.complexity);
            // Two tasks on one file would mostly conflict, which costs more than the wait.
            let below = self.run.unlanded_below(task);
            let is_below = |other: &Task| below.iter().any(|it| it.id() == other.id());
            let clashes =
                active.iter().any(|other| other.spec.overlaps(&task.spec) && !is_below(other));
            let waits = self.run.waits_to_go_alone(task)
                || (task.must_go_alone() && active.iter().any(|it| it.must_go_alone()));
            if clashes || waits || kind.is_some_and(|kind| held.contains(&kind)) {
                continue;
            }
            // It keeps its turn while it waits for the files that it will go on from.
            if self.run.winding_down().any(|id| id == task.id()) || self.next_steps(task) {
                active.push(task);
            } else {
                held.extend(kind);
            }
        }
    }

    fn next_steps(&mut self, task: &Task) -> bool {
        let id = || task.spec.id.clone();
        match task.stage {
            Stage::Implement if task.awaits_taking_in() => self.work(Work::TakeIn { task: id() }),
            Stage::Implement => {
                self.run.can_build(task)
                    && !self.run.waits_to_go_alone(task)
                    && self.work(Work::Implement { task: id() })
            }
            Stage::Check => {
                let Some(attempt) = task.latest() else { return false };
                let checks = attempt.checks.is_none()
                    && !self.run.has_untimed_final_gates()
                    && self.work(Work::Check { task: id() });
                let old_code = needs_old_code_test(self.run, task)
                    && self.work(Work::TestOldCode { task: id() });
                checks || old_code
            }
            Stage::Review => self.reviews(task),
            Stage::Queue | Stage::Replan => false,
        }
    }

    /// The parts of a diff are reviewed side by side, as far as `jobs` leaves room for more agents.
    fn reviews(&mut self, task: &Task) -> bool {
        let parts = task.latest().map_or(&[][..], |attempt| &attempt.review_parts);
        let open =
            (0..parts.len().max(1)).filter(|&part| parts.get(part).is_none_or(Option::is_none));
        let mut offered = false;
        for part in open {
            let live = self.run.live_jobs().map(|job| job.work());
            let all = live.chain(self.wanted.start.iter().map(|job| &job.work));
            let agents: Vec<&str> =
                all.filter(|work| work.role().is_some()).filter_map(Work::task).collect();
            if agents.contains(&task.id()) && agents.len() >= self.run.settings.jobs {
                break;
            }
            offered |= self.work(Work::Review { task: task.spec.id.clone(), part });
        }
        offered
    }
}

pub(crate) fn needs_old_code_test(run: &Run, task: &Task) -> bool {
    let unproven = |attempt: &crate::Attempt| {
        attempt.old_code.is_none() && !attempt.inspection.tests.separate.is_empty()
    };
    run.settings.review && task.latest().is_some_and(unproven)
}

fn in_progress(run: &Run) -> impl Iterator<Item = &Task> {
    run.tasks.iter().filter(|task| task.status == TaskStatus::InProgress)
}

/// Pending tasks whose turn has come, the most urgent first.
pub(crate) fn due_tasks(run: &Run) -> Vec<&Task> {
    let graph = run.graph();
    let unblocked = |&at: &usize| {
        let below = || graph.dependencies(at).iter().map(|&dependency| &run.tasks[dependency]);
        let landed = |task: &Task| task.status == TaskStatus::Completed;
        let task = &run.tasks[at];
        // The direct dependencies are looked at first, since that is cheap and mostly settles it.
        let can_run_ahead =
            || below().all(|it| landed(it) || it.gated_files().is_some()) && run.can_build(task);
        !task.status.is_settled()
            && !run.waits_for_branch(task)
            && (below().all(landed) || can_run_ahead())
    };
    let mut due: Vec<usize> = (0..run.tasks.len()).filter(unblocked).collect();
    if run.settings.preset == Preset::Dispatch {
        due.truncate(run.settings.jobs);
    } else {
        let chains = graph.remaining_chains();
        due.sort_by_key(|&at| (run.tasks[at].history.is_empty(), Reverse(chains[at])));
    }
    let due = due.into_iter().map(|at| &run.tasks[at]);
    due.filter(|task| task.status == TaskStatus::Pending && task.stage != Stage::Replan).collect()
}
