//! `ap dispatch`: a few small tasks, one at a time, with no review.

use ap_testkit::Stage;
use serde_json::json;

use super::answer;
use crate::support::{assert_has, assert_lacks, gated, repo};

fn order(ap: &Stage) -> String {
    let tasks: Vec<_> = ap.calls_to("implementer", "*").into_iter().map(|call| call.task).collect();
    tasks.join(" ")
}

#[test]
fn tasks_run_in_order_once_confirmed_and_each_sees_the_request_and_the_earlier_ones() {
    let ap = repo();
    ap.architect_plans(&gated("a b c d:c", "true"));
    ap.ap(&["dispatch", "Write the alphabet"]).exits(3).says("Write d");

    answer(&ap, &["--approve"]).exits(0);

    assert_eq!((order(&ap), ap.calls().len()), ("a b c d".into(), 5));
    let third = &ap.prompts("implementer", "c")[0];
    ["Write the alphabet", "Wrote a.txt.", "Wrote b.txt."]
        .iter()
        .for_each(|part| assert_has(third, part));
    assert_has(third, "belong to other tasks: Write d");
    assert_lacks(third, "Put the word d");
    ap.ap(&["report"]).exits(0).says("Wrote c.txt.");
}

#[test]
fn a_task_gets_one_retry_and_then_the_rest_goes_on_without_it() {
    let ap = repo();
    ap.architect_plans(&gated("a b c", "true"));
    ap.implementer("a", "[ $CALL = 1 ] || work").implementer("b", "exit 1");

    ap.ap(&["dispatch", "--yes", "Write three files"]).exits(1);

    assert_eq!(order(&ap), "a a b b c");
    assert_eq!(ap.tasks(), "a:completed b:failed c:completed");

    ap.implementer("b", "work");
    answer(&ap, &["--task", "b", "--retry"]).exits(0);
    assert_eq!(ap.landed(), ["a", "c", "b"]);
}

#[test]
fn a_users_step_waits_in_its_turn_and_no_recovery_completes_it() {
    let ap = repo();
    let mut plan = gated("a mine c", "true");
    plan["tasks"][1]["delegate"] = json!(false);
    ap.architect_plans(&plan).implementer("a", "[ $CALL != 1 ] || hold a; work");
    let mut run = ap.spawn(&["dispatch", "--yes", "Write three files"]);
    ap.wait_for_hold("a");
    run.signal("KILL");
    run.wait();

    ap.ap(&["resume"]).exits(3).says("This step is yours: Write mine");
    ap.ap(&["tick"]);
    ap.ap(&["resume"]).exits(3);
    assert_eq!(ap.tasks(), "a:completed mine:waiting_for_user c:pending");

    answer(&ap, &["--done"]).exits(0);
    assert_eq!((order(&ap), ap.landed().join(" ")), ("a a c".into(), "a c".into()));
}

#[test]
fn a_users_step_can_be_handed_to_an_agent_with_what_it_needs() {
    let ap = repo();
    let mut plan = gated("mine b c", "true");
    plan["tasks"][0]["delegate"] = json!(false);
    ap.architect_plans(&plan).ap(&["dispatch", "--yes", "Write three files"]).exits(3);

    answer(&ap, &["--retry", "The account is acme"]).exits(0);

    assert_has(&ap.prompts("implementer", "mine")[0], "The account is acme");
}

#[test]
fn a_plan_that_is_too_heavy_goes_back() {
    let ap = repo();
    let mut plan = gated("a b c d e f g h", "true");
    plan["tasks"][0]["files"] = json!(["1", "2", "3", "4"]);

    ap.architect_plans(&plan).ap(&["dispatch", "Write it all"]).exits(3);

    let second = &ap.prompts("architect", "")[1];
    assert_has(second, "8 tasks, and the most is 7");
    assert_has(second, "more than 3 files");
}

#[test]
fn the_task_after_a_users_step_has_what_they_committed() {
    let ap = repo();
    let mut plan = gated("mine b:mine c", "true");
    plan["tasks"][0]["delegate"] = json!(false);
    ap.architect_plans(&plan).implementer("b", "cp licence-key b.txt");
    ap.ap(&["dispatch", "--yes", "Write three files"]).exits(3).says("commit them to ap/story");
    ap.sh("git switch -q ap/story; echo 123 >licence-key; git add .; git commit -qm Mine");
    ap.git(&["switch", "--quiet", "main"]);

    answer(&ap, &["--done"]).exits(0);

    assert_eq!((order(&ap), ap.on_branch("b.txt")), ("b c".into(), "123".into()));
    assert_eq!(ap.git(&["log", "--format=%s", "main..ap/story"]), "Write c\nWrite b\nMine");
}

#[test]
fn a_small_job_may_be_one_task() {
    let ap = repo();
    ap.architect_plans(&gated("a", "true")).ap(&["dispatch", "--yes", "Write a"]).exits(0);
    assert_eq!((ap.calls_to("architect", "*").len(), ap.landed()), (1, vec!["a".into()]));
}
