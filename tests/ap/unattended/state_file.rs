//! Many commands on one state, and a state or a disk in a bad way.

use std::ops::RangeInclusive;

use ap_testkit::{Running, Scratch, Stage};
use serde_json::json;

use super::assert_each_landed_once_at_first_attempt;
use crate::support::*;

/// A paused run whose first task has landed, in a folder whose name a shell would misread.
fn halfway() -> Stage {
    let stage = on(Scratch::named("it's $HOME"));
    stage.git(&["init", "--quiet"]);
    stage.write("README.md", "# Project\n");
    stage.commit("Start");
    stage.implementer("b", "hold halfway; as_usual");
    let runner = stage.spawn_plan(&plan("a b:a"), &[]);
    stage.wait_for_hold("halfway");
    stage.wait_for_task("a", "completed");
    stage.ap(&["kill"]).exits(0);
    runner.wait().exits(4);
    stage.release("halfway");
    stage
}

fn finish_steps_at_once(stage: &Stage, questions: RangeInclusive<u32>) {
    let answer = |number| stage.spawn(&["interact", "--done", "--question", &format!("q{number}")]);
    let senders: Vec<Running> = questions.clone().map(answer).collect();
    senders.into_iter().for_each(|sender| drop(sender.wait().exits(0)));
    assert_eq!(stage.tasks().matches("completed").count(), *questions.end() as usize);
}

#[test]
fn twenty_requests_at_once_all_arrive_with_or_without_a_runner() {
    let stage = repo();
    let step = |number| json!({"id": format!("step{number}"), "title": "Yours", "delegate": false});
    let tasks: Vec<_> = (1..=40).map(step).chain([task("a", &[])]).collect();
    stage.implementer("a", "hold working");
    let runner = stage.spawn_plan(&json!({ "tasks": tasks }), &[]);
    stage.wait_for_hold("working");
    finish_steps_at_once(&stage, 1..=20);
    stage.ap(&["kill"]).exits(0);
    runner.wait().exits(4);
    finish_steps_at_once(&stage, 21..=40);
}

#[test]
fn of_many_runners_that_start_together_one_does_the_work() {
    let stage = halfway();
    let start = |command| stage.spawn(&[command]);
    let runners = ["resume", "tick", "resume", "tick", "resume", "resume"].map(start);
    runners.into_iter().for_each(|runner| drop(runner.wait().exits(0)));
    assert_eq!(stage.calls_to("implementer", "b").len(), 2);
    assert_each_landed_once_at_first_attempt(&stage);
}

#[test]
fn of_two_runs_that_start_together_one_is_refused() {
    let stage = repo();
    let plan = stage.plan_file(&plan("a"));
    let starts = [(); 2].map(|()| stage.spawn(&["setup", "--plan", &plan]));
    let mut codes = starts.map(|start| start.wait().code);
    codes.sort();
    assert_eq!(codes, [Some(2), Some(3)]);
}

#[test]
fn a_cut_off_state_is_reported_and_the_advice_restores_the_run() {
    let stage = halfway();
    let whole = stage.read(".ap/state.json");
    let cut = &whole[..whole.len() / 2];
    stage.write(".ap/state.json", cut);
    for command in [&["status"][..], &["tick"], &["kill"], &["setup", "--yes", "Another goal"]] {
        stage.ap(command).exits(1).says("is damaged");
    }
    let advice = stage.ap(&["resume"]).exits(1).says("last good copy").stderr;
    assert_eq!(stage.read(".ap/state.json"), cut);

    stage.sh(advice.split('`').find(|part| part.starts_with("cp ")).unwrap());
    stage.ap(&["resume"]).exits(0);
    assert_each_landed_once_at_first_attempt(&stage);
}

#[test]
fn a_state_from_a_newer_ap_is_left_alone() {
    let stage = halfway();
    let newer = stage.read(".ap/state.json").replacen(r#""format": 2"#, r#""format": 99"#, 1);
    stage.write(".ap/state.json", &newer);
    stage.ap(&["resume"]).exits(1).says("upgrade ap");
    assert_eq!(stage.read(".ap/state.json"), newer);
}

#[test]
fn low_disk_pauses_the_run_before_an_agent_is_paid() {
    let stage = repo();
    stage.configure("limits.min_free_disk_mb = 1000000000");
    stage.run_plan(&plan("a"), &[]).exits(4).says("disk is nearly full");
    assert!(stage.calls().is_empty());
    stage.configure("limits.min_free_disk_mb = 1");
    stage.ap(&["resume"]).exits(0);
}
