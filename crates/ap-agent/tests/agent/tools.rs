use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use ap_agent::{Duty, Error, Mode, PromptOutcome};
use ap_testkit::model_server::{ModelServer, Reply};
use serde_json::{Value, json};

use crate::fixture::*;

fn edit(old: &str, new: &str, all: bool) -> Reply {
    let input = json!({"file_path": "a", "old_string": old, "new_string": new, "replace_all": all});
    Reply::call("Edit", input)
}

fn texts(fixture: &Fixture, tool: &str, inputs: &[Value]) -> Vec<String> {
    let results = fixture.results(inputs.iter().map(|input| Reply::call(tool, input.clone())));
    results.into_iter().map(|result| result.text).collect()
}

#[test]
fn read_numbers_lines_and_says_where_to_go_on() {
    let fixture = Fixture::new(Mode::Ask);
    fixture.scratch.write("a", "\u{feff}one\r\n二\r\nthree");
    let inputs = [
        json!({"file_path": "a"}),
        json!({"file_path": "a", "offset": "2", "limit": 1}),
        json!({"file_path": "a", "offset": 9}),
    ];
    assert_eq!(
        texts(&fixture, "Read", &inputs),
        [
            "1\tone\n2\t二\n3\tthree\n",
            "2\t二\n[More follows: read on with offset 3.]",
            "[The file has 3 lines.]"
        ]
    );
}

#[test]
fn read_shows_images_and_refuses_what_is_not_text() {
    let fixture = Fixture::new(Mode::Ask);
    fixture.scratch.write("picture.jpg", b"\x89PNG\r\n\x1a\n");
    fixture.scratch.write("program", b"\x7fELF\0");
    fixture.scratch.sh("mkfifo pipe");
    let results = fixture.results(["picture.jpg", "program", "pipe", ".", "missing"].map(read));
    assert_eq!(results[0].images, ["data:image/png;base64,iVBORw0KGgo="]);
    for (result, words) in results[1..].iter().zip(["binary", "not a file", "folder", "No such"]) {
        assert_fails(result, words);
    }
}

#[test]
fn edit_needs_one_exact_match_and_keeps_line_ends_and_permissions() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("a", "x = 1\r\ny = 1\r\n");
    fs::set_permissions(fixture.scratch.path("a"), fs::Permissions::from_mode(0o755)).unwrap();
    let edits = [
        edit("1", "2", false),
        edit("z", "2", false),
        edit("1\ny", "1\n\nz", false),
        edit("1", "3", true),
    ];
    let results = fixture.results(edits);
    assert_fails(&results[0], "occurs 2 times");
    assert_fails(&results[1], "not in the file");
    assert_eq!(fixture.scratch.read("a"), "x = 3\r\n\r\nz = 3\r\n");
    assert_eq!(
        fs::metadata(fixture.scratch.path("a")).unwrap().permissions().mode() & 0o777,
        0o755
    );
}

#[test]
fn write_makes_folders_and_never_overwrites_a_change_that_it_has_not_seen() {
    let fixture = Fixture::new(Mode::Auto);
    let theirs = bash("echo theirs > new/a; touch -t 200001010000 new/a");
    let results = fixture.results([write("new/a", "mine"), theirs, write("new/a", "mine again")]);
    assert_fails(&results[2], "has changed since you saw it");
    assert_eq!(fixture.scratch.read("new/a"), "theirs\n");
}

#[test]
fn write_needs_a_reading_of_the_file_and_an_edit_is_none() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("a", "one\n");
    let theirs = bash("echo theirs >> a; touch -t 200001010000 a");
    let results = fixture.results([
        write("a", "mine"),
        read("a"),
        theirs,
        edit("one", "two", false),
        write("a", "mine"),
    ]);
    assert_fails(&results[0], "you have not read it");
    assert_fails(&results[4], "has changed since you saw it");
    assert_eq!(fixture.scratch.read("a"), "two\ntheirs\n");
}

#[test]
fn write_loses_nothing_that_read_does_not_show() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("windows", "\u{feff}a\r\nb\r\n");
    fixture.scratch.write("latin", b"caf\xe9");
    fixture.scratch.write("secret", KEY);
    let files = [("windows", "a\nc\n"), ("latin", "caf\u{fffd}!"), ("secret", "[API key]!")];
    let results = fixture.results(files.iter().flat_map(|(f, text)| [read(f), write(f, text)]));
    assert_eq!(fixture.scratch.read("windows"), "\u{feff}a\r\nc\r\n");
    assert_fails(&results[3], "not UTF-8");
    assert_fails(&results[5], "Use Edit");
    assert_eq!(fs::read(fixture.scratch.path("latin")).unwrap(), b"caf\xe9");
    assert_eq!(fixture.scratch.read("secret"), KEY);
}

