//! The wake-up, against a stand-in `crontab`, and several projects at once.

use std::fs;
use std::path::PathBuf;

use ap_testkit::{CommandOutput, Stage, wait_until};
use serde_json::{Value, json};

use crate::support::*;

const THEIRS: &str = "MAILTO=me\n@daily backup\n";

/// Hides the machine's own schedulers.
pub fn with_crontab() -> Stage {
    let stage = repo();
    stage.write(stage.home().join("table"), THEIRS);
    let crontab = r#"case $1 in -l) cat ~/table;; -) cat >~/new && mv ~/new ~/table;; esac"#;
    for (name, body) in [("crontab", crontab), ("systemctl", "exit 1"), ("launchctl", "exit 1")] {
        stage.script(stage.bin().join(name), body);
    }
    stage.configure("schedule.auto = true");
    stage
}

fn table(stage: &Stage) -> String {
    stage.read(stage.home().join("table"))
}

pub fn is_installed(stage: &Stage) -> bool {
    let table = table(stage);
    assert!(table.ends_with(THEIRS) && table.lines().count() <= 3, "{table}");
    table != THEIRS
}

/// Runs the entry with no more environment than cron gives.
pub fn fire(stage: &Stage) {
    let table = table(stage);
    let line = table.lines().next().unwrap().strip_prefix("*/5 * * * * ").unwrap();
    let mut cron = stage.command("/bin/sh");
    cron.args(["-c", line]).env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
    stage.start(&mut cron).wait().exits(0);
}

/// Another project of the same user.
pub fn beside(stage: &Stage, name: &str) -> PathBuf {
    let folder = stage.root().join(name);
    stage.git(&["clone", "--quiet", ".", folder.to_str().unwrap()]);
    folder
}

pub fn ap_in(stage: &Stage, folder: &std::path::Path, args: &[&str]) -> CommandOutput {
    stage.start(stage.ap_command(args).current_dir(folder)).wait()
}

/// Starts a run of one task there, and kills its runner once the Implementer has written its file.
pub fn crash_in(stage: &Stage, folder: &std::path::Path, task: &str) {
    let script = format!("work; [ $CALL = 1 ] && hold {task}-first; hold {task}; finish Done");
    stage.implementer(task, &script);
    let plan = stage.plan_file(&plan(task));
    let mut runner =
        stage.start(stage.ap_command(&["setup", "-y", "--plan", &plan]).current_dir(folder));
    stage.wait_for_hold(&format!("{task}-first"));
    runner.signal("KILL");
    runner.wait();
}

fn all(stage: &Stage) -> Value {
    stage.ap(&["status", "--all", "--json"]).exits(0).json()
}

fn each(stage: &Stage, field: &str) -> Value {
    all(stage).as_array().unwrap().iter().map(|project| project[field].clone()).collect()
}

#[test]
fn the_wake_up_lasts_until_the_last_background_run_ends() {
    let stage = with_crontab();
    let other = beside(&stage, "other");
    stage.implementer("*", "hold $AP_TASK; as_usual");
    stage.run_plan(&plan("a"), &["--detach"]).exits(0).never_says("note:");
    ap_in(&stage, &other, &["setup", "-y", "--detach", "--plan", &stage.plan_file(&plan("b"))])
        .exits(0);
    stage.ap(&["schedule"]).says("Installed with cron").says(other.to_str().unwrap());

    stage.release("a");
    stage.ap(&["resume"]).exits(0);
    fire(&stage);
    assert!(is_installed(&stage));

    stage.release("b");
    wait_until("the entry is gone", || !is_installed(&stage));
    assert_eq!(each(&stage, "status"), json!(["completed", "completed"]));
}

#[test]
fn a_pause_removes_the_wake_up_and_an_answer_brings_it_back() {
    let stage = with_crontab();
    stage.implementer("a", "hold a; as_usual");
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    assert!(!is_installed(&stage));
    stage.ap(&["interact", "--approve"]).exits(0);
    assert!(is_installed(&stage));
    stage.ap(&["kill"]).exits(0);
    assert!(!is_installed(&stage));
}

