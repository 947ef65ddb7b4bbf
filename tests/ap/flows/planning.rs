//! From a goal to an approved plan.

use ap_testkit::{Scratch, Stage};
use serde_json::{Value, json};

use super::{answer, prints};
use crate::support::{assert_has, assert_lacks, gated, on, plan, repo, task};

/// Sorted, since judges and Implementers start side by side.
fn roles(ap: &Stage) -> Vec<String> {
    let mut roles: Vec<String> = ap.calls().into_iter().map(|call| call.role).collect();
    roles.sort();
    roles
}

#[test]
fn a_goal_in_an_empty_folder_becomes_a_project_that_is_checked_out() {
    let ap = on(Scratch::empty());
    let mut plan = gated("base more:base", "sh check.sh");
    plan["architecture"] = json!("One file for each word.");
    ap.architect_plans(&plan).implementer("base", "work; echo 'test -f base.txt' >check.sh");

    ap.ap(&["setup", "--yes", "--jobs", "1", "Make a list of words"]).exits(0);

    assert_eq!(
        roles(&ap),
        ["architect", "auditor", "implementer", "implementer", "reviewer", "reviewer"]
    );
    assert_eq!(ap.sh("sh check.sh; ls"), "base.txt\ncheck.sh\nmore.txt");
    assert_eq!(ap.git(&["status", "--porcelain", "--branch"]), "## main");
    assert_has(&ap.read(".ap/context/architecture.md"), "One file for each word.");
}

#[test]
fn in_a_new_project_the_gates_block_from_the_first_task() {
    let ap = on(Scratch::empty());
    ap.implementer("a", "work; [ $CALL = 1 ] || echo true >check.sh");

    ap.run_plan(&gated("a", "sh check.sh"), &[]).exits(0).never_says("already fails");

    assert_eq!(ap.task("a")["attempts"], 2);
}

#[test]
fn nothing_is_written_or_run_before_approval() {
    let ap = repo();
    let mut plan = gated("a b:a", &super::counted(&ap, "true"));
    plan["setup"] = json!([super::counted(&ap, "echo installing")]);
    ap.architect_plans(&plan).architect("echo code >by-architect 2>&-; as_usual");

    let shown = ap.ap(&["setup", "Write two files"]).exits(3).says("ap interact --approve");

    shown.says("Write a").says("Write b").says("echo installing").says("scripted");
    assert_eq!(ap.status()["status"], "awaiting_approval");
    ap.ap(&["tick"]);
    ap.ap(&["resume"]).exits(3);
    assert_eq!(roles(&ap), ["architect"]);
    assert!(!ap.control().join("runs").exists(), "a command ran before it was approved");
    assert_eq!(ap.git(&["branch", "--format=%(refname:short)"]), "main");

    answer(&ap, &["--approve"]).exits(0);
    assert_eq!(ap.branch_files(), ["README.md", "a.txt", "b.txt"]);
}

#[test]
fn a_comment_sends_the_plan_back_to_be_revised() {
    let ap = repo();
    ap.architect_plans(&gated("first-idea", "true")).ap(&["setup", "Write files"]).exits(3);
    ap.architect_plans(&gated("x y", "true"));

    answer(&ap, &["Split it in two"]).exits(3);

    let revision = &ap.prompts("architect", "")[1];
    ["Write files", "first-idea", "Split it in two"].iter().for_each(|s| assert_has(revision, s));
    assert_eq!(ap.tasks(), "x:pending y:pending");
    assert_eq!(ap.status()["status"], "awaiting_approval");
}

#[test]
fn a_refused_plan_leaves_nothing_in_the_way_of_the_next_run() {
    let ap = repo();
    let mut refused = gated("a", "true");
    refused["architecture"] = json!("Everything is a microservice.");
    ap.architect_plans(&refused).ap(&["setup", "Write a"]).exits(3);
    ap.run_plan(&plan("b"), &[]).exits(2).says("unfinished run");

    ap.ap(&["interact", "--abort"]);
    ap.run_plan(&plan("b"), &[]).exits(0);

    assert_eq!((ap.branch(), ap.landed()), ("ap/story".into(), vec!["b".into()]));
    assert_lacks(&ap.prompts("implementer", "b")[0], "microservice");
}

#[test]
fn a_plan_is_found_among_prose_and_fences() {
    let ap = repo();
    let plan = gated("a", "true");
    ap.architect(&prints(&plan).replace(
        &plan.to_string(),
        &format!("I use {{braces}} freely.\n```json\n{plan:#}\n```\nGood luck!"),
    ));

    ap.ap(&["setup", "Write a"]).exits(3);

    assert_eq!((ap.tasks(), ap.calls().len()), ("a:pending".into(), 1));
}

