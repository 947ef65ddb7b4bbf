//! Pins, stacks and the run's branch.

use std::{fs, thread};

use ap_git::{Error, Pin, Stacked, Workspace};

use crate::fixture::{Fixture, NOTHING, committed};

#[test]
fn a_run_leaves_the_users_work_byte_for_byte() {
    let f = Fixture::new();
    f.sh("echo stashed >a.txt; git stash -q; echo staged >a.txt; git add a.txt
          echo unstaged >>a.txt; echo untracked >new.txt; touch src/b.txt");
    let before = f.users_state();
    assert!(f.repo.is_dirty().unwrap());

    let branch = f.branch();
    let snapshot = f.attempt(&f.start, "test $(cat a.txt) = one; test ! -e new.txt; echo x >a.txt");
    f.repo.pin("r1/task/1", &snapshot.commit).unwrap();
    assert_eq!(f.repo.diff(&f.start, &snapshot.commit).unwrap().len(), 1);
    f.repo.overlay(&f.start, &snapshot.commit, &["a.txt"]).unwrap();
    let stacked = f.repo.stack(&f.start, &[(&snapshot, "Change a\n\nAp-Task: a", None)]).unwrap();
    let top = committed(&stacked[0]);
    branch.land(&f.start, &top.id).unwrap();
    assert!(!branch.lags().unwrap());

    assert_eq!(f.users_state(), before);
    assert_eq!((&f.id("ap/work"), &f.id("ap/work^{tree}")), (&top.id, &top.tree));
    let log = f.git(&["log", "--format=%an|%s|%(trailers:separator=)", "main..ap/work"]);
    assert_eq!(log, "Test User|Change a|Ap-Task: a");
    f.git(&["fsck", "--strict"]);
}

#[test]
fn a_stack_skips_what_conflicts_and_what_adds_nothing() {
    let f = Fixture::new();
    let scripts = ["echo first >a.txt", "echo second >a.txt", "echo first >a.txt", "echo c >c.txt"];
    let snapshots = scripts.map(|script| f.attempt(&f.start, script));
    let entries: Vec<_> =
        snapshots.iter().zip(["1", "2", "3", "4"]).map(|(it, text)| (it, text, None)).collect();

    let stacked = f.repo.stack(&f.start, &entries).unwrap();

    assert_eq!(stacked[1..3], [Stacked::Conflict(vec!["a.txt".into()]), Stacked::Empty]);
    let top = &committed(&stacked[3]).id;
    assert_eq!(f.git(&["log", "--format=%s", top]), "4\n1\nStart");
    assert_eq!((f.show(top, "a.txt"), f.show(top, "c.txt")), ("first\n".into(), "c\n".into()));
}

#[test]
fn a_conflict_is_carried_into_a_workspace_with_its_markers() {
    let f = Fixture::new();
    let late = f.attempt(&f.start, "echo late >a.txt; echo more >src/b.txt; echo new >c.txt");
    let tip = f.task(&f.start, "echo early >a.txt; rm src/b.txt");

    let carried = f.repo.carry(&late.base, &late.commit, &tip).unwrap();
    assert_eq!(carried.conflicts, ["a.txt", "src/b.txt"]);

    f.workspace.reset(&tip, Some(&carried.tree)).unwrap();
    let text = f.read(f.file("a.txt"));
    assert!(text.starts_with("<<<<<<<") && text.contains("early\n=======\nlate\n"), "{text}");
    assert_eq!(f.agent("git status --porcelain"), " M a.txt\n?? c.txt\n?? src/");
}

#[test]
fn only_a_snapshots_own_change_is_carried_when_its_base_never_landed() {
    let f = Fixture::new();
    let abandoned = f.task(&f.start, "echo x >abandoned.txt");
    let snapshot = f.attempt(&abandoned, "echo x >wanted.txt");
    let carried = f.repo.carry(&abandoned, &snapshot.commit, &f.start).unwrap();
    assert_eq!(f.repo.changed_paths(&f.start, &carried.tree).unwrap(), ["wanted.txt"]);
}

#[test]
fn a_branch_reads_the_same_whether_its_refs_are_loose_or_packed() {
    let f = Fixture::new();
    let branch = f.branch();
    f.git(&["pack-refs", "--all"]);
    assert_eq!(branch.tip().unwrap(), f.start);
    let commit = f.task(&f.start, "echo x >a.txt");
    branch.land(&f.start, &commit).unwrap();
    assert_eq!(branch.tip().unwrap(), commit, "the packed copy is out of date");
    f.git(&["pack-refs", "--all"]);
    assert_eq!(branch.adopt().unwrap(), commit);
}

#[test]
fn a_conflict_that_no_single_file_has_is_still_a_conflict() {
    let f = Fixture::with(&[("old/a", "aaa\n"), ("old/b", "bbb\n")]);
    let added = f.attempt(&f.start, "echo c >old/c");
    let tip = f.task(&f.start, "mkdir x y; mv old/a x; mv old/b y");
    assert_eq!(f.repo.carry(&f.start, &added.commit, &tip).unwrap().conflicts, ["old"]);
}

#[test]
fn pins_are_created_once_listed_and_deleted() {
    let f = Fixture::new();
    let other = f.attempt(&f.start, "echo x >x").commit;
    assert_eq!(f.repo.pin("r1/a/1", &other).unwrap(), "refs/ap/r1/a/1");
    f.repo.pin("refs/ap/r1/a/1", &other).unwrap();
    f.repo.pin("r10/a/1", &f.start).unwrap();
    assert!(matches!(f.repo.pin("r1/a/1", &f.start), Err(Error::PinTaken { .. })));
    assert!(f.repo.pin("../heads/main", &other).is_err());

    f.git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!(f.show(&other, "x"), "x\n");
    assert_eq!(f.repo.pins("r1").unwrap(), [Pin { name: "r1/a/1".into(), commit: other }]);
    assert_eq!(f.repo.pinned("r1/a").unwrap(), None);

    f.repo.unpin(&["r1/a/1", "r1/absent"]).unwrap();
    assert_eq!(f.repo.pins("").unwrap(), [Pin { name: "r10/a/1".into(), commit: f.start.clone() }]);
}

#[test]
fn landing_can_be_repeated_wherever_a_crash_cut_it() {
    let f = Fixture::new();
    let branch = f.branch();
    let commit = f.task(&f.start, "echo x >x");
    let (before, after) = (f.start.as_str(), commit.as_str());
    for (hidden, visible) in [(before, before), (after, before), (before, after), (after, after)] {
        f.git(&["update-ref", branch.tip_ref(), hidden]);
        f.git(&["update-ref", "refs/heads/ap/work", visible]);
        branch.land(before, after).unwrap();
        assert!(!branch.lags().unwrap());
        assert_eq!([branch.tip().unwrap(), f.id("ap/work")], [after, after]);
    }

    let later = f.task(after, "echo y >y");
    branch.land(after, &later).unwrap();
    branch.land(before, after).unwrap();
    assert_eq!(branch.create(before).unwrap(), later);
    assert_eq!(f.id("ap/work"), later);
}

#[test]
fn locks_left_by_a_killed_git_do_not_block_recovery() {
    let f = Fixture::new();
    let branch = f.branch();
    f.workspace.reset(&f.start, None).unwrap();
    f.write(f.home().join("work space/.ap-git/index.lock"), "");
    f.write(".git/refs/ap/r1/tip.lock", "");
    f.write(".git/refs/heads/ap/work.lock", "");
    f.write(".git/index.lock", "the user's");

    let commit = f.task(&f.start, "echo x >x");
    branch.land(&f.start, &commit).unwrap();
    assert!(!branch.lags().unwrap());
    assert_eq!(f.read(".git/index.lock"), "the user's");
}

#[test]
fn landing_on_a_stale_tip_is_refused() {
    let f = Fixture::new();
    let branch = f.branch();
    let [first, second] = ["echo x >x", "echo y >y"].map(|script| f.task(&f.start, script));
    branch.land(&f.start, &first).unwrap();
    assert!(
        matches!(branch.land(&f.start, &second), Err(Error::Moved { now, .. }) if now == first)
    );
    assert_eq!(f.id("ap/work"), first);
}

#[test]
fn the_users_commits_on_the_branch_are_adopted() {
    let f = Fixture::new();
    let branch = f.branch();
    let commit = f.task(&f.start, "echo x >x");
    f.sh("git switch -q ap/work; echo u >u; git add u; git commit -qm Mine; git switch -q main");
    let theirs = f.id("ap/work");

    assert!(matches!(branch.land(&f.start, &commit), Err(Error::Moved { .. })));
    assert_eq!(branch.tip().unwrap(), f.start);
    assert_eq!(branch.adopt().unwrap(), theirs);
}

#[test]
fn a_checked_out_branch_lags_and_is_merged_with_what_the_user_adds() {
    let f = Fixture::new();
    let branch = f.branch();
    f.git(&["switch", "--quiet", "ap/work"]);
    let commit = f.task(&f.start, "echo x >x");
    branch.land(&f.start, &commit).unwrap();
    assert!(branch.lags().unwrap());
    assert!(!f.repo.is_dirty().unwrap());

    f.write("u", "u\n");
    let theirs = f.commit("Mine");
    let tip = branch.adopt().unwrap();
    assert_eq!(f.id(&format!("{tip}^@")), format!("{commit}\n{theirs}"));
    assert_eq!(f.id("ap/work"), theirs);
    assert!(branch.lags().unwrap());

    f.git(&["switch", "--quiet", "main"]);
    assert_eq!(branch.adopt().unwrap(), tip);
    assert!(!branch.lags().unwrap());
}

#[test]
fn conflicting_commits_of_the_user_stop_adoption_and_change_nothing() {
    let f = Fixture::new();
    let branch = f.branch();
    f.git(&["switch", "--quiet", "ap/work"]);
    let commit = f.task(&f.start, "echo run >a.txt");
    branch.land(&f.start, &commit).unwrap();
    f.sh("echo user >a.txt; git commit -qam Mine; git switch -q main");
    let theirs = f.id("ap/work");

    assert!(
        matches!(branch.adopt(), Err(Error::AdoptConflict { paths, .. }) if paths == ["a.txt"])
    );
    assert_eq!([branch.tip().unwrap(), f.id("ap/work")], [commit, theirs]);
}

#[test]
fn the_branch_stays_put_in_another_worktree_a_rebase_or_a_bisection() {
    for holding in [
        "git worktree add -q ../other ap/work",
        "git switch -q ap/work; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi --root",
        "git switch -q ap/work; git bisect start; git switch -q --detach",
    ] {
        let f = Fixture::new();
        let branch = f.branch();
        f.sh(holding);
        let commit = f.task(&f.start, "echo x >x");
        branch.land(&f.start, &commit).unwrap();
        assert!(branch.lags().unwrap(), "{holding}");
        assert_eq!(f.id("ap/work"), f.start, "{holding}");
    }
}

#[test]
fn a_deleted_branch_comes_back() {
    let f = Fixture::new();
    let branch = f.branch();
    fs::remove_file(f.path(".git/refs/heads/ap/work")).unwrap();
    let commit = f.task(&f.start, "echo x >x");
    branch.land(&f.start, &commit).unwrap();
    assert_eq!(f.id("ap/work"), commit);
}

#[test]
fn workspaces_work_side_by_side_on_many_threads() {
    let f = Fixture::new();
    let work = |name: &str| {
        let workspace = Workspace::open(&f.repo, &f.home().join(name)).unwrap();
        workspace.reset(&f.start, None).unwrap();
        f.write(workspace.files().join(name), name);
        let snapshot = workspace.snapshot(&f.start, NOTHING).unwrap();
        f.repo.pin(&format!("r1/{name}"), &snapshot.commit).unwrap();
        assert_eq!(f.changed(&snapshot), [name]);
    };
    thread::scope(|scope| {
        for name in ["p", "q", "r", "s", "t", "u"] {
            scope.spawn(|| work(name));
        }
    });
    assert_eq!(f.repo.pins("r1").unwrap().len(), 6);
}
