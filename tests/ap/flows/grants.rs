//! What jobs get without asking, and the one question for what they lack.

use ap_testkit::{Scratch, Stage};
use serde_json::json;

use crate::support::*;

const TOUCH: &str = "touch ~/tool/new";

fn with_a_tool_at_home() -> Stage {
    let ap = codebase();
    ap.write(ap.home().join("tool/old"), "");
    ap
}

fn approve_and_finish(ap: &Stage) {
    ap.ap(&["interact", "--approve"]).exits(0);
    ap.ap(&["resume"]).exits(0);
    assert_eq!(
        (ap.task("a")["attempts"].clone(), ap.prompts("implementer", "a").len()),
        (json!(1), 1)
    );
}

#[test]
fn a_tool_that_nobody_has_listed_needs_no_question() {
    let ap = codebase();
    let tool = "mkdir -p ~/.tool ~/.cache/tool && touch ~/.tool/x ~/.cache/tool/x";
    ap.implementer("a", &format!("{tool} && as_usual"));
    ap.run_plan(&gated("a", tool), &[]).exits(0);
    assert!(!ap.home().join(".tool").exists() && !ap.home().join(".cache/tool").exists());
}

#[test]
fn a_refusal_anywhere_is_one_question_whose_answer_grants_the_path() {
    for place in ["setup", "gates", "final_gates", "check", "hook"] {
        let (ap, mut plan) = (with_a_tool_at_home(), gated("a", "true"));
        match place {
            "check" => plan["tasks"][0]["checks"] = json!([TOUCH]),
            "hook" => drop(ap.script(".git/hooks/pre-commit", TOUCH)),
            list => plan[list] = json!([TOUCH]),
        }
        ap.run_plan(&plan, &[]).exits(3);
        assert_has(&ap.question(), &format!("anything in {:?}", ap.home().join("tool")));
        assert_lacks(&ap.question(), "undoes the sandbox");
        assert!(!ap.home().join("tool/new").exists(), "{place}");
        approve_and_finish(&ap);
    }
}

#[test]
fn a_grant_makes_its_path_and_holds_for_the_next_run() {
    let ap = codebase();
    let gate = format!("echo >>{}", ap.root().join("data/tool/log").display());
    let gate = format!("mkdir -p {} && {gate}", ap.root().join("data/tool").display());
    ap.run_plan(&gated("a", &gate), &[]).exits(3);
    approve_and_finish(&ap);
    ap.run_plan(&gated("b", &gate), &[]).exits(0);
}

#[test]
fn a_grant_that_undoes_the_sandbox_says_so_and_can_be_withheld() {
    let ap = codebase();
    ap.write(ap.home().join(".aws/credentials"), "made up");
    ap.run_plan(&gated("a", "cat ~/.aws/credentials"), &[]).exits(3);
    assert_has(&ap.question(), "undoes the sandbox: jobs could send the credentials");

    ap.ap(&["interact", "--skip"]).exits(0);
    ap.ap(&["resume"]).exits(3);
    assert_has(&ap.question(), "Without any task's change");
}

#[test]
fn an_ignored_file_that_a_gate_needs_is_copied_on_approval_and_its_secret_never_lands() {
    for (file, gate) in
        [("config/local.ini", "cat config/local.ini >/dev/null"), (".env", "sh needs.sh")]
    {
        let files = [(".gitignore", ".env\nlocal.ini\n"), ("needs.sh", "test -s .env\n")];
        let ap = on(Scratch::repo_with(&files));
        ap.write(file, "DB_PASSWORD=k9x2m7-made-up-value\n");
        ap.configure("limits.attempts = 1")
            .implementer("a", &format!("cp {file} a.txt; finish done"));
        ap.run_plan(&gated("a", gate), &[]).exits(3);
        assert_has(&ap.question(), &format!("have a copy of {file:?}"));

        ap.ap(&["interact", "--approve"]).exits(0);
        ap.ap(&["resume"]).exits(3);
        assert_has(&ap.question(), "a.txt");
        assert_lacks(&ap.question(), "k9x2m7");
    }
}

#[test]
fn a_workspace_has_the_checkouts_refs_and_neighbours() {
    let ap = codebase();
    ap.sh("git tag -am one v1; git update-ref refs/remotes/origin/old HEAD; git pack-refs --all
           git update-ref refs/remotes/origin/main HEAD; git branch release
           git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
           mkdir ../common; echo shared >../common/lib");
    let gate = "git describe | grep ^v1 && git log origin/main origin/old origin/HEAD release -- \
                && git fsck && grep shared ../common/lib && ! touch ../common/lib";
    ap.run_plan(&gated("a", gate), &[]).exits(0);
}

#[test]
fn instructions_that_git_ignores_reach_every_agent_and_do_not_land() {
    let ignores = "CLAUDE*.md\nprivate/\n";
    let ap = on(Scratch::repo_with(&[(".gitignore", ignores), ("api/main.c", "")]));
    ap.write("CLAUDE.md", "HOUSE-RULE, @private/style.md and @private/keys.json\n");
    for (file, text) in [
        ("CLAUDE.local.md", "LOCAL-RULE"),
        ("private/style.md", "STYLE-RULE"),
        ("private/keys.json", "NOT-PROSE"),
        ("api/CLAUDE.md", "API-RULE"),
    ] {
        ap.write(file, text);
    }
    ap.implementer("a", "grep API-RULE api/CLAUDE.md && : >.gitignore && as_usual");

    ap.run_plan(&plan("a"), &[]).exits(0);

    for role in ["implementer", "reviewer"] {
        let prompt = &ap.prompts(role, "a")[0];
        ["HOUSE-RULE", "LOCAL-RULE", "STYLE-RULE"].iter().for_each(|it| assert_has(prompt, it));
        assert_lacks(prompt, "NOT-PROSE");
    }
    assert_lacks(&ap.git(&["log", "--branches", "--name-only"]), ".md");
}
