//! Merging a run's branch into the checkout, and pushing it.

use ap_git::{Error, Merged, RunBranch};
use ap_testkit::Scratch;

use crate::fixture::Fixture;

/// A run that changed `a.txt` and added `new.txt`.
fn finished(f: &Fixture) -> (RunBranch, String) {
    let branch = f.branch();
    let commit = f.task(&f.start, "echo run >a.txt; echo run >new.txt");
    branch.land(&f.start, &commit).unwrap();
    (branch, commit)
}

#[test]
fn a_fast_forward_keeps_uncommitted_work_on_other_files() {
    let f = Fixture::new();
    let (branch, tip) = finished(&f);
    f.sh("echo x >staged; git add staged; echo x >src/b.txt; touch loose a.txt
          git config merge.ff false; git config branch.main.mergeOptions --squash");
    assert_eq!(
        branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)).unwrap(),
        Merged::FastForward(tip.clone())
    );
    assert_eq!(f.git(&["status", "--porcelain"]), " M src/b.txt\nA  staged\n?? loose");
    assert_eq!(
        branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)).unwrap(),
        Merged::AlreadyThere(tip)
    );
}

#[test]
fn new_commits_of_the_user_get_a_merge_commit() {
    let f = Fixture::new();
    let (branch, tip) = finished(&f);
    f.write("mine", "");
    let mine = f.commit("Mine");
    assert_eq!(
        branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)).unwrap(),
        Merged::MergeCommit(f.id("main"))
    );
    assert_eq!(f.id("main^@"), format!("{mine}\n{tip}"));
    assert_eq!(f.read("a.txt"), "run\n");
}

#[test]
fn the_runs_own_branch_catches_up_when_it_is_checked_out() {
    let f = Fixture::new();
    f.branch();
    f.git(&["switch", "ap/work"]);
    let (branch, tip) = finished(&f);
    assert_eq!(
        branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)).unwrap(),
        Merged::FastForward(tip)
    );
    assert!(!branch.lags().unwrap());
}

#[test]
fn a_refused_merge_changes_nothing() {
    for (script, expected) in [
        ("echo user >a.txt; git commit -qam Mine", "conflicts with your commits in a.txt"),
        ("echo user >a.txt; git config merge.autoStash true", "uncommitted work in a.txt"),
        ("echo user >a.txt; git add a.txt", "uncommitted work in a.txt"),
        ("git reset -q; echo user >new.txt", "uncommitted work in new.txt"),
        ("echo user >new.txt; echo new.txt >>.gitignore", "uncommitted work in new.txt"),
        ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi --root", "a rebase is in progress"),
    ] {
        let f = Fixture::new();
        let (branch, _) = finished(&f);
        f.sh(script);
        let before = f.users_state();
        let error = branch
            .plan_merge()
            .and_then(|merge| branch.merge_into_checkout(merge))
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{script}: {error}");
        assert_eq!(f.users_state(), before, "{script}");
    }
}

#[test]
fn a_run_from_before_the_first_commit_respects_what_came_since() {
    let scratch = Scratch::empty();
    scratch.git(&["init"]);
    let f = Fixture::of(scratch, "");
    let (branch, _) = finished(&f);
    f.sh("echo user >a.txt; echo a.txt >.gitignore");
    let refused = branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge));
    assert!(matches!(refused, Err(Error::LocalChanges { paths }) if paths == ["a.txt"]));

    f.sh("rm a.txt");
    f.commit("Mine");
    assert!(matches!(
        branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)),
        Ok(Merged::MergeCommit(_))
    ));
}

#[test]
fn staged_files_on_an_unborn_branch_survive_a_merge() {
    let scratch = Scratch::empty();
    scratch.sh("git init -q; echo user >mine; git add mine");
    let f = Fixture::of(scratch, "");
    let branch = finished(&f).0;
    branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)).unwrap();
    assert_eq!(f.git(&["status", "--porcelain"]), "A  mine");
}

#[test]
fn a_push_sends_the_branch_alone_and_replaces_only_what_was_pushed_from_here() {
    let f = Fixture::new();
    let (branch, tip) = finished(&f);
    assert!(matches!(branch.push(), Err(Error::NoRemote)));
    f.sh("git init -q --bare ../remote; git remote add fork ../remote
          git config push.followTags true; git tag -am Tag v1");
    let config = f.read(".git/config");

    assert_eq!(branch.push().unwrap().name, "fork");
    assert_eq!(f.git_in("../remote", &["show-ref"]), format!("{tip} refs/heads/ap/work"));
    assert_eq!(f.read(".git/config"), config);

    let rewritten = f.task(&f.start, "echo again >a.txt");
    branch.replace(&tip, &rewritten).unwrap();
    branch.push().unwrap();
    assert_eq!(f.git_in("../remote", &["rev-parse", "ap/work"]), rewritten);

    // Not even a fetch makes another's commit count as known.
    f.sh(
        "git commit -q --allow-empty -m Theirs; git push -qf fork HEAD:ap/work; git fetch -q fork",
    );
    assert!(matches!(branch.push(), Err(Error::RemoteHasOtherWork { .. })));
    assert_eq!(f.git_in("../remote", &["rev-parse", "ap/work"]), f.id("HEAD"));
}
