//! Runs in repositories of every ordinary shape.

use ap_testkit::{Scratch, Stage};
use serde_json::json;

use crate::support::{assert_has, assert_lacks, gated, on, plan, repo};

#[track_caller]
fn runs_and_merges(ap: &Stage) {
    ap.run_plan(&gated("a", "pwd"), &[]).exits(0);
    assert_eq!(ap.landed(), ["a"]);
    ap.ap(&["merge"]).exits(0);
    assert_eq!(ap.read("a.txt"), "a\n");
}

#[test]
fn the_default_branch_may_have_any_name() {
    let ap = repo();
    ap.git(&["branch", "--move", "develop"]);

    runs_and_merges(&ap);

    assert_eq!(ap.git(&["branch", "--format=%(refname:short)"]), "ap/story\ndevelop");
}

#[test]
fn a_repository_may_have_no_commits() {
    let ap = on(Scratch::empty());
    ap.git(&["init", "--quiet", "--initial-branch=trunk"]);

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_eq!(ap.read("a.txt"), "a\n");
    assert_eq!(ap.git(&["status", "--porcelain", "--branch"]), "## trunk");
}

#[test]
fn files_that_were_never_committed_are_left_alone() {
    let ap = on(Scratch::empty());
    ap.sh("git init --quiet; echo mine >notes");

    ap.run_plan(&plan("a"), &[]).exits(0).says("agents see none of your files");

    assert_eq!(ap.git(&["status", "--porcelain"]), "?? notes");
    assert_eq!(ap.branch_files(), ["a.txt"]);
}

#[test]
fn a_folder_with_files_but_no_repository_is_refused_untouched() {
    let ap = on(Scratch::empty());
    ap.write("notes", "mine\n");

    ap.run_plan(&plan("a"), &[]).exits(2).says("git init");

    assert_eq!(ap.sh("ls -A"), "notes");
}

#[test]
fn head_may_be_detached() {
    let ap = repo();
    ap.sh("git switch -q --detach; echo x >detached; git add .; git commit -qm Detached");

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_eq!(ap.branch_files(), ["README.md", "a.txt", "detached"]);
    assert_eq!(ap.git(&["status", "--porcelain", "--branch"]), "## HEAD (no branch)");
}

#[test]
fn a_shallow_clone_will_do_and_its_remote_gets_nothing() {
    let ap = on(Scratch::empty());
    ap.sh("git init -q ../origin; cd ../origin
           for n in 1 2 3; do echo $n >file; git add .; git commit -qm $n; done
           git clone -q --depth 1 \"file://$PWD\" ../project");
    ap.implementer("a", "git log --oneline >&2 && git status >&2 && work");

    runs_and_merges(&ap);

    assert_eq!(ap.git_in("../origin", &["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
}

#[test]
fn a_linked_worktree_will_do() {
    let ap = on(Scratch::empty());
    ap.sh("git init -q ../main; cd ../main; echo x >file; git add .; git commit -qm Start
           git worktree add -q -b side ../project");

    runs_and_merges(&ap);

    assert_eq!(ap.git_in("../main", &["log", "--format=%s"]), "Start");
}

#[test]
fn paths_may_hold_spaces_and_quotes() {
    let mut ap = on(Scratch::named("my project's 文件 $HOME"));
    let home = ap.root().join("ap home");
    ap.write(home.join("config.toml"), ap.read(ap.config_path()));
    ap.set_env("AP_HOME", &home);
    ap.sh("git init -q; echo x >'read me'; git add .; git commit -qm Start");

    runs_and_merges(&ap);

    assert!(ap.calls()[0].folder.starts_with(home));
}

#[test]
fn in_a_monorepo_agents_and_gates_work_in_the_subfolder() {
    let ap = on(Scratch::repo_with(&[
        ("apps/web/Makefile", "test:\n\ttest -f index.html\n"),
        ("apps/web/index.html", ""),
        ("apps/other/main.c", ""),
    ]));
    ap.link_program("make");
    ap.architect_plans(&plan("a"));

    ap.ap(&["-C", "apps/web", "setup", "--yes", "Add a"]).exits(0);

    assert_eq!(ap.git(&["diff", "--name-only", "main", "ap/story"]), "apps/web/a.txt");
    assert_has(&ap.prompts("architect", "")[0], "index.html");
    let review = &ap.prompts("reviewer", "a")[0];
    assert_has(review, "`make test` passed");
    assert_lacks(review, "does not list them");
    assert_eq!(ap.ap(&["-C", "apps/web", "status", "--json"]).json()["status"], json!("completed"));
}

#[test]
fn a_branch_of_the_same_name_is_never_taken_over() {
    let ap = repo();
    ap.git(&["branch", "ap/story"]);

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_ne!(ap.branch(), "ap/story");
    assert_eq!(ap.git(&["rev-parse", "ap/story"]), ap.git(&["rev-parse", "main"]));
}

#[test]
fn gates_block_from_the_first_task_until_a_repository_has_code() {
    let paperwork = ["README", "LICENSE-MIT", ".gitignore", "specs/login/spec.md"];
    for (more, landed) in [("COPYING.txt", 0), ("license.py", 1), ("CMakeLists.txt", 1)] {
        let files: Vec<_> = paperwork.into_iter().chain([more]).map(|path| (path, "")).collect();
        let ap = on(Scratch::repo_with(&files));

        ap.run_plan(&gated("a", "sh unwritten.sh"), &[]).exits(3);

        assert_eq!(ap.landed().len(), landed, "with {more}");
    }
}
