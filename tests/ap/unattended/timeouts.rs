//! Agents that hang, machines that sleep, and the cap on a run's time.

use std::time::{Duration, Instant};

use super::processes::any_left;
use crate::support::*;

#[test]
fn silence_ends_the_attempt_and_names_the_setting() {
    let stage = repo();
    stage.configure("limits = { attempts = 1, idle_timeout = '1s' }");
    stage.implementer("a", "sleep 600");
    stage.run_plan(&plan("a"), &[]).exits(3);
    assert_has(&stage.question(), "limits.idle_timeout");
    assert!(!any_left(&stage));
}

#[test]
fn endless_talk_ends_the_attempt_too() {
    let stage = repo();
    stage.configure("limits = { attempts = 1, job_timeout = '1s' }");
    stage.implementer("a", "while echo thinking; do sleep 0.1; done");
    stage.run_plan(&plan("a"), &[]).exits(3);
    assert_has(&stage.question(), "limits.job_timeout");
}

#[test]
fn reading_input_and_leaving_a_child_on_the_output_hold_nothing_up() {
    let stage = repo();
    stage.implementer("a", "read -r answer; sleep 600 & as_usual");
    stage.run_plan(&gated("a", "cat; sleep 600 &"), &[]).exits(0);
    assert_eq!(stage.task("a")["attempts"], 1);
    assert!(!any_left(&stage));
}

#[test]
fn a_sleep_past_the_timeouts_costs_neither_the_attempt_nor_working_time() {
    const SLEEP: Duration = Duration::from_secs(6);
    let stage = repo();
    stage.configure("limits.idle_timeout = '5s'");
    stage.implementer("a", "hold asleep; as_usual");
    let started = Instant::now();
    let mut runner = stage.spawn_plan(&plan("a"), &["--no-review"]);
    stage.wait_for_hold("asleep");
    runner.signal("STOP");
    std::thread::sleep(SLEEP);
    runner.signal("CONT");
    assert_eq!(stage.tasks(), "a:in_progress");
    stage.release("asleep");
    runner.wait().exits(0);
    assert_eq!(stage.calls().len(), 1);
    let worked = Duration::from_millis(stage.state()["worked_millis"].as_u64().unwrap());
    assert!(worked + SLEEP / 2 < started.elapsed(), "{worked:?} counted as work");
}

#[test]
fn the_time_cap_holds_across_restarts_until_it_is_raised() {
    let stage = repo();
    stage.implementer("a", "hold slow; as_usual");
    stage.run_plan(&plan("a"), &["--max-time", "1s"]).exits(4).says("ap resume --max-time");
    let jobs = stage.state()["issued"]["job"].clone();
    stage.ap(&["tick"]).exits(0);
    stage.ap(&["resume"]).exits(4);
    assert_eq!(stage.state()["issued"]["job"], jobs);
    stage.release("slow");
    stage.ap(&["resume", "--max-time", "1h"]).exits(0);
    assert_eq!(stage.task("a")["attempts"], 1);
}
