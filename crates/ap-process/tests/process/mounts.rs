//! What a job gains from mounts of its own, where the system gives them.

use std::os::unix::fs::MetadataExt;

use ap_process::{Access, Remedy};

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
fn an_edit_to_an_unpacked_package_lasts_only_as_long_as_the_agent() {
    const SOURCE: &str = ".cargo/registry/src/crate/lib.rs";
    let home = Home::new();
    home.folder.write(SOURCE, "original\n");
    let policy = home.policy(Access::Write).discarding_package_edits().build();
    let script = format!(
        "echo edited >>~/{SOURCE}; cat ~/{SOURCE}; echo new >~/.cargo/registry/download
         grep -q 'registry/src overlay' /proc/self/mounts"
    );

    let done = run(home.job(&policy, &script));

    assert_eq!(done.stdout, "original\nedited\n", "{}", done.stderr);
    assert_eq!(home.folder.read(".cargo/registry/download"), "new\n");
    let has_overlay = done.ending.success();
    assert_eq!(home.folder.read(SOURCE) == "original\n", has_overlay);
    let in_overlay = run(sh("stat -fc %T /tmp")).stdout.contains("overlay");
    assert_eq!(has_overlay, jobs_can_have_their_own_mounts() && !in_overlay);
}
