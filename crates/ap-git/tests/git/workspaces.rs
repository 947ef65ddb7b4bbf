//! Resets and snapshots, whatever an agent did in between.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};

use ap_git::{Error, Workspace};
use ap_testkit::Scratch;

use crate::fixture::{Fixture, NOTHING};

const LIST_FILES: &str = "find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | xargs";

#[test]
fn files_are_taken_as_they_stand_whatever_became_of_the_private_git() {
    let f = Fixture::new();
    let before = f.users_state();
    for afterwards in [
        "git add -A; git commit -qm Mine",
        "git switch -qc other; git add -A; git commit -qm Mine; git tag v1",
        "git stash -qu; git stash apply -q",
        "git update-index --assume-unchanged a.txt; mkdir -p .git/info; echo new.txt >.git/info/exclude",
        "git config user.name Other; test -z \"$(git remote)\"; ! git push",
        "rm -rf .git",
        "rm -rf .git; git init -q",
        "rm -rf .git; echo 'gitdir: nowhere' >.git",
        "rm -rf .git; ln -s \"$HOME/../project/.git\" .git",
        "mkdir .ap; echo x >.ap/state.json",
    ] {
        let script = format!("echo x >a.txt; echo x >new.txt; rm src/b.txt; {afterwards}");
        assert_eq!(f.changed_by(&script), ["a.txt", "new.txt", "src/b.txt"], "{afterwards}");
    }
    assert_eq!(f.changed_by("test -z \"$(git status --porcelain; git stash list)\""), [""; 0]);
    assert_eq!(f.users_state(), before);
}

#[test]
fn commands_planted_in_the_private_git_never_run() {
    let f = Fixture::new();
    let planted = "git config core.fsmonitor 'touch \"$HOME/ran\"'
        git config filter.x.clean 'touch \"$HOME/ran\"'; echo '* filter=x' >.gitattributes";
    assert_eq!(f.changed_by(planted), [".gitattributes"]);
    f.workspace.reset(&f.start, None).unwrap();
    assert!(!f.home().join("ran").exists());
}

#[test]
fn a_reset_keeps_build_output_and_unchanged_files() {
    let f = Fixture::new();
    f.workspace.reset(&f.start, None).unwrap();
    let stamp = || {
        let metadata = fs::metadata(f.file("src/b.txt")).unwrap();
        (metadata.ino(), metadata.modified().unwrap())
    };
    let before = stamp();
    f.agent("mkdir target .venv junk; touch target/out junk/x; echo '*' >.venv/.gitignore");
    let tip = f.task(&f.start, "echo new >a.txt");
    f.agent("echo bad >a.txt; touch stray");

    f.workspace.reset(&tip, None).unwrap();

    assert_eq!(stamp(), before);
    let expected = "./.gitignore ./.venv/.gitignore ./a.txt ./src/b.txt ./target/out";
    assert_eq!(f.agent(LIST_FILES), expected);
    assert_eq!(f.agent("echo bad >a.txt; git checkout -q -- a.txt; cat a.txt"), "new");
    assert_eq!(f.agent("git rev-parse HEAD"), tip);
}

#[test]
fn nothing_that_one_job_leaves_reaches_the_next() {
    let f = Fixture::new();
    for mess in [
        "mkdir junk; touch junk/x; echo x >junk/.gitignore",
        "echo '*' >src/.gitignore; touch src/hidden",
        "echo stray >>.gitignore; touch stray",
        "mv src moved; ln -s moved src",
        "rm a.txt; mkdir a.txt; touch a.txt/x; rm -r src; touch src",
        "git init -q src; git init -q nested; touch nested/x",
        "mkdir -p deep/er; touch deep/er/x; chmod 0 deep/er deep src a.txt",
        "echo uno >a.txt; chmod +x src/b.txt",
        "cd ..; rm -rf project",
        "echo damaged >../.ap-git/index; touch x",
    ] {
        f.workspace.reset(&f.start, None).unwrap();
        f.agent(mess);
        let changed = f.changed_by("test ! -e src/.git; test -f src/b.txt; touch src/new");
        assert_eq!(changed, ["src/new"], "{mess}");
        assert_eq!(f.agent(LIST_FILES), "./.gitignore ./a.txt ./src/b.txt ./src/new", "{mess}");
    }
}

#[test]
fn a_snapshot_takes_every_shape_of_change() {
    let f = Fixture::new();
    for (script, expected) in [
        ("true", &[][..]),
        ("touch a.txt; mkdir empty target; touch target/x", &[]),
        ("echo uno >a.txt", &["a.txt"]),
        ("chmod +x a.txt", &["a.txt"]),
        ("rm a.txt; mkdir a.txt; touch a.txt/x", &["a.txt", "a.txt/x"]),
        ("rm -r src; touch src", &["src", "src/b.txt"]),
        ("mv src lib; ln -s lib src; echo x >lib/b.txt", &["lib/b.txt", "src", "src/b.txt"]),
        ("git init -q n; git init -q n/m; touch n/x n/m/y", &["n/m/y", "n/x"]),
        ("git init -q src; touch src/x", &["src/x"]),
        (
            "mkdir shut; touch shut/x; echo x >src/b.txt; chmod 0 shut/x shut src",
            &["shut/x", "src/b.txt"],
        ),
        ("touch ./-f '*' ':(top)x' 'a\nb' 文件", &["*", "-f", ":(top)x", "a\nb", "文件"]),
        ("echo damaged >../.ap-git/index; touch x", &["x"]),
        ("touch 1 2 3 4 5 6 7 8 9", &["1", "2", "3", "4", "5", "6", "7", "8", "9"]),
        ("rm ../.ap-git/index; touch x", &["x"]),
    ] {
        assert_eq!(f.changed_by(script), expected, "{script}");
    }
}

