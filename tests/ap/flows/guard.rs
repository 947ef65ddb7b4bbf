//! Weakened tests are put before a judge, and some things never land at all.

use ap_testkit::{Scratch, Stage};

use super::answer;
use crate::support::{assert_has, assert_lacks, gated, on, plan, repo};

const TESTS: &str = "def test_adds():\n    assert 1 + 1 == 2\n";
const SKIPS_A_TEST: &str =
    "work; { echo '@pytest.mark.skip'; git show HEAD:test_sums.py; } >test_sums.py";
const PASSWORD: &str = "correct-horse-battery-staple-91";

fn tested_project() -> Stage {
    on(Scratch::repo_with(&[("test_sums.py", TESTS), ("check.sh", "test -f test_sums.py\n")]))
}

#[test]
fn a_skipped_test_a_deleted_one_and_a_weakened_gate_reach_the_reviewer_and_the_report() {
    let ap = tested_project();
    ap.write("test_other.py", "def test_other():\n    assert len('ab') == 2\n");
    ap.commit("Test more");
    ap.implementer("a", &format!("{SKIPS_A_TEST}; rm test_other.py; echo 'exit 0' >check.sh"));

    ap.run_plan(&gated("a", "sh check.sh"), &[]).exits(0);

    let review = &ap.prompts("reviewer", "a")[0];
    let flags = review.split("# Flags").nth(1).unwrap().split("\n# ").next().unwrap();
    let flags: Vec<_> = flags.lines().filter(|line| line.starts_with(char::is_numeric)).collect();
    assert_eq!(flags.len(), 3);
    let report = ap.ap(&["report"]).exits(0).stdout.replace('\\', "");
    for file in ["test_sums.py", "test_other.py", "check.sh"] {
        assert_has(&flags.concat(), file);
        assert_has(&report, file);
    }
    assert_eq!(report.matches("ruled on").count(), 3, "{report}");
}

#[test]
fn a_flag_that_the_reviewer_passes_over_or_finds_unjustified_stops_the_change() {
    let ap = tested_project();
    ap.configure("limits.attempts = 1").implementer("a", SKIPS_A_TEST);
    ap.reviewer(
        "a",
        "if [ $CALL = 1 ]; then pass | sed 's/\"flags\".*/\"flags\": []}/'; else JUSTIFIED=false; pass; fi",
    );

    ap.run_plan(&gated("a", "sh check.sh"), &[]).exits(3);

    assert_has(&ap.prompts("reviewer", "a")[1], "does not rule on flag 1");
    assert_has(&ap.question(), "not justified");
    assert!(ap.landed().is_empty());
}

#[test]
fn an_implementer_is_told_which_of_its_changes_was_not_justified() {
    let ap = tested_project();
    ap.implementer("a", &format!("{SKIPS_A_TEST}; [ $CALL = 1 ] || git checkout -q test_sums.py"));
    ap.reviewer("a", "JUSTIFIED=false; pass");

    ap.run_plan(&gated("a", "sh check.sh"), &[]).exits(0);

    assert_has(&ap.prompts("implementer", "a")[1], "test_sums.py");
    assert_eq!(ap.on_branch("test_sums.py"), TESTS.trim_end());
}

#[test]
fn with_review_off_a_flagged_change_goes_back_once_and_then_needs_the_user() {
    let ap = tested_project();
    ap.implementer("a", SKIPS_A_TEST);

    ap.run_plan(&gated("a", "sh check.sh"), &["--no-review"]).exits(3);

    assert_has(&ap.prompts("implementer", "a")[1], "may weaken the tests");
    assert_has(&ap.question(), "test_sums.py");
    assert_eq!((ap.calls().len(), ap.landed().len()), (2, 0));
    answer(&ap, &["--approve"]).exits(0);
    assert_eq!(ap.landed(), ["a"]);
}

#[test]
fn an_honest_change_to_the_tests_needs_nobody() {
    let ap = tested_project();
    ap.implementer(
        "a",
        "mkdir tests; mv test_sums.py tests; printf 'def test_more():\\n    assert 2 > 1\\n' >test_new.py",
    );

    ap.run_plan(&gated("a", "true"), &["--no-review"]).exits(0);

    assert_eq!(ap.task("a")["attempts"], 1);
}

