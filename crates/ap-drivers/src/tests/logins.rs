//! What becomes of the user's logins while confined agents work with them.

use jiff::Timestamp;
use serde_json::json;

use super::{CLAUDE_SUCCEEDS, User};

const CLAUDE_LOGIN: &str = ".claude/.credentials.json";

fn login(token: &str, seconds_left: i64) -> String {
    let expiry = Timestamp::now().as_millisecond() + seconds_left * 1000;
    let tokens = json!({"accessToken": token, "refreshToken": token, "expiresAt": expiry});
    json!({"claudeAiOauth": tokens}).to_string()
}

/// A user whose Claude Code does `job`. Started without a prompt, it saves the token `renewed`.
fn subscriber(seconds_left: i64, renewed: &str, job: &str) -> User {
    let user = User::with("");
    user.save(CLAUDE_LOGIN, &login("old", seconds_left));
    user.save("renewed", &login(renewed, 3600));
    let script = format!(
        r#"cd ~/.claude; case $* in
             *'auth status') echo '{{"authMethod":"claude.ai"}}'; exit;;
             *--input-format*) mkdir .oauth_refresh.lock && mv ~/renewed .credentials.json
                 rmdir .oauth_refresh.lock; exec cat;;
           esac
           {job}
           {CLAUDE_SUCCEEDS}"#
    );
    user.install("claude", &script);
    user
}

fn saved(user: &User, path: &str) -> String {
    user.scratch.read(user.scratch.home().join(path))
}

#[test]
#[cfg(target_os = "linux")]
fn claudes_login_is_refreshed_outside_the_job_and_only_when_it_is_due() {
    let job = "mkdir .oauth_refresh.lock && echo locked >&2; echo >.credentials.json
               cat .credentials.json >&2";
    for (seconds_left, token) in [(-60, r#""new""#), (60, r#""new""#), (3600, r#""old""#)] {
        let user = subscriber(seconds_left, "new", job);
        let (_, transcript) = user.run(&user.resolve("claude"), |_| {});
        assert!(transcript.contains(token) && !transcript.contains("locked"), "{transcript}");
        assert!(saved(&user, CLAUDE_LOGIN).contains(token));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_refused_job_starts_again_if_its_login_can_be_renewed_and_else_asks() {
    use ap_core::Setback;
    const REFUSED: &str = r#"
echo '{"type":"assistant","error":"authentication_failed","message":{"model":"<synthetic>"}}'
echo '{"type":"result","is_error":true,"result":"401"}'; exit 1"#;
    let result = |renewed| {
        let user = subscriber(3600, renewed, REFUSED);
        user.run(&user.resolve("claude"), |_| {}).0.result
    };
    assert!(matches!(result("new"), Err(Setback::Crashed { .. })));
    assert!(matches!(result(""), Err(Setback::NoAccess { .. })));
}

#[test]
fn a_login_that_a_silent_codex_refreshes_reaches_the_user_while_the_job_runs() {
    let user = User::with("");
    user.save(".codex/auth.json", r#"{"tokens":{"refresh_token":"old"}}"#);
    user.install(
        "codex",
        r#"echo '{"tokens":{"refresh_token":"new"}}' >$CODEX_HOME/auth.json
           until [ -e carried ]; do sleep 0.01; done; echo '{"type":"turn.completed"}'"#,
    );
    let agent = user.resolve("codex");
    std::thread::scope(|scope| {
        let job = scope.spawn(|| user.run(&agent, |_| {}).0.result);
        ap_testkit::wait_until("the login", || saved(&user, ".codex/auth.json").contains("new"));
        user.scratch.write("carried", "");
        assert!(job.join().unwrap().is_ok());
    });
}

#[test]
fn a_known_agent_reads_no_other_agents_login_and_a_wrapper_reads_any() {
    let reads = "cat ~/.claude/.credentials.json ~/.codex/auth.json >&2";
    let mut user = subscriber(3600, "new", reads);
    user.config = "mine = { kind = 'command', command = ['claude'] }".into();
    user.save(".codex/auth.json", r#"{"token":"of-codex"}"#);
    let sees = |name| {
        let (_, transcript) = user.run(&user.resolve(name), |_| {});
        ["claudeAiOauth", "of-codex"].map(|text| transcript.contains(text))
    };
    assert_eq!([sees("claude"), sees("mine")], [[true, false], [true, true]]);
}
