//! The runner dies, or is told to go, at the worst moments.

use ap_testkit::{CommandOutput, Stage};

use super::assert_each_landed_once_at_first_attempt;
use super::processes::{any_left, wait_until_none_left};
use crate::support::*;

const CRASHED: Option<i32> = Some(137);

/// Leaves a child that ignores TERM and has neither its parent, its session nor its environment.
const LEAVES_A_DAEMON: &str = r#"
    (env -i setsid sh -c 'trap "" TERM; : >"$0"; exec sleep 600' "$CONTROL/holds/daemon.held" &)
    hold working"#;

fn crashing(stage: &Stage, point: &str, args: &[&str]) -> CommandOutput {
    stage.start(stage.ap_command(args).env("AP_CRASH_AT", point)).wait()
}

/// Dies on the first pass of `point`, after a restart on the second, and so on to the run's end.
fn survives_crashes_at(point: &str) {
    let stage = repo();
    let plan = stage.plan_file(&gated("a b c:a,b", "true"));
    let setup = ["setup", "--yes", "--merge", "--plan", &plan];
    let mut pass = 1;
    loop {
        let args = if stage.state().is_null() { &setup[..] } else { &["resume"] };
        let outcome = crashing(&stage, &format!("{point}:{pass}"), args);
        if outcome.code != CRASHED {
            outcome.exits(0);
            break;
        }
        pass += 1;
    }
    assert!(pass > 1, "{point} was never reached");
    assert_each_landed_once_at_first_attempt(&stage);
    assert_eq!(stage.git(&["rev-parse", "HEAD"]), stage.git(&["rev-parse", &stage.branch()]));
    assert_eq!(stage.git(&["status", "--porcelain"]), "");

    let timeline = stage.read(".ap/events.jsonl");
    let entries = timeline.lines().map(|line| serde_json::from_str(line).unwrap());
    let numbers: Vec<u64> =
        entries.map(|entry: serde_json::Value| entry["seq"].as_u64().unwrap()).collect();
    assert_eq!(numbers, (1..=numbers.len() as u64).collect::<Vec<_>>());
    wait_until_none_left(&stage);
}

macro_rules! crash_points {
    ($($test:ident: $point:literal,)*) => {
        $(#[test]
        fn $test() {
            survives_crashes_at($point);
        })*
    };
}

crash_points! {
    survives_dying_before_a_save: "before-save",
    survives_dying_after_a_save: "after-save",
    survives_dying_with_a_result_in_hand: "job-finished",
    survives_dying_with_a_workspace_half_ready: "workspace-reset",
    survives_dying_before_an_agent_starts: "before-agent",
    survives_dying_after_an_agent_ends: "after-agent",
    survives_dying_before_files_are_pinned: "before-pin",
    survives_dying_after_files_are_pinned: "after-pin",
    survives_dying_with_tasks_stacked: "stacked",
    survives_dying_before_the_branch_moves: "before-land",
    survives_dying_after_the_branch_moves: "after-land",
    survives_dying_after_the_merge: "delivered",
}

#[test]
fn a_request_whose_sender_died_is_applied_once() {
    let stage = repo();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    crashing(&stage, "request-saved", &["interact", "--approve"]).exits(137);
    stage.ap(&["resume"]).exits(0);
    assert_eq!(stage.read(".ap/events.jsonl").matches("You approved").count(), 1);
}

#[test]
fn the_next_attempt_gets_the_files_and_a_note_however_often_it_is_killed() {
    let stage = repo();
    stage.implementer("a", r#"echo $CALL >>progress; [ $CALL = 3 ] || hold $CALL; as_usual"#);
    let first = stage.spawn_plan(&plan("a"), &[]);
    stage.wait_for_hold("1");
    drop(first);
    wait_until_none_left(&stage);
    let second = stage.spawn(&["tick"]);
    stage.wait_for_hold("2");
    drop(second);
    wait_until_none_left(&stage);
    stage.ap(&["tick"]).exits(0);

    assert_eq!(stage.on_branch("progress"), "1\n2\n3");
    let prompts = stage.prompts("implementer", "a");
    assert_lacks(&prompts[0], "interrupted");
    assert_has(&prompts[2], "interrupted: the run was stopped");
    assert_each_landed_once_at_first_attempt(&stage);
}

#[test]
fn files_that_could_not_be_pinned_still_reach_the_next_attempt() {
    let stage = repo();
    // A git that dies the first time that it is to pin an attempt.
    stage.sh("mv ../bin/git ../bin/real-git");
    let git = format!(
        r#"case "$*" in *commit-tree*) mkdir {0}/died 2>/dev/null && kill -9 $$ ;; esac
        exec {1}/real-git "$@""#,
        stage.control().display(),
        stage.bin().display()
    );
    stage.script(stage.bin().join("git"), &git);
    stage.implementer("a", "echo $CALL >>progress; as_usual");
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_eq!(stage.on_branch("progress"), "1\n2");
    assert_each_landed_once_at_first_attempt(&stage);
}

#[test]
fn no_process_outlives_a_signalled_runner_and_only_ctrl_c_pauses_the_run() {
    for (signal, should_run) in [("INT", false), ("HUP", true), ("TERM", true), ("KILL", true)] {
        let stage = repo();
        stage.implementer("a", LEAVES_A_DAEMON);
        let mut runner = stage.spawn_plan(&plan("a"), &[]);
        stage.wait_for_hold("daemon");
        runner.signal(signal);
        runner.wait();
        // A runner that has the time does not return before they are gone.
        assert!(signal == "KILL" || !any_left(&stage), "after {signal}");
        wait_until_none_left(&stage);
        assert_eq!(stage.status()["should_run"], should_run, "after {signal}");
    }
}

#[test]
fn a_namesake_of_the_agent_is_left_alone_by_a_kill() {
    let stage = repo();
    let mut namesake = stage.start(stage.command("sleep").arg("600").current_dir("/"));
    stage.implementer("a", LEAVES_A_DAEMON);
    let runner = stage.spawn_plan(&plan("a"), &[]);
    stage.wait_for_hold("daemon");
    stage.ap(&["kill"]).exits(0);
    runner.wait().exits(4);
    wait_until_none_left(&stage);
    assert!(namesake.is_alive());
    assert_eq!(stage.task("a")["attempts"], 0);
}