#[test]
fn edit_follows_each_line_of_a_file_with_mixed_line_ends() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("a", "x\ny\nx\r\nz\nw\r\nend");
    let edits = [("x", "x\n$0", true), ("z\nw\n", "", false), ("end", "the\nend", false)];
    fixture.results(edits.map(|(old, new, all)| edit(old, new, all)));
    assert_eq!(fixture.scratch.read("a"), "x\n$0\ny\nx\r\n$0\r\nthe\r\nend");
}

#[test]
fn read_gives_a_long_paragraph_whole_and_marks_a_line_that_it_cuts() {
    let fixture = Fixture::new(Mode::Ask);
    fixture.scratch.write("a", format!("{}\n{}", "字".repeat(1_500), "x".repeat(50_000)));
    let text = fixture.result(read("a")).text;
    assert!(text.starts_with(&format!("1\t{}\n2\tx", "字".repeat(1_500))));
    assert!(text.ends_with("x[The line goes on; Bash can show the rest.]\n"));
}

#[test]
fn grep_and_glob_skip_what_git_ignores() {
    let fixture = Fixture::new(Mode::Ask);
    let files = [".gitignore", ".git/config", "build/b.rs", "src/a.rs", "src/deep/b.rs", ".ci/run"];
    files.iter().for_each(|file| fixture.scratch.write(file, "build\r\nNeedle\r\n"));
    let greps = [
        json!({"pattern": "Needle$", "glob": "!.gitignore"}),
        json!({"pattern": "needle", "-i": true, "-B": 1, "path": "src/a.rs"}),
        json!({"pattern": "e", "glob": "*.rs", "output_mode": "files_with_matches"}),
        json!({"pattern": "nowhere"}),
    ];
    assert_eq!(
        texts(&fixture, "Grep", &greps),
        [
            ".ci/run:2:Needle\nsrc/a.rs:2:Needle\nsrc/deep/b.rs:2:Needle",
            "src/a.rs-1-build\nsrc/a.rs:2:Needle",
            "src/a.rs\nsrc/deep/b.rs",
            "No matches."
        ]
    );
    let globs = ["**/*.rs", "src/*.rs", "build/*"].map(|pattern| json!({"pattern": pattern}));
    assert_eq!(
        texts(&fixture, "Glob", &globs),
        ["src/a.rs\nsrc/deep/b.rs", "src/a.rs", "build/b.rs"]
    );
}

#[test]
fn ignore_rules_above_the_repository_hide_nothing() {
    let fixture = Fixture::new(Mode::Ask);
    fixture.scratch.sh("git init -q . && echo '*' > ../.gitignore && echo needle > a");
    assert_eq!(texts(&fixture, "Grep", &[json!({"pattern": "needle"})]), ["a:1:needle"]);
}

#[test]
fn globs_find_what_a_model_means_by_them() {
    let fixture = Fixture::new(Mode::Ask);
    ["app/[id]/a.ts", "app/b.rs"].iter().for_each(|file| fixture.scratch.write(file, "x"));
    symlink("b.rs", fixture.scratch.path("app/link")).unwrap();
    let globs = ["app/*", "app/[id]/*.ts"].map(|pattern| json!({"pattern": pattern}));
    assert_eq!(texts(&fixture, "Glob", &globs), ["app/[id]/\napp/b.rs\napp/link", "app/[id]/a.ts"]);
    let greps = ["app/*.rs", "*.rs,*.ts", "!app/*.rs", "[id]/"]
        .map(|glob| json!({"pattern": "x", "path": "app", "glob": glob}));
    let (a, b) = ("app/[id]/a.ts:1:x", "app/b.rs:1:x");
    assert_eq!(texts(&fixture, "Grep", &greps), [b, &format!("{a}\n{b}"), a, a]);
}

