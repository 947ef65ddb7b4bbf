//! A project's commands are found, mended, remembered and shared.

use ap_testkit::{Scratch, Stage};
use serde_json::{Value, json};

use super::{answer, prints};
use crate::support::*;

/// Its suite passes only once `install.sh` has run, and nothing in it can be detected.
fn project() -> Stage {
    on(Scratch::repo_with(&[
        (".gitignore", "installed\n"),
        (".github/workflows/ci.yml", "run: sh install.sh && sh suite.sh\n"),
        ("install.sh", "touch installed\n"),
        ("suite.sh", "test -e installed || ! echo nothing is installed\n"),
        ("src/test/SumTest.java", ""),
    ]))
}

fn right_commands() -> Value {
    json!({"reason": "CI does so.", "setup": ["sh install.sh"], "gates": ["sh suite.sh"]})
}

fn answers_in_turn(ap: &Stage, first: &Value, later: &Value) {
    ap.architect(&format!("if [ $CALL = 1 ]; then {}else {}fi", prints(first), prints(later)));
}

#[test]
fn a_failing_gate_goes_back_with_its_log_and_the_change_is_approved_and_reported() {
    let ap = project();
    answers_in_turn(&ap, &gated("a", "sh suite.sh"), &right_commands());
    ap.ap(&["setup", "Write a"]).exits(3);
    assert_has(&ap.prompts("architect", "")[0], "`.github/workflows/ci.yml`");

    answer(&ap, &["--approve"]).exits(3);
    assert_has(&ap.prompts("architect", "")[1], "nothing is installed");
    assert_has(&ap.question(), "`setup` from none to `sh install.sh`. CI does so");
    assert!(ap.calls_to("implementer", "*").is_empty());

    answer(&ap, &["--approve"]).exits(0);
    ap.ap(&["report"]).says("Commands that the Architect changed").says("passed its gates");
}

#[test]
fn a_failing_setup_and_a_failing_final_gate_are_mended_too() {
    for (key, wrong) in [("setup", "echo no such extra; exit 1"), ("final_gates", "false")] {
        let ap = project();
        let (mut first, mut mended) = (right_commands(), right_commands());
        (first[key], first["tasks"]) = (json!([wrong]), plan("a")["tasks"].clone());
        mended["final_gates"] = json!(["test -e suite.sh"]);
        answers_in_turn(&ap, &first, &mended);

        ap.ap(&["setup", "--yes", "Write a"]).exits(0).says("The Architect changed");

        assert_has(&ap.prompts("architect", "")[1], &format!("`{wrong}` failed"));
        assert_eq!(ap.state()["brief"][key], mended[key]);
    }
}

#[test]
fn commands_are_learned_without_a_plan_remembered_and_shared_through_a_committed_file() {
    let ap = project();
    ap.architect(&prints(&right_commands()));
    let run = |goal: &str| {
        ap.ap(&["setup", "--yes", "--no-plan", goal]).exits(0);
        assert_eq!(ap.state()["brief"]["gates"], json!(["sh suite.sh"]));
        assert_eq!(ap.calls_to("architect", "*").len(), 1);
    };
    run("First");
    run("Second");
    assert_eq!(ap.git(&["status", "--porcelain"]), "");

    let shared = ap.ap(&["plan", "commands"]).exits(0).stdout;
    ap.write("ap-commands.toml", shared);
    ap.commit("Share the commands");
    std::fs::remove_file(ap.path(".ap/commands.json")).unwrap();
    run("Third");

    ap.write("ap-commands.toml", "gates = []\ngate = ['x']\n");
    ap.ap(&["setup", "Fourth"]).exits(2).says("ap-commands.toml").says("unknown key \"gate\"");
}

#[test]
fn a_retry_takes_in_a_fix_that_the_user_commits_on_their_own_branch() {
    for how in [&["commit", "-qam", "Mend"], &["commit", "-qa", "--amend"]] {
        let mut ap = project();
        ap.set_env("GIT_EDITOR", ":");
        ap.write("install.sh", "exit 1\n");
        ap.commit("Break the installation");
        ap.configure("setup = ['sh install.sh']");
        ap.run_plan(&gated("a", "sh suite.sh"), &[]).exits(3);
        assert_has(&ap.question(), "what you commit to main");

        ap.write("install.sh", "touch installed # mended\n");
        ap.git(how);
        answer(&ap, &["--retry"]).exits(0);

        assert_eq!(ap.git(&["rev-parse", "ap/story^"]), ap.git(&["rev-parse", "main"]));
        assert!(ap.calls_to("architect", "*").is_empty());
    }
}

#[test]
fn a_retry_takes_in_a_setup_that_the_user_has_configured_since() {
    let ap = project();
    ap.configure("setup = ['false']");
    ap.run_plan(&gated("a", "sh suite.sh"), &[]).exits(3);
    ap.configure("setup = ['sh install.sh']");
    answer(&ap, &["--retry"]).exits(0);
}

#[test]
fn a_hook_that_fails_on_the_starting_commit_is_one_question_and_costs_no_attempt() {
    for (name, script) in [("pre-commit", "exit 1"), ("commit-msg", "no-such-linter")] {
        let ap = codebase();
        ap.script(format!(".git/hooks/{name}"), script);
        ap.run_plan(&plan("a"), &[]).exits(3);
        assert_has(&ap.question(), "it would refuse every commit");
        assert!(ap.calls_to("implementer", "*").is_empty());

        answer(&ap, &["--approve"]).exits(0);
        assert_eq!(ap.task("a")["attempts"], 1);
        ap.ap(&["report"]).says(&format!("`{name} hook` already failed"));
    }
}

#[test]
fn a_virtual_environment_that_git_ignores_only_in_part_stays_whole() {
    let ap = on(Scratch::repo_with(&[(".gitignore", "lib/\n"), ("a.py", "")]));
    let install =
        "test -d .venv/lib || { mkdir -p .venv/lib && cd .venv && touch lib/x pyvenv.cfg tool; }";
    ap.configure(&format!("setup = ['{install}']"));
    ap.run_plan(&gated("a", "cat .venv/tool"), &[]).exits(0);
    assert_eq!(ap.branch_files(), [".gitignore", "a.py", "a.txt"]);
}
