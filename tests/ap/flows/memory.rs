//! What later attempts, tasks and runs learn of earlier ones.

use ap_testkit::Stage;
use serde_json::json;

use super::{answer, prints};
use crate::support::{assert_has, assert_lacks, gated, plan, repo};

const NOTES: &str = ".ap/context/architecture.md";

/// A finished run of the one task `id`, which is designed as `ID-DESIGN` and decides `ID-CHOICE`.
fn run_deciding(ap: &Stage, id: &str) -> String {
    let report = json!({"status": "done", "decisions": [format!("{id}-CHOICE")]});
    ap.implementer(id, &format!("work\n{}", prints(&report)));
    let mut plan = plan(id);
    plan["architecture"] = json!(format!("{id}-DESIGN"));
    ap.run_plan(&plan, &[]).exits(0);
    ap.branch()
}

#[test]
fn later_tasks_hear_of_decisions_and_their_reviewers_do_not() {
    let ap = repo();
    let report = json!({"status": "done", "decisions": ["Times are in UTC"]});
    ap.implementer("a", &format!("work\n{}", prints(&report)));

    ap.run_plan(&plan("a b:a"), &[]).exits(0);

    assert_has(&ap.prompts("implementer", "b")[0], "- Times are in UTC");
    assert_lacks(&ap.prompts("reviewer", "b")[0], "UTC");
}

#[test]
fn decisions_enter_the_notes_when_their_work_is_merged_in_any_way() {
    let ap = repo();
    run_deciding(&ap, "a");
    ap.ap(&["merge"]).exits(0);
    assert_has(&ap.read(NOTES), "- a-DESIGN\n- a-CHOICE");
    ap.write(NOTES, ap.read(NOTES).replace("a-CHOICE", "a-CHOICE, AS-I-SEE-IT"));

    let squashed = run_deciding(&ap, "b");
    let picked = run_deciding(&ap, "c");
    run_deciding(&ap, "d");
    let before_merging = &ap.prompts("implementer", "d")[0];
    ["b-", "c-"].iter().for_each(|run| assert_lacks(before_merging, &format!("{run}DESIGN")));

    ap.git(&["merge", "--squash", &squashed]);
    ap.commit("In my own words");
    ap.git(&["cherry-pick", &picked]);
    ap.write("c.txt", "changed since");
    ap.commit("Change c");
    ap.run_plan(&plan("e"), &[]).exits(0);

    let prompt = &ap.prompts("implementer", "e")[0];
    for known in ["a-DESIGN", "a-CHOICE", "AS-I-SEE-IT", "b-DESIGN", "b-CHOICE", "c-CHOICE"] {
        assert_eq!(prompt.matches(known).count(), 1, "{known} in {prompt}");
    }
    ["d-DESIGN", "d-CHOICE"].iter().for_each(|unmerged| assert_lacks(prompt, unmerged));
}

#[test]
fn the_oldest_decisions_give_way_to_the_budget() {
    let ap = repo();
    for id in ["a", "b", "c"] {
        let many = (0..40).map(|number| format!("{id}-CHOICE-{number} {}", "word ".repeat(40)));
        let report = json!({"status": "done", "decisions": many.collect::<Vec<_>>()});
        ap.implementer(id, &format!("work\n{}", prints(&report)));
        ap.run_plan(&plan(id), &[]).exits(0);
        ap.ap(&["merge"]).exits(0);
    }

    let notes = ap.read(NOTES);
    assert!(notes.len() < 7_000, "{}", notes.len());
    assert_has(&notes, "c-CHOICE-0 ");
    assert_lacks(&notes, "a-CHOICE");
}

#[test]
fn a_third_attempt_hears_the_findings_of_both_rounds() {
    let ap = repo();
    ap.implementer("a", "echo $CALL >a.txt");
    ap.reviewer("a", "case $CALL in 1) revise FIRST;; 2) revise SECOND;; *) pass;; esac");

    ap.run_plan(&plan("a"), &[]).exits(0);

    let prompt = &ap.prompts("implementer", "a")[2];
    assert_eq!([prompt.matches("FIRST").count(), prompt.matches("SECOND").count()], [1, 1]);
}

#[test]
fn the_architects_questions_come_first_and_what_was_assumed_is_reported() {
    let ap = repo();
    let mut plan = gated("a", "true");
    plan["questions"] = json!([
        {"text": "Which database?", "default": "SQLite"},
        {"text": "Keep old rows?", "default": "For ever"},
    ]);
    let shown = ap.architect_plans(&plan).ap(&["setup", "Store it"]).exits(3).text();
    assert!(shown.find("assumed: SQLite").unwrap() < shown.find("Write a").unwrap(), "{shown}");

    answer(&ap, &["1: Postgres"]).exits(3).never_says("SQLite").says("For ever");
    answer(&ap, &["--approve"]).exits(0);

    let answered = "Asked \"Which database?\", answered: Postgres";
    assert_has(&ap.prompts("architect", "")[1], answered);
    let assumed = "Keep old rows? Assumed: For ever";
    for told in [&ap.prompts("implementer", "a")[0], &ap.ap(&["report"]).text()] {
        [answered, assumed].iter().for_each(|part| assert_has(told, part));
        assert_lacks(told, "SQLite");
    }
}

#[test]
fn without_review_the_report_points_to_files_outside_a_tasks_own() {
    let ap = repo();
    ap.implementer("a", "work; echo more >>README.md");

    ap.run_plan(&plan("a b"), &["--no-review"]).exits(0);

    let remarks = &ap.ap(&["report", "--json"]).json()["look_first"];
    let text = "Changed files that are not its own, and nobody reviewed that: `README.md`";
    assert_eq!(remarks[0], json!({"text": text, "tasks": ["a"]}));
}
