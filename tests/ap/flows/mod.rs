//! Whole runs, from the goal to the branch.

mod acceptance;
mod adopt;
mod blame;
mod branch;
mod casting;
mod detection;
mod dispatch;
mod ending;
mod grants;
mod guard;
mod judges;
mod judging;
mod learning;
mod memory;
mod old_failures;
mod planning;
mod privacy;
mod prompts;
mod queue;
mod repositories;
mod review;
mod running_ahead;
mod steering;
mod team_tools;
mod text;
mod trouble;

use ap_testkit::{CommandOutput, Stage};

/// Answers with `ap interact ARGS`, and follows the run until it stops again.
#[track_caller]
fn answer(ap: &Stage, args: &[&str]) -> CommandOutput {
    ap.ap(&[&["interact"], args].concat()).exits(0);
    ap.ap(&["resume"])
}

/// The line of `sh` that prints this JSON.
fn prints(answer: &serde_json::Value) -> String {
    format!("cat <<'END'\n{answer}\nEND\n")
}

/// A gate that runs `script`, and counts its runs for [`times_run`].
fn counted(ap: &Stage, script: &str) -> String {
    format!("echo >>{}/runs; {script}", ap.control().display())
}

fn times_run(ap: &Stage) -> usize {
    ap.read(ap.control().join("runs")).lines().count()
}