fn faulty_plans() -> [(Value, &'static str); 4] {
    let with = |tasks: &[Value]| json!({"gates": ["true"], "tasks": tasks});
    [
        (with(&[task("x", &["y"]), task("y", &["x"])]), "cycle"),
        (with(&[task("x", &[]), task("x", &[])]), "used twice"),
        (with(&[task("x", &["ghost"])]), "\"ghost\", which is not in the plan"),
        (with(&[task("../x", &[])]), "\"../x\" is not usable"),
    ]
}

#[test]
fn a_faulty_plan_goes_back_to_the_architect_with_the_reason() {
    for (faulty, reason) in faulty_plans() {
        let ap = repo();
        ap.architect_plans(&gated("a", "true"));
        ap.architect(&format!("[ $CALL = 1 ] || {{ as_usual; exit; }}\n{}", prints(&faulty)));

        ap.ap(&["setup", "Write a"]).exits(3);

        assert_has(&ap.prompts("architect", "")[1], reason);
        assert_eq!(ap.tasks(), "a:pending");
    }
}

#[test]
fn a_faulty_plan_file_is_refused_and_nothing_is_changed() {
    let ap = on(Scratch::empty());
    for (faulty, reason) in faulty_plans() {
        ap.run_plan(&faulty, &[]).exits(2).says(reason);
    }
    assert_eq!(ap.sh("ls -A"), "");
}

#[test]
fn a_plan_that_is_cut_off_is_never_completed_by_guesswork() {
    let ap = repo();
    ap.architect_plans(&gated("a b", "true"));
    ap.architect("as_usual | sed 's/,{\"id\":\"b\".*//'");

    ap.ap(&["setup", "--yes", "Write two files"]).exits(3);

    assert_eq!(roles(&ap), ["architect"; 3]);
    assert_has(&ap.prompts("architect", "")[1], "cut off");
    assert_has(&ap.question(), "no usable plan");
    assert_eq!(ap.tasks(), "");

    ap.architect("as_usual");
    answer(&ap, &["--retry"]).exits(0);
    assert_eq!(ap.tasks(), "a:completed b:completed");
}

#[test]
fn a_plan_without_gates_goes_back_once_and_is_then_shown_with_its_weakness() {
    let ap = repo();

    ap.architect_plans(&plan("a")).ap(&["setup", "Write a"]).exits(3).says("no gates");

    assert_eq!(roles(&ap), ["architect"; 2]);
    assert_eq!(ap.status()["status"], "awaiting_approval");
}

#[test]
fn an_imported_plan_brings_its_documents_and_keeps_what_is_done() {
    let ap = repo();
    ap.write(
        "specs/001-words/tasks.md",
        "# Tasks: Words\n\n## Phase 1: Setup\n\n- [x] T001 Create the folder\n- [ ] T002 Write the list in words.txt\n",
    );
    ap.write("specs/001-words/spec.md", "# Spec\n\nWords are sorted by length.\n");

    ap.ap(&["setup", "--yes", "--plan", "specs/001-words/tasks.md"]).exits(0);

    assert_eq!(roles(&ap), ["auditor", "implementer", "reviewer"]);
    assert_eq!(ap.landed(), ["phase-1"]);
    ap.calls().iter().for_each(|call| assert_has(&call.prompt, "Words are sorted by length."));
    assert_has(&ap.prompts("auditor", "")[0], "Write the list");
}

#[test]
fn a_plan_that_no_rule_can_read_is_converted_by_the_architect() {
    let ap = repo();
    let text = "## Phase 1\nWrite a.\n\n## Files to modify\n1. a.txt\n";
    ap.write("change/tasks.md", text);
    ap.write("change/proposal.md", "Words are sorted by length.\n");
    ap.architect_plans(&gated("a", "true"));

    ap.ap(&["plan", "check", "change"]).exits(0).says("tasks.md:1").says("the Architect converts");
    ap.ap(&["plan", "check", "change", "--json"]).exits(2).says("no JSON");
    ap.ap(&["setup", "--plan", "change"]).exits(3).says("the Architect converts").says("Write a");
    ap.write("change/tasks.md", "Something else.");
    ap.ap(&["interact", "--approve"]);
    ap.ap(&["resume"]).exits(0);

    for call in ap.calls() {
        assert_has(&call.prompt, text.trim());
        assert_has(&call.prompt, "sorted by length");
        assert_eq!(call.prompt.contains("convert it"), call.role == "architect");
    }
}

#[test]
fn a_step_that_only_runs_the_tests_is_completed_without_a_change() {
    let ap = repo();
    ap.write("tasks.md", "- [ ] Write a word\n- [ ] Run the tests\n");
    ap.implementer("2", "as_usual; git clean -fdq");

    ap.ap(&["setup", "--yes", "--plan", "tasks.md", "--gate", "true"]).exits(0);

    assert_eq!(ap.task("2")["attempts"], 1);
    assert_eq!(ap.branch_files(), ["1.txt", "README.md"]);
}
