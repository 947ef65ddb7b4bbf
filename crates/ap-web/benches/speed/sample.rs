//! Projects to measure on. The real rules play each run, with seeded outcomes and no agent.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use ap_core::*;
use ap_files::durable;
use ap_store::{Home, Launch, Project, State};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

pub struct Sample {
    pub project: Project,
    pub run: Run,
    now: Timestamp,
    random: fastrand::Rng,
    /// Makes the project look as if its runner were alive.
    _lock: File,
}

/// Each task waits for up to three of the thirty before it.
pub fn plan(tasks: usize) -> Plan {
    let mut random = fastrand::Rng::with_seed(7);
    let task = |at: usize| {
        let needs =
            (0..at.min(random.usize(1..=3))).map(|_| random.usize(at.saturating_sub(30)..at));
        let needs: std::collections::BTreeSet<usize> = needs.collect();
        TaskSpec {
            description: "Move the handlers behind the new interface, and keep their tests. "
                .repeat(5),
            depends_on: needs.iter().map(|need| format!("t{need}")).collect(),
            criteria: vec![
                "The old tests pass unchanged".into(),
                "错误的输入得到明确的提示".into(),
            ],
            files: vec![format!("src/module_{at}.rs")],
            ..TaskSpec::new(format!("t{at}"), format!("Port module {at} to the new interface"))
        }
    };
    let brief = Brief {
        name: "Port the modules".into(),
        gates: vec!["cargo test".into()],
        ..Brief::default()
    };
    Plan { brief, tasks: (0..tasks).map(task).collect() }
}

impl Sample {
    pub fn begin(home: &Home, root: &Path, plan: Plan) -> Result<Self> {
        let project = Project::at(root);
        fs::create_dir_all(project.dir())?;
        home.register(&project)?;
        let lock = File::create(project.dir().join("lock"))?;
        lock.lock()?;
        let now = Timestamp::now() - SignedDuration::from_hours(6);
        let run =
            Run::new("sample".into(), "Port the modules".into(), "base".into(), settings(), now);
        let mut sample =
            Self { project, run, now, random: fastrand::Rng::with_seed(7), _lock: lock };
        sample.apply(Event::Began { surveys: Vec::new(), plan: Some((plan, "ap/sample".into())) });
        Ok(sample)
    }

    pub fn apply(&mut self, event: Event) {
        apply(&mut self.run, event, self.now);
        for assignment in wanted(&self.run, self.now).start {
            apply(&mut self.run, Event::Started(assignment), self.now);
        }
    }

    /// Finishes jobs, quick ones first, until that many tasks have landed.
    pub fn play(&mut self, landed: usize) -> Result<()> {
        while self.run.count(TaskStatus::Completed) < landed {
            let next = self.run.jobs.iter().min_by_key(|job| end_of(job));
            let job = next.context("the sample run is stuck")?.clone();
            let waited = end_of(&job).duration_since(self.now).try_into().unwrap_or(Duration::ZERO);
            self.now += waited;
            self.apply(Event::Worked(waited));
            let result = Box::new(self.result(&job));
            self.apply(Event::Finished { job: job.id, result });
        }
        self.save()
    }

    pub fn save(&mut self) -> Result<()> {
        let folder = self.project.current();
        let mut events = File::options().append(true).create(true).open(folder.events_path())?;
        for entry in std::mem::take(&mut self.run.timeline) {
            std::io::Write::write_all(&mut events, format!("{}\n", json!(entry)).as_bytes())?;
        }
        let mut state = json!(State { run: self.run.clone(), launch: Launch::default() });
        state["format"] = 1.into();
        Ok(durable::write(&folder.state_path(), &serde_json::to_vec_pretty(&state)?)?)
    }

    fn result(&mut self, job: &Job) -> JobResult {
        let (base, name) = (self.run.tip.clone(), format!("{:032x}", self.random.u128(..)));
        let passed =
            |command: Command| CommandResult { command: command.line, ..Default::default() };
        let results = self.run.commands_for(job.work()).into_iter().map(passed).collect();
        let outcome = match job.work() {
            Work::Implement { task } => {
                let files =
                    vec![ChangedFile { path: format!("src/{task}.rs"), added: 80, removed: 9 }];
                let report = Report {
                    summary: "Ported the module and its tests.".into(),
                    ..Report::default()
                };
                let inspection =
                    Inspection { files, digest: name.clone(), ..Inspection::default() };
                Outcome::Implemented { report, inspection }
            }
            Work::Review { task, .. } => Outcome::Reviewed { review: self.review(task), parts: 1 },
            Work::Stack { tasks } => {
                let stacked = |task: &TaskId| {
                    let commit = format!("{name}-{task}");
                    Stacked {
                        task: task.clone(),
                        tree: commit.clone(),
                        commit,
                        adds_nothing: false,
                    }
                };
                let entries = tasks.iter().map(stacked).collect();
                Outcome::Stacked { base: base.clone(), entries, conflicts: Vec::new() }
            }
            Work::Prepare => Outcome::Prepared(results),
            Work::Check { .. } => Outcome::Checked(results),
            Work::Gate { .. } => Outcome::Gated(results),
            _ => Outcome::Landed,
        };
        let snapshot = Snapshot { base, commit: name.clone(), tree: name };
        let spend =
            job.assignment.agent.as_ref().map(|agent| self.spend(agent)).unwrap_or_default();
        JobResult { rewritten_branch: None, outcome: Ok(outcome), spend, snapshot: Some(snapshot) }
    }

    /// One first attempt in five is sent back.
    fn review(&mut self, task: &str) -> Review {
        let is_first = self.run.task(task).is_some_and(|task| task.attempts == 1);
        let met = !is_first || self.random.u8(..5) > 0;
        let evidence = |criterion| Evidence {
            criterion,
            met,
            evidence: "src/area_0/module_1.rs:40 and its test".into(),
        };
        let verdict = if met { Verdict::Pass } else { Verdict::Revise };
        Review {
            verdict,
            criteria: [1, 2].map(evidence).into(),
            findings: Vec::new(),
            flags: Vec::new(),
        }
    }

    fn spend(&mut self, agent: &AgentRef) -> Spend {
        let size = self.random.u64(1..10);
        let usage = Usage {
            input_tokens: 4_000 * size,
            cached_tokens: 50_000 * size,
            output_tokens: 900 * size,
            cost_usd: Some(0.03 * size as f64),
        };
        Spend { model: agent.model.clone(), usage, quota: None }
    }
}

fn end_of(job: &Job) -> Timestamp {
    let usual = match job.work() {
        Work::Implement { .. } => 140,
        Work::Review { .. } => 40,
        Work::Stack { .. } | Work::Land => 0,
        _ => 12,
    };
    job.started_at + Duration::from_secs(usual + usual * (job.id % 7) / 6)
}

fn settings() -> Settings {
    let cast = Cast { reviewer: "agent:large".into(), ..Cast::of_one("agent:medium".into()) };
    Settings { auto_approve: true, ..Settings::new(Preset::Setup, cast) }
}
