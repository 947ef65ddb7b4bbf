//! Which agent and which login is chosen, and what the agent is then given.

use ap_core::{AgentRef, Role, Setback};

use super::{CLAUDE_SUCCEEDS, User};
use crate::Resolved;

const KEY: &str = "made-up-key";
const SUBSCRIBED: &str = r#"{"authMethod":"claude.ai","subscriptionType":"max"}"#;
const LOGGED_OUT: &str = r#"{"authMethod":"none"}"#;
const TELLS_ALL: &str = r#"echo "$@" >&2; env >&2"#;

fn claude_user(config: &str, status: &str, job: &str) -> User {
    let user = User::with(config);
    let asked = format!("case $* in *'auth status') echo '{status}'; exit;; esac");
    user.install("claude", &format!("{asked}\n{job}\n{CLAUDE_SUCCEEDS}"));
    user
}

/// The arguments and environment of an agent that tells all.
fn given(user: &User, agent: &Resolved) -> String {
    user.run(agent, |_| {}).1
}

#[test]
fn the_default_is_the_first_agent_at_hand() {
    let mut user = User::with("");
    let choice = |user: &User| user.roster().default_agent().map(|agent| agent.name);
    assert!(choice(&user).unwrap_err().to_string().contains("`ap demo`"));
    user.scratch.set_env("OPENAI_API_KEY", KEY);
    assert_eq!(choice(&user).unwrap(), "openai");
    user.scratch.set_env("ANTHROPIC_API_KEY", KEY);
    assert_eq!(choice(&user).unwrap(), "anthropic");
    for program in ["codex", "claude"] {
        user.install(program, "true");
        assert_eq!(choice(&user).unwrap(), program);
    }
}

#[test]
fn what_is_missing_is_named_with_its_remedy() {
    let user = claude_user("bare = { kind = 'acp' }", LOGGED_OUT, "");
    user.install("codex", "true");
    let expected = [
        ("claude", "run `claude auth login`"),
        ("codex", "run `codex login`"),
        ("gemini", "`gemini` was not found; install it"),
        ("anthropic", "needs ANTHROPIC_API_KEY"),
        ("bare", "add `command"),
        ("cluade", "use one of anthropic, bare, claude"),
    ];
    for (name, text) in expected {
        let message = user.roster().resolve(name).unwrap_err().to_string();
        assert!(message.contains(text), "{message}");
    }
}

#[test]
fn a_subscription_comes_before_a_key_in_the_shell() {
    let chosen = "claude = { kind = 'claude', use_api_key = true }";
    let by_key = "billed per token to the key in ANTHROPIC_API_KEY";
    let cases = [
        ("", SUBSCRIBED, "billed to your Claude max subscription"),
        (chosen, SUBSCRIBED, by_key),
        ("", LOGGED_OUT, by_key),
    ];
    for (config, status, line) in cases {
        let mut user = claude_user(config, status, TELLS_ALL);
        user.scratch.set_env("ANTHROPIC_API_KEY", KEY);
        let agent = user.resolve("claude");
        assert_eq!(agent.billing.to_string(), line);
        assert_eq!(agent.billing.is_per_token(), line == by_key);
        assert_eq!(given(&user, &agent).contains(KEY), line == by_key);
    }
}

#[test]
fn a_gateway_in_claudes_settings_is_used_and_nothing_else_of_them() {
    let show_settings = r#"for a; do [ "$last" = --settings ] && cat "$a" >&2; last=$a; done"#;
    let user = claude_user("", SUBSCRIBED, &format!("{TELLS_ALL}\n{show_settings}"));
    let settings = r#"{"model": "theirs", "apiKeyHelper": "print-key", "hooks": {"Stop": "a-hook"},
        "awsAuthRefresh": "aws-login", "awsCredentialExport": "aws-keys", "gcpAuthRefresh": "gcp-login",
        "env": {"ANTHROPIC_BASE_URL": "http://u:p@127.0.0.1:9/v", "API_TIMEOUT_MS": 5,
                "GITHUB_TOKEN": "unrelated", "PATH": "/nowhere"}}"#;
    user.save(".claude/settings.json", &format!("\u{feff}{}", settings.replace('\n', "\r\n")));
    let agent = user.resolve("claude");
    assert_eq!(agent.billing.to_string(), "billed through 127.0.0.1:9");
    let given = given(&user, &agent);
    let commands = ["print-key", "aws-login", "aws-keys", "gcp-login"];
    for wanted in
        [&["--model theirs", "ANTHROPIC_BASE_URL=", "API_TIMEOUT_MS=5"], &commands[..]].concat()
    {
        assert!(given.contains(wanted), "{wanted} is not in {given}");
    }
    assert!(["a-hook", "unrelated", "/nowhere"].iter().all(|text| !given.contains(text)));

    user.save(".claude/settings.json", "{\n\"env\": ");
    let message = user.roster().resolve("claude").unwrap_err().to_string();
    assert!(message.contains("settings.json") && message.contains("line 2"), "{message}");
}

