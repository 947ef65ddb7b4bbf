use ap_agent::{Answer, Error, Mode, PromptOutcome, WrittenRules};
use ap_testkit::model_server::Reply;
use serde_json::json;

use crate::fixture::*;

fn with_rules(mode: Mode, allow: &str, deny: &str) -> Fixture {
    let mut fixture = Fixture::new(mode);
    fixture.rules = WrittenRules::from_flags(&[allow.into()], &[deny.into()]);
    // These stand for programs that change things.
    for name in ["build", "builder", "wreck"] {
        fixture.scratch.script(fixture.scratch.bin().join(name), "true");
    }
    fixture
}

/// Checks, for each command, that its result starts as expected.
#[track_caller]
fn assert_commands(fixture: &Fixture, commands: &[&str], expected: fn(&str) -> bool) {
    for (command, result) in commands.iter().zip(fixture.results(commands.iter().map(|c| bash(c))))
    {
        assert!(expected(&result.text), "{command:?} gave {:?}", result.text);
    }
}

fn ran(text: &str) -> bool {
    !text.starts_with("Refused")
}

fn asked(text: &str) -> bool {
    text.contains("needs the user's approval")
}

#[test]
fn every_part_of_a_command_must_be_allowed() {
    let fixture = with_rules(Mode::Ask, "Bash(build:*), Bash(builder * now) Edit(logs/**)", "");
    let allowed = [
        "build",
        "build --fast 2>&1 | tail -n 3",
        "ls && build 'a; wreck' >/dev/null",
        "builder all of it now",
        "build > logs/out",
        "sed -n 1,5p a; git log --oneline | sort -u; find . -name '*.rs'",
    ];
    assert_commands(&fixture, &allowed, ran);
    let not_allowed = [
        "builder",
        "build && wreck",
        "build; wreck",
        "build\nwreck",
        "build | wreck",
        "build & wreck",
        "build $(wreck)",
        "build \"`wreck`\"",
        "build <(wreck)",
        "cat <<E\n`wreck`\nE",
        "cat <<E\n$(wreck)\nE",
        "build > out",
        "build > logs/../out",
        "cd src && build > logs/out",
        "PATH=. build",
        "x=wreck; $x",
        "build 'unclosed",
        "sh -c wreck",
        "find . -delete",
        "find . -del\\\nete",
        "find . > /dev/null -delete",
        "sed -n 'w out' a",
        "sort -o out",
        "git diff --output=out",
        "git branch -D main",
    ];
    assert_commands(&fixture, &not_allowed, asked);
}

#[test]
fn a_deny_rule_beats_everything_wherever_the_command_hides() {
    let fixture = with_rules(Mode::Auto, "Bash", "Bash(wreck *)");
    let commands = [
        "wreck",
        "build && wreck all",
        "echo $(wreck all)",
        "for x in a; do wreck $x; done",
        "A=1 \"wr\"eck all",
        "../bin/wreck all",
        "timeout 5 wreck all",
        "bash -lc 'build; wreck all'",
        "echo all | xargs wreck",
    ];
    assert_commands(&fixture, &commands, |text| text.contains("the rule Bash(wreck *) forbids it"));
    assert_commands(&fixture, &["echo wreck all"], ran);
}

#[test]
fn a_deny_rule_holds_in_any_letter_case() {
    let fixture = with_rules(Mode::Auto, "", "bash(wreck *) write(a) Task(Explore)");
    let explore = Reply::call("Agent", json!({"prompt": "Look.", "subagent_type": "explore"}));
    for result in fixture.results([bash("wreck all"), write("a", ""), explore]) {
        assert_fails(&result, "forbids it");
    }
}

#[test]
fn a_file_that_a_rule_hides_is_hidden_from_every_tool() {
    let fixture = with_rules(Mode::Ask, "Edit", "Read(.env) Read(./vault/**)");
    fixture.scratch.write("app/.env", "PRIVATE");
    fixture.scratch.write("vault/deep/a", "PRIVATE");
    fixture.scratch.sh("ln -s app/.env alias");
    let grep = Reply::call("Grep", json!({"pattern": "PRIV"}));
    let shell = [
        "cat app/.env",
        "cat app/.en*",
        "cat < alias",
        "cd app && cat ../vault/deep/a",
        "grep -r PRIV .",
    ];
    let others = [read("app/.env"), read("alias"), read("vault/deep/a"), write("alias", "x"), grep];
    for result in fixture.results(shell.map(bash).into_iter().chain(others)) {
        assert!(result.text.starts_with("Refused") || result.text == "No matches.", "{result:?}");
    }
}

