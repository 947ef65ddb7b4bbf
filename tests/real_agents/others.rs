//! Codex, opencode, and all three programs in one run.

use ap_core::Role;

use crate::model::{self, play};
use crate::user::{KEY, User};

#[test]
fn codex_plays_every_role() {
    let user = User::new(|request| match model::role(request) {
        Role::Reviewer if request.results().is_empty() => model::shell(request, "env"),
        _ => play(request),
    });
    let user = user.with_codex();
    user.builds_the_project(&["--agent", "codex"]);
    user.assert_always_sent(KEY);
    let review = user.requests_of(Role::Reviewer).pop().unwrap();
    assert_eq!(review.body["text"]["format"]["strict"], true);
    let output = &review.results()[0].text;
    assert!(output.contains("AP_ROLE=reviewer") && !output.contains(KEY), "{output}");
}

#[test]
fn opencode_plays_every_role() {
    let user = User::new(play).with_opencode();
    user.builds_the_project(&["--agent", "opencode"]);
    for request in user.requests_of(Role::Architect) {
        assert!(request.offers("read"));
        assert!(!["bash", "edit", "write"].iter().any(|tool| request.offers(tool)));
    }
}

#[test]
fn one_vendor_reviews_anothers_work() {
    let user = User::new(play).with_claude_key().with_codex().with_opencode();
    let roles = "implementer = 'codex:gpt-6.2-sol', auditor = 'opencode:scripted/careful'";
    user.stage.configure(&format!("roles = {{ {roles} }}"));
    user.builds_the_project(&["--jobs", "1"]);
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
