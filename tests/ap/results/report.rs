//! `ap report` and `.ap/summary.md`.

use ap_testkit::Scratch;
use serde_json::json;

use super::{completed, halfway};
use crate::support::{assert_has, assert_lacks, codebase, gated, on, plan, repo};

#[test]
fn the_summary_of_a_completed_run_holds_its_evidence() {
    let ap = codebase();
    ap.implementer(
        "a",
        r#"work; mkdir -p tests; echo 'test -e a.txt' >tests/a.sh
           echo '{"status": "done", "summary": "Wrote it.", "decisions": ["One word"], "concerns": ["No title"]}'"#,
    );
    ap.reviewer("a", r#"verdict pass "$(finding minor 'A short name')""#);
    ap.run_plan(&gated("a", "test ! -d tests || sh tests/a.sh"), &[]).exits(0);

    let summary = ap.read(".ap/summary.md");
    assert_eq!(ap.ap(&["report"]).exits(0).stdout, summary);
    for part in [
        "**Completed: 1 task. The result passed its gates, and the Auditor found the goal met.**",
        "- Cost: unknown",
        "- Files: `a.txt` (+1 -0), `tests/a.sh` (+1 -0)",
        "- Met: a.txt exists\n  - ",
        "failed, as it should",
        "- Decision: One word",
        "concern: No title",
        "A short name",
    ] {
        assert_has(&summary, part);
    }
    assert_lacks(&summary, "## Not checked");

    let report = ap.ap(&["report", "--json"]).exits(0).json();
    assert_eq!(report["tasks"][0]["commit"], ap.git(&["rev-parse", "ap/story"]));
    assert_eq!(report["spending"]["total"]["cost_usd"], json!(null));
    assert_eq!(report["spending"]["by_role"]["reviewer"]["agent_jobs"], 1);
}

#[test]
fn an_unfinished_run_has_a_report_but_no_summary_until_it_ends() {
    let ap = repo();
    let _run = halfway(&ap);
    ap.ap(&["report"]).exits(0).says("Running: 1 of 2 tasks").says("verification has not run");
    assert!(!ap.path(".ap/summary.md").exists());

    ap.ap(&["kill"]).exits(0);
    ap.ap(&["interact", "--abort"]);

    assert_has(&ap.read(".ap/summary.md"), "**Ended by you: 1 of 2 tasks completed.**");
}

#[test]
fn a_run_that_is_taken_up_again_loses_its_old_summary() {
    let ap = repo();
    ap.configure("on_failure = 'skip'\nlimits.attempts = 1").implementer("a", "finish Nothing");
    ap.run_plan(&plan("a"), &[]).exits(1);
    assert_has(
        &ap.read(".ap/summary.md"),
        "`a`: Failed after 1 attempt. Why the last was sent back: the agent said",
    );

    ap.implementer("a", "hold a; as_usual");
    ap.ap(&["interact", "--task", "a", "--retry"]).exits(0);
    assert!(!ap.path(".ap/summary.md").exists());

    ap.release("a");
    ap.ap(&["resume"]).exits(0);
    assert_has(&ap.read(".ap/summary.md"), "**Completed");
}

#[test]
fn an_earlier_run_can_still_be_read() {
    let ap = completed("first");
    let (id, summary) = (ap.status()["run"].clone(), ap.read(".ap/summary.md"));
    let id = id.as_str().unwrap();
    ap.run_plan(&plan("second"), &[]).exits(0);

    assert_eq!(ap.ap(&["report", "--list"]).exits(0).says(id).stdout.lines().count(), 2);
    assert_eq!(ap.ap(&["report", "--run", id]).exits(0).stdout, summary);
    ap.ap(&["diff", "--run", id]).exits(0).says("+first");
    ap.ap(&["logs", "first", "--run", id, "-f"]).exits(0).says("== review");
    ap.ap(&["report", "--run", ".."]).exits(2).says("ap report --list");
}

#[test]
fn a_secret_in_the_users_own_words_is_masked_too() {
    let ap = on(Scratch::repo_with(&[(".gitignore", ".env\n")]));
    ap.write(".env", "SHOP_TOKEN=k7Qw93hZp1Lx55\n");
    ap.configure("copy = ['.env']");
    let mut plan = gated("a", "true k7Qw93hZp1Lx55");
    plan["tasks"][0]["criteria"] = json!(["Sends k7Qw93hZp1Lx55"]);

    ap.run_plan(&plan, &["Log in with k7Qw93hZp1Lx55"]).exits(0);

    for text in [ap.read(".ap/summary.md"), ap.ap(&["report", "--json"]).stdout] {
        assert_has(&text, "[masked]");
        assert_lacks(&text, "k7Qw93hZp1Lx55");
    }
}