#[test]
fn the_record_holds_no_secret_and_works_in_a_bare_environment() {
    let mut user = claude_user("", SUBSCRIBED, &format!("PATH=${{0%/*}}; {TELLS_ALL}"));
    let shell = [
        ("ANTHROPIC_BASE_URL", "http://127.0.0.1:9"),
        ("ANTHROPIC_AUTH_TOKEN", KEY),
        ("ANTHROPIC_CUSTOM_HEADERS", KEY),
    ];
    shell.iter().for_each(|(name, value)| user.scratch.set_env(name, value));
    let record = serde_json::to_string(&user.resolve("claude")).unwrap();
    assert!(!record.contains(KEY), "{record}");
    let agent: Resolved = serde_json::from_str(&record).unwrap();

    shell.iter().for_each(|(name, _)| user.scratch.remove_env(name));
    user.scratch.set_env("PATH", "/nowhere");
    let result = user.run(&agent, |_| {}).0.result;
    assert!(matches!(result, Err(Setback::NoAccess { cause, .. }) if cause.contains("AUTH_TOKEN")));
    user.config = "claude = { kind = 'claude', env = { ANTHROPIC_AUTH_TOKEN = 'other' } }".into();
    assert!(given(&user, &agent).contains("ANTHROPIC_BASE_URL=http://127.0.0.1:9"));
}

#[test]
fn codex_keeps_to_its_subscription_and_to_one_sandbox() {
    let mut user = User::with("");
    let writes =
        r#"echo '{"tokens":{"a":1}}' > $CODEX_HOME/auth.json; echo x > $CODEX_HOME/config.toml"#;
    user.install("codex", &format!("{TELLS_ALL}\n[ -z \"$CODEX_HOME\" ] || {{ {writes}; }}"));
    user.scratch.set_env("OPENAI_API_KEY", KEY);
    assert!(given(&user, &user.resolve("codex")).contains(&format!("CODEX_API_KEY={KEY}")));

    user.save(".codex/auth.json", r#"{"auth_mode":"chatgpt","tokens":{}}"#);
    user.save(".codex/config.toml", "model = 'theirs'");
    let agent = user.resolve("codex");
    assert_eq!(agent.billing.to_string(), "billed to your ChatGPT subscription");
    let confined = given(&user, &agent);
    assert!(confined.contains("--sandbox danger-full-access") && !confined.contains(KEY));
    let saved = |name| user.scratch.read(user.scratch.home().join(".codex").join(name));
    assert_eq!(saved("auth.json"), "{\"tokens\":{\"a\":1}}\n");
    assert_eq!(saved("config.toml"), "model = 'theirs'");

    for (role, mode) in [(Role::Reviewer, "workspace-write"), (Role::Architect, "read-only")] {
        let (_, given) = user.run(&agent, |job| (job.role, job.policy) = (role, None));
        assert!(given.contains(&format!("--sandbox {mode}")));
    }
}

#[test]
fn eco_models_are_known_or_configured() {
    let config = "mine = { kind = 'command', command = ['claude'], light_model = 'tiny' }";
    let user = claude_user(config, SUBSCRIBED, TELLS_ALL);
    let eco = |name| user.roster().eco(&user.resolve(name));
    let named = |text| Some(AgentRef::from(text));
    assert_eq!(eco("claude"), (named("claude:haiku"), named("claude:sonnet")));
    assert_eq!(eco("mine"), (named("mine:tiny"), None));
    let agent = user.resolve("claude");
    assert!(given(&user, &agent).contains("--model opus"));
    assert!(user.run(&agent, |job| job.model = Some("haiku")).1.contains("--model haiku"));
    assert!(
        user.run(&user.resolve("mine"), |job| job.model = Some("tiny")).1.contains("AP_MODEL=tiny")
    );
}

#[test]
fn claude_gets_the_jobs_temporary_folder_and_keeps_the_name_of_its_login() {
    let user =
        claude_user("", SUBSCRIBED, r#"env >&2; [ "$CLAUDE_CODE_TMPDIR" = "$TMPDIR" ] || exit"#);
    user.save(".claude/.credentials.json", "{}");
    let (outcome, given) = user.run(&user.resolve("claude"), |_| {});
    assert!(outcome.result.is_ok(), "{given}");
    // On macOS this variable renames the item in the keychain.
    assert!(!given.contains("CLAUDE_SECURESTORAGE_CONFIG_DIR"), "{given}");
}
