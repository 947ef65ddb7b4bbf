//! Whatever passes a gate is what a fresh clone would get.

use ap_testkit::{Scratch, Stage};
use serde_json::json;

use super::is_reachable;
use crate::support::*;

fn ignoring(patterns: &str) -> Stage {
    on(Scratch::repo_with(&[(".gitignore", patterns)]))
}

#[test]
fn an_ignored_file_that_the_change_needs_sends_it_back_and_is_kept() {
    let ap = ignoring("lib/\n");
    let first = "mkdir lib; echo ': needed' >lib/util.sh; echo '. lib/util.sh' >main.sh";
    ap.implementer("a", &format!("if [ $CALL = 1 ]; then {first}; else echo : >main.sh; fi"));
    ap.run_plan(&gated("a", "test ! -e main.sh || sh main.sh"), &[]).exits(0);

    assert_has(
        &ap.prompts("implementer", "a")[1],
        "a fresh clone would not have them: lib/util.sh",
    );
    assert!(is_reachable(&ap, ": needed"));
}

#[test]
fn what_a_judge_leaves_in_an_ignored_folder_passes_no_later_gate() {
    let ap = ignoring("lib/\n");
    ap.reviewer("a", "mkdir lib; touch lib/util; pass");
    ap.run_plan(&gated("a b:a", "test ! -e lib/util"), &["--jobs", "1"]).exits(0);
    assert_eq!(ap.calls_to("implementer", "*").len(), 2);
}

#[test]
fn a_package_that_was_not_declared_is_gone_while_build_caches_stay_warm() {
    let ap = ignoring("node_modules/\ntarget/\n");
    let mut plan = gated("a", "test ! -e main.sh || { sh main.sh && test -e target/warm; }");
    plan["setup"] = json!(["mkdir -p node_modules && touch node_modules/declared"]);
    let first = "mkdir target; touch target/warm node_modules/extra; echo 'cat node_modules/extra' >main.sh";
    let second = "echo 'cat node_modules/declared' >main.sh";
    ap.implementer("a", &format!("if [ $CALL = 1 ]; then {first}; else {second}; fi"));
    ap.run_plan(&plan, &["--jobs", "1"]).exits(0);
    assert_eq!(ap.on_branch("main.sh"), "cat node_modules/declared");
}

#[test]
fn what_a_gate_or_a_hook_rewrites_lands_at_no_attempt() {
    let format = "! grep -qs untidy a.txt || { echo tidy >a.txt; exit $1; }";
    for by_hook in [false, true] {
        let ap = on(Scratch::repo_with(&[("format.sh", format)]));
        if by_hook {
            ap.script(".git/hooks/pre-commit", "sh format.sh 1");
        }
        ap.implementer("a", "echo untidy >a.txt");
        ap.run_plan(&gated("a", if by_hook { "true" } else { "sh format.sh 0" }), &[]).exits(0);

        assert_eq!((ap.on_branch("a.txt"), &ap.task("a")["attempts"]), ("tidy".into(), &json!(1)));
        assert_has(&ap.prompts("reviewer", "a")[0], "+tidy");
    }
}

#[test]
fn a_gate_that_never_stops_rewriting_sends_the_task_back() {
    let ap = repo();
    ap.configure("limits.attempts = 1");
    ap.run_plan(&gated("a", "echo more >>a.txt"), &[]).exits(3);
    assert_has(&ap.question(), "every time that it runs");
}

#[test]
fn an_edit_inside_a_submodule_sends_the_task_back_and_is_kept() {
    let ap = repo();
    ap.sh("git init -q ../inner && cd ../inner && echo old >file && git add . && git commit -qm Begin");
    ap.sh("git -c protocol.file.allow=always submodule -q add ../inner vendor && git commit -qm Vendor");
    ap.implementer("a", "work; [ $CALL != 1 ] || echo 'my edit' >vendor/file");
    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_has(&ap.prompts("implementer", "a")[1], "vendor/file: it is inside a submodule");
    assert!(is_reachable(&ap, "my edit"));
}

#[test]
fn the_agents_git_has_the_users_filters() {
    let ap = repo();
    ap.sh(
        "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'",
    );
    ap.sh("echo 'secret filter=rot' >.gitattributes; echo plain >secret; git add .; git commit -qm Add");
    ap.implementer("a", "touch secret; git status -s >$TMPDIR/status; rm secret; git restore secret; cat $TMPDIR/status secret >a.txt");
    ap.run_plan(&plan("a"), &["--merge"]).exits(0);
    assert_eq!([ap.read("a.txt"), ap.read("secret")], ["plain\n", "plain\n"]);
}

#[test]
fn a_gate_that_asks_git_finds_the_tasks_files_committed() {
    let ap = codebase();
    let gate = "[ -z \"$(git status --porcelain)\" ] && ! git grep -q WRONG";
    ap.implementer("a", "echo more >>README.md; [ $CALL = 1 ] && echo WRONG >a.txt || work");

    ap.run_plan(&gated("a", gate), &[]).exits(0);

    assert_eq!((ap.calls_to("implementer", "a").len(), ap.calls_to("reviewer", "a").len()), (2, 1));
    assert_eq!(ap.on_branch("a.txt").trim(), "a");
}
