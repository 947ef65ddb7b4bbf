//! Input past a stated limit is refused within a little memory and processor time.

use ap_testkit::{CommandOutput, Stage};
use serde_json::json;

use crate::support::*;

fn capped(stage: &Stage, args: &[&str]) -> CommandOutput {
    let mut shell = stage.command("/bin/sh");
    shell.args(["-c", r#"ulimit -v 400000; ulimit -t 10; exec "$0" "$@""#]);
    stage.start(shell.arg(env!("CARGO_BIN_EXE_ap")).args(args)).wait()
}

#[track_caller]
fn assert_refused(stage: &Stage, args: &[&str], limit: &str) {
    capped(stage, &[&["setup", "--yes"], args].concat()).exits(2).says(limit);
    assert!(!stage.path(".ap").exists());
}

#[test]
fn too_many_tasks() {
    let stage = repo();
    let plan = |count| {
        let tasks: Vec<_> =
            (0..count).map(|n| json!({"id": format!("t{n}"), "title": "T"})).collect();
        stage.plan_file(&json!({ "tasks": tasks }))
    };
    assert_refused(&stage, &["--plan", &plan(2_001)], "2000 tasks");
    assert_refused(&stage, &["--plan", &plan(100_000)], "2000 tasks");
    capped(&stage, &["setup", "--plan", &plan(2_000)]).exits(3);
}

#[test]
fn too_many_tasks_in_a_checklist_of_the_largest_size() {
    let stage = repo();
    stage.write("../plan.md", "- [ ] a\n".repeat((16 << 20) / 8));
    assert_refused(&stage, &["--plan", "../plan.md"], "2000 tasks");
}

#[test]
fn too_long_a_goal() {
    let stage = repo();
    stage.write("../goal.md", "x".repeat((1 << 20) + 1));
    assert_refused(&stage, &["--file", "../goal.md"], "1 MiB");
    assert_refused(&stage, &["--file", "/dev/zero"], "1 MiB");
}

#[test]
fn too_large_a_plan_file() {
    let stage = repo();
    stage.write("../plan.json", " ".repeat((16 << 20) + 1));
    assert_refused(&stage, &["--plan", "../plan.json"], "16 MiB");
    assert_refused(&stage, &["--plan", "/dev/zero"], "16 MiB");
}

#[test]
fn too_many_jobs() {
    let stage = repo();
    assert_refused(&stage, &["--jobs", "33", "A goal"], "32");
    stage.configure("jobs = 33");
    assert_refused(&stage, &["A goal"], "32");
}
