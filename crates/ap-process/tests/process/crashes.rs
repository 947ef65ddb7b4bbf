//! What happens to jobs when their runner is killed, frozen or itself a job.
//!
//! Each test starts this test binary again to run that same test, where [`act_as_runner`] then
//! takes over.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use ap_process::{Access, Cancel, Ending, Environment, Lock, Policy, Spec};
use rustix::process::Signal;

use crate::processes::*;
use crate::support::*;

const FOLDER_VARIABLE: &str = "RUNNER_FOLDER";

/// In the second copy of the test, runs `job` under the folder's lock, notes what happens in files
/// there, and exits.
fn act_as_runner(job: Spec) {
    let Some(folder) = std::env::var_os(FOLDER_VARIABLE) else { return };
    let folder = Path::new(&folder);
    let lock = Lock::acquire(&folder.join("lock"), &Cancel::new()).unwrap().unwrap();
    let mut child = job.cwd(folder).lock(&lock).spawn().unwrap();
    let first = child.next_line().unwrap().text;
    std::fs::write(
        folder.join("started"),
        format!("{}\n{}\n{first}\n", child.supervisor_pid(), child.pid()),
    )
    .unwrap();
    std::fs::write(folder.join("ending"), format!("{:?}\n", child.wait())).unwrap();
    std::process::exit(0);
}

fn this_test_again() -> [String; 3] {
    let binary = std::env::current_exe().unwrap().display().to_string();
    [binary, "--exact".into(), std::thread::current().name().unwrap().into()]
}

struct Runner {
    folder: Folder,
    process: std::process::Child,
}

impl Runner {
    /// `launcher` goes before the runner's command line, and must `exec` it.
    fn start(launcher: &[&str]) -> Self {
        let folder = Folder::new();
        let mut command = Command::new("/usr/bin/env");
        command
            .args(launcher)
            .args(this_test_again())
            .env_clear()
            .env(FOLDER_VARIABLE, &folder.root);
        Self { process: command.stdout(Stdio::null()).spawn().unwrap(), folder }
    }

    fn strike(&mut self, blow: Signal) {
        signal(self.process.id(), blow);
        self.process.wait().unwrap();
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The supervisor, the job, and the number that the job printed first.
fn started(folder: &Folder) -> [u32; 3] {
    let lines = lines_of(&folder.path("started"), 3);
    [0, 1, 2].map(|index| lines[index].parse().unwrap())
}

fn stubborn_job() -> Spec {
    sh(&format!("trap '' TERM; {ESCAPEE}; sleep 600"))
}

#[test]
fn nothing_outlives_a_runner_and_its_lock_is_held_until_then() {
    act_as_runner(stubborn_job());
    for blow in [Signal::INT, Signal::HUP, Signal::KILL] {
        let mut runner = Runner::start(&["--default-signal"]);
        let [supervisor, job, escapee] = started(&runner.folder);
        runner.strike(blow);
        // A plain lock, which would not end leftovers by itself.
        std::fs::File::open(runner.folder.path("lock")).unwrap().lock().unwrap();
        assert!(!alive(job) && !alive(escapee));
        eventually(|| !alive(supervisor));
    }
}

#[test]
fn the_next_holder_of_the_lock_ends_what_a_killed_runner_and_supervisor_left() {
    act_as_runner(stubborn_job());
    let bystander = sh("sleep 600").spawn().unwrap();
    let mut runner = Runner::start(&[]);
    let [supervisor, job, escapee] = started(&runner.folder);
    signal(runner.process.id(), Signal::STOP);
    eventually(|| state(runner.process.id()) == Some('T'));
    signal(supervisor, Signal::KILL);
    runner.strike(Signal::KILL);
    eventually(|| !alive(job));
    assert!(alive(escapee));

    Lock::acquire(&runner.folder.path("lock"), &Cancel::new()).unwrap().unwrap();
    assert!(!alive(escapee));
    assert!(alive(bystander.pid()));
}

#[test]
fn time_that_the_runner_spends_frozen_is_not_counted() {
    let timeout = Duration::from_secs(4);
    act_as_runner(
        sh("mkfifo go; echo 0; read word < go").idle_timeout(timeout).total_timeout(timeout),
    );
    let runner = Runner::start(&[]);
    started(&runner.folder);
    signal(runner.process.id(), Signal::STOP);
    std::thread::sleep(timeout);
    signal(runner.process.id(), Signal::CONT);
    // Long enough for a runner that had counted the gap to act on it.
    std::thread::sleep(Duration::from_millis(400));
    assert_eq!(runner.folder.read("ending"), "");
    runner.folder.write("go", "on\n");
    assert_eq!(lines_of(&runner.folder.path("ending"), 1), ["Exited(0)"]);
}

#[test]
fn a_confined_job_can_supervise_jobs_which_go_when_it_does() {
    act_as_runner(stubborn_job());
    let folder = Folder::new();
    let env = Environment::default().with(FOLDER_VARIABLE, &folder.root);
    let policy = Policy::builder(&env).workspace(&folder.root, Access::Write).build();
    let [binary, args @ ..] = this_test_again();
    let mut outer = Spec::new(binary).args(args).env(env).confine(policy).spawn().unwrap();
    let inner = started(&folder);
    // With all three overseers dead, only the outer job's mark leads to the inner job's escapee.
    signal(outer.pid(), Signal::STOP);
    eventually(|| state(outer.pid()) == Some('T'));
    signal(inner[0], Signal::KILL);
    signal(outer.supervisor_pid(), Signal::KILL);
    assert_eq!(outer.wait(), Ending::SupervisorLost);
    assert!(!inner.into_iter().any(alive));
}

#[test]
fn a_job_has_neither_the_runners_terminal_nor_its_open_files() {
    act_as_runner(sh(
        "reached=0; (: < /dev/tty) 2>&- && reached=1; (: >&7) 2>&- && reached=2; echo $reached",
    ));
    let folder = Folder::new();
    let runner = format!(": < /dev/tty && exec '{}' 7> held", this_test_again().join("' '"));
    let env = Environment::default().with(FOLDER_VARIABLE, &folder.root).with("SHELL", "/bin/sh");
    let on_a_terminal =
        Spec::new("script").args(["-qec", &runner, "/dev/null"]).cwd(&folder.root).env(env);
    assert!(run(on_a_terminal).ending.success());
    assert_eq!(started(&folder)[2], 0);
}
