//! `ap demo`, on a machine with no agent, no configuration and no git identity.

use ap_testkit::Scratch;

use crate::support::*;

#[test]
fn the_demo_builds_a_working_project_past_a_failing_gate_and_a_rejected_review() {
    let stage = on(Scratch::empty());
    std::fs::remove_file(stage.config_path()).unwrap();
    stage.git(&["config", "--global", "--remove-section", "user"]);

    stage
        .ap(&["demo", "--fast", "."])
        .exits(0)
        .says("agent is replayed")
        .says("`sh test.sh` failed")
        .says("rejected in review");

    assert_eq!(stage.landed().len(), 5);
    assert_eq!(stage.task("filler")["attempts"], 2);
    assert_eq!(stage.task("chart")["attempts"], 2);
    let chart = stage.sh("echo the rain, the rain | sh tally.sh");
    assert_eq!(chart, "rain         #################### 2");
    assert!(!stage.home().join(".ap/registry.json").exists());
}

#[test]
fn the_demo_leaves_a_folder_with_files_alone() {
    let stage = on(Scratch::repo());

    stage.ap(&["demo", "."]).exits(2).says("is not empty");

    assert!(!stage.path(".ap").exists());
}
