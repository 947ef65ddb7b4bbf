//! `ap adopt` surveys a codebase, and keeps its notes up to date.

use ap_testkit::{Scratch, Stage, wait_until};

use super::answer;
use crate::support::{assert_has, assert_lacks, gated, on};

const NOTES: &str = ".ap/context/architecture.md";

/// Its Surveyors write "Notes on ASPECT as of SUBJECT.", after the commit that they see.
fn codebase() -> Stage {
    let ap = on(Scratch::repo_with(&[("src/old.c", ""), ("src/other.c", "")]));
    ap.surveyor(
        "hold survey
         echo \"Notes on $(sed -n 's/^# Your aspect: //p' $PROMPT) as of $(git log -1 --format=%s).\"",
    );
    ap
}

#[test]
fn surveyors_read_side_by_side_and_everyone_gets_their_notes() {
    let ap = codebase();
    ap.architect_plans(&gated("a", "true"));

    let run = ap.spawn(&["adopt", "--yes", "Add the word a"]);
    wait_until("four Surveyors are at work", || ap.calls().len() == 4);
    ap.release("survey");
    run.wait().exits(0);

    let surveys = ap.prompts("surveyor", "");
    assert_eq!(surveys.iter().filter(|prompt| prompt.contains("Add the word a")).count(), 1);
    for aspect in ["Structure", "Conventions", "Build and tests", "The area of the goal"] {
        let note = format!("Notes on {aspect} as of Start.");
        assert_has(&ap.read(NOTES), &note);
        ap.calls()[4..].iter().for_each(|call| assert_has(&call.prompt, &note));
    }
    assert_eq!(ap.landed(), ["a"]);
}

#[test]
fn without_a_goal_it_only_surveys_and_with_no_change_not_even_that() {
    let ap = codebase();
    ap.release("survey");

    ap.ap(&["adopt"]).exits(0).says(NOTES);
    ap.ap(&["adopt"]).exits(0);

    assert!(ap.calls().iter().map(|call| &call.role).eq(["surveyor"; 3]));
    assert_eq!(ap.git(&["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(ap.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_second_adopt_reads_only_what_changed_and_keeps_the_users_edits() {
    let ap = codebase();
    ap.release("survey");
    ap.ap(&["adopt"]).exits(0);
    let edited = ap.read(NOTES).replace("## Conventions\n", "## Conventions\n\nTabs, always.\n");
    ap.write(NOTES, edited + "\n## Mine\n\nNever touch billing.\n");
    ap.write("src/new.c", "");
    ap.commit("Later");

    ap.ap(&["adopt"]).exits(0);

    for prompt in &ap.prompts("surveyor", "")[3..] {
        assert_has(prompt, "as of Start.");
        assert_has(prompt, "src/new.c");
        assert_lacks(prompt, "src/old.c");
    }
    let notes = ap.read(NOTES);
    assert_has(&notes, "Tabs, always.");
    assert_has(&notes, "Never touch billing.");
    assert_eq!(notes.matches("as of Later.").count(), 3);
    assert_lacks(&notes, "as of Start.");
}

#[test]
fn a_survey_that_keeps_failing_can_be_skipped() {
    let ap = codebase();
    ap.surveyor("grep -q 'aspect: Conventions' $PROMPT || as_usual");
    ap.architect_plans(&gated("a", "true"));

    ap.ap(&["adopt", "--yes", "Add the word a"]).exits(3);

    assert_has(&ap.question(), "Conventions");
    answer(&ap, &["--skip"]).exits(0);
}

#[test]
fn changes_elsewhere_in_a_monorepo_need_no_new_survey() {
    let ap = codebase();
    ap.release("survey");
    ap.ap(&["-C", "src", "adopt"]).exits(0);
    ap.write("docs/guide.md", "");
    ap.commit("Later");

    ap.ap(&["-C", "src", "adopt"]).exits(0);

    assert_eq!(ap.calls().len(), 3);
}

#[test]
fn the_surveys_extra_workspaces_do_not_make_a_chain_of_tasks_build_again() {
    let ap = on(Scratch::repo_with(&[(".gitignore", "target/\n")]));
    ap.surveyor("hold survey; echo Notes");
    let builds = ap.control().join("builds");
    let gate =
        format!("test -d target || {{ mkdir target; echo built >> '{}'; }}", builds.display());
    ap.architect_plans(&gated("a b:a c:b", &gate));

    let run = ap.spawn(&["adopt", "--yes", "--no-review", "Add three words"]);
    wait_until("four Surveyors are at work", || ap.calls().len() == 4);
    ap.release("survey");
    run.wait().exits(0);

    assert_eq!(ap.read(builds), "built\n");
}