#[test]
fn bash_reports_output_exit_codes_and_timeouts() {
    let slow = Reply::call("Bash", json!({"command": "sleep 600", "timeout": 50}));
    let calls = [bash(r"printf '\033[31mred\n'; cat"), bash("echo a; echo b >&2; exit 3"), slow];
    let results = Fixture::new(Mode::Auto).results(calls);
    assert_eq!(results[0].text, "red");
    assert_fails(&results[1], "a\nb\n[It exited with code 3.]");
    assert_fails(&results[2], "stopped after 50 ms");
}

#[test]
fn no_tool_reads_credentials_or_writes_outside_the_project() {
    let fixture = Fixture::new(Mode::Auto);
    let home = fixture.scratch.home();
    fixture.write_at_home(".ssh/id_test", "PRIVATE");
    fixture.write_at_home(".netrc", "PRIVATE");
    fixture.write_at_home(".ap/config.toml", "PRIVATE");
    symlink(home.join(".ssh/id_test"), fixture.scratch.path("key")).unwrap();
    symlink(home.join(".ssh/id_test"), fixture.scratch.path("AGENTS.md")).unwrap();
    fixture.scratch.sh("mkdir -p .agents/skills/a; ln -s ~/.netrc .agents/skills/a/SKILL.md");
    symlink(home.join("escaped"), fixture.scratch.path("dangling")).unwrap();
    symlink(&home, fixture.scratch.path("out")).unwrap();
    let server = then_done([
        read("~/.ssh/id_test"),
        read("key"),
        read("~/.ap/config.toml"),
        bash("cat key"),
        write("../home/escaped", "x"),
        write("dangling", "x"),
        write("out/escaped", "x"),
        bash("echo x > out/escaped"),
        Reply::call("Grep", json!({"pattern": "PRIV", "path": "~"})),
    ]);
    fixture.run(&server, "Go.").unwrap();
    let results = last_results(&server);
    assert!(results[..8].iter().all(|result| result.is_error), "{results:#?}");
    assert!(!server.requests().last().unwrap().mentions("PRIVATE"));
    assert!(!home.join("escaped").exists());
}

#[test]
fn the_api_key_reaches_neither_commands_nor_the_model() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("notes", format!("key: {KEY}"));
    let results = fixture.results([bash("env > seen"), read("notes"), read("/proc/self/environ")]);
    assert!(
        fixture.scratch.read("seen").contains("HOME=")
            && !fixture.scratch.read("seen").contains(KEY)
    );
    assert_eq!(results[1].text, "1\tkey: [API key]\n");
    assert_fails(&results[2], "hidden");
}

#[test]
fn a_reader_changes_nothing_even_through_the_shell() {
    let mut fixture = Fixture::new(Mode::Auto);
    fixture.duty = Duty::Reader { system: "Review.".into() };
    let results = fixture.results([write("a", "x"), bash("touch a"), bash("echo $((1 + 1))")]);
    assert_fails(&results[0], "There is no tool Write");
    assert_fails(&results[1], "touch: ");
    assert_eq!(results[2].text, "2");
    assert!(!fixture.scratch.path("a").exists());
}

#[test]
fn a_cut_off_call_never_runs() {
    let fixture = Fixture::new(Mode::Auto);
    let server = then_done([write("a", "half of it").truncated()]);
    assert_eq!(fixture.run(&server, "Go.").unwrap(), done());
    assert!(server.requests()[1].last_text().contains("did not run"));

    let always = ModelServer::replying([write("a", "half of it").truncated()]);
    assert!(matches!(fixture.run(&always, "Go."), Err(Error::CutOff)));
    assert!(!fixture.scratch.path("a").exists());
}

#[test]
fn a_cut_off_answer_is_continued_and_joined() {
    let server = ModelServer::replying([Reply::text("{\"a\":").truncated(), Reply::text("1}")]);
    let outcome = Fixture::new(Mode::Auto).run(&server, "Go.").unwrap();
    assert_eq!(outcome, PromptOutcome::Answer("{\"a\":1}".into()));
}

#[test]
fn a_repeated_failure_is_refused_and_then_ends_the_work() {
    let fixture = Fixture::new(Mode::Auto);
    let server = ModelServer::replying([bash("echo ran >> count; false")]);
    assert!(matches!(fixture.run(&server, "Go."), Err(Error::Stuck(tool)) if tool == "Bash"));
    assert_eq!(fixture.scratch.read("count"), "ran\n".repeat(3));
}

