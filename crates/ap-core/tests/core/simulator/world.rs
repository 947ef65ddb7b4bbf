//! What jobs do: agents, gates and git, with their own record of what really happened.

use std::collections::{HashMap, HashSet};

use ap_core::*;
use jiff::{SignedDuration, Timestamp};

use super::branch::Branch;
use super::dice::Dice;
use crate::support::{change, finding, flag, objection, plan, result, review, tests};

pub struct World {
    pub dice: Dice,
    pub branch: Branch,
    /// Chances in percent that a job gives no result, that work is bad, and that a command fails.
    setbacks: usize,
    bad_work: usize,
    pub failures: usize,
    /// Trees and the commands that passed on them.
    pub passes: HashSet<(String, String)>,
    /// Gates that have failed on a commit without the change that was being tested.
    pub failed_without_change: HashSet<String>,
    /// Every change by its digest, and each part of one that a Reviewer passed.
    pub changes: HashMap<String, Inspection>,
    pub approved: HashSet<(String, usize)>,
    /// A revision can turn review off and on again.
    pub review_was_off: bool,
    pub was_rewritten: bool,
    /// Commits on which the final verification ran, and trees that passed the audit.
    pub verified: HashSet<String>,
    pub audited: HashSet<String>,
}

impl World {
    pub fn new(mut dice: Dice) -> Self {
        Self {
            setbacks: dice.pick(&[0, 0, 0, 5, 5, 15, 15, 40, 100]),
            bad_work: dice.pick(&[0, 0, 10, 10, 30, 30, 60, 100]),
            failures: dice.pick(&[0, 0, 10, 10, 30, 30, 100]),
            dice,
            branch: Branch::new(),
            passes: HashSet::new(),
            failed_without_change: HashSet::new(),
            changes: HashMap::new(),
            approved: HashSet::new(),
            review_was_off: false,
            was_rewritten: false,
            verified: HashSet::new(),
            audited: HashSet::new(),
        }
    }

    /// Decides at a job's start how it will end, if it is left to finish.
    pub fn perform(&mut self, run: &Run, job: &Assignment, now: Timestamp) -> JobResult {
        let (work, start) = (&job.work, &job.start);
        let mut snapshot = None;
        let outcome = match work {
            _ if self.dice.percent(self.setbacks) => {
                // A landing can fail after it has moved the branch.
                if *work == Work::Land && self.dice.percent(50) {
                    self.outcome(run, job);
                }
                Err(self.setback(work, now))
            }
            _ if !start.unlanded.is_empty() && self.dice.percent(5) => Ok(Outcome::CannotStart),
            Work::Audit if self.is_bad() && self.dice.percent(50) => {
                Err(Setback::Failed { cause: "no verdict".into() })
            }
            Work::Implement { task } => {
                let (report, inspection) = self.implement(run.task(task).unwrap());
                snapshot =
                    Some(self.snapshot(start, inspection.files.first().map(|_| &inspection)));
                Ok(Outcome::Implemented { report, inspection })
            }
            Work::TakeIn { task } => {
                let (_, inspection) = self.implement(run.task(task).unwrap());
                snapshot =
                    Some(self.files_on_the_tip(run, inspection.files.first().map(|_| &inspection)));
                Ok(Outcome::Implemented { report: Report::default(), inspection })
            }
            _ => Ok(self.outcome(run, job)),
        };
        let mut spend = Spend::default();
        if work.role().is_some() {
            spend.usage.cost_usd = self.dice.percent(80).then_some(1.0);
            let resets_at = now + SignedDuration::from_hours(1);
            spend.quota = self.dice.percent(3).then_some(Quota { used: 0.9, resets_at });
        }
        JobResult { outcome, spend, snapshot, rewritten_branch: None }
    }

