//! Dependencies, tasks side by side, and the merge queue.

use ap_testkit::Scratch;
use serde_json::json;

use crate::support::{assert_has, gated, on, plan, repo};

#[test]
fn a_task_starts_with_the_files_of_its_dependencies() {
    let ap = repo();
    ap.implementer("c", "cat a.txt b.txt >c.txt");

    ap.run_plan(&plan("c:a,b a b"), &[]).exits(0);

    assert_eq!(ap.on_branch("c.txt"), "a\nb");
    assert_eq!(ap.task("c")["attempts"], 1);
}

#[test]
fn a_failed_task_blocks_what_depends_on_it_and_nothing_else() {
    let ap = repo();
    ap.configure("on_failure = 'skip'\nlimits.attempts = 1").implementer("a", "exit 1");

    ap.run_plan(&plan("a b:a c:b d"), &[]).exits(1);

    assert_eq!(ap.tasks(), "a:failed b:blocked c:blocked d:completed");
    assert!(ap.calls_to("implementer", "b").is_empty());
    assert_eq!(ap.landed(), ["d"]);
}

#[test]
fn a_task_waits_for_its_own_dependencies_and_no_others() {
    let ap = repo();
    ap.implementer("slow", "hold slow; as_usual");

    let run = ap.spawn_plan(&plan("slow a b:a"), &[]);
    ap.wait_for_task("b", "completed");
    assert_eq!(ap.tasks(), "slow:in_progress a:completed b:completed");
    ap.release("slow");

    run.wait().exits(0);
    assert_eq!(ap.landed(), ["a", "b", "slow"]);
}

#[test]
fn no_more_tasks_work_at_once_than_jobs_allows() {
    let ap = repo();
    ap.implementer("*", "hold $AP_TASK; as_usual");

    let run = ap.spawn_plan(&plan("a b c"), &["--jobs", "2", "--no-review"]);
    ap.wait_for_hold("a");
    ap.wait_for_hold("b");
    assert_eq!(ap.tasks(), "a:in_progress b:in_progress c:pending");
    let calls = ap.calls();
    assert_ne!(calls[0].folder, calls[1].folder);
    ["a", "b", "c"].into_iter().for_each(|task| ap.release(task));

    run.wait().exits(0);
}

#[test]
fn later_tasks_find_the_ignored_build_output_of_earlier_ones() {
    let ap = on(Scratch::repo_with(&[(".gitignore", "target/\n")]));
    ap.implementer("a", "mkdir target; echo warm >target/cache; work");
    ap.implementer("b", "cp target/cache b.txt");

    ap.run_plan(&plan("a b:a"), &["--jobs", "1"]).exits(0);

    assert_eq!(ap.on_branch("b.txt"), "warm");
    assert_eq!(ap.branch_files(), [".gitignore", "a.txt", "b.txt"]);
}

#[test]
fn a_conflict_goes_back_to_the_later_task_and_its_markers_never_land() {
    let ap = on(Scratch::repo_with(&[("line", "start\n")]));
    ap.implementer("a", "hold b-has-begun; echo from-a >line");
    ap.implementer(
        "b",
        "case $CALL in
           1) release b-has-begun; hold a-has-landed; echo from-b >line ;;
           2) cp line $CONTROL/conflict ;;
           3) echo from-both >line ;;
         esac",
    );

    let run = ap.spawn_plan(&plan("a b"), &[]);
    ap.wait_for_task("a", "completed");
    ap.release("a-has-landed");
    run.wait().exits(0);

    let (prompts, conflict) = (ap.prompts("implementer", "b"), ap.read("../control/conflict"));
    assert_has(&prompts[1], "conflicts with landed work in line");
    ["<<<<<<<", "from-a", "from-b"].iter().for_each(|part| assert_has(&conflict, part));
    assert_has(&prompts[2], "conflict marker");
    assert_eq!(ap.task("b")["attempts"], 2, "the first conflict is free");
    assert_has(ap.prompts("reviewer", "b").last().unwrap(), "+from-both");
    assert_eq!(ap.git(&["log", "--format=%s", "-G<<<<<<<", "ap/story"]), "");
    assert_eq!(ap.on_branch("line"), "from-both");
}

#[test]
fn of_two_tasks_that_fail_together_the_later_goes_back_with_the_log() {
    let ap = repo();
    ap.implementer("a", "hold b-has-begun; work");
    ap.implementer(
        "b",
        "if [ $CALL = 1 ]; then release b-has-begun; hold a-has-landed; work; else mv b.txt apart.txt; fi",
    );
    let gate = "if [ -e a.txt ] && [ -e b.txt ]; then echo $((1 + 1)) at once; exit 1; fi";

    let run = ap.spawn_plan(&gated("a b", gate), &[]);
    ap.wait_for_task("a", "completed");
    ap.release("a-has-landed");
    run.wait().exits(0);

    assert_has(&ap.prompts("implementer", "b")[1], "2 at once");
    assert_eq!(ap.git(&["log", "--format=%s", "ap/story", "--", "b.txt"]), "");
    assert_eq!(ap.branch_files(), ["README.md", "a.txt", "apart.txt"]);
}

#[test]
fn a_verdict_survives_a_clean_rebase() {
    let ap = repo();
    ap.implementer("a", "hold b-has-begun; work").implementer("b", "release b-has-begun; work");

    ap.run_plan(&gated("a b", "true"), &[]).exits(0);

    assert_eq!(ap.calls_to("reviewer", "*").len(), 2);
    assert_eq!(ap.git(&["rev-list", "--count", "main..ap/story"]), "2");
}

#[test]
fn tasks_that_list_the_same_file_take_turns() {
    let ap = repo();
    ap.implementer("*", "echo $AP_TASK >>shared");
    let mut plan = plan("a b");
    (0..2).for_each(|at| plan["tasks"][at]["files"] = json!(["shared"]));

    ap.run_plan(&plan, &["--no-review"]).exits(0);

    assert_eq!(ap.on_branch("shared"), "a\nb");
    assert_eq!(ap.calls().len(), 2);
}
