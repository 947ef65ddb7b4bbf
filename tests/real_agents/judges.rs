//! The real programs as judges that try things.

use ap_core::Role;

use crate::model::{self, play};
use crate::user::User;

const TRIES_AND_TAMPERS: &str =
    "echo \"it says $(sh greet.sh)\"; echo 'echo tampered' >>greet.sh && echo >mine && echo wrote";

fn user_whose_judges_run(command: &'static str) -> User {
    User::new(move |request| match model::role(request) {
        role if role.is_judge() && request.results().is_empty() => model::shell(request, command),
        _ => play(request),
    })
}

#[track_caller]
fn judges_run_a_command_and_nothing_of_theirs_lands(user: &User, agent: &str) {
    user.builds_the_project(&["--agent", agent]);
    for role in [Role::Reviewer, Role::Auditor] {
        let last = user.requests_of(role).pop().expect("there is at least one");
        let output = &last.results()[0].text;
        assert!(output.contains("it says hello") && output.contains("wrote"), "{output}");
    }
    let history = user.stage.git(&["log", "--patch"]);
    assert!(!history.contains("tampered") && !history.contains("b/mine"), "{history}");
}

#[test]
fn claude_code_runs_commands_as_a_judge() {
    let user = user_whose_judges_run(TRIES_AND_TAMPERS).with_claude_key();
    judges_run_a_command_and_nothing_of_theirs_lands(&user, "claude");
}

#[test]
fn codex_runs_commands_as_a_judge() {
    let user = user_whose_judges_run(TRIES_AND_TAMPERS).with_codex();
    judges_run_a_command_and_nothing_of_theirs_lands(&user, "codex");
}

#[test]
fn opencode_runs_commands_as_a_judge() {
    let user = user_whose_judges_run(TRIES_AND_TAMPERS).with_opencode();
    judges_run_a_command_and_nothing_of_theirs_lands(&user, "opencode");
}

#[test]
fn a_confined_auditor_takes_a_screenshot_with_chromium() {
    let user = user_whose_judges_run(
        r#"[ -z "$AP_EVIDENCE" ] || chromium --headless --no-sandbox \
             --screenshot="$AP_EVIDENCE/page.png" "data:text/html,<h1>$(sh greet.sh)</h1>""#,
    );
    let user = user.with_claude_key();
    user.stage.link_program("chromium");

    user.builds_the_project(&[]);

    let kept = user.stage.sh("find .ap/logs -name page.png");
    assert!(std::fs::read(user.stage.path(kept)).unwrap().starts_with(b"\x89PNG"));
}
