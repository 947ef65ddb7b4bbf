//! What the user says and does later amends the goal.

use serde_json::json;

use crate::support::*;

#[test]
fn a_revision_and_a_removed_task_reach_every_later_role_and_the_report() {
    let ap = repo();
    ap.architect_plans(&gated("a b", "true"));
    ap.ap(&["setup", "Add login and OAuth"]).exits(3);
    ap.ap(&["interact", "Drop OAuth"]).exits(0);
    ap.ap(&["resume"]).exits(3);
    let editor = ap.root().join("editor");
    ap.script(&editor, &format!(r#"cp {} "$1""#, ap.plan_file(&gated("a", "true"))));
    ap.start(ap.ap_command(&["plan", "edit"]).env("EDITOR", &editor)).wait().exits(0);
    ap.ap(&["interact", "--approve"]).exits(0);
    ap.ap(&["resume"]).exits(0);

    let prompts =
        ["implementer", "reviewer", "auditor"].map(|role| ap.prompts(role, "*").remove(0));
    for text in prompts.into_iter().chain([ap.read(".ap/summary.md")]) {
        assert!(text.contains("Drop OAuth") && text.contains("Removed the task"), "{text}");
    }
}

#[test]
fn a_task_that_the_user_did_on_their_own_branch_is_asked_about_again() {
    let ap = repo();
    ap.implementer("a", "blocked Stuck 'Which one?'").implementer("b", "cp a.txt b.txt");
    ap.run_plan(&plan("a b:a"), &[]).exits(3);
    ap.sh("echo mine >a.txt; git add .; git commit -qm Mine");

    ap.ap(&["interact", "--done"]).exits(3).says("Commit it to ap/story");
    assert_eq!(ap.tasks(), "a:waiting_for_user b:pending");

    ap.sh("git switch -q ap/story; git cherry-pick main >/dev/null; git switch -q main");
    ap.ap(&["interact", "--done"]).exits(0);
    ap.ap(&["resume"]).exits(0);
    assert_eq!(ap.on_branch("b.txt"), "mine");
}

#[test]
fn a_blocking_finding_stands_although_its_verdict_skips_a_criterion() {
    let ap = repo();
    let verdict = r#"echo "{\"verdict\": \"revise\", \"findings\": [$(finding blocking leaks)]}""#;
    ap.reviewer("a", &format!("if [ $CALL = 1 ]; then {verdict}; else pass; fi"));
    ap.implementer("a", "echo $CALL >a.txt");
    ap.run_plan(&plan("a"), &[]).exits(0);
    assert_eq!(ap.on_branch("a.txt"), "2");
}

#[test]
fn findings_on_a_task_as_it_stood_before_a_replan_do_not_reach_its_new_reviewer() {
    let ap = repo();
    ap.configure("limits.attempts = 1\non_failure = 'replan'").architect_plans(&plan("a"));
    ap.reviewer("a", "if [ $CALL = 1 ]; then revise OLD-FINDING; else pass; fi");
    ap.run_plan(&plan("a"), &[]).exits(0);
    assert_lacks(&ap.prompts("reviewer", "a")[1], "OLD-FINDING");
}

#[test]
fn a_password_in_a_planned_gate_is_masked_only_where_it_is_shown() {
    let ap = repo();
    let gate = "echo postgres://app:k9x2m7@localhost/db | grep -q 'k9.2m7'";
    let mut plan = gated("a", gate);
    plan["tasks"][0]["checks"] = json!([format!("{gate} && true")]);
    ap.architect_plans(&plan).ap(&["setup", "--yes", "Write a"]).exits(0).never_says("k9x2m7");
    ap.ap(&["report"]).never_says("k9x2m7");
}

#[test]
fn tasks_that_are_added_at_once_all_get_an_id() {
    let ap = repo();
    ap.ap(&["setup", "--plan", &ap.plan_file(&plan("a"))]).exits(3);
    let adding: Vec<_> = (0..30).map(|n| ap.spawn(&["plan", "add", &format!("Job {n}")])).collect();
    adding.into_iter().for_each(|command| drop(command.wait().exits(0).says("Added task-")));
    assert_eq!(ap.status()["tasks"].as_array().unwrap().len(), 31);
}
