//! Staying awake, notifying, detaching and free space.

use ap_process::{Error, free_space, notify};

#[cfg(target_os = "linux")]
use crate::processes::*;
use crate::support::*;

#[cfg(target_os = "linux")]
#[test]
fn the_machine_is_kept_awake_until_the_guard_is_dropped() {
    for (tool, options) in [
        ("systemd-inhibit", "--what=idle:sleep --mode=block --who=ap --why=busy"),
        ("caffeinate", "-i"),
    ] {
        let folder = Folder::new();
        assert!(ap_process::KeepAwake::start(&folder.private_env(), "busy").is_none());
        folder.program(tool, r#"printf '%s\n' $$ "$*" > called; for last; do :; done; "$last""#);
        let guard = ap_process::KeepAwake::start(&folder.private_env(), "busy").unwrap();
        let called = lines_of(&folder.path("called"), 2);
        assert_eq!(called[1], format!("{options} /bin/cat"));
        assert!(alive(called[0].parse().unwrap()));
        drop(guard);
        assert!(!alive(called[0].parse().unwrap()));
    }
}

#[test]
fn a_notification_stays_text() {
    let bodies = [
        ("notify-send", r#"&lt;b&gt;" &amp; $(id) \\n [2J"#),
        ("osascript", r#"<b>" & $(id) \n [2J"#),
    ];
    for (tool, body) in bodies {
        let folder = Folder::new();
        folder.program(tool, r#"printf '%s\n' "$@" > called"#);
        notify(&folder.private_env(), "--help", "<b>\" & $(id) \\n\x1b[2J").unwrap();
        assert!(
            folder.read("called").ends_with(&format!("\n--\n--help\n{body}\n")),
            "{}",
            folder.read("called")
        );
    }
}

#[test]
fn a_notification_that_was_not_shown_says_why() {
    let folder = Folder::new();
    assert!(matches!(notify(&folder.private_env(), "a", "b"), Err(Error::ProgramNotFound { .. })));
    folder.program("notify-send", "echo no display >&2; exit 1");
    assert!(
        notify(&folder.private_env(), "a", "b").unwrap_err().to_string().contains("no display")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_detached_process_leads_its_own_session_and_writes_to_its_log() {
    let folder = Folder::new();
    let log = folder.write("logs/runner.log", "earlier\n");
    let mut command = std::process::Command::new("/bin/sh");
    command.env_clear().args([
        "-c",
        "read -r _ _ _ _ _ session _ < /proc/$$/stat; echo $session >&2; read more || exit 7",
    ]);
    let detached = ap_process::detach(command, &log).unwrap();
    eventually(|| detached.exit_status().is_some());
    assert_eq!(detached.exit_status().unwrap().code(), Some(7));
    assert_eq!(folder.read("logs/runner.log"), format!("earlier\n{}\n", detached.pid()));
}

#[test]
fn free_space_is_that_of_the_disk_where_a_path_will_be() {
    assert!(free_space(&Folder::new().path("not/yet")).unwrap() > 1 << 20);
    #[cfg(target_os = "linux")]
    assert_eq!(free_space("/proc/not/yet".as_ref()).unwrap(), 0);
}