#[test]
fn copied_files_stay_out_even_when_no_longer_ignored() {
    let f = Fixture::new();
    f.workspace.reset(&f.start, None).unwrap();
    f.agent(": >.gitignore; mkdir certs; touch .env .env.example certs/key; git add -f .env");
    let snapshot = f.workspace.snapshot(&f.start, &["./.env", "certs/"]).unwrap();
    assert_eq!(f.changed(&snapshot), [".env.example", ".gitignore"]);
}

#[test]
fn a_revision_can_ignore_what_the_last_attempt_added() {
    let f = Fixture::new();
    let first = f.attempt(&f.start, "mkdir node_modules; touch node_modules/x app.js");
    f.workspace.reset(&f.start, Some(&first.commit)).unwrap();
    f.agent("echo node_modules >>.gitignore");
    let second = f.workspace.snapshot(&f.start, NOTHING).unwrap();
    assert_eq!(f.changed(&second), [".gitignore", "app.js"]);
}

#[test]
fn tracked_files_that_match_an_ignore_rule_stay_tracked() {
    let scratch = Scratch::repo_with(&[(".gitignore", "*.log\n"), ("kept.log", "1\n")]);
    scratch.sh("git add -f kept.log; git commit -qm Log");
    assert_eq!(
        Fixture::of(scratch, "").changed_by("echo 2 >kept.log; touch new.log"),
        ["kept.log"]
    );
}

#[test]
fn an_interrupted_attempt_is_recovered_by_a_new_handle() {
    let f = Fixture::new();
    f.workspace.reset(&f.start, None).unwrap();
    f.agent("echo half >a.txt");
    let reopened = Workspace::open(&f.repo, &f.home().join("work space")).unwrap();
    assert_eq!(f.changed(&reopened.snapshot(&f.start, NOTHING).unwrap()), ["a.txt"]);
}

#[test]
fn a_workspace_is_locked_while_git_works_in_it() {
    let scratch = Scratch::repo_with(&[(".gitattributes", "a filter=slow\n"), ("a", "x\n")]);
    let wait = "echo >\"$HOME/started\"; read _ <\"$HOME/go\"; cat";
    scratch.git(&["config", "filter.slow.smudge", wait]);
    scratch.sh("mkfifo \"$HOME/started\" \"$HOME/go\"");
    let f = Fixture::of(scratch, "");
    std::thread::scope(|scope| {
        scope.spawn(|| f.workspace.reset(&f.start, None).unwrap());
        f.read(f.home().join("started"));
        let locked = File::open(f.home().join("work space/.ap-git/lock")).unwrap().try_lock();
        f.write(f.home().join("go"), "\n");
        assert!(locked.is_err());
    });
}

#[test]
fn a_clean_reset_keeps_only_the_listed_ignored_files() {
    let ignores = "target/\nnode_modules/\n.env\n*.gen\n";
    let f = Fixture::of(Scratch::repo_with(&[(".gitignore", ignores), ("a[1]/x", "")]), "a[1]");
    f.attempt(
        &f.start,
        "mkdir -p target web/node_modules conf; touch target/o web/node_modules/m web/x.gen
         touch conf/.env .env y.gen",
    );
    let reset = || f.workspace.reset_clean(&f.start, &["target/", "node_modules/", "./conf/.env"]);
    assert!(reset().unwrap(), "it removed files");
    assert_eq!(f.agent(LIST_FILES), "./conf/.env ./target/o ./web/node_modules/m ./x");
    assert!(!reset().unwrap(), "there was nothing more to remove");
}

#[test]
fn clean_up_never_follows_a_link() {
    let f = Fixture::new();
    let outside = f.home().join("outside");
    f.write(outside.join("b.txt"), "precious");
    f.write(outside.join(".git/HEAD"), "precious");
    let folder = f.home().join("work space");
    for link in ["out", "src", "a.txt", ".git", "target", "../project"] {
        let plant = format!(
            "rm -rf {link}; ln -s \"$HOME/outside\" \"$HOME/work space/project/{link}\" ||
            ln -s \"$HOME/outside\" \"$HOME/work space/project\""
        );
        f.workspace.reset(&f.start, None).unwrap();
        f.agent(&plant);
        f.workspace.reset_clean(&f.start, NOTHING).unwrap();
        assert_eq!(f.read(f.file("src/b.txt")), "two\n");
        f.agent(&plant);
        Workspace::remove(&folder).unwrap();
        assert!(!folder.exists());
        assert_eq!(f.sh_in(&outside, "cat b.txt .git/HEAD; ls -A"), "preciousprecious.git\nb.txt");
    }
    Workspace::remove(&folder).unwrap();

    symlink(&outside, &folder).unwrap();
    for foreign in [&folder, &outside] {
        assert!(matches!(Workspace::remove(foreign), Err(Error::NotAWorkspace(_))));
    }
}

#[test]
fn a_workspace_inside_the_project_or_among_other_files_is_refused() {
    let f = Fixture::new();
    let opened = Workspace::open(&f.repo, &f.path("deep/workspace"));
    assert!(matches!(opened, Err(Error::WorkspaceInsideProject(_))));
    assert!(!f.path("deep").exists());
    assert!(matches!(Workspace::open(&f.repo, f.root()), Err(Error::NotAWorkspace(_))));
}