    fn setback(&mut self, work: &Work, now: Timestamp) -> Setback {
        let cause = String::from("trouble");
        match self.dice.below(if work.role().is_some() { 9 } else { 4 }) {
            0 if self.dice.percent(25) => Setback::NeedsUser { cause },
            0 | 1 if self.dice.percent(60) && runs_setup(work) => {
                let failure = result(&Command { line: "install".into(), excused: false }, false);
                Setback::SetupFailed { failure: Box::new(failure), output: cause }
            }
            0 => Setback::Broken { cause },
            1 => Setback::Crashed { cause },
            2 | 3 => Setback::Failed { cause },
            4 => Setback::NoAccess { cause, remedy: "Log in".into() },
            5 => Setback::Outage { cause },
            6 => Setback::UsageLimit { resets_at: None },
            _ => {
                let wait = SignedDuration::from_mins(self.dice.pick(&[-1, 1, 300]));
                Setback::UsageLimit { resets_at: Some(now + wait) }
            }
        }
    }

    fn outcome(&mut self, run: &Run, Assignment { work, start, .. }: &Assignment) -> Outcome {
        match work {
            Work::Survey { .. } => Outcome::Surveyed,
            Work::Plan => {
                let is_unwanted = |task: &&Task| !task.status.is_settled() && self.dice.percent(15);
                let unwanted =
                    run.tasks.iter().filter(is_unwanted).map(|task| task.spec.id.clone());
                let (unwanted, absent) = (unwanted.collect(), Vec::new());
                Outcome::Planned {
                    plan: self.plan(run),
                    absent,
                    branch: "ap/work".into(),
                    unwanted,
                }
            }
            Work::FindCommands => Outcome::FoundCommands(self.find_commands()),
            Work::Prepare => Outcome::Prepared(self.prepare(run)),
            Work::TryGates { .. } => {
                let results = self.run_commands(run, work);
                let failed = results.iter().filter(|result| !result.passed());
                self.failed_without_change.extend(failed.map(|result| result.command.clone()));
                Outcome::TriedGates(results)
            }
            Work::TrySetup { .. } => Outcome::SetupPassed,
            Work::Check { .. } => Outcome::Checked(self.run_commands(run, work)),
            Work::TestOldCode { .. } => Outcome::TestedOldCode(OldCodeResult::Passed),
            Work::TimeFinalGates => Outcome::TimedFinalGates(self.run_commands(run, work)),
            Work::Review { task, part } => self.review(run.task(task).unwrap(), *part),
            Work::Stack { tasks } => self.stack(run, tasks),
            Work::Gate { .. } => Outcome::Gated(self.run_commands(run, work)),
            Work::Replay => Outcome::Replayed(Box::new(self.replay(run))),
            Work::Land => match &run.batch {
                Some(batch) => self.land(batch),
                None => self.replace(run.landing_replay().unwrap()),
            },
            Work::Verify => self.verify(run),
            Work::Audit => self.audit(start),
            Work::Deliver => Outcome::Delivered(Delivery::OnBranch),
            Work::Implement { .. } | Work::TakeIn { .. } => {
                unreachable!("it also leaves a snapshot")
            }
        }
    }

    fn is_bad(&mut self) -> bool {
        self.dice.percent(self.bad_work)
    }

    fn plan(&mut self, run: &Run) -> Plan {
        let mut plan = match run.planning.as_ref().unwrap().purpose {
            Purpose::Start => self.dice.plan(),
            _ => plan((0..=self.dice.below(2)).map(|_| self.dice.repair(run)).collect()),
        };
        if self.is_bad() {
            let first = plan.tasks[0].clone();
            match self.dice.below(7) {
                0 => plan.tasks.clear(),
                1 => plan.tasks[0].depends_on.push(first.id),
                2 => plan.tasks[0].id = "../x".into(),
                3 => plan.tasks.push(first),
                _ => plan.tasks[0].done = true,
            }
        }
        plan
    }

    fn find_commands(&mut self) -> FoundCommands {
        let setup = self.dice.percent(50).then(|| vec![format!("install {}", self.dice.below(3))]);
        let gates = self.dice.pick(&[None, None, Some("other test"), Some("true")]);
        let gates = gates.map(|gate| vec![gate.into()]);
        let commands = CommandChoice { setup, gates, final_gates: None };
        FoundCommands { commands, reason: "The README says so".into() }
    }

