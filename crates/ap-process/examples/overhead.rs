//! Measures what supervision and confinement add to running `true`, and how long cancelling takes.

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use ap_process::{Access, Cancel, Environment, JobHomes, Occupant, Policy, Scratch, Scrub, Spec};

type Trial = Result<bool, Box<dyn Error>>;

const ROUNDS: usize = 300;

fn main() -> Result<(), Box<dyn Error>> {
    ap_process::supervise_if_asked();
    let user = Environment::inherited();
    measure("bare", || Ok(Command::new("true").status()?.success()))?;
    measure("supervised", || Ok(Spec::new("true").env(user.clone()).spawn()?.wait().success()))?;
    measure("supervised and confined, with scratch, scrub and policy", || {
        let scratch = Scratch::new()?;
        let env = user.for_job(&scratch, &Scrub::default())?;
        let policy = Policy::builder(&env).workspace(".", Access::Write).scratch(&scratch).build();
        Ok(Spec::new("true").env(env).confine(policy).spawn()?.wait().success())
    })?;
    let pool = Scratch::new()?;
    let homes = JobHomes::new(&pool.path().join("homes"), &user, Vec::new());
    let workspace = pool.path().join("workspace");
    std::fs::create_dir(&workspace)?;
    measure("the same in a jobs' home, with its own /tmp", || {
        let (scratch, home) = (Scratch::new()?, homes.of(Occupant::Commands)?);
        let mut env = user.for_job(&scratch, &Scrub::default())?;
        let policy = Policy::builder(&env).workspace(&workspace, Access::Write).scratch(&scratch);
        home.iter().try_for_each(|home| home.enter(&mut env, &scratch, &workspace))?;
        let job = Spec::new("true").cwd(&workspace).env(env);
        Ok(job.confine(policy.home(home.as_deref()).build()).spawn()?.wait().success())
    })?;
    let cancel = Cancel::new();
    let stubborn = Spec::shell("trap '' TERM; setsid sleep 60 & echo; sleep 60");
    let mut child = stubborn.env(user).cancel(&cancel).spawn()?;
    child.next_line();
    let start = Instant::now();
    cancel.cancel();
    let ending = child.wait();
    println!("a job that ignores TERM {ending} in {:.2?}", start.elapsed());
    Ok(())
}

fn measure(name: &str, run: impl Fn() -> Trial) -> Result<(), Box<dyn Error>> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        run()?.then(|| times.push(start.elapsed())).ok_or("`true` failed")?;
    }
    times.sort();
    println!("{name}: median {:.2?}, fastest {:.2?}", times[ROUNDS / 2], times[0]);
    Ok(())
}