#[test]
fn a_failing_command_may_run_again_after_each_edit() {
    let fixture = Fixture::new(Mode::Auto);
    let rounds = (0..7).flat_map(|n| [write("a", &n.to_string()), bash("cat a >> count; false")]);
    fixture.results(rounds);
    assert_eq!(fixture.scratch.read("count"), "0123456");
}

#[test]
fn the_turn_limit_and_a_refusal_are_errors() {
    let mut fixture = Fixture::new(Mode::Auto);
    fixture.max_turns = Some(2);
    let endless = ModelServer::replying([Reply::call("Glob", json!({"pattern": "*"}))]);
    assert!(matches!(fixture.run(&endless, "Go."), Err(Error::TurnLimit(2))));
    assert_eq!(endless.stats().requests, 2);
    let refusing = ModelServer::replying([Reply::text("No.").refused()]);
    assert!(matches!(fixture.run(&refusing, "Go."), Err(Error::Refused)));
}

#[test]
fn a_failed_edit_shows_the_nearest_match_unless_the_file_may_not_be_read() {
    let mut fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("a", "fn other() {}\n\nfn total(items) {\n\tsum(items) + tax\n}\n");
    let edits = [
        edit("fn total(items) {\n    sum(items) + tax\n}", "", false),
        edit("fn total(items) {\n\tsum(item) + taxes", "", false),
        edit("nothing of the kind", "", false),
        edit("fn ", "", false),
        edit("+ tax;", "", false),
    ];
    let results = fixture.results(edits.clone());
    let lines = ":\n3\tfn total(items) {\n4\t\tsum(items) + tax";
    assert_fails(
        &results[0],
        &format!("differs only in spaces, tabs or line breaks{lines}\n5\t}}"),
    );
    assert_fails(&results[1], &format!("first differs in line 4{lines}"));
    assert_fails(&results[2], "Read the file and copy it exactly");
    assert_fails(&results[3], "occurs 2 times, starting in lines 1, 3.");
    assert_fails(&results[4], "first differs in line 4");

    fixture.rules.ask.push("Read(a)".into());
    assert!(!fixture.result(edits[1].clone()).text.contains("tax"));
}

#[test]
fn grep_honours_every_argument_in_its_schema() {
    let fixture = Fixture::new(Mode::Ask);
    fixture.scratch.write("a.py", "def one(\n    x):\ndef two():\n");
    fixture.scratch.write("b.rs", "def three\n");
    let cases = [
        (json!({"pattern": "def", "type": "rust"}), "b.rs:1:def three"),
        (json!({"pattern": "def", "output_mode": "count"}), "a.py:2\nb.rs:1"),
        (json!({"pattern": "three", "-n": false}), "b.rs:def three"),
        (json!({"pattern": r"one\(.*?\)", "multiline": true}), "a.py:1:def one(\na.py:2:    x):"),
        (json!({"pattern": "x", "-C": 1, "-A": 0}), "a.py-1-def one(\na.py:2:    x):"),
        (
            json!({"pattern": "def", "head_limit": 1, "offset": 1}),
            "a.py:3:def two():\n[3 lines in all: go on with offset 2.]",
        ),
        (
            json!({"pattern": r"\(\n"}),
            "The pattern holds a line break. Set multiline to search across lines.",
        ),
    ];
    let (inputs, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(texts(&fixture, "Grep", &inputs), expected);
    let unknown = Reply::call("Grep", json!({"pattern": "def", "type": "klingon"}));
    assert_fails(&fixture.result(unknown), "There is no type klingon");
}

#[test]
fn a_call_with_an_unknown_argument_does_not_run() {
    let fixture = Fixture::new(Mode::Auto);
    let results = fixture.results([
        Reply::call("Bash", json!({"command": "touch a", "cwd": "sub"})),
        Reply::call("Bash", json!({"command": "touch b", "description": "Make b", "cwd": null})),
    ]);
    assert_fails(&results[0], "Bash has no argument cwd. It takes: command, timeout, run_in_");
    assert_eq!(fixture.scratch.sh("ls"), "b");
}

#[test]
fn a_failed_edit_finds_a_short_string_in_the_other_kind_of_quotes() {
    let fixture = Fixture::new(Mode::Auto);
    fixture.scratch.write("a", "start();\nreply(\"ok\");\n");
    assert_fails(&fixture.result(edit("'ok'", "", false)), "2\treply(\"ok\");");
}