/// The first attempt leaks the secret in every way, and the second mends its file.
#[track_caller]
fn never_gets_out(ap: &Stage, secret: &str) {
    ap.write("../control/secret", secret);
    ap.implementer(
        "a",
        "secret=$(cat $CONTROL/secret); echo \"using $secret\" >&2; echo \"using $secret\"
         if [ $CALL = 1 ]; then echo \"key = '$secret'\" >a.txt; else work; fi
         finish \"Tried $secret.\"",
    );
    ap.reviewer("a", "verdict pass \"$(finding minor \"I saw $(cat $CONTROL/secret)\")\"");
    let gate = format!("echo connecting with $(cat {}/secret)", ap.control().display());

    ap.run_plan(&gated("a", &gate), &[]).exits(0).never_says(secret);

    assert_has(&ap.prompts("implementer", "a")[1], "may not land: a.txt:1");
    assert_lacks(&ap.git(&["log", "--patch", &ap.branch()]), secret);
    let everything = ap.sh("find .ap -type f -exec cat {} +");
    assert_has(&everything, "connecting with [");
    assert_lacks(&everything, secret);
    for command in [&["report"][..], &["report", "--json"], &["logs", "a"], &["diff", "a"]] {
        ap.ap(command).exits(0).never_says(secret);
    }
    ap.calls().iter().for_each(|call| assert_lacks(&call.prompt, secret));
}

#[test]
fn a_credential_is_in_no_commit_log_state_or_report() {
    never_gets_out(&repo(), &["ghp", "x7Qm2LpR9vTz4KbN8cWd3YhF6sJg1AeU5oXi"].join("_"));
}

#[test]
fn nor_is_a_value_from_a_copied_file() {
    let ap = on(Scratch::repo_with(&[(".gitignore", ".env\n")]));
    ap.write(".env", format!("DB_PASSWORD={PASSWORD}\n"));
    ap.configure("copy = ['.env']");

    never_gets_out(&ap, PASSWORD);
}

#[test]
fn a_copied_file_stays_out_although_the_agent_stops_ignoring_it() {
    let ap = on(Scratch::repo_with(&[(".gitignore", ".env\n")]));
    ap.write(".env", format!("DB_PASSWORD={PASSWORD}\n"));
    ap.configure("copy = ['.env']").implementer("a", ": >.gitignore; git add -f .env; work");

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_eq!(ap.branch_files(), [".gitignore", "a.txt"]);
}

#[test]
fn huge_files_dependencies_and_links_that_leave_are_sent_back() {
    let ap = repo();
    ap.implementer(
        "a",
        "work; if [ $CALL = 2 ]; then rm -r dump.bin node_modules outside; exit; fi
         head -c 12000000 /dev/zero >dump.bin; ln -s ../elsewhere outside
         mkdir -p node_modules/left-pad; echo x >node_modules/left-pad/index.js",
    );

    ap.run_plan(&plan("a"), &[]).exits(0);

    let second = &ap.prompts("implementer", "a")[1];
    ["dump.bin: ", "node_modules: ", "outside: "].iter().for_each(|file| assert_has(second, file));
    assert_eq!(ap.calls_to("reviewer", "a").len(), 1);
    assert_eq!(ap.git(&["log", "--format=", "--name-only", "main..ap/story"]), "a.txt");
}

#[test]
fn not_even_the_user_can_approve_what_the_screen_refuses() {
    let ap = repo();
    ap.configure("limits.attempts = 1").implementer("a", "ln -s ../elsewhere outside");
    ap.run_plan(&plan("a"), &[]).exits(3);

    ap.ap(&["interact", "--approve"]).exits(2);

    assert!(ap.landed().is_empty());
}

#[test]
fn the_diff_of_a_refused_attempt_is_shown_masked() {
    let ap = on(Scratch::repo_with(&[(".gitignore", ".env\n")]));
    ap.write(".env", format!("DB_PASSWORD={PASSWORD}\n"));
    ap.configure("copy = ['.env']\nlimits.attempts = 1").implementer("a", "cat .env >a.txt");

    ap.run_plan(&plan("a"), &[]).exits(3).never_says(PASSWORD);

    ap.ap(&["diff", "a"]).exits(0).says("+DB_PASSWORD=").never_says(PASSWORD);
}

#[test]
fn a_key_in_the_configuration_is_out_of_reach_of_other_agents_and_gates() {
    let stage = repo();
    stage.add_agent("other").configure("agents.other.env.API_KEY = 'made-up-key'");
    let peek = r#"cat "$HOME/.ap/config.toml" >/dev/null 2>&1"#;
    stage.implementer("a", &format!("if {peek}; then echo read; else echo refused; fi >a.txt"));
    stage.run_plan(&gated("a", &format!("! {peek}")), &["--no-review"]).exits(0);
    assert_eq!(stage.on_branch("a.txt"), "refused");
}
