//! A run that is woken with no more than cron gives it.

use ap_testkit::{CommandOutput, Stage};

use super::assert_each_landed_once_at_first_attempt;
use crate::support::*;

fn start_and_kill(stage: &Stage, gate: &str) {
    stage.implementer("a", "hold started; as_usual");
    let runner = stage.spawn_plan(&gated("a", gate), &[]);
    stage.wait_for_hold("started");
    drop(runner);
    super::processes::wait_until_none_left(stage);
    stage.release("started");
}

fn tick_as_cron(stage: &Stage) -> CommandOutput {
    let mut tick = stage.ap_command(&["tick"]);
    stage.start(tick.env_clear().env("HOME", stage.home()).env("PATH", "/usr/bin:/bin")).wait()
}

#[test]
fn tools_their_settings_and_the_git_identity_are_as_at_the_start() {
    let mut stage = repo();
    stage.script(stage.bin().join("my-tests"), r#"[ "$NODE_OPTIONS" = --no-warnings ]"#);
    stage.set_env("NODE_OPTIONS", "--no-warnings");
    stage.set_env("GIT_AUTHOR_EMAIL", "work@example.com");
    start_and_kill(&stage, "my-tests");
    tick_as_cron(&stage).exits(0);
    assert_eq!(stage.git(&["log", "-1", "--format=%ae", "ap/story"]), "work@example.com");
    assert_each_landed_once_at_first_attempt(&stage);
}

#[test]
fn a_secret_that_gates_need_is_never_stored_and_its_absence_is_a_question() {
    let mut stage = repo();
    stage.set_env("SHOP_TOKEN", "made-up-value");
    stage.configure("sandbox.pass_env = ['SHOP_*']");
    start_and_kill(&stage, r#"test -n "$SHOP_TOKEN""#);
    assert_lacks(&stage.read(".ap/state.json"), "made-up-value");
    tick_as_cron(&stage);
    assert_has(&stage.question(), "SHOP_TOKEN");
    stage.ap(&["interact", "--retry"]).exits(0);
    stage.ap(&["resume"]).exits(0);
    assert_each_landed_once_at_first_attempt(&stage);
}

#[test]
fn an_agent_that_was_uninstalled_meanwhile_is_a_question() {
    let stage = repo();
    let (script, control) = (stage.root().join("agent.sh"), stage.control());
    let program =
        stage.script(stage.bin().join("mine"), &format!("exec sh {script:?} {control:?}"));
    stage.configure("agents.scripted.command = ['mine']");
    start_and_kill(&stage, "true");
    std::fs::remove_file(program).unwrap();
    tick_as_cron(&stage);
    assert_has(&stage.question(), "`mine` was not found");
    assert_eq!(stage.task("a")["attempts"], 0);
}
