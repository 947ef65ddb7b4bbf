//! `ap logs`.

use super::{completed, halfway};
use crate::support::{gated, repo};

fn headings(logs: &str) -> Vec<&str> {
    logs.lines().filter_map(|line| Some(line.strip_prefix("== ")?.split_once(" (")?.0)).collect()
}

#[test]
fn a_tasks_logs_come_in_order_and_its_prompts_on_request() {
    let ap = repo();
    ap.implementer("a", "echo $AP_ATTEMPT >a.txt; finish Tried");
    ap.run_plan(&gated("a", "echo looking; ! grep -qs 1 a.txt"), &[]).exits(0);

    let logs = ap.ap(&["logs", "a"]).exits(0).says("looking").never_says("Put the word").stdout;
    assert_eq!(headings(&logs), ["implement", "check", "check", "implement", "check", "review"]);

    let logs = ap.ap(&["logs", "a", "--prompts"]).exits(0).says("Put the word").stdout;
    assert_eq!(headings(&logs)[..2], ["implement prompt", "implement"]);
    let logs = ap.ap(&["logs", "--other"]).exits(0).stdout;
    assert!(headings(&logs).contains(&"audit") && headings(&logs).contains(&"verify"));
}

#[test]
fn following_goes_on_across_jobs_and_ends_by_itself() {
    let ap = repo();
    let run = halfway(&ap);
    let (mut timeline, mut task) =
        (ap.spawn(&["logs", "-f"]), ap.spawn(&["logs", "b", "-f", "--prompts"]));
    timeline.wait_for("a: landed as");
    task.wait_for("Put the word b");

    ap.release("b");
    run.wait().exits(0);

    assert_eq!(timeline.wait().exits(0).says("Completed").stdout, ap.ap(&["logs"]).stdout);
    assert_eq!(task.wait().exits(0).stdout, ap.ap(&["logs", "b", "--prompts"]).stdout);
}

#[test]
fn following_ends_when_the_run_is_paused() {
    let ap = repo();
    let _run = halfway(&ap);
    let mut timeline = ap.spawn(&["logs", "-f"]);
    timeline.wait_for("a: landed as");

    ap.ap(&["kill"]).exits(0);

    timeline.wait().exits(0).says("Paused");
}

#[test]
fn only_a_task_of_the_run_can_be_named() {
    let ap = completed("login");

    ap.ap(&["logs", "logn"]).exits(2).says("did you mean \"login\"?");
    ap.ap(&["logs", "../run"]).exits(2).says("no task");
}
