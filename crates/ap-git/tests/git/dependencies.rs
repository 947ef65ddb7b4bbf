//! Submodules and filters such as LFS.

use std::time::Duration;

use ap_git::{Error, Git, Repository, Workspace};
use ap_testkit::Scratch;

use crate::fixture::Fixture;

/// A project with `vendor/lib`, which has `inner`. Their origins are gone, as if offline.
fn with_submodules() -> Fixture {
    let scratch = Scratch::repo();
    scratch.sh("git config --global protocol.file.allow always
        for name in inner lib; do
            git init -q ../$name; echo $name >../$name/$name.txt
            git -C ../$name add -A; git -C ../$name commit -qm Start
        done
        git -C ../lib submodule -q add ../inner inner; git -C ../lib commit -qm Inner
        git submodule -q add ../lib vendor/lib; git submodule -q update --init --recursive
        git commit -qm Lib; rm -rf ../inner ../lib");
    Fixture::of(scratch, "")
}

/// Like LFS, keeps contents in the git folder and commits a pointer to them.
fn with_large_file_store() -> Fixture {
    let scratch = Scratch::repo();
    let store = "store=$(git rev-parse --git-common-dir)/store; mkdir -p \"$store\"";
    let clean =
        "cat >\"$store/new\"; id=$(cksum <\"$store/new\"); mv \"$store/new\" \"$store/$id\"";
    scratch.script(scratch.bin().join("store-clean"), &format!("{store}; {clean}; echo \"$id\""));
    scratch.script(scratch.bin().join("store-smudge"), &format!("{store}; cat \"$store/$(cat)\""));
    scratch.sh(
        "git config filter.store.clean store-clean; git config filter.store.smudge store-smudge
        echo '*.bin filter=store' >.gitattributes; echo large >a.bin",
    );
    scratch.commit("Add a large file");
    Fixture::of(scratch, "")
}

#[test]
fn submodules_are_filled_from_the_users_clones() {
    let f = with_submodules();
    let before = f.users_state();
    f.workspace.reset(&f.start, None).unwrap();
    let script = "cat vendor/lib/lib.txt vendor/lib/inner/inner.txt; git status --porcelain";
    assert_eq!(f.agent(script), "lib\ninner");
    assert_eq!(f.users_state(), before);
}

#[test]
fn work_inside_a_submodule_moves_no_pointer_runs_nothing_and_is_undone() {
    let f = with_submodules();
    for script in [
        "echo x >lib.txt; touch stray; git commit -qam Mine",
        "git config core.fsmonitor 'touch \"$HOME/ran\"'; echo x >lib.txt",
        "rm -rf .git inner",
    ] {
        assert_eq!(f.changed_by(&format!("touch new; cd vendor/lib; {script}")), ["new"]);
        f.workspace.reset(&f.start, None).unwrap();
        assert_eq!(
            f.agent("cd vendor/lib; cat lib.txt inner/inner.txt; git status -s"),
            "lib\ninner"
        );
    }
    assert!(!f.home().join("ran").exists());
}

#[test]
fn a_submodule_can_be_removed_and_comes_back_with_its_commit() {
    let f = with_submodules();
    let without = f.task(&f.start, "rm -rf vendor .gitmodules");
    f.workspace.reset(&f.start, None).unwrap();
    assert_eq!(f.read(f.file("vendor/lib/lib.txt")), "lib\n");
    f.workspace.reset(&without, None).unwrap();
    assert!(!f.file("vendor").exists());
}

#[test]
fn a_submodule_that_the_user_has_not_checked_out_is_empty() {
    let f = with_submodules();
    f.git(&["submodule", "deinit", "--all"]);
    assert_eq!(f.changed_by("test -z \"$(ls -A vendor/lib)\"; touch new"), ["new"]);
}

#[test]
fn a_submodule_commit_that_was_never_fetched_is_reported() {
    let f = with_submodules();
    f.git(&["update-index", "--cacheinfo", &format!("160000,{},vendor/lib", "1".repeat(40))]);
    let error = f.workspace.reset(&f.start, Some(&f.git(&["write-tree"]))).unwrap_err();
    assert!(matches!(error, Error::SubmoduleCommitMissing { path, .. } if path == "vendor/lib"));
}

#[test]
fn filtered_files_are_whole_in_workspaces_and_pointers_in_commits() {
    let f = with_large_file_store();
    let snapshot = f.attempt(&f.start, "test $(cat a.bin) = large; echo larger >b.bin");
    assert_eq!(f.changed(&snapshot), ["b.bin"]);
    assert_eq!(f.show(&snapshot.commit, "b.bin").trim(), f.sh("echo larger | cksum"));

    f.workspace.reset(&f.start, None).unwrap();
    f.workspace.reset(&snapshot.commit, None).unwrap();
    assert_eq!(f.read(f.file("b.bin")), "larger\n");
}

#[test]
fn a_failing_filter_is_an_error_until_it_is_mended() {
    for required in ["true", "false"] {
        let f = with_large_file_store();
        f.git(&["config", "filter.store.required", required]);
        f.sh("mv .git/store .git/away");
        for _ in 0..2 {
            assert!(matches!(f.workspace.reset(&f.start, None), Err(Error::Filter(_))));
        }
        f.sh("rm -r .git/store; mv .git/away .git/store");
        f.workspace.reset(&f.start, None).unwrap();
        assert_eq!(f.read(f.file("a.bin")), "large\n");

        f.git(&["config", "filter.store.clean", "false"]);
        f.agent("echo x >b.bin");
        assert!(matches!(f.workspace.snapshot(&f.start, &[""; 0]), Err(Error::Filter(_))));
    }
}

#[test]
fn a_filter_that_hangs_is_stopped() {
    let f = with_large_file_store();
    f.git(&["config", "filter.store.smudge", "sleep 600"]);
    let git = Git::new(f.env()).with_time_limit(Duration::from_secs(2));
    let reset = Repository::discover(&git, f.project())
        .and_then(|repo| Workspace::open(&repo, &f.home().join("other"))?.reset(&f.start, None));
    assert!(matches!(reset, Err(Error::TimedOut { .. })));
}

#[test]
fn git_leads_a_process_group_of_its_own_so_ctrl_c_misses_it() {
    let f = with_large_file_store();
    // Signal 0 only asks whether a group exists, here one that is led by the filter's parent.
    f.git(&["config", "filter.store.smudge", "kill -s 0 -- -$PPID && echo leader"]);
    f.workspace.reset(&f.start, None).unwrap();
    assert_eq!(f.read(f.file("a.bin")), "leader\n");
}
