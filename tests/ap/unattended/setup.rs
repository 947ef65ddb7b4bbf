//! Whose failure it is when `setup` fails in the middle of a run.

use ap_testkit::Stage;

use super::assert_each_landed_once_at_first_attempt;
use crate::support::*;

/// It leaves a file that git does not ignore, so that it runs for every job.
fn with_setup(condition: &str) -> Stage {
    let stage = codebase();
    let control = stage.control();
    let script = format!("CONTROL={control:?}; touch litter; {condition} || ! echo cannot install");
    stage.configure(&format!("setup = ['{script}']"));
    stage
}

#[test]
fn an_outage_is_waited_out_at_no_cost_wherever_it_strikes() {
    const OUTAGE: &str = r#"touch "$CONTROL/down"; as_usual"#;
    let held = format!("hold a; {OUTAGE}");
    // In the task's check, in the final verification, and in the queue, on top of `b`.
    for (graph, implementer, reviewer) in
        [("a", OUTAGE, "as_usual"), ("a", "as_usual", OUTAGE), ("a b", "as_usual", &held)]
    {
        let stage = with_setup("test ! -e $CONTROL/down");
        stage.implementer("a", implementer).reviewer("a", reviewer);
        let mut runner = stage.spawn_plan(&gated(graph, "true"), &[]);
        if graph == "a b" {
            stage.wait_for_hold("a");
            stage.wait_for_task("b", "completed");
            stage.release("a");
        }
        runner.wait_for("Trying again in 5s");
        assert_has(&stage.state()["machine_hold"]["cause"].to_string(), "setup command");

        std::fs::remove_file(stage.control().join("down")).unwrap();
        stage.ap(&["resume", "--now"]).exits(0);
        assert_each_landed_once_at_first_attempt(&stage);
        assert!(stage.calls_to("architect", "*").is_empty());
    }
}

#[test]
fn a_single_failure_on_a_tasks_files_costs_nothing() {
    let stage = with_setup("! rm $CONTROL/blip");
    stage.implementer("a", r#"touch "$CONTROL/blip"; as_usual"#);
    stage.run_plan(&plan("a"), &["--no-review"]).exits(0);
    assert_each_landed_once_at_first_attempt(&stage);
}

#[test]
fn a_task_that_breaks_setup_is_sent_back_though_it_changed_no_manifest() {
    let stage = with_setup("test ! -e poison");
    stage.implementer("a", "if [ $CALL = 1 ]; then touch poison; else rm poison; fi; as_usual");
    stage.run_plan(&plan("a"), &["--no-review"]).exits(0).never_says("Trying again");
    assert_eq!(stage.task("a")["attempts"], 2);
    assert_has(&stage.prompts("implementer", "a")[1], "cannot install");
}
