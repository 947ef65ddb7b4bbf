//! Jobs: each does one piece of [`Work`] on a thread of its own, and reports the facts.
//!
//! A job copies what it needs from the run before it starts, and never sees the run again.

mod agent;
mod attachments;
mod audit;
mod commands;
mod diff_parts;
mod evidence;
mod gates;
mod implement;
mod inspect;
mod judge;
mod landing;
mod learning;
mod log;
mod merge;
mod plan;
mod privacy;
mod replay;
mod review;
mod rewrites;
mod setup;
mod shared;
mod survey;
mod take_in;
mod team_tools;
mod trials;
mod wants;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use ap_core::{
    Attachment, Job, JobResult, Outcome, Run, Setback, Setup, Snapshot, Spend, StartingPoint,
    TaskId, Work,
};
use ap_process::Cancel;
use ap_workspaces::{Lease, Reservation};

pub(crate) use implement::salvage;
pub(crate) use inspect::violations;
pub(crate) use landing::{in_core, in_git};
pub(crate) use merge::merge_now;
pub(crate) use shared::SharedResources;
pub use trials::try_jobs;

use ap_store::Error;

/// One running job.
struct Context {
    shared: Arc<SharedResources>,
    job: Job,
    cancel: Cancel,
    start: StartingPoint,
    setup: Setup,
    attachments: Vec<Attachment>,
    /// After how long each of its commands counts as hung, where that is known.
    gate_times: HashMap<String, Duration>,
    budget_usd: Option<f64>,
    /// Asks the runner whether the cost cap leaves room for another of the agent's replies.
    may_go_on: Box<dyn Fn() -> bool + Send>,
    /// These three are reported however the job ends.
    spend: Spend,
    snapshot: Option<Snapshot>,
    rewritten_branch: Option<Vec<(TaskId, String)>>,
    /// The files that the Auditor left, as paths under `logs/`.
    evidence: Vec<String>,
    /// This numbers its logs.
    commands_run: u32,
}

/// Why a job ends early. Any error of the engine's is the machine's failure, not an agent's.
struct Stop(Setback);

type Done<T = Outcome> = Result<T, Stop>;
type JobBody = Box<dyn FnOnce(&mut Context) -> Done + Send>;

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        use ap_git::Error::{
            AdoptConflict, NoIdentity, NotAWorkspace, ReplayConflict, Signing,
            SubmoduleCommitMissing,
        };
        match error.into() {
            error @ (Error::Prompt(_)
            | Error::File(_)
            | Error::Git(
                AdoptConflict { .. }
                | ReplayConflict { .. }
                | NoIdentity
                | NotAWorkspace(_)
                | Signing(_)
                | SubmoduleCommitMissing { .. },
            )) => Self::needs_user(error.to_string()),
            error => Self::broken(error.to_string()),
        }
    }
}

impl Context {
    fn new(shared: &Arc<SharedResources>, run: &Run, job: Job) -> Self {
        Self {
            shared: shared.clone(),
            cancel: Cancel::new(),
            start: job.assignment.start.clone(),
            gate_times: run
                .commands_for(job.work())
                .into_iter()
                .filter_map(|it| Some((it.line.clone(), run.gate_time(&it.line)?)))
                .collect(),
            setup: run.setup_for(&job.assignment),
            attachments: run.inputs.attachments.clone(),
            budget_usd: run.budget_left(),
            may_go_on: Box::new(|| true),
            spend: Spend::default(),
            snapshot: None,
            rewritten_branch: None,
            evidence: Vec::new(),
            commands_run: 0,
            job,
        }
    }

    /// For work on the run's tip that the run does not hear of.
    fn outside_a_runner(shared: &Arc<SharedResources>, run: &Run, work: Work) -> Self {
        let start = StartingPoint { commit: run.tip.clone(), ..StartingPoint::default() };
        let job = Job {
            id: run.issued.job,
            assignment: ap_core::Assignment { work, agent: None, start },
            started_at: jiff::Timestamp::now(),
            stale: false,
            crowded: false,
            spent_usd: 0.0,
        };
        Self::new(shared, run, job)
    }

    /// Opens the workspace, and puts the files of the job's starting point into it.
    fn check_out(&self, reservation: Reservation) -> Done<Lease> {
        let mut lease = self.open(reservation)?;
        self.restore(&mut lease)?;
        Ok(lease)
    }

