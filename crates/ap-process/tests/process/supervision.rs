//! How jobs start and end while their runner lives.

use std::time::Duration;

use ap_process::{Cancel, Ending, Environment, Error, Lock, Spec, Stdin};

use crate::support::*;

#[test]
fn a_job_gets_its_arguments_folder_and_environment_and_nothing_else() {
    let folder = Folder::new();
    let spec = Spec::shell(r#"pwd; printf '[%s]' "$@"; echo "$A" >&2; exit 3"#)
        .args(["sh", "a b", "", "$A"]);
    let done = run(spec.cwd(&folder.root).env(Environment::default().with("A", "1")));
    assert_eq!(done.stdout, format!("{}\n[a b][][$A]", folder.root.display()));
    assert_eq!((done.ending, done.stderr.as_str()), (Ending::Exited(3), "1\n"));
    assert_eq!(run(Spec::new("env").env(Environment::default().with("A", "1"))).stdout, "A=1\n");
}

#[test]
fn what_cannot_start_is_a_typed_error() {
    let folder = Folder::new();
    let error = |spec: Spec| spec.spawn().unwrap_err();
    assert!(matches!(
        error(Spec::new("sh").env(folder.private_env())),
        Error::ProgramNotFound { .. }
    ));
    assert!(matches!(
        error(Spec::new("./missing").cwd(&folder.root)),
        Error::ProgramNotFound { .. }
    ));
    assert!(matches!(error(Spec::new(folder.write("text", ""))), Error::CannotRun { .. }));
    assert!(matches!(error(sh("true").arg("a\0b")), Error::CannotRun { .. }));
    assert!(matches!(error(sh("true").cwd(folder.path("gone"))), Error::NoSuchFolder(_)));
    assert!(matches!(error(sh("true").supervisor("/usr/bin/true")), Error::SupervisorLost));
}

#[test]
fn a_job_that_kills_its_own_group_spares_the_supervisor() {
    assert_eq!(run(sh("kill -9 0")).ending, Ending::Signalled(9));
}

#[test]
fn term_comes_before_kill() {
    let cancel = Cancel::new();
    let script = "trap 'echo saved; exit' TERM; echo ready; read never";
    let mut child = sh(script).stdin(Stdin::Open).cancel(&cancel).spawn().unwrap();
    child.next_line();
    cancel.cancel();
    assert_eq!(child.next_line().unwrap().text, "saved");
}

#[test]
fn silence_and_endless_talk_both_time_out() {
    assert_eq!(
        run(sh("sleep 600").idle_timeout(SHORT).total_timeout(FOREVER)).ending,
        Ending::IdleTimeout
    );
    assert_eq!(run(sh("exec >&- 2>&-; sleep 600").idle_timeout(SHORT)).ending, Ending::IdleTimeout);
    assert_eq!(
        run(sh("yes").idle_timeout(FOREVER).total_timeout(SHORT)).ending,
        Ending::TotalTimeout
    );
}

#[test]
fn output_puts_off_the_idle_timeout() {
    let spec = sh("while :; do echo >&2; sleep 0.05; done").idle_timeout(Duration::from_secs(3));
    assert_eq!(run(spec.total_timeout(Duration::from_millis(3100))).ending, Ending::TotalTimeout);
}

#[test]
fn a_job_that_waits_for_input_gets_end_of_file() {
    assert_eq!(run(sh("cat")).ending, Ending::Exited(0));
}

#[test]
fn a_job_that_stays_after_its_result_is_dismissed_and_one_that_leaves_is_not() {
    for (script, grace, ending) in
        [("sleep 600", SHORT, Ending::Dismissed), ("exit 2", FOREVER, Ending::Exited(2))]
    {
        let mut child = sh(&format!("echo result; {script}")).spawn().unwrap();
        assert_eq!(child.next_line().unwrap().text, "result");
        child.end_after(grace);
        assert_eq!(child.wait(), ending);
    }
}

#[test]
fn an_open_input_carries_a_conversation() {
    let mut child =
        sh("while read line; do echo \"got $line\"; done").stdin(Stdin::Open).spawn().unwrap();
    let input = child.input().unwrap();
    for word in ["one", "two"] {
        input.send_line(word);
        assert_eq!(child.next_line().unwrap().text, format!("got {word}"));
    }
    input.close();
    assert_eq!(child.next_line(), None);
    assert!(child.wait().success());
}

#[test]
fn a_lock_is_held_until_its_holder_and_its_jobs_are_done() {
    let folder = Folder::new();
    let path = folder.path("locks/workspace");
    let lock = Lock::try_acquire(&path).unwrap().unwrap();
    let child = sh("sleep 600").lock(&lock).spawn().unwrap();
    drop(lock);
    assert!(Lock::try_acquire(&path).unwrap().is_none());
    let cancelled = Cancel::new();
    cancelled.cancel();
    assert!(Lock::acquire(&path, &cancelled).unwrap().is_none());
    drop(child);
    assert_eq!(folder.read("locks/workspace"), "");
    assert!(Lock::try_acquire(&path).unwrap().is_some());
}
