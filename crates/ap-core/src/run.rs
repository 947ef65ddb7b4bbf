//! The state of one run: all that the runner knows.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Amendment, Batch, Brief, CommandResult, Entry, FinishedJob, Graph, Hold, Inquiry, Job, JobId,
    Plan, Question, Receipt, RunEnding, Settings, Subject, Task, TaskId, TaskSpec, TaskStatus,
    Tries, Usage, Work, is_default,
};
use crate::{EarlierEnding, OpenRevision, Rewrite, Round};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: String,
    pub status: Status,
    pub should_run: bool,
    /// Why `should_run` is false.
    pub pause: Option<Pause>,
    /// What happened last, in words. The store writes it at each save, and no rule reads it.
    pub orchestrator_notes: String,
    pub phase: Phase,
    /// Empty when the run only surveys, or began with a plan alone.
    pub goal: String,
    /// Its id in the queue of goals, if it waited there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub queued_as: Option<crate::GoalId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub inputs: crate::Inputs,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// Time with at least one job running, sleep excluded.
    pub worked_millis: u64,
    /// Named after the plan, so `None` until there is one.
    pub branch: Option<String>,
    pub base: String,
    pub tip: String,
    pub questions: Vec<Question>,
    pub settings: Settings,
    pub brief: Brief,
    /// What is weak about the plan, for the approval screen.
    pub plan_weaknesses: Vec<String>,
    /// The plan that the Architect's revision replaced, for as long as that awaits approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_before_revision: Option<Plan>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub learning: crate::Learning,
    /// The gates' results on the starting commit.
    pub baseline: Vec<CommandResult>,
    /// Gates that failed there, or on the user's own commits, and have not passed on the branch since.
    pub failing_gates: Vec<String>,
    /// Their results where those are newer than the baseline's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub later_failures: Vec<CommandResult>,
    /// The gates that `ap` or the Architect chose. Their old failures are not the run's to mend.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional_gates: Vec<String>,
    /// The gates that the user took out of the plan after the work had begun.
    #[serde(default, skip_serializing_if = "is_default")]
    pub removed_gates: Vec<String>,
    /// The user has added commits to the branch since its gates last ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_tip_ungated: bool,
    /// The final gates that pass quickly, and so run with each task. `None` until they are timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quick_gates: Option<Vec<String>>,
    /// What the user said to every task.
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub amendments: Vec<Amendment>,
    pub surveys: Vec<Survey>,
    /// The Architect's open commission.
    pub planning: Option<Planning>,
    pub replans: u32,
    pub tasks: Vec<Task>,
    pub batch: Option<Batch>,
    pub ending: RunEnding,
    /// Its branch was made and its baseline accepted. Ask [`Run::has_begun_building`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_prepared: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub round: Round,
    #[serde(default, skip_serializing_if = "is_default")]
    pub open_revision: Option<OpenRevision>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_ending: Option<Box<EarlierEnding>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rewrite: Option<Rewrite>,
    /// Why the last sync or drop changed nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rewrite_failure: Option<String>,
    /// The tasks that a rewrite took off the branch. They land before any other, in this order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub relanding: Vec<TaskId>,
    /// By agent name.
    pub holds: BTreeMap<String, Hold>,
    /// Failures of the machine since a job last ended well, other than those that began a wait.
    pub breakdowns: u32,
    /// Set once they are too many to try again at once. No job starts before its end.
    pub machine_hold: Option<Hold>,
    /// Failed commands for which it is not yet known who is to blame.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inquiries: Vec<Inquiry>,
    /// A gate has passed only when no other was running, so they share a port or a database.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gates_take_turns: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub grants: crate::Grants,
    pub jobs: Vec<Job>,
    pub ledger: Vec<FinishedJob>,
    pub receipts: Vec<Receipt>,
    /// The newest entries. The store moves them to `events.jsonl` once this state is saved.
    pub timeline: Vec<Entry>,
    pub issued: Issued,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Planning,
    AwaitingApproval,
    Running,
    /// Only when nothing else can move.
    WaitingForUser,
    Completed,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Survey,
    Plan,
    Approval,
    Prepare,
    Build,
    Verify,
    Audit,
    Deliver,
    Ended,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    User,
    CostCap,
    TimeCap,
    LowDisk,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub aspect: String,
    pub done: bool,
    pub tries: Tries,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Planning {
    pub purpose: Purpose,
    /// What the user said about it.
    pub comments: Vec<String>,
    pub tries: Tries,
    /// The last answer, when it could be read but was sent back.
    pub draft: Option<Plan>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "to", rename_all = "snake_case")]
pub enum Purpose {
    /// The whole plan, or a revision of it before approval.
    Start,
    Replan {
        tasks: Vec<TaskId>,
    },
    /// What the final verification or the Auditor found.
    Fix,
    /// What the user has asked for with `ap revise`.
    Revision,
}

/// The last number given to each kind of thing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Issued {
    pub job: JobId,
    pub question: u64,
    pub entry: u64,
}

