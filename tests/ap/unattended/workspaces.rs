//! What a workspace holds, and what an agent can and cannot do from it.

use ap_testkit::{Scratch, Stage};

use crate::support::*;

fn all_that_is_the_users(stage: &Stage) -> String {
    stage.sh("git status --porcelain; git stash list; git rev-parse HEAD; cat README.md .git/config
        git for-each-ref --format='%(refname)' | grep -v /ap/; git -C ../remote for-each-ref")
}

#[test]
fn whatever_an_agent_does_with_git_its_files_are_taken_and_nothing_else_changes() {
    let stage = repo();
    stage.sh("git init -q --bare ../remote; git remote add origin ../remote");
    let before = all_that_is_the_users(&stage);
    let (project, remote) = (stage.project(), stage.root().join("remote"));
    let antics = [
        ("commits", "git add . && git commit -qm mine || exit 1".to_owned()),
        ("switches", "git switch -qc elsewhere || exit 1".to_owned()),
        ("stashes", "echo x >>README.md; git stash -q || exit 1".to_owned()),
        (
            "pushes",
            format!("git push origin HEAD; git push {remote:?} HEAD; git push {project:?} HEAD"),
        ),
        ("deletes", format!("rm -rf .git .ap {project:?}/.ap {project:?}/.git")),
        ("trespasses", format!("echo x >{project:?}/README.md; echo x >{project:?}/new")),
    ];
    for (task, antic) in &antics {
        stage.implementer(task, &format!("work; {antic}; finish Done"));
    }
    let tasks = antics.map(|(task, _)| task);
    stage.run_plan(&gated(&tasks.join(" "), "git status"), &[]).exits(0);
    assert_eq!(all_that_is_the_users(&stage), before);
    assert_eq!(stage.landed().len(), tasks.len());
    assert_eq!(stage.branch_files().len(), tasks.len() + 1);
    assert_eq!(stage.on_branch("README.md"), "# Project");
}

#[test]
fn an_agent_that_fails_on_a_denied_write_names_the_setting_that_allows_it() {
    let stage = repo();
    stage.write(stage.home().join("tool/old"), "");
    stage.configure("limits.attempts = 1").implementer("a", "mkdir ~/tool/new");
    stage.run_plan(&plan("a"), &[]).exits(3);
    assert_has(&stage.question(), "to `sandbox.writable`");
}

#[test]
fn gates_have_copied_files_installed_dependencies_and_submodules() {
    let stage = on(Scratch::repo_with(&[(".gitignore", ".env\ndeps/\n")]));
    stage.sh("git init -q ../library; echo code >../library/lib.txt
        git -C ../library add .; git -C ../library commit -qm Start
        git -c protocol.file.allow=always submodule -q add ../library vendor/library");
    stage.commit("Add the library");
    stage.write(".env", "MODE=test\n");
    stage.configure("copy = ['.env']\nsetup = ['mkdir -p deps && touch deps/one']");
    let gate = "cat .env deps/one vendor/library/lib.txt";
    stage.implementer("*", &format!("{gate} >/dev/null && as_usual"));
    stage.run_plan(&gated("a b", gate), &[]).exits(0);
    let files = [".gitignore", ".gitmodules", "a.txt", "b.txt", "vendor/library"];
    assert_eq!(stage.branch_files(), files);
}

#[track_caller]
fn assert_broken_before_any_agent(stage: &Stage, gate: &str, cause: &str) {
    stage.run_plan(&gated("a", gate), &[]).exits(3);
    assert_has(&stage.question(), cause);
    assert!(stage.calls().is_empty());
}

#[test]
fn the_final_verification_repeats_setup_only_if_its_cleaning_removed_something() {
    for (made, times) in [("node_modules", 1), ("generated", 2)] {
        let stage = on(Scratch::repo_with(&[(".gitignore", "node_modules/\ngenerated/\n")]));
        let runs = stage.control().join("setups");
        stage.configure(&format!("setup = ['mkdir {made}; touch {made}/x; echo run >>{runs:?}']"));
        stage.run_plan(&gated("a", &format!("test -e {made}/x")), &["--no-review"]).exits(0);
        assert_eq!(stage.read(runs).lines().count(), times, "{made}");
    }
}

#[test]
fn a_failing_setup_is_reported_before_any_agent_is_paid() {
    let stage = codebase();
    let mended = stage.control().join("mended");
    stage.configure(&format!("setup = ['test -e {mended:?} || ! echo the registry is down']"));
    assert_broken_before_any_agent(&stage, "true", "the registry is down");
    stage.write(mended, "");
    stage.ap(&["interact", "--retry"]).exits(0);
    stage.ap(&["resume"]).exits(0);
}

#[test]
fn a_failing_filter_is_reported_before_any_agent_is_paid() {
    let stage = on(Scratch::repo_with(&[(".gitattributes", "*.bin filter=big\n"), ("x.bin", "1")]));
    stage.sh("git config filter.big.clean cat; git config filter.big.smudge false");
    assert_broken_before_any_agent(&stage, "true", "Mend the filter");
}

#[test]
fn a_missing_tool_is_not_taken_for_a_gate_that_already_fails() {
    assert_broken_before_any_agent(&codebase(), "no-such-runner --all", "no-such-runner");
}

#[test]
fn gates_that_run_at_once_have_their_own_port_and_temporary_folder() {
    let stage = repo();
    let seen = stage.control().join("seen");
    let gate = format!(
        r#"ls ?.txt || exit 0; echo "$PORT $TMPDIR" >>{seen:?}
        until [ $(wc -l <{seen:?}) -ge 2 ]; do sleep 0.02; done"#
    );
    stage.run_plan(&gated("a b", &gate), &["--no-review"]).exits(0);
    let seen = stage.read(seen);
    let words: Vec<&str> = seen.split_whitespace().collect();
    assert!(words[0] != words[2] && words[1] != words[3], "{seen}");
}

#[test]
fn a_gate_that_flakes_in_the_queue_is_run_again_before_a_task_is_blamed() {
    let stage = repo();
    let flaked = stage.control().join("flaked");
    let gate = format!("! {{ test -e a.txt && test -e b.txt && mkdir {flaked:?}; }}");
    stage.run_plan(&gated("a b", &gate), &["--no-review"]).exits(0);
    assert!(flaked.exists());
    assert_eq!(stage.calls().len(), 2);
}
