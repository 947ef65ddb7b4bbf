//! Measures the git work of one task in a warm workspace.
//!
//! `cargo run -p ap-git --example task_cost -- FILES` prints the median time of each step.

use std::error::Error;
use std::time::{Duration, Instant};

use ap_git::{Git, Repository, Stacked, Workspace};
use ap_testkit::Scratch;

const TASKS: usize = 41;
const FILES_PER_FOLDER: usize = 40;
const STEPS: [&str; 7] = ["reset", "snapshot", "pin", "diff", "stack", "land", "task"];

fn main() -> Result<(), Box<dyn Error>> {
    let files: usize = std::env::args().nth(1).map_or(Ok(10), |count| count.parse())?;
    let scratch = Scratch::repo();
    for n in 0..files {
        scratch.write(format!("src/{}/{n}.txt", n / FILES_PER_FOLDER), format!("{n}\n").repeat(50));
    }
    let mut tip = scratch.commit("Add the files");
    scratch.git(&["gc", "--quiet"]);
    let repo = Repository::discover(&Git::new(scratch.env()), scratch.project())?;
    let workspace = Workspace::open(&repo, &scratch.home().join("workspace"))?;
    workspace.reset(&tip, None)?;
    let branch = repo.run_branch("run", "ap/run");
    branch.create(&tip)?;

    let mut samples = Vec::new();
    for task in 0..TASKS {
        let started = Instant::now();
        let mut last = started;
        let mut times = Vec::new();
        let mut lap = || times.push(std::mem::replace(&mut last, Instant::now()).elapsed());
        workspace.reset(&tip, None)?;
        lap();
        scratch.write(workspace.files().join(format!("src/task-{task}.txt")), task.to_string());
        let snapshot = workspace.snapshot(&tip, &[".env"])?;
        lap();
        repo.pin(&format!("run/{task}"), &snapshot.commit)?;
        lap();
        repo.diff(&tip, &snapshot.commit)?;
        lap();
        let Some(Stacked::Committed(top)) = repo.stack(&tip, &[(&snapshot, "A task", None)])?.pop()
        else {
            return Err("the task made no commit".into());
        };
        lap();
        branch.land(&tip, &top.id)?;
        lap();
        times.push(started.elapsed());
        samples.push(times);
        tip = top.id;
    }
    for (column, step) in STEPS.iter().enumerate() {
        let mut times: Vec<Duration> = samples.iter().map(|times| times[column]).collect();
        times.sort();
        println!("{step:<9}{:>7.1} ms", times[TASKS / 2].as_secs_f64() * 1000.0);
    }
    Ok(())
}
