//! The real programs, in every role, with an attached image.

use ap_core::Role;
use ap_testkit::model_server::{Api, Reply, Request};
use serde_json::json;

use crate::model::{self, play};
use crate::user::User;

const PATH: &str = ".ap-attachments/design.png";

/// Looks at the image first, and then plays its role as if it had not.
fn looks_and_plays(request: &Request) -> Reply {
    match (request.results().len(), request.api) {
        (0, Api::Messages) => Reply::call("Read", json!({"file_path": PATH})),
        (0, Api::Responses) => Reply::call("view_image", json!({"path": PATH})),
        (0, Api::Chat) => Reply::call("read", json!({"filePath": PATH})),
        (1, _) if model::role(request) == Role::Implementer => {
            model::shell(request, model::work(&model::task(request)))
        }
        _ => play(request),
    }
}

#[track_caller]
fn every_role_sees_the_image(user: &User, agent: &str) {
    let image = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/dashboard.png");
    std::fs::copy(image, user.stage.path("../design.png")).expect("a copy");
    user.builds_the_project(&["--agent", agent, "--attach", "../design.png"]);
    for role in [Role::Architect, Role::Implementer, Role::Reviewer, Role::Auditor] {
        let last = user.requests_of(role).pop().expect("there is at least one");
        let body = last.body.to_string();
        let has_image = body.contains("data:image/") || body.contains("\"media_type\":\"image/");
        assert!(last.mentions(PATH) && has_image, "{role:?}: {}", last.results()[0].text);
    }
    assert!(!user.stage.git(&["log", "--stat"]).contains("design.png"));
}

#[test]
fn claude_code_sees_an_attached_image() {
    every_role_sees_the_image(&User::new(looks_and_plays).with_claude_key(), "claude");
}

#[test]
fn codex_sees_an_attached_image() {
    every_role_sees_the_image(&User::new(looks_and_plays).with_codex(), "codex");
}

#[test]
fn opencode_sees_an_attached_image() {
    every_role_sees_the_image(&User::new(looks_and_plays).with_opencode(), "opencode");
}
