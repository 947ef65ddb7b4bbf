//! Goals that wait for the run to end.

use ap_testkit::{CommandOutput, Stage, wait_until};
use serde_json::json;

use crate::support::*;
use crate::waking::{crash_in, fire, is_installed, with_crontab};

/// Queues a plan of this one task.
pub fn queue(stage: &Stage, task: &str, flags: &[&str]) -> CommandOutput {
    stage.run_plan(&plan(task), &[&["--queue"], flags].concat())
}

/// The tasks that have a commit on `branch`, oldest first.
pub fn tasks_on(stage: &Stage, branch: &str) -> String {
    let format = "--format=%(trailers:key=Ap-Task,valueonly)";
    let log = stage.git(&["log", "--reverse", format, branch, "--"]);
    log.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn wait_for_run_of(stage: &Stage, task: &str) {
    stage.wait_for_status(&format!("the run of {task} has completed"), |now| {
        now["tasks"][0]["id"] == task
            && now["status"] == "completed"
            && now["runner_alive"] == false
    });
}

fn queued(stage: &Stage) -> Vec<u64> {
    let queue = stage.ap(&["queue", "--json"]).exits(0).json();
    queue["goals"].as_array().unwrap().iter().map(|goal| goal["id"].as_u64().unwrap()).collect()
}

/// A run of `a` that waits for approval.
fn waiting(stage: &Stage, flags: &[&str]) {
    stage.ap(&[&["setup", "--plan", &stage.plan_file(&plan("a"))], flags].concat()).exits(3);
}

#[test]
fn three_goals_survive_a_kill_and_a_usage_limit_and_finish_in_order() {
    let stage = with_crontab();
    stage.implementer("a", "work; [ $CALL = 1 ] && hold a; finish Done");
    let limited = "[ $CALL = 1 ] && { echo 'retry-after: 1'; exit 75; }";
    stage.implementer("c", &format!("{limited}; cat a.txt b.txt >c.txt; finish Done"));
    let mut runner = stage.spawn_plan(&plan("a"), &["--merge"]);
    stage.wait_for_hold("a");
    for task in ["b", "c", "d"] {
        queue(&stage, task, &["--merge"]).exits(0).says("the next starts when this run ends");
    }
    runner.signal("KILL");
    runner.wait();

    fire(&stage);
    wait_for_run_of(&stage, "d");
    assert_eq!(tasks_on(&stage, "main"), "a b c d");
    assert_eq!(stage.read("c.txt"), "a\nb\n");
    assert_eq!(stage.calls_to("implementer", "*").len(), 6);
    wait_until("the wake-up is gone", || !is_installed(&stage));
}

#[test]
fn a_kill_around_a_start_neither_loses_nor_repeats_the_goal() {
    for point in ["before-begin", "after-begin"] {
        let stage = repo();
        stage.implementer("a", "[ $CALL = 1 ] && hold a; as_usual");
        let runner = stage.spawn_plan(&plan("a"), &["--merge"]);
        stage.wait_for_hold("a");
        queue(&stage, "b", &["--merge"]).exits(0);
        queue(&stage, "c", &["--merge"]).exits(0);
        drop(runner);
        wait_until("the runner is gone", || !stage.runner_is_alive());
        stage.start(stage.ap_command(&["tick"]).env("AP_CRASH_AT", point)).wait().exits(137);
        assert_eq!(queued(&stage), if point == "before-begin" { vec![1, 2] } else { vec![2] });

        stage.ap(&["tick"]).exits(0);
        assert_eq!(tasks_on(&stage, "main"), "a b c");
        assert_eq!(stage.calls_to("implementer", "b").len(), 1);
    }
}

#[test]
fn a_run_that_needs_the_user_or_is_paused_holds_the_queue_and_says_so() {
    let stage = repo();
    waiting(&stage, &[]);
    stage.run_plan(&plan("b"), &[]).exits(2).says("--queue");
    queue(&stage, "b", &[]).exits(0).says("held because the run needs you");
    queue(&stage, "c", &[]).exits(0);
    stage.ap(&["kill"]).exits(0);
    stage.ap(&["tick"]).exits(0);
    stage.ap(&["queue", "start"]).exits(0).says("held because the run is paused");
    stage.ap(&["status"]).says("2 goals queued").says("the run is paused");
    stage.ap(&["status", "--all"]).says("2 queued and held");

    stage.ap(&["queue", "remove", "1", "7"]).exits(2).says("no goal 7");
    stage.ap(&["queue", "remove", "1"]).exits(0).says("Removed goal 1");
    stage.ap(&["interact", "--abort"]).exits(0).says("The next goal has started");
    wait_for_run_of(&stage, "c");
    assert_eq!(stage.calls_to("implementer", "*").len(), 1);
    stage.ap(&["queue"]).exits(0).says("No goal is queued");
}

#[test]
fn a_goal_begins_from_the_branch_on_which_it_was_queued() {
    let stage = repo();
    stage.implementer("a", "hold a; as_usual");
    let runner = stage.spawn_plan(&plan("a"), &[]);
    stage.wait_for_hold("a");
    queue(&stage, "b", &[]).exits(0);
    stage.git(&["commit", "--allow-empty", "-m", "Newer"]);
    stage.git(&["switch", "--create", "elsewhere", "HEAD^"]);
    stage.release("a");
    runner.wait().exits(0).says("ap merge --run").says("The next goal has started");
    wait_for_run_of(&stage, "b");
    assert_eq!(stage.state()["base"], json!(stage.git(&["rev-parse", "main"])));
}

#[test]
fn a_refused_merge_holds_the_queue_until_the_user_merges() {
    let stage = repo();
    stage.implementer("a", "hold a; as_usual");
    let runner = stage.spawn_plan(&plan("a"), &["--merge"]);
    stage.wait_for_hold("a");
    queue(&stage, "b", &["--merge"]).exits(0);
    stage.write("a.txt", "in the way");
    stage.release("a");
    runner.wait().exits(1).says("was to be merged and is not");
    stage.ap(&["tick"]).exits(0);
    assert_eq!(queued(&stage), [1]);

    stage.git(&["clean", "--force"]);
    stage.ap(&["merge"]).exits(0).says("The next goal has started");
    wait_for_run_of(&stage, "b");
    assert_eq!(tasks_on(&stage, "main"), "a b");
}

#[test]
fn a_goal_that_cannot_start_is_kept_and_holds_the_queue() {
    let stage = repo();
    waiting(&stage, &[]);
    stage.git(&["switch", "--create", "topic"]);
    queue(&stage, "b", &["--agent", "nobody"]).exits(2);
    queue(&stage, "b", &[]).exits(0);
    stage.git(&["branch", "--move", "renamed"]);
    stage.ap(&["interact", "--abort"]).exits(0);
    stage.ap(&["queue"]).says("goal 1 could not start: the branch topic");

    stage.ap(&["kill"]).exits(0).says("the queue is now paused");
    stage.git(&["branch", "topic"]);
    stage.ap(&["queue", "start"]).exits(0).says("The next goal has started");
    wait_for_run_of(&stage, "b");
}

#[test]
fn goals_that_are_queued_at_once_in_an_idle_project_all_run() {
    let stage = repo();
    let commands =
        ["x", "y", "z"].map(|goal| stage.spawn(&["setup", "--queue", "-y", "--no-plan", goal]));
    commands.into_iter().for_each(|command| drop(command.wait().exits(0)));
    stage.wait_for_status("all have run", |now| {
        now["status"] == "completed" && now["queue"]["goals"] == json!([])
    });
    assert_eq!(stage.calls_to("implementer", "*").len(), 3);
}

#[test]
fn a_run_that_is_aborted_after_a_crash_takes_in_its_files_before_the_next_starts() {
    let stage = repo();
    crash_in(&stage, stage.project(), "a");
    let first = stage.status()["run"].as_str().unwrap().to_owned();
    queue(&stage, "b", &[]).exits(0);
    stage.ap(&["interact", "--abort"]).exits(0);
    wait_for_run_of(&stage, "b");
    stage.ap(&["diff", "--run", &first, "a"]).exits(0).says("a.txt");
}