impl Run {
    /// A run that does nothing until [`crate::Event::Began`].
    pub fn new(id: String, goal: String, base: String, settings: Settings, now: Timestamp) -> Self {
        Self {
            id,
            status: Status::Planning,
            should_run: true,
            pause: None,
            orchestrator_notes: String::new(),
            phase: Phase::Survey,
            goal,
            queued_as: None,
            inputs: crate::Inputs::default(),
            created_at: now,
            ended_at: None,
            worked_millis: 0,
            branch: None,
            tip: base.clone(),
            base,
            questions: Vec::new(),
            settings,
            brief: Brief::default(),
            plan_weaknesses: Vec::new(),
            plan_before_revision: None,
            learning: crate::Learning::default(),
            baseline: Vec::new(),
            failing_gates: Vec::new(),
            quick_gates: None,
            notes: Vec::new(),
            amendments: Vec::new(),
            surveys: Vec::new(),
            planning: None,
            replans: 0,
            tasks: Vec::new(),
            batch: None,
            ending: RunEnding::default(),
            is_prepared: false,
            round: Round::default(),
            open_revision: None,
            earlier_ending: None,
            rewrite: None,
            rewrite_failure: None,
            relanding: Vec::new(),
            holds: BTreeMap::new(),
            breakdowns: 0,
            machine_hold: None,
            inquiries: Vec::new(),
            gates_take_turns: false,
            grants: crate::Grants::default(),
            later_failures: Vec::new(),
            optional_gates: Vec::new(),
            removed_gates: Vec::new(),
            is_tip_ungated: false,
            jobs: Vec::new(),
            ledger: Vec::new(),
            receipts: Vec::new(),
            timeline: Vec::new(),
            issued: Issued::default(),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.phase == Phase::Ended
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id() == id)
    }

    /// For a task that the user adds without naming an id.
    pub(crate) fn unused_task_id(&self) -> TaskId {
        let mut ids = (self.tasks.len() + 1..).map(|number| format!("task-{number}"));
        ids.find(|id| self.task(id).is_none()).unwrap_or_default()
    }

    pub fn count(&self, status: TaskStatus) -> usize {
        self.tasks.iter().filter(|task| task.status == status).count()
    }

    pub fn graph(&self) -> Graph {
        Graph::new(self.tasks.iter().map(|task| &task.spec))
    }

    /// The plan as it stands, with completed tasks marked `done`.
    pub fn plan(&self) -> Plan {
        let spec = |task: &Task| TaskSpec {
            done: task.status == TaskStatus::Completed,
            ..task.spec.clone()
        };
        Plan { brief: self.brief.clone(), tasks: self.tasks.iter().map(spec).collect() }
    }

    /// What to call the run: the first line of the plan's name, the goal or the first task.
    pub fn title(&self) -> &str {
        let first_task = self.tasks.first().map(|task| &task.spec.title);
        let names = [&self.brief.name, &self.goal].into_iter().chain(first_task);
        let mut lines = names.flat_map(|name| name.lines()).map(str::trim);
        lines.find(|line| !line.is_empty()).unwrap_or("Survey")
    }

    pub fn usage(&self) -> Usage {
        self.ledger.iter().map(|finished| &finished.usage).sum()
    }

    /// Those of the agents and of the machine, including any that have run out.
    pub fn all_holds(&self) -> impl Iterator<Item = &Hold> {
        self.holds.values().chain(&self.machine_hold)
    }

    /// What may still be spent, if there is a cap. All running jobs draw on this one budget.
    pub fn budget_left(&self) -> Option<f64> {
        Some(self.settings.max_cost_usd? - self.spent_usd())
    }

    /// All that is known to have been spent, also by the jobs that are running.
    pub(crate) fn spent_usd(&self) -> f64 {
        let running: f64 = self.jobs.iter().map(|job| job.spent_usd).sum();
        self.usage().cost_usd.unwrap_or(0.0) + running
    }

    pub(crate) fn is_asking(&self, subject: &Subject) -> bool {
        self.questions.iter().any(|question| question.subject == *subject)
    }

    pub(crate) fn live_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| !job.stale)
    }

    /// Tasks whose Implementer has been told to stop, and has yet to hand in its files.
    pub(crate) fn winding_down(&self) -> impl Iterator<Item = &str> {
        let stopped = |job: &&Job| job.stale && matches!(job.work(), Work::Implement { .. });
        self.jobs.iter().filter(stopped).filter_map(|job| job.work().task())
    }

    /// Its commit may already be on the branch, so nothing about it may change.
    pub(crate) fn is_landing(&self, task: &str) -> bool {
        self.batch.as_ref().is_some_and(|batch| batch.is_landing() && batch.holds(task))
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Planning => "planning",
            Self::AwaitingApproval => "awaiting_approval",
            Self::Running => "running",
            Self::WaitingForUser => "waiting_for_user",
            Self::Completed => "completed",
            Self::Failed => "failed",
        }
    }
}

impl Planning {
    pub(crate) fn new(purpose: Purpose) -> Self {
        Self { purpose, comments: Vec::new(), tries: Tries::default(), draft: None }
    }
}
