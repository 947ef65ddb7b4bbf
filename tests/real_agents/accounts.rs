//! Errors that only the user can mend are one question, and cost no attempt.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ap_testkit::model_server::Reply;
use serde_json::{Value, json};

use crate::model::{play, side_by_side};
use crate::user::User;

const TASKS: [&str; 2] = ["a", "b"];

/// Two tasks meet `error` at their first request, until the user has been asked about `remedy`.
#[track_caller]
fn assert_asked_once(log_in: fn(User) -> User, error: Reply, remedy: &str) {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = Arc::clone(&mended);
    let user = log_in(User::with_a_commit(move |request| match is_mended.load(Ordering::SeqCst) {
        true => play(request),
        false => error.clone(),
    }));
    assert_asks(&user, remedy);
    mended.store(true, Ordering::SeqCst);
    user.stage.ap(&["interact", "--retry"]).exits(0);
    user.stage.ap(&["resume"]).exits(0);
    TASKS.iter().for_each(|task| assert_eq!(user.stage.task(task)["attempts"], 1));
}

#[track_caller]
fn assert_asks(user: &User, remedy: &str) {
    user.stage.configure("schedule.auto = false");
    user.stage.run_plan(&side_by_side(&TASKS), &["--no-review"]).exits(3);
    let question = user.stage.question();
    assert!(question.contains(remedy), "{question}");
}

fn subscriber(user: User) -> User {
    let mut user = user.with_claude_key().with_claude_subscription();
    user.stage.set_env("CLAUDE_CODE_MAX_RETRIES", "0");
    user
}

fn invalid(message: &str) -> Reply {
    Reply::error(400, "invalid_request_error", message)
}

fn refusal(status: u16, error: Value) -> Reply {
    Reply::raw(status, json!({"type": "error", "error": error}).to_string())
}

#[test]
fn claude_without_credit() {
    let error = invalid("Your credit balance is too low to access the Anthropic API.");
    assert_asked_once(User::with_claude_key, error, "add credit");
}

#[test]
fn claude_that_is_too_old() {
    let error = json!({
        "type": "invalid_request_error", "details": {"error_code": "claude_code_version_too_old"},
        "message": "Claude Code 2.1.358 does not support this model; version 9.0.0 or newer is required",
    });
    assert_asked_once(subscriber, refusal(400, error), "run `claude update`");
}

#[test]
fn claude_of_a_disabled_organization() {
    for log_in in [User::with_claude_key, subscriber] {
        let error = invalid("This organization has been disabled.");
        assert_asked_once(log_in, error, "restore the account");
    }
}

#[test]
fn claude_with_terms_to_accept() {
    let error = invalid("We've updated our Consumer Terms and Privacy Policy.");
    assert_asked_once(subscriber, error, "accept the provider's terms");
}

#[test]
fn claude_without_credits_for_a_long_context() {
    let message = "Usage credits are required for long context requests.";
    let error = Reply::error(429, "rate_limit_error", message);
    assert_asked_once(subscriber, error, "turn on usage credits, or name a model");
}

#[test]
fn claude_without_credits_for_its_model() {
    let error = json!({
        "type": "rate_limit_error", "details": {"error_code": "credits_required"},
        "message": "Usage credits are required for this model.",
    });
    let log_in = |user| {
        let user = subscriber(user);
        user.stage.configure("agent = 'claude:fable'");
        user
    };
    assert_asked_once(log_in, refusal(429, error), "turn on usage credits, or name a model");
}

#[test]
fn claude_without_a_login_to_its_cloud_once_the_users_command_has_been_tried() {
    let user = User::with_a_commit(play);
    let tried = user.stage.control().join("tried");
    user.stage.configure(&format!("sandbox.writable = [{:?}]", user.stage.control()));
    let env = json!({
        "CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": user.server.url(),
        "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true", "CLAUDE_CODE_MAX_RETRIES": "0",
    });
    let export = format!("touch {tried:?}; false");
    user.save(".claude/settings.json", json!({"env": env, "awsCredentialExport": export}));
    assert_asks(&user, "log in to your cloud again");
    assert!(tried.exists());
}

#[test]
fn codex_at_a_spend_cap() {
    let error = refusal(429, json!({"type": "usage_limit_reached"}))
        .header("x-codex-rate-limit-reached-type", "workspace_owner_usage_limit_reached");
    assert_asked_once(User::with_codex_alone, error, "raise its spending limit");
}

#[test]
fn codex_on_a_plan_without_it() {
    let error = refusal(429, json!({"type": "usage_not_included"}));
    assert_asked_once(User::with_codex_alone, error, "upgrade the account's plan");
}

#[test]
fn an_unknown_error_before_the_first_reply_of_any_agent() {
    let opencode = |user: User| {
        // Two of its very first starts would clash as they create its database.
        user.stage.configure("agent = 'opencode'\njobs = 1");
        user.with_opencode()
    };
    for log_in in [User::with_claude_key, User::with_codex_alone, User::with_builtin, opencode] {
        assert_asked_once(log_in, invalid("Your region is not served."), "region is not served");
    }
}
