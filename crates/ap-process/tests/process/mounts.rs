//! What a job gains from mounts of its own, where the system gives them.

use std::os::unix::fs::MetadataExt;

use ap_process::{Access, Occupant, Remedy};

use crate::confinement::Home;
use crate::support::*;

/// Containers and some distributions forbid it.
fn jobs_can_have_their_own_mounts() -> bool {
    run(sh(r#"[ "$(id -u)" = 0 ] || user=-Ur; unshare $user -m true"#)).ending.success()
}

#[test]
fn a_job_gets_terminals_of_its_own_or_is_told_how_to_open_the_users() {
    let home = Home::new();
    let (policy, script) = (home.policy(Access::Write).build(), "script -qec tty /dev/null");
    let done = run(home.job(&policy, script));
    if jobs_can_have_their_own_mounts() {
        assert_eq!(done.stdout.trim(), "/dev/pts/0");
    } else {
        let remedy = policy.explain(&done.stderr).unwrap().remedy;
        assert_eq!(remedy, Remedy::Writable("/dev/pts".into()));
    }
    let opened = home.policy(Access::Write).writable(["/dev/pts"]).build();
    assert!(run(home.job(&opened, script)).ending.success());
}

#[test]
fn the_users_terminals_stay_out_of_reach() {
    let home = Home::new();
    let mut session = sh("script -qec 'tty; sleep 600' /dev/null").spawn().unwrap();
    let terminal = session.next_line().unwrap().text;
    let write = format!("test -c {0} && echo hello > {0}", terminal.trim());
    assert!(run(sh(&write)).ending.success());
    assert!(!run(home.job(&home.policy(Access::Write).build(), &write)).ending.success());
}

#[test]
fn an_npmrc_with_a_login_reads_as_empty_or_not_at_all() {
    let home = Home::new();
    let policy = home.policy(Access::Write).writable(["~"]).build();
    let read = run(home.job(&policy, "umount ~/.npmrc; echo > ~/.npmrc; cat ~/.npmrc"));
    assert_eq!(
        (read.stdout.as_str(), read.ending.success()),
        ("", jobs_can_have_their_own_mounts())
    );
    assert!(home.folder.read(".npmrc").contains("_authToken"));
}

#[test]
fn what_is_not_writable_keeps_its_mode_and_times() {
    let home = Home::new();
    let policy = home.policy(Access::Write).writable(["~/.cargo"]).build();
    let change = |file: &str| {
        let facts = || home.folder.path(file).metadata().map(|it| (it.mode(), it.mtime())).unwrap();
        let before = facts();
        run(home.job(&policy, &format!("chmod 711 ~/{file}; touch -d 2001-02-03 ~/{file}")));
        facts() != before
    };
    for file in ["project/file", "project", ".ssh/id", ".cargo/bin/cargo", ".cargo/config.toml"] {
        assert_eq!(change(file), !jobs_can_have_their_own_mounts(), "{file}");
    }
    assert!(change(".ap/workspaces/one/file") && change(".cargo/registry/index"));
}

#[test]
fn a_job_has_its_own_tmp_in_which_it_still_sees_its_files_and_none_that_are_hidden() {
    let home = Home::new();
    let homes = home.job_homes();
    let private = home.policy(Access::Write).private(["~/project", "~/.ap/workspaces"]);
    let job_home = homes.of(Occupant::Commands).unwrap();
    let policy = private.home(job_home.as_deref()).needs_own_tmp(true).build();
    let name = format!("made-by-{}", home.scratch.port());

    let wrote = run(home.job(&policy, &format!("echo x >/tmp/{name} && cat $TMPDIR/{name}")));

    assert_eq!(wrote.stdout == "x\n", jobs_can_have_their_own_mounts(), "{}", wrote.stderr);
    assert!(!std::path::Path::new("/tmp").join(name).exists());
    let hidden = ".ssh/id .netrc project/file .ap/workspaces/two/file .ap/secrets/token";
    home.expect(&policy, Access::Read, ".bashrc .ap/workspaces/one/file", hidden);
    let unwritable = "new .bashrc .netrc project/file .ssh/new .ap/workspaces/two/file";
    home.expect(&policy, Access::Write, ".ap/workspaces/one/new", unwritable);
}