#[test]
fn one_wake_up_revives_every_killed_run_but_no_paused_one() {
    let stage = with_crontab();
    let [long, paused] = ["long", "paused"].map(|name| beside(&stage, name));
    crash_in(&stage, &long, "l");
    crash_in(&stage, &paused, "p");
    crash_in(&stage, stage.project(), "a");
    ap_in(&stage, &paused, &["kill"]).exits(0);
    let paused_state = stage.read(paused.join(".ap/state.json"));
    stage.ap(&["status", "--all"]).says("Interrupted").says("Paused");
    stage.ap(&["schedule", "install"]).exits(0);

    stage.release("a");
    fire(&stage);
    stage.wait_for_status("it completes", |status| status["status"] == "completed");
    stage.wait_for_hold("l");
    fire(&stage);
    assert_eq!(stage.calls_to("implementer", "l").len(), 2);

    stage.release("l");
    wait_until("the entry is gone", || !is_installed(&stage));
    assert_eq!(each(&stage, "status"), json!(["completed", "running", "completed"]));
    assert_eq!(stage.read(paused.join(".ap/state.json")), paused_state);
}

#[test]
fn the_users_own_entry_waits_for_a_run_and_outlasts_its_questions() {
    let stage = with_crontab();
    stage.configure("schedule.auto = false");
    stage.ap(&["schedule", "install"]).exits(0);
    fire(&stage);
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    fire(&stage);
    assert!(is_installed(&stage));

    stage.ap(&["interact", "--approve"]).exits(0);
    wait_until("the entry is gone", || !is_installed(&stage));
    assert_eq!(stage.landed(), ["a"]);
    stage.ap(&["schedule", "remove"]).exits(0).says("No wake-up");
}

#[test]
fn a_wake_up_that_cannot_be_installed_is_only_a_warning() {
    let stage = with_crontab();
    stage.script(stage.bin().join("crontab"), "echo 'You are not allowed' >&2; exit 1");
    stage.implementer("a", "hold a; as_usual");
    stage
        .run_plan(&plan("a"), &["--detach"])
        .exits(0)
        .says("not allowed")
        .says("ap schedule install");
    stage.ap(&["schedule", "install"]).exits(1).says("not allowed");
    stage.release("a");
    stage.ap(&["resume"]).exits(0);
}

#[test]
fn a_moved_or_damaged_project_is_reported_and_can_be_forgotten() {
    let stage = repo();
    assert_eq!(all(&stage), json!([]));
    let [damaged, moved] = ["damaged", "moved away"].map(|name| beside(&stage, name));
    for folder in [&damaged, &moved] {
        ap_in(&stage, folder, &["setup", "--plan", &stage.plan_file(&plan("x"))]).exits(3);
    }
    stage
        .ap(&[])
        .exits(0)
        .says("Awaiting your approval")
        .says(&format!("ap -C '{}' interact", moved.display()));
    stage.write(damaged.join(".ap/state.json"), "{\"format\": 1, \"id");
    fs::rename(&moved, stage.root().join("elsewhere")).unwrap();
    crash_in(&stage, stage.project(), "a");

    stage.release("a");
    stage.ap(&["tick", "--all"]).exits(0).says("is damaged").says("moved or deleted");
    stage.wait_for_status("it completes", |status| status["status"] == "completed");
    assert_eq!(each(&stage, "status"), json!(["damaged", "missing", "completed"]));
    stage
        .ap(&["status", "--all"])
        .exits(0)
        .says(&format!("ap clean --forget '{}'", moved.display()));

    stage.ap(&["clean", "--all"]).exits(0).says("forgot");
    stage.ap(&["clean", "--forget", "../damaged/"]).exits(0);
    stage.ap(&["clean", "--forget", "../damaged"]).exits(2).says("not listed");
    assert_eq!(each(&stage, "project"), json!([stage.project()]));
    assert!(damaged.join(".ap/state.json").exists());
}

#[test]
fn status_outside_a_project_shows_the_registered_ones() {
    let stage = repo();
    ap_in(&stage, &stage.home(), &["status"]).exits(2).says("ap setup");
    stage.run_plan(&plan("a"), &[]).exits(0);
    let listed = ap_in(&stage, &stage.home(), &["status"]).exits(0).says("Completed");
    listed.says(stage.project().to_str().unwrap());
    ap_in(&stage, &stage.home(), &["status", "--json"]).exits(2);
}
