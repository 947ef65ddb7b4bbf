//! Real projects get their `setup` and their gates with no configuration, and confined.

use std::path::Path;

use ap_testkit::{Scratch, Stage};
use serde_json::json;

use crate::support::{assert_has, on, plan};

/// The first attempt changes `file` so that the project's own test fails, and the second mends it.
#[track_caller]
fn catches_a_wrong_answer(ap: &Stage, file: &str, failure: &str) {
    let change = format!("git show HEAD:{file} | sed s/42/41/ >{file}");
    let mend = format!("git checkout -q {file}; work");
    ap.implementer("a", &format!("if [ $CALL = 1 ]; then {change}; else {mend}; fi"));

    ap.run_plan(&plan("a"), &["--no-review"]).exits(0).never_says("already fails");

    assert_has(&ap.prompts("implementer", "a")[1], failure);
    assert_eq!(ap.git(&["diff", "--name-only", "main", "ap/story"]), "a.txt");
}

#[test]
fn a_cargo_project() {
    let mut ap = on(Scratch::repo_with(&[
        (".gitignore", "target/\n"),
        (
            "Cargo.toml",
            "[package]\nname = 'tiny'\nedition = '2021'\n[lib]\ntest = false\ndoctest = false\n",
        ),
        ("src/lib.rs", "pub const ANSWER: u8 = 42;\n"),
        ("tests/answer.rs", "#[test]\nfn answers() { assert_eq!(tiny::ANSWER, 6 * 7); }\n"),
    ]));
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let path = format!("{}:{}:/usr/bin:/bin", ap.bin().display(), toolchain.display());
    ap.set_env("PATH", path);
    ap.sh("cargo generate-lockfile --offline --quiet");
    ap.commit("Lock");

    catches_a_wrong_answer(&ap, "src/lib.rs", "left: 41");

    assert_eq!(ap.state()["brief"]["gates"], json!(["cargo test"]));
}

#[test]
fn an_npm_project() {
    let scripts = json!({"test": "node test.js", "lint": "node --check answer.js"});
    let lock = json!({"name": "tiny", "lockfileVersion": 3, "packages": {"": {"name": "tiny"}}});
    let ap = on(Scratch::repo_with(&[
        (".gitignore", "node_modules/\n"),
        (".npmrc", "offline=true\naudit=false\nupdate-notifier=false\n"),
        ("package.json", &json!({"name": "tiny", "scripts": scripts}).to_string()),
        ("package-lock.json", &lock.to_string()),
        ("answer.js", "module.exports = 42;\n"),
        ("test.js", "require('assert').strictEqual(require('./answer'), 6 * 7);\n"),
    ]));
    ap.link_program("node");
    ap.link_program("npm");

    catches_a_wrong_answer(&ap, "answer.js", "41 !== 42");

    let brief = &ap.state()["brief"];
    assert_has(brief["setup"][0].as_str().unwrap(), "npm ci");
    assert_eq!(brief["gates"], json!(["npm test"]));
    assert_eq!(brief["final_gates"], json!(["npm run lint"]));
}

fn make_project() -> Stage {
    let makefile =
        "test:\n\t@echo got `cat answer`\n\t@grep -q 42 answer\nlint:\n\t@test -s answer\n";
    let ap = on(Scratch::repo_with(&[("Makefile", makefile), ("answer", "42\n")]));
    ap.link_program("make");
    ap
}

#[test]
fn a_make_project() {
    let ap = make_project();

    catches_a_wrong_answer(&ap, "answer", "got 41");

    assert_eq!(ap.state()["brief"]["final_gates"], json!(["make lint"]));
}

#[test]
fn the_architect_is_told_what_was_detected_and_the_users_gate_overrides_both() {
    let ap = make_project();
    let mut plan = plan("a");
    plan["gates"] = json!(["echo planned"]);

    ap.architect_plans(&plan).ap(&["setup", "--gate", "echo mine", "Write a"]).exits(3);

    assert_has(&ap.prompts("architect", "")[0], "`make lint`");
    assert_eq!(ap.state()["brief"]["gates"], json!(["echo mine"]));
}
