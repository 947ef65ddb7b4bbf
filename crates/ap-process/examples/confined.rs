//! Runs a shell command in the current folder as a job would run, but in the user's own home:
//! `confined 'npm install left-pad'`.

use std::error::Error;
use std::process::ExitCode;

use ap_process::{Access, Environment, Excerpt, Policy, Scratch, Scrub, Spec};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    ap_process::supervise_if_asked();
    let script = std::env::args_os().nth(1).ok_or("usage: confined COMMAND")?;
    let scratch = Scratch::new()?;
    let env = Environment::inherited().for_job(&scratch, &Scrub::default())?;
    let policy = Policy::builder(&env).workspace(".", Access::Write).scratch(&scratch).build();
    let mut child = Spec::shell(script).env(env).confine(policy.clone()).merge_stderr().spawn()?;
    let mut output = Excerpt::new(1 << 20);
    while let Some(chunk) = child.next_chunk() {
        print!("{}", chunk.text);
        output.push(&chunk.text);
    }
    let ending = child.wait();
    if ending.success() {
        return Ok(ExitCode::SUCCESS);
    }
    let advice = policy.explain(&output.to_string()).map(|denial| denial.to_string());
    eprintln!("The command {ending}. {}", advice.unwrap_or_default());
    Ok(ExitCode::FAILURE)
}