    fn prepare(&mut self, run: &Run) -> Vec<CommandResult> {
        let mut results = self.run_commands(run, &Work::Prepare);
        for failed in results.iter_mut().filter(|result| !result.passed()) {
            failed.tool_missing = self.dice.percent(20);
            self.failed_without_change.insert(failed.command.clone());
        }
        results
    }

    fn implement(&mut self, task: &Task) -> (Report, Inspection) {
        let mut report = Report::default();
        let mut inspection = change(&format!("change{}", self.changes.len()));
        inspection.tests.separate.extend(self.dice.percent(20).then(|| "test".into()));
        inspection.diff_parts = self.dice.pick(&[1, 1, 1, 3]);
        let earlier = task.earlier().find(|attempt| !attempt.inspection.files.is_empty());
        match self.is_bad().then(|| self.dice.below(9)) {
            Some(0) => inspection.files.clear(),
            Some(1) => inspection.violations.push(flag()),
            Some(2 | 3) => inspection.flags.push(flag()),
            Some(4 | 5) => {
                report.status = Claim::Blocked;
                report.question = self.dice.percent(30).then(|| "Which one?".into());
            }
            Some(_) => inspection = earlier.map_or(inspection, |e| e.inspection.clone()),
            None if task.spec.verify_only => inspection.files.clear(),
            None => {}
        }
        self.changes.insert(inspection.digest.clone(), inspection.clone());
        (report, inspection)
    }

    /// The starting point's commit, with its unlanded work on top.
    fn combine(&mut self, start: &StartingPoint) -> String {
        start.unlanded.iter().fold(start.commit.clone(), |top, files| {
            let change = self.branch.get(&files.commit).change.clone();
            self.branch.commit(&top, None, change.as_deref())
        })
    }

    pub fn files_on_the_tip(&mut self, run: &Run, inspection: Option<&Inspection>) -> Snapshot {
        self.snapshot(&StartingPoint { commit: run.tip.clone(), ..Default::default() }, inspection)
    }

    pub fn snapshot(&mut self, start: &StartingPoint, inspection: Option<&Inspection>) -> Snapshot {
        let (base, change) = (self.combine(start), inspection.map(|it| it.digest.as_str()));
        let commit = self.branch.commit(&base, None, change);
        Snapshot { base, tree: self.branch.tree(&commit), commit }
    }

    pub fn tree_under_test(&self, run: &Run, work: &Work) -> String {
        self.branch.tree(match work {
            Work::Check { task } => {
                &run.task(task).unwrap().latest().unwrap().snapshot.as_ref().unwrap().commit
            }
            Work::Gate { depth } => run.batch.as_ref().unwrap().commit_at(*depth),
            Work::TryGates { commit, .. } => commit,
            _ => &self.branch.tip,
        })
    }

    fn run_commands(&mut self, run: &Run, work: &Work) -> Vec<CommandResult> {
        let tree = self.tree_under_test(run, work);
        // Batches of several tasks are rare, so they fail more often, for bisection to be tried.
        let clashes = if matches!(work, Work::Gate { depth: 2.. }) { 40 } else { 0 };
        let run_one = |command: &Command| {
            let passes = !self.dice.percent(self.failures.max(clashes));
            self.passes.extend(passes.then(|| (tree.clone(), command.line.clone())));
            let mut result = result(command, passes);
            match (!passes).then(|| self.dice.below(10)) {
                Some(0 | 1) => result.tests = None,
                Some(2) => result.tests = Some(tests(4, &["old", "new"])),
                Some(3) => result.refused = self.dice.percent(60),
                Some(4) if self.dice.percent(30) => {
                    let path = format!("/data/{}", self.dice.below(2));
                    result.wants = Some(Grant { kind: GrantKind::Read, path, danger: None }.into());
                    result.refused = true;
                }
                _ => {}
            }
            result
        };
        run.commands_for(work).iter().map(run_one).collect()
    }

