//! Jobs run by real processes, with shell scripts as agents.

use std::time::Duration;

use ap_core::Setback;
use jiff::{SignedDuration, Timestamp};

use super::{CLAUDE_SUCCEEDS, User};
use crate::{AgentJob, Answer};

fn command(script: &str, adjust: impl FnOnce(&mut AgentJob)) -> (Result<Answer, Setback>, String) {
    let user = User::with("mine = { kind = 'command', command = ['mine', '--flag'] }");
    user.install("mine", script);
    let (outcome, transcript) = user.run(&user.resolve("mine"), adjust);
    (outcome.result, transcript)
}

#[test]
fn a_command_gets_its_job_and_prints_its_answer() {
    let (result, _) = command("echo $1 $AP_ROLE $AP_TASK $AP_ATTEMPT; cat", |_| {});
    assert_eq!(result.unwrap().text, "--flag implementer api 2\nYou implement.\n\nAdd a route.");
}

#[test]
fn exit_75_is_a_usage_limit_until_the_stated_time() {
    let before = Timestamp::now();
    let (result, _) = command("echo busy; printf 'Retry-After: 3600\\r\\n\\n'; exit 75", |_| {});
    let Err(Setback::UsageLimit { resets_at: Some(time) }) = result else { panic!("{result:?}") };
    assert!((before..=Timestamp::now()).contains(&(time - SignedDuration::from_hours(1))));
    assert_eq!(command("exit 75", |_| {}).0, Err(Setback::UsageLimit { resets_at: None }));
}

#[test]
fn each_way_of_ending_has_its_own_setback() {
    let failed = |cause: &str| Err(Setback::Failed { cause: cause.into() });
    let (result, _) = command("echo Working; echo 'rate limit' >&2; exit 3", |_| {});
    assert_eq!(result, failed("the agent exited with code 3: rate limit"));
    let (result, _) = command("sleep 600", |job| job.idle_timeout = Duration::from_millis(50));
    assert_eq!(result, failed("the agent was silent for too long (`limits.idle_timeout` is 50ms)"));
    assert_eq!(command("sleep 600", |job| job.cancel.cancel()).0, Err(Setback::Interrupted));
    assert!(matches!(command("kill -9 $$", |_| {}).0, Err(Setback::Crashed { .. })));
    assert!(matches!(command("exec missing", |_| {}).0, Err(Setback::NoAccess { .. })));
}

#[test]
fn the_answer_survives_a_huge_line_and_an_unread_prompt() {
    let prompt = "x".repeat(300_000).leak();
    let script = "head -c 3000000 /dev/zero | tr '\\0' a; printf '\\n\\377\\nDone.'";
    let (result, _) = command(script, |job| job.prompt = prompt);
    assert!(result.unwrap().text.ends_with("a\n\u{fffd}\nDone."));
}

#[test]
fn a_denied_write_names_the_setting() {
    let (_, transcript) = command("echo x > $HOME/outside", |_| {});
    assert!(transcript.contains("sandbox.writable"), "{transcript}");
}

#[test]
fn a_result_is_accepted_from_an_agent_that_lingers() {
    let user = User::with("claude = { kind = 'claude', env = { ANTHROPIC_API_KEY = 'made-up' } }");
    user.install("claude", &format!("{CLAUDE_SUCCEEDS}\nsleep 600"));
    let (outcome, _) = user.run(&user.resolve("claude"), |job| {
        (job.idle_timeout, job.total_timeout) = (Duration::MAX, Duration::MAX);
    });
    assert_eq!(outcome.result.unwrap().text, "Done.");
}

#[test]
fn a_program_that_has_gone_is_the_users_to_mend() {
    let user = User::with("mine = { kind = 'command', command = ['mine'] }");
    user.install("mine", "true");
    let agent = user.resolve("mine");
    std::fs::remove_file(agent.program().unwrap()).unwrap();
    let result = user.run(&agent, |_| {}).0.result;
    assert!(matches!(result, Err(Setback::NoAccess { cause, .. }) if cause.contains("`mine`")));
}

#[test]
fn a_command_needs_its_user_if_it_says_so_or_fails_before_any_output() {
    let rows = [
        ("echo Working; echo 'Log in first'; exit 77", "Log in first"),
        ("echo 'no model' >&2; exit 78", "the agent exited with code 78: no model"),
        ("echo 'bad key' >&2; exit 1", "the agent exited with code 1: bad key"),
    ];
    for (script, expected) in rows {
        let (result, _) = command(script, |_| {});
        let Err(Setback::NoAccess { cause, .. }) = result else { panic!("{result:?}") };
        assert_eq!(cause, expected);
    }
    assert!(matches!(command("exit 1", |_| {}).0, Err(Setback::Failed { .. })));
}