#[test]
fn the_user_sees_a_diff_and_can_allow_once_always_or_not_at_all() {
    let fixture = Fixture::new(Mode::Ask);
    fixture.scratch.write("a", "old\n");
    fixture.will_answer([
        Answer::No(Some("use b".into())),
        Answer::Yes,
        Answer::Always,
        Answer::No(None),
    ]);
    let writes = ["a", "b", "c", "d"].map(|file| write(file, "new\n"));
    let writes = [read("a")].into_iter().chain(writes);
    let last = bash("touch e").and_call("Write", json!({"file_path": "f", "content": ""}));
    let server = then_done(writes.chain([last]));

    assert_eq!(fixture.run(&server, "Go.").unwrap(), PromptOutcome::Declined);
    assert!(fixture.user.questions.borrow()[0].contains(r"-old\n+new"));
    assert_fails(&last_results(&server)[1], "use b");
    assert_eq!(fixture.scratch.sh("cat a; ls"), "old\na\nb\nc\nd");
}

#[test]
fn git_and_agent_settings_are_never_changed_silently() {
    let calls = || {
        let files =
            [".git/hooks/pre-commit", ".ap/config.toml", ".Claude/settings.json", ".mcp.json"];
        let commands = [
            "echo x >> .git/config",
            "cp a .mcp.json",
            "cd .git && touch x",
            "git config core.hooksPath .",
        ];
        files.map(|file| write(file, "x")).into_iter().chain(commands.map(bash))
    };
    for result in with_rules(Mode::Auto, "", "").results(calls()) {
        assert_fails(&result, "auto mode cannot ask");
    }
    let asking = with_rules(Mode::Ask, "Edit Bash", "");
    assert!(asking.results(calls()).iter().all(|result| asked(&result.text)));
    assert_commands(
        &asking,
        &[
            "cat .git/HEAD",
            "git config --get user.name",
            "echo .git > .gitignore",
            "build --exclude .git",
        ],
        ran,
    );
}

#[test]
fn a_projects_allow_rules_count_only_while_the_user_trusts_them() {
    let fixture = with_rules(Mode::Ask, "", "");
    let settings = |allow: &[&str]| {
        let json = json!({"permissions": {"allow": allow, "deny": ["Bash(wreck)"]}, "model": "x"});
        fixture.scratch.write(".claude/settings.json", format!("\u{feff}{json}\r\n"));
    };
    settings(&["Bash(build)"]);
    fixture
        .write_at_home(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(builder)"]}}"#);
    let results = fixture.results(["build", "builder", "wreck"].map(bash));
    assert!(asked(&results[0].text) && ran(&results[1].text));
    assert_fails(&results[2], "forbids");

    fixture.will_answer([Answer::Yes]);
    assert_commands(&fixture, &["build"], ran);
    assert_commands(&fixture, &["build"], ran);
    settings(&["Bash(build)", "Edit"]);
    assert_commands(&fixture, &["build"], asked);
}

#[test]
fn an_ask_rule_beats_an_allow_rule() {
    let mut fixture = with_rules(Mode::Ask, "Bash", "");
    fixture.rules.ask.push("Bash(build\u{a0}*)".into());
    assert_commands(&fixture, &["ls && build it"], asked);
}

#[test]
fn settings_that_cannot_be_read_stop_the_start() {
    for (text, cause) in
        [("{,", "line 1"), (r#"{"permissions": {"deny": ["Bash(rm"]}}"#, "lacks its `)`")]
    {
        let fixture = Fixture::new(Mode::Auto);
        fixture.scratch.write(".claude/settings.local.json", text);
        let error = fixture.try_start(&then_done([])).err().unwrap();
        assert!(
            matches!(error, Error::BadFile { .. }) && error.to_string().contains(cause),
            "{error}"
        );
    }
}