    /// Puts the files of the job's starting point into the workspace, whatever it held.
    fn restore(&self, lease: &mut Lease) -> Done<()> {
        let files = self.start.files.as_ref().map(|files| files.commit.as_str());
        Ok(lease.check_out(&self.start.commit, files)?)
    }

    /// A commit with the starting point's unlanded work on top of `commit`. `None` if it conflicts.
    fn with_unlanded(&self, commit: &str) -> Done<Option<String>> {
        let unlanded: Vec<_> = self.start.unlanded.iter().map(landing::in_git).collect();
        let combined = self.shared.repo.combine(commit, &unlanded)?;
        let is_kept =
            |id: &&String| **id == self.start.commit || unlanded.iter().any(|it| it.commit == **id);
        combined.iter().filter(|id| !is_kept(id)).try_for_each(|id| self.keep(id))?;
        Ok(combined)
    }

    /// Gives a ref to a commit that only this job uses, so that `git gc` cannot take it meanwhile.
    fn keep(&self, commit: &str) -> Done<()> {
        Ok(self
            .shared
            .repo
            .pin(&format!("{}/attempts/base-{commit}", self.shared.run_id), commit)
            .map(drop)?)
    }

    fn open(&self, reservation: Reservation) -> Done<Lease> {
        reservation.open(&self.cancel)?.ok_or(Stop(Setback::Interrupted))
    }
}

impl Stop {
    fn broken(cause: impl Into<String>) -> Self {
        Self(Setback::Broken { cause: cause.into() })
    }

    fn needs_user(cause: impl Into<String>) -> Self {
        Self(Setback::NeedsUser { cause: cause.into() })
    }

    fn failed(cause: impl Into<String>) -> Self {
        Self(Setback::Failed { cause: cause.into() })
    }
}

/// Starts `job`, which calls `report` exactly once, after it has given its workspace back.
pub(crate) fn spawn(
    shared: &Arc<SharedResources>,
    run: &Run,
    job: &Job,
    may_go_on: impl Fn() -> bool + Send + 'static,
    report: impl FnOnce(JobResult) + Send + 'static,
) -> Cancel {
    let body = body(shared, run, job.work());
    let mut context =
        Context { may_go_on: Box::new(may_go_on), ..Context::new(shared, run, job.clone()) };
    let cancel = context.cancel.clone();
    std::thread::spawn(move || {
        let outcome = match body {
            Some(body) => catch_unwind(AssertUnwindSafe(|| body(&mut context))).ok(),
            None => None,
        };
        let outcome = outcome
            .unwrap_or_else(|| Err(Stop::needs_user("a fault in ap itself; please report it")));
        let Context { shared, job, spend, snapshot, rewritten_branch, .. } = context;
        shared.clear_activity(job.id);
        let outcome = outcome.map_err(|Stop(setback)| shared.clean_setback(setback));
        report(JobResult { outcome, spend, snapshot, rewritten_branch });
    });
    cancel
}

/// `None` if the run lacks what the work needs, which `ap-core` never allows.
fn body(shared: &SharedResources, run: &Run, work: &Work) -> Option<JobBody> {
    match work {
        Work::Survey { aspect } => survey::body(shared, run, aspect),
        Work::Plan => plan::body(shared, run),
        Work::FindCommands => learning::body(shared, run),
        Work::Prepare => gates::prepare(shared, run),
        Work::TrySetup { .. } => gates::try_setup(shared, run),
        Work::TryGates { .. } => gates::try_gates(shared, run, work),
        Work::TimeFinalGates => gates::time_final_gates(shared, run),
        Work::Implement { task } => implement::body(shared, run, run.task(task)?),
        Work::TakeIn { task } => take_in::body(shared, run, run.task(task)?),
        Work::Check { task } => gates::check(shared, run, run.task(task)?),
        Work::TestOldCode { task } => gates::test_old_code(shared, run, run.task(task)?),
        Work::Review { task, part } => review::body(shared, run, run.task(task)?, *part),
        Work::Stack { tasks } => landing::stack(shared, run, tasks),
        Work::Gate { depth } => gates::gate(shared, run, *depth),
        Work::Replay => replay::body(shared, run),
        Work::Land => landing::land(shared, run),
        Work::Verify => gates::verify(shared, run),
        Work::Audit => audit::body(shared, run),
        Work::Deliver => merge::deliver(shared, run),
    }
}

fn boxed(body: impl FnOnce(&mut Context) -> Done + Send + 'static) -> Option<JobBody> {
    Some(Box::new(body))
}
