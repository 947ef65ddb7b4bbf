//! Tasks that start on a dependency which is still in review.

use crate::support::*;

/// `a`'s first review waits until `b` has been written, and then ends with `verdict`.
fn first_review_of_a(verdict: &str) -> ap_testkit::Stage {
    let ap = repo();
    ap.implementer("a", r#"echo "a $CALL" >a.txt; finish Done"#);
    ap.reviewer(
        "a",
        &format!(r#"if [ "$CALL" = 1 ]; then hold b-written; {verdict}; else pass; fi"#),
    );
    ap.reviewer("b", "release b-written; pass");
    ap
}

#[test]
fn a_dependent_gets_the_unreviewed_files_and_lands_on_the_mended_ones() {
    let ap = first_review_of_a("revise 'It leaks.'");
    ap.implementer("b", "cp a.txt b.txt; finish Done");
    ap.run_plan(&gated("a b:a", "true"), &[]).exits(0);

    assert_eq!(ap.landed(), ["a", "b"]);
    assert_eq!([ap.on_branch("a.txt"), ap.on_branch("b.txt")], ["a 2", "a 1"]);
    assert_eq!(ap.calls_to("implementer", "b").len(), 1);
    assert_lacks(&ap.prompts("reviewer", "b")[0], "diff --git a/a.txt");
}

#[test]
fn a_dependent_that_the_mend_breaks_is_carried_over_at_no_attempt() {
    let ap = first_review_of_a("revise 'It leaks.'");
    ap.implementer("b", r#"cp a.txt b.txt; echo "$CALL" >>calls.txt; finish Done"#);
    ap.run_plan(&gated("a b:a", "! [ -e b.txt ] || cmp a.txt b.txt"), &[]).exits(0);

    assert_eq!([ap.on_branch("b.txt"), ap.on_branch("calls.txt")], ["a 2", "1\n2"]);
    assert_eq!(ap.task("b")["attempts"], 1);
}

#[test]
fn nothing_of_a_redone_dependency_lands_with_the_work_that_was_built_on_it() {
    let ap = first_review_of_a("redo 'Wrong approach.'");
    ap.implementer("a", r#"echo a >"approach-$CALL.txt"; finish Done"#);
    ap.run_plan(&plan("a b:a"), &[]).exits(0);

    assert_eq!(ap.branch_files(), ["README.md", "approach-2.txt", "b.txt"]);
    assert_eq!(ap.task("b")["attempts"], 1);
    assert_has(&ap.prompts("implementer", "b")[1], "was replaced");
}