    /// A verdict, and whether it amounts to a pass.
    fn verdict(&mut self, flags: usize) -> (Review, bool) {
        let justified = |flag| Ruling { flag, justified: true, reason: "it moved".into() };
        let flags = (1..=flags).map(justified).collect();
        if !self.is_bad() {
            let minor = vec![finding(Severity::Minor, "a long name")];
            return (Review { flags, ..review(Verdict::Pass, minor) }, true);
        }
        let problem = format!("fault {}", self.dice.below(4));
        let mut bad = match self.dice.below(6) {
            0 | 1 => Review { criteria: Vec::new(), ..review(Verdict::Revise, Vec::new()) },
            2 => review(Verdict::Revise, Vec::new()),
            3 => objection(Verdict::Pass, &problem),
            4 => objection(Verdict::Redo, &problem),
            _ => objection(Verdict::Revise, &problem),
        };
        for finding in bad.findings.iter_mut().filter(|_| self.dice.percent(40)) {
            let check = Command { line: format!("show {problem}"), excused: false };
            finding.check_result = Some(result(&check, false));
        }
        (Review { flags, ..bad }, false)
    }

    fn review(&mut self, task: &Task, part: usize) -> Outcome {
        let inspection = &task.latest().unwrap().inspection;
        let (review, passes) = self.verdict(inspection.flags.len());
        self.approved.extend(passes.then(|| (inspection.digest.clone(), part)));
        Outcome::Reviewed { review, parts: inspection.diff_parts }
    }

    fn stack(&mut self, run: &Run, tasks: &[TaskId]) -> Outcome {
        let base = self.branch.tip.clone();
        let (mut top, mut entries, mut conflicts) = (base.clone(), Vec::new(), Vec::new());
        for task in tasks.iter().cloned() {
            let attempt = run.task(&task).unwrap().latest().unwrap();
            let moved = self.branch.tree(&attempt.snapshot.as_ref().unwrap().base)
                != self.branch.tree(&top);
            if moved && !attempt.inspection.files.is_empty() && self.dice.percent(15) {
                conflicts.push(Conflict { task, files: vec!["file".into()] });
                continue;
            }
            let adds_nothing =
                attempt.inspection.files.is_empty() || (moved && self.dice.percent(3));
            if !adds_nothing {
                let change =
                    self.branch.get(&attempt.snapshot.as_ref().unwrap().commit).change.clone();
                let is_task = !run.task(&task).unwrap().is_users_commit();
                top = self.branch.commit(&top, is_task.then_some(&task), change.as_deref());
            }
            let (commit, tree) = (top.clone(), self.branch.tree(&top));
            entries.push(Stacked { task, commit, tree, adds_nothing });
        }
        Outcome::Stacked { base, entries, conflicts }
    }

    fn land(&mut self, batch: &Batch) -> Outcome {
        let top = batch.commit_at(batch.entries.len());
        if self.branch.tip == batch.base {
            self.branch.tip = top.into();
        }
        if self.branch.holds(top) { Outcome::Landed } else { Outcome::BranchMoved }
    }

    fn verify(&mut self, run: &Run) -> Outcome {
        let (commit, results) = (self.branch.tip.clone(), self.run_commands(run, &Work::Verify));
        self.verified.insert(commit.clone());
        Outcome::Verified { tree: Some(self.branch.tree(&commit)), commit, results }
    }

    fn audit(&mut self, start: &StartingPoint) -> Outcome {
        let (commit, (review, passes)) = (self.combine(start), self.verdict(0));
        let tree = self.branch.tree(&commit);
        self.audited.extend(passes.then(|| tree.clone()));
        Outcome::Audited { review, tree, evidence: Vec::new() }
    }
}

fn runs_setup(work: &Work) -> bool {
    !matches!(
        work,
        Work::Survey { .. }
            | Work::Plan
            | Work::TakeIn { .. }
            | Work::FindCommands
            | Work::Stack { .. }
            | Work::Replay
            | Work::Land
            | Work::Deliver
    )
}
