//! The kinds of repository that users have, and their settings.

use std::path::Path;

use ap_git::{Error, Git, Head, Identity, Repository};
use ap_testkit::Scratch;

use crate::fixture::{Fixture, committed, discover};

/// Two tasks from one base, stacked, landed and merged, with an agent that uses git.
#[track_caller]
fn run_two_tasks(f: &Fixture) {
    let head = f.repo.head().unwrap();
    let branch = f.branch();
    let snapshots = ["p", "q"].map(|name| {
        let work =
            format!("echo x >{name}; git add {name}; git commit -qm Mine; git log --oneline");
        f.attempt(&f.start, &format!("test -z \"$(git status --porcelain)\"; {work}"))
    });
    let stacked =
        f.repo.stack(&f.start, &[(&snapshots[0], "P", None), (&snapshots[1], "Q", None)]).unwrap();
    let top = &committed(&stacked[1]).id;
    branch.land(&f.start, top).unwrap();
    assert!(!branch.lags().unwrap());
    let paths = f.repo.diff(&f.start, top).unwrap().into_iter().map(|diff| diff.change.path);
    assert!(paths.eq(["p", "q"].map(|name| f.repo.prefix().join(name).display().to_string())));
    assert_eq!(f.repo.head().unwrap(), head);

    branch.plan_merge().and_then(|merge| branch.merge_into_checkout(merge)).unwrap();
    assert_eq!(f.read(f.repo.top().join(f.repo.prefix()).join("q")), "x\n");
    assert!(!f.repo.is_dirty().unwrap());
}

fn prepared(script: &str, folder: &str) -> Fixture {
    let scratch = Scratch::repo_with(&[("a.txt", "1\n"), ("app/x", "1\n"), ("lib/y", "1\n")]);
    scratch.sh("echo 2 >lib/y; git commit -qam Second; git config uploadpack.allowFilter true");
    scratch.sh(script);
    Fixture::of(scratch, folder)
}

#[test]
fn another_default_branch_or_a_detached_head() {
    for (script, branch) in [("git branch -m develop", Some("develop")), ("git switch -qd", None)] {
        let f = prepared(script, "");
        let expected = Head { commit: Some(f.start.clone()), branch: branch.map(String::from) };
        assert_eq!(f.repo.head().unwrap(), expected);
        run_two_tasks(&f);
    }
}

#[test]
fn a_linked_worktree() {
    run_two_tasks(&prepared("git worktree add -qb side '../linked tree'", "../linked tree"));
}

#[test]
fn a_shallow_clone() {
    run_two_tasks(&prepared("git clone -q --depth 1 \"file://$PWD\" ../clone", "../clone"));
}

#[test]
fn a_partial_and_sparse_clone() {
    let clone = "git clone -q --filter=blob:none --sparse \"file://$PWD\" ../clone";
    let f = prepared(clone, "../clone");
    assert_eq!(f.repo.changes("HEAD~", "HEAD").unwrap()[0].added_lines, 1);
    run_two_tasks(&f);
    assert_eq!(f.changed_by("echo 3 >lib/y"), ["lib/y"]);
    assert!(!f.path("../clone/lib").exists());
}

#[test]
fn a_subfolder_of_a_monorepo_even_a_new_one() {
    for folder in ["app", "new/应用 one"] {
        let f = prepared("mkdir -p 'new/应用 one'", folder);
        assert_eq!((f.repo.top(), f.repo.prefix()), (f.project(), Path::new(folder)));
        assert_eq!(f.changed_by("mkdir .ap; touch .ap/x"), [""; 0]);
        run_two_tasks(&f);
    }
}

#[test]
fn sha256_with_no_commits_and_spaces_in_the_path() {
    let scratch = Scratch::named("my \"new\" project");
    scratch.git(&["init", "--object-format=sha256"]);
    let f = Fixture::of(scratch, "");
    assert_eq!(f.start.len(), 64);
    run_two_tasks(&f);
}

#[test]
fn an_empty_folder_becomes_a_repository_whose_branch_stays_unborn() {
    let scratch = Scratch::empty();
    assert!(matches!(discover(&scratch, ""), Err(Error::NotARepository(_))));
    Repository::init(&Git::new(scratch.env()), scratch.project()).unwrap();
    let f = Fixture::of(scratch, "");
    assert_eq!(f.repo.head().unwrap(), Head { commit: None, branch: Some("main".into()) });
    assert_eq!(f.repo.list_files(&f.start).unwrap(), []);
    run_two_tasks(&f);
}

#[test]
fn settings_for_the_users_own_index_leave_no_trace() {
    let settings = "core.splitIndex core.untrackedCache core.ignoreStat feature.manyFiles";
    let f = prepared(&format!("for key in {settings}; do git config $key true; done"), "");
    let before = f.users_state();
    assert_eq!(f.changed_by("echo 2 >a.txt; git status"), ["a.txt"]);
    assert_eq!(f.users_state(), before);
}

