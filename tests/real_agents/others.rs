//! Codex, opencode, and all three programs in one run.

use ap_core::Role;
use ap_testkit::model_server::{ModelServer, Options};
use serde_json::json;

use crate::model::{self, GOAL, play};
use crate::user::{KEY, User};

#[test]
fn codex_plays_every_role() {
    let user = User::new(|request| match model::role(request) {
        Role::Reviewer if request.results().is_empty() => model::shell(request, "env; touch mine"),
        _ => play(request),
    });
    let user = user.with_codex();
    user.builds_the_project(&["--agent", "codex"]);
    user.assert_always_sent(KEY);
    let review = user.requests_of(Role::Reviewer).pop().unwrap();
    assert_eq!(review.body["text"]["format"]["strict"], true);
    let output = &review.results()[0].text;
    assert!(output.contains("AP_ROLE=reviewer") && !output.contains(KEY), "{output}");
    assert!(output.contains("Permission denied"), "{output}");
}

#[test]
fn the_login_that_codex_refreshes_is_saved() {
    let tokens = json!({"access_token": "new-access", "refresh_token": "new-refresh"});
    let options = Options { pages: vec![("/token", tokens)], ..Options::default() };
    let mut user = User { server: ModelServer::start_with(options, play), ..User::new(play) };
    let url = user.server.url();
    user.stage.set_env("CODEX_REFRESH_TOKEN_URL_OVERRIDE", format!("{url}/token"));
    user.stage.configure("sandbox.pass_env = ['CODEX_REFRESH_TOKEN_URL_OVERRIDE']");
    let provider = format!("name = 'scripted', base_url = '{url}/v1', requires_openai_auth = true");
    user.save(
        ".codex/config.toml",
        format!(
            "chatgpt_base_url = '{url}'
             model_provider = 'scripted'
             model_providers.scripted = {{ {provider} }}"
        ),
    );
    let tokens = json!({"id_token": "e30.e30.e30", "access_token": "old", "refresh_token": "old", "account_id": "a"});
    let stale =
        json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"});
    user.save(".codex/auth.json", stale);

    user.stage.ap(&["setup", "--agent", "codex", GOAL]).exits(3);
    user.assert_always_sent("new-access");
    assert!(user.stage.read(user.stage.home().join(".codex/auth.json")).contains("new-refresh"));
}

#[test]
fn opencode_plays_every_role() {
    let user = User::new(play).with_opencode();
    user.builds_the_project(&["--agent", "opencode"]);
    for request in user.requests_of(Role::Reviewer) {
        assert!(request.offers("read"));
        assert!(!["bash", "edit", "write"].iter().any(|tool| request.offers(tool)));
    }
}

#[test]
fn one_vendor_reviews_anothers_work() {
    let user = User::new(play).with_claude_key().with_codex().with_opencode();
    let roles = "implementer = 'codex:gpt-6.2-sol', auditor = 'opencode:scripted/careful'";
    user.stage.configure(&format!("roles = {{ {roles} }}"));
    user.builds_the_project(&[]);
    let expected = [
        "architect claude-opus-5-6",
        "implementer greet gpt-6.2-sol",
        "reviewer greet claude-opus-5-6",
        "implementer shout gpt-6.2-sol",
        "reviewer shout claude-opus-5-6",
        "auditor careful",
    ];
    assert_eq!(user.jobs(|request| &request.model), expected);
}
