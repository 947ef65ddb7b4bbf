//! Claude Code.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ap_core::Role;
use ap_testkit::model_server::Reply;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::model::{self, GOAL, play};
use crate::user::{KEY, SUBSCRIPTION_TOKEN, User};

fn billed(user: &User) -> Value {
    user.stage.state()["launch"]["agents"]["claude"]["billing"]["billed"].clone()
}

#[test]
fn plays_every_role_from_an_empty_folder() {
    let user = User::new(play).with_claude_key();
    user.builds_the_project(&[]).never_says(KEY);
    assert_eq!(billed(&user), "gateway");
    user.assert_always_sent(KEY);
    assert!(user.stage.status()["cost_usd"].as_f64().unwrap() > 0.0);

    let implementers = user.requests_of(Role::Implementer);
    let fixed_part = |index: usize| {
        // The first block of the system prompt is a fingerprint that is left out of the cache.
        let body = &implementers[index].body;
        (&body["tools"], &body["system"].as_array().unwrap()[1..])
    };
    assert_eq!(fixed_part(0), fixed_part(implementers.len() - 1));
    let architect = &user.requests_of(Role::Architect)[0];
    assert_eq!(architect.tools, ["Glob", "Grep", "Read", "StructuredOutput"]);
    for request in user.requests_of(Role::Reviewer) {
        assert_eq!(request.tools, ["Bash", "Edit", "Read", "StructuredOutput", "Write"]);
        assert!(!request.mentions("The script is there."));
    }
    let logs = user.stage.sh("find .ap/logs -name '*.log' -exec cat {} +");
    assert!(logs.contains("> Bash mkdir") && logs.contains("`sandbox.writable`"), "{logs}");
}

#[test]
fn goes_through_the_gateway_in_its_settings_without_their_hooks() {
    let user = User::new(play).with_claude_subscription();
    let hooked = user.stage.control();
    user.stage.configure(&format!("sandbox.writable = [{hooked:?}]"));
    let hook =
        json!([{"hooks": [{"type": "command", "command": format!("touch {hooked:?}/ran")}]}]);
    let settings = json!({
        "env": {"ANTHROPIC_BASE_URL": user.server.url()},
        "apiKeyHelper": format!("echo {KEY}"),
        "model": "gateway-model",
        "hooks": {"SessionStart": hook, "PreToolUse": hook, "Stop": hook},
    });
    user.save(".claude/settings.json", settings);
    user.builds_the_project(&[]);
    assert_eq!(billed(&user), "gateway");
    user.assert_always_sent(KEY);
    assert!(user.server.requests().iter().all(|request| request.model == "gateway-model"));
    assert!(!hooked.join("ran").exists());
}

#[test]
fn waits_out_a_subscriptions_limit_and_finishes_on_the_first_attempt() {
    let reset = Arc::new(OnceLock::new());
    let stated = Arc::clone(&reset);
    let user = User::new(move |request| {
        let now = Timestamp::now().as_second();
        match (
            model::is(request, Role::Implementer, "shout"),
            stated.get(),
            request.results().len(),
        ) {
            (_, Some(&reset), _) if now < reset => panic!("asked before the reset"),
            (true, None, 1) => Reply::usage_limit(*stated.get_or_init(|| now + 5)),
            // Nothing is written again, so the task passes only if the earlier edits were kept.
            (true, Some(_), _) => model::done(request),
            _ => play(request),
        }
    });
    let user = user.with_claude_key().with_claude_subscription();
    user.builds_the_project(&[]).says("usage limit");
    assert_eq!(billed(&user), "subscription");
    assert!(reset.get().is_some());
    assert_eq!(user.stage.task("shout")["attempts"], 1);
    user.assert_always_sent(SUBSCRIPTION_TOKEN);
}

#[test]
fn without_a_login_nothing_starts() {
    let user = User::new(play);
    user.stage.ap(&["setup", "--yes", GOAL]).exits(2).says("claude auth login");
}

#[test]
fn eco_gives_easy_tasks_to_cheaper_models_and_moves_up_after_a_rejection() {
    const PROBLEM: &str = "It has no comment.";
    let rejected = AtomicBool::new(false);
    let user = User::new(move |request| match model::role(request) {
        Role::Reviewer if !rejected.swap(true, Ordering::SeqCst) => {
            model::verdict(request, Some(PROBLEM))
        }
        Role::Implementer if request.mentions(PROBLEM) && request.results().is_empty() => {
            model::shell(request, "echo '# Greets.' >> greet.sh")
        }
        _ => play(request),
    });
    let user = user.with_claude_key();
    user.builds_the_project(&["--eco", "--jobs", "1"]);
    let expected = [
        "architect claude-opus-5-6",
        "implementer greet claude-haiku-5-5",
        "reviewer greet claude-opus-5-6",
        "implementer greet claude-sonnet-5-6",
        "reviewer greet claude-opus-5-6",
        "implementer shout claude-sonnet-5-6",
        "reviewer shout claude-opus-5-6",
        "auditor claude-opus-5-6",
    ];
    assert_eq!(user.jobs(|request| &request.model), expected);
}

#[test]
fn four_jobs_share_the_cost_cap_although_their_cost_is_mostly_output() {
    const CAP: f64 = 2.0;
    let user = User::with_a_commit(|request| {
        model::shell(request, "sleep 0.3").and_text("word ".repeat(5_000))
    });
    let user = user.with_claude_key();

    user.stage.run_plan(&model::four_tasks(), &["--max-cost", &CAP.to_string()]).exits(4);

    let spent = user.stage.status()["cost_usd"].as_f64().unwrap();
    let replies = user.server.stats().requests as f64;
    // Each reply has about 7,000 tokens, so a count of input alone would be far below this.
    assert!(spent / replies > 0.1, "${spent} for {replies} replies");
    assert!((CAP..CAP + 4.5 * spent / replies).contains(&spent), "${spent} for {replies} replies");
}
