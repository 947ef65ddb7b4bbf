//! Logins, bills and caps, with a stand-in for Claude Code that replays its recordings.

use std::path::Path;

use ap_testkit::{Stage, wait_until};

use super::assert_each_landed_once_at_first_attempt;
use crate::support::*;

const NO_REVIEW: &[&str] = &["--no-review"];
const RECORDED_RESET: &str = "1798873200";
const FAR_RESET: (&str, &str) = ("4102444800", "2100-01-01T00:00:00Z");

fn with_claude() -> Stage {
    let stage = repo();
    let status = r#"{"loggedIn": true, "authMethod": "claude.ai", "subscriptionType": "max"}"#;
    let program = format!(
        r#"case "$*" in *"auth status") echo '{status}'; exit ;; esac
        export ARGS="$*"
        exec /bin/sh {:?} {:?} claude"#,
        stage.root().join("agent.sh"),
        stage.control()
    );
    stage.script(stage.bin().join("claude"), &program);
    stage.configure("agent = 'claude'");
    stage
}

/// A snippet that prints a recording, with some of its text replaced.
fn replay(name: &str, edits: &[(&str, &str)]) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/ap-drivers/tests/recordings");
    let mut text = std::fs::read_to_string(folder.join(format!("claude/{name}.jsonl"))).unwrap();
    for (old, new) in edits {
        assert_has(&text, old);
        text = text.replace(old, new);
    }
    format!("cat <<'END'\n{}\nEND\n", text.trim_end())
}

fn succeeds() -> String {
    format!("work; {}", replay("success_text", &[]))
}

fn costs(dollars: &str) -> String {
    format!("work; {}", replay("success_text", &[("0.0008", dollars)]))
}

fn wait_for_the_far_reset(stage: &Stage) {
    stage.wait_for_status("it waits for the reset", |status| status["wake_at"] == FAR_RESET.1);
}

#[test]
fn trouble_with_the_account_is_one_question_with_a_remedy_and_costs_no_attempt() {
    for (recording, cause, remedy) in [
        ("auth_401_oauth", "401", "claude auth login"),
        ("credit_low", "Credit balance is too low", "add credit"),
        ("unknown_model", "model", "name a model"),
    ] {
        let stage = with_claude();
        stage.implementer("*", &replay(recording, &[]));
        stage.run_plan(&plan("a b c"), NO_REVIEW).exits(3);
        assert_has(&stage.question(), cause);
        assert_has(&stage.question(), remedy);

        stage.implementer("*", &succeeds());
        stage.ap(&["interact", "--retry"]).exits(0);
        stage.ap(&["resume"]).exits(0);
        assert_each_landed_once_at_first_attempt(&stage);
    }
}

#[test]
fn a_subscription_is_used_although_a_key_is_set() {
    let mut stage = with_claude();
    stage.set_env("ANTHROPIC_API_KEY", "made-up-key");
    stage.implementer("a", &format!("echo ${{ANTHROPIC_API_KEY:-none}} >seen; {}", succeeds()));
    let plan = stage.plan_file(&plan("a"));
    stage
        .ap(&["setup", "--no-review", "--plan", &plan])
        .exits(3)
        .says("billed to your Claude max subscription")
        .never_says("ANTHROPIC_API_KEY");
    stage.ap(&["interact", "--approve"]).exits(0);
    stage.ap(&["resume"]).exits(0);
    assert_eq!(stage.on_branch("seen"), "none");
    assert_lacks(&stage.read(".ap/state.json"), "made-up-key");
}

#[test]
fn the_key_is_used_when_the_user_says_so() {
    let mut stage = with_claude();
    stage.set_env("ANTHROPIC_API_KEY", "made-up-key");
    stage.configure("[agents.claude]\nkind = 'claude'\nuse_api_key = true");
    stage.implementer("a", &format!("echo ${{ANTHROPIC_API_KEY:+given}} >seen; {}", succeeds()));
    let plan = stage.plan_file(&plan("a"));
    stage
        .ap(&["setup", "--no-review", "--plan", &plan])
        .exits(3)
        .says("billed per token to the key in ANTHROPIC_API_KEY");
    stage.ap(&["interact", "--approve"]).exits(0);
    stage.ap(&["resume"]).exits(0);
    assert_eq!(stage.on_branch("seen"), "given");
}

