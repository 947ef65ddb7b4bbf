//! The shell: its folder, commands in the background, and what plan mode lets through.

use ap_agent::{Answer, Conversation, Mode};
use ap_testkit::model_server::Reply;
use serde_json::json;

use crate::fixture::*;

fn in_background(command: &str) -> Reply {
    Reply::call("Bash", json!({"command": command, "run_in_background": true}))
}

fn is_alive(fixture: &Fixture, pid_file: &str) -> bool {
    fixture.scratch.sh(&format!("kill -0 $(cat {pid_file}) || echo gone")) != "gone"
}

#[test]
fn cd_persists_for_the_shell_alone_even_after_a_failure_or_a_resume() {
    let mut fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("sub/inner", "inside");
    let results = fixture.results([bash("cd sub; exit 3"), bash("cat inner"), read("sub/inner")]);
    assert_fails(&results[0], "[The shell is now in sub.");
    assert_eq!((results[1].text.as_str(), results[2].is_error), ("inside", false));

    fixture.conversation = Conversation::Latest;
    let results = fixture.results([bash("rm -r ../sub"), bash("touch lost"), bash("touch found")]);
    assert_fails(&results[4], "sub, which no longer exists");
    assert_eq!(fixture.scratch.sh("ls"), "found");
}

#[test]
fn rules_follow_the_shell_into_its_folder() {
    let mut fixture = Fixture::new(Mode::Auto);
    fixture.rules.deny.push("Read(private/key)".into());
    fixture.scratch.write("private/key", "PRIVATE");
    fixture.scratch.write(".claude/notes", "");
    let commands = ["cd private", "cat key", "cd ../.claude", "echo {} > settings.json"];
    let results = fixture.results(commands.map(bash));
    assert_fails(&results[1], "the rule Read(private/key) forbids it");
    assert_fails(&results[3], "a change in .claude needs");
}

#[test]
fn a_background_command_stays_up_between_calls_until_it_is_stopped() {
    let fixture = Fixture::new(Mode::Auto);
    let server = "echo $$ > pid; until [ -e go ]; do sleep 0.01; done; \
        echo heard; touch answered; exec sleep 600";
    let results = fixture.results([
        in_background(server),
        bash("touch go; until [ -e answered ]; do sleep 0.01; done"),
        Reply::call("BashOutput", json!({"bash_id": "bash-1"})),
        Reply::call("BashOutput", json!({"bash_id": "bash-2"})),
        Reply::call("KillShell", json!({"shell_id": "bash-1"})),
    ]);
    assert!(results[0].text.starts_with("[bash-1 is running."), "{results:?}");
    assert!(results[2].text.ends_with("[bash-1 is running.]"));
    assert_eq!(results.iter().filter(|result| result.text.starts_with("heard\n")).count(), 1);
    assert_fails(&results[3], "These are running:\nbash-1: echo $$");
    assert!(results[4].text.ends_with("[bash-1 was cancelled.]"));
    assert!(!is_alive(&fixture, "pid"));
}

#[test]
fn a_background_command_outlives_the_prompt_but_not_the_agent() {
    let fixture = Fixture::new(Mode::Auto);
    let wait = bash("until [ -s pid ]; do sleep 0.01; done");
    let server = then_done([in_background("sleep 600 & echo $! > pid"), wait]);
    let mut agent = fixture.start(&server);
    fixture.work(&mut agent, "Go.").unwrap();
    assert!(is_alive(&fixture, "pid"));
    drop(agent);
    assert!(!is_alive(&fixture, "pid"));
}

#[test]
fn the_model_hears_when_a_background_command_ends() {
    let fixture = Fixture::new(Mode::Auto);
    let server = then_done([
        in_background("until [ -e go ]; do sleep 0.01; done; echo broken; exit 7"),
        Reply::text("Started."),
        Reply::call("BashOutput", json!({"bash_id": "bash-1"})),
    ]);
    let mut agent = fixture.start(&server);
    fixture.work(&mut agent, "Go.").unwrap();
    fixture.scratch.write("go", "");
    ap_testkit::wait_until("it ends", || agent.background_commands().is_empty());
    fixture.work(&mut agent, "And?").unwrap();
    assert!(server.requests()[2].mentions("Background command bash-1 exited with code 7."));
    assert_eq!(last_results(&server)[1].text, "broken\n[bash-1 exited with code 7.]");
}

#[test]
fn bash_output_can_wait_for_the_end_and_filter_the_lines() {
    let results = Fixture::new(Mode::Auto).results([
        in_background("until [ -e go ]; do sleep 0.01; done; echo noise; echo passed"),
        bash("touch go"),
        Reply::call("BashOutput", json!({"bash_id": "bash-1", "filter": "^p", "timeout": 600_000})),
    ]);
    assert_eq!(results[2].text, "passed\n[bash-1 exited with code 0.]");
}

#[test]
fn the_model_is_told_what_became_of_an_ampersand_and_of_too_long_a_timeout() {
    let patient = Reply::call("Bash", json!({"command": "true", "timeout": 9_000_000}));
    let calls = [bash("sleep 600 &"), bash("true & wait; true && echo $((3 & 1)) 2>&1"), patient];
    let results = Fixture::new(Mode::Auto).results(calls);
    assert!(results[0].text.contains("use run_in_background"), "{results:?}");
    assert_eq!(results[1].text, "1");
    assert!(results[2].text.ends_with("[timeout was lowered to 600000 ms.]"));
}

#[test]
fn plan_mode_names_the_part_of_a_command_that_it_refuses() {
    let commands = ["ls && npm test | head", "git log > notes", "cat $HOME/x"];
    let results = Fixture::new(Mode::Plan).results(commands.map(bash));
    assert_fails(&results[0], "and `npm test` may change something");
    assert_fails(&results[1], "and `> notes` may change something");
    assert_fails(&results[2], "what `$HOME` does cannot be told");
}

#[test]
fn a_user_can_let_one_command_through_plan_mode() {
    let fixture = Fixture::with_user(Mode::Plan);
    fixture.will_answer([Answer::Always, Answer::No(Some("only read".into()))]);
    let results = fixture.results([bash("ls; touch a"), bash("ls; touch a"), write("b", "")]);
    assert_eq!(fixture.scratch.sh("ls"), "a");
    assert_fails(&results[1], "only read");
    assert_fails(&results[2], "plan mode allows only");
    let questions = fixture.user.questions.take();
    assert!(questions.len() == 2 && questions[0].contains("`touch a` may change"), "{questions:?}");
}

#[test]
fn the_file_tools_understand_paths_as_the_shell_has_them() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("sub/inner", "");
    let calls = [write("$TMPDIR/a", "kept"), bash("cat $TMPDIR/a"), bash("cd sub"), read("inner")];
    let results = fixture.results(calls);
    assert_eq!((results[1].text.as_str(), fixture.scratch.sh("ls").as_str()), ("kept", "sub"));
    assert_fails(&results[3], "Only the shell follows cd: write sub/inner.");
}

#[test]
fn asking_for_a_version_needs_no_approval_and_a_progress_bar_stays_readable() {
    assert!(Fixture::new(Mode::Plan).result(bash("git --version")).text.starts_with("git version"));
    assert_eq!(Fixture::new(Mode::Auto).result(bash(r"printf '1\r2\r\n3'")).text, "1\n2\n3");
}
