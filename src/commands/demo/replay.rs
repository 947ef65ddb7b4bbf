//! The demo's `command` agent. It calls no model: what it says and writes is in `replay.toml`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use std::{env, fs, io, thread};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

macro_rules! sources {
    ($($path:literal)*) => { &[$(($path, include_str!($path))),*] };
}

const SOURCES: &[(&str, &str)] = sources!(
    "project/test.sh" "project/tally.sh" "project/tests/tally.sh"
    "project/lib/words.sh" "project/tests/words.sh" "project/lib/rank.sh" "project/tests/rank.sh"
    "project/lib/filler.sh" "project/tests/filler.sh" "project/lib/chart.sh" "project/tests/chart.sh"
    "drafts/filler.sh" "drafts/chart.sh" "drafts/chart-test.sh"
);

#[derive(Deserialize)]
pub struct Replay {
    pub goal: String,
    name: String,
    architecture: String,
    constraints: Vec<String>,
    gates: Vec<String>,
    tasks: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    id: String,
    title: String,
    chinese_title: String,
    depends_on: Vec<String>,
    criterion: String,
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
struct Attempt {
    files: BTreeMap<String, String>,
    summary: String,
    #[serde(default)]
    evidence: String,
    finding: Option<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    file: String,
    line: u32,
    problem: String,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// How long each of its steps takes
    #[arg(long)]
    step_millis: u64,
}

pub fn run(args: &Args) -> Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink())?;
    let replay = Replay::load()?;
    let step = |doing: &str| {
        println!("{doing}");
        thread::sleep(Duration::from_millis(args.step_millis));
    };
    let answer = match env::var("AP_ROLE")?.as_str() {
        "architect" => {
            ["Reading the goal", "Splitting it into tasks"].into_iter().for_each(step);
            replay.plan()
        }
        "implementer" => replay.attempt()?.implement(step)?,
        "reviewer" => {
            step("Holding the diff against the criteria");
            replay.attempt()?.review()
        }
        _ => {
            step("Holding the result against the goal");
            json!({"verdict": "pass"})
        }
    };
    println!("{answer}");
    Ok(())
}

impl Replay {
    pub fn load() -> Result<Self> {
        Ok(toml::from_str(include_str!("replay.toml"))?)
    }

    /// As an Architect would, it writes in the user's language, of which it knows two.
    fn plan(&self) -> Value {
        let mut locales = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().flat_map(env::var);
        let chinese =
            locales.find(|name| !name.is_empty()).is_some_and(|name| name.starts_with("zh"));
        let task = |task: &Task| {
            json!({
                "id": task.id,
                "title": if chinese { &task.chinese_title } else { &task.title },
                "depends_on": task.depends_on,
                "criteria": [task.criterion],
                "files": task.attempts.iter().take(1).flat_map(|first| first.files.keys()).collect::<Vec<_>>(),
            })
        };
        json!({
            "name": self.name,
            "architecture": self.architecture,
            "constraints": self.constraints,
            "gates": self.gates,
            "tasks": self.tasks.iter().map(task).collect::<Vec<_>>(),
        })
    }

    fn attempt(&self) -> Result<&Attempt> {
        let (id, number) = (env::var("AP_TASK")?, env::var("AP_ATTEMPT")?.parse()?);
        let task = self.tasks.iter().find(|task| task.id == id);
        let attempt = task.and_then(|task| task.attempts.iter().take(number).next_back());
        attempt.with_context(|| format!("the demo's replayed agent does not know the task {id}"))
    }
}

impl Attempt {
    fn implement(&self, step: impl Fn(&str)) -> Result<Value> {
        step("Reading the task");
        for (path, source) in &self.files {
            step(&format!("Writing {path}"));
            let (_, text) =
                SOURCES.iter().find(|(name, _)| name == source).context("no such source")?;
            Path::new(path).parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, text)?;
        }
        Ok(json!({"status": "done", "summary": self.summary}))
    }

    fn review(&self) -> Value {
        match &self.finding {
            None => json!({
                "verdict": "pass",
                "criteria": [{"criterion": 1, "met": true, "evidence": self.evidence}],
            }),
            Some(Finding { file, line, problem }) => json!({
                "verdict": "revise",
                "criteria": [{"criterion": 1, "met": false, "evidence": format!("{file}:{line}")}],
                "findings": [{"severity": "blocking", "file": file, "line": line, "problem": problem}],
            }),
        }
    }
}