#[test]
fn paid_overage_is_a_usage_limit_unless_allowed() {
    let stage = with_claude();
    let overage = (r#""isUsingOverage":false"#, r#""isUsingOverage":true"#);
    let edits = [overage, (RECORDED_RESET, FAR_RESET.0)];
    stage.implementer("a", &format!("work; {}", replay("usage_warning", &edits)));
    let runner = stage.spawn_plan(&plan("a"), NO_REVIEW);
    wait_for_the_far_reset(&stage);
    assert_eq!(stage.task("a")["attempts"], 0);
    drop(runner);
    stage.configure("limits.allow_overage = true");
    stage.ap(&["resume", "--now"]).exits(0);
}

#[test]
fn a_subscriptions_limit_is_waited_out() {
    let stage = with_claude();
    stage.implementer("a", &replay("usage_limit_5h", &[(RECORDED_RESET, FAR_RESET.0)]));
    let _runner = stage.spawn_plan(&plan("a"), NO_REVIEW);
    wait_for_the_far_reset(&stage);
    assert_eq!(stage.task("a")["attempts"], 0);
}

#[test]
fn the_reserve_is_left_to_the_user_once_the_work_in_hand_has_landed() {
    let stage = with_claude();
    stage.configure("limits.quota_reserve = 0.1");
    let nearly_full = replay("usage_warning", &[(RECORDED_RESET, FAR_RESET.0)]);
    stage.implementer("*", &format!("work; {nearly_full}"));
    let _runner = stage.spawn_plan(&plan("a b:a"), NO_REVIEW);
    wait_for_the_far_reset(&stage);
    stage.wait_for_task("a", "completed");
    assert_eq!(stage.tasks(), "a:completed b:pending");
}

#[test]
fn talk_of_limits_in_a_success_is_only_talk() {
    const TALK: &str = "API Error: 429 rate limit. Usage limit reached; credit balance is too low.";
    let claude = with_claude();
    claude.implementer("a", &format!("work; {}", replay("success_text", &[("Done.", TALK)])));
    let command = repo();
    command.implementer("a", &format!("work; echo '{TALK}'; echo 'retry-after: 3600'"));
    for stage in [claude, command] {
        stage.run_plan(&plan("a"), NO_REVIEW).exits(0);
        assert_eq!(stage.calls().len(), 1);
    }
}

#[test]
fn an_agent_that_stays_after_its_result_is_believed_and_ended() {
    let stage = with_claude();
    stage.implementer("a", &format!("{}sleep 600", succeeds()));
    stage.run_plan(&plan("a"), NO_REVIEW).exits(0);
    assert_eq!(stage.task("a")["attempts"], 1);
}

#[test]
fn success_on_the_last_attempt_and_the_last_dollar_is_success() {
    let stage = with_claude();
    stage.configure("limits.attempts = 2");
    stage.implementer("a", &format!("[ $CALL = 1 ] || touch ok; {}", costs("0.6")));
    let mut plan = plan("a");
    plan["tasks"][0]["checks"] = serde_json::json!(["test -e ok"]);
    stage.run_plan(&plan, &["--no-review", "--max-cost", "1"]).exits(0);
    assert_eq!(stage.status()["cost_usd"], 1.2);
}

#[test]
fn the_cost_cap_holds_across_restarts_until_it_is_raised() {
    let stage = with_claude();
    stage.implementer("*", &format!(r#"echo "$ARGS" >"$CONTROL/args"; {}"#, costs("1.0")));
    let flags = ["--no-review", "--max-cost", "1.5"];
    stage.run_plan(&plan("a b:a c:b"), &flags).exits(4).says("ap resume --max-cost");
    assert_has(&stage.read(stage.control().join("args")), "--max-budget-usd 0.5");
    stage.ap(&["tick"]).exits(0);
    stage.ap(&["resume"]).exits(4);
    assert_eq!(stage.tasks(), "a:completed b:completed c:pending");
    assert_eq!(stage.calls().len(), 2);
    stage.ap(&["resume", "--max-cost", "5"]).exits(0);
    assert_eq!(stage.status()["cost_usd"], 3.0);
}

#[test]
fn what_a_job_had_spent_when_its_runner_was_killed_counts() {
    let stage = with_claude();
    let dear = replay("success_text", &[(r#""input_tokens":100"#, r#""input_tokens":9000000"#)]);
    stage.implementer("a", &format!("{{ {dear} }} | head -n 2; hold thinking"));
    let runner = stage.spawn_plan(&plan("a"), &["--no-review", "--max-cost", "1"]);
    wait_until("the tokens show", || {
        std::fs::read_to_string(stage.path(".ap/live.json")).is_ok_and(|s| s.contains("9000000"))
    });
    drop(runner);
    stage.ap(&["resume"]).exits(4).says("cost cap");
    assert_eq!(stage.calls().len(), 1);
}
