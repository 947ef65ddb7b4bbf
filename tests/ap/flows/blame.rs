//! Failures that are not the task's, and so cost it no attempt.

use ap_testkit::Stage;

use super::answer;
use crate::support::*;

#[track_caller]
fn assert_no_attempt_was_lost(ap: &Stage) {
    for task in ap.status()["tasks"].as_array().unwrap() {
        assert!(task["status"] == "completed" && task["attempts"] == 1, "{task}");
    }
}

#[test]
fn gates_that_share_a_database_take_turns() {
    let ap = repo();
    let (database, clashed) = (ap.control().join("database"), ap.control().join("clashed"));
    let (database, clashed) = (database.display(), clashed.display());
    // The first gate keeps the database until another has failed for want of it.
    let gate = format!(
        "mkdir {database} || {{ touch {clashed}; exit 1; }}; \
         until [ -e {clashed} ]; do sleep 0.02; done; rmdir {database}"
    );
    ap.run_plan(&gated("a b c d", &gate), &[]).exits(0).says("the gates now take turns");
    assert_no_attempt_was_lost(&ap);
    assert_eq!(ap.calls_to("implementer", "*").len(), 4);
}

#[test]
fn one_flake_costs_no_attempt() {
    let ap = repo();
    let gate = format!("! mkdir {}/flaked", ap.control().display());
    ap.run_plan(&gated("a", &gate), &[]).exits(0).says("may be flaky");
    assert_no_attempt_was_lost(&ap);
}

#[test]
fn the_users_own_red_commit_is_one_question_and_costs_no_attempt() {
    let ap = codebase();
    ap.implementer("a", "hold a; as_usual");
    let run = ap.spawn_plan(&gated("a b:a", "test ! -e red"), &["--jobs", "1"]);
    ap.wait_for_hold("a");
    let on_branch = |change: &str| {
        ap.sh(&format!(
            "git switch -q ap/story; {change}; git add -A; git commit -qm Mine; git switch -q main"
        ))
    };
    on_branch("touch red");
    ap.release("a");
    run.wait().exits(3);
    assert_has(&ap.question(), "Without any task's change");

    on_branch("rm red");
    answer(&ap, &["--retry"]).exits(0);
    assert_no_attempt_was_lost(&ap);
}

#[test]
fn tasks_that_all_append_to_a_file_that_none_lists_all_land() {
    let ap = repo();
    let resolve = "touch log; grep -v -e '^[<=>|]' -e \"^$AP_TASK$\" log >new; mv new log";
    ap.implementer("*", &format!("{resolve}; echo $AP_TASK >>log; as_usual"));
    ap.run_plan(&plan("a b c d e f g h"), &["--jobs", "8", "--no-review"]).exits(0);

    assert_no_attempt_was_lost(&ap);
    assert_eq!(ap.on_branch("log").lines().count(), 8);
    assert!(ap.calls().len() <= 3 * 8);
}