#[test]
fn the_environment_of_a_surrounding_git_is_ignored() {
    let f = Fixture::new();
    let mut env = f.env().clone();
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
        env.insert(name.into(), f.home().join("elsewhere").into());
    }
    let repo = Repository::discover(&Git::new(env), f.project()).unwrap();
    assert_eq!(repo.head().unwrap().commit, Some(f.start.clone()));
    assert!(!repo.is_dirty().unwrap());
}

#[test]
fn what_cannot_be_used_is_named() {
    let mut scratch = Scratch::empty();
    scratch.git(&["init", "--bare"]);
    assert!(matches!(discover(&scratch, ""), Err(Error::NoCheckout(_))));
    assert!(matches!(discover(&scratch, "absent"), Err(Error::Io { .. })));

    scratch.set_env("PATH", scratch.home());
    assert!(matches!(discover(&scratch, ""), Err(Error::NoGit(_))));
    scratch.script(scratch.home().join("git"), "echo git version 2.9.5");
    assert!(matches!(discover(&scratch, ""), Err(Error::OldGit(version)) if version == "2.9.5"));
}

#[test]
fn any_title_gives_a_valid_branch_name() {
    let f = Fixture::new();
    for (title, expected) in [
        ("Add login (OAuth 2.0)!", "ap/add-login-oauth-2-0".to_owned()),
        ("添加登录功能。", "ap/添加登录功能".to_owned()),
        ("🎉 ../..@{x}.lock\u{1b}[0m", "ap/x-lock-0m".to_owned()),
        ("🎉", "ap/run".to_owned()),
        (&"𠀀".repeat(300), format!("ap/{}", "𠀀".repeat(40))),
        (&"eleven-char ".repeat(9), "ap/eleven-char-eleven-char-eleven-char".to_owned()),
    ] {
        assert_eq!(f.repo.unused_branch_name(title).unwrap(), expected);
        f.git(&["branch", &expected]);
    }
}

#[test]
fn branch_names_avoid_those_in_use() {
    let f = Fixture::new();
    f.sh(
        "git branch ap/Fix; git branch ap/fix-2/part; git update-ref refs/remotes/up/ap/fix-3 HEAD",
    );
    assert_eq!(f.repo.unused_branch_name("Fix").unwrap(), "ap/fix-4");
    f.sh("git branch -D ap/Fix ap/fix-2/part; git branch ap");
    assert_eq!(f.repo.unused_branch_name("Fix").unwrap(), "ap-fix");
}

#[test]
fn without_an_identity_work_is_kept_but_not_committed() {
    let f = prepared("printf '[user]\\nuseConfigOnly = true\\n' >~/.gitconfig", "");
    assert!(matches!(f.repo.identity(), Err(Error::NoIdentity)));
    let snapshot = f.attempt(&f.start, "echo x >a.txt; git commit -qam Mine");
    assert!(matches!(f.repo.stack(&f.start, &[(&snapshot, "X", None)]), Err(Error::NoIdentity)));

    f.sh("git config user.name '张 三'; git config user.email z@example.com");
    let expected = Identity { name: "张 三".into(), email: "z@example.com".into() };
    assert_eq!(f.repo.identity().unwrap(), expected);
}

#[test]
fn landed_commits_are_signed_and_snapshots_are_not() {
    let scratch = Scratch::repo();
    let signer = scratch.script(
        scratch.bin().join("signer"),
        "cat >/dev/null; test ! -e \"$HOME/locked\" || exit 2; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2
         printf '%s\\n' '-----BEGIN PGP SIGNATURE-----' '-----END PGP SIGNATURE-----'",
    );
    scratch.sh(&format!("git config gpg.program {signer:?}; git config commit.gpgSign yes"));
    let f = Fixture::of(scratch, "");
    assert!(f.repo.probe_signing().unwrap());
    let commit = f.task(&f.start, "touch x");
    assert!(f.git(&["cat-file", "commit", &commit]).contains("\ngpgsig "));

    f.write(f.home().join("locked"), "");
    assert!(matches!(f.repo.probe_signing(), Err(Error::Signing(_))));
    assert_eq!(f.changed_by("touch x; git add x; git commit -qm Mine"), ["x"]);
}

#[test]
fn messages_lose_control_characters_and_nothing_else() {
    let f = Fixture::new();
    let snapshot = f.attempt(&f.start, "touch x");
    let stacked =
        f.repo.stack(&f.start, &[(&snapshot, "-# 标题\0\u{1b}[2J\r\n\r\n# Body", None)]).unwrap();
    let message = f.git(&["log", "-1", "--format=%B", &committed(&stacked[0]).id]);
    assert_eq!(message, "-# 标题[2J\n\n# Body");
}
